"""How large a finding is, and whether that is more than an earlier size can explain."""

import math

from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding
from tabwitness.passports.baseline import Size
from tabwitness.phrasing import counted, number, percent

# Faults come in clusters, so their rate varies between good deliveries by more than chance.
_GROWTH = 2
# Jeffreys' prior for a Poisson rate. It leaves room for a few of what was never seen.
_PRIOR_COUNT = 0.5
# The chance that one finding passes its limit by noise alone. A delivery may have ten findings.
_FALSE_ALARM = 0.005
# In a small table noise would excuse any count, so this much of it is never taken for noise.
_LARGE_SHARE, _FEWEST_FOR_A_SHARE = 0.05, 3
# In standard deviations. A few cells that move a mean this far matter, however few they are.
_LARGE_SHIFT = 0.25
# And this far, the mean is no longer that of the other rows.
_DISTORTING_SHIFT = 2


def size_of(finding: Finding, dataset: Dataset) -> Size:
    return Size(count=max(finding.count, 0), rows=dataset.rows, shift=_shift(finding, dataset))


def _shift(finding: Finding, dataset: Dataset) -> float | None:
    """How far the flagged cells move their column's mean, in the rest's standard deviations."""
    cost, watch = finding.cost, finding.exhibit.watch
    if not (cost and watch and cost.measure == "mean"):
        return None
    hits = dataset.by_name[finding.columns[0]].count.hits.get(watch)
    shift = abs(cost.as_is - cost.corrected) / hits.outside.sd if hits and hits.outside.sd else 0
    return (
        float(f"{shift:.3g}") if math.isfinite(shift) and shift > _LARGE_SHIFT / _GROWTH else None
    )


def most_expected(usual: Size, rows: int) -> float:
    """The largest count among `rows` that the usual size explains.

    It is the upper limit of a negative binomial, which predicts one Poisson count from another.
    """
    from scipy.special import nbdtrik

    chance = usual.rows / (usual.rows + rows)
    limit = math.ceil(nbdtrik(1 - _FALSE_ALARM, _GROWTH * usual.count + _PRIOR_COUNT, chance))
    share = _GROWTH * usual.share + _LARGE_SHARE
    halfway_to_all = (1 + usual.share) / 2
    return min(limit, max(min(share, halfway_to_all) * rows, _FEWEST_FOR_A_SHARE - 1))


def distorts(usual: Size, now: Size) -> bool:
    return (now.shift or 0) > max(_DISTORTING_SHIFT, _GROWTH * (usual.shift or 0))


def growth(usual: Size, now: Size) -> str | None:
    """In words, how `now` has outgrown `usual`. None if it has not."""
    if now.count > most_expected(usual, now.rows):
        before = f"{usual.count:,} in {counted(usual.rows, 'row')} ({percent(usual.share)})"
        return f"it has grown from {before if usual.count else 'none'} to {now.count:,}"
    if now.shift and now.shift > max(_LARGE_SHIFT, _GROWTH * (usual.shift or 0)):
        return f"it now moves the mean by {number(now.shift, 2)} standard deviations"
    return None
