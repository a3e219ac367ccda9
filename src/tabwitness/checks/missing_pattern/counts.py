"""Counts of a column's missing values over all rows: their runs, their hours and their company."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from tabwitness.scan.row_keys import RowKeys, missing_mask_name
from tabwitness.scan.spread import Piece
from tabwitness.stats.arrays import Floats, Ints, Mask, run_starts


@dataclass(frozen=True)
class MissingTrace:
    """Of consecutive rows."""

    rows: int
    runs: int
    longest: int
    leading: int  # the missing values that the rows start with
    trailing: int
    by_hour: Ints  # for each of `hours_of`, the filled rows and the missing values

    @classmethod
    def of(cls, missing: Mask, hours: Ints) -> "MissingTrace":
        starts = run_starts(missing)
        lengths = np.diff(starts, append=len(missing))[missing[starts]]
        return cls(
            len(missing),
            len(lengths),
            int(lengths.max(initial=0)),
            int(lengths[0]) if missing[0] else 0,
            int(lengths[-1]) if missing[-1] else 0,
            np.bincount(2 * hours + missing, minlength=50).reshape(25, 2),
        )

    def merge(self, later: "MissingTrace") -> "MissingTrace":
        return MissingTrace(
            self.rows + later.rows,
            self.runs + later.runs - bool(self.trailing and later.leading),
            max(self.longest, later.longest, self.trailing + later.leading),
            self.leading + later.leading * (self.leading == self.rows),
            later.trailing + self.trailing * (later.trailing == later.rows),
            self.by_hour + later.by_hour,
        )


def hours_of(times: Floats) -> Ints:
    """24 where there is no time."""
    hours = np.floor(times / 3600)
    of_day = hours - 24 * np.floor(hours / 24)  # several times faster than %
    return np.asarray(np.nan_to_num(of_day, nan=24).clip(0, 24), np.int64)


def trace_missing(keys: RowKeys, indexes: list[int]) -> list[MissingTrace]:
    names = [missing_mask_name(index) for index in indexes]

    def trace(piece: Piece) -> list[MissingTrace]:
        hours = hours_of(piece["times"])
        return [MissingTrace.of(piece[name], hours) for name in names]

    traces = keys.pieces("times", *names).map(trace).gathered()
    return [reduce(MissingTrace.merge, parts) for parts in zip(*traces, strict=True)]


def shared_missing(keys: RowKeys, index: int, others: list[int]) -> list[int]:
    """For each of the other columns, the rows in which both it and this one are missing."""
    name, names = missing_mask_name(index), [missing_mask_name(other) for other in others]

    def count(piece: Piece) -> list[int]:
        return [int(np.count_nonzero(piece[name] & piece[other])) for other in names]

    return list(np.sum(keys.pieces(name, *names).map(count).gathered(), axis=0).tolist())
