"""A delivery's profile. Counts and means are exact, and the rest comes from the scan's sample."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.checks.delivery.period import SLICES, clock_of, trace_period
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.roles.ids import has_id_word
from tabwitness.levels import Level
from tabwitness.passports.deliveries import QUANTILES, ColumnProfile, Delivery
from tabwitness.phrasing import shortened
from tabwitness.scan.column_count import Hits
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, without_huge

# Whole numbers with no more values than this may be codes.
_MOST_CODES = 12
# A label that fewer rows share may name a person, and is not stored.
_FEWEST_ROWS = 3
# Many labels with fewer rows each, on average, are names and not categories.
_ROWS_EACH = 10
# The labels kept of one column, and of all: about 40 kB.
_MOST_LABELS, _ALL_LABELS = 40, 800
# Text whose common labels cover less than this share is names or prose.
_COVERED = 0.5
# Less dispersion is what chance gives, and is not worth its bytes.
_BY_CHANCE = 2
# A label that is scattered at random exceeds this dispersion once in a hundred deliveries.
_EVEN = 3


class Arrival(NamedTuple):
    """A delivery's profile, and what else is known of it while its rows are at hand."""

    delivery: Delivery
    ticks: Ints  # the units of its period that have rows
    scattered: dict[str, set[str]]  # each column's labels that do not come in spells


def survey_delivery(dataset: Dataset, earlier: Sequence[Delivery]) -> Arrival:
    """Its period uses the time column of the `earlier` deliveries, if it has that column."""
    usual = next((old.period for old in reversed(earlier) if old.period), None)
    clock = clock_of(dataset, usual)
    period, ticks = trace_period(dataset, clock, usual) if clock else (None, np.empty(0, np.int64))
    sample = dataset.survey.sample
    places = np.arange(len(sample.rows))
    if clock:
        places = np.argsort(np.argsort(clock.read(sample.frame.get_columns()), kind="stable"))
    slices = places * SLICES // max(len(places), 1)
    # A code that is proven in one delivery may be only probable in the next, so both are missing.
    cells = dataset.named(dataset.screening.view.batch.columns)
    columns, categories, scattered = {}, {}, {}
    for column in dataset.columns:
        values = cells[column.name]
        missing = values.is_null().to_numpy()
        absent = column.count.missing.count + sum(hits.count for hits in _probable_codes(column))
        figures: dict[str, object] = {
            "missing": _rounded(min(1, absent / max(dataset.rows, 1))),
            "missing_dispersion": _dispersion(missing, slices),
            "distinct": column.distinct.count,
        }
        if column.holds_values and not (period and column.name in period.columns):
            if column.screened.is_numeric and not _is_id(column, dataset):
                figures |= _measure(column, without_huge(as_floats(values)), slices)
            if labels := _labels(column, values.drop_nulls()):
                categories[column.name] = labels
                texts = values.drop_nulls().cast(pl.String)
                codes = texts.rank("dense").to_numpy()
                figures["dispersion"] = _dispersion(codes, slices[~missing])
                even = _dispersions(codes, slices[~missing])[1] < _EVEN
                scattered[column.name] = set(map(shortened, texts.unique().sort().filter(even)))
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
    return Arrival(delivery, ticks, scattered)


def _probable_codes(column: DatasetColumn) -> list[Hits]:
    codes = (suspect for suspect in column.suspects if suspect.check == "missing-code")
    watches = (code.watch for code in codes if code.level.reaches(Level.WARNING))
    return [column.count.hits[watch] for watch in watches if watch not in column.plan.missing]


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
        "negatives": _rounded(float((values < 0).mean()), 2),
        "negatives_dispersion": _dispersion(values < 0, slices),
    }
    mean, digits = float(values.mean()) if _probable_codes(column) else column.count.moments.mean, 4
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
    many = column.distinct.count > _MOST_CODES
    if many and (has_id_word(column.name) or column.distinct.count * _ROWS_EACH > len(values)):
        return []
    counts = values.cast(pl.String).alias("label").value_counts()
    common = counts.sort("count", "label", descending=[True, False]).head(_MOST_LABELS)
    labels: Counter[str] = Counter()
    for label, count in common.filter(pl.col("count") >= _FEWEST_ROWS).iter_rows():
        labels[shortened(label)] += count
    if labels.total() < _COVERED * len(values):
        return []
    return [(label, _rounded(count / len(values), 3)) for label, count in labels.most_common()]


def _dispersion(codes: NDArray[Any], slices: Ints) -> float:
    """Each code counts by its share, so that rare ones do not hide a common one that clusters."""
    shares, dispersions = _dispersions(codes, slices)
    dispersion = float(shares @ dispersions) if len(shares) > 1 else 1
    return _rounded(dispersion, 2) if dispersion >= _BY_CHANCE else 1


def _dispersions(codes: NDArray[Any], slices: Ints) -> tuple[Floats, Floats]:
    """Each code's share, and its chi-squared across the slices for each degree of freedom."""
    if not len(codes) or codes.min() == codes.max():
        return np.ones(1), np.full(1, np.inf)
    cells = codes.astype(np.int64) * SLICES + slices
    table = np.bincount(cells, minlength=(int(codes.max()) + 1) * SLICES).reshape(-1, SLICES)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    shares, sizes = table.sum(axis=1, keepdims=True) / len(codes), table.sum(axis=0)
    terms = (table - shares * sizes) ** 2 / (shares * (1 - shares) * sizes)
    return shares.ravel(), terms.sum(axis=1) / max(len(sizes) - 1, 1)
