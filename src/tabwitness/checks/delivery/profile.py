"""A delivery's profile. Counts and means are exact, and the rest comes from the scan's sample."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from tabwitness.checks.delivery.period import SLICES, clock_of, trace_period
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.roles.ids import has_id_word
from tabwitness.passports.deliveries import QUANTILES, ColumnProfile, Delivery
from tabwitness.phrasing import shortened
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, without_huge

# Whole numbers with no more values than this may be codes.
_MOST_CODES = 12
# A label that fewer rows share may name a person, and is not stored.
_FEWEST_ROWS = 3
# The labels kept of one column, and of all: about 40 kB.
_MOST_LABELS, _ALL_LABELS = 40, 800
# Text whose common labels cover less than this share is names or prose.
_COVERED = 0.5
# Less dispersion is what chance gives, and is not worth its bytes.
_BY_CHANCE = 2


def profile_delivery(dataset: Dataset, earlier: Sequence[Delivery] = ()) -> Delivery:
    """Its period is on the clock of the `earlier` deliveries, where it has that clock."""
    return survey_delivery(dataset, earlier)[0]


def survey_delivery(dataset: Dataset, earlier: Sequence[Delivery]) -> tuple[Delivery, Ints]:
    """The profile, and the units of its period that have rows."""
    usual = next((old.period for old in reversed(earlier) if old.period), None)
    clock = clock_of(dataset, usual)
    period, ticks = trace_period(dataset, clock, usual) if clock else (None, np.empty(0, np.int64))
    sample = dataset.survey.sample
    places = np.arange(len(sample.rows))
    if clock:
        places = np.argsort(np.argsort(clock.read(sample.frame.get_columns()), kind="stable"))
    slices = places * SLICES // max(len(places), 1)
    cells, columns, categories = dataset.cells_of(sample), {}, {}
    for column in dataset.columns:
        values = cells[column.name]
        missing = values.is_null().to_numpy()
        figures = {
            "missing": _rounded(column.count.gaps.count / max(dataset.rows, 1)),
            "missing_dispersion": _dispersion(missing, slices),
            "distinct": column.distinct.count,
        }
        if column.holds_values and not (period and column.name in period.columns):
            if column.screened.is_numeric and not _is_id(column, dataset):
                figures |= _measure(column, without_huge(as_floats(values)), slices)
            if labels := _labels(column, values.drop_nulls()):
                categories[column.name] = labels
                codes = values.drop_nulls().rank("dense").to_numpy()
                figures["dispersion"] = _dispersion(codes, slices[~missing])
        columns[column.name] = ColumnProfile.model_validate(figures)
    most = min(_MOST_LABELS, max(2, _ALL_LABELS // max(len(categories), 1)))
    delivery = Delivery(
        name=dataset.name.encode(errors="replace").decode(),
        hash=dataset.sha256,
        rows=dataset.rows,
        period=period,
        columns=columns,
        categories={name: dict(labels[:most]) for name, labels in categories.items()},
    )
    return delivery, ticks


def _rounded(value: float, digits: int = 4) -> float:
    """A share never rounds to all unless it is."""
    rounded = float(f"{value:.{digits}g}")
    return 1 - 10**-digits if value < rounded == 1 else rounded


def _is_id(column: DatasetColumn, dataset: Dataset) -> bool:
    labels = (*dataset.id_columns, *dataset.passport.key)
    named = has_id_word(column.name) and column.distinct.count > _MOST_CODES
    return column.type == "integer" and (named or column.name in labels)


def _measure(column: DatasetColumn, values: Floats, slices: Ints) -> dict[str, float | list[float]]:
    known = np.isfinite(values)
    if not known.any():
        return {}
    values, slices = values[known], slices[known]
    zero = values == 0
    figures: dict[str, float | list[float]] = {
        "zeros": _rounded(float(zero.mean())),
        "zeros_dispersion": _dispersion(zero, slices),
    }
    mean, digits = column.count.moments.mean, 4
    if not zero.all():
        values, slices = values[~zero], slices[~zero]
        ends = np.quantile(values, QUANTILES)
        # Values that lie close together and far from zero, as latitudes do, need more digits.
        digits += int(np.log10(1 + abs(ends[2]) / (ends[-1] - ends[0] or np.inf)))
        sizes, sums = np.bincount(slices), np.bincount(slices, np.clip(values, ends[0], ends[-1]))
        figures["quantiles"] = sorted(_rounded(end, digits) for end in ends)
        figures["swing"] = _rounded(float(np.std(sums[sizes > 0] / sizes[sizes > 0])), 2)
    if np.isfinite(rounded := _rounded(mean, digits)):
        figures["mean"] = rounded
    return figures


def _labels(column: DatasetColumn, values: pl.Series) -> list[tuple[str, float]]:
    """The common labels and their shares, commonest first."""
    coded = column.type == "integer" and column.distinct.count <= _MOST_CODES
    if not coded and column.type not in ("string", "boolean"):
        return []
    counts = values.cast(pl.String).alias("label").value_counts()
    common = counts.sort("count", "label", descending=[True, False]).head(_MOST_LABELS)
    labels: Counter[str] = Counter()
    for label, count in common.filter(pl.col("count") >= _FEWEST_ROWS).iter_rows():
        labels[shortened(label)] += count
    if labels.total() < _COVERED * len(values):
        return []
    return [(label, _rounded(count / len(values), 3)) for label, count in labels.most_common()]


def _dispersion(codes: np.ndarray, slices: Ints) -> float:
    """Pearson's chi-squared of codes against slices, for each degree of freedom.

    Each code counts by its share, so that many rare ones do not hide a common one that clusters.
    """
    if not len(codes) or codes.min() == codes.max():
        return 1
    cells = codes.astype(np.int64) * SLICES + slices
    table = np.bincount(cells, minlength=(int(codes.max()) + 1) * SLICES).reshape(-1, SLICES)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    shares, sizes = table.sum(axis=1, keepdims=True) / len(codes), table.sum(axis=0)
    terms = (table - shares * sizes) ** 2 / (shares * (1 - shares) * sizes)
    dispersion = float(shares.ravel() @ terms.sum(axis=1)) / max(len(sizes) - 1, 1)
    return _rounded(dispersion, 2) if dispersion >= _BY_CHANCE else 1
