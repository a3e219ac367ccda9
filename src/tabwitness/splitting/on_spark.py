"""The deal on an executor, and the rows' places, which stay there.

It takes one task, because each class's units are shuffled by one stream of random numbers. Any
other draw would put the rows elsewhere than stored lineages say.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.rows import Rows
from tabwitness.scan.spread import Spread
from tabwitness.splitting.assignment import Places
from tabwitness.splitting.dealing import Deal
from tabwitness.splitting.validation import BrokenSplit

if TYPE_CHECKING:
    from tabwitness.scan.spark.spread import SparkSpread


@dataclass(frozen=True)
class _Stretch:
    """The places that one run of the table's batches has in one round."""

    round: int
    run: int
    start: int
    places: Places


@dataclass(frozen=True)
class RoundsOnSpark:
    dealt: "SparkSpread[Any]"

    def __getitem__(self, at: int) -> Places:
        """Brings a byte for each row to the driver."""
        return np.concatenate([stretch.places for stretch in self._round(at).gathered()])

    def beside(self, at: int, batches: Spread[Rows]) -> Spread[tuple[Rows, Places]]:
        """Each of the table's batches, with its rows' places in that round."""

        def own(pair: tuple[Rows, _Stretch]) -> tuple[Rows, Places]:
            rows, stretch = pair
            return rows, stretch.places[rows.offset - stretch.start :][: len(rows)]

        sent = self._round(at).map(lambda stretch: (stretch.run, stretch))
        return cast("SparkSpread[Rows]", batches).beside(sent).map(own)

    def _round(self, at: int) -> Spread[_Stretch]:
        return self.dealt.through(
            lambda run: (item for item in run if isinstance(item, _Stretch) and item.round == at)
        )


def deal_on_spark(
    dataset: Dataset, work: Callable[[], tuple[Deal, Sequence[Places]]]
) -> tuple[Deal, RoundsOnSpark]:
    from tabwitness.scan.spark.one_task import in_one_task

    keys = cast("SparkSpread[Any]", dataset.row_keys.pieces())
    starts = keys.numbered(lambda at, run: [(at, int(piece["rows"][0])) for piece in run][:1])
    runs, bounds = zip(*starts.gathered(), strict=True)

    def results() -> Iterator[Deal | BrokenSplit | _Stretch]:
        try:
            told, rounds = work()
        except BrokenSplit as fault:
            yield fault
            return
        yield told
        for at, places in enumerate(rounds):
            for run, start, own in zip(runs, bounds, np.split(places, bounds[1:]), strict=True):
                yield _Stretch(at, run, start, own)

    dealt = in_one_task(keys.frame.sparkSession, results)
    (told,) = dealt.through(lambda run: [i for i in run if not isinstance(i, _Stretch)]).gathered()
    if isinstance(told, BrokenSplit):
        raise told
    return told, RoundsOnSpark(dealt)
