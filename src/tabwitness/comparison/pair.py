"""Two tables, read alike, and what is kept of every row: all that a comparison may look at."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import polars as pl

from tabwitness.comparison.matching import Match, is_id
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.resolver import Roles
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.scan.hashing import hash_rows
from tabwitness.scan.plan import Clock
from tabwitness.scan.spread import LocalSpread, Piece, Spread
from tabwitness.scan.typed import as_floats, finite
from tabwitness.stats.arrays import Floats, Hashes, Ints, Mask

Cells = dict[str, pl.Series]
SIDES = ("the reference", "the current table")


@dataclass(frozen=True)
class Entity:
    columns: tuple[str, ...]
    pattern: str | None
    declared: bool


@dataclass(frozen=True)
class Keying:
    ids: tuple[str, ...]
    target: str | None
    entities: Mapping[str, Entity]
    clock: tuple[Clock, tuple[str, ...]] | None

    def keys_of(self, cells: Mapping[str, pl.Series]) -> Piece:
        """The hashes `whole`, `content` (without the ids) and `inputs` (nor the target), and the
        `entities` and `times`. Those of no use are left out.
        """
        rows = len(next(iter(cells.values())))
        # Hashes add up, so each wider one costs only its further columns.
        plain = [cells[name] for name in cells if name not in self.ids and name != self.target]
        inputs = hash_rows(plain) if plain else np.zeros(rows, np.uint64)
        content = inputs + _tagged([cells[self.target]], 3) if self.target else inputs
        whole = content + _tagged([cells[name] for name in self.ids], 5) if self.ids else content
        keys = {"whole": whole}
        keys |= {"content": content} if self.ids else {}
        keys |= {"inputs": inputs} if self.target else {}
        for key, entity in self.entities.items():
            parts = [cells[name] for name in entity.columns]
            if entity.pattern:
                parts = [parts[0].str.extract(f"(?i){entity.pattern}")]
            keys[key] = hash_rows(parts)
        if self.clock is None:
            return keys
        times = self.clock[0].combine([as_floats(cells[name]) for name in self.clock[1]])
        return {**keys, "times": times}


def _tagged(columns: list[pl.Series], odd: int) -> Hashes:
    return hash_rows(columns) * np.uint64(odd)


@dataclass(frozen=True)
class Totals:
    """Of one table's shared columns, over all rows."""

    missing: Counter[str]
    start: float = np.inf
    end: float = -np.inf
    has_hours: bool = False

    @classmethod
    def of(cls, cells: Mapping[str, pl.Series], times: Floats | None) -> "Totals":
        missing = Counter({name: column.null_count() for name, column in cells.items()})
        if times is None or not len(times := finite(times)):
            return cls(missing)
        return cls(missing, float(times.min()), float(times.max()), bool((times % 86400).any()))

    @property
    def is_timed(self) -> bool:
        return self.start <= self.end

    def merge(self, other: "Totals") -> "Totals":
        return Totals(
            self.missing + other.missing,
            min(self.start, other.start),
            max(self.end, other.end),
            self.has_hours or other.has_hours,
        )


@dataclass(frozen=True)
class Pair:
    """Side 0 is the reference and side 1 the current table."""

    sides: tuple[Dataset, Dataset]
    matches: list[Match]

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

    def _names(self, side: int, indices: tuple[int, ...]) -> tuple[str, ...]:
        """None of them, unless all are shared."""
        names = {m.sides[side].screened.index: name for name, m in self.shared.items()}
        return tuple(names[at] for at in indices) if names.keys() >= set(indices) else ()

    @cached_property
    def clock(self) -> tuple[Clock, tuple[str, ...]] | None:
        for side, dataset in enumerate(self.sides):
            clock = dataset.screening.plan.clock
            names = self._names(side, clock.columns) if clock else ()
            if clock and names and all(self.shared[n].dtype != pl.String for n in names):
                return clock, names
        return None

    @cached_property
    def roles(self) -> Roles:
        """The reference's, or else the current table's, by the names that both tables share.

        What either declares outranks what was found, and the reference's dismissals hold for both.
        """
        clock = self.clock[1] if self.clock else ()
        follows = bool(clock) and any(side.roles.follows_time for side in self.sides)
        declared = tuple(name for name in self.sides[0].roles.declared if name in self.shared)
        roles = Roles(declared=declared, clock=clock, follows_time=follows)
        for side in sorted((0, 1), key=lambda at: self.sides[at].roles.basis != "declared"):
            own, by_name = self.sides[side].roles, self.sides[side].by_name
            names = self._names(side, tuple(by_name[name].screened.index for name in own.entity))
            if not names or self.target in names:
                continue
            stands = own.basis == "declared" or not self._is_dismissed(names)
            if stands and (not own.pattern or self.shared[names[0]].dtype == pl.String):
                return replace(roles, entity=names, pattern=own.pattern, basis=own.basis)
        return roles

    def _is_dismissed(self, names: tuple[str, ...]) -> bool:
        return bool(dismissal_of(self.sides[0].passport, "repeated-entity", names, None))

    @cached_property
    def entities(self) -> dict[str, Entity]:
        """What the tables may share, by the name of its keys: the entity, then other groups."""
        roles = self.roles
        found = [Entity(roles.entity, roles.pattern, roles.basis == "declared")]
        found += [Entity((name,), None, True) for name in roles.declared if (name,) != roles.entity]
        found = [entity for entity in found if entity.columns]
        # A name that comes once in each table can still come in both.
        ids = [(name,) for name in self.ids if self.shared[name].dtype == pl.String]
        if not found and ids and not self._is_dismissed(ids[0]):
            found = [Entity(ids[0], None, False)]
        return {f"entities {at}" if at else "entities": entity for at, entity in enumerate(found)}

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
        groups = [
            entity.columns[0] for entity in self.entities.values() if len(entity.columns) == 1
        ]
        return (
            dict.fromkeys(dated, "dates")
            | dict.fromkeys(groups, "the group column")
            | dict.fromkeys(self.ids, "an id")
            | dict.fromkeys(self.clock[1] if self.clock else (), "the time column")
        )

    @cached_property
    def sampled_rows(self) -> tuple[Ints, Ints]:
        return self.sides[0].survey.sample.rows, self.sides[1].survey.sample.rows

    @cached_property
    def sample(self) -> Cells:
        """A uniform sample of the reference, and then one of the current table."""
        first, second = (
            align(self.shared, side, dataset.cells_of(dataset.survey.sample))
            for side, dataset in enumerate(self.sides)
        )
        return {
            name: pl.concat([first[name], second[name].alias(first[name].name)]) for name in first
        }

    @cached_property
    def is_current(self) -> Mask:
        """For each row of `sample`."""
        return np.repeat([False, True], [len(rows) for rows in self.sampled_rows])

    @cached_property
    def _keying(self) -> Keying:
        return Keying(self.ids, self.target, self.entities, self.clock)

    @cached_property
    def sample_keys(self) -> Piece:
        return self._keying.keys_of(self.sample)

    @property
    def keys(self) -> Spread[Piece]:
        """Of every row of both tables, as a `Meeting` takes them. None is settled."""
        return self._scanned[0][0].followed_by(self._scanned[1][0])

    @property
    def totals(self) -> tuple[Totals, Totals]:
        return self._scanned[0][1], self._scanned[1][1]

    @cached_property
    def _scanned(self) -> list[tuple[Spread[Piece], Totals]]:
        return [self._scan(side) for side in (0, 1)]

    def _scan(self, side: int) -> tuple[Spread[Piece], Totals]:
        dataset, shared, keying = self.sides[side], self.shared, self._keying

        def summarize(batch: tuple[int, Cells]) -> tuple[Piece, Totals]:
            cells = align(shared, side, batch[1])
            keys = keying.keys_of(cells)
            count = len(keys["whole"])
            marks = {"current": np.full(count, bool(side)), "settled": np.zeros(count, bool)}
            rows = np.arange(batch[0], batch[0] + count)
            return {"rows": rows, **marks, **keys}, Totals.of(cells, keys.get("times"))

        batches = dataset.all_cells()
        if dataset.survey.sample.whole:
            batches = LocalSpread(lambda: [(0, dataset.cells_of(dataset.survey.sample))])
        totals: list[Totals] = []
        keys = batches.map(summarize).noting(totals.append).kept()
        return keys, reduce(Totals.merge, totals)


def align(shared: Mapping[str, Match], side: int, cells: Mapping[str, pl.Series]) -> Cells:
    return {name: match.aligned(cells[match.sides[side].name]) for name, match in shared.items()}
