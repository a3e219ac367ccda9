"""What kind of split was asked for."""

import math
import re
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted
from tabwitness.stats.arrays import Floats
from tabwitness.stats.resampling import SEED, require_seed

HELD_OUT = 0.15
_SECONDS = {
    spelling: size
    for size, spellings in {
        1: "s sec secs second seconds",
        60: "min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
        604800: "w week weeks",
    }.items()
    for spelling in spellings.split()
}
_MONTHS = {
    spelling: size
    for size, spellings in {
        1: "mo month months",
        3: "q quarter quarters",
        12: "y yr yrs year years",
    }.items()
    for spelling in spellings.split()
}
# Ten thousand years is longer than any time column, and safe to count in seconds.
_MOST_MONTHS = 120_000


@dataclass(frozen=True)
class Design:
    validation: float = HELD_OUT
    test: float = HELD_OUT
    folds: int | None = None
    gap: float = 0.0  # the embargo, in the times' own unit, or in months
    seed: int = SEED
    gap_in_months: bool = False

    def __post_init__(self) -> None:
        if not (self.test > 0 and self.validation >= 0 and self.test + self.validation < 1):
            raise InputError(
                "--test and --validation are proportions of the rows, such as 0.2. --test must be "
                "more than 0, and together they must leave some rows to train on."
            )
        if self.folds is not None and not (
            isinstance(self.folds, int | np.integer) and self.folds >= 2
        ):
            raise InputError(
                f"The number of folds must be an integer of at least 2, not {self.folds}."
            )
        require_seed(self.seed)

    def with_embargo(self, gap: str | float | None, *, has_dates: bool) -> "Design":
        if gap is None:
            return self
        size, in_months = embargo_size(gap, has_dates=has_dates)
        return replace(self, gap=size, gap_in_months=in_months)

    def embargoes_before(self, starts: Floats) -> Floats:
        """The embargo's length before each of these times. One in months begins at midnight."""
        if not self.gap_in_months or not self.gap:
            return np.full(len(starts), self.gap)
        days = starts.astype("datetime64[s]").astype("datetime64[D]")
        months = days.astype("datetime64[M]")
        earlier = months - np.timedelta64(int(self.gap), "M")
        last_days = (earlier + np.timedelta64(1, "M")) - np.timedelta64(1, "D")
        begins = np.minimum(earlier + (days - months), last_days)
        return np.asarray(starts - begins.astype("datetime64[s]").astype(np.float64))


def embargo_text(gap: timedelta) -> str:
    return f"{gap.total_seconds()}s"


def embargo_size(gap: str | float, *, has_dates: bool) -> tuple[float, bool]:
    """The size, and whether it is in months. Otherwise it is in seconds, or a plain number.

    >>> embargo_size("2 Days", has_dates=True), embargo_size("1 quarter", has_dates=True)
    ((172800.0, False), (3.0, True))
    """
    found = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?)\s*([a-z]*)", str(gap).strip().lower())
    if found and math.isfinite(size := float(found[1])):
        if has_dates and found[2] in _SECONDS:
            return size * _SECONDS[found[2]], False
        if has_dates and found[2] in _MONTHS and (size * _MONTHS[found[2]]).is_integer():
            return min(size * _MONTHS[found[2]], _MOST_MONTHS), True
        if not found[2] and not (has_dates and size):
            return size, False
    wanted = (
        "a length with its unit: 90s, 30min, 12h, 7d, 2w, or whole months as 3mo, 1q or 1y"
        if has_dates
        else "a plain number, 0 or more, since the time column holds plain numbers"
    )
    raise InputError(f"The embargo (--gap) {quoted(str(gap))} cannot be used. Pass {wanted}.")
