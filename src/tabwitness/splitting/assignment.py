"""Where every row goes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tabwitness.errors import InputError
from tabwitness.phrasing import counted, listing
from tabwitness.scan.spilled import spans
from tabwitness.splitting.design import Design
from tabwitness.splitting.piecewise import FloatColumn, Narrow, counts_of, finite_values
from tabwitness.splitting.stratification import assign_stratified
from tabwitness.splitting.ties import Ties
from tabwitness.splitting.time_split import choose_periods, find_boundaries, shortfall
from tabwitness.stats.arrays import Floats, Ints

Places = NDArray[np.int8]


class Place(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    NO_TIME = 3
    EMBARGO = 4
    GROUP = 5
    DUPLICATE = 6
    LATER = 7


# These are written into the tables, so stored lineages replay only while they stay as they are.
REASONS = {
    Place.NO_TIME: "no time",
    Place.EMBARGO: "in the gap",
    Place.GROUP: "its group is in another period's part",
    Place.DUPLICATE: "a copy is in an earlier part",
    Place.LATER: "after this fold's test period",
}
# Where groups last the whole time, a set keeps its share of the groups times its share of the
# time. So periods in proportion to these powers of the shares are tried.
_POWERS = (1.0, 0.8, 0.6)


class Bonds(NamedTuple):
    """What keeps rows together."""

    groups: tuple[str, ...]
    duplicates: bool


class Block(NamedTuple):
    """The places of consecutive rows, in each round."""

    start: int
    rounds: Sequence[Places]


@dataclass(frozen=True)
class Cut:
    """One way to divide the time into the sets' periods."""

    boundaries: Floats  # the first time of every set but the first
    parts: dict[Place, float]  # with the proportions that are wanted
    end: float = np.inf  # of the last set

    def periods(self, column: FloatColumn, design: Design) -> Places:
        """The embargo is taken from before each boundary, so the test set stays whole."""
        places, parts = np.empty(len(column), np.int8), np.array([*self.parts], np.int8)
        embargoes = np.append(design.embargoes_before(self.boundaries), 0)
        for at in spans(len(places)):
            times = column[at]
            periods = np.searchsorted(self.boundaries, times, side="right")
            places[at] = parts[periods]
            with np.errstate(over="ignore"):  # an infinite distance is longer than any embargo
                distances = np.append(self.boundaries, np.nan)[periods] - times
            places[at][distances <= embargoes[periods]] = Place.EMBARGO
            places[at][times >= self.end] = Place.LATER
            places[at][~np.isfinite(times)] = Place.NO_TIME
        return places

    def homes(
        self, counts: Narrow, by_group: bool, random: Generator, others: Ints | int = 0
    ) -> Narrow:
        """Each unit's position in `parts`, from its rows in each period. Duplicates take the first.

        `others` is the rows that each set already has from other units.
        """
        if by_group:
            return choose_periods(counts, np.array([*self.parts.values()]), random, others)
        firsts = ((counts[at] > 0).argmax(axis=1).astype(np.int8) for at in spans(len(counts)))
        return np.concatenate([*firsts])

    def cost(self, kept: Ints) -> float:
        return float(shortfall(kept.astype(np.float64), np.array([*self.parts.values()])))


def assign(ties: Ties, design: Design) -> list[Places]:
    """Every row's place: once for a plain split, and otherwise once for each fold.

    Raises InputError where some set would be empty.
    """
    random = np.random.default_rng(design.seed)
    bonds = Bonds(tuple(ties.groups), bool(ties.duplicates.size))
    if ties.times is None:
        require_units(len(ties.sizes), ties.rows, bonds, design)
        strata = ties.outcome.strata() if ties.outcome else np.zeros(ties.rows, np.uint8)
        homes = assign_stratified(ties.units, ties.sizes, strata, random_shares(design), random)
        return rounds_of(homes, design)
    ordered = finite_values(ties.times)
    ordered.sort()
    cuts = cuts_of(ordered, design, bool(ties.groups), ties.period)
    del ordered
    tried = (_keep_units_whole(ties, cut.periods(ties.times, design), cut, random) for cut in cuts)

    def cost(places: Places) -> float:
        return cuts[0].cost(counts_of(places, len(Place))[[*cuts[0].parts]])

    rounds = [*tried] if design.folds else [min(tried, key=cost)]
    counts = np.array([counts_of(places, len(Place)) for places in rounds])
    require_filled(counts, bonds, design, by_time=True)
    return rounds


def parts_of(design: Design) -> dict[Place, float]:
    """The sets in time order, with the shares that they have in a plain split."""
    validation = 0 if design.folds else design.validation
    shares = (1 - validation - design.test, validation, design.test)
    return {Place(at): share for at, share in enumerate(shares) if share}


def random_shares(design: Design) -> Floats:
    """Of the sets, or of the folds' test sets."""
    if design.folds:
        return np.full(design.folds, 1 / design.folds)
    return np.array([*parts_of(design).values()])


def rounds_of(homes: Narrow, design: Design) -> list[Places]:
    """From each row's position in `random_shares`."""
    if not design.folds:
        return [np.array([*parts_of(design)], np.int8)[homes]]
    test, train = np.int8(Place.TEST), np.int8(Place.TRAIN)
    return [np.where(homes == fold, test, train) for fold in range(design.folds)]


def cuts_of(ordered: Floats, design: Design, by_group: bool, period: float | None) -> list[Cut]:
    """From the sorted times: one for each fold, or those to try for a plain split.

    Each fold tests one period, and trains on all that came before it.
    """
    parts, folds = parts_of(design), design.folds
    periods = folds + 1 if folds else len(parts)
    count = seen = 0
    while count < periods and seen < len(ordered):
        count, seen = count + 1, int(np.searchsorted(ordered, ordered[seen], side="right"))
    if count < periods:
        raise InputError(
            f"The table has {counted(count, 'different time')}, and this split needs {periods}. "
            "Ask for fewer sets or folds, or pass another time column."
        )
    if folds:
        starts = np.append(find_boundaries(ordered, np.full(periods, 1 / periods), period), np.inf)
        return [
            Cut(
                starts[[fold]],
                {Place.TRAIN: (fold + 1) / (fold + 2), Place.TEST: 1 / (fold + 2)},
                starts[fold + 1],
            )
            for fold in range(folds)
        ]
    shares, powers = np.array([*parts.values()]), _POWERS if by_group else _POWERS[:1]
    layouts = (shares**power / (shares**power).sum() for power in powers)
    return [Cut(find_boundaries(ordered, layout, period), parts) for layout in layouts]


def leave_out(places: Places, cut: Cut, homes: Narrow, by_group: bool) -> None:
    """In place, the rows that are outside the period of their unit's home."""
    outside = (places <= Place.TEST) & (places != np.array([*cut.parts])[homes])
    places[outside] = Place.GROUP if by_group else Place.DUPLICATE


def _keep_units_whole(ties: Ties, places: Places, cut: Cut, random: Generator) -> Places:
    if not ties.groups and not ties.duplicates.size:
        return places
    counts = np.empty((len(ties.sizes), len(cut.parts)), ties.sizes.dtype)
    for column, part in zip(counts.T, cut.parts, strict=True):
        column[:] = ties.sizes_among(places == part)
    homes = cut.homes(counts, bool(ties.groups), random)
    for at in spans(ties.rows):
        leave_out(places[at], cut, homes[ties.units[at]], bool(ties.groups))
    return places


def require_units(units: int, rows: int, bonds: Bonds, design: Design) -> None:
    if units >= (count := len(random_shares(design))):
        return
    wanted = counted(count, "fold" if design.folds else "set")
    if units == rows:
        remedy = "Ask for fewer with --folds or --validation 0" if rows > 1 else "Add more rows"
        raise InputError(f"{counted(rows, 'row')} cannot fill {wanted}. {remedy}.")
    causes = [*bonds.groups, "duplicates"] if bonds.duplicates else bonds.groups
    fewer = "Ask for fewer with --folds or --validation 0, or change" if units > 1 else "Change"
    raise InputError(
        f"When kept together by {listing(causes)}, the rows form {counted(units, 'group')}, which "
        f"cannot fill {wanted}. {fewer} the grouping with --group or --ignore."
    )


def require_filled(counts: Ints, bonds: Bonds, design: Design, *, by_time: bool) -> None:
    """`counts` has a line for each round, with the rows in each place."""
    for fold, own in enumerate(counts, 1):
        for part in parts_of(design):
            if own[part]:
                continue
            name = f"The {part.name.lower()} set" + (f" of fold {fold}" if design.folds else "")
            if by_time:
                raise InputError(f"{name} has no rows once {_why_empty(bonds, design)}")
            raise InputError(f"{name} would have no rows. Ask for larger sets or fewer folds.")


def _why_empty(bonds: Bonds, design: Design) -> str:
    causes = {
        "the embargo is removed": design.gap,
        f"each {listing(bonds.groups)} is limited to one period": bonds.groups,
        "duplicates of earlier rows are left out": bonds.duplicates,
    }
    remedies = {
        "a shorter --gap": design.gap,
        "fewer --folds": design.folds,
        "--validation 0": not design.folds and design.validation,
        "a split by group or by time alone (--ignore)": bonds.groups,
        "a random split (--ignore time)": not bonds.groups,
    }
    return (
        f"{listing(cause for cause, holds in causes.items() if holds)}. "
        f"Try {', or '.join(remedy for remedy, helps in remedies.items() if helps)}."
    )
