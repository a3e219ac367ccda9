"""How well a second cluster passes for the first in another unit, and the level that follows."""

import math
from dataclasses import dataclass

from tabwitness.levels import Level

# Fewer rows have no spread to compare. With more, it is within this ratio of the main cluster's,
# give or take a standard error.
SHAPED_ROWS, _LIKE_SPREAD = 8, 1.8
# The standard error of a median, in those of a mean.
_MEDIAN_ERROR = 1.25
# Converted, the centres may differ by so many standard deviations, and by so much of the distance
# between the clusters. The floor allows for rounding.
_FIT_SDS, _FIT_SHARE, _FIT_FLOOR = 0.5, 0.03, 0.01
_CLOSE_SDS, _CLOSE_SHARE = 0.3, 0.05
# A long tail has no valley. The peak must stand so many standard errors above it, and the valley
# hold at most this share of the peak's rows.
_VALLEY_ERRORS, _VALLEY_SHARE = 2.5, 0.75
_DEEP_ERRORS, _DEEP_SHARE = 3, 0.3
# An empty range of this many standard deviations is a valley however few rows lie beyond it.
_GULF_SDS = 10
_FEWEST_AT_PEAK, _FEWEST_SURE = 3, 5
# Two real groups can have any ratio, so an even split must match closely, and stays a question.
_MINORITY = 0.3


@dataclass(frozen=True)
class SecondCluster:
    """Lengths are in logs."""

    rows: int
    share: float
    sd: float  # of the main cluster
    distance: float  # between the clusters
    miss: float  # between their centres, after converting
    spread_ratio: float  # likewise
    peak: int  # rows at its centre
    valley: int  # rows in as wide a range halfway to the main cluster

    @property
    def level(self) -> Level | None:
        error = _MEDIAN_ERROR * self.sd / math.sqrt(self.rows)
        rise, noise = self.peak - self.valley, math.sqrt(self.peak + self.valley)
        room = min(_FIT_SDS * self.sd, _FIT_SHARE * self.distance + _FIT_FLOOR)
        fits = self.miss <= room + 2 * error
        close = self.miss <= min(_CLOSE_SDS * self.sd + error, _CLOSE_SHARE * self.distance)
        leeway = _LIKE_SPREAD * math.exp(1 / math.sqrt(self.rows))
        alike = self.rows < SHAPED_ROWS or 1 / leeway < self.spread_ratio < leeway
        peaked = self.peak >= _FEWEST_AT_PEAK and self.valley <= _VALLEY_SHARE * self.peak
        gulf = not self.valley and self.distance >= _GULF_SDS * self.sd
        apart = gulf or rise >= _VALLEY_ERRORS * noise
        deep = rise + 1 >= _DEEP_ERRORS * noise and self.valley <= _DEEP_SHARE * self.peak
        minority = self.rows >= _FEWEST_SURE and self.share <= _MINORITY
        plausible = fits and alike and peaked and apart
        verdicts = {
            Level.WARNING: plausible and close and deep and minority,
            Level.QUESTION: plausible and (close or self.share <= _MINORITY),
        }
        return next((level for level, holds in verdicts.items() if holds), None)
