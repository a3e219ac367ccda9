"""What was fixed before the experiment began: its size, its rule and its looks."""

from dataclasses import dataclass
from numbers import Integral

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted, suggestion
from tabwitness.stats import sequential
from tabwitness.stats.student import tail

ALPHA = 0.05
PREDICTIVE = "predictive"
RULES = (PREDICTIVE, "obrien-fleming")
# Beyond this, the bounds are within 2% of those that allow any number of looks.
MOST_LOOKS = 200
# Far more than any experiment has, and still exact as a float.
MOST_UNITS = 10**15


@dataclass(frozen=True)
class Rule:
    name: str
    planned: int
    looks: int | None  # evenly spaced, the last at the planned size; None for any at all
    comparisons: int

    def __post_init__(self) -> None:
        if self.name not in RULES:
            raise InputError(
                f"There is no rule {quoted(self.name)}. {suggestion(self.name, RULES)}"
            )
        if not isinstance(self.planned, Integral) or not 4 <= self.planned <= MOST_UNITS:
            raise InputError(
                "--planned must be a whole number from 4 to 10^15: the units that the finished "
                "experiment will have, over all arms."
            )
        if self.looks is None:
            return
        if self.name == PREDICTIVE:
            raise InputError(
                "The predictive rule allows any number of looks. Leave --looks out, or add "
                "--rule obrien-fleming."
            )
        most = min(MOST_LOOKS, self.planned)
        if not isinstance(self.looks, Integral) or not 1 <= self.looks <= most:
            raise InputError(
                f"--looks must be a whole number from 1 to {most}. Leave it out to look as often "
                "as you like."
            )

    @property
    def alpha(self) -> float:
        """Each comparison's part of the error rate."""
        return ALPHA / self.comparisons

    @property
    def schedule(self) -> tuple[int, ...]:
        """The number of units at each look. It is empty when any look is allowed."""
        looks = self.looks or 0
        return tuple(-(-look * self.planned // looks) for look in range(1, looks + 1))

    def judged(self, units: int) -> int:
        """How many of these units the verdict may use.

        Stopping at the plan's size, and at its last look, keeps extra runs from being extra tests.
        """
        if self.looks:
            return max((size for size in self.schedule if size <= units), default=0)
        return min(units, self.planned)

    def bound(self, units: int) -> float:
        """The |z| that stops the experiment. Off the schedule, it is the one for any looks."""
        units, schedule = min(max(units, 1), self.planned), self.schedule
        if self.name == PREDICTIVE:
            return sequential.predictive_bound(units / self.planned, self.alpha)
        if units not in schedule:
            return sequential.continuous_bound(units / self.planned, self.alpha)
        fractions = tuple(size / self.planned for size in schedule)
        return sequential.spending_bounds(fractions, self.alpha)[schedule.index(units)]

    @property
    def final_level(self) -> float:
        """The p-value that a comparison must reach at the planned size."""
        return 2 * tail(self.bound(self.planned))
