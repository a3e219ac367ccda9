"""How often each decision comes, in experiments whose truth is known.

python benchmarks/shipping.py [RUNS [SEED]]

A case with looks stops at the first decision that is not inconclusive, and gets a quarter of the
runs. The checks are left out: they can only turn a decision into "invalid".
"""

import sys
from collections import Counter
from typing import NamedTuple

import numpy as np

from tabwitness.experiments.decision.aims import Aim, Margin
from tabwitness.experiments.decision.criteria import judge
from tabwitness.experiments.decision.rule import decide
from tabwitness.experiments.effects import plain_fits
from tabwitness.experiments.sequential.analysis import peek
from tabwitness.experiments.units import Metric, Units
from tabwitness.stats.multiple_testing import holm

EACH = 1000  # units in an arm
DETECTABLE = 2.8 * np.sqrt(2 / EACH)  # a test of one metric finds this in 80% of runs
GOAL = Aim("higher", "stated", None)
# Each draws values whose mean is `level` times the control's, and gives that mean.
OUTCOMES = {
    "normal": (lambda random, level: random.normal(10 * level), 10),
    "skewed": (lambda random, level: level * random.lognormal(size=len(level)), np.exp(0.5)),
    "rare": (lambda random, level: 1.0 * (random.random(len(level)) < 0.02 * level), 0.02),
}


class Case(NamedTuple):
    title: str
    lift: float = 0.0  # of every goal, in standard deviations
    arms: int = 1  # besides the control
    goals: int = 1
    outcome: str = ""  # the guardrail's, if there is one
    margin: float = 0.0  # as a share of the control's level
    loss: float = 0.0  # likewise
    relative: bool = True
    looks: int = 0


FALSE = [
    Case("no effect"),
    Case("no effect, 4 arms and 5 goals", arms=3, goals=5),
    Case("no effect, 5 looks", looks=5),
    Case("at an absolute margin", 0.5, outcome="normal", margin=0.02, loss=0.02, relative=False),
    Case("at a 10% margin, log-normal", 0.5, outcome="skewed", margin=0.1, loss=0.1),
    Case("at a 50% margin, 2% fail", 0.5, outcome="rare", margin=0.5, loss=0.5),
    Case("at a 2% margin, 4 arms", 0.5, arms=3, outcome="normal", margin=0.02, loss=0.02),
    Case("at a 2% margin, 5 looks", 0.5, outcome="normal", margin=0.02, loss=0.02, looks=5),
]
TRUE = [
    Case("a gain", DETECTABLE),
    Case("a gain, guardrail unmoved", DETECTABLE, outcome="normal", margin=0.02),
    Case("the same, 5 looks", DETECTABLE, outcome="normal", margin=0.02, looks=5),
    Case("a gain, guardrail at twice its margin", DETECTABLE, 1, 1, "normal", 0.02, 0.04),
    Case("a loss", -DETECTABLE),
]


def draw(case, random):
    arms = random.permutation(EACH * (case.arms + 1)) % (case.arms + 1)
    treated = arms > 0
    metrics = [
        Metric.of(f"goal {at}", random.normal(case.lift * treated)) for at in range(case.goals)
    ]
    aims = {metric.name: GOAL for metric in metrics}
    if case.outcome:
        sample, mean = OUTCOMES[case.outcome]
        metrics.append(Metric.of("guardrail", sample(random, 1 + case.loss * treated)))
        margin = Margin(case.margin, "%") if case.relative else Margin(case.margin * mean, "")
        aims["guardrail"] = Aim("lower", "stated", margin)
    return Units(tuple(map(str, range(case.arms + 1))), arms, tuple(metrics)), aims


def decision_of(units, aims, peeking=None):
    count, criteria = len(units.arm_names), []
    for guarded in (False, True):
        family = [
            (arm, metric.name, aims[metric.name], fit)
            for metric in units.metrics
            if bool(aims[metric.name].margin) == guarded
            for arm, fit in zip(
                units.arm_names[1:], plain_fits(metric, units.arms, count), strict=True
            )
        ]
        criteria += [
            judge(*effect, p_value, arms=count - 1, family=len(family), peeking=peeking)
            for effect, p_value in zip(
                family, holm([fit.p_value for *_, fit in family]), strict=True
            )
        ]
    return decide(criteria, len(units), peeking=peeking).decision


def run(case, random):
    units, aims = draw(case, random)
    if not case.looks:
        return decision_of(units, aims)
    plan = {"planned": len(units), "shares": units.sizes, "rule": "obrien-fleming"}
    for look in range(1, case.looks + 1):
        seen = units.take(np.arange(len(units) * look // case.looks))
        decision = decision_of(seen, aims, peek(seen, looks=case.looks, **plan))
        if decision != "inconclusive":
            break
    return decision


def shares(case, runs, random):
    counts = Counter(run(case, random) for _ in range(runs))
    return {name: counts[name] / runs for name in ("ship", "do-not-ship", "inconclusive")}


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    random = np.random.default_rng(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    print("| Truth | ship | do-not-ship | inconclusive |")
    for case in FALSE + TRUE:
        found = shares(case, runs // 4 if case.looks else runs, random)
        print(f"| {case.title} |", *(f"{share:.1%} |" for share in found.values()), flush=True)
