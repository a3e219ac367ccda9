"""An augmentation function, judged at each of its strengths."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import polars as pl

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import listing, number
from tabwitness.planning.augmentation.equivalent_rows import Worth
from tabwitness.planning.augmentation.label_changes import Change, Verdict
from tabwitness.planning.learning_curve.curve import Metric, Point
from tabwitness.results.base import Result, ends_of, frame_of
from tabwitness.stats.resampling import Estimate


@dataclass(frozen=True)
class Strength:
    strength: float
    labels: Verdict
    changes: tuple[Change, ...]
    unfamiliar: float
    gain: Estimate  # how far the copies lower the error
    worth: Worth


@dataclass(frozen=True, repr=False)
class Augmentation(Result):
    """The result of `augmentation`: its effect on the labels and the error at each strength.

    Attributes
    ----------
    passed : bool
        Whether every strength preserves the labels.
    safe_up_to, changes_at : float or None
        The last strength that preserves labels, and the first that changes or erases them.
    strengths : tuple
        For each strength, the verdict in `labels`, the largest `changes` of class, the reduction
        in error (`gain`), and the number of real rows that an augmented row is `worth`.
    points : tuple
        The learning curve on real rows.
    """

    name: str
    metric: Metric
    rows: int
    copies: int
    held_out: str
    points: tuple[Point, ...]  # the learning curve on real rows
    added_at: Point  # where on it the copies were added
    strengths: tuple[Strength, ...]  # weakest first

    @property
    def changes_at(self) -> float | None:
        """The weakest of the strengths that changes or erases labels, or None."""
        failed = (
            strength for strength in self.strengths if strength.labels in ("changes", "erases")
        )
        return next((strength.strength for strength in failed), None)

    @property
    def safe_up_to(self) -> float | None:
        """The last strength before the first that changes labels or may do so."""
        kept = list(takewhile(lambda tried: tried.labels == "keeps", self.strengths))
        return kept[-1].strength if kept else None

    @property
    def passed(self) -> bool:
        return all(strength.labels == "keeps" for strength in self.strengths)

    def content(self) -> dict[str, Any]:
        return self._attributes("passed", "changes_at", "safe_up_to") | self._plain_fields()

    def _conclusions(self) -> Iterator[Finding]:
        if doubted := [
            number(tried.strength) for tried in self.strengths if tried.labels != "keeps"
        ]:
            text = f"The augmentation may not preserve labels at strength {listing(doubted)}."
            yield Finding("changed-labels", Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """A row for each strength: what it does to the labels, and how far it lowers the error."""
        rows = [(tried.strength, tried.labels, *ends_of(tried.gain)) for tried in self.strengths]
        return frame_of(rows, strength=float, labels=str, gain=float, low=float, high=float)
