"""`impute` as a scikit-learn transformer. Importing this loads scikit-learn."""

import warnings
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from sklearn import get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from tabwitness.errors import InputError
from tabwitness.imputation.fitting import fill_grid, fit_fillers
from tabwitness.imputation.grid import Grid, Shape, sampled_rows, usable_times
from tabwitness.imputation.layout import SPARSE, Column, levels_of
from tabwitness.imputation.nominal import is_nominal
from tabwitness.imputation.search import Settings
from tabwitness.imputation.selection import AIMS, Aim
from tabwitness.imputation.store import FIT_ROWS
from tabwitness.in_memory.frames import is_pandas, with_cells
from tabwitness.models.series import columns_of, series_of
from tabwitness.phrasing import listing, quoted, suggestion
from tabwitness.scan.hashing import hash_cells
from tabwitness.scan.typed import as_floats, finite
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import SEED


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Impute each column with the method that does best on held-out cells. `y` is never used.

    It takes an array of numbers, or a Polars or pandas frame, and keeps every column. Text columns
    are categories, and so are numbers whose name or values show that they are labels.

    Parameters
    ----------
    aim
        "accuracy" minimises the error. "distribution" draws values that preserve the variance.
    categorical
        Further columns to treat as categories, by name or position.
    time, group
        The columns, by name or position, that order the rows. They turn on interpolation.
    forecast
        Whether to use only earlier rows.
    fill_sparse
        Whether to impute columns that are at least 80% missing in training. By default they keep
        their missing values, with a warning.
    random_state
        The seed for holding out cells and for the draws.

    Attributes
    ----------
    leagues_
        For each column, the held-out score of every method.

    Examples
    --------
    >>> rows = [[x, 2.0 * x] for x in range(40)]
    >>> Imputer().fit(rows).transform([[10, np.nan]]).round().tolist()
    [[10.0, 20.0]]
    """

    _container: str | None = None  # what `set_output` asked for

    def __init__(
        self,
        aim: Aim = "accuracy",
        *,
        categorical: str | int | Sequence[str | int] | None = None,
        time: str | int | None = None,
        group: str | int | None = None,
        forecast: bool = False,
        fill_sparse: bool = False,
        random_state: int = SEED,
    ) -> None:
        self.aim = aim
        self.categorical = categorical
        self.time = time
        self.group = group
        self.forecast = forecast
        self.fill_sparse = fill_sparse
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any = None) -> "Imputer":
        if self.aim not in AIMS:
            raise InputError('aim must be "accuracy" or "distribution".')
        if not isinstance(self.random_state, int | np.integer) or self.random_state < 0:
            raise InputError("random_state must be a whole number, 0 or more.")
        cells = self._read(X, reset=True)
        names = [str(name) for name in self.get_feature_names_out()]
        self.time_, self.group_ = (self._place(label, names) for label in (self.time, self.group))
        given = [] if self.categorical is None else self.categorical
        named = {
            self._place(label, names)
            for label in ([given] if isinstance(given, str | int) else given)
        }
        named |= {
            at for at, dtype in enumerate(getattr(X, "dtypes", ())) if str(dtype) == "category"
        }
        self.columns_ = [
            self._column(names[at], cell, at in named, at in (self.time_, self.group_))
            for at, cell in enumerate(cells)
        ]
        if flagged := [quoted(column.name) for column in self.columns_ if column.flagged]:
            message = (
                f"There are too few observed values to impute {listing(flagged)}, so the missing "
                "values stay."
            )
            warnings.warn(message, stacklevel=2)
        self.shape_ = Shape(
            tuple(len(column.levels) for column in self.columns_),
            ordered=self.time_ is not None or self.group_ is not None,
            grouped=self.group_ is not None,
            calendar=self.time_ is not None and cells[self.time_].dtype.is_temporal(),
            forecast=self.forecast,
        )
        grid, _ = self._grid(cells)
        grid = grid.take(sampled_rows(len(grid), FIT_ROWS, self.shape_.ordered))
        kinds = range(len(self.shape_.kinds))
        wanted = {
            at: kinds
            for at, column in enumerate(self.columns_)
            if not column.left and len(grid.known(at))
        }
        self.rules_ = Settings(self.aim, 1, self.random_state)
        self.fillers_ = fit_fillers(grid, self.columns_, wanted, self.rules_)
        self.leagues_ = {
            names[filler.column]: [
                won.league for won in filler.chosen_methods.values() if won.league
            ]
            for filler in self.fillers_
        }
        return self

    def set_output(self, *, transform: str | None = None) -> "Imputer":
        """With "pandas" or "polars", a frame's columns keep their dtypes."""
        super().set_output(transform=transform)
        self._container = transform or self._container
        return self

    def __sklearn_clone__(self) -> "Imputer":
        return type(self)(**deepcopy(self.get_params())).set_output(transform=self._container)

    def transform(self, X: Any) -> Any:
        """An array of floats, or of objects if a column holds text or dates; see `set_output`."""
        check_is_fitted(self)
        cells = self._read(X, reset=False)
        grid, order = self._grid(cells)
        filled = fill_grid(grid, self.fillers_, np.ones(len(grid), bool), self.rules_, 0)
        places, fills = np.argsort(order), {}
        for at in (filler.column for filler in self.fillers_):
            column, missing = self.columns_[at], grid.missing[places, at]
            values = column.decode(np.where(missing, filled[places, at], np.nan))
            if values.dtype.is_float() and column.levels and _is_number(cells[at]):
                values = values.cast(cells[at].dtype)  # codes are learnt as floats
            if values.count():
                fills[at] = values, values.is_not_null()
        container = self._container or get_config()["transform_output"]
        if container != "default" and (is_pandas(X) or isinstance(X, pl.DataFrame)):
            frame = with_cells(X, fills)
            if is_pandas(frame) == (container == "pandas"):
                return frame
            return pl.from_pandas(frame) if is_pandas(frame) else frame.to_pandas()
        texts = any(column.levels and isinstance(column.levels[0], str) for column in self.columns_)
        plain = not texts and all(_is_number(column) or not column.count() for column in cells)
        out = np.empty(filled.shape, np.float64 if plain else object)
        for at, own in enumerate(cells):
            fractional = plain or own.dtype.is_float()
            out[:, at] = own.cast(pl.Float64).to_numpy() if fractional else own.to_list()
            if _is_number(own):
                out[own.is_null().to_numpy(), at] = np.nan
        for at, (values, where) in fills.items():
            out[where.to_numpy(), at] = values.drop_nulls().to_list()
        return out

    def _read(self, X: Any, reset: bool) -> list[pl.Series]:
        if hasattr(X, "columns") and len(X) and len(X.columns):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return columns_of(X)
        array = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        return [series_of(np.array(cells)) for cells in array.T]

    def _place(self, column: str | int | None, names: list[str]) -> int | None:
        if column is not None and column not in (*names, *range(len(names))):
            raise InputError(
                f"X has no column {quoted(str(column))}. {suggestion(str(column), names)}"
            )
        return names.index(column) if isinstance(column, str) else column

    def _column(self, name: str, cells: pl.Series, categorical: bool, orders: bool) -> Column:
        column = Column(name, whole=cells.dtype.is_integer())
        if (
            orders
            or cells.dtype.is_temporal()
            or cells.dtype.is_nested()
            or cells.dtype == pl.Binary
        ):
            return replace(column, informs=False, left="role")
        if not cells.count():
            return replace(column, informs=False, left="empty", flagged=True)
        if categorical or not cells.dtype.is_numeric() or is_nominal(name, _known(cells)):
            known = cells.drop_nulls().cast(pl.Float64 if _is_number(cells) else pl.String)
            column = replace(column, levels=levels_of(Counter(known.to_list())))
            if not column.levels:
                # A pipeline expects numbers to be filled, so these get the warning.
                unfilled = _is_number(cells) and cells.has_nulls()
                return replace(column, informs=False, left="text", flagged=unfilled)
        sparse = cells.null_count() >= SPARSE * len(cells) and not self.fill_sparse
        return replace(column, left="sparse", flagged=True) if sparse else column

    def _grid(self, cells: list[pl.Series]) -> tuple[Grid, Ints]:
        rows = len(cells[0])
        encoded = [
            column.encode(cell) if column.informs else np.zeros(rows)
            for column, cell in zip(self.columns_, cells, strict=True)
        ]
        times, groups = np.arange(rows, dtype=np.float64), np.zeros(rows, np.uint64)
        if self.time_ is not None:
            if not (cells[self.time_].dtype.is_temporal() or _is_number(cells[self.time_])):
                raise InputError("The time column must hold dates or numbers. Convert it first.")
            times = usable_times(as_floats(cells[self.time_]))
        if self.group_ is not None:
            if cells[self.group_].dtype.is_nested():
                raise InputError("The group column holds nested values. Choose another column.")
            groups = hash_cells(cells[self.group_])
            times = np.where(cells[self.group_].is_null().to_numpy(), np.nan, times)
        order = np.lexsort((times, groups))
        values = np.column_stack(encoded)[order]
        return Grid.of(self.shape_, values, times[order], groups[order], np.arange(rows)), order


def _known(cells: pl.Series) -> Floats:
    return finite(cells.cast(pl.Float64).to_numpy())


def _is_number(cells: pl.Series) -> bool:
    return cells.dtype.is_numeric() or cells.dtype == pl.Boolean
