"""Damage that leaves a column's quantiles in place: lost ids, flipped signs and lost digits."""

from collections.abc import Iterator

from tabwitness.checks.delivery.history import History, delivery_finding, filled
from tabwitness.checks.delivery.shares import TELLING
from tabwitness.checks.sizes import most_expected
from tabwitness.findings import Cost, Finding
from tabwitness.levels import Level
from tabwitness.passports.baseline import Size
from tabwitness.passports.deliveries import ColumnProfile, Delivery
from tabwitness.phrasing import counted, percent

# An id has about as many distinct values as rows. Their count is an estimate in a long table.
_UNIQUE = 0.98
# Fewer distinct values are categories, which are watched by name.
_FEWEST_DISTINCT = 50
# A lost digit divides the distinct values by up to ten. A calm season may halve them.
_COARSER = 3


def find_damage(history: History, name: str) -> Iterator[Finding]:
    yield from _find_lost_ids(history, name)
    yield from _find_negatives(history, name)
    yield from _find_lost_digits(history, name)


def _find_lost_ids(history: History, name: str) -> Iterator[Finding]:
    good, new, rows = history.of(name), history.new.columns[name], history.new.rows
    if any(c.missing or c.mean is not None or c.distinct < _UNIQUE * old.rows for old, c in good):
        return
    lost, never = round(new.missing * rows), Size(count=0, rows=sum(old.rows for old, _ in good))
    if lost > most_expected(never, rows):
        yield delivery_finding(
            "missing",
            Level.WARNING,
            f"{name} is missing in {counted(lost, 'row')} ({percent(new.missing)}).",
            "In the good deliveries, every row had a unique value.",
            Cost("share missing", new.missing, 0),
            lost,
            [name],
        )


def _find_negatives(history: History, name: str) -> Iterator[Finding]:
    good, new = history.of(name), history.new.columns[name]
    old = good[-1][1]
    if not (new.quantiles and old.quantiles) or any(column.negatives for _, column in good):
        return
    count = new.negatives * filled(history.new, new)
    # Frost comes in spells, and lowers the other values too.
    is_level = new.quantiles[3] >= old.quantiles[2]
    if is_level and new.negatives_dispersion == 1 and count >= TELLING:
        yield delivery_finding(
            "negative",
            Level.WARNING,
            f"{name} is negative in {percent(new.negatives)} of its values.",
            "It had no negative values in the good deliveries.",
            Cost("share negative", new.negatives, 0),
            count,
            [name],
        )


def _find_lost_digits(history: History, name: str) -> Iterator[Finding]:
    new, period = history.new.columns[name], history.new.period
    if new.distinct < 2 or (period and name in period.columns):
        return
    # Fewer rows have fewer distinct values, but at worst in proportion.
    rows = _not_zero(history.new, new)
    due = min(c.distinct * min(1, rows / max(_not_zero(old, c), 1)) for old, c in history.of(name))
    if due >= max(_FEWEST_DISTINCT, _COARSER * new.distinct):
        yield delivery_finding(
            "coarser",
            Level.WARNING,
            f"{name} has {new.distinct:,} distinct values, but at least {due:,.0f} were expected.",
            "Its values may have been rounded or truncated, or whole groups may be absent.",
            Cost("distinct values", new.distinct, round(due)),
            rows,
            [name],
        )


def _not_zero(delivery: Delivery, column: ColumnProfile) -> float:
    return filled(delivery, column) * (1 - column.zeros)
