"""What `calibrate` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from tabwitness.calibration.methods import NONE
from tabwitness.calibration.selection import MethodScore
from tabwitness.calibration.stored import Stored
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.report.blocks import Series
from tabwitness.results.base import ends_of, frame_of
from tabwitness.results.changes import Written
from tabwitness.stats.resampling import Estimate

if TYPE_CHECKING:
    from tabwitness.calibration.estimator import Calibrator


@dataclass(frozen=True)
class Outcome:
    rows: int
    before: Estimate  # the Brier score
    after: Estimate
    change: Estimate
    switched: int  # rows whose likeliest class is now another
    league: tuple[MethodScore, ...]
    league_rows: int
    folds: int
    dependence: str
    reliability: tuple[Series, Series]  # before and after
    curve: Series | None  # the map itself, for two classes


@dataclass(frozen=True, repr=False)
class Calibration(Written):
    """The result of `calibrate`: the table with calibrated probabilities, and how much they help.

    Attributes
    ----------
    columns
        The names of the columns that were added.
    outcome
        The cross-validated Brier score `before` and `after` calibration and its `change`, each
        with a 95% confidence interval. None if a saved calibrator was applied.
    out_of_fold
        Whether each row's probability comes from a calibrator that was fitted without that row.
    out
        The file that was written, if any.
    saved
        The file that the calibrator was saved to, if any.
    truth
        The column of true classes, if the table that was written has it.
    """

    name: str  # of the table whose rows were written
    rows: int
    stored: Stored
    outcome: Outcome | None
    forced: bool
    out_of_fold: bool
    out: Path | None
    columns: tuple[str, ...]
    saved: Path | None
    truth: str | None

    @property
    def method(self) -> str:
        """The method that was used, or "none" if the scores are unchanged."""
        return self.stored.map.method

    @property
    def calibrator(self) -> "Calibrator":
        """The calibrator that was fitted on all rows, as a scikit-learn estimator."""
        from tabwitness.calibration.estimator import Calibrator

        return Calibrator.of(self.stored)

    def content(self) -> dict[str, Any]:
        outcome, classes = self.outcome, self.stored.classes
        brier = outcome and {name: getattr(outcome, name) for name in ("before", "after", "change")}
        return {
            "table": {"name": self.name, "rows": self.rows},
            "method": self.method,
            "classes": classes,
            "positive": classes[1] if self.stored.width == 1 else None,
            "fitted_on": self.stored.origin.model_dump(),
            "brier": brier,
            "league": outcome.league if outcome else (),
            **self._attributes("out_of_fold", "out", "columns", "saved"),
        }

    def _conclusions(self) -> Iterator[Finding]:
        if self.outcome and self.method != NONE and self.outcome.change.value > 0:
            text = f"The {self.method} method raises the Brier score. Keep the original scores."
            yield Finding("no-gain", Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """A row for each method that was tried: its Brier score, and the change that it makes."""
        rows = [
            (tried.method, tried.brier, *ends_of(tried.change), tried.method == self.method)
            for tried in (self.outcome.league if self.outcome else ())
        ]
        return frame_of(
            rows, method=str, brier=float, change=float, low=float, high=float, chosen=bool
        )
