"""The user's own model in place of the reference model, on their columns or on our encoding."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.models.encoder import level_codes
from tabwitness.models.features import Features
from tabwitness.models.folds import Fold
from tabwitness.models.target import Target
from tabwitness.stats.arrays import Floats, Ints

if TYPE_CHECKING:  # scikit-learn is slow to import
    from tabwitness.models.estimator import Estimator

# Rows on which a trial fit must also predict.
_TRIED_ROWS = 100


def studied_frame(dataset: Dataset, table: Any) -> Any:
    """The studied rows of the user's frame, or else of the file, with missing-value codes kept."""
    sample = dataset.count.study
    if table is None:
        return pl.DataFrame(dataset.cells_of(sample, with_codes=True))
    if hasattr(table, "iloc"):
        return table.iloc[sample.rows].reset_index(drop=True)
    return pl.DataFrame(table.collect() if isinstance(table, pl.LazyFrame) else table)[sample.rows]


@dataclass(frozen=True, eq=False)
class OwnModel:
    estimator: "Estimator"
    dataset: Dataset
    table: Any  # the user's frame, or None for a file

    @classmethod
    def of(cls, model: Any, dataset: Dataset, table: Any) -> "OwnModel":
        from tabwitness.models.estimator import Estimator

        if dataset.passport.target is None:
            raise InputError("model= needs a column to predict. Pass --target.")
        return cls(Estimator.of(model), dataset, table)

    @cached_property
    def _raw(self) -> dict[str, pl.Series]:
        return self.dataset.cells_of(self.dataset.count.study, with_codes=True)

    @cached_property
    def _frame(self) -> tuple[Any, dict[str, int]]:
        """The studied rows in the user's own types, and each column's place among them."""
        frame = studied_frame(self.dataset, self.table)
        if self.table is None:
            return frame, {name: at for at, name in enumerate(self._raw)}
        index_levels = len(self.dataset.source.names) - frame.shape[1]
        places = {c.name: c.screened.index - index_levels for c in self.dataset.columns}
        return frame, {name: at for name, at in places.items() if at >= 0}

    def labels(self, target: Target) -> Any:
        """The classes as the user wrote them, since `class_weight` may name them."""
        (frame, places), name = self._frame, str(self.dataset.passport.target)
        given = self._raw[name] if name not in places else _column(frame, places[name])
        firsts = [int(np.argmax(target.values == code)) for code in range(len(target.classes))]
        written = given.to_list()
        labels = np.array([written[row] for row in firsts])
        # scikit-learn takes no fractions for classes.
        return labels.astype(str) if labels.dtype.kind == "f" and (labels % 1).any() else labels

    def reads_columns(self, target: Target, rows: Ints) -> bool:
        """A Pipeline may encode the columns itself, or only scale numbers. A trial fit tells."""
        if self.estimator.selects_columns or not self.estimator.has_pipeline:
            return self.estimator.selects_columns
        try:
            self.on_columns(target, (rows, rows[:_TRIED_ROWS]), (), with_codes=True)
        except InputError:
            return False
        return True

    def on_features(self, target: Target, fold: Fold, features: Features) -> Floats:
        return self._predict(self.estimator.encode(features, *fold), target, fold)

    def on_columns(
        self, target: Target, fold: Fold, dropped: Collection[str], *, with_codes: bool
    ) -> Floats:
        """A Pipeline needs every column that it names, so one that is dropped is made constant."""
        donors = {}
        for name, at in self._frame[1].items():
            cells, rows = self.dataset.studied[name], np.arange(len(target.values))
            missing = self._raw[name].is_null().to_numpy()
            coded = cells.is_null().to_numpy() & ~missing
            if name in dropped:
                donors[at] = np.full_like(rows, _typical_row(cells, fold[0]))
            elif not with_codes and cells.dtype != pl.String and coded.any():
                # A Pipeline that has met no missing value here may be unable to take one.
                donor = missing.argmax() if missing.any() else _typical_row(cells, fold[0])
                donors[at] = np.where(coded, donor, rows)
        train, test = (self._inputs(rows, donors) for rows in fold)
        return self._predict((train, test), target, fold)

    def _inputs(self, rows: Ints, donors: Mapping[int, Ints]) -> Any:
        """Cells are replaced by those of other rows, which keeps every kind of dtype."""
        frame, places = self._frame
        kept = [
            at
            for at in range(frame.shape[1])
            if at != places.get(self.dataset.passport.target or "")
        ]
        taken = [(_column(frame, at), donors[at][rows] if at in donors else rows) for at in kept]
        if isinstance(frame, pl.DataFrame):
            return pl.DataFrame([column.gather(given) for column, given in taken])
        import pandas as pd

        return pd.concat(
            [column.iloc[given].reset_index(drop=True) for column, given in taken], axis=1
        )

    def _predict(self, inputs: tuple[Any, Any], target: Target, fold: Fold) -> Floats:
        weights = self.dataset.count.study.weights
        return self.estimator.fit_and_predict(inputs, target, fold[0], self.labels(target), weights)


def _column(frame: Any, at: int) -> Any:
    return frame.to_series(at) if isinstance(frame, pl.DataFrame) else frame.iloc[:, at]


def _typical_row(cells: pl.Series, rows: Ints) -> int:
    """One of `rows` that holds their commonest text, or their median."""
    known = rows[cells.gather(rows).is_not_null().to_numpy()]
    if not len(known):
        return int(rows[0])
    if cells.dtype == pl.String:
        return int(known[level_codes(cells.gather(known)).argmin()])
    return int(known[cells.gather(known).arg_sort()[len(known) // 2]])
