"""Rows that lie on the straight segment between two others, as SMOTE and ADASYN place them."""

import math
from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats, Ints, Mask

# A made row has a neighbour on each side among its nearest. Its parents may lie further off.
_NEAR, _FAR, _FURTHEST = 12, 40, 120
# Rounding must leave less than this chance that a row lies so near to a given segment.
_CHANCE = 1e-3
# Two columns are tied, as a total is to its only part, if they are in this share of neighbours.
_TIED = 0.3
# A file keeps six significant digits or more.
_PRECISION = 1e-5
_MOST_DECIMALS = 8
_EXHAUSTED = 0.01  # a round that finds a smaller share of the rows is the last
_BLOCK = 256  # rows whose neighbours are compared at once
# BLAS starts no threads for a product with this few points. The batches keep every core busy.
_TILE = 64
_CACHED = 64 * _TILE  # points whose distances fit the processor's cache
_MARGIN = 4  # standard deviations, so that a ball hardly ever lacks a neighbour
# Past this many distances, a k-d tree finds neighbours sooner.
_MOST_DISTANCES = 2e8


@dataclass(frozen=True)
class Cloud:
    """The different rows of one class, in its columns of numbers."""

    points: Floats
    slack: Floats  # how far rounding may have moved a value of each column
    spread: Floats  # each column's standard deviation
    leeway: float = 2  # how far off a segment a row may lie, in slacks

    def directions(self, probes: Ints) -> Floats:
        """For each probe that lies on a segment, that segment's direction, as a unit vector."""
        everyone = np.arange(len(self.points))
        spans = self._spans(probes, everyone, self.spread, _FAR)
        missed = ~spans.any(axis=1)
        spans[missed] = self._spans(probes[missed], everyone, np.ones(1), _FAR)
        spans = spans[spans.any(axis=1)] / self.spread
        return np.asarray(spans / np.linalg.norm(spans, axis=1, keepdims=True))

    def surroundings(self, count: int, share: float) -> "Balls":
        """Balls round the first `count` points, which hold all that `directions` would try.

        The cloud is a random `share` of the rows that the balls are meant for.
        """
        # So many of a point's neighbours are sampled, give or take. The next one lies beyond all.
        sampled = _FAR * share
        rank = min(math.ceil(sampled + _MARGIN * math.sqrt(sampled)) + 2, len(self.points) - 1)
        centre = self.points.mean(axis=0)
        scales = np.square([1 / self.spread, np.ones(len(centre))])
        own, forms = self.points[:count] - centre, []
        terms = _distance_terms((self.points - centre).T, scales)
        for scale, pick in zip(scales, np.eye(len(scales)), strict=True):
            form = np.hstack([-2 * own * scale, np.tile(pick, (len(own), 1))])
            radii = np.partition(form @ terms[:-1], rank, axis=1)[:, rank]
            forms.append(np.column_stack([form, -radii]))
        return Balls(centre, scales, np.vstack(forms))

    def interpolated(self) -> Mask:
        """Parents are never between others, so they come into view as made rows are set aside.

        Whoever made the rows chose neighbours by scaled or by raw distance, so both are tried.
        """
        made = np.zeros(len(self.points), bool)
        for scale, count in ((self.spread, _NEAR), (np.ones(1), _FAR), (self.spread, _FURTHEST)):
            while len(left := np.flatnonzero(~made)) > 2:
                found = self._spans(left, left, scale, count).any(axis=1)
                made[left[found]] = True
                if found.mean() < _EXHAUSTED:
                    break
        return made

    def _spans(self, rows: Ints, among: Ints, scale: Floats, count: int) -> Floats:
        """For each row, the vector between two neighbours that it lies between, or else zeros."""
        spans = np.zeros((len(rows), self.points.shape[1]))
        scaled = (self.points - self.points.mean(axis=0)) / scale
        nearest = among[_nearest(scaled[rows], scaled[among], min(count + 1, len(among)))]
        for start in range(0, len(rows), _BLOCK):
            block = slice(start, start + _BLOCK)
            spans[block] = self._span_through(
                self.points[nearest[block]] - self.points[rows[block], None]
            )
        return spans

    def _span_through(self, offsets: Floats) -> Floats:
        """`offsets` go from each row to each of its neighbours. The straightest pair is tried."""
        units = offsets / self.spread
        units /= np.maximum(np.linalg.norm(units, axis=2, keepdims=True), 1e-300)
        each = np.arange(len(units))
        cosines = (units @ units.transpose(0, 2, 1)).reshape(len(units), -1)
        first, second = np.divmod(cosines.argmin(axis=1), units.shape[1])
        back, span = -offsets[each, first], offsets[each, second] - offsets[each, first]
        room = np.maximum(np.abs(span) / (2 * self.slack), 1)
        finest = room.argmax(axis=1)
        with np.errstate(all="ignore"):
            share = back[each, finest] / span[each, finest]
            on_line = (np.abs(back - share[:, None] * span) <= self.leeway * self.slack).all(axis=1)
            # A column that moves with the finest among other neighbours too is no evidence.
            steps = offsets[each, :, finest] / span[each, finest, None]
            in_step = np.abs(offsets - steps[:, :, None] * span[:, None]) <= 2 * self.slack
            off_line = ~in_step.all(axis=2, keepdims=True)
            tied = (in_step & off_line).sum(axis=1) >= _TIED * np.maximum(off_line.sum(axis=1), 10)
            tied[each, finest] = True
            telling = 1 / np.where(tied, 1, room).prod(axis=1) < _CHANCE
        return np.asarray(span * (on_line & telling & (share > 0) & (share < 1))[:, None])


@dataclass(frozen=True)
class Balls:
    """Several balls, by scaled and by raw distance, which one matrix product tests together."""

    centre: Floats
    scales: Floats  # for each kind of distance, the weight of each column's square
    forms: Floats  # times a point's `_distance_terms`, each is negative inside its ball

    def hold(self, columns: Floats) -> Mask:
        """Whether each point, a column of `columns`, is in any ball. With a NaN it is in none."""
        count = columns.shape[1]
        centred = np.zeros((len(columns), count + -count % _TILE))
        np.subtract(columns, self.centre[:, None], out=centred[:, :count])
        inside = np.empty(centred.shape[1], bool)
        for start in range(0, count, _CACHED):
            terms = _distance_terms(centred[:, start : start + _CACHED], self.scales)
            tiles = terms.reshape(len(terms), -1, _TILE).swapaxes(0, 1)
            inside[start : start + _CACHED] = (self.forms @ tiles).min(axis=1).ravel() <= 0
        return inside[:count]


def _distance_terms(columns: Floats, scales: Floats) -> Floats:
    """A squared distance from any fixed point is linear in these."""
    return np.vstack([columns, scales @ np.square(columns), np.ones(columns.shape[1])])


def rounding_of(values: Floats) -> float:
    """The most that writing a column down may have moved one of its values."""
    values = values[values != 0]
    least = _PRECISION * float(np.abs(values).max(initial=1e-300))
    for decimals in range(-_MOST_DECIMALS, _MOST_DECIMALS):
        if np.sum(np.abs(values.round(decimals) / values - 1) < 1e-7) > 0.98 * len(values):
            return max(least, 10.0**-decimals)
    return least


def _nearest(queries: Floats, points: Floats, count: int) -> Ints:
    if len(queries) * len(points) > _MOST_DISTANCES and len(queries) > _BLOCK:
        from scipy.spatial import KDTree

        # Any near neighbours will do, and inexact ones are found far sooner.
        return np.asarray(KDTree(points).query(queries, count, eps=2)[1])
    nearest, halves = np.empty((len(queries), count), np.int64), np.square(points).sum(axis=1) / 2
    step = max(1, 2**21 // len(points))
    for start in range(0, len(queries), step):
        distances = halves - queries[start : start + step] @ points.T
        nearest[start : start + step] = np.argpartition(distances, count - 1, axis=1)[:, :count]
    return nearest
