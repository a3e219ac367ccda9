"""Two columns that each look like the other did."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from tabwitness.checks.delivery.categories import total_variation
from tabwitness.checks.delivery.distribution import EXPLAINED, wasserstein
from tabwitness.checks.delivery.history import History, delivery_finding
from tabwitness.findings import Cost, Finding
from tabwitness.levels import Level
from tabwitness.passports.deliveries import Delivery
from tabwitness.phrasing import counted


def find_swaps(history: History, changed: Iterable[str]) -> Iterator[Finding]:
    """One of the two must be among the columns that `changed`."""
    new, old = history.new, history.good[-1]
    # Columns with one value in each delivery, such as a month and a day, can trade it by right.
    free = [
        name for name, column in old.columns.items() if name in new.columns and column.distinct > 1
    ]
    for name in changed:
        left = {other: _left(new, old, name, other) for other in free if other != name}
        other = min(left, key=left.__getitem__, default=None)
        if name in free and other is not None and left[other] <= EXPLAINED:
            pair = [column for column in free if column in (name, other)]
            free = [column for column in free if column not in pair]
            yield delivery_finding(
                "swapped",
                Level.WARNING,
                f"{pair[0]} and {pair[1]} seem to be swapped: each has the other's usual values.",
                f"If so, both are wrong in up to {counted(new.rows, 'row')}.",
                Cost("columns", 0, 2),
                new.rows,
                pair,
            )


def _left(new: Delivery, old: Delivery, name: str, other: str) -> float:
    """The share of the two columns' change that swapping them back would leave."""
    own = _apart(new, name, old, name), _apart(new, other, old, other)
    crossed = _apart(new, name, old, other), _apart(new, other, old, name)
    closer = all(after < before < math.inf for after, before in zip(crossed, own, strict=True))
    return sum(crossed) / sum(own) if closer else math.inf


def _apart(new: Delivery, name: str, old: Delivery, old_name: str) -> float:
    now, before = new.columns[name], old.columns[old_name]
    if now.quantiles and before.quantiles:
        ends = np.array(now.quantiles), np.array(before.quantiles)
        size = wasserstein(np.abs(ends[0]), -np.abs(ends[1]))
        return wasserstein(*ends) / size + abs(now.zeros - before.zeros) if size else math.inf
    if name in new.categories or old_name in old.categories:
        shares = new.categories.get(name, {}), old.categories.get(old_name, {})
        return total_variation(*shares)
    return 0 if now.quantiles is before.quantiles is None else 1
