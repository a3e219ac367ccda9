"""Rows that repeat an earlier one except for a little noise in their numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.checks.duplicate_rows.chance import (
    FEWEST,
    VOID,
    HashesOf,
    hashes_by_name,
    log_agreement,
)
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.scan.typed import as_floats, finite
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask, quantiles_of
from tabwitness.stats.neighbours import close_pairs

# Root mean square distances, in standard deviations, at which a void is looked for.
_RADII = (0.1, 0.03, 0.01, 0.003)
# Noise has a tail, so duplicates are taken from this many radii out, if chance allows it.
_REACH = 1.5
# A crowd of related rows has at least as many pairs again within this many radii.
_NARROW_VOID = 2
# Of the pairs that are taken for duplicates, chance may account for this share.
_BY_CHANCE = 0.05
_MISSING = 2e6  # stands for a missing value, further out than any other
_FEWEST_MEASURES, _FEWEST_VALUES = 3, 15
# More measures than this add time and no evidence.
_MOST_MEASURES = 60
# A sensor's readings this few rows apart are close by nature.
_NEIGHBOURING_ROWS = 60


@dataclass(frozen=True)
class NoiseSearch:
    """What a sample says of the columns. The search itself may then run on any rows."""

    scales: Mapping[str, tuple[float, float]]  # each measure's middle and spread
    coarse: Sequence[DatasetColumn]  # the columns in which a duplicate must agree exactly
    sampled: Sequence[Floats]  # each measure, standardised and in order
    log_agreement: float  # of two rows in the coarse columns
    follows_time: bool

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        content: list[DatasetColumn],
        distinct: Ints,
        hashes: HashesOf,
    ) -> "NoiseSearch | None":
        """`distinct` are places in the models' sample. None if there are too few measures."""
        untimed = [column for column in content if column.name not in dataset.time_columns]
        names = [
            column.name
            for column in untimed
            if column.screened.is_numeric and column.distinct.count >= _FEWEST_VALUES
        ]
        if len(names) < _FEWEST_MEASURES:
            return None
        measured, cells = set(names), dataset.studied
        coarse = [column for column in untimed if column.name not in measured]
        values = {name: as_floats(cells[name])[distinct] for name in names[:_MOST_MEASURES]}
        scales = {name: _scale(value) for name, value in values.items()}
        ordered = [np.sort(_standardised(values[name], *scales[name])) for name in scales]
        exactly = sum(log_agreement(hashes(column.name)[distinct]) for column in coarse)
        return cls(scales, coarse, ordered, exactly, dataset.roles.follows_time)

    def locate(
        self, cells: Mapping[str, pl.Series], hashes: HashesOf | None = None
    ) -> tuple[Floats, Hashes]:
        """Each row's standardised measures, and the hash of its other cells."""
        points = np.array(
            [_standardised(as_floats(cells[name]), *scale) for name, scale in self.scales.items()]
        ).T
        hashes = hashes or hashes_by_name(self.coarse, cells)
        others = (hashes(column.name) for column in self.coarse)
        return points, sum(others, np.zeros(len(points), np.uint64))

    def clump(self, distances: Floats, rows: int) -> tuple[float, float] | None:
        """The widest radius with more pairs than chance gives, and the edge of a void around it."""
        for radius in _RADII:
            if (close := _within(distances, radius)) < FEWEST:
                continue
            # In a long table unrelated rows fill a wide void by chance, which says nothing.
            crowded = VOID * self._by_chance(VOID * radius, rows) > close
            edge = radius * (_NARROW_VOID if crowded else VOID)
            if (
                close >= VOID * (_within(distances, edge) - close) + 2
                and self._by_chance(radius, rows) <= _BY_CHANCE * close
            ):
                return radius, edge
        return None

    def pairs(self, points: Floats, labels: Hashes, rows: Ints) -> tuple[Ints, str] | None:
        """Two lines, the duplicates among these distinct `rows` over their originals; and why."""
        first, second, distances = close_pairs(points, labels)
        # Equal measures carry no noise: they are those of one place or thing, seen again.
        filled = is_filled(points)[first] & (distances > 0)
        links, distances = np.array([first, second])[:, filled], distances[filled]
        first, second = rows[links]
        neighbouring = (second - first <= _NEIGHBOURING_ROWS) & (distances <= VOID * _RADII[0])
        if self.follows_time and neighbouring.sum() > 0.1 * len(rows):
            return None
        if (clump := self.clump(distances, len(rows))) is None:
            return None
        (radius, edge), close = clump, _within(distances, clump[0])
        within = links[:, distances <= radius]
        if _differ_in_one_measure(points, within) or _form_chains(points, within, VOID * radius):
            return None
        reason = (
            f"{close:,} pairs are within {radius:g} standard deviations of each other, "
            f"and only {_within(distances, edge) - close:,} more within {edge:g}."
        )
        clear = VOID * self._by_chance(_REACH * radius, len(rows)) <= close
        return np.array([second, first])[:, distances <= radius * (_REACH if clear else 1)], reason

    def _by_chance(self, distance: float, rows: int) -> float:
        """The pairs within this distance, were the columns independent."""
        log_share = sum(_log_share_within(measure, 2 * distance) for measure in self.sampled)
        return math.comb(rows, 2) * math.exp(self.log_agreement + log_share)


def is_filled(points: Floats) -> Mask:
    """Rows that are largely missing values are alike for want of cells."""
    return np.asarray((points < _MISSING).mean(axis=1) > 0.7)


def _differ_in_one_measure(points: Floats, links: Ints) -> bool:
    """Noise touches several measures. A subject's visits may share all but the time."""
    return bool(np.median((points[links[0]] != points[links[1]]).sum(axis=1)) <= 1)


def _form_chains(points: Floats, links: Ints, width: float) -> bool:
    """Whether most linked rows are in a chain that is wider than a clump of duplicates.

    Columns that follow from each other, as tax does from price, crowd the rows along a line.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(len(points), len(points)))
    group = connected_components(graph, directed=False)[1]
    linked, leader = np.unique(links), np.unique(group, return_index=True)[1]
    steps = points[linked] - points[leader[group[linked]]]
    return bool(np.median(np.sqrt(np.square(steps).mean(axis=1))) > width)


def _within(distances: Floats, radius: float) -> int:
    return int(np.count_nonzero(distances <= radius))


def _scale(values: Floats) -> tuple[float, float]:
    """By the bulk's spread, so that one far value does not make all the rest look close."""
    if not len(known := finite(values)):
        return 0.0, 1.0
    low, middle, high = quantiles_of(known, [0.16, 0.5, 0.84])
    return middle, (high - low) / 2 or float(known.std()) or 1.0


def _standardised(values: Floats, middle: float, spread: float) -> Floats:
    return np.where(np.isfinite(values), np.clip((values - middle) / spread, -1e6, 1e6), _MISSING)


def _log_share_within(ordered: Floats, distance: float) -> float:
    ends = np.searchsorted(ordered, ordered + distance, side="right")
    near = int((ends - np.arange(1, len(ordered) + 1)).sum())
    return math.log(max(near, 1) / math.comb(len(ordered), 2))
