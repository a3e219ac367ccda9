"""What a model's decisions cost, beside the best constant policy: flag everyone, or no one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabwitness.evaluation.intervals import above_zero
from tabwitness.evaluation.metrics import Trial
from tabwitness.evaluation.thresholds import Costs
from tabwitness.stats.arrays import Floats
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import Mean, effective_rows, hajek
from tabwitness.stats.resampling import Estimate
from tabwitness.stats.student import student_quantile


@dataclass(frozen=True)
class Policy:
    """Costs are for each row."""

    cost: Estimate
    constant: Literal["everyone", "no one"]  # whom the cheaper constant policy flags
    constant_cost: float
    saving: Estimate  # its cost less the model's


def cost_of(trial: Trial, flagged: Floats, costs: Costs) -> Mean:
    """`flagged` is each row's chance of being flagged, which only ties put between 0 and 1."""
    missed, raised = costs.false_negative * (1 - flagged), costs.false_positive * flagged
    return hajek(np.where(trial.labels == 1, missed, raised), trial.weights)


def policy_of(
    trial: Trial, flagged: Floats, costs: Costs, dependence: Dependence, *, limited: bool = False
) -> Policy:
    """Where the capacity is `limited`, flagging everyone is not an option.

    These rows also pick the constant policy, so the saving's interval must hold against both.
    """
    positive, hit, alarm = trial.labels == 1, costs.false_negative, costs.false_positive

    def net(gain: float, right: Floats, loss: float, wrong: Floats) -> Estimate:
        shares = hajek(right, trial.weights), hajek(wrong, trial.weights)
        return _net_of_shares(gain, shares[0], loss, shares[1], dependence)

    savings: dict[Literal["everyone", "no one"], Estimate] = {
        "no one": net(hit, flagged * positive, alarm, flagged * ~positive)
    }
    if not limited:
        savings["everyone"] = net(alarm, (1 - flagged) * ~positive, hit, (1 - flagged) * positive)
    constant = min(savings, key=lambda name: savings[name].value)
    low = min(saving.low for saving in savings.values())
    return Policy(
        above_zero(cost_of(trial, flagged, costs), dependence),
        constant,
        float(alarm * trial.shares[0] if constant == "everyone" else hit * trial.shares[1]),
        Estimate(savings[constant].value, low, savings[constant].high),
    )


def cost_difference(difference: Mean, costs: Costs, dependence: Dependence) -> Estimate:
    """Between two models. The error gains one unseen disagreement of the costlier kind."""
    error, dof = dependence.error(difference)
    unseen = max(costs.false_negative, costs.false_positive) / effective_rows(difference.mass)
    half = student_quantile(dof) * float(np.hypot(error, unseen))
    return Estimate(difference.value, difference.value - half, difference.value + half)


def _net_of_shares(
    gain: float, right: Mean, loss: float, wrong: Mean, dependence: Dependence
) -> Estimate:
    """gain * right - loss * wrong, from the two shares' Wilson intervals (Zou and Donner's MOVER).

    A normal interval would take a costly mistake that no row shows to be impossible.
    """
    errors = [dependence.error(mean)[0] for mean in (right, wrong, right.minus(wrong))]
    correlation = 0.0
    if 0 < errors[0] * errors[1] < np.inf:
        shared = (errors[0] ** 2 + errors[1] ** 2 - errors[2] ** 2) / (2 * errors[0] * errors[1])
        correlation = min(max(shared, -1.0), 1.0)

    def reach(first: float, second: float) -> float:
        return float(np.sqrt(max(0.0, first**2 + second**2 - 2 * correlation * first * second)))

    good, bad = dependence.share(right), dependence.share(wrong)
    value = gain * good.value - loss * bad.value
    down = reach(gain * (good.value - good.low), loss * (bad.high - bad.value))
    up = reach(gain * (good.high - good.value), loss * (bad.value - bad.low))
    return Estimate(value, value - down, value + up)
