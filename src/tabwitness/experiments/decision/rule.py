"""The decision rule, which is the same for every experiment."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tabwitness.experiments.decision.criteria import Criterion
from tabwitness.experiments.sequential.result import Peeking
from tabwitness.findings import Finding

Decision = Literal["ship", "do-not-ship", "inconclusive", "invalid"]
# What an inconclusive result lacks.
Lack = Literal["units", "direction", "randomisation"]


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    arm: str  # the one to ship, or else the nearest to it
    by_arm: dict[str, Decision]
    criteria: tuple[Criterion, ...]
    lacks: Lack | None = None
    units_needed: int | None = None  # more, over all arms
    failed: tuple[str, ...] = ()  # the checks that make it invalid

    def of(self, arm: str) -> list[Criterion]:
        return [criterion for criterion in self.criteria if criterion.arm == arm]


def decide(
    criteria: Sequence[Criterion],
    units: int,
    *,
    failed: Sequence[Finding] = (),
    observational: bool = False,
    peeking: Peeking | None = None,
) -> Ruling:
    """Of the arms that may ship, it names the one with the strongest evidence."""
    arms: dict[str, list[Criterion]] = {}
    for criterion in criteria:
        arms.setdefault(criterion.arm, []).append(criterion)
    if failed:
        checks = tuple(dict.fromkeys(finding.check for finding in failed))
        invalid: dict[str, Decision] = dict.fromkeys(arms, "invalid")
        return Ruling("invalid", next(iter(arms)), invalid, tuple(criteria), failed=checks)
    lacking = {arm: next(_lacks(own, observational), None) for arm, own in arms.items()}
    by_arm: dict[str, Decision] = {}
    for arm, own in arms.items():
        harmed = any(criterion.is_harm for criterion in own)
        by_arm[arm] = "do-not-ship" if harmed else "inconclusive" if lacking[arm] else "ship"
    order = ("ship", "inconclusive", "do-not-ship")
    best = min(
        arms,
        key=lambda arm: (order.index(by_arm[arm]), lacking[arm] == "units", _growth(arms[arm])),
    )
    lacks = lacking[best] if by_arm[best] == "inconclusive" else None
    needed = None
    if lacks == "units" and peeking and not peeking.finished:
        needed = peeking.rule.planned - peeking.units
    elif lacks == "units" and math.isfinite(more := units * (_growth(arms[best]) - 1)):
        needed = math.ceil(more) if more > 0 else None
    return Ruling(by_arm[best], best, by_arm, tuple(criteria), lacks, needed)


def _lacks(criteria: Sequence[Criterion], observational: bool) -> Iterator[Lack]:
    """What keeps an arm that does no clear harm from shipping."""
    goals = [criterion for criterion in criteria if not criterion.aim.margin]
    wins = [goal for goal in goals if goal.state == "better"]
    if observational:
        yield "randomisation"
    if (goals and not wins) or any(c.aim.margin and c.state == "open" for c in criteria):
        yield "units"
    guessed_wins = wins and all(win.aim.source == "name" for win in wins)
    if guessed_wins or any(criterion.needs_direction for criterion in criteria):
        yield "direction"


def _growth(criteria: Sequence[Criterion]) -> float:
    """One goal must be settled, and every guardrail."""
    goals = [criterion.growth for criterion in criteria if not criterion.aim.margin]
    guardrails = [c.growth for c in criteria if c.aim.margin and c.state == "open"]
    return max([min(goals, default=0.0), *guardrails])
