"""The verdict on a running experiment, and its evidence."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from tabwitness.experiments.sequential.rules import ALPHA, Rule
from tabwitness.findings import Finding


@dataclass(frozen=True)
class Look:
    units: int
    z: float | None  # None while there is too little to judge
    bound: float

    @property
    def is_beyond(self) -> bool:
        return self.z is not None and abs(self.z) >= self.bound


@dataclass(frozen=True)
class Comparison:
    """One arm against the control, on one metric."""

    arm: str
    metric: str
    test: str
    z: float | None
    q: float | None  # the lower of the resampled Q and its closed form
    resampled_q: float | None
    decided: bool
    largest_share: float  # of the variance, from one unit
    path: tuple[Look, ...]  # it ends at the look that is judged

    @property
    def crossed_at(self) -> int | None:
        """The number of units at the first earlier look that was beyond its bound."""
        return next((look.units for look in self.path[:-1] if look.is_beyond), None)


@dataclass(frozen=True)
class Peeking:
    rule: Rule
    control: str
    units: int
    judged: int  # the verdict uses this many units, the first to arrive
    comparisons: tuple[Comparison, ...]
    notices: tuple[Finding, ...] = ()
    settled: bool | None = None  # with guardrails, whether the decision needs no more units

    @property
    def finished(self) -> bool:
        return self.units >= self.rule.planned

    @property
    def decided(self) -> tuple[Comparison, ...]:
        return tuple(comparison for comparison in self.comparisons if comparison.decided)

    @property
    def verdict(self) -> Literal["stop", "go on"]:
        settled = bool(self.decided) if self.settled is None else self.settled
        return "stop" if self.finished or settled else "go on"

    @property
    def critical(self) -> float:
        """Standard errors times this give intervals that allow for the looks and comparisons."""
        return self.rule.bound(self.units)

    def content(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "finished": self.finished,
            "rule": self.rule.name,
            "planned": int(self.rule.planned),
            "looks": self.rule.looks and int(self.rule.looks),
            "units": self.units,
            "judged": self.judged,
            "alpha": ALPHA,
            "final_level": self.rule.final_level,
            "critical": self.critical,
            "comparisons": [
                asdict(comparison) | {"crossed_at": comparison.crossed_at}
                for comparison in self.comparisons
            ],
        }
