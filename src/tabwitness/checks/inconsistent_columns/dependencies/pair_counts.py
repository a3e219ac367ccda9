"""How often each value of one column goes with each value of another, in bounded memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwitness.scan.column_count import without_codes
from tabwitness.scan.hashing import LAST_HASH, MISSING_HASH, hash_cells, place_weight
from tabwitness.scan.plan import Clock, Watch
from tabwitness.scan.typed import TypedBatch
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask, run_starts


class Pair(NamedTuple):
    """Two columns, by their place in the source."""

    determinant: int
    dependent: int


def hash_pairs(keys: Hashes, values: Hashes) -> Hashes:
    return keys * place_weight(0) + values


def hash_written(cells: pl.Series, strays: pl.Series | None) -> Hashes:
    """A cell that did not fit its column's type is known by its text."""
    return hash_cells(cells) if strays is None else hash_cells(cells) + hash_cells(strays)


@dataclass(frozen=True)
class PairCounts:
    """An entry for each key and value that share a row.

    Past `size` entries it keeps the keys that hash below `limit`, each with all its rows.
    """

    keys: Hashes
    values: Hashes
    rows: Ints
    first: Floats  # two for each entry: where it first occurs in the file, and in time
    last: Floats
    cells: pl.DataFrame  # `key`, `value` and `stray`, which is the text of a value of no type
    size: int
    limit: int = LAST_HASH

    @property
    def share(self) -> float:
        """Of all the keys, how many are counted."""
        return self.limit / LAST_HASH

    def merge(self, other: "PairCounts") -> "PairCounts":
        return PairCounts(
            np.concatenate([self.keys, other.keys]),
            np.concatenate([self.values, other.values]),
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.first, other.first]),
            np.concatenate([self.last, other.last]),
            self.cells.vstack(other.cells),
            self.size,
            min(self.limit, other.limit),
        ).summed()

    def summed(self) -> "PairCounts":
        pairs, limit = hash_pairs(self.keys, self.values), self.limit
        order = np.flatnonzero(
            (self.keys != MISSING_HASH) & (self.values != MISSING_HASH) & (self.keys <= limit)
        )
        order = order[np.argsort(pairs[order])]
        starts = run_starts(pairs[order])
        kept: Mask | slice = slice(None)
        if len(starts) > self.size:
            keys = self.keys[order[starts]]
            limit = int(np.partition(keys, self.size)[self.size]) - 1
            kept = keys <= limit
        shown = order[starts][kept]
        return PairCounts(
            self.keys[shown],
            self.values[shown],
            np.add.reduceat(self.rows[order], starts)[kept],
            np.fmin.reduceat(self.first[order], starts)[kept],
            np.fmax.reduceat(self.last[order], starts)[kept],
            self.cells[shown],
            self.size,
            limit,
        )


@dataclass(frozen=True)
class PairCounter:
    """Counts pairs of columns, without the cells that other checks have flagged."""

    sizes: Mapping[Pair, int]  # the most entries to keep of each
    flagged: Mapping[int, tuple[Watch, ...]]
    clock: Clock | None

    def count(self, batch: TypedBatch) -> dict[Pair, PairCounts]:
        dependents: dict[int, list[int]] = {}
        for determinant, dependent in self.sizes:
            dependents.setdefault(determinant, []).append(dependent)
        if not dependents:
            return {}
        times = self.clock.read(batch.columns) if self.clock else np.full(batch.rows, np.nan)
        columns = {"row": pl.Series(batch.numbers), "time": pl.Series(times, nan_to_null=True)}
        for index in {index for pair in self.sizes for index in pair}:
            columns[f"{index}"] = without_codes(batch.columns[index], self.flagged.get(index, ()))
            if index in batch.strays:
                columns[f"stray {index}"] = batch.strays[index]
        frame = pl.DataFrame(columns)
        return {
            pair: counts
            for determinant, own in dependents.items()
            for pair, counts in self._count_under(frame, determinant, own)
        }

    def _count_under(
        self, frame: pl.DataFrame, determinant: int, dependents: Sequence[int]
    ) -> Iterator[tuple[Pair, PairCounts]]:
        """Grouping first leaves few cells to hash."""
        names = [name for index in dependents for name in (f"{index}", f"stray {index}")]
        places = pl.col("row", "time")
        groups = frame.group_by(f"{determinant}", *(name for name in names if name in frame)).agg(
            pl.len(), places.min().name.prefix("first "), places.max().name.prefix("last ")
        )
        first, last = (
            np.column_stack([groups[f"{end} {place}"].to_numpy() for place in ("row", "time")])
            for end in ("first", "last")
        )
        keys, rows = groups[f"{determinant}"], groups["len"].to_numpy().astype(np.int64)
        key_hashes = hash_cells(keys)
        no_strays = pl.Series(dtype=pl.String).clear(len(keys))
        for index in dependents:
            values, strays = groups[f"{index}"], groups.get_column(f"stray {index}", default=None)
            cells = pl.DataFrame(
                {"key": keys, "value": values, "stray": no_strays if strays is None else strays}
            )
            hashes = hash_written(values, strays)
            # Two dates always follow each other by their own time axis, which shows nothing.
            told = (1, np.nan) if self.clock and index in self.clock.columns else (1, 1)
            spans = first * told, last * told
            pair = Pair(determinant, index)
            yield (
                pair,
                PairCounts(key_hashes, hashes, rows, *spans, cells, self.sizes[pair]).summed(),
            )
