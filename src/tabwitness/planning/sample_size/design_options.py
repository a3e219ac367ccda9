"""The options that describe an experiment which has not yet run."""

from dataclasses import dataclass
from typing import Literal

from tabwitness.errors import InputError
from tabwitness.experiments.allocation import parse_allocation
from tabwitness.experiments.reading import MOST_ARMS
from tabwitness.phrasing import number
from tabwitness.planning.bounds import require_counts, require_numbers, require_shares
from tabwitness.planning.options import Allocation
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.planning.sample_size.power import SMALLEST_ARM, Design

# The squares of sizes and of their ratios must stay finite.
SMALLEST, LARGEST = 1e-60, 1e60
# An arm with less is a slip of the keyboard, or a holdout that is better planned by its own size.
_SMALLEST_PART = 0.001


@dataclass(frozen=True)
class Question:
    """One of the three is left open. `lift` is the effect as a share of the baseline."""

    effect: float | None
    lift: float | None
    units: int | None
    power: float | None

    @property
    def unknown(self) -> Literal["units", "power", "effect"]:
        if self.units is None:
            return "units"
        return "effect" if self.effect is None and self.lift is None else "power"

    def effect_on(self, baseline: Baseline) -> float | None:
        effect = self.effect
        if self.lift is not None:
            if not baseline.value:
                raise InputError(
                    "--lift needs a baseline that is known and not 0. Pass --effect instead."
                )
            effect = self.lift * abs(baseline.value)
        share = baseline.share
        if effect is not None and share is not None and not 0 <= round(share + effect, 12) <= 1:
            raise InputError(
                f"That would move a rate of {number(share)} to {number(share + effect)}. Pass a "
                "smaller change: --effect 0.01 is one percentage point, and --lift 0.05 is 5% of "
                "the baseline."
            )
        return effect


def allocation_of(allocation: Allocation | None, arms: int | None) -> tuple[float, ...]:
    """Without `arms`, there are as many as the allocation has parts, or else two."""
    if arms is not None and arms not in range(2, MOST_ARMS + 1):
        raise InputError(f"--arms counts the control too, and must be from 2 to {MOST_ARMS}.")
    parts = [allocation] if isinstance(allocation, str) else allocation
    if parts is None or not len(parts):
        count = int(arms or 2)
        return (1 / count,) * count
    if any("=" in str(part) for part in parts):
        raise InputError("A plan's arms have no names. Pass --allocation as 90,10, control first.")
    if arms is None:
        typed = str(parts[0]).translate(str.maketrans(",;:/", "    ")).split()
        arms = min(max(len(parts if len(parts) > 1 else typed), 2), MOST_ARMS)
    shares = parse_allocation(parts, ["control", *(f"arm {at}" for at in range(1, int(arms)))])
    if round(shares.min(), 9) < _SMALLEST_PART:
        raise InputError(
            f"--allocation must give each arm {number(100 * _SMALLEST_PART)}% or more."
        )
    return tuple(shares.tolist())


def question_of(
    effect: float | None, lift: float | None, units: int | None, power: float | None, alpha: float
) -> Question:
    require_numbers(effect=effect, lift=lift)
    require_shares(alpha=alpha, power=power)
    require_counts(units=units)
    if alpha >= 0.5 or (power is not None and power <= 2 * alpha):
        raise InputError("--alpha must be below 0.5, and --power more than twice --alpha.")
    if effect is not None and lift is not None:
        raise InputError("Pass --effect (absolute) or --lift (relative), but not both.")
    for name, size in (("--effect", effect), ("--lift", lift)):
        if size is not None and not SMALLEST < abs(size) < LARGEST:
            raise InputError(f"{name} must be a number other than 0, such as 0.02 or -0.02.")
    return Question(effect, lift, units and int(units), power)


def require_enough(units: int, design: Design) -> None:
    if units < design.fewest_units:
        raise InputError(
            f"Each arm needs {SMALLEST_ARM} independent units, which means at least "
            f"{design.fewest_units:,} in total, not {units:,}. Increase --units."
        )
