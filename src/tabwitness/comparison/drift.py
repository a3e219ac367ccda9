"""Columns that have moved, as findings."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from tabwitness.checks.pricing import rows_phrase
from tabwitness.comparison.charts import histograms, moved_levels, shares_chart
from tabwitness.comparison.levels import Levels
from tabwitness.comparison.pair import SIDES, Pair
from tabwitness.comparison.shifts import ALARM_RATE, LARGE_DISTANCE, Shift, Units, numbers_of
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, counted, listing, number, percent, quoted
from tabwitness.report.blocks import Bar, Bars
from tabwitness.stats.arrays import Floats
from tabwitness.stats.moments import Moments

# A category on one side only is a warning once it holds this share of that side's rows.
_COMMON = 0.01
_ADVICE = (
    "Find out what changed. A statistic or model based on the reference may not apply to the "
    "current table."
)
_MEASURES = {
    "numbers": "The Kolmogorov-Smirnov distance",
    "categories": "The total variation distance",
    "missing": "The change in the proportion missing",
}


def find_drift(
    pair: Pair,
    shifts: Sequence[Shift],
    units: Units,
    levels: dict[str, Levels],
    converted: Collection[str],
) -> Iterator[Finding]:
    """`converted` are the columns that a change of unit already explains."""
    categories = {
        n: level for n, level in levels.items() if level.is_category and n not in pair.labels
    }
    lopsided = {
        name: found
        for name, levels in categories.items()
        if (found := _one_sided(pair, name, levels, len(categories), units))
    }
    for shift in sorted(shifts, key=lambda shift: -shift.distance):
        level = _level(shift)
        if level is None or (shift.aspect == "numbers" and shift.column in converted):
            continue
        finding = _describe(pair, shift, levels, level)
        if shift.aspect == "categories" and (other := lopsided.pop(shift.column, None)):
            higher = min(level, other.level, key=lambda each: each.rank)
            finding = replace(other, level=higher, evidence=(finding.message, *finding.evidence))
        yield finding
    yield from lopsided.values()
    yield from _rare_newcomers(categories)


def _level(shift: Shift) -> Level | None:
    if shift.drifted:
        return Level.WARNING
    if shift.large and shift.p_value_by_row <= ALARM_RATE:
        return Level.QUESTION
    slight = shift.p_value <= ALARM_RATE and shift.distance >= LARGE_DISTANCE / 2
    return Level.NOTE if slight else None


def _describe(pair: Pair, shift: Shift, levels: dict[str, Levels], level: Level) -> Finding:
    name = shift.column
    reasons = [
        f"{_MEASURES[shift.aspect]} is {shift.distance:.2f}, on a scale from 0 to 1.",
        f"p = {number(shift.p_value, 2)} from a permutation test on {shift.permuted}, adjusted "
        "for multiple comparisons.",
    ]
    moved = "has shifted slightly" if level is Level.NOTE else "has shifted"
    if shift.aspect == "numbers":
        before, after = numbers_of(pair, name)
        price, cost = _price_of_numbers(
            _moments(pair, name, 0, before), _moments(pair, name, 1, after)
        )
        charts = histograms(before, after)
    else:
        totals = pair.rows
        if shift.aspect == "missing":
            counts = {"missing": (pair.totals[0].missing[name], pair.totals[1].missing[name])}
        elif name in levels and levels[name].exact:
            counts = moved_levels(levels[name])
            totals = levels[name].filled(0), levels[name].filled(1)
        else:
            counts, totals = _sampled_levels(pair, name)
        label, (old, new) = next(iter(counts.items()))
        cost = Cost("share", new / totals[1], old / totals[0])
        change = f"{percent(cost.corrected)} of the reference and {percent(cost.as_is)} now"
        price = f"{quoted(label)} is {change}."
        if shift.aspect == "missing":
            moved = f"is {'more' if cost.as_is > cost.corrected else 'less'} often missing"
            price, cost = f"Missing values are {change}.", replace(cost, measure="share missing")
        charts = (shares_chart(counts, totals, "Proportion of rows"),)
    if level is Level.QUESTION:
        moved += (
            ", but this is not statistically significant given the variation between "
            f"{shift.permuted}"
        )
    exhibit = Exhibit(charts=charts)
    return Finding(
        "drift", level, f"{name} {moved}.", (name,), _ADVICE, round(shift.distance * pair.rows[1]),
        price, cost, evidence=tuple(reasons), exhibit=exhibit,
    )  # fmt: skip


def _sampled_levels(pair: Pair, name: str) -> tuple[dict[str, tuple[int, int]], tuple[int, int]]:
    cells = pair.sample[name]
    before, after = (
        cells.filter(rows).drop_nulls() for rows in (~pair.is_current, pair.is_current)
    )
    tally = cells.drop_nulls().alias("level").value_counts()
    common = tally.sort(["count", "level"], descending=[True, False]).to_series().head(20)
    counts = {str(v).lower(): (int((before == v).sum()), int((after == v).sum())) for v in common}
    ranked = sorted(
        counts.items(), key=lambda x: -abs(x[1][0] * len(after) - x[1][1] * len(before))
    )
    return dict(ranked[:4]), (len(before), len(after))


def _moments(pair: Pair, name: str, side: int, sampled: Floats) -> Moments:
    """Over all rows, unless the scan counted a code that only the other table proved."""
    match = pair.shared[name]
    own = match.sides[side]
    exact = set(own.plan.missing) == set(match.codes) and math.isfinite(own.count.moments.sd)
    return own.count.moments if exact and own.count.moments.count else Moments.of(sampled)


def _price_of_numbers(before: Moments, after: Moments) -> tuple[str, Cost]:
    cost = Cost("mean", after.mean, before.mean)
    price = "The mean is {} in the reference and {} now".format(
        *contrast(cost.corrected, cost.as_is)
    )
    spreads = before.sd, after.sd
    moved = (cost.as_is - cost.corrected) / spreads[0] if spreads[0] else 0.0
    if abs(moved) >= 0.1:
        price += f", {number(abs(moved), 2)} standard deviations {'up' if moved > 0 else 'down'}"
    if any(spreads) and (abs(moved) < 0.1 or max(spreads) > 1.3 * min(spreads)):
        price += "; the standard deviations are {} and {}".format(*contrast(*spreads))
    return price + ".", cost


def _one_sided(pair: Pair, name: str, levels: Levels, columns: int, units: Units) -> Finding | None:
    found = [levels.beyond_chance(side, columns) for side in (0, 1)]
    if not any(found):
        return None
    sides = [side for side in (1, 0) if found[side]]
    counts = [sum(tally.values()) for tally in found]
    told = [
        f"{listing((quoted(levels.written(label)) for label in found[side]), 3)} only in "
        f"{SIDES[side]}, "
        f"in {rows_phrase(counts[side], pair.rows[side])}"
        for side in sides
    ]
    common = any(counts[side] >= _COMMON * pair.rows[side] for side in sides)
    level = Level.WARNING if common or name == pair.target else Level.NOTE
    if level is Level.WARNING and units.kind == "groups":  # one group may hold all of them
        level = Level.QUESTION
    first = tuple(label for side in sides for label in list(found[side])[:2])
    totals = levels.filled(0), levels.filled(1)
    return Finding(
        "drift",
        level,
        f"{name} has {'; and '.join(told)}.",
        (name,),
        "Map a renamed category back to its old name. For a new one, refit on rows that have it.",
        counts[sides[0]],
        "A model fitted on the reference has never seen the new categories." if found[1] else "",
        evidence=("The difference between the tables is statistically significant.",),
        exhibit=Exhibit(
            charts=(shares_chart(moved_levels(levels, first), totals, "Proportion of rows"),)
        ),
    )


def _rare_newcomers(categories: dict[str, Levels]) -> Iterator[Finding]:
    rare = {
        name: {label: count for label, count in levels.only_in(1).items() if label not in common}
        for name, levels in categories.items()
        if levels.filled(0)
        for common in [levels.beyond_chance(1, len(categories))]
    }
    if rare := {name: counts for name, counts in rare.items() if counts}:
        named = [
            (f"{quoted(categories[name].written(level))} in {name}", count)
            for name, counts in rare.items()
            for level, count in counts.items()
        ]
        named.sort(key=lambda bar: -bar[1])
        yield Finding(
            "drift",
            Level.NOTE,
            f"The reference lacks {counted(len(named), 'rare category', 'rare categories')} of "
            "the current table, which is not statistically significant: "
            f"{listing((label for label, _ in named), 2)}.",
            tuple(rare),
            "Make sure that the encoder accepts a category that it has not seen.",
            sum(count for _, count in named),
            exhibit=Exhibit(charts=(Bars([Bar(*bar, True) for bar in named[:6]], "Current rows"),)),
        )
