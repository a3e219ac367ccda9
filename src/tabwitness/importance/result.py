"""What `features` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from tabwitness.findings import Finding
from tabwitness.importance.aico import ALPHA, Feature, MaskName, StandIns
from tabwitness.importance.selection import Selection
from tabwitness.levels import Level
from tabwitness.results.base import INTERVAL, Result, ends_of, frame_of
from tabwitness.stats.resampling import Estimate


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


@dataclass(frozen=True, repr=False)
class Relevance(Result):
    """The result of `features`: the importance of each column, given all the others.

    `result["age"]` gives one column's entry in `features`.

    Attributes
    ----------
    features
        Each column's `name`, `size` (the R² lost when it is masked) and adjusted `p_value`.
    stand_ins
        Sets of correlated columns that were tested together.
    score, baseline
        The model's held-out score with its confidence interval, and that of a constant prediction.
    left_out
        The columns that were not tested, each with its `reason`.
    selection
        With `select`, how the selected columns compare with random ones. Otherwise None.
    """

    name: str
    target: str
    task: str  # binary, multiclass or regression
    rows: int
    tested_rows: int
    model: str  # "quick", or the class of the user's
    metric: str
    score: Estimate  # the model's, on the tested rows
    baseline: float
    mask: MaskName
    group: tuple[str, ...]
    time: tuple[str, ...]
    features: tuple[Feature, ...]  # significant ones first, and then the larger
    stand_ins: tuple[StandIns, ...]
    left_out: tuple[LeftOut, ...]
    selection: Selection | None

    @property
    def significant(self) -> tuple[str, ...]:
        """The columns whose adjusted p-value is at most 0.05."""
        return tuple(feature.name for feature in self.features if feature.significant)

    def __getitem__(self, column: str) -> Feature:
        return {feature.name: feature for feature in self.features}[column]

    def content(self) -> dict[str, Any]:
        content = self._plain_fields()
        for entry in (*content["features"], *content["stand_ins"]):
            entry["significant"] = entry["p_value"] <= ALPHA
        if self.selection:
            content["selection"]["beats_chance"] = self.selection.beats_chance
            content["selection"]["beats_random"] = self.selection.beats_random
        return content

    @property
    def significant_sets(self) -> list[tuple[str, ...]]:
        """Sets of correlated columns that are significant together."""
        return [group.columns for group in self.stand_ins if group.significant]

    def _conclusions(self) -> Iterator[Finding]:
        if self.selection and not self.selection.beats_chance:
            text = (
                f"The selected columns do not predict {self.target} significantly better than the "
                "baseline."
            )
            yield Finding("no-signal", Level.WARNING, text)
        elif not self.selection and not (self.significant or self.significant_sets):
            text = (
                f"No column significantly improves the prediction of {self.target}, given the "
                "others."
            )
            yield Finding("no-signal", Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """A row for each feature: the R² that is lost without it, and its adjusted p-value."""
        rows = [(f.name, *ends_of(f.size), f.p_value, f.significant) for f in self.features]
        return frame_of(rows, column=str, **INTERVAL, p_value=float, significant=bool)
