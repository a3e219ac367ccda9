"""Runs the two passes on Spark's executors. Each pass sends the driver one merged summary."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tabwitness.io.source import RawBatch, Source
from tabwitness.io.types.formats import Known
from tabwitness.scan import count, survey
from tabwitness.scan.plan import Plan
from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.running import Progress, Scan
from tabwitness.scan.spark.spread import SparkSpread


class SparkScan(Scan):
    def __init__(
        self,
        source: Source,
        batches: SparkSpread[RawBatch],
        known: Sequence[Known],
        progress: Progress | None,
    ) -> None:
        super().__init__(source, known, progress)
        self._batches = batches

    def _survey(self, stage: str) -> survey.Survey | None:
        self._progress(stage, 0)
        reading = self.reading
        if reading.formats is None:
            guess = self._batches.through(
                lambda run: (survey.summarize(raw, reading)[0].formats for raw in run)
            ).first()
            reading = replace(reading, formats=guess)
        parts = self._batches.map(lambda raw: survey.summarize(raw, reading)[0])
        return parts.merged(survey.Survey.merge)

    def run_count(self, plan: Plan) -> tuple[count.Count, RowKeys]:
        reading = self.reading

        def summarize(run: Iterator[RawBatch]) -> Iterator[tuple[str, Any]]:
            total = None
            for raw in run:
                part, keys = count.summarize(survey.type_batch(raw, reading), plan)
                total = part if total is None else total.merge(part)
                yield "keys", keys
            if total is not None:
                yield "count", total

        def only(kind: str) -> SparkSpread[Any]:
            return both.through(lambda run: (item for own, item in run if own == kind))

        self._progress("Counting", 0.5)
        both = self._batches.through(summarize).kept()
        total, keys = only("count").merged(count.Count.merge), only("keys").kept()
        assert total is not None, "the survey found rows"
        return total, RowKeys(keys, plan.rows)
