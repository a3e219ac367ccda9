"""The rows' places on Spark, where they stay on the executors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.rows import Rows
from tabwitness.scan.spread import Spread
from tabwitness.splitting.assignment import Block, Places
from tabwitness.splitting.summary import Summary
from tabwitness.splitting.validation import BrokenSplit

if TYPE_CHECKING:
    from tabwitness.scan.spark.spread import SparkSpread


class _Run(NamedTuple):
    """One run of the table's batches."""

    number: int
    start: int
    stop: int


@dataclass(frozen=True)
class RoundsOnSpark:
    blocks: "SparkSpread[Block]"
    runs: list[_Run]

    def __getitem__(self, at: int) -> Places:
        """Brings a byte for each row to the driver."""
        return np.concatenate(self.blocks.map(lambda block: block.rounds[at]).gathered())

    def beside(self, at: int, batches: Spread[Rows]) -> Spread[tuple[Rows, Places]]:
        """Each of the table's batches, with its rows' places in that round."""

        def own(pair: tuple[Rows, list[tuple[int, Places]]]) -> tuple[Rows, Places]:
            rows, slices = pair
            stop = rows.offset + len(rows)
            cut = (_between(start, places, rows.offset, stop) for start, places in slices)
            return rows, np.concatenate([np.empty(0, np.int8), *cut])

        sent = self.blocks.through(partial(_by_run, self.runs, at))
        return cast("SparkSpread[Rows]", batches).beside(sent).map(own)


def _by_run(
    runs: list[_Run], at: int, blocks: Iterator[Block]
) -> Iterator[tuple[int, tuple[int, Places]]]:
    for start, rounds in blocks:
        for run in runs:
            if len(places := _between(start, rounds[at], run.start, run.stop)):
                yield run.number, (max(start, run.start), places)


def _between(first_row: int, places: Places, start: int, stop: int) -> Places:
    return places[max(start - first_row, 0) : max(stop - first_row, 0)]


def rounds_on_spark(dataset: Dataset, blocks: Spread[Block]) -> RoundsOnSpark:
    keys = cast("SparkSpread[Any]", dataset.row_keys.pieces())
    starts = keys.numbered(lambda at, run: [(at, int(piece["rows"][0])) for piece in run][:1])
    bounds = pairwise([*starts.gathered(), (0, dataset.rows)])
    runs = [_Run(number, start, stop) for (number, start), (_, stop) in bounds]
    return RoundsOnSpark(cast("SparkSpread[Block]", blocks), runs)


def assign_in_one_task(
    dataset: Dataset, work: Callable[[], tuple[Summary, Sequence[Places]]]
) -> tuple[Summary, RoundsOnSpark]:
    """For a table that is short enough to be assigned at once."""
    from tabwitness.scan.spark.one_task import in_one_task

    def results() -> Iterator[Summary | BrokenSplit | Block]:
        try:
            summary, rounds = work()
        except BrokenSplit as fault:
            yield fault
            return
        yield summary
        yield Block(0, rounds)

    session = cast("SparkSpread[Any]", dataset.row_keys.batches).frame.sparkSession
    found = in_one_task(session, results)
    (summary,) = found.through(lambda run: [next(run)]).gathered()
    if isinstance(summary, BrokenSplit):
        raise summary
    blocks = found.through(lambda run: (item for item in run if isinstance(item, Block)))
    return cast(Summary, summary), rounds_on_spark(dataset, blocks)
