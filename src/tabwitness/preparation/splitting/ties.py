"""The few numbers about each row that decide where it may go."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tabwitness.preparation.splitting.outcome import Outcome
from tabwitness.scan.hashing import GAP
from tabwitness.stats.arrays import Floats, Hashes, Ints


@dataclass(frozen=True)
class Ties:
    rows: int
    outcome: Outcome | None = None
    groups: dict[str, Hashes] = field(default_factory=dict)  # by name; GAP is in no group
    copies: Ints = field(default_factory=lambda: np.empty((2, 0), np.int64))  # over its original
    times: Floats | None = None
    period: float | None = None  # walls in time fall on a multiple of this, where one is near

    @cached_property
    def units(self) -> Ints:
        """A label from 0 for each set of rows that groups and copies connect."""
        links = np.hstack([self.copies, *map(_chain, self.groups.values())])
        if not links.size:
            return np.arange(self.rows)
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        graph = coo_array(
            (np.ones(links.shape[1], bool), (links[0], links[1])), shape=(self.rows, self.rows)
        )
        return connected_components(graph, directed=False)[1].astype(np.int64)


def _chain(groups: Hashes) -> Ints:
    """Each row of a group over the one before it."""
    order = np.argsort(groups, kind="stable")
    ordered = groups[order]
    same = (ordered[1:] == ordered[:-1]) & (ordered[1:] != GAP)
    return np.array([order[1:][same], order[:-1][same]])
