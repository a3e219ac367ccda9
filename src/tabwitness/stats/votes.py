"""Ratings as three parallel arrays, so that memory follows the ratings and not items x raters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tabwitness.stats.arrays import Floats, Ints, Mask


def tally(rows: Ints, columns: Ints, shape: tuple[int, int], weights: Floats | None = None) -> Any:
    """A sparse matrix of how often each pair of row and column occurs."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows)) if weights is None else weights, (rows, columns)), shape)


@dataclass(frozen=True, eq=False)
class Votes:
    """Everything is numbered from 0. A rater rates an item at most once; an item may have none."""

    item: Ints
    rater: Ints
    label: Ints
    items: int
    raters: int
    labels: int

    @cached_property
    def counts(self) -> Any:
        """Sparse, items by labels."""
        return tally(self.item, self.label, (self.items, self.labels))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.item, minlength=self.items)

    @cached_property
    def paired(self) -> Mask:
        """The items that can show agreement at all."""
        return self.sizes >= 2

    @cached_property
    def agreement(self) -> Floats:
        """For each item, the share of its pairs of ratings that agree; NaN with no pair."""
        same = self.counts.power(2).sum(axis=1) - self.sizes
        pairs = np.where(self.paired, self.sizes * (self.sizes - 1), np.nan)
        shares: Floats = same / pairs
        return shares

    @cached_property
    def habits(self) -> tuple[Ints, Ints, Ints]:
        """The pairs of rater and label that occur: their raters, their labels, each rating's."""
        pairs, pair = np.unique(self.rater * self.labels + self.label, return_inverse=True)
        return pairs // self.labels, pairs % self.labels, pair

    def shares(self) -> Floats:
        """Dense, items by labels: each label's share of the item's ratings."""
        shares: Floats = self.counts.toarray()
        shares /= np.maximum(self.sizes, 1)[:, None]
        return shares

    def side_by_side(self) -> tuple[Ints, Ints]:
        """With two raters, what each gave to the items that both rated."""
        given = np.zeros((2, self.items), np.int64)
        given[self.rater, self.item] = self.label
        return given[0, self.paired], given[1, self.paired]

    def coincidences(self) -> Floats:
        """Labels by labels: each rating, split evenly over the other ratings of its item."""
        weight = (self.paired / np.maximum(self.sizes - 1, 1))[self.item]
        weighted = tally(self.item, self.label, (self.items, self.labels), weight)
        matrix: Floats = (weighted.T @ self.counts).toarray() - np.diag(weighted.sum(axis=0))
        return np.maximum(matrix, 0)
