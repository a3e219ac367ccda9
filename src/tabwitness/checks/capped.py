"""Values that stand for "this or beyond": they pile up at the edge where a column was cut off."""

import math
from collections.abc import Iterator

import numpy as np

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.checks.pricing import finding_of, rows_phrase
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column, View
from tabwitness.dataset.sentinels.meanings import Kind, meaning_of, terms_of
from tabwitness.dataset.sentinels.shapes import Shape, shape_of
from tabwitness.findings import Cost, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import number
from tabwitness.scan.column_count import Hits
from tabwitness.scan.plan import Watch
from tabwitness.stats.surprise import spike_surprise

# A rating scale's top answer is often its commonest, so a cap needs more values than a scale has.
_FEWEST_VALUES = 15
_NEIGHBOURS = 5
# A real maximum, such as the longest possible tenure, can be twice as common as the next value.
_HEIGHT = 3
# Lowest values are often real and common: the smallest order, the entry fee.
_FLOOR_HEIGHT = 10
_SURPRISE = 8
# A tall pile on a finely measured column has no innocent reading.
_FINE_VALUES, _SURE_ROWS, _SURE_HEIGHT = 100, 20, 10
# Two piles of one size need be no taller than this, and are surprising together.
_TWIN_HEIGHT, _TWIN_SURPRISE = 2.5, 6
_WHOLES = (1, 100)
_SHARE_WORDS = {"percent", "percentage", "pct", "perc", "share", "proportion", "fraction"}
# Top codes that were replaced by means: so many tied values, of so many rows each, in the top rows.
_FEWEST_MEANS, _TIED, _TOP_SHARE = 3, 5, 0.05
VERDICTS = {
    Level.WARNING: "is probably capped",
    Level.QUESTION: "may be capped",
    Level.NOTE: "is declared to be capped",
}


def suspect_caps(view: View) -> Iterator[Suspect]:
    for column in view.measures():
        if len(column.body) >= _FEWEST_VALUES and not column.declared.caps:
            top, bottom = _edge_pile(column, 1), _edge_pile(column, -1)
            both = [top, bottom] if top and bottom else _winsorised(column)
            yield from both or filter(None, (top or _top_means(column), bottom))


def _winsorised(column: Column) -> list[Suspect]:
    """Cutting at two percentiles leaves two piles of one size, which chance seldom does."""
    body = column.body
    low, high = body.counts[[0, -1]]
    inner = np.r_[body.counts[1 : 1 + _NEIGHBOURS], body.counts[-1 - _NEIGHBOURS : -1]]
    surprise = 2 * spike_surprise(min(low, high), inner.sum(), len(inner))
    tall = min(low, high) >= _TWIN_HEIGHT * inner.max() and surprise >= _TWIN_SURPRISE
    if not tall or abs(low - high) > inner.max() + 1 or _is_a_bound(column, body.high):
        return []
    reason = "The lowest and the highest value are about equally common, as after winsorising."
    ends = (body.high, body.low)
    return [Suspect.of_value("capped", Level.QUESTION, column.index, end, reason) for end in ends]


def _is_a_bound(column: Column, value: float) -> bool:
    """A share was not cut off at the whole: it can go no further."""
    body, limits = column.body, column.declared.constraints
    if limits and value in (limits.minimum, limits.maximum):
        return True
    spans_it = body.low in (0, -value) and meaning_of(column).kind is not Kind.MEASUREMENT
    named = not _SHARE_WORDS.isdisjoint(terms_of(column.name)) or "%" in column.name
    return (
        value == body.high and value in _WHOLES and (body.median >= value / 2 or spans_it or named)
    )


def _edge_pile(column: Column, side: int) -> Suspect | None:
    body = column.body.facing(side)
    value, count = side * body.high, float(body.counts[-1])
    near = body.counts[-1 - _NEIGHBOURS : -1]
    height = count / near.max()
    if height < (_HEIGHT if side > 0 else _FLOOR_HEIGHT) or value == 0:
        return None
    if (side < 0 and value == 1) or spike_surprise(count, near.sum(), len(near)) < _SURPRISE:
        return None
    if _is_a_bound(column, value):
        return None
    # Where people round, every round number is a pile, and the last one is nothing special.
    inner = body.seen[1:-1]
    sides = (body.seen[:-2] + body.seen[2:]) / 2
    heaps = int(((inner >= count / 2) & (inner >= _HEIGHT * sides)).sum())
    nines = shape_of(value) is Shape.STRONG
    if heaps >= 3 and not nines and (side < 0 or value % 5 == 0) and height < 4 * _HEIGHT:
        return None
    end, times = "highest" if side > 0 else "lowest", number(count / near.mean(), 2)
    reasons = [f"It is the {end} value, and {times} times as common as the values next to it."]
    if nines:
        reasons.append("It also looks like a typical missing-value code.")
    sure = len(body) >= _FINE_VALUES and count >= _SURE_ROWS and height >= _SURE_HEIGHT
    sure = sure and side > 0 and not heaps and not nines and value not in _WHOLES
    sure = sure and _is_chosen(value)
    level = Level.WARNING if sure else Level.QUESTION
    return Suspect.of_value("capped", level, column.index, value, *reasons)


def _is_chosen(value: float) -> bool:
    """People cut at or just past a round number, and instruments at a power of two."""
    size = abs(value)
    rounded = abs(size - float(f"{size:.3g}")) <= 1e-5 * size
    return rounded or any(math.log2(size + more).is_integer() for more in (0, 1))


def _top_means(column: Column) -> Suspect | None:
    """Publishers hide large values behind their mean, with one mean for each year or region."""
    body = column.body
    if len(body) < _FINE_VALUES or np.median(body.seen) >= _TIED / 2:
        return None
    top = body.select(body.values > body.quantile(1 - _TOP_SHARE))
    tied = top.select(top.seen >= _TIED)
    for at in range(max(0, len(tied) - _SURE_ROWS), len(tied) - _FEWEST_MEANS + 1):
        means = tied.select(slice(at, None))
        reach = (means.low - body.median) / 4
        rows = body.counts[body.values >= means.low].sum()
        valley = body.counts[(body.values >= means.low - reach) & (body.values < means.low)].sum()
        bunched = means.high - means.low <= reach and means.total >= max(_SURE_ROWS, 0.7 * rows)
        if bunched and valley <= rows / 10 and not any(map(_is_chosen, means.values.tolist())):
            reason = (
                f"{means.total:,.0f} of them share {len(means)} values that are not round, with "
                "almost nothing just below. Publishers often replace the largest values with "
                "their group's mean."
            )
            watch = Watch(means.low, body.high)
            return Suspect("capped", Level.QUESTION, column.index, watch, (reason,))
    return None


def find_caps(dataset: Dataset) -> Iterator[Finding]:
    if not any(column.screened.is_numeric for column in dataset.columns):
        raise NotApplicable("The table has no number column.")
    for column, suspect, hits in dataset.flagged("capped"):
        if suspect.value is None:
            yield _replaced(column, suspect, hits, dataset)
            continue
        moments = column.count.moments
        top = hits.inside.mean >= moments.mean
        declaration = {} if suspect.declared else {"cap": [suspect.value]}
        meaning = f"{suspect.shown} or {'more' if top else 'less'}"
        advice = f'A capped value means "{meaning}", so use ranks or a model for censored data.'
        if declaration:
            advice += (
                " Declare it with --cap if it is a limit, or with --missing if it means missing."
            )
        headline = (
            f"{column.name} {VERDICTS[suspect.level]} at {column.with_unit(suspect.shown)}, where "
            f"{rows_phrase(hits.count, dataset.rows)} pile up."
        )
        whose, side = "If so, its" if declaration else "Its", "a lower" if top else "an upper"
        price = f"{whose} mean of {column.measure(moments.mean)} is only {side} bound."
        cost = Cost("values known exactly", moments.count, moments.count - hits.count)
        yield finding_of(dataset, suspect, headline, advice, price, cost, declaration)


def _replaced(column: DatasetColumn, suspect: Suspect, hits: Hits, dataset: Dataset) -> Finding:
    known = column.count.moments.count
    return finding_of(
        dataset,
        suspect,
        f"{column.name} may be top-coded: {rows_phrase(hits.count, dataset.rows)} are "
        f"concentrated at {column.measure(hits.inside.low)} and above, apart from the rest.",
        "Check with the data owner. If they are top-coded, use medians. If they are real, "
        "dismiss the finding.",
        "If so, its spread and its top quantiles are wrong.",
        Cost("values known exactly", known, known - hits.count),
        {"dismiss": "capped", "reason": "checked: the values are real"},
    )


CAPPED = Check(
    "capped",
    find_caps,
    "No values pile up at a column's minimum or maximum.",
    redacted="{count} values pile up at the column's minimum or maximum",
    redacted_advice="Ask whether the column was capped there.",
    gathered=(4, "{} have values that pile up at their minimum or maximum"),
    doubt="may be a cap",
    rule=suspect_caps,
    repairer=Repairer(),
    gate=Gate.TRAIT,
)
