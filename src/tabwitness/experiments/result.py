"""An experiment, analysed."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import polars as pl

from tabwitness.dataset.roles.resolver import Roles
from tabwitness.experiments.balance import Balance
from tabwitness.experiments.decision.rule import Decision, Ruling
from tabwitness.experiments.heterogeneity import Breakdown, Segment
from tabwitness.experiments.sequential.result import Peeking
from tabwitness.experiments.study import arm_title
from tabwitness.findings import CheckOutcome, Finding
from tabwitness.phrasing import number, supported
from tabwitness.report.blocks import Plot
from tabwitness.results.base import CheckedResult, attributes_frame
from tabwitness.results.second_reading import Claim, Claiming
from tabwitness.stats.resampling import Estimate


@dataclass(frozen=True)
class Answer:
    """One estimator's estimate of an effect."""

    estimator: str
    estimate: float
    low: float
    high: float
    standard_error: float
    worth: float | None  # the share of more units that the plain difference would need to match it
    weights: dict[str, float] | None  # the hybrid's


@dataclass(frozen=True)
class Effect:
    """An arm minus the control, by the headline estimator."""

    arm: str
    metric: str
    kind: str
    estimator: str
    estimate: float
    low: float
    high: float
    standard_error: float
    p_value: float | None  # adjusted for the number of effects; None under a stopping rule
    simultaneous: Estimate  # all of these hold together
    relative: Estimate | None  # None if the control's level may be 0
    control_level: float
    units: int  # with an outcome, in this arm and the control
    answers: tuple[Answer, ...]

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value <= 0.05


@dataclass(frozen=True, repr=False)
class Experiment(CheckedResult, Claiming):
    """The result of `experiment`: the decision, the effects and the validity checks.

    Attributes
    ----------
    decision : str
        "ship", "do-not-ship", "inconclusive" or "invalid".
    effects : tuple
        One for each arm and metric, with `estimate`, the 95% confidence interval `low` to `high`,
        the adjusted `p_value`, the `relative` effect, and each estimator's result in `answers`.
    segments : tuple
        The effect in each segment of the `by` columns.
    ruling : Ruling
        The `arm` that the decision is about, each arm's decision in `by_arm`, and `units_needed`.
    arms : dict
        The number of units in each arm, with the control first.
    balance : tuple
        Each covariate's standardised `difference` between the arms, and whether it was `used`.
    peeking : Peeking or None
        With `planned`, the sequential test. Its `verdict` is "stop" or "go on".
    findings : tuple of Finding
        The problems found, most severe first.
    """

    name: str
    arm: str  # the column
    arms: dict[str, int]  # their units, with the control first
    unit: tuple[str, ...]  # the columns that name a unit; none if each row is one
    rows: int
    observational: bool
    periods: int | None  # within which the arms were compared, if their shares changed
    effects: tuple[Effect, ...]
    found: tuple[Finding, ...]
    checks: tuple[CheckOutcome, ...]
    balance: tuple[Balance, ...]
    peeking: Peeking | None
    plots: tuple[Plot, ...]
    roles: Roles  # the table's; an entity that spans the arms is not the `unit`
    ruling: Ruling
    has_allocation: bool  # whether the planned traffic split was given
    breakdown: Breakdown = field(default_factory=Breakdown)

    @property
    def decision(self) -> Decision:
        return self.ruling.decision

    @property
    def segments(self) -> tuple[Segment, ...]:
        return tuple(part for test in self.breakdown.interactions for part in test.segments)

    @property
    def control(self) -> str:
        return next(iter(self.arms))

    def effect_on(self, arm: str, metric: str) -> Effect:
        return next(e for e in self.effects if (e.arm, e.metric) == (arm, metric))

    def title_of(self, arm: str) -> str:
        return arm_title(self.arm, arm)

    def content(self) -> dict[str, Any]:
        return {
            "decision": self.decision,
            "units_needed": self.ruling.units_needed,
            "ruling": asdict(self.ruling),
            "next": self.next_step and self.next_step.command,
            "control": self.control,
            "arms": self.arms,
            "unit": self.unit,
            "roles": self.roles.to_dict(),
            "rows": self.rows,
            "observational": self.observational,
            "periods": self.periods,
            "effects": [asdict(effect) for effect in self.effects],
            **self.breakdown.content(),
            "checks": [asdict(outcome) for outcome in self.checks],
            "balance": [asdict(balance) for balance in self.balance],
            "peeking": self.peeking and self.peeking.content(),
            "other_reading": self.other_reading and asdict(self.other_reading),
        }

    def claims(self) -> Iterator[Claim]:
        peeking = self.peeking
        decided = (
            {(comparison.arm, comparison.metric) for comparison in peeking.decided}
            if peeking
            else set()
        )
        guardrails = {(c.arm, c.metric): c.state for c in self.ruling.criteria if c.aim.margin}
        for effect in self.effects:
            conclusion = "statistically significant" if effect.significant else "not significant"
            if peeking:
                clear = (effect.arm, effect.metric) in decided
                conclusion = (
                    "beyond the stopping boundary" if clear else "inside the stopping boundary"
                )
            conclusion = guardrails.get((effect.arm, effect.metric), conclusion)
            name = f"the effect of {self.title_of(effect.arm)} on {effect.metric}"
            text = effect_text(effect, effect.estimate, effect.low, effect.high, "points")
            yield Claim(name, effect.estimate, effect.low, effect.high, text, conclusion)

    def to_polars(self) -> pl.DataFrame:
        """A row for each arm and metric: the effect against the control."""
        return attributes_frame(
            self.effects, arm=str, metric=str, estimator=str, estimate=float, low=float, high=float,
            standard_error=float, p_value=float, control_level=float, units=int,
        )  # fmt: skip


def effect_text(
    effect: Effect,
    value: float,
    low: float,
    high: float,
    points: str = "pp",
    *,
    labelled: bool = False,
) -> str:
    """A proportion's effect is in percentage points."""
    if not math.isfinite(high - low) or (effect.kind == "proportion" and high - low > 2):
        return f"{number(value)} (too few units for an interval)"
    scale, unit = (100, f" {points}") if effect.kind == "proportion" else (1, "")
    middle, start, end = supported(scale * value, scale * low, scale * high, fine=True)
    label = "95% CI " if labelled else ""
    return f"{middle}{unit} ({label}{start} to {end})"
