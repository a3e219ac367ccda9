"""Finds the classes that were filled up with synthetic rows, and those rows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabwitness.checks.oversampling.segments import Balls, Cloud, rounding_of
from tabwitness.dataset.columns import read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.clock import find_clock
from tabwitness.dataset.roles.ids import find_ids
from tabwitness.dataset.screening.view import Column, View
from tabwitness.models.target import Target, UnusableTarget
from tabwitness.scan.hashing import hash_rows
from tabwitness.scan.typed import TypedBatch, as_floats
from tabwitness.stats.arrays import Floats, Ints, first_places, without_huge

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
    view = dataset.screening.view
    label = _label_of(view)
    if label is None:
        return None
    plan = dataset.screening.plan
    name, names = (
        label.name,
        _measures(view, {*plan.ids, *(plan.clock.columns if plan.clock else ())}),
    )
    if len(names) < 2:
        return None
    rows, cells = dataset.count.study.rows, dataset.studied
    classes = _oversampled(cells, name, names)
    if (
        len(rows) < dataset.rows
        and _fits(view, names)
        and (classes or _may_be_filled_up(dataset, label))
    ):
        rows, cells = np.arange(dataset.rows), read_columns(dataset, [name, *names])
        classes = _oversampled(cells, name, names)
    if not classes:
        return None
    made = [filled.rows[filled.cloud.interpolated()[filled.places]] for filled in classes]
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


def _label_of(view: View) -> Column | None:
    column = view.named(view.passport.target)
    return column if column and column.format.type not in ("array", "object") else None


def _measures(view: View, skipped: Collection[int]) -> list[str]:
    """The columns that SMOTE would interpolate, those with the most values first."""
    columns = [
        column
        for column in view.columns
        if column.is_numeric
        and column.name != view.passport.target
        and column.index not in skipped
        and len(column.body) >= _FEWEST_VALUES
        and view.batch.columns[column.index].null_count() < 0.5 * view.batch.rows
    ]
    columns.sort(key=lambda column: -len(column.body))
    return [column.name for column in columns[:_MOST_COLUMNS]]


def _fits(view: View, names: list[str]) -> bool:
    return view.rows * len(names) <= _MOST_CELLS


@dataclass(frozen=True)
class Neighbours:
    parts: tuple[Floats, ...]  # rows of numbers, from each batch

    def merge(self, other: "Neighbours") -> "Neighbours":
        return Neighbours(self.parts + other.parts)


@dataclass(frozen=True, eq=False)
class Scouts:
    """A few sampled rows of one class. As a probe, it collects their neighbours in the table."""

    label: int  # the target's place in the source
    spellings: pl.Series  # of the class
    columns: tuple[int, ...]
    cloud: Cloud
    balls: Balls

    def summarize(self, batch: TypedBatch) -> Neighbours:
        own = batch.columns[self.label].is_in(self.spellings.implode()).fill_null(False)
        rows = np.flatnonzero(own.to_numpy())
        numbers = np.array([as_floats(batch.columns[at])[rows] for at in self.columns])
        near = without_huge(numbers[:, self.balls.hold(numbers)].T)
        return Neighbours((_different(near[~np.isnan(near).any(axis=1)]),))

    def any_between(self, neighbours: Neighbours) -> bool:
        points = _different(np.concatenate([self.cloud.points, *neighbours.parts]))
        around = replace(self.cloud, points=points)
        return len(around.directions(np.arange(len(self.cloud.points)))) > 0


def _different(points: Floats) -> Floats:
    return points[first_places(hash_rows([pl.Series(column) for column in points.T]))]


def discover_scouts(view: View) -> Iterator[Scouts]:
    """For each class of a balanced table, if the table is longer than its sample."""
    label = _label_of(view)
    if label is None or view.batch.rows == view.rows:
        return
    labels = view.batch.columns[label.index]
    if not _is_balanced(labels):
        return
    clock = find_clock(view)
    names = _measures(view, {*find_ids(view, clock), *(clock.columns if clock else ())})
    if len(names) < 2 or not _fits(view, names):
        return
    places = {column.name: column.index for column in view.columns}
    cells = {name: view.batch.columns[places[name]] for name in (label.name, *names)}
    for sampled in _classes(cells, label.name, names):
        if sampled.columns:
            yield Scouts(
                label.index,
                labels.gather(sampled.rows).unique(),
                tuple(places[name] for name in sampled.columns),
                replace(sampled.cloud, points=sampled.cloud.points[:_SCOUTS]),
                sampled.cloud.surroundings(_SCOUTS, view.batch.rows / view.rows),
            )


def _may_be_filled_up(dataset: Dataset, label: Column) -> bool:
    """Whether the classes are balanced, and a sampled row lies between two rows of the table.

    So a table that is balanced by nature is never held in memory.
    """
    view, probed = dataset.screening.view, list(dataset.probed("oversampling"))
    if not probed:  # only an audit's scan runs searches
        probes = list(discover_scouts(view))
        probed = list(zip(probes, dataset.probe_again(probes, values_only=True), strict=True))
    if len(probed) < 2:  # with too few complete rows, the sample cannot tell
        return _is_balanced(view.batch.columns[label.index])
    return any(scouts.any_between(neighbours) for scouts, neighbours in probed)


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
    least = min(len(found) / len(label.probes) for label, found in probed)
    return [
        label
        for label, found in probed
        if len(found) >= max(_FEWEST_HITS, _CONTRAST * least * len(label.probes))
        and np.mean(np.triu(np.abs(found @ found.T), 1) > _PARALLEL) < _MOST_PARALLEL / 2
        and len(found)
        >= _EXACT_SHARE * len(replace(label.cloud, leeway=_NEAR_MISS).directions(label.probes))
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
            slack = np.array([rounding_of(axis) for axis in points[:: len(points) // 1000 + 1].T])
            classes.append(_Class(label, rows, places, Cloud(points, slack, spread), varied))
    return classes
