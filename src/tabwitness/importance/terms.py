"""Columns of any type as the terms of an additive model. Nothing here sees the target."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from tabwitness.models.features import MAX_LEVELS, Features
from tabwitness.stats.arrays import Floats, Ints, Mask, ranks_of

# Inverting a matrix of many more terms takes seconds.
_MOST_TERMS = 1200
_KNOTS = (-1.0, 0.0, 1.0)


class Role(IntEnum):
    SCORE = 0  # a number, as the normal score of its rank
    FLAG = 1  # one level, or a missing value
    BEND = 2  # only helps to predict other columns


@dataclass(frozen=True)
class Terms:
    columns: tuple[str, ...]
    matrix: Floats  # a line for every row of the sample; centred, and without missing values
    owners: Ints  # each term's place in `columns`
    roles: Ints

    @classmethod
    def of(cls, features: Features, columns: Sequence[str]) -> "Terms":
        room = _MOST_TERMS // len(columns)
        levels = _MOST_TERMS // max(1, int(features.only(columns).categorical.sum()))
        found = [
            (values, owner, role)
            for owner, column in enumerate(columns)
            for at in features.places[column]
            for values, role in _terms_of(features.matrix[:, at], features.categorical[at], levels)
            if role is not Role.BEND or room > len(_KNOTS) + 1
        ]
        values, owners, roles = map(np.array, zip(*found, strict=True))
        return cls(tuple(columns), values.T - values.mean(axis=1), owners, roles)

    def owned_by(self, columns: Collection[str]) -> Mask:
        return np.isin(self.owners, [self.columns.index(column) for column in columns])

    def overlaps(self, rows: Ints) -> Floats:
        """For each pair, the share of the simpler column's variance that the other one explains."""
        bases = []
        for column in self.columns:
            own = self.matrix[np.ix_(rows, self.owned_by([column]) & (self.roles != Role.BEND))]
            own = own - own.mean(axis=0)
            sizes, axes = np.linalg.eigh(own.T @ own)
            bases.append(own @ (axes[:, sizes > 1e-8] / np.sqrt(sizes[sizes > 1e-8])))
        widths = np.array([basis.shape[1] for basis in bases])
        members = np.repeat(np.eye(len(bases)), widths, axis=0)
        joined = np.hstack(bases)
        shared = members.T @ np.square(joined.T @ joined) @ members
        # Columns of many levels overlap by chance.
        shared -= np.outer(widths, widths) / len(rows)
        overlaps: Floats = shared / np.maximum(np.minimum.outer(widths, widths), 1)
        np.fill_diagonal(overlaps, 0)
        return overlaps


def _terms_of(values: Floats, categorical: bool, levels: int) -> Iterator[tuple[Floats, Role]]:
    from scipy.special import ndtri

    missing = np.isnan(values)
    distinct = np.unique(values[~missing])
    if missing.any():
        yield 1.0 * missing, Role.FLAG
    if categorical or len(distinct) <= 2:
        for level in distinct[: 1 if len(distinct) == 2 else min(levels, MAX_LEVELS + 1)]:
            yield 1.0 * (values == level), Role.FLAG
        return
    scores = np.nan_to_num(ndtri(ranks_of(values)))
    yield scores, Role.SCORE
    for knot in _KNOTS:
        yield np.maximum(scores - knot, 0), Role.BEND
    # The number as it is, for columns that are sums of others.
    scaled = (values - distinct[0]) / (distinct[-1] - distinct[0])
    yield np.nan_to_num((scaled - np.nanmean(scaled)) / np.nanstd(scaled)), Role.BEND
