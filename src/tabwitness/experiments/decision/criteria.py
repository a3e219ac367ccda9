"""One arm on one metric: a test of superiority for a goal, of non-inferiority for a guardrail."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

from tabwitness.experiments.decision.aims import Aim
from tabwitness.experiments.effects import Fit
from tabwitness.experiments.sequential.result import Peeking
from tabwitness.experiments.sequential.rules import ALPHA
from tabwitness.stats.student import NORMAL_95

# The usual power to plan for.
POWER = 0.8
_POWER_Z = NormalDist().inv_cdf(POWER)

State = Literal["better", "worse", "within margin", "past margin", "open"]


@dataclass(frozen=True)
class Criterion:
    arm: str
    metric: str
    aim: Aim
    state: State
    growth: float  # the factor on the units that would settle it, if the estimate is the truth
    # A guardrail that rose so far that it would fail if lower were better, which nobody ruled out.
    needs_direction: bool = False

    @property
    def is_harm(self) -> bool:
        return self.state in ("worse", "past margin")

    @property
    def is_assumed_harm(self) -> bool:
        """A guardrail that fell beyond its margin, where nobody said that a fall is bad."""
        return self.state == "past margin" and self.aim.source == "default"


def judge(
    arm: str,
    metric: str,
    aim: Aim,
    fit: Fit,
    p_value: float,
    *,
    arms: int,
    family: int,
    peeking: Peeking | None = None,
) -> Criterion:
    """`p_value` allows for the `family` of effects that it is in. `arms` leaves out the control."""
    gain = aim.sign * fit.estimate
    differs, testable = p_value <= ALPHA, True
    # An arm ships only if all its guardrails hold, so their number needs no allowance (an
    # intersection-union test). Each further arm is a further try, and does.
    hold_reach = fit.reach(ALPHA / arms)
    if peeking:
        look = next(c for c in peeking.comparisons if (c.arm, c.metric) == (arm, metric))
        # The rule's z is unadjusted, and may be of ranks, so the estimate must point its way.
        differs = look.decided and (look.z or 0) * fit.estimate > 0
        testable = look.z is not None or peeking.finished
        hold_reach = max(hold_reach, peeking.critical * fit.reach() / NORMAL_95)
    growth = _growth(gain, fit.error, fit.reach(ALPHA / family))
    if aim.margin is None:
        state: State = "open" if not differs else "better" if gain > 0 else "worse"
        return Criterion(arm, metric, aim, state, growth)
    slack, error = gain + aim.margin.size, fit.error
    if aim.margin.relative and math.isfinite(error):
        # The margin is then an estimate too. This is the test behind Fieller's interval.
        slack = gain + aim.margin.size * abs(fit.control)
        margin_error = aim.margin.size * fit.control_error
        correlation = aim.sign * math.copysign(1, fit.control) * fit.correlation
        error = math.sqrt(
            max(0.0, error**2 + margin_error**2 + 2 * correlation * error * margin_error)
        )
    if slack < 0:
        return Criterion(arm, metric, aim, "past margin" if differs else "open", growth)
    state = "within margin" if testable and slack >= hold_reach * error else "open"
    margin = slack - gain
    needs_direction = aim.source == "default" and differs and gain > margin
    return Criterion(arm, metric, aim, state, _growth(slack, error, hold_reach), needs_direction)


def _growth(distance: float, error: float, reach: float) -> float:
    ratio = (reach + _POWER_Z) * error / distance if distance else math.inf
    return ratio * ratio
