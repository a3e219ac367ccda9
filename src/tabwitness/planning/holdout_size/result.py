"""How large a test set must be, and what one of a given size can tell."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.results.base import Result, frame_of
from tabwitness.stats.power import Contrast, detectable_gain, margin_of
from tabwitness.stats.resampling import Estimate


@dataclass(frozen=True)
class Design:
    accuracy: float
    paired: bool
    disagreement: float | None  # None if it is not known
    design_effect: float
    group_size: float | None
    alpha: float
    power: float

    def contrast(self, difference: float) -> Contrast:
        """Paired models of unknown likeness are taken to err independently, which is cautious."""
        if self.disagreement is None:
            return Contrast.unpaired(self.accuracy, self.accuracy + difference)
        return Contrast.paired(difference, self.disagreement)

    def rows_for(self, difference: float) -> int:
        return math.ceil(
            self.design_effect * self.contrast(difference).rows(self.alpha, self.power)
        )

    def power_of(self, difference: float, rows: float) -> float:
        return self.contrast(difference).power(rows / self.design_effect, self.alpha)

    def margin_of(self, rows: float) -> float:
        return margin_of(self.accuracy, rows / self.design_effect, self.alpha)

    def gain_shown_by(self, rows: float) -> float | None:
        effective_rows = rows / self.design_effect
        return detectable_gain(
            effective_rows, self.accuracy, self.disagreement, self.alpha, self.power
        )


@dataclass(frozen=True)
class Resolution:
    rows: int
    effective_rows: float
    margin: float  # by the normal formula
    interval: Estimate  # Wilson's
    detectable_gain: float | None
    power: float | None  # for the difference, if one was given


@dataclass(frozen=True)
class Pairing:
    disagreement: float
    rows: int


@dataclass(frozen=True, repr=False)
class Sizing(Result):
    """The result of `plan("test-set")`: the rows that a test set needs, or its precision.

    Attributes
    ----------
    rows_needed : int or None
        The rows needed to detect `difference`: for each model, or in total if they are paired.
    rows_for_margin : int or None
        The rows needed to reach the margin of error `margin`.
    resolution : Resolution or None
        For the given `rows`: the `margin`, the Wilson `interval`, the `detectable_gain` and the
        `power`.
    pairings : tuple
        The rows that a paired test would need at several rates of disagreement.
    """

    design: Design
    difference: float | None
    rows_needed: int | None  # for the difference; for each model, unless they are paired
    pairings: tuple[Pairing, ...]  # where the disagreement is not known
    margin: float | None
    rows_for_margin: int | None
    resolution: Resolution | None

    def _conclusions(self) -> Iterator[Finding]:
        needed = max(self.rows_needed or 0, self.rows_for_margin or 0)
        if self.resolution and self.resolution.rows < needed:
            text = (
                f"The plan needs {needed:,} rows, but the test set has only "
                f"{self.resolution.rows:,}."
            )
            yield Finding("too-few-rows", Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """A row for each size that was given or worked out, with its precision."""
        given, design = self.resolution and self.resolution.rows, self.design
        sizes = {"difference": self.rows_needed, "margin": self.rows_for_margin, "given": given}
        rows = [
            (basis, size, design.margin_of(size), design.gain_shown_by(size))
            for basis, size in sizes.items()
            if size
        ]
        return frame_of(rows, basis=str, rows=int, margin=float, detectable_gain=float)
