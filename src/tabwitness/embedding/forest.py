"""A forest that learns how columns go together, by telling real rows from made-up ones."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabwitness.models.encoder import Encoder
from tabwitness.stats.arrays import Floats, Ints

TREES = 150
# A few rows that sit alone in every tree would get a whole dimension to themselves.
SMALLEST_LEAF = 0.05
# The trees of a grove share one random order of each category's levels. Many orders leave no
# level nearer to one than to another.
_GROVE = 10
# Enough for a row to be out of the bag several times.
_JUDGES = 30
_JUDGE_LEAF = 5
# Fakes pass when a forest tells them from real rows no more often than this.
_FOOLED = 0.55
_MOST_ROUNDS = 4
# Cuts fall at random within a column's range, which a long tail would otherwise take up.
_REACH = 3.0


@dataclass(frozen=True)
class Grove:
    orders: dict[
        int, Floats
    ]  # by column: the place of each level, and last that of a missing value
    trees: list[Any]
    leaves: list[Ints]  # for each tree: the whole forest's number for the leaf at each node


@dataclass(frozen=True)
class Forest:
    coding: Encoder
    groves: list[Grove]
    accuracies: tuple[float, ...]  # out of bag, in each round; the first is against shuffled rows

    @classmethod
    def fit(cls, coding: Encoder, codes: Floats, trees: int, seed: int) -> "Forest":
        random = np.random.default_rng(seed)
        real = _scaled(coding, codes)
        fake, accuracies = _contest(real, random)
        both, smallest = np.vstack([real, fake]), max(2, math.ceil(SMALLEST_LEAF * len(real)))
        groves, count = [], 0
        for start in range(0, trees, _GROVE):
            orders = {
                at: np.append(random.permutation(encoder.width), np.nan)
                for at, encoder in enumerate(coding.columns)
                if encoder.categorical
            }
            seen = _reordered(both, orders)
            grown = _grow(seen, min(_GROVE, trees - start), random, min_samples_split=smallest)
            leaves = []
            for tree in grown.estimators_:
                reached = tree.apply(seen[: len(real)], check_input=False)
                merged = _merge_small(tree.tree_, reached, smallest)
                leaves.append(count + merged)
                count += int(merged.max()) + 1
            groves.append(Grove(orders, grown.estimators_, leaves))
        return cls(coding, groves, accuracies)

    def leaves(self, codes: Floats) -> Ints:
        """A column for each tree. Every leaf holds some of the rows that it was fitted on."""
        scaled, found = _scaled(self.coding, codes), []
        for grove in self.groves:
            seen = _reordered(scaled, grove.orders)
            found += [
                numbers[tree.apply(seen, check_input=False)]
                for tree, numbers in zip(grove.trees, grove.leaves, strict=True)
            ]
        return np.array(found).T


def _scaled(coding: Encoder, codes: Floats) -> Floats:
    """Trees work in single precision. A level that they never met is a missing value to them."""
    columns = [
        np.where(values < encoder.width, values, np.nan)
        if encoder.categorical
        else np.clip((values - encoder.centre) / encoder.spread, -_REACH, _REACH)
        for encoder, values in zip(coding.columns, codes.T, strict=True)
    ]
    return np.column_stack(columns)


def _reordered(rows: Floats, orders: dict[int, Floats]) -> Any:
    seen = rows.astype(np.float32, order="C")
    for at, order in orders.items():
        seen[:, at] = order[np.nan_to_num(rows[:, at], nan=-1).astype(np.int64)]
    return seen


def _grow(both: Floats, trees: int, random: np.random.Generator, **options: Any) -> Any:
    """The first half of the rows is real.

    No single column tells real rows from shuffled ones, so a search for the best first cut finds
    only noise, and finds it at the edges. Random cuts divide the rows more evenly.
    """
    from sklearn.ensemble import ExtraTreesClassifier

    seed = int(random.integers(2**31))
    forest = ExtraTreesClassifier(trees, bootstrap=True, random_state=seed, **options)
    with warnings.catch_warnings():
        # One row in a million is in every tree's bag, which cannot move the accuracy.
        warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
        return forest.fit(both, np.arange(len(both)) < len(both) // 2)


def _contest(real: Floats, random: np.random.Generator) -> tuple[Floats, tuple[float, ...]]:
    """The last fakes that a forest could still learn from, and each round's accuracy."""
    kept = fake = random.permuted(real, axis=0)
    accuracies: list[float] = []
    for _ in range(_MOST_ROUNDS):
        judge = _grow(
            np.vstack([real, fake]), _JUDGES, random, min_samples_leaf=_JUDGE_LEAF, oob_score=True
        )
        accuracies.append(float(judge.oob_score_))
        if accuracies[-1] <= _FOOLED or accuracies[-1] > min(accuracies):
            break
        kept, fake = fake, redraw(real, judge.apply(real), random)
    return kept, tuple(accuracies)


def redraw(real: Floats, leaves: Ints, random: np.random.Generator) -> Floats:
    """Fakes that take each cell from another real row of one leaf, in a tree picked at random."""
    fake, columns = np.empty_like(real), np.arange(real.shape[1])
    shares = np.array_split(random.permutation(len(real)), leaves.shape[1])
    for leaf, rows in zip(leaves.T, shares, strict=True):
        order = np.argsort(leaf, kind="stable")
        first, last = (
            np.searchsorted(leaf[order], wanted) for wanted in (leaf[rows], leaf[rows] + 1)
        )
        donors = random.integers(first[:, None], last[:, None], (len(rows), len(columns)))
        fake[rows] = real[order[donors], columns]
    return fake


def _merge_small(tree: Any, reached: Ints, smallest: int) -> Ints:
    """A number from 0 for each leaf, shared so that each has `smallest` real rows or more.

    A branch with too few joins the main leaf of its sibling. To prune their parent instead would
    lose most of the tree, since the best cuts are those that leave only fakes on one side.
    """
    children = np.column_stack([tree.children_left, tree.children_right]).tolist()
    counts = np.bincount(reached, minlength=len(children)).tolist()
    forks = [(node, pair) for node, pair in enumerate(children) if pair[0] >= 0]
    main = list(range(len(children)))
    for node, pair in reversed(forks):
        counts[node] = counts[pair[0]] + counts[pair[1]]
        larger = max(pair, key=counts.__getitem__)
        if counts[larger] >= smallest:
            main[node] = main[larger]
    home, merged = main.copy(), [False] * len(children)
    for node, pair in forks:
        for child in pair:
            if merged[node] or counts[child] < smallest:
                home[child], merged[child] = home[node], True
    return np.unique(home, return_inverse=True)[1]
