"""Whether whole rows have moved, the weights that undo it, and the rows that are new in kind."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.comparison.charts import histograms
from tabwitness.comparison.pair import Cells, Pair
from tabwitness.comparison.shifts import Shift, Units
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.models.encoder import REACH, Standardiser, count_levels, level_codes
from tabwitness.models.univariate import bins_of
from tabwitness.phrasing import number, percent
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.density_ratio import DensityRatio, divergence, fit_ratio
from tabwitness.stats.metrics import roc_auc
from tabwitness.stats.resampling import SEED, Estimate, bootstrap
from tabwitness.stats.two_sample import Binned, permutation_test

# The ratio cannot pass 1/ALPHA, so no handful of rows can take all the weight.
ALPHA = 0.1
FEWEST_ROWS = 30
# A hundred kernels gain little from more rows, and distances say little in more columns.
_FITTED_ROWS, _MOST_COLUMNS, _MOST_LEVELS = 1500, 40, 12
# One wild value must not set the scale of its column, or of the distance between two rows.
_TRIM = 0.01
_ALARM_RATE = 0.005
# As far from a coin toss as one column that has moved by a third of a standard deviation.
_LARGE_AUC = 0.6
# Novel: the reference is at least four times thinner there, and keeps under 1% of its own rows so.
_THIN, _OWN_TAIL = 0.25, 0.01


class Space:
    """Rows as points. Values that go missing are a shift too, so they have a coordinate."""

    def __init__(self, sample: Cells, names: Sequence[str]) -> None:
        self.has_missing = {name: sample[name].has_nulls() for name in names}
        self.levels = {
            name: count_levels(sample[name])["level"].head(_MOST_LEVELS).to_list()
            for name in names
            if sample[name].dtype == pl.String
        }
        widths = {at: len(self.levels.get(name, ())) for at, name in enumerate(names)}
        self.standardiser = Standardiser(self._codes(sample), widths, trim=_TRIM)
        self.reach = np.where(list(widths.values()), np.inf, REACH * self.standardiser.scale)

    def _codes(self, cells: Cells) -> Floats:
        columns = [
            level_codes(cells[name], self.levels[name])
            if name in self.levels
            else as_floats(cells[name])
            for name in self.has_missing
        ]
        return np.column_stack(columns).clip(-1e150, 1e150)

    def __call__(self, cells: Cells) -> Floats:
        parts: list[Floats] = []
        centre = self.standardiser.centre
        near = self._codes(cells).clip(centre - self.reach, centre + self.reach)
        blocks = self.standardiser.blocks(near)
        for (name, has_missing), block in zip(self.has_missing.items(), blocks, strict=True):
            if has_missing:
                parts.append(1.0 * cells[name].is_null().to_numpy())
            parts.append(np.nan_to_num(block))
        return np.column_stack(parts)


@dataclass(frozen=True)
class Ratio:
    space: Space
    model: DensityRatio

    def at(self, cells: Cells) -> Floats:
        return self.model.at(self.space(cells))


@dataclass(frozen=True)
class JointShift:
    """`divergence`, `auc` and `p_value` come from rows that the ratio was not fitted on."""

    columns: tuple[str, ...]
    divergence: Estimate
    auc: float
    p_value: float
    effective_rows: float
    novel_share: float
    held_out: tuple[Floats, Floats]
    forward: Ratio  # current over reference
    mean_weight: float
    backward: Ratio
    novel_below: float
    reach: dict[str, tuple[float, float]]  # of each number column; a row beyond it is novel

    def weights(self, cells: Cells) -> Floats:
        return self.forward.at(cells) / self.mean_weight

    def novelty(self, cells: Cells) -> tuple[Floats, Mask]:
        ratio = self.backward.at(cells)
        thin = _is_thin(ratio, self.forward.at(cells), self.novel_below)
        return ratio, thin | _beyond(self.reach, cells, len(ratio))


def _is_thin(backward: Floats, forward: Floats, below: float) -> Mask:
    """Kernels fade wherever rows are few, in both tables alike, so the two ratios must agree."""
    return (backward < below) & (backward < _THIN**2 * forward)


def _beyond(reach: dict[str, tuple[float, float]], cells: Cells, rows: int) -> Mask:
    far = np.zeros(rows, bool)
    for name, (low, high) in reach.items():
        values = as_floats(cells[name])
        far |= (values < low) | (values > high)
    return far


def measure_joint(
    pair: Pair, shifts: Sequence[Shift], units: Units, converted: Collection[str]
) -> JointShift | None:
    """None if the tables have too few rows, or no column that describes a row."""
    usable = [
        shift
        for shift in sorted(shifts, key=lambda shift: not shift.drifted)
        if shift.column not in (pair.target, *converted, *pair.labels)
    ]
    names = list(dict.fromkeys(shift.column for shift in usable))[:_MOST_COLUMNS]
    current = pair.is_current
    if not names or min(pair.rows) < FEWEST_ROWS:
        return None
    random = np.random.default_rng(SEED)
    every = Space(pair.sample, names)
    # Columns that stayed put only blur the distances, so the ratio is also tried without them.
    moved = {shift.column for shift in usable if shift.drifted}
    drifted = [name for name in names if name in moved]
    choices = [every, Space(pair.sample, drifted)] if 0 < len(drifted) < len(names) else [every]
    points = {space: space(pair.sample) for space in choices}

    def fit(over: Mask, under: Mask, among: list[Space]) -> Ratio:
        p, q = (random.permutation(np.flatnonzero(rows))[:_FITTED_ROWS] for rows in (over, under))
        fits = (
            Ratio(space, fit_ratio(points[space][p], points[space][q], ALPHA)) for space in among
        )
        return min(fits, key=lambda ratio: ratio.model.loss)

    held = _held_out(units.labels, current, random)
    if held is None:
        held, labels = _held_out(np.arange(len(current)), current, random), None
        assert held is not None
    else:
        labels = units.labels[held]
    scores = fit(current & ~held, ~current & ~held, [every]).model.at(points[every][held])
    second = current[held]
    (test,) = permutation_test([Binned(bins_of(scores, False), True)], second, labels)
    forward, backward = fit(current, ~current, choices), fit(~current, current, choices)
    ahead = forward.at(pair.sample)
    weights = ahead[~current]
    thickness = backward.at(pair.sample)
    below = min(_THIN, float(np.quantile(thickness[~current], _OWN_TAIL)))
    reach = _reach(pair, [s.column for s in usable if s.aspect == "numbers"])
    novel = _is_thin(thickness, ahead, below) | _beyond(reach, pair.sample, len(current))
    return JointShift(
        tuple(names),
        _divergence(scores, second, labels),
        roc_auc(second, scores)(np.ones(len(scores))),
        1.0 if labels is None else test.p_value,
        float(pair.rows[0] * weights.mean() ** 2 / np.square(weights).mean()),
        float(novel[current].mean()),
        (scores[~second], scores[second]),
        forward,
        float(weights.mean()),
        backward,
        below,
        reach,
    )


def _held_out(labels: Ints, current: Mask, random: np.random.Generator) -> Mask | None:
    """Half of each table's units, unless that leaves next to no rows on either hand."""
    held = np.zeros(len(labels), bool)
    for side in (~current, current):
        held |= np.isin(labels, random.permutation(np.unique(labels[side]))[::2])
    return held if np.bincount(2 * held + current, minlength=4).min() >= 5 else None


def _divergence(scores: Floats, second: Mask, labels: Ints | None) -> Estimate:
    def statistic(drawn: Floats) -> float:
        weights = drawn[second], drawn[~second]
        if not all(weight.any() for weight in weights):
            return np.nan
        return divergence(scores[second], scores[~second], ALPHA, weights)

    found = bootstrap(statistic, len(scores), labels)
    return Estimate(*(max(0.0, figure) for figure in (found.value, found.low, found.high)))


def _reach(pair: Pair, names: list[str]) -> dict[str, tuple[float, float]]:
    """The reference's range, and as much again on each side. Smooth kernels miss a lone far row."""
    ranges = {name: pair.shared[name].reference.count.moments for name in names}
    return {
        name: (2 * moments.low - moments.high, 2 * moments.high - moments.low)
        for name, moments in ranges.items()
        if moments.low < moments.high
    }


def find_joint_shift(pair: Pair, joint: JointShift, explained: bool) -> Iterator[Finding]:
    """`explained` says that single columns have already been reported."""
    if joint.p_value > _ALARM_RATE or joint.auc < _LARGE_AUC:
        return
    found = joint.divergence
    yield Finding(
        "drift",
        Level.NOTE if explained else Level.WARNING,
        "The joint distribution of the columns has shifted too."
        if explained
        else "The joint distribution of the columns has shifted, although no single column has.",
        () if explained else joint.columns,
        "Save weights for the reference with --weights PATH, and the novel rows with --novel PATH.",
        round(joint.novel_share * pair.rows[1]),
        f"Weighted to resemble the current table, the reference's {pair.rows[0]:,} rows have an "
        f"effective sample size of {joint.effective_rows:,.0f}; {percent(joint.novel_share)} of "
        "current rows are novel.",
        Cost("effective rows", pair.rows[0], joint.effective_rows),
        evidence=(
            f"The density ratio distinguishes the tables with AUC {joint.auc:.2f} on held-out "
            f"rows (p = {number(joint.p_value, 2)}). The charts show the ratio for those rows.",
            f"The relative Pearson divergence is {found.value:.2f} (95% confidence interval "
            f"{found.low:.2f} to {found.high:.2f}).",
        ),
        exhibit=Exhibit(charts=histograms(*joint.held_out)),
    )
