"""A finished assignment as pieces of rows, from which it is checked and described."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.scan.spilled import spans
from tabwitness.scan.spread import LocalSpread, Piece, Spread
from tabwitness.splitting.assignment import Place, Places
from tabwitness.splitting.merging import per_key, summed
from tabwitness.splitting.ties import Ties
from tabwitness.stats.arrays import Floats, Ints

SETS = (Place.TRAIN, Place.VALIDATION, Place.TEST)
# Values are summed at this scale, so that huge ones do not overflow. A power of 2 loses no digit.
_SCALE = 2.0**-40


@dataclass(frozen=True)
class Assigned:
    """A piece has the `rows`' numbers and, for each round, their `places 0`, `places 1`, ...

    Where they apply, it also has the `target`, the `time`, the hashes `group NAME`, and the
    `unit` that groups and duplicates connect each row to. The rows may come in any order.
    """

    pieces: Spread[Piece]
    rows: int
    rounds: int
    target: str | None
    classes: tuple[str, ...]
    groups: tuple[str, ...]
    by_time: bool
    duplicates: int
    pairs: Ints  # duplicates over their originals
    hashed_duplicates: tuple[str, ...] = ()  # the pieces' hashes for those that are not in `pairs`

    @classmethod
    def of(cls, ties: Ties, rounds: Sequence[Places]) -> "Assigned":
        outcome = ties.outcome
        columns = {
            "target": outcome.values if outcome else None,
            "time": ties.times,
            "unit": ties.units if ties.groups or ties.duplicates.size else None,
            **{f"group {name}": hashes for name, hashes in ties.groups.items()},
            **{f"places {at}": places for at, places in enumerate(rounds)},
        }

        def pieces() -> Iterator[Piece]:
            for at in spans(ties.rows):
                piece = {name: values[at] for name, values in columns.items() if values is not None}
                yield {"rows": np.arange(at.start, at.stop), **piece}

        return cls(
            LocalSpread(pieces), ties.rows, len(rounds), outcome.name if outcome else None,
            outcome.classes if outcome else (), tuple(ties.groups), ties.times is not None,
            len(np.unique(ties.duplicates[0])), ties.duplicates,
        )  # fmt: skip

    @property
    def has_units(self) -> bool:
        return bool(self.groups or self.duplicates)

    @cached_property
    def totals(self) -> Piece:
        """Most have a line for each round, and in it an entry for each place or set."""
        return summed(self.pieces.map(partial(_totals, self.rounds, len(self.classes))))

    @cached_property
    def memberships(self) -> dict[str, Ints]:
        """For each array of hashes and each round: how many are in each set, and in several."""
        names = [*(f"group {name}" for name in self.groups), *self.hashed_duplicates]
        return {name: _memberships(self.pieces, name, self.rows, self.rounds) for name in names}

    def extents(self, at: int) -> Floats:
        """Each set's first and last time in this round."""
        return np.column_stack([self.totals["least time"][at], -self.totals["least -time"][at]])

    def mean(self, at: int, place: Place) -> float | None:
        count = self.totals["known"][at, place]
        return float(self.totals["scaled sum"][at, place] / count / _SCALE) if count else None

    def units_with(self, label: int) -> int:
        """How many units have a row of the class at this position in `classes`."""
        if not self.has_units:
            return int(self.totals["classes"][0, :, label].sum())
        members = self.pieces.map(
            lambda piece: {"key": piece["unit"][piece["target"] == label].astype(np.uint64)}
        )
        return sum(per_key(members, self.rows).map(lambda units: len(units["key"])).gathered())


def times_tested(piece: Piece, rounds: int) -> Ints:
    counts = np.zeros(len(piece["rows"]), np.min_scalar_type(rounds))
    for at in range(rounds):
        counts += piece[f"places {at}"] == Place.TEST
    return counts


def _totals(rounds: int, classes: int, piece: Piece) -> Piece:
    each = [_round_totals(piece, piece[f"places {at}"], classes) for at in range(rounds)]
    totals = {name: np.array([own[name] for own in each]) for name in each[0]}
    tested = times_tested(piece, rounds)
    totals["untested"] = np.array(np.count_nonzero(tested == 0))
    totals["retested"] = np.array(np.count_nonzero(tested > 1))
    for name in piece:
        if name.startswith("group "):
            totals[f"missing {name}"] = np.array(np.count_nonzero(piece[name] == MISSING_HASH))
    return totals


def _round_totals(piece: Piece, places: Places, classes: int) -> Piece:
    totals = {"rows": np.array([np.count_nonzero(places == int(place)) for place in Place])}
    if "time" in piece:
        times = [piece["time"][places == place] for place in SETS]
        totals["least time"] = np.array([own.min(initial=np.inf) for own in times])
        totals["least -time"] = np.array([-own.max(initial=-np.inf) for own in times])
    if "target" in piece:
        known = ~np.isnan(piece["target"])
        values, where = piece["target"][known], places[known].astype(np.int64)
        totals["known"] = np.bincount(where, minlength=len(Place))
        if classes:
            cells = where * classes + values.astype(np.int64)
            totals["classes"] = np.bincount(cells, minlength=len(Place) * classes).reshape(
                -1, classes
            )
        else:
            totals["scaled sum"] = np.array([(values[where == at] * _SCALE).sum() for at in SETS])
            totals["least target"] = np.full(len(Place), np.inf)
            np.minimum.at(totals["least target"], where, values)
    return totals


def _memberships(pieces: Spread[Piece], name: str, rows: int, rounds: int) -> Ints:
    def marked(piece: Piece) -> Piece:
        """Each set is one bit."""
        named, bits = piece[name] != MISSING_HASH, np.zeros(len(Place), np.uint8)
        bits[[*SETS]] = 1 << np.array(SETS)
        marks = {str(at): bits[piece[f"places {at}"][named]] for at in range(rounds)}
        return {"key": piece[name][named], **marks}

    def counted(groups: Piece) -> Piece:
        marks = np.array([groups[str(at)] for at in range(rounds)])
        found = [*(marks & (1 << int(place)) for place in SETS), marks & (marks - 1)]
        return {"groups": np.column_stack([np.count_nonzero(bits, axis=1) for bits in found])}

    totals = summed(per_key(pieces.map(marked), rows, np.bitwise_or).map(counted))
    return totals.get("groups", np.zeros((rounds, len(SETS) + 1), np.int64))
