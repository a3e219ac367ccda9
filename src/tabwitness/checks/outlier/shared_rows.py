"""Flags in several columns that fall on the same rows, and so have one cause."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tabwitness.dataset.dataset import DatasetColumn
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.scan.column_count import Hits
from tabwitness.scan.plan import Watch
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Locator, WrongCells

Flagged = tuple[DatasetColumn, Suspect, Hits]


@dataclass(frozen=True)
class WatchedCells(Locator):
    watches: tuple[tuple[int, Watch], ...]  # each with its column

    def locate(self, batch: TypedBatch) -> Iterator[WrongCells]:
        for column, watch in self.watches:
            yield WrongCells(column, np.flatnonzero(watch.among_cells(batch.columns[column])))


def by_shared_rows(flagged: Iterable[Flagged]) -> list[list[Flagged]]:
    """Each group is led by the column with the most rows, among which the others' rows lie."""
    groups: list[list[Flagged]] = []
    for member in sorted(flagged, key=lambda member: -member[2].count):
        if group := next((group for group in groups if _within(member[2], group[0][2])), None):
            group.append(member)
        else:
            groups.append([member])
    return groups


def _within(hits: Hits, lead: Hits) -> bool:
    """As far as the example rows and the counts along the table can show. One row is chance."""
    early = {row for row in hits.rows if row <= lead.rows[-1]}
    return len(early) > 1 and early <= set(lead.rows) and bool((hits.spread <= lead.spread).all())
