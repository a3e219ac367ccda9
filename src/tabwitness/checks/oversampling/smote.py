"""Finds the classes that were filled up with synthetic rows, and those rows."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tabwitness.checks.oversampling.segments import Cloud, rounding_of
from tabwitness.dataset.columns import ColumnBatch, read_batches, read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.models.target import Target, UnusableTarget
from tabwitness.scan.hashing import hash_rows
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, without_huge

_FEWEST_ROWS, _MOST_CLASSES = 20, 20
# A column with fewer values may hold categories, which are copied and not interpolated.
_FEWEST_VALUES, _MOST_COLUMNS = 15, 50
# Rows tried in each class, and how many of them must lie on a segment.
_PROBES, _FEWEST_HITS = 60, 8
# The largest class is left as it was. A grid, or interpolation over time, shows in all classes.
_CONTRAST = 5
# Where many pairs of segments are parallel, some columns are multiples of one another.
_PARALLEL, _MOST_PARALLEL = 0.9999, 0.2
# Rows of a smooth series come near a segment too. Synthetic rows are on it, with few near misses.
_NEAR_MISS, _EXACT_SHARE = 10, 0.7
# A larger table is not held in memory, and is searched only in its sample.
_MOST_CELLS = 20_000_000
# Rows of each class that are tried before a table is held. If a fifth of the class is synthetic,
# all of them miss once in 800 tables.
_SCOUTS = 30


@dataclass(frozen=True)
class Synthetic:
    rows: Ints  # of the table, from 0
    classes: tuple[str, ...]
    searched: int  # rows


def find_synthetic(dataset: Dataset) -> Synthetic | None:
    """The sample decides whether to read all rows, since it may lack a synthetic row's parents."""
    skipped = {dataset.passport.target, *dataset.id_columns, *dataset.time_columns}
    measures = [
        column
        for column in dataset.columns
        if column.screened.is_numeric
        and column.name not in skipped
        and column.distinct.count >= _FEWEST_VALUES
        and column.count.gaps.count < 0.5 * dataset.rows
    ]
    measures.sort(key=lambda column: -column.distinct.count)
    names, name = [column.name for column in measures[:_MOST_COLUMNS]], dataset.passport.target
    if name not in dataset.by_name or len(names) < 2:
        return None
    if dataset.by_name[name].type in ("array", "object"):
        return None
    rows, cells = dataset.count.study.rows, dataset.studied
    classes = _oversampled(cells, name, names)
    fits = dataset.rows * len(names) <= _MOST_CELLS
    if len(rows) < dataset.rows and fits and (classes or _may_be_filled_up(dataset, name, names)):
        rows, cells = np.arange(dataset.rows), read_columns(dataset, [name, *names])
        classes = _oversampled(cells, name, names)
    if not classes:
        return None
    made = [label.rows[label.cloud.interpolated()[label.places]] for label in classes]
    return Synthetic(np.sort(rows[np.concatenate(made)]), tuple(c.name for c in classes), len(rows))


@dataclass(frozen=True)
class _Class:
    name: str
    rows: Ints
    places: Ints  # each row's in the cloud
    cloud: Cloud
    columns: list[str]  # the cloud's

    @property
    def probes(self) -> Ints:
        count = len(self.cloud.points)
        return np.linspace(0, count - 1, min(count, _PROBES)).astype(np.int64)


def _may_be_filled_up(dataset: Dataset, name: str, names: list[str]) -> bool:
    """Whether the classes are balanced, and a sampled row lies between two rows of the table.

    Only the neighbours of a few sampled rows are kept from each batch, so a table that is balanced
    by nature is never held in memory.
    """
    labels = dataset.studied[name]
    if not _is_balanced(labels):
        return False
    classes = _classes(dataset.studied, name, names)
    if len(classes) < 2 or not classes[0].columns:
        return True  # the sample has too few complete rows to tell
    columns = classes[0].columns
    spellings = [labels.gather(label.rows).unique().implode() for label in classes]
    scouts = [replace(label.cloud, points=label.cloud.points[:_SCOUTS]) for label in classes]

    def neighbours(batch: dict[str, ColumnBatch]) -> list[Floats]:
        cells = {label: column.values() for label, column in batch.items()}
        numbers = _numbers(cells, columns)
        filled = ~np.isnan(numbers).any(axis=1)
        return [
            cloud.neighbours(numbers[filled & cells[name].is_in(own).fill_null(False).to_numpy()])
            for cloud, own in zip(scouts, spellings, strict=True)
        ]

    with threadpool_limits(1, "blas"):  # the batches already keep every core busy
        batches = read_batches(dataset, [name, *columns]).map_in_parallel(neighbours).gathered()
    for cloud, *near in zip(scouts, *batches, strict=True):
        different = pl.DataFrame(np.concatenate([cloud.points, *near]), orient="row").unique(
            keep="first", maintain_order=True
        )
        around = replace(cloud, points=different.to_numpy(order="c"))
        if len(around.directions(np.arange(len(cloud.points)))):
            return True
    return False


def _is_balanced(labels: pl.Series) -> bool:
    """Whether the classes are of one size, to within the sample's error."""
    sizes = labels.drop_nulls().unique_counts().to_numpy()
    if not 2 <= len(sizes) <= _MOST_CLASSES:
        return False
    return bool(np.abs(sizes - sizes.mean()).max() < 3 * np.sqrt(sizes.mean()))


def _oversampled(cells: dict[str, pl.Series], name: str, names: list[str]) -> list[_Class]:
    classes = _classes(cells, name, names)
    if len(classes) < 2:
        return []
    probed = [(label, label.cloud.directions(label.probes)) for label in classes]
    least = min(len(found) / len(one.probes) for one, found in probed)
    return [
        one
        for one, found in probed
        if len(found) >= max(_FEWEST_HITS, _CONTRAST * least * len(one.probes))
        and np.mean(np.triu(np.abs(found @ found.T), 1) > _PARALLEL) < _MOST_PARALLEL / 2
        and len(found)
        >= _EXACT_SHARE * len(replace(one.cloud, leeway=_NEAR_MISS).directions(one.probes))
    ]


def _numbers(cells: dict[str, pl.Series], names: list[str]) -> Floats:
    return np.column_stack([without_huge(as_floats(cells[name])) for name in names])


def _classes(cells: dict[str, pl.Series], name: str, names: list[str]) -> list[_Class]:
    try:
        target = Target.of(cells[name])
    except UnusableTarget:
        return []
    if not 2 <= len(target.classes) <= _MOST_CLASSES:
        return []
    numbers = _numbers(cells, names)
    filled = np.flatnonzero(~np.isnan(numbers).any(axis=1))
    if len(filled) < 2 * _FEWEST_ROWS:
        return []
    spread = numbers[filled].std(axis=0)
    varied = [name for name, deviation in zip(names, spread, strict=True) if deviation > 0]
    numbers, spread = numbers[:, spread > 0], spread[spread > 0]
    hashes, classes = hash_rows([cells[name] for name in names]), []
    for at, label in enumerate(target.classes):
        rows = filled[target.values[filled] == at]
        _, firsts, places = np.unique(hashes[rows], return_index=True, return_inverse=True)
        if len(firsts) >= _FEWEST_ROWS:
            points = numbers[rows[firsts]]
            # A class that was left alone may still be in whole numbers, so each has its own.
            slack = np.array([rounding_of(one) for one in points[:: len(points) // 1000 + 1].T])
            classes.append(_Class(label, rows, places, Cloud(points, slack, spread), varied))
    return classes
