"""How many rows of a rare class a random sample holds."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

# More rows than any table has, and few enough to count exactly in floating point.
MOST_ROWS = 10**15


@dataclass(frozen=True)
class Rarity:
    share: float
    population: int | None = None  # the rows that are drawn from, if they can run out

    def _count(self, rows: int) -> Any:
        from scipy import stats

        if self.population is None:
            return stats.binom(rows, self.share)
        return stats.hypergeom(self.population, round(self.share * self.population), rows)

    def chance_of_fewer(self, wanted: int, rows: int) -> float:
        """
        >>> round(Rarity(0.0072).chance_of_fewer(1, rows=128), 3)
        0.397
        """
        return float(self._count(rows).cdf(wanted - 1))

    def usual_counts(self, rows: int) -> tuple[int, int]:
        """The count lies between these in at least 95% of samples."""
        counts = range(rows + 1)
        low, high = (
            bisect_left(counts, tail, key=lambda count: self.chance_of_fewer(count + 1, rows))
            for tail in (0.025, 0.975)
        )
        return low, high

    def rows_to_see(self, wanted: int, chance: float) -> int:
        """The fewest rows that hold `wanted` of the class with that chance."""
        sizes = range(wanted, (self.population or MOST_ROWS) + 1)
        return wanted + bisect_left(
            sizes, True, key=lambda rows: self.chance_of_fewer(wanted, rows) <= 1 - chance
        )
