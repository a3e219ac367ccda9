"""An A/A simulation: whether the test keeps its promises on this metric, at this size."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import estimate_text
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.results.base import INTERVAL, Result, ends_of, frame_of
from tabwitness.stats.resampling import Estimate

Verdict = Literal["sound", "cautious", "unclear", "lopsided", "inflated"]


@dataclass(frozen=True)
class Injection:
    effect: float
    lift: float | None
    power: Estimate
    planned_power: float


@dataclass(frozen=True, repr=False)
class AATest(Result):
    """The result of `plan("aa")`: the test's false positive rate on random splits of a table.

    Attributes
    ----------
    verdict : str
        "sound", "cautious", "unclear", "lopsided" or "inflated".
    trusted : bool
        Whether the verdict is "sound" or "cautious".
    false_positives, false_rises, false_falls : Estimate
        The rate of significant splits, overall and in each direction, with a 95% confidence
        interval.
    peeking : tuple of Estimate
        The cumulative false positive rate at each look, if any significant look stops the test.
    injected : Injection or None
        The simulated `power` and the `planned_power` for an added effect.
    """

    name: str
    baseline: Baseline
    units: int
    arm_sizes: tuple[int, ...]
    runs: int
    alpha: float
    verdict: Verdict
    false_positives: Estimate
    false_rises: Estimate
    false_falls: Estimate
    p_values: tuple[int, ...]  # how many fell in each twentieth of the range
    equal_arms: Estimate | None  # the false positives, if unequal arms failed
    ignoring_units: Estimate | None  # the same, with repeated rows taken as independent
    peeking: tuple[Estimate, ...]  # the same, by each look, for one who stops at any alarm
    injected: Injection | None  # None if no possible effect has the usual power

    @property
    def trusted(self) -> bool:
        return self.verdict in ("sound", "cautious")

    def content(self) -> dict[str, Any]:
        return {**self._plain_fields(), "trusted": self.trusted}

    def _conclusions(self) -> Iterator[Finding]:
        if not self.trusted:
            rate = estimate_text(self.false_positives, share=True)
            text = (
                f"A false effect is found in {rate} of splits. The test's false positive rate is "
                f"rated {self.verdict}."
            )
            yield Finding("false-positives", Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """A row for each rate of false alarms."""
        names = ("false_positives", "false_rises", "false_falls", "equal_arms", "ignoring_units")
        rows = [(name, *ends_of(rate)) for name in names if (rate := getattr(self, name))]
        return frame_of(rows, rate=str, **INTERVAL)
