"""From the columns that tie rows together to a checked and described assignment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from tabwitness.findings import Finding
from tabwitness.scan.spilled import Spilled
from tabwitness.scan.spread import Spread
from tabwitness.splitting.assignment import Place, Places
from tabwitness.splitting.design import Design
from tabwitness.splitting.duplicates import Copies, pairs_of
from tabwitness.splitting.findings import review
from tabwitness.splitting.parts import Part, list_parts
from tabwitness.splitting.resolution import Resolution, resolve
from tabwitness.splitting.strata import Outcome
from tabwitness.splitting.ties import Ties
from tabwitness.splitting.validation import Check, checked_assignment
from tabwitness.stats.arrays import Floats, Hashes


@dataclass(frozen=True)
class TieColumns:
    """What `Ties` is made of, still where the rows lie."""

    rows: int
    target: tuple[str, Spread[pl.Series]] | None
    groups: dict[str, Spread[Hashes]]
    copies: Copies
    times: Spread[Floats] | None
    period: float | None

    def read(self) -> Ties:
        return Ties(
            self.rows,
            Outcome.of(*self.target) if self.target else None,
            {name: Spilled.of(hashes, np.uint64) for name, hashes in self.groups.items()},
            pairs_of(self.copies),
            Spilled.of(self.times, np.float64) if self.times else None,
            self.period,
        )


@dataclass(frozen=True)
class Deal:
    """All that is told of an assignment. None of it grows with the rows."""

    parts: tuple[Part, ...]
    checks: tuple[Check, ...]
    resolution: Resolution | None
    notices: tuple[Finding, ...]
    copies: int


def deal(
    columns: TieColumns, design: Design, icc: float, moment: Callable[[float], str]
) -> tuple[Deal, Sequence[Places]]:
    """`icc` is as `resolve` takes it, and `moment` puts a time into words."""
    ties = columns.read()
    rounds, checks = checked_assignment(ties, design)
    parts = tuple(list_parts(ties, design, rounds, moment))
    tested = reduce(np.logical_or, (places == Place.TEST for places in rounds))
    notices, copies = tuple(review(ties, design, parts)), len(np.unique(ties.copies[0]))
    return Deal(parts, checks, resolve(ties, tested, icc), notices, copies), tuple(rounds)
