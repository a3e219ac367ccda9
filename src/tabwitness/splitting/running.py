"""Assigns a table's rows: all at once, or in buckets if they are many."""

from collections.abc import Callable, Sequence

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.scan.spilled import Spilled, Spool
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import Places, assign
from tabwitness.splitting.buckets.assignment import assign_in_buckets, places_in_order
from tabwitness.splitting.design import Design
from tabwitness.splitting.on_spark import RoundsOnSpark, assign_in_one_task, rounds_on_spark
from tabwitness.splitting.summary import Summary
from tabwitness.splitting.ties import TieColumns

# So many rows take about 250 MB. Changing it changes which sets stored lineages replay to.
MOST_AT_ONCE = 10_000_000
Rounds = Sequence[Places | Spilled[np.int8]] | RoundsOnSpark


def assign_table(
    dataset: Dataset, columns: TieColumns, design: Design, summarize: Callable[[Assigned], Summary]
) -> tuple[Summary, Rounds]:
    def at_once() -> tuple[Summary, Sequence[Places]]:
        ties = columns.read()
        rounds = assign(ties, design)
        return summarize(Assigned.of(ties, rounds)), rounds

    on_spark = dataset.table_source.spark is not None
    if columns.rows <= MOST_AT_ONCE:
        return assign_in_one_task(dataset, at_once) if on_spark else at_once()
    assigned = assign_in_buckets(columns, dataset.row_keys.pieces(), design)
    summary, blocks = summarize(assigned), places_in_order(assigned)
    if on_spark:
        return summary, rounds_on_spark(dataset, blocks)
    spool = Spool()
    spilled = [Spilled(spool, np.int8) for _ in range(assigned.rounds)]
    for _, rounds in blocks:
        for stored, places in zip(spilled, rounds, strict=True):
            stored.append(places)
    return summary, spilled
