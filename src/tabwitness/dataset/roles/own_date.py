"""Of several dates in a row, which is the row's own: not its subject's past, and not a sequel."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwitness.dataset.roles.ids import words_of
from tabwitness.dataset.roles.schedule import DAY
from tabwitness.dataset.screening.view import Column
from tabwitness.stats.arrays import Floats

_HISTORY = re.compile(r"birth|\b(?:dob|born|earliest|oldest|since|founded|built)\b")
_ELSEWHEN = re.compile(
    r"\b(?:first|last|latest|prev|previous|next|end|ended|until|due|death|paid"
    r"|(?:expir|matur|clos|updat|modif|cancel|resol|discharg|deliver|ship|settle)\w*)\b"
)
# A date that usually lies this far before all the others is a birth, or the like.
_LONG_AGO = 8 * 365 * DAY
# Rows this nearly in order were sorted by the date. Shuffled rows reach the lower figure by chance.
SORTED, _SHUFFLED = 0.9, 0.3
_FILLED = 0.9
# Two dates that differ by less than this share of their span put the rows in much the same order.
_SAME_TIME = 0.02


@dataclass(frozen=True)
class Dating:
    """One way to give each sampled row a time."""

    column: Column  # the first of those that it is read from
    times: Floats
    order: float  # from 0 for shuffled rows to 1 for sorted ones
    distinct: int

    @classmethod
    def of(cls, column: Column, times: Floats) -> "Dating":
        known = times[~np.isnan(times)]
        steps = np.sign(np.diff(known))
        order = abs(steps.sum()) / max(np.count_nonzero(steps), 1) * len(known) / len(times)
        return cls(column, times, round(float(order), 1), len(np.unique(known)))

    @cached_property
    def is_filled(self) -> bool:
        return bool(np.mean(~np.isnan(self.times)) >= _FILLED)

    @property
    def is_history(self) -> bool:
        """A date of birth is the row's own only in a register that is kept in its order."""
        return self._is_named(_HISTORY) and self.order < SORTED

    def rank_among(self, datings: list["Dating"]) -> tuple[float, ...]:
        """The evidence that it is the row's own date, weightiest first."""
        earlier = (dating for dating in datings if dating.is_filled and self._is_sequel_of(dating))
        return (
            self.column.declared.known_at != "after",
            self.order if self.order > _SHUFFLED else 0,
            self.is_filled,
            not self._is_named(_ELSEWHEN),
            not self._is_long_before(datings),
            all(dating._is_long_before(datings) for dating in earlier),
            self.distinct,
        )

    def rivals(self, taken: "Dating") -> bool:
        """Whether it could be the time column as well, and would put the rows in another order."""
        if not self.is_filled or self.column.declared.known_at == "after":
            return False
        lags, known = self._lags_after(taken), taken.times[~np.isnan(taken.times)]
        differs = len(lags) and np.mean(np.abs(lags - np.median(lags))) > _SAME_TIME * np.ptp(known)
        return bool(differs) and (taken.order < SORTED or self.order >= SORTED)

    def _is_named(self, words: re.Pattern[str]) -> bool:
        return bool(words.search(" ".join(words_of(self.column.name))))

    def _lags_after(self, other: "Dating") -> Floats:
        lags = self.times - other.times
        return lags[~np.isnan(lags)]

    def _is_long_before(self, datings: list["Dating"]) -> bool:
        others = [dating for dating in datings if dating is not self and dating.is_filled]
        return bool(others) and all(
            np.mean(dating._lags_after(self) > _LONG_AGO) > 0.5 for dating in others
        )

    def _is_sequel_of(self, other: "Dating") -> bool:
        """As a delivery is of an order. A time is no sequel of its own day or month."""
        lags = self._lags_after(other)
        later = len(lags) and np.mean(lags >= 0) >= _FILLED and lags.mean() > 0
        return bool(later) and 2 * other.distinct >= self.distinct
