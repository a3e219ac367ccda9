"""The folds of `split`, for scikit-learn."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, ClassVar
from warnings import warn

import numpy as np
import polars as pl
from scipy.sparse import issparse
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length

from tabwitness.checks.context import AuditContext
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.models.series import series_of
from tabwitness.scan.hashing import hash_groups
from tabwitness.scan.typed import as_floats
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import Place, assign
from tabwitness.splitting.design import Design, embargo_text
from tabwitness.splitting.duplicates import find_duplicates, pairs_of
from tabwitness.splitting.findings import review
from tabwitness.splitting.parts import list_parts
from tabwitness.splitting.piecewise import HashColumn
from tabwitness.splitting.strata import Outcome
from tabwitness.splitting.ties import Ties
from tabwitness.splitting.validation import require_sound
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import SEED


class Splitter(BaseCrossValidator):  # type: ignore[misc]
    """Cross-validation folds that keep groups and duplicates together, and can follow time.

    Use it wherever scikit-learn takes `cv`. It reads no passport and infers no entity, so pass
    `groups` to `split`. With both groups and times, rows that would put a group on both sides are
    in neither set.

    Parameters
    ----------
    n_splits : int
        The number of folds.
    time : str or array-like, optional
        The name of a column of X, or a date or number for every row. Each fold then tests one
        period and trains on the earlier ones. Inside another cross-validation, use a name.
    gap : str, float or timedelta, optional
        The embargo before each test period, such as "7d", or a number if the times are numbers.
    stratify : bool
        Whether to stratify by `y`.
    copies : bool
        Whether to keep duplicate rows of X together. A sparse X is not searched.
    seed : int
        The random seed.

    Examples
    --------
    >>> folds = Splitter(2, time=[1, 2, 3, 4, 5, 6]).split(np.eye(6))
    >>> [(train.tolist(), test.tolist()) for train, test in folds]
    [([0, 1], [2, 3]), ([0, 1, 2, 3], [4, 5])]
    """

    # With metadata routing on, this is how a splitter asks for the groups.
    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        n_splits: int = 5,
        *,
        time: Any = None,
        gap: str | float | timedelta | None = None,
        stratify: bool = True,
        copies: bool = True,
        seed: int = SEED,
    ) -> None:
        Design(folds=n_splits, seed=seed)  # bad values are refused now, and not during a search
        if gap is not None and time is None:
            raise InputError("An embargo (gap=) needs a split by time. Pass the times as time=.")
        self.n_splits, self.time, self.gap = n_splits, time, gap
        self.stratify, self.copies, self.seed = stratify, copies, seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Each fold's training and test rows. Raises InputError if either would be empty."""
        check_consistent_length(X, y, groups)
        rows = X.shape[0] if hasattr(X, "shape") else len(X)
        single = y is not None and np.shape(y)[1:] in ((), (1,))
        outcome = Outcome.of("y", [_labels(y, "y")]) if single and self.stratify else None
        named: dict[str, HashColumn] = {}
        if groups is not None:
            named["group"] = hash_groups(_labels(groups, "group"))
        times, has_dates = self._times(X, rows)
        gap = embargo_text(self.gap) if isinstance(self.gap, timedelta) else self.gap
        pairs = _copies(X) if self.copies and not issparse(X) else np.empty((2, 0), np.int64)
        ties = Ties(rows, outcome, named, pairs, times)
        design = Design(folds=self.n_splits, seed=self.seed).with_embargo(gap, has_dates=has_dates)
        rounds = assign(ties, design)
        assigned = Assigned.of(ties, rounds)
        require_sound(assigned, design)
        for notice in review(assigned, design, [*list_parts(assigned, design, str)]):
            if notice.check in ("rare-class", "no-time"):
                warn(notice.message, stacklevel=2)
        for places in rounds:
            yield np.flatnonzero(places == Place.TRAIN), np.flatnonzero(places == Place.TEST)

    def _times(self, X: Any, rows: int) -> tuple[Floats | None, bool]:
        if self.time is None:
            return None, False
        if isinstance(self.time, str):
            dataset = load_dataset(TableSource.of(_table(X), None), {}, {"time": self.time})
            times, clock = dataset.row_keys.whole("times"), dataset.screening.plan.clock
            has_dates = clock is not None and clock.kind != "number"
        else:
            cells = series_of(self.time)
            if not (cells.dtype.is_numeric() or cells.dtype.is_temporal()):
                raise InputError("The times are neither dates nor numbers. Convert them first.")
            if cells.dtype == pl.Duration:
                cells = cells.to_physical().cast(pl.Datetime("us"))
            times, has_dates = as_floats(cells), cells.dtype in (pl.Date, pl.Datetime, pl.Time)
        if len(times) != rows:
            raise InputError(
                f"There are {len(times):,} times for {rows:,} rows. Pass one for each row or, "
                "inside another cross-validation, the name of a column of X."
            )
        return times, has_dates


def _labels(values: Any, name: str) -> pl.Series:
    cells = series_of(values)
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        raise InputError(f"Each row's {name} must be one number, date or text. Convert it first.")
    return cells


def _table(X: Any) -> Any:
    if hasattr(X, "columns"):
        return X
    array = np.asarray(X, dtype=object if isinstance(X, list) else None)
    columns = array.reshape(len(array), -1).T
    return pl.DataFrame({f"column_{at}": series_of(column) for at, column in enumerate(columns, 1)})


def _copies(X: Any) -> Ints:
    context = AuditContext.of(load_dataset(TableSource.of(_table(X), None), {}))
    return pairs_of(find_duplicates(context))
