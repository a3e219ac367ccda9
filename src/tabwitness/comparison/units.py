"""A column that is the reference's in another unit."""

from collections.abc import Iterator

import numpy as np

from tabwitness.checks.mixed_units.rule import CONVERSIONS
from tabwitness.comparison.charts import histograms
from tabwitness.comparison.pair import Pair
from tabwitness.comparison.shifts import numbers_of
from tabwitness.dataset.screening.suspect import Conversion
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import number
from tabwitness.stats.arrays import Floats
from tabwitness.stats.two_sample import ks_bound, ks_distance

_FEWEST_VALUES = 8
# A smaller distance is too easily ordinary growth that happens to be near some factor.
_FAR = 0.3
# Rounding, and a little real drift, remain after converting.
_SLACK = 0.06
_ADVICE = "Convert one table, and declare the column's unit in both passports."


def find_unit_changes(pair: Pair) -> Iterator[Finding]:
    names = [
        name
        for name, match in pair.shared.items()
        if name not in pair.labels and all(side.screened.is_numeric for side in match.sides)
    ]
    if not names:
        raise NotApplicable("The tables share no column of numbers.")
    for name in names:
        before, after = numbers_of(pair, name)
        if not len(before) or not len(after):
            continue
        old, new = (side.screened.declared.unit for side in pair.shared[name].sides)
        if conversion := _conversion(before[before != 0], after[after != 0]):
            yield _converted(name, before, after, conversion, pair.rows[1])
        elif old and new and old != new:
            yield Finding(
                "mixed-units",
                Level.WARNING,
                f"{name} is declared in {old} in the reference, and in {new} in the current table.",
                (name,),
                _ADVICE,
                pair.rows[1],
                exhibit=Exhibit(charts=histograms(before, after)),
            )


def _conversion(before: Floats, after: Floats) -> Conversion | None:
    """Zeros must be left out: they are the same in most units, and would hide the change."""
    if min(len(np.unique(before)), len(np.unique(after))) < _FEWEST_VALUES:
        return None
    apart, noise = ks_distance(before, after), ks_bound(len(before), len(after))
    if apart < max(_FAR, 1.7 * noise):
        return None
    left = {
        conversion: ks_distance(before, (after - conversion.offset) / conversion.scale)
        for conversion in CONVERSIONS
    }
    best = min(left, key=lambda conversion: left[conversion])
    return best if left[best] <= min(noise + _SLACK, apart / 2.5) else None


def _converted(name: str, before: Floats, after: Floats, by: Conversion, rows: int) -> Finding:
    back = (after - by.offset) / by.scale
    factor = (
        f"multiplied by {number(by.scale)}"
        if by.scale > 1
        else f"divided by {number(1 / by.scale)}"
    )
    how = f"{by.usual} to {by.other}" if by.offset else factor
    how += f", as from {by.usual} to {by.other}" if by.usual and not by.offset else ""
    return Finding(
        "mixed-units",
        Level.WARNING,
        f"{name} seems to have changed its unit: {how}.",
        (name,),
        _ADVICE,
        rows,
        f"Its mean is {number(after.mean())}, or {number(back.mean())} when converted back, "
        f"compared with {number(before.mean())} in the reference.",
        Cost("mean", float(after.mean()), float(back.mean())),
        evidence=(
            "Converting reduces the Kolmogorov-Smirnov distance from "
            f"{ks_distance(before, after):.2f} to {ks_distance(before, back):.2f}.",
            "A real change by exactly this factor would look the same.",
        ),
        exhibit=Exhibit(charts=histograms(before, after)),
    )
