"""The evidence, with the analyses that several checks share.

Each is imported and done once, when asked for: a job such as `experiment` asks for few.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tabwitness.checks.duplicate_rows.chance import judge_chance
from tabwitness.checks.mixed_units.change_points import UnitChange, find_unit_changes
from tabwitness.checks.sequence import Sequence
from tabwitness.checks.sizes import growth
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.forecast import forecasts_same_series
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.passports.baseline import Size
from tabwitness.scan.repeats import Repeats
from tabwitness.stats.arrays import Ints

if TYPE_CHECKING:
    from tabwitness.checks.delivery.profile import Arrival
    from tabwitness.checks.honest_score.ladder import Ladder
    from tabwitness.checks.honest_score.own_model import OwnModel
    from tabwitness.checks.honest_score.problem import Study
    from tabwitness.checks.label_noise.confident_learning import LabelDoubts
    from tabwitness.checks.near_duplicates.sample_search import NearDuplicates
    from tabwitness.checks.oversampling.smote import Synthetic
    from tabwitness.checks.repeated_entity.icc import Entity
    from tabwitness.checks.target_leakage.leak import Leak


class AuditContext(Dataset):
    """Whatever needs a model raises NotApplicable or Skipped where none can be fitted."""

    model: OwnModel | None = None  # the user's, for the honest score

    @classmethod
    def of(cls, dataset: Dataset, model: OwnModel | None = None) -> AuditContext:
        context = cls(*(getattr(dataset, field.name) for field in fields(Dataset)))
        context.model = model
        return dataset.sharing_timeline(context)

    def iter_batches(self) -> Iterator[tuple[int, pl.DataFrame]]:
        """Every row, typed and with proven codes as null. Each batch has its first row's number."""
        return ((offset + 1, pl.DataFrame(cells)) for offset, cells in self.all_cells())

    def to_polars(self) -> pl.DataFrame:
        """The batches as one frame. It is read once for all the checks that ask."""
        return self._whole.clone()

    @cached_property
    def _whole(self) -> pl.DataFrame:
        return pl.concat(batch for _, batch in self.iter_batches())

    @cached_property
    def delivery(self) -> Arrival:
        """Its profile, on the baseline's time column."""
        from tabwitness.checks.delivery.profile import survey_delivery

        baseline = self.passport.baseline
        return survey_delivery(self, baseline.deliveries if baseline else ())

    @cached_property
    def near_duplicates(self) -> list[NearDuplicates]:
        from tabwitness.checks.near_duplicates.sample_search import sample_near_duplicates

        return sample_near_duplicates(self)

    @cached_property
    def exact_duplicates(self) -> Repeats | None:
        """Rows that repeat an earlier one, if they are beyond chance and not dismissed."""
        repeats = self.row_keys.folded
        answer = dismissal_of(self.passport, "duplicate-rows", (), None)
        now = Size(count=repeats.tally.duplicates.count, rows=self.rows)
        if (answer and not (answer.size and growth(answer.size, now))) or not repeats.tally.pairs:
            return None
        return None if judge_chance(self, self.columns, repeats.tally.pairs)[0] else repeats

    @cached_property
    def synthetic(self) -> Synthetic | None:
        from tabwitness.checks.oversampling.smote import find_synthetic

        return find_synthetic(self)

    @cached_property
    def studied_duplicates(self) -> Ints:
        """The exact, near and oversampled duplicates among the studied rows."""
        rows, exact = self.count.study.rows, self.exact_duplicates
        near = (
            [] if dismissal_of(self.passport, "near-duplicates", (), None) else self.near_duplicates
        )
        kinds = [duplicates.repeats for duplicates in near] + ([exact] if exact else [])
        stands = not dismissal_of(self.passport, "oversampling", [str(self.passport.target)], None)
        made = np.intersect1d(self.synthetic.rows, rows) if stands and self.synthetic else rows[:0]
        return np.concatenate([made, *(kind.among(rows) for kind in kinds)])

    @cached_property
    def entity(self) -> Entity | None:
        from tabwitness.checks.repeated_entity.icc import describe_entity

        return describe_entity(self)

    @cached_property
    def same_series(self) -> bool:
        """Whether the rows to come are of the same entities, later. A job may know better."""
        return forecasts_same_series(self.passport, self.timeline)

    @cached_property
    def sequence(self) -> Sequence:
        return Sequence.of(self)

    @cached_property
    def unit_changes(self) -> list[UnitChange]:
        return find_unit_changes(self.sequence)

    @cached_property
    def study(self) -> Study:
        from tabwitness.checks.honest_score.problem import Study

        return Study.of(
            self, self.studied_duplicates if self.passport.target else np.empty(0, np.int64)
        )

    @cached_property
    def leaks(self) -> list[Leak]:
        from tabwitness.checks.target_leakage.search import find_leaks

        return find_leaks(self.study)

    @cached_property
    def ladder(self) -> Ladder:
        from tabwitness.checks.honest_score.ladder import Ladder

        self.study.require_rows()
        scored = self.study.with_model(self.model) if self.model else self.study
        return Ladder(scored, self.study, self.leaks, self.entity, self.same_series)

    @cached_property
    def label_doubts(self) -> LabelDoubts | None:
        """None for a quantity, which has no labels."""
        from tabwitness.checks.label_noise.confident_learning import doubt_labels

        run = self.study.run(self.ladder.grouped)
        return doubt_labels(run) if run and run.target.kind != "regression" else None
