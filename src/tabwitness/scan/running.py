"""The two passes, wherever they run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

from tabwitness.io.source import Source
from tabwitness.io.types.formats import Known
from tabwitness.scan.count import Count
from tabwitness.scan.plan import Plan
from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.survey import Reading, Survey
from tabwitness.scan.typed import TypedBatch

Progress = Callable[[str, float], None]


class Scan(ABC):
    def __init__(self, source: Source, known: Sequence[Known], progress: Progress | None) -> None:
        self._source = source
        self.reading = Reading(known, source.dialect.separator)
        self._progress = progress or (lambda stage, done: None)

    def run_survey(self) -> Survey | None:
        """None if the source has no batch.

        The first batch guesses the types and all rows decide them. The rare wrong guess costs
        one more pass.
        """
        first = self._survey("Reading")
        if first is None:
            return None
        formats = self.reading.decide([column.tally for column in first.columns])
        self.reading = replace(self.reading, formats=formats)
        final = first if formats == list(first.formats) else self._survey("Reading again")
        return final and replace(final, formats=formats)

    def typed_batches(self) -> list[TypedBatch]:
        """Between the passes: all of the survey's batches if they are still in memory, or none."""
        return []

    @abstractmethod
    def run_count(self, plan: Plan) -> tuple[Count, RowKeys]: ...

    @abstractmethod
    def _survey(self, stage: str) -> Survey | None:
        """With the formats of `reading`, or else those that the first batch suggests."""
