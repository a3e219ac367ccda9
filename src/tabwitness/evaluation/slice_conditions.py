"""The columns that weak slices are sought in, and the conditions that each one offers."""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.models.feature_columns import choose_columns
from tabwitness.models.predictions import Predictions
from tabwitness.models.slicing import MOST_VALUES, cut_column
from tabwitness.phrasing import plain, quoted
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, Mask, ranks_of, without_huge

# Numbers are cut at these shares of the rows. Two cuts of one column make a band.
_CUTS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# A column that agrees this well with the truth, the scores or the errors only repeats them.
_SAME_ORDER, _SAME_CLASS = 0.98, 0.95
# Enough rows to see that.
_GLANCE = 4_000


@dataclass(frozen=True)
class SliceColumns:
    """Columns of any table, for all the judged rows or for a sample of them."""

    cells: dict[str, pl.Series]
    rows: Ints  # each cell's place among the judged rows


@dataclass(frozen=True)
class Condition:
    column: str
    text: str
    holds: Mask


def slice_columns(dataset: Dataset, judged: Ints, taken: Collection[str]) -> SliceColumns | None:
    """The features of a table, in the sample of it that is in memory already.

    `judged` is each judged row's place in `dataset`, or -1. Columns in `taken` have another role.
    """
    dataset = dataset.with_sampled_columns()
    others = [name for name in taken if name in dataset.by_name]
    # One value and otherwise none, as in a column of ticks, still parts the rows.
    names = [
        column.name
        for column in dataset.columns
        if column.distinct.count == 1
        and column.holds_values
        and column.name not in (*others, dataset.passport.target)
        and column.screened.declared.known_at != "after"
        and dataset.studied[column.name].has_nulls()
    ]
    with suppress(InputError):  # there are only ids and the like
        names = [*choose_columns(dataset, ignore=others).names, *names]
    if not names:
        return None
    study = dataset.count.study
    in_sample = np.full(dataset.rows + 1, -1)
    in_sample[study.rows[study.fair]] = np.flatnonzero(study.fair)
    places = in_sample[judged]
    rows = np.flatnonzero(places >= 0)
    return SliceColumns({name: dataset.studied[name].gather(places[rows]) for name in names}, rows)


def conditions_of(column: str, cells: pl.Series) -> Iterator[Condition]:
    if cells.dtype.is_float():
        cells = pl.Series(without_huge(as_floats(cells)), nan_to_null=True)
    if cells.has_nulls():
        yield Condition(column, f"{column} is missing", cells.is_null().to_numpy())
    if not cells.count():
        return
    is_ordered = cells.dtype.is_numeric() or cells.dtype.is_temporal()
    if not is_ordered or cells.n_unique() <= MOST_VALUES:
        codes, names = cut_column(cells)
        for code, name in enumerate(names[: len(names) - cells.has_nulls()]):
            text = f"{column} is {name if is_ordered else quoted(name.strip())}"
            yield Condition(column, text, codes == code)
    if is_ordered and cells.n_unique() > 2:
        ordered = cells.drop_nulls().sort()
        cuts = ordered.gather([int(share * len(ordered)) for share in _CUTS])
        cuts, values = cuts.unique(maintain_order=True), as_floats(cells)
        limits = as_floats(cuts)
        below, above = ("at most", "above") if cells.dtype.is_numeric() else ("up to", "after")
        # Three digits of the cuts' range keep them apart, and short enough to read.
        decimals = max(0, 2 - math.floor(math.log10(np.ptp(limits) or abs(limits[0]) or 1.0)))
        for cut, value in zip(cuts, limits, strict=True):
            if isinstance(cut, float):
                cut = value = plain(round(cut, decimals))
            yield Condition(column, f"{column} is {below} {cut}", values <= value)
            yield Condition(column, f"{column} is {above} {cut}", values > value)


def repeats_outcome(cells: pl.Series, predictions: Predictions) -> bool:
    """Whether a column is the truth, a score or the error under another name."""
    rows = np.arange(0, len(cells), max(1, len(cells) // _GLANCE))
    cells, truth = cells.gather(rows), predictions.truth[rows]
    scores = predictions.scores.values[rows]
    if predictions.classes and _tells_class(cut_column(cells)[0], truth.astype(np.int64)):
        return True
    if not cells.dtype.is_numeric() or cells.n_unique() <= MOST_VALUES:
        return False
    outcomes = [truth, *scores.T[:MOST_VALUES]]
    if not predictions.classes:
        outcomes += [scores[:, 0] - truth, np.abs(scores[:, 0] - truth)]
    values = as_floats(cells)
    known = ~np.isnan(values)
    ranks = ranks_of(values[known])
    return any(_same_order(ranks, ranks_of(outcome[known])) for outcome in outcomes)


def _tells_class(codes: Ints, labels: Ints) -> bool:
    """By Goodman and Kruskal's tau."""
    classes = int(labels.max()) + 1
    counts = np.bincount(codes * classes + labels, minlength=(codes.max() + 1) * classes)
    table = counts.reshape(-1, classes) / len(codes)
    left = 1 - (np.square(table).sum(axis=1) / table.sum(axis=1)).sum()
    whole = 1 - np.square(table.sum(axis=0)).sum()
    return bool(np.ptp(labels) and left < (1 - _SAME_CLASS) * whole)


def _same_order(ranks: Floats, others: Floats) -> bool:
    """Their covariance, against the most that their ties allow."""
    ranks, others = ranks - ranks.mean(), others - others.mean()
    return bool(abs(ranks @ others) > _SAME_ORDER * (np.sort(ranks) @ np.sort(others)) > 1e-9)
