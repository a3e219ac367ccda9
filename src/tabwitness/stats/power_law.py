"""Error that falls as a power of the rows towards a floor, and all the laws that fit a curve.

A few points seldom tell a slow fall to a low floor from a quick fall to a high one. So every law
on a grid is weighted by its fit, and a forecast's interval is taken over those laws. The fit is to
the errors' square roots, whose noise hardly depends on their size and stays above zero at zero.
"""

from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats
from tabwitness.stats.resampling import Estimate

DRAWS = 4000
# A forecast is trusted up to this many times the largest size that was measured.
HORIZON = 10
# From a crawl to a little past 1, the rate at which a regression's variance falls.
_EXPONENTS = np.linspace(0.1, 1.3, 49)
# The share of today's error that more rows could remove. The grid is finer for flat curves.
_REMOVABLE = np.linspace(0, 1, 161) ** 2
# No real curve is exactly a power law. Past the last point, the fall is stretched by a factor with
# this spread in its logarithm, and the error wanders by this share with each doubling.
_STRETCH, _WANDER = 0.35, 0.02
# An error that this many doublings of the rows would not reach is taken to be out of reach.
_MOST_DOUBLINGS = 20.0


@dataclass(frozen=True)
class PowerLaw:
    """The error is `error` at `rows`, and what lies above `floor` falls as rows ** -exponent."""

    rows: float
    error: float
    exponent: float
    floor: float = 0.0

    def at(self, rows: float) -> float:
        return float(self.floor + (self.error - self.floor) * (rows / self.rows) ** -self.exponent)

    def rows_for(self, error: float) -> float:
        """Infinite at or below the floor."""
        if error <= self.floor:
            return np.inf
        ratio = (self.error - self.floor) / (error - self.floor)
        return float(self.rows * ratio ** (1 / self.exponent))


def rows_with_copies(rows: float, copies: int, worth: float) -> float:
    """The real rows that would teach as much, when each copy is worth `worth` of a row."""
    return rows * (1 + copies * worth)


def interval_of(value: float, draws: Floats) -> Estimate:
    """The middle 95% of the draws, which may be infinite, widened to hold the value."""
    low, high = np.quantile(draws, [0.025, 0.975], method="nearest")
    return Estimate(value, min(value, float(low)), max(value, float(high)))


@dataclass(frozen=True)
class Laws:
    """Power laws drawn in proportion to how well they fit. Each array has one entry a draw."""

    rows: float  # the largest size that was measured
    errors: Floats  # at that size
    exponents: Floats
    removable: Floats
    stretch: Floats
    wander: Floats
    misfit: float  # how many times its noise the best law lies from the points

    @classmethod
    def fit(
        cls, sizes: Floats, roots: Floats, noise: Floats, shared: float, random: np.random.Generator
    ) -> "Laws":
        """`roots` are the errors' square roots, at ascending sizes.

        They all share one error, with the standard deviation `shared`. `noise` is the covariance
        of what is left, and so of the curve's shape.
        """
        exponents, removable = (grid.ravel() for grid in np.meshgrid(_EXPONENTS, _REMOVABLE))
        falls = (sizes / sizes[-1]) ** -exponents[:, None]
        whiten = np.linalg.inv(np.linalg.cholesky(noise))
        shapes = np.sqrt(1 + removable[:, None] * (falls - 1)) @ whiten.T
        seen, precision = whiten @ roots, np.square(shapes).sum(axis=1)
        levels = shapes @ seen / precision
        distance = np.square(seen - levels[:, None] * shapes).sum(axis=1)
        # Points that no law passes through are noisier than they claim.
        excess = max(1.0, float(distance.min()) / max(len(sizes) - 3, 1))
        weights = np.exp((distance.min() - distance) / (2 * excess))
        at = random.choice(len(weights), DRAWS, p=weights / weights.sum())
        own, common, stretch, wander = random.normal(size=(4, DRAWS))
        # A forecast starts from the last point, so a law that misses it is that much less sure.
        start = np.hypot(shared, np.median(levels[at]) - roots[-1])
        drawn = levels[at] + own * np.sqrt(excess / precision[at]) + common * start
        return cls(
            float(sizes[-1]), np.square(np.maximum(drawn, 0)), exponents[at], removable[at],
            np.exp(_STRETCH * stretch), _WANDER * wander, float(np.sqrt(excess)),
        )  # fmt: skip

    def _relative(self, multiple: float | Floats) -> Floats:
        """Each draw's error as a share of its error at `rows`."""
        fall = 1 + self.removable * (multiple**-self.exponents - 1)
        doublings = np.log2(np.clip(multiple, 1, HORIZON))
        stretch = np.where(np.asarray(multiple) > 1, self.stretch, 1)
        return np.asarray(fall**stretch * np.exp(self.wander * doublings))

    def errors_at(self, rows: float | Floats) -> Floats:
        """At one size, or at a size for each draw. Infinitely many rows give the floor."""
        return self.errors * self._relative(rows / self.rows)

    def rows_for(self, errors: float | Floats) -> Floats:
        """The size at which each draw falls to that error, or infinity."""
        low = np.where(self.errors <= errors, -_MOST_DOUBLINGS, 0.0)
        high = low + _MOST_DOUBLINGS
        possible = self.errors * self._relative(2**high) <= errors
        for _ in range(16):
            middle = (low + high) / 2
            reached = self.errors * self._relative(2**middle) <= errors
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        return np.where(possible, self.rows * 2**high, np.inf)

    def central(self) -> PowerLaw:
        """The one law that keeps closest to the middle of them all, near and far."""
        multiples = np.array([1 / 8, 1 / 2, 2, 4, HORIZON, 100])[:, None]
        curves = np.sqrt(1 + self.removable * (multiples**-self.exponents - 1))
        at = np.square(curves - np.median(curves, axis=1, keepdims=True)).sum(axis=0).argmin()
        error = float(np.median(self.errors))
        floor = float(error * (1 - self.removable[at]))
        return PowerLaw(self.rows, error, float(self.exponents[at]), floor)
