"""The reference model's score on the table as it is, and again after each fix."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import polars as pl

from tabwitness.checks.honest_score.problem import Setup, Study
from tabwitness.checks.repeated_entity.icc import Entity
from tabwitness.checks.target_leakage.groups import find_doubtful_group
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.checks.target_leakage.search import known_in_time, never_peeled, vouched_for
from tabwitness.checks.target_leakage.telling_ids import find_telling_ids
from tabwitness.checks.target_leakage.too_good import TOO_GOOD, mainstays
from tabwitness.dataset.roles.ids import looks_like_an_id
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.levels import Level
from tabwitness.models.quick import HeldOut
from tabwitness.models.target import METRIC_NAMES
from tabwitness.phrasing import listing
from tabwitness.stats.resampling import Estimate

# A split inflates the score if it adds this much, and the gain is statistically significant.
INFLATION = 0.03
# An entity's rows are this alike in their columns, or in their outcome. A category's are not.
_ALIKE, _SAME_OUTCOME = 0.2, 0.5


def is_inflation(gain: Estimate) -> bool:
    return gain.value >= INFLATION and gain.low > 0


def _series_names(study: Study) -> set[str]:
    """The series column, and any text that only names the same series, as a title does an ID."""
    names = set(study.dataset.series_columns)
    for series in names & study.inputs.keys():
        keys = study.inputs[series]
        names |= {
            name
            for name, cells in study.inputs.items()
            if study.dataset.by_name[name].type == "string"
            and cells.n_unique() == keys.n_unique()
            and pl.DataFrame({"key": keys, "name": cells}).n_unique() == keys.n_unique()
        }
    return names


@dataclass(frozen=True)
class Step:
    """One line of the score table.

    Attributes
    ----------
    step
        The step's fixed name, such as "as is" or "split by time".
    metric
        "roc_auc", "accuracy" or "r2".
    score, low, high
        The held-out score and its 95% confidence interval.
    baseline
        The score, on the same rows, of a model that always predicts the same value.
    rows
        The number of rows that were scored.
    columns
        The columns that the step drops or splits by.
    label
        The step as a report words it.
    """

    step: str
    metric: str
    score: float
    low: float
    high: float
    baseline: float
    rows: int
    columns: tuple[str, ...] = ()
    label: str = ""


@dataclass(frozen=True)
class Ladder:
    """Every score is worked out when it is first asked for, and only once."""

    study: Study  # with the user's model, if there is one
    quick: Study  # leaks are sought with the reference model, which a weak model must not hide
    leaks: list[Leak]
    entity: Entity | None
    same_series: bool = False  # a forecast, which holds no entity out
    _estimates: dict[tuple[Setup, str | None], Estimate] = field(default_factory=dict)

    @property
    def metric_name(self) -> str:
        return METRIC_NAMES[self.study.target.metric]

    def _stands(self, check: str, columns: tuple[str, ...]) -> bool:
        return not dismissal_of(self.study.dataset.passport, check, columns, None)

    @property
    def cleaned(self) -> Setup:
        return self.study.cleaned

    @property
    def title(self) -> str:
        return "A score that may be too good to be true" if self.too_good else "The honest score"

    def _dropping(self, setup: Setup, leaks: Iterable[Leak]) -> Setup:
        standing = (leak for leak in leaks if self._stands(leak.check, leak.columns))
        return replace(setup, dropped=setup.dropped.union(*(leak.columns for leak in standing)))

    @cached_property
    def _without_proven(self) -> Setup:
        return self._dropping(
            self.cleaned, (x for x in self.leaks if x.level is not Level.QUESTION)
        )

    @cached_property
    def _settled(self) -> set[str]:
        """Columns that are flagged already, or were answered for."""
        return {name for leak in self.leaks for name in leak.columns} | known_in_time(self.quick)

    @cached_property
    def telling_ids(self) -> list[Leak]:
        return list(find_telling_ids(self.quick, self._without_proven, self._settled))

    @cached_property
    def leak_free(self) -> Setup:
        """Whatever made a row number predict, no honest score can depend on it."""
        return self._dropping(self._without_proven, self.telling_ids)

    @cached_property
    def entity_gain(self) -> Estimate | None:
        """What a split by row adds to the score, against a split by entity."""
        if self.entity is None:
            return None
        by_row, by_entity = (
            self.study.run(setup) for setup in (self.leak_free, self.by_entity(self.leak_free))
        )
        return by_row.lead_over(by_entity, self.study.entities) if by_row and by_entity else None

    def by_entity(self, setup: Setup) -> Setup:
        """A name is of no use for an entity that the model has never met."""
        names = self.entity.columns if self.entity and len(self.entity.columns) == 1 else ()
        return replace(setup, by_entity=True, dropped=setup.dropped | set(names))

    @cached_property
    def entity_inflates(self) -> bool:
        entity, gain = self.entity, self.entity_gain
        if entity is None or gain is None or self.same_series or not is_inflation(gain):
            return False
        dataset = self.study.dataset
        # Stores or stations on one clock: the rows to come will be of the same ones.
        if (
            not entity.declared
            and dataset.roles.follows_time
            and entity.columns == dataset.series_columns
        ):
            return False
        named = looks_like_an_id(entity.columns[0]) or entity.example is not None
        alike = entity.icc >= _ALIKE or (entity.outcome_icc or 0) >= _SAME_OUTCOME
        return entity.declared or named or alike

    @cached_property
    def grouped(self) -> Setup:
        entity = self.entity
        if (
            entity
            and not self.same_series
            and self.entity_gain
            and (entity.declared or self.entity_inflates)
            and self.study.dataset.roles.entity
        ):
            return self.by_entity(self.leak_free)
        return self.leak_free

    @cached_property
    def forward(self) -> Setup:
        """Trees that use the time column treat all of the future like the last days they saw.

        That is the model's fault and not the table's, so where it may be so, one without is tried.
        """
        plain = replace(self.grouped, by_time=True)
        shuffled, first = self.study.run(self.grouped), self.study.run(plain)
        if not shuffled or not first or shuffled.on(first.rows).score - first.score < INFLATION:
            return plain
        timeless = replace(plain, timeless=True)
        second = self.study.run(timeless)
        return timeless if second and second.score - first.score >= INFLATION else plain

    @cached_property
    def honest(self) -> Setup:
        applies = self.study.times is not None and self._stands(
            "time-leak", self.study.dataset.time_columns
        )
        return self.forward if applies and self.study.run(self.forward) else self.grouped

    @cached_property
    def time_gain(self) -> tuple[Estimate, HeldOut, HeldOut] | None:
        """What a random split adds, on the same late rows; and both sets of predictions."""
        if self.study.times is None:
            return None
        shuffled, forward = self.study.run(self.grouped), self.study.run(self.forward)
        if shuffled is None or forward is None:
            return None
        gain = shuffled.lead_over(forward, self.study.clusters("time", forward.rows))
        return gain, shuffled.on(forward.rows), forward

    @cached_property
    def _answered(self) -> set[str]:
        """Columns that are proven leaks, whether dismissed or not, or are known in time."""
        asked = (leak.columns for leak in self.leaks if leak.level is Level.QUESTION)
        dataset = self.quick.dataset
        # A forecast is made for a given series and time.
        given = (*dataset.series_columns, *dataset.entity_columns, *dataset.time_columns)
        ahead = vouched_for(self.quick).union(given if self.same_series else ())
        # Series of different sizes make a quantity easy to predict, which is not leakage.
        if self.same_series or (self.quick.target.kind == "regression" and dataset.series_columns):
            ahead |= _series_names(self.quick)
        return self._settled.difference(*asked) | ahead

    @cached_property
    def _doubtful(self) -> Leak | None:
        asked = [leak for leak in self.leaks if leak.level is Level.QUESTION]
        kept = self._answered | never_peeled(self.quick)
        return find_doubtful_group(self.quick, self.leak_free, kept, asked)

    @cached_property
    def _rests_on(self) -> tuple[str, ...]:
        """The columns behind a near-perfect score that nobody has answered for."""
        run = self.study.run(self.honest)
        if run is None or run.skill < TOO_GOOD:
            return ()
        if self._doubtful:
            without = self.quick.run(
                replace(
                    self.leak_free, dropped=self.leak_free.dropped.union(self._doubtful.columns)
                )
            )
            if without and without.skill < TOO_GOOD:
                return self._doubtful.columns
        names = mainstays(self.quick, self.honest.dropped)
        names += self._doubtful.columns if self._doubtful else ()
        return tuple(name for name in dict.fromkeys(names) if name not in self._answered)

    @cached_property
    def questions(self) -> list[Leak]:
        """One at most."""
        doubtful, names = self._doubtful, self._rests_on
        if not names:
            return [doubtful] if doubtful else []
        target, subject = self.study.name, "Is it" if len(names) == 1 else "Are they"
        headline = (
            f"The score is near perfect and depends on {listing(names)}, which may be target "
            f"leakage. {subject} known before {target} is? If so, {target} is just easy to predict."
        )
        reasons = doubtful.reasons or (doubtful.headline,) if doubtful else ()
        return [Leak(Level.QUESTION, names, headline, reasons, len(self.study.rows))]

    @property
    def open_questions(self) -> list[Leak]:
        """The questions that the passport does not dismiss."""
        return [leak for leak in self.questions if self._stands(leak.check, leak.columns)]

    @cached_property
    def too_good(self) -> tuple[str, ...]:
        """What the last score depends on, if it is too good to be called honest."""
        return self._rests_on if self._stands("target-leak", self._rests_on) else ()

    def step(
        self, name: str, setup: Setup, columns: tuple[str, ...] = (), label: str = ""
    ) -> Step | None:
        run = self.study.run(setup)
        if run is None:
            return None
        # Rows that depend on one another do so at every step, however the model was split.
        kind: Literal["entity", "time"] | None = None
        if self.honest.by_entity or setup.by_entity:
            kind = "entity"
        elif self.study.times is not None:
            kind = "time"
        if (setup, kind) not in self._estimates:
            self._estimates[setup, kind] = run.estimate(self.study.clusters(kind, run.rows))
        found = self._estimates[setup, kind]
        return Step(
            name,
            run.target.metric,
            found.value,
            found.low,
            found.high,
            run.baseline,
            len(run.rows),
            columns,
            label or name,
        )

    @cached_property
    def steps(self) -> list[Step]:
        study, dropped = (
            self.study,
            tuple(name for name in self.study.inputs if name in self.leak_free.dropped),
        )
        entity = self.entity.columns if self.entity else ()
        times = study.dataset.time_columns
        leaking = "leaking column" if len(dropped) == 1 else "leaking columns"
        steps = [
            ("as is", Setup(), (), "original table"),
            (
                "codes removed",
                replace(self.cleaned, with_copies=True),
                (),
                "missing-value codes removed",
            ),
            ("copies removed", self.cleaned, (), "duplicate rows removed"),
            (
                "leaking columns dropped",
                self.leak_free,
                dropped,
                f"{leaking} dropped ({listing(dropped, 3)})",
            ),
            ("split by entity", self.grouped, entity, f"split by entity ({listing(entity, 3)})"),
            ("split by time", self.honest, times, f"split by time ({listing(times, 3)})"),
        ]
        changed = [step for at, step in enumerate(steps) if at == 0 or step[1] != steps[at - 1][1]]
        return list(filter(None, (self.step(*step) for step in changed)))

    def without(self, columns: tuple[str, ...]) -> Step | None:
        """The honest score, if these columns turn out to be written too late."""
        name = f"if {listing(columns)} {'is' if len(columns) == 1 else 'are'} written later"
        setup = replace(self.honest, dropped=self.honest.dropped | set(columns))
        return self.step(name, setup, columns, f"without {listing(columns)}")

    @cached_property
    def branches(self) -> list[Step]:
        found = [self.without(leak.columns) for leak in self.open_questions]
        entity = self.entity
        if (
            entity
            and self.entity_gain
            and not self.grouped.by_entity
            and self.study.dataset.roles.entity
        ):
            name = " + ".join(entity.columns)
            found.append(
                self.step(
                    f"if each {name} is new",
                    self.by_entity(self.honest),
                    entity.columns,
                    f"for a new {name}, not seen in training",
                )
            )
            if asked := {column for leak in self.questions for column in leak.columns}:
                every = self.by_entity(replace(self.honest, dropped=self.honest.dropped | asked))
                columns = (*sorted(asked), *entity.columns)
                label = f"for a new {name}, and without {listing(sorted(asked), 3)}"
                found.append(self.step("if all of these hold", every, columns, label))
        return list(filter(None, found))
