"""The check `delivery`: one finding for each way in which a table is unlike the good ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from tabwitness.checks.check import Check, Gate
from tabwitness.checks.context import AuditContext
from tabwitness.checks.delivery.categories import find_category_changes
from tabwitness.checks.delivery.coverage import Coverage
from tabwitness.checks.delivery.damage import find_damage
from tabwitness.checks.delivery.distribution import find_moves
from tabwitness.checks.delivery.history import ADVICE, History, delivery_finding
from tabwitness.checks.delivery.profile import Arrival
from tabwitness.checks.delivery.shares import find_share_changes
from tabwitness.checks.delivery.swaps import find_swaps
from tabwitness.checks.delivery.volume import find_volume
from tabwitness.findings import Cost, Finding, NotApplicable, most_severe_first
from tabwitness.levels import Level
from tabwitness.passports.deliveries import Delivery
from tabwitness.phrasing import counted, listing, quoted

_IF_DUE = "If you expected a new delivery, check the job that fetches it."


def find_delivery_faults(dataset: AuditContext) -> Iterator[Finding]:
    baseline = dataset.passport.baseline
    if baseline is None or not baseline.deliveries:
        raise NotApplicable("The passport has no baseline. Create one with: tabwitness baseline")
    rules = dataset.passport.rules or []
    listed = {tuple(rule.columns) for rule in rules if rule.kind == "values" and not rule.struck}
    for finding in compare_delivery(dataset.delivery, baseline.deliveries):
        # Where a rule lists the allowed values, it tells the new ones.
        if finding.value != "new-category" or finding.columns not in listed:
            yield finding


def compare_delivery(arrival: Arrival, good: Sequence[Delivery]) -> Iterator[Finding]:
    new, ticks, scattered = arrival
    if accepted := next((old for old in reversed(good) if _is_same(new, old)), None):
        is_latest = accepted is good[-1] and (new.name, new.hash) == (accepted.name, accepted.hash)
        yield _unchanged(new) if is_latest else _sent_twice(new, accepted)
        return
    history = History(new, good, scattered)
    yield from _find_in_rows(history, Coverage.of(history, ticks))
    if new.rows:
        yield from _find_in_columns(history)


def _is_same(new: Delivery, old: Delivery) -> bool:
    """The same bytes, or the same rows in another order or format."""
    if new.hash and new.hash == old.hash:
        return True
    figures = [
        {name: (c.missing, c.distinct, c.mean) for name, c in delivery.columns.items()}
        for delivery in (new, old)
    ]
    ends = [delivery.period and delivery.period.end for delivery in (new, old)]
    measured = any(column.quantiles and column.distinct > 2 for column in new.columns.values())
    return measured and (new.rows, ends[0], figures[0]) == (old.rows, ends[1], figures[1])


def _sent_twice(new: Delivery, accepted: Delivery) -> Finding:
    return delivery_finding(
        "sent-twice",
        Level.WARNING,
        f"The delivery has the same rows as {quoted(accepted.name)}, which was already accepted.",
        f"If you append it, all {counted(new.rows, 'row')} will be counted twice.",
        Cost("unseen rows", 0, new.rows),
        new.rows,
    )


def _unchanged(new: Delivery) -> Finding:
    """Only a question: a job that is run again looks the same as a feed that has stopped."""
    finding = delivery_finding(
        "unchanged",
        Level.QUESTION,
        "Did you expect a new delivery? This is the latest good one, unchanged.",
        f"All {counted(new.rows, 'row')} were already accepted.",
        Cost("new rows", 0, new.rows),
        new.rows,
    )
    return replace(finding, advice=_IF_DUE)


def _find_in_rows(history: History, coverage: Coverage | None) -> Iterator[Finding]:
    volume = list(find_volume(history, coverage))
    if coverage is None:
        yield from volume
        return
    repeats = list(coverage.find_repeat())
    yield from repeats
    if any(finding.value == "stale" and finding.level is Level.WARNING for finding in repeats):
        return
    yield from coverage.find_skip()
    # Rows lost at random leave holes too.
    yield from most_severe_first([*volume, *coverage.find_holes()])[:1]


def _find_in_columns(history: History) -> Iterator[Finding]:
    found: dict[str, Finding] = {}
    for name in filter(history.of, history.new.columns):
        searches = find_share_changes, find_moves, find_category_changes, find_damage
        if findings := most_severe_first(chain(*(search(history, name) for search in searches))):
            found[name] = findings[0]
    # Rain takes the place of snow with no swap.
    seasonal = {(kind, Level.QUESTION) for kind in ("died", "woke-up", "zeros")}
    changed = [name for name, first in found.items() if (first.value, first.level) not in seasonal]
    for swap in find_swaps(history, changed):
        yield swap
        found = {name: finding for name, finding in found.items() if name not in swap.columns}
    yield from _outages_joined(found.values())


def _outages_joined(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Columns whose missing share changed by just the same figures have one cause."""
    alike: dict[object, list[Finding]] = {}
    for finding in findings:
        outage = finding.cost is not None and finding.cost.measure == "share missing"
        key = (finding.value, finding.level, finding.cost) if outage else finding.columns
        alike.setdefault(key, []).append(finding)
    for first, *others in alike.values():
        names = tuple(other.columns[0] for other in others)
        also = f" The same holds for {listing(names)}." if names else ""
        yield replace(first, columns=first.columns + names, price=first.price + also)


_REDACTED = {
    "rows": "The delivery has an unusual number of rows",
    "unseen rows": "About {count} of the rows are from a period that was already delivered",
    "time steps": "There are no rows for {count} of the expected time steps",
    "share missing": "The proportion of missing values has changed",
    "share not zero": "The proportion of zeros has changed, by {count} rows",
    "share negative": "The column had no negative values, and now has about {count}",
    "distinct values": "The column has far fewer distinct values than before",
    "days late": "The day and the month seem to be swapped",
    "share": "Categories were lost or are new, in about {count} rows",
    "share of a category": "The category proportions have shifted by about {count} rows",
    "mean as converted": "The unit seems to have changed, in {count} rows",
    "mean": "The values have drifted more than usual",
    "columns": "The columns seem to be swapped",
}
DELIVERY = Check(
    "delivery",
    find_delivery_faults,
    "The row count, period and columns are consistent with the good deliveries.",
    redacted="The delivery differs from the good deliveries",
    redacted_advice=ADVICE,
    gate=Gate.CHANGE,
    redacted_cases={measure: (text, ADVICE) for measure, text in _REDACTED.items()}
    | {"new rows": ("This is the latest good delivery, unchanged", _IF_DUE)},
)
