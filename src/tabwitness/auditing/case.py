"""The evidence, with the analyses that several checks share. Each is done once, when asked for."""

from dataclasses import fields
from functools import cached_property

import numpy as np

from tabwitness.auditing.copies import judge_chance
from tabwitness.auditing.entity import Entity, describe_entity
from tabwitness.auditing.evidence import Evidence
from tabwitness.auditing.labels import LabelDoubts, doubt_labels
from tabwitness.auditing.ladder import Ladder
from tabwitness.auditing.leaks.leak import Leak
from tabwitness.auditing.leaks.search import find_leaks
from tabwitness.auditing.near_copies import NearCopies, find_near_copies
from tabwitness.auditing.sequence import Sequence
from tabwitness.auditing.study import Study
from tabwitness.auditing.unit_changes import UnitChange, find_unit_changes
from tabwitness.scan.row_keys import pairs_among
from tabwitness.screening.planning import dismissal_of
from tabwitness.stats.arrays import Ints


class Case(Evidence):
    """Whatever needs a model raises NotApplicable or Skipped where none can be fitted."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Case":
        return cls(*(getattr(evidence, field.name) for field in fields(Evidence)))

    @cached_property
    def near_copies(self) -> list[NearCopies]:
        return find_near_copies(self)

    @cached_property
    def copies(self) -> Ints:
        """Rows that repeat an earlier one, beyond chance and not dismissed."""
        exact, originals = self.row_keys.repeats("folded")
        innocent = dismissal_of(self.passport, "duplicate-rows", (), None) or not len(exact)
        if innocent or judge_chance(self, self.columns, pairs_among(originals))[0]:
            exact = exact[:0]
        near = [] if dismissal_of(self.passport, "near-duplicates", (), None) else self.near_copies
        return np.unique(np.concatenate([exact, *(one.copies for one in near)]))

    @cached_property
    def entity(self) -> Entity | None:
        return describe_entity(self)

    @cached_property
    def sequence(self) -> Sequence:
        return Sequence.of(self)

    @cached_property
    def unit_changes(self) -> list[UnitChange]:
        return find_unit_changes(self.sequence)

    @cached_property
    def study(self) -> Study:
        return Study.of(self, self.copies if self.passport.target else np.empty(0, np.int64))

    @cached_property
    def leaks(self) -> list[Leak]:
        return find_leaks(self.study)

    @cached_property
    def ladder(self) -> Ladder:
        self.study.require_rows()
        return Ladder(self.study, self.leaks, self.entity)

    @cached_property
    def label_doubts(self) -> LabelDoubts | None:
        """None for a quantity, which has no labels."""
        run = self.study.run(self.ladder.grouped)
        return doubt_labels(run) if run and run.target.kind != "regression" else None
