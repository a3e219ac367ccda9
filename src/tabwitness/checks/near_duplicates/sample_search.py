"""Rows that are duplicates in all but an id, one cell, or a little noise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tabwitness.checks.duplicate_rows.chance import HashesOf, hashes_by_name, judge_chance
from tabwitness.checks.near_duplicates.noisy import NoiseSearch
from tabwitness.checks.near_duplicates.one_cell import OneCellSearch
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.scan.repeats import FewRepeats, Repeats
from tabwitness.stats.arrays import Ints, first_places

# In fewer different rows, a near duplicate cannot be told from chance.
_FEWEST_ROWS = 20
ONE_CELL_REASON = "Rows are this close far more often than chance or related rows can explain."


@dataclass(frozen=True)
class NearDuplicates:
    kind: Literal["id", "cell", "noise"]
    repeats: Repeats | FewRepeats
    reason: str
    exact: bool  # counted over all rows, and not over the sample
    links: Ints | None = None  # two lines: every close pair, where `repeats` has one a duplicate

    @classmethod
    def of(
        cls, kind: Literal["cell", "noise"], links: Ints, reason: str, exact: bool
    ) -> "NearDuplicates":
        duplicates, at = np.unique(links[0], return_index=True)
        return cls(kind, FewRepeats((duplicates, links[1, at])), reason, exact, links)


@dataclass(frozen=True)
class Searches:
    """The two searches, as the models' sample sets them up. None where one does not apply."""

    dataset: Dataset

    @cached_property
    def content(self) -> list[DatasetColumn]:
        ids = self.dataset.id_columns
        return [column for column in self.dataset.columns if column.name not in ids]

    @property
    def key(self) -> str:
        """The name of the row keys that are equal for rows with the same content."""
        return "content" if self.dataset.id_columns else "folded"

    @cached_property
    def distinct(self) -> Ints:
        """Rows that agree in every cell are judged elsewhere, so one of each is searched."""
        return first_places(self.dataset.studied_keys[self.key])

    @cached_property
    def hashes(self) -> HashesOf:
        return hashes_by_name(self.content, self.dataset.studied)

    @cached_property
    def noise(self) -> NoiseSearch | None:
        if len(self.distinct) < _FEWEST_ROWS:
            return None
        return NoiseSearch.of(self.dataset, self.content, self.distinct, self.hashes)

    @cached_property
    def one_cell(self) -> OneCellSearch | None:
        if len(self.distinct) < _FEWEST_ROWS:
            return None
        return OneCellSearch.of(self.dataset, self.content, self.distinct, self.hashes)


def sample_near_duplicates(dataset: Dataset) -> list[NearDuplicates]:
    """Duplicates under a new id in all the rows, and the other kinds in the models' sample."""
    searches, study = Searches(dataset), dataset.count.study
    found, distinct = _but_for_ids(dataset, searches.content), searches.distinct
    if noise := searches.noise:
        points, labels = noise.locate(dataset.studied, searches.hashes)
        if close := noise.pairs(points[distinct], labels[distinct], study.rows[distinct]):
            found.append(NearDuplicates.of("noise", *close, study.whole))
            distinct = distinct[~np.isin(study.rows[distinct], close[0][0])]
    if one_cell := searches.one_cell:
        pairs = one_cell.pairs(one_cell.hashes(dataset.studied, searches.hashes), distinct)
        if pairs is not None:
            found.append(NearDuplicates.of("cell", study.rows[pairs], ONE_CELL_REASON, study.whole))
    return found


def _but_for_ids(dataset: Dataset, content: list[DatasetColumn]) -> list[NearDuplicates]:
    keys = dataset.row_keys
    if (
        not dataset.id_columns
        or keys.content.tally.duplicates.count == keys.folded.tally.duplicates.count
    ):
        return []
    by_chance, reason = judge_chance(dataset, content, keys.content.tally.pairs)
    if by_chance:
        return []
    return [NearDuplicates("id", keys.repeats("folded", "content").then("content"), reason, True)]
