"""Arrays and tables, as an augmentation function and an estimator take them.

Unlike a table, arrays become a prediction problem as they are.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.models.features import Features, encode
from tabwitness.models.series import dependence_of, filled_column
from tabwitness.models.target import Target, UnusableTarget
from tabwitness.phrasing import listing, quoted
from tabwitness.planning.learning_curve.curve import Learner, Problem, in_random_order
from tabwitness.planning.learning_curve.reading import pose, quick_learner
from tabwitness.scan.sample import SAMPLE_ROWS
from tabwitness.stats.arrays import LARGEST, Floats, Ints


class Material(ABC):
    """Real rows. Copies are stacked below them, a round at a time and in the same order."""

    @abstractmethod
    def fresh(self) -> Any:
        """The rows as the user's function takes them. It may change them in place."""

    @abstractmethod
    def stack(self, copies: Sequence[Any]) -> tuple[Features, Callable[[Ints], Any]]:
        """For the reference model, and a way to pick rows for the user's estimator."""

    def with_copies(
        self, copies: Sequence[Any], target: Target, estimator: Any
    ) -> tuple[Features, Learner]:
        features, pick = self.stack(copies)
        target = replace(target, values=np.tile(target.values, len(copies) + 1))
        if estimator is None:
            return features, quick_learner(features, target)

        def learn(train: Ints, test: Ints) -> Floats:
            from sklearn.base import clone

            truth = target.values[train]
            if truth.min() == truth.max():  # many classifiers refuse a single class
                return np.tile(target.outcomes(train[:1]), (len(test), 1))
            model = clone(estimator, safe=False)
            model.fit(pick(train), truth.astype(np.int64) if target.classes else truth)
            predicted = np.asarray(model.predict(pick(test)), np.float64).ravel()
            if not np.isfinite(predicted).all() or (target.classes and (predicted % 1).any()):
                kind = "a classifier" if target.classes else "a regressor with finite predictions"
                raise InputError(f"For this target, the estimator must be {kind}.")
            return replace(target, values=predicted).outcomes(np.arange(len(test)))

        return features, learn


def numbers_of(values: Any, what: str) -> Floats:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be an array of numbers, with rows of one shape.") from None


@dataclass(frozen=True)
class Arrays(Material):
    rows: Any  # of any shape and numeric type, as they were given

    def fresh(self) -> Any:
        return self.rows.copy()

    def stack(self, copies: Sequence[Any]) -> tuple[Features, Callable[[Ints], Any]]:
        parts = [numbers_of(rows, "The function's result") for rows in (self.rows, *copies)]
        for part in parts:
            if part.shape != self.rows.shape:
                raise InputError(
                    f"The function must return one copy of each row, in the shape "
                    f"{self.rows.shape}, and it returned the shape {part.shape}."
                )
        width = math.prod(self.rows.shape[1:])
        matrix = np.concatenate(parts).reshape(-1, width)
        matrix[~(np.abs(matrix) < LARGEST)] = np.nan
        return Features(("",) * width, matrix, np.zeros(width, bool)), matrix.__getitem__


@dataclass(frozen=True)
class Frames(Material):
    cells: dict[str, pl.Series]
    usable: tuple[str, ...]
    as_pandas: bool

    def _frame(self, cells: dict[str, pl.Series]) -> Any:
        frame = pl.DataFrame(cells)
        return frame.to_pandas() if self.as_pandas else frame

    def fresh(self) -> Any:
        return self._frame({name: cell.clone() for name, cell in self.cells.items()})

    def stack(self, copies: Sequence[Any]) -> tuple[Features, Callable[[Ints], Any]]:
        frames = [self._checked(copy) for copy in copies]
        cells = {
            name: _joined(name, [self.cells[name], *(frame.get_column(name) for frame in frames)])
            for name in self.usable
        }

        def pick(rows: Ints) -> Any:
            return self._frame({name: cell.gather(rows) for name, cell in cells.items()})

        return encode(cells, len(cells[self.usable[0]])), pick

    def _checked(self, copy: Any) -> pl.DataFrame:
        if not hasattr(copy, "columns"):
            raise InputError(f"The function must return a table, and not {type(copy).__name__}.")
        frame, rows = pl.DataFrame(copy), len(self.cells[self.usable[0]])
        if lost := [quoted(name) for name in self.usable if name not in frame.columns]:
            raise InputError(f"The function must keep the columns, and it lost {listing(lost)}.")
        if frame.height != rows:
            raise InputError(
                f"The function must return one copy of each row, in order: {rows:,} rows, and "
                f"not {frame.height:,}."
            )
        return frame


def _joined(name: str, parts: list[pl.Series]) -> pl.Series:
    """Noise turns whole numbers into decimals, which must not be rounded back."""
    kinds = {part.dtype for part in parts}
    kind = pl.Float64() if len(kinds) > 1 and parts[0].dtype.is_numeric() else parts[0].dtype
    try:
        return pl.concat([part.cast(kind) for part in parts])
    except pl.exceptions.PolarsError:
        raise InputError(f"The function must keep the type of {quoted(name)}.") from None


def pose_arrays(
    data: Any, target: Any, group: Any, time: Any, random: np.random.Generator
) -> tuple[Problem, Arrays]:
    numbers = numbers_of(data, "With an array as the target, the data")
    if numbers.ndim < 2 or not numbers.size:
        raise InputError("The data must have at least one row and two dimensions, rows first.")
    count = len(numbers)
    labels = filled_column(target, "target", count)
    ties = dependence_of(count, group=group, time=time)
    rows = np.arange(count)
    if count > SAMPLE_ROWS:
        rows = np.sort(in_random_order(rows, ties, random)[:SAMPLE_ROWS])
    try:
        outcome = Target.of(labels.gather(rows))
    except UnusableTarget as why:
        raise InputError(str(why)) from None
    return pose(outcome, ties.take(rows), np.ones(len(rows))), Arrays(np.asarray(data)[rows])
