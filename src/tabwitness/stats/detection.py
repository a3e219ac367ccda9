"""A significance test seen as a classifier that tells real effects from none."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from tabwitness.stats.student import student_quantile, tail

_NORMAL = NormalDist()
# Past these, Student's law is the normal one and power is 1, and SciPy's series grow slow.
_MOST_DOF, _MOST_SIGNAL = 1e7, 1e4


@dataclass(frozen=True)
class Detector:
    """A test of an effect that is `signal` standard errors large, in the direction planned for."""

    signal: float
    sides: int

    @property
    def auc(self) -> float:
        """The chance that a real effect gets a smaller p-value than no effect does.

        >>> round(Detector(2.8, 1).auc, 3), round(Detector(2.8, 2).auc, 3)
        (0.976, 0.953)
        """
        area = tail(-self.signal / math.sqrt(2))
        return area if self.sides == 1 else area**2 + (1 - area) ** 2

    def power(self, alpha: float) -> float:
        """As a function of `alpha`, this is the ROC curve."""
        return sum(self._tails(alpha))

    def student_power(self, alpha: float, dof: float) -> float:
        """The power when the standard error is itself estimated."""
        from scipy.special import nctdtr

        dof, signal = min(dof, _MOST_DOF), min(self.signal, _MOST_SIGNAL)
        bar = student_quantile(dof, 2 * alpha / self.sides)
        # SciPy gives NaN for a tail that is too small to compute.
        missed, wrong = (
            0.0 if math.isnan(tail) else float(tail) for tail in nctdtr(dof, signal, [bar, -bar])
        )
        return min(1.0, 1 - missed + wrong * (self.sides == 2))

    def wrong_sign(self, alpha: float) -> float:
        """The share of significant estimates that point the wrong way."""
        return self._tails(alpha)[1] / self.power(alpha)

    def exaggeration(self, alpha: float) -> float:
        """The mean size of a significant estimate, over the true effect."""
        bar, (right, wrong) = self._bar(alpha), self._tails(alpha)
        edges = _NORMAL.pdf(bar - self.signal) + _NORMAL.pdf(bar + self.signal) * (self.sides == 2)
        return (right - wrong + edges / self.signal) / (right + wrong)

    def _bar(self, alpha: float) -> float:
        return -_NORMAL.inv_cdf(alpha / self.sides)

    def _tails(self, alpha: float) -> tuple[float, float]:
        bar = self._bar(alpha)
        return tail(bar - self.signal), tail(bar + self.signal) * (self.sides == 2)


def precision(prior: float, power: float, alpha: float) -> float:
    """The share of alarms that are real, if the share `prior` of the effects tested are.

    >>> round(precision(0.1, 0.8, 0.05), 2)
    0.64
    """
    return prior * power / (prior * power + (1 - prior) * alpha)
