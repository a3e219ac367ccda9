"""What `predict-arms` is about to ask, and what came of it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.phrasing import counted, listing
from tabwitness.results.base import attributes_frame
from tabwitness.results.changes import Written


@dataclass(frozen=True)
class Calls:
    """Known before anything is sent."""

    endpoint: str
    model: str
    columns: tuple[str, ...]  # those whose cells are sent
    prompts: int  # identical ones count once
    cached: int
    sample: str
    cache: Path

    @property
    def needed(self) -> int:
        return self.prompts - self.cached

    def __str__(self) -> str:
        if not self.needed:
            return f"No call is needed: all {self.prompts:,} replies are in {self.cache}."
        return (
            f"{counted(self.needed, 'call')} to {self.model} at {self.endpoint} "
            f"({self.prompts:,} different prompts, {self.cached:,} already answered), sending "
            f"{listing(self.columns, 12)}."
        )


@dataclass(frozen=True)
class Filled:
    arm: str
    column: str
    rows: int  # that have a prediction
    percentiles: tuple[float, ...]  # 0 to 100; none if there is no prediction


@dataclass(frozen=True)
class Unusable:
    reason: str
    replies: int
    example: str


@dataclass(frozen=True, repr=False)
class ArmPredictions(Written):
    """The result of `predict_arms`: the calls that were made and the table that was written.

    Attributes
    ----------
    out : Path or None
        The table with a prediction column for each arm. None for a dry run.
    calls : Calls
        The number of distinct `prompts`, how many were `cached` or `needed`, and the `columns`
        that are sent to the server.
    arms : tuple
        Each arm's prediction column and the number of rows that were filled.
    unusable : int
        The number of replies that held no usable number. `flaws` counts them by reason.
    next_command : str or None
        The `experiment` command that uses the predictions.
    """

    name: str
    rows: int
    calls: Calls
    out: Path | None = None  # None for a dry run
    arms: tuple[Filled, ...] = ()
    flaws: tuple[Unusable, ...] = ()
    next_command: str | None = None

    @property
    def unusable(self) -> int:
        return sum(unusable.replies for unusable in self.flaws)

    def content(self) -> dict[str, Any]:
        calls = self.calls
        return {
            "out": self.out and str(self.out),
            "rows": self.rows,
            "endpoint": calls.endpoint,
            "model": calls.model,
            "columns_sent": list(calls.columns),
            "prompts": calls.prompts,
            "cached": calls.cached,
            "calls": calls.needed,
            "sample_prompt": calls.sample,
            "cache": str(calls.cache),
            "arms": [{"arm": a.arm, "column": a.column, "filled": a.rows} for a in self.arms],
            "unusable": self.unusable,
            "unusable_reasons": [asdict(unusable) for unusable in self.flaws],
            "next": self.next_command,
        }

    def to_polars(self) -> pl.DataFrame:
        """A row for each arm: its new column, and the rows that have a prediction."""
        return attributes_frame(self.arms, arm=str, column=str, rows=int)
