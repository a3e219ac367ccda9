"""The forest autoencoder as a scikit-learn transformer. Importing this loads scikit-learn."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from tabwitness.embedding.forest import TREES
from tabwitness.embedding.model import Cells, ForestEncoder, Model
from tabwitness.embedding.quality import Losses, Quality, measure
from tabwitness.errors import InputError
from tabwitness.models.series import columns_of, series_of
from tabwitness.phrasing import quoted, suggestion
from tabwitness.stats.arrays import Floats

# The eigenproblem has up to 20 rows and columns for each tree.
MOST_TREES = 500


class ForestAutoencoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Encodes rows of numbers, dates, categories and missing values as points, and decodes them.

    Takes a Polars or pandas frame, or an array. Text columns are categories, and `categorical`
    adds number columns to those, by name or place. Every column is used, and `y` never is. It is
    fitted on at most 5,000 rows, and keeps them in order to decode.

    >>> pets = pl.DataFrame({"kind": ["cat", "dog"] * 50, "kg": [4, 30, 5, 28] * 25})
    >>> coder = ForestAutoencoder(n_estimators=20).fit(pets)
    >>> coder.inverse_transform(coder.transform(pets.head(2))).rows()
    [('cat', 4), ('dog', 30)]
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_estimators: int = TREES,
        categorical: str | int | Sequence[str | int] | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_components = n_components
        self.n_estimators = n_estimators
        self.categorical = categorical
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any = None) -> "ForestAutoencoder":
        if self.n_components < 1 or not 1 <= self.n_estimators <= MOST_TREES:
            raise InputError(
                f"n_components must be 1 or more, and n_estimators from 1 to {MOST_TREES}."
            )
        columns = self._columns(X, reset=True)
        if len(columns[0]) < 2:
            raise InputError("Nothing can be learnt from 1 sample. Give more rows.")
        places = range(len(columns))
        self.names_ = list(getattr(self, "feature_names_in_", [f"x{at}" for at in places]))
        given = () if self.categorical is None else self.categorical
        self.categorical_ = [given] if isinstance(given, str | int) else list(given)
        if unknown := [name for name in self.categorical_ if name not in (*self.names_, *places)]:
            name = str(unknown[0])
            raise InputError(f"There is no column {quoted(name)}. {suggestion(name, self.names_)}")
        self.types_ = (
            X.dtypes if isinstance(X, pl.DataFrame) else [column.dtype for column in columns]
        )
        self.numeric_ = {at for at in places if self.types_[at].is_numeric()}
        self.library_ = "pandas" if hasattr(X, "iloc") else ""
        if isinstance(X, pl.DataFrame):
            self.library_ = "polars"
        self.headers_ = list(X.columns) if self.library_ else None
        self.model_ = Model.fit(
            self._cells(columns), "forest", self.n_components, self.random_state, self.n_estimators
        )
        assert isinstance(self.model_.encoder, ForestEncoder)
        self.eigenvalues_ = self.model_.encoder.spectrum.values
        return self

    def transform(self, X: Any) -> Floats:
        """A category that was not seen in training counts as a rare one, or else as missing."""
        cells = self._read(X)
        return self.model_.encode(cells)

    def inverse_transform(self, X: Any) -> Any:
        """The same kind of table as it was fitted on. A rare category is decoded as missing."""
        check_is_fitted(self)
        points = check_array(X, dtype=np.float64)
        if points.shape[1] != len(self.eigenvalues_):
            raise InputError(f"Give points of {len(self.eigenvalues_)} dimensions.")
        decoded = self.model_.decoder.decode(points)
        columns = self.model_.coding.decode(decoded)
        for at in self.numeric_:
            if columns[at].dtype == pl.String:
                columns[at] = columns[at].cast(pl.Float64).cast(self.types_[at], strict=False)
        if self.library_ == "polars":
            typed = (column.cast(dtype) for column, dtype in zip(columns, self.types_, strict=True))
            return pl.DataFrame(dict(zip(self.names_, typed, strict=True)))
        arrays = [column.to_numpy() for column in columns]
        if self.library_ == "pandas":
            frame = import_module("pandas").DataFrame(dict(enumerate(arrays)))
            return frame.set_axis(self.headers_, axis=1)
        return np.column_stack(arrays)

    def reconstruction(self, X: Any) -> Quality:
        """How much of each column comes back, with intervals. Give rows it was not fitted on."""
        cells = self._read(X)
        return measure(self.model_, cells)

    def score(self, X: Any, y: Any = None) -> float:
        """The share of a column that comes back, on average."""
        cells, model = self._read(X), self.model_
        decoded = model.decoder.decode(model.encode(cells))
        return Losses.of(model.coding, model.coding.codes(cells), decoded).recovered()

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        return np.array([f"z{at + 1}" for at in range(len(self.eigenvalues_))], dtype=object)

    def _read(self, X: Any) -> Cells:
        check_is_fitted(self)
        return self._cells(self._columns(X, reset=False))

    def _columns(self, X: Any, reset: bool) -> list[pl.Series]:
        if not hasattr(X, "columns"):
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            array = X.astype(np.float64) if X.dtype.kind in "biu" else X
            columns = [series_of(column) for column in array.T]
            if X.dtype.kind == "U":  # NumPy writes a missing value among texts as a word
                columns = [column.replace(["nan", "<NA>", "NaT"], None) for column in columns]
            untyped = [True] * len(columns)
        elif len(X) and len(X.columns):
            validate_data(self, X, reset=reset, skip_check_array=True)
            columns = columns_of(X)
            dtypes = [*map(str, X.dtypes)] if hasattr(X, "iloc") else [""] * len(columns)
            untyped = [dtype == "object" for dtype in dtypes]
            for at in np.flatnonzero(np.array(dtypes) == "category").tolist():
                columns[at] = columns[at].cast(pl.String)
        else:
            raise InputError("The table is empty.")
        for at, column in enumerate(columns):
            if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
                held = quoted(str(column.dtype))
                raise InputError(f"Column {at + 1} holds {held}. Give numbers, dates or text.")
            # A column of Python objects holds numbers if all its cells read as numbers.
            if column.dtype == pl.String and untyped[at] and (reset or at in self.numeric_):
                numbers = column.cast(pl.Float64, strict=False).fill_nan(None)
                columns[at] = numbers if numbers.count() == column.count() else column
        return columns

    def _cells(self, columns: list[pl.Series]) -> Cells:
        cells = dict(zip(self.names_, columns, strict=True))
        for at, (name, column) in enumerate(cells.items()):
            # Through floats, so that 2 and 2.0 are one level.
            if column.dtype.is_numeric() and {at, name} & set(self.categorical_):
                cells[name] = column.cast(pl.Float64).cast(pl.String)
        return cells
