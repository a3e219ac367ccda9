"""The sample as a prediction problem, and the reference model's score under any fixes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np
import polars as pl

from tabwitness.checks.honest_score.own_model import OwnModel
from tabwitness.checks.spelling_variants import with_one_spelling
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import NotApplicable, Skipped
from tabwitness.models.additive import Additive
from tabwitness.models.features import Features, encode
from tabwitness.models.folds import Fold, assign_folds, cross_folds, future_folds
from tabwitness.models.quick import HeldOut, fit_and_predict
from tabwitness.models.target import Target, UnusableTarget
from tabwitness.models.univariate import bins_of, predict_alone
from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.stats.arrays import Floats, Ints, Mask, labels_of
from tabwitness.stats.resampling import time_blocks

# With fewer labelled rows a held-out score is noise.
FEWEST_ROWS = 30
_FEWEST_TESTED = 10
# With this many rows outside the commonest class, an AUC or an accuracy is known to about 0.01.
_ROWS_FOR_A_GLANCE = 1000
# A model's errors over time are slow, so the blocks that are resampled must be long.
_TIME_BLOCKS = 10


@dataclass(frozen=True)
class Setup:
    """One way to train and test. The default is a naive user's."""

    with_codes: bool = True
    with_copies: bool = True
    dropped: frozenset[str] = frozenset()
    by_entity: bool = False
    by_time: bool = False
    timeless: bool = False  # without the ids, and whatever else only rises with time


def studied_entities(dataset: Dataset) -> Ints | None:
    """A label for each studied row. A row that names no entity is one of its own."""
    if not dataset.entity_columns:
        return None
    hashes = dataset.studied_keys["entities"]
    return labels_of(
        np.where(hashes == MISSING_HASH, np.arange(len(hashes), dtype=np.uint64), hashes)
    )


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    name: str  # the target's
    cells: dict[str, pl.Series]
    target: Target
    is_duplicate: Mask
    model: OwnModel | None = None  # in place of the reference model
    _runs: dict[Setup, HeldOut | None] = field(default_factory=dict)
    _predicted: dict[tuple[Setup, int], Floats] = field(default_factory=dict)  # by fold

    @classmethod
    def of(cls, dataset: Dataset, duplicates: Ints) -> "Study":
        """`duplicates` are rows of the table that repeat an earlier one."""
        name = dataset.passport.target
        if name is None or name not in dataset.by_name:
            raise NotApplicable("There is no target column. Pass --target to choose one.")
        if dataset.by_name[name].type in ("array", "object"):
            raise Skipped("The target holds lists or nested values.")
        cells = with_one_spelling(dataset, dataset.studied)
        try:
            target = Target.of(cells[name])
        except UnusableTarget as why:
            raise Skipped(str(why)) from None
        return cls(dataset, name, cells, target, np.isin(dataset.count.study.rows, duplicates))

    def with_model(self, model: OwnModel) -> "Study":
        target = model.estimator.target_of(self.cells[self.name])
        return replace(self, target=target, model=model, _runs={}, _predicted={})

    @cached_property
    def reads_columns(self) -> bool:
        """Whether the model is given the user's own columns, and not our encoding of them."""
        labelled = np.flatnonzero(~np.isnan(self.target.values))
        return self.model is not None and self.model.reads_columns(self.target, labelled)

    @cached_property
    def rows(self) -> Ints:
        """The studied rows that have a target and are not duplicates."""
        return np.flatnonzero(~np.isnan(self.target.values) & ~self.is_duplicate)

    def require_rows(self) -> None:
        if len(self.rows) < FEWEST_ROWS:
            raise Skipped(
                f"Only {len(self.rows)} rows have a target, and {FEWEST_ROWS} are needed."
            )

    @cached_property
    def weights(self) -> Floats:
        return self.dataset.count.study.weights

    @cached_property
    def inputs(self) -> dict[str, pl.Series]:
        nested = {c.name for c in self.dataset.columns if c.type in ("array", "object")}
        return {
            name: cell
            for name, cell in self.cells.items()
            if name != self.name and name not in nested
        }

    @cached_property
    def features(self) -> Features:
        return encode(self.inputs, len(self.weights))

    @cached_property
    def entities(self) -> Ints | None:
        return studied_entities(self.dataset)

    @cached_property
    def times(self) -> Floats | None:
        return self.dataset.studied_keys["times"] if self.dataset.roles.follows_time else None

    @cached_property
    def has_codes(self) -> bool:
        """To a tree a coded word is one more level, as a null is, so only numbers count."""
        return any(
            not watch.texts and column.count.hits[watch].count
            for column in self.dataset.columns
            for watch in column.plan.missing
        )

    def clusters(self, kind: Literal["entity", "time"] | None, rows: Ints) -> Ints | None:
        """What to resample whole, as a label for every studied row."""
        if kind == "entity":
            return self.entities
        if kind is None or self.times is None:
            return None
        blocks = np.zeros(len(self.times), np.int64)
        blocks[rows] = time_blocks(self.times[rows], _TIME_BLOCKS)
        return blocks

    def run(self, setup: Setup) -> HeldOut | None:
        """None if the split leaves too little to learn from or to score."""
        if setup not in self._runs:
            self._runs[setup] = self._run(setup)
        return self._runs[setup]

    def glance(self, setup: Setup) -> HeldOut | None:
        """As `run`, on the first fold alone if that is large. For a score that is not reported."""
        return self._run(setup, glancing=True)

    def _run(self, setup: Setup, *, glancing: bool = False) -> HeldOut | None:
        features, target = self.features, self.target
        if setup.with_codes and self.has_codes:
            raw = self.dataset.cells_of(self.dataset.count.study, with_codes=True)
            coded = {
                name: source if source.dtype == pl.String else raw[name]
                for name, source in self.inputs.items()
            }
            features = encode(coded, len(self.weights))
            if target.kind == "regression":
                target = Target.of(raw[self.name], is_quantity=True)
        rows = np.flatnonzero(~np.isnan(target.values) & (setup.with_copies | ~self.is_duplicate))
        groups = self.entities if setup.by_entity else None
        if setup.by_entity:  # a row with no name may belong to any entity, so it would leak
            named = self.dataset.studied_keys["entities"][rows] != MISSING_HASH
            rows = rows[named] if named.mean() >= 0.5 else rows
        if setup.by_time and self.times is not None:
            folds = future_folds(target, rows, self.times, groups)
        else:
            folds = cross_folds(target, rows, groups)
        if sum(len(test) for _, test in folds) < _FEWEST_TESTED or not all(
            len(train) >= 4 for train, _ in folds
        ):
            return None
        features = features.without(setup.dropped)
        if setup.timeless:
            features = _recurring(features.without(self.dataset.id_columns), *folds[0])
        if glancing and _suffice(target, folds[0][1]):
            folds = folds[:1]
        for at, fold in enumerate(folds):
            if (setup, at) not in self._predicted:
                self._predicted[setup, at] = self._predict(setup, features, target, fold)
        predicted = [self._predicted[setup, at] for at in range(len(folds))]
        held_out = HeldOut.of(target, folds, predicted, self.weights)
        return held_out if np.isfinite(held_out.score) else None

    def _predict(self, setup: Setup, features: Features, target: Target, fold: Fold) -> Floats:
        if self.model is None:
            return fit_and_predict(features, target, *fold, self.weights)
        if self.reads_columns:
            with_codes = setup.with_codes and self.has_codes
            return self.model.on_columns(target, fold, setup.dropped, with_codes=with_codes)
        return self.model.on_features(target, fold, features)

    @cached_property
    def skill_alone(self) -> dict[str, float]:
        """Each column's own skill, from 0 at the baseline to 1."""
        folds = assign_folds(self.target.values[self.rows], 5)
        skills: dict[str, float] = {}
        features = self.features
        for at, name in enumerate(features.sources):
            bins = bins_of(features.matrix[self.rows, at], bool(features.categorical[at]))
            skill = predict_alone(bins, self.target, self.rows, folds, self.weights).skill
            skills[name] = max(skills.get(name, 0.0), float(np.nan_to_num(skill)))
        return skills

    @cached_property
    def additive(self) -> Additive:
        return Additive.of(self.features, self.target, self.rows, self.weights, self.skill_alone)

    @cached_property
    def cleaned(self) -> Setup:
        """Without codes and duplicates. Where there are none, it is the naive setup itself."""
        return Setup(with_codes=not self.has_codes, with_copies=not self.is_duplicate.any())


def _suffice(target: Target, rows: Ints) -> bool:
    """A few extreme rows can decide an R², so a quantity is always scored on all of them."""
    if target.kind == "regression":
        return False
    commonest = np.bincount(target.values[rows].astype(np.int64)).max()
    return bool(len(rows) - commonest >= _ROWS_FOR_A_GLANCE)


def _recurring(features: Features, past: Ints, future: Ints) -> Features:
    """Without the features whose future lies at or beyond the end of their past."""
    before, after = features.matrix[past], features.matrix[future]
    last = np.fmax.reduce(before, axis=0)
    rising = ((after >= last).mean(axis=0) >= 0.9) & ((before >= last).mean(axis=0) < 0.5)
    kept = ~rising | features.categorical
    sources = tuple(compress(features.sources, kept))
    return Features(sources, features.matrix[:, kept], features.categorical[kept])
