"""Categories that were lost or are new, and a change in their mix."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from statistics import median

from tabwitness.checks.delivery.history import (
    History,
    delivery_finding,
    filled,
    level_of,
    root_mean_square,
)
from tabwitness.checks.delivery.shares import TELLING
from tabwitness.findings import Cost, Finding
from tabwitness.phrasing import listing, percent, quoted

Shares = Mapping[str, float]

# Rarer categories come and go in any table. New ones do so more freely.
_COMMON, _COMMON_IF_NEW = 0.02, 0.05
# A category is absent if at most this part of its share can hide among the labels not stored.
_HIDDEN = 0.2
# Shares within this factor are alike, as those of a label before and after it is renamed.
_ALIKE = 2
# Rows that belong together, as the lines of an order do, give about this dispersion with no season.
_CLUSTER = 3
# The share of rows that must change category, and the multiple of the usual change that it must be.
_MOVED, _UNUSUAL = 0.25, 4
# Categories whose rows come in spells this strongly follow the calendar or the weather.
_SEASONAL = 0.005


def total_variation(first: Shares, second: Shares) -> float:
    """The share of rows that would have to change their label."""
    labels = first.keys() | second.keys()
    return sum(abs(first.get(label, 0) - second.get(label, 0)) for label in labels) / 2


def _lacks(shares: Shares, label: str, share: float) -> bool:
    unlisted = min([1 - sum(shares.values()), *shares.values()])
    return label not in shares and unlisted <= _HIDDEN * share


def _unseen(old: Shares, new: Shares) -> float:
    return sum(share for label, share in new.items() if label not in old)


def find_category_changes(history: History, name: str) -> Iterator[Finding]:
    good = [(old, column) for old, column in history.of(name) if name in old.categories]
    new, column = history.new.categories.get(name), history.new.columns[name]
    # One value in each delivery is a label of the delivery, such as its month.
    if not good or not new or column.distinct == 1 == good[-1][1].distinct:
        return
    olds, rows = [old.categories[name] for old, _ in good], filled(history.new, column)
    last, known = olds[-1], filled(*good[-1])
    dispersion = max(profile.dispersion for _, profile in good)
    independent = max(1, min(rows, known) / dispersion / history.slack)
    usual = root_mean_square(total_variation(*pair) for pair in pairwise(olds))
    least = {label: min(old.get(label, 0) for old in olds) for label in last}
    lost = [
        label for label, share in least.items() if share >= _COMMON and _lacks(new, label, share)
    ]
    lost = [label for label in lost if least[label] * rows >= TELLING / 2]
    added = [
        label
        for label, share in new.items()
        if share >= _COMMON_IF_NEW and all(_lacks(old, label, share) for old in olds)
    ]
    gone, come = sum(last[label] for label in lost), sum(new[label] for label in added)
    steady = max(dispersion, column.dispersion) <= max(1, _SEASONAL * known)
    moved = total_variation(last, new)
    if lost or added:
        # A season brings its labels in spells. One that is spread evenly is a step.
        sudden = sum(new[label] for label in added if label in history.scattered.get(name, ()))
        renamed = bool(lost) and gone / _ALIKE <= come <= gone * _ALIKE
        arrived = come if renamed else sudden
        turnover = median([_unseen(*pair) for pair in pairwise(olds)] or [0])
        seen = independent * math.sqrt(len(olds))
        evidence = sum(least[label] for label in lost) * seen
        if arrived > _ALIKE * turnover:
            unseen = min(rows, known * len(olds) / min(dispersion, _CLUSTER))
            evidence += arrived * (max(seen, unseen) if sudden else seen)
        changes = [f"lost {listing(map(quoted, lost))}"] if lost else []
        changes += [f"gained {listing(map(quoted, added))}"] if added else []
        prices = (
            [f"The lost categories made up {percent(min(gone, 1))} of its values."] if lost else []
        )
        prices += (
            [f"The new categories make up {percent(min(come, 1))} of its values."] if added else []
        )
        yield delivery_finding(
            "lost-category" if lost else "new-category",
            level_of(evidence >= TELLING),
            f"{name} has {' and '.join(changes)}.",
            " ".join(prices),
            Cost("share", come, gone),
            max(gone, come) * rows,
            [name],
        )
    elif moved > max(_MOVED, _UNUSUAL * usual, math.sqrt(_UNUSUAL * len(last) / independent)):
        label = max(last | new, key=lambda label: abs(new.get(label, 0) - last.get(label, 0)))
        now, before = new.get(label, 0), last.get(label, 0)
        yield delivery_finding(
            "mix",
            level_of(steady),
            f"The category proportions of {name} have shifted by {percent(min(moved, 1))} of its "
            "rows.",
            f"{quoted(label)} is {percent(now)} of its values, compared with {percent(before)} in "
            "the last good delivery.",
            Cost("share of a category", now, before),
            moved * rows,
            [name],
        )
