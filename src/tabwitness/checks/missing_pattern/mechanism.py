"""The pattern in a column's missing values: their runs, their company, and what predicts them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabwitness.checks.missing_pattern.counts import (
    MissingTrace,
    hours_of,
    shared_missing,
    trace_missing,
)
from tabwitness.dataset.dataset import Dataset, DatasetColumn, number_or_year
from tabwitness.models.features import encode
from tabwitness.models.target import Target
from tabwitness.models.univariate import bins_of, predict_alone
from tabwitness.phrasing import percent, quoted
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import LARGEST, Floats, Ints, Mask
from tabwitness.stats.metrics import roc_auc

_FEWEST_MISSING, _LEAST_SHARE = 10, 0.005
_MOST_PATTERNS, _MOST_PREDICTORS = 12, 40
# Few analyses use a column with a higher missing rate than this.
_SPARSE = 0.9
# Columns whose missing values, and whose filled ones, overlap this much have one cause.
_TOGETHER, _FILLED_ALIKE = 0.9, 0.5
# A predictor must beat this AUC out of sample, and chance by this many standard errors.
_AUC, _CLEAR = 0.62, 4.5
_HOUR_EXCESS = 0.1
_FOLDS = 5
# No weight can restore a kind of row that is filled less often than this.
_UNSEEN = 0.02
# Above this missing rate, no group of rows can be missing much more often than the rest.
_NEARLY_EMPTY = 0.95


class _Predictor(NamedTuple):
    name: str
    values: Floats
    categorical: bool
    bins: Ints


@dataclass(frozen=True)
class Cause:
    """Something that tells rows with a missing value from rows without."""

    name: str
    where: str  # "of the 04:00 rows"
    elsewhere: str
    share: float
    other_share: float
    bins: Ints  # for each studied row
    rates: tuple[tuple[str, float], ...] = ()  # for a chart

    @property
    def never_filled(self) -> bool:
        return max(self.share, self.other_share) > 1 - _UNSEEN

    def sentence(self) -> str:
        return (
            f"{percent(self.share)} {self.where}, against {percent(self.other_share)} "
            f"{self.elsewhere}"
        )


@dataclass(frozen=True)
class Pattern:
    columns: tuple[DatasetColumn, ...]
    count: int  # missing values in the first column
    runs: int
    longest: int
    clumped: bool
    causes: tuple[Cause, ...]
    shift: float | None  # of the first column's mean, once rows are weighted by the first cause


def find_patterns(dataset: Dataset) -> list[Pattern]:
    least = max(_FEWEST_MISSING, _LEAST_SHARE * dataset.rows)
    most, target = dataset.rows - _FEWEST_MISSING, dataset.passport.target
    incomplete = [
        column for column in dataset.columns if least <= column.count.missing.count <= most
    ]

    def priority(column: DatasetColumn) -> tuple[bool, bool, int]:
        """Nearly empty columns come last, or a wide table's would use up all the places."""
        count = column.count.missing.count
        return column.name != target, count > _SPARSE * dataset.rows, -count

    incomplete.sort(key=priority)
    groups: list[list[DatasetColumn]] = []
    while incomplete and len(groups) < _MOST_PATTERNS:
        groups.append([incomplete[0], *_companions(dataset, incomplete[0], incomplete[1:])])
        taken = {column.name for column in groups[-1]}
        incomplete = [column for column in incomplete if column.name not in taken]
    if not groups:
        return []
    predictors = _predictors(dataset)
    traces = trace_missing(dataset.row_keys, [members[0].screened.index for members in groups])
    return [
        _pattern(dataset, members, missing, predictors)
        for members, missing in zip(groups, traces, strict=True)
    ]


def _companions(
    dataset: Dataset, column: DatasetColumn, others: list[DatasetColumn]
) -> Iterator[DatasetColumn]:
    """The others whose missing values go together with the column's."""
    count = column.count.missing.count
    alike = [c for c in others if _TOGETHER * count <= c.count.missing.count <= count / _TOGETHER]
    if alike:
        indices = [other.screened.index for other in alike]
        shared = shared_missing(dataset.row_keys, column.screened.index, indices)
        for other, both in zip(alike, shared, strict=True):
            either = count + other.count.missing.count - both
            # Any two columns that are nearly empty share most of their missing values.
            filled_alike = dataset.rows - either >= _FILLED_ALIKE * (dataset.rows - both)
            if both >= _TOGETHER * either and filled_alike:
                yield other


def _predictors(dataset: Dataset) -> list[_Predictor]:
    skipped = {*dataset.id_columns, *dataset.time_columns}
    usable = [
        column.name
        for column in dataset.columns
        if column.holds_values and column.name not in skipped
    ]
    cells = {name: dataset.studied[name] for name in usable[:_MOST_PREDICTORS]}
    features = encode(cells, len(dataset.count.study.rows))
    return [
        _Predictor(name, values, bool(categorical), bins_of(values, bool(categorical), most=8))
        for name, values, categorical in zip(
            features.sources, features.matrix.T, features.categorical, strict=True
        )
    ]


def _pattern(
    dataset: Dataset,
    members: list[DatasetColumn],
    missing: MissingTrace,
    predictors: list[_Predictor],
) -> Pattern:
    count, runs, longest = members[0].count.missing.count, missing.runs, missing.longest
    expected = count * (1 - count / dataset.rows)
    clumped = runs < min(expected / 2, expected - 5 * math.sqrt(expected))
    own = {column.name for column in members}
    others = [predictor for predictor in predictors if predictor.name not in own]
    causes = [
        _hour(dataset, missing.by_hour),
        _column(dataset, members[0].name, others, runs if clumped else count),
    ]
    found = tuple(cause for cause in causes if cause)
    shift = None
    if found and members[0].screened.is_numeric:
        shift = _shift(dataset, members[0], found[0].bins)
    return Pattern(tuple(members), count, runs, longest, clumped, found, shift)


def _hour(dataset: Dataset, by_hour: Ints) -> Cause | None:
    if dataset.timeline is None or dataset.timeline.kind not in ("datetime", "time"):
        return None
    missing, rows = by_hour[:24, 1], by_hour[:24].sum(axis=1)
    rates = missing / np.maximum(rows, 1)
    if np.count_nonzero(rows) < 3:
        return None
    usual = float(np.quantile(rates[rows > 0], 0.25))
    worst = rates[rows >= min(20, rows.max())].max()
    high = (rates >= (worst + usual) / 2) & (rows > 0)
    share = missing[high].sum() / rows[high].sum()
    other = missing[~high].sum() / max(rows[~high].sum(), 1)
    overall = missing.sum() / rows.sum()
    variances = np.maximum(rows * overall * (1 - overall), 1)
    scatter = (np.square(missing - rows * overall) / variances).sum()
    if high[rows > 0].all() or share - other < _HOUR_EXCESS or scatter < 23 + 8 * math.sqrt(46):
        return None
    firsts = np.flatnonzero(high & ~np.roll(high, 1))
    lasts = np.flatnonzero(high & ~np.roll(high, -1))
    lasts = np.roll(lasts, -1) if lasts[0] < firsts[0] else lasts
    spans = ", ".join(
        f"{first:02}:00" if first == last else f"{first:02}:00 to {last:02}:59"
        for first, last in zip(firsts, lasts, strict=True)
    )
    chart = tuple((f"{hour:02}:00", float(rates[hour])) for hour in range(24))
    bins = hours_of(dataset.studied_keys["times"])
    return Cause("the hour", f"of the {spans} rows", "at other hours", share, other, bins, chart)


def _column(
    dataset: Dataset, incomplete: str, predictors: list[_Predictor], events: int
) -> Cause | None:
    study = dataset.count.study
    missing, weights = dataset.studied[incomplete].is_null().to_numpy(), study.weights
    if not predictors or not _FEWEST_MISSING <= missing.sum() <= len(missing) - _FEWEST_MISSING:
        return None
    target = Target("binary", missing.astype(np.float64), ("filled", "empty"))
    rows = np.arange(len(missing))
    # A run is one event, so whole runs are held out, and only they count as evidence.
    runs = np.cumsum(np.diff(missing, prepend=missing[0]) & missing)
    folds = (runs if events < missing.sum() else rows) % _FOLDS
    fewest = min(events, int(missing.sum()), int((~missing).sum()))
    best, best_score = (
        None,
        max(_AUC, 0.5 + _CLEAR * math.sqrt((1 / fewest + 1 / len(missing)) / 12)),
    )
    for predictor in predictors:
        known = ~np.isnan(predictor.values)  # vanishing together is told apart from this
        enough = min(np.sum(missing & known), np.sum(~missing & known)) >= max(
            _FEWEST_MISSING, 0.5 * fewest
        )
        if not enough or not _could_predict(bins := predictor.bins[known], missing[known]):
            continue
        if _highest_auc(bins * _FOLDS + folds[known], missing[known], weights[known]) >= best_score:
            score = predict_alone(bins, target, rows[known], folds[known], weights).score
            best, best_score = (predictor, score) if score > best_score else (best, best_score)
    if best is None:
        return None
    name, values, categorical, bins = best
    known = ~np.isnan(values)
    sizes = np.bincount(bins[known], weights[known])
    rates = np.bincount(bins[known], (weights * missing)[known]) / np.maximum(sizes, 1e-9)
    overall = np.average(rates, weights=sizes)
    excess = (rates - overall) * np.sqrt(sizes)
    # In a column that is nearly empty, what stands out is where it is filled.
    worst = int(np.argmin(excess) if overall > _NEARLY_EMPTY else np.argmax(excess))
    labels = [_bin_name(dataset, best, at) for at in np.flatnonzero(sizes).tolist()]
    chart = tuple(zip(labels, rates[sizes > 0].tolist(), strict=True))
    chart = tuple(sorted(chart, key=lambda pair: -pair[1])[:8]) if categorical else chart
    elsewhere = known & (bins != worst)
    other = float(np.average(missing[elsewhere], weights=weights[elsewhere]))
    where = f"of rows where {name} is {_bin_name(dataset, best, worst)}"
    return Cause(name, where, "elsewhere", float(rates[worst]), other, bins, chart)


def _could_predict(bins: Ints, missing: Mask) -> bool:
    """A chi-squared test, which is far cheaper than holding rows out and rules out most columns."""
    sizes, share = np.bincount(bins), missing.mean()
    variances = np.maximum(sizes, 1) * share * (1 - share)
    scatter = np.square(np.bincount(bins, missing) - sizes * share) / variances
    return bool(scatter.sum() > len(sizes) + 2 * math.sqrt(2 * len(sizes)))


def _highest_auc(cells: Ints, missing: Mask, weights: Floats) -> float:
    """No prediction that is the same within each cell beats the cell's own missing rate."""
    counts = np.bincount(2 * cells + missing, weights, 2 * cells.max() + 2).astype(np.float64)
    shares = counts[1::2] / np.maximum(counts[::2] + counts[1::2], 1e-9)
    return roc_auc(np.tile([False, True], len(shares)), np.repeat(shares, 2))(counts)


def _bin_name(dataset: Dataset, predictor: _Predictor, at: int) -> str:
    name, values, categorical, bins = predictor
    cells, rows = dataset.studied[name], bins == at
    if not cells.dtype.is_numeric():
        texts = cells.filter(rows).cast(str)
        if not categorical and dataset.by_name[name].type == "string":
            return "filled" if texts.count() else "empty"
        is_one_level = texts.count() and texts.n_unique() == 1
        return quoted(texts[0], 24) if is_one_level else "a rare value"
    low, high = (number_or_year(float(end)) for end in (values[rows].min(), values[rows].max()))
    return low if low == high else f"{low} to {high}"


def _shift(dataset: Dataset, column: DatasetColumn, bins: Ints) -> float | None:
    """The mean if each bin's filled rows spoke for its empty ones, less the plain mean."""
    values, weights = as_floats(dataset.studied[column.name]), dataset.count.study.weights
    seen = np.abs(values) < LARGEST
    if not seen.any():
        return None
    everyone = np.bincount(bins, weights)
    filled = np.bincount(bins[seen], weights[seen], len(everyone))
    if everyone[filled < _UNSEEN * everyone].sum() > 0.1 * everyone.sum():
        return None
    weighted = weights[seen] * (everyone / np.maximum(filled, 1e-9))[bins[seen]]
    plain = np.average(values[seen], weights=weights[seen])
    return float(np.average(values[seen], weights=weighted) - plain)
