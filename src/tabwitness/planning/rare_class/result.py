"""Will a random sample hold a rare class at all?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.results.base import Result, attributes_frame
from tabwitness.stats.rarity import Rarity


@dataclass(frozen=True)
class Catch:
    """What a sample of a given size holds of the class."""

    rows: int
    chance_of_none: float
    chance_of_too_few: float
    count: float  # on average
    low: int  # 95% of random samples hold from `low` to `high`
    high: int
    stratified: tuple[int, int]  # the fewest and the most, if each class gets its share

    @classmethod
    def of(cls, rarity: Rarity, rows: int, wanted: int) -> "Catch":
        count = round(rarity.share * rows, 9)
        return cls(
            rows, rarity.chance_of_fewer(1, rows), rarity.chance_of_fewer(wanted, rows), count,
            *rarity.usual_counts(rows), (math.floor(count), math.ceil(count)),
        )  # fmt: skip


@dataclass(frozen=True, repr=False)
class RareClass(Result):
    """The result of `plan("rare-class")`: how likely a random sample is to include a rare class.

    Attributes
    ----------
    rows_needed : int
        The sample size that includes `at_least` rows of the class with probability `chance`.
    sample : Catch or None
        For the given `rows`: the `chance_of_none`, the `chance_of_too_few`, and the expected
        `count` with its 95% range from `low` to `high`.
    """

    share: float
    population: int | None
    at_least: int
    chance: float
    rows_needed: int
    sample: Catch | None

    def _conclusions(self) -> Iterator[Finding]:
        if self.sample and self.sample.rows < self.rows_needed:
            text = (
                f"The plan needs {self.rows_needed:,} rows, but the sample has only "
                f"{self.sample.rows:,}."
            )
            yield Finding("too-few-rows", Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """One row: the plan."""
        return attributes_frame([self], share=float, at_least=int, chance=float, rows_needed=int)
