"""Two tables, read alike: all that a comparison may look at."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tabwitness.auditing.evidence import Evidence
from tabwitness.comparing.matching import Match, is_id
from tabwitness.scan.hashing import hash_rows
from tabwitness.scan.plan import Clock
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask

Cells = dict[str, pl.Series]
SIDES = ("the reference", "the current table")


@dataclass(frozen=True)
class Entity:
    columns: tuple[str, ...]
    pattern: str | None
    declared: bool


@dataclass(frozen=True)
class Keys:
    """What is kept of every row of one table. An array is empty where it has no use."""

    whole: Hashes
    content: Hashes  # without the ids
    inputs: Hashes  # without the ids and the target
    entities: Hashes
    times: Floats
    gaps: Counter[str]


@dataclass(frozen=True)
class Pair:
    """Side 0 is the reference and side 1 the current table."""

    sides: tuple[Evidence, Evidence]
    matches: list[Match]
    read: Callable[[Evidence], Iterator[Cells]]

    @property
    def rows(self) -> tuple[int, int]:
        return self.sides[0].rows, self.sides[1].rows

    @cached_property
    def shared(self) -> dict[str, Match]:
        """The columns whose values can be compared."""
        return {match.name: match for match in self.matches if match.dtype is not None}

    @property
    def target(self) -> str | None:
        name = self.sides[0].passport.target
        return name if name in self.shared else None

    def aligned(self, side: int, cells: Mapping[str, pl.Series]) -> Cells:
        return {n: m.aligned(cells[m.sides[side].name]) for n, m in self.shared.items()}

    def _names(self, side: int, indices: tuple[int, ...]) -> tuple[str, ...]:
        """None of them, unless all are shared."""
        names = {m.sides[side].screened.index: name for name, m in self.shared.items()}
        return tuple(names[at] for at in indices) if names.keys() >= set(indices) else ()

    @cached_property
    def clock(self) -> tuple[Clock, tuple[str, ...]] | None:
        for side, evidence in enumerate(self.sides):
            clock = evidence.screening.plan.clock
            names = self._names(side, clock.columns) if clock else ()
            if clock and names and all(self.shared[n].dtype != pl.String for n in names):
                return clock, names
        return None

    @cached_property
    def entity(self) -> Entity | None:
        told = self.sides[0].passport.entity or self.sides[0].passport.group
        if told is not None and told in self.shared:
            return Entity((told,), None, True)
        for side, evidence in enumerate(self.sides):
            found = evidence.screening.plan.entity
            if found and (names := self._names(side, found.columns)):
                text = self.shared[names[0]].dtype == pl.String
                if self.target not in names and (text or not found.pattern):
                    return Entity(names, found.pattern, False)
        # A name that comes once in each table can still come in both.
        named = [name for name in self.ids if self.shared[name].dtype == pl.String]
        return Entity((named[0],), None, False) if named else None

    @cached_property
    def ids(self) -> tuple[str, ...]:
        kept = {self.target, *(self.clock[1] if self.clock else ())}
        keys = [side.passport.key for side in self.sides]
        return tuple(
            name
            for name, match in self.shared.items()
            if name not in kept and ([name] in keys or is_id(match))
        )

    @cached_property
    def labels(self) -> dict[str, str]:
        """Columns whose values are meant to differ between the tables, with what each is."""
        dated = [name for name, match in self.shared.items() if match.dtype == pl.Datetime]
        entity = self.entity.columns if self.entity else ()
        return (
            dict.fromkeys(dated, "dates")
            | dict.fromkeys(entity if len(entity) == 1 else (), "the group")
            | dict.fromkeys(self.ids, "an id")
            | dict.fromkeys(self.clock[1] if self.clock else (), "the time")
        )

    @cached_property
    def sampled_rows(self) -> tuple[Ints, Ints]:
        return self.sides[0].survey.sample.rows, self.sides[1].survey.sample.rows

    @cached_property
    def sample(self) -> Cells:
        """A uniform sample of the reference, and then one of the current table."""
        one, other = (
            self.aligned(side, evidence.cells_of(evidence.survey.sample))
            for side, evidence in enumerate(self.sides)
        )
        return {name: pl.concat([one[name], other[name].alias(one[name].name)]) for name in one}

    @cached_property
    def is_current(self) -> Mask:
        """For each row of `sample`."""
        return np.repeat([False, True], [len(rows) for rows in self.sampled_rows])

    @cached_property
    def sample_keys(self) -> Keys:
        return self._keys_of(self.sample)

    @cached_property
    def keys(self) -> tuple[Keys, Keys]:
        return self._all_keys(0), self._all_keys(1)

    def _all_keys(self, side: int) -> Keys:
        evidence = self.sides[side]
        sample = evidence.survey.sample
        batches = [evidence.cells_of(sample)] if sample.whole else self.read(evidence)
        parts = [self._keys_of(self.aligned(side, cells)) for cells in batches]
        return Keys(
            np.concatenate([part.whole for part in parts]),
            np.concatenate([part.content for part in parts]),
            np.concatenate([part.inputs for part in parts]),
            np.concatenate([part.entities for part in parts]),
            np.concatenate([part.times for part in parts]),
            sum((part.gaps for part in parts), Counter()),
        )

    def _keys_of(self, cells: Cells) -> Keys:
        rows, none = len(next(iter(cells.values()))), np.empty(0, np.uint64)
        # Hashes add up, so each wider one costs only its further columns.
        plain = [cells[name] for name in cells if name not in self.ids and name != self.target]
        inputs = hash_rows(plain) if plain else np.zeros(rows, np.uint64)
        content = inputs + _tagged([cells[self.target]], 3) if self.target else inputs
        whole = content + _tagged([cells[name] for name in self.ids], 5) if self.ids else content
        entities, times = none, np.empty(0)
        if self.entity:
            parts = [cells[name] for name in self.entity.columns]
            pattern = self.entity.pattern
            entities = hash_rows([parts[0].str.extract(f"(?i){pattern}")] if pattern else parts)
        if self.clock:
            times = self.clock[0].combine([as_floats(cells[name]) for name in self.clock[1]])
        gaps = Counter({name: column.null_count() for name, column in cells.items()})
        return Keys(
            whole, content if self.ids else none, inputs if self.target else none,
            entities, times, gaps,
        )  # fmt: skip


def _tagged(columns: list[pl.Series], odd: int) -> Hashes:
    return hash_rows(columns) * np.uint64(odd)
