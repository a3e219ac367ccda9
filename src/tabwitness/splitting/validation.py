"""Checks a finished assignment against the rows themselves, however it was made."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tabwitness.phrasing import counted, listing
from tabwitness.scan.pieces import joined, take
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import REASONS, Place, parts_of
from tabwitness.splitting.design import Design


class BrokenSplit(RuntimeError):
    """A split failed its own check, which is a bug in tabwitness."""


@dataclass(frozen=True)
class Check:
    check: str
    outcome: str  # passed, found or not-applicable
    reason: str  # what holds if it passed


def require_sound(assigned: Assigned, design: Design) -> tuple[Check, ...]:
    checks = tuple(check_split(assigned, design))
    if failed := [check.check for check in checks if check.outcome == "found"]:
        raise BrokenSplit(
            f"The split failed its own check of {listing(failed)}, which is a bug in "
            "tabwitness. Nothing was written."
        )
    return checks


def check_split(assigned: Assigned, design: Design) -> Iterator[Check]:
    claim = "every row is assigned once, and no set is empty"
    yield _verdict("rows", _all_assigned(assigned, design), claim)
    if assigned.groups:
        apart = _apart(assigned, (f"group {name}" for name in assigned.groups))
        yield _verdict("groups", apart, f"no {' or '.join(assigned.groups)} is in two sets")
    else:
        yield Check("groups", "not-applicable", "the split is not by group")
    if assigned.duplicates:
        apart = _apart(assigned, assigned.hashed_duplicates) and _pairs_together(assigned)
        duplicates = counted(assigned.duplicates, "duplicate")
        yield _verdict("copies", apart, f"no duplicate crosses a split boundary ({duplicates})")
    else:
        yield Check("copies", "not-applicable", "there are no more duplicates than chance explains")
    if assigned.by_time:
        ordered = all(_in_order(assigned, at, design) for at in range(assigned.rounds))
        claim = "each set ends before the next begins"
        yield _verdict(
            "time", ordered, f"{claim}, by more than the embargo" if design.gap else claim
        )
    else:
        yield Check("time", "not-applicable", "the split is not by time")


def _verdict(check: str, holds: bool, claim: str) -> Check:
    return Check(check, "passed" if holds else "found", claim)


def _all_assigned(assigned: Assigned, design: Design) -> bool:
    totals, sets = assigned.totals, [*parts_of(design)]
    allowed = [*sets, *REASONS] if assigned.by_time else sets
    must_test_all = design.folds and not assigned.by_time
    return bool(
        totals["rows"][:, sets].all()
        and (totals["rows"][:, allowed].sum(axis=1) == assigned.rows).all()
        and not totals["retested"]
        and not (must_test_all and totals["untested"])
    )


def _apart(assigned: Assigned, hashes: Iterable[str]) -> bool:
    return not any(assigned.memberships[name][:, -1].any() for name in hashes)


def _pairs_together(assigned: Assigned) -> bool:
    if not assigned.pairs.size:
        return True
    wanted, names = np.unique(assigned.pairs), [f"places {at}" for at in range(assigned.rounds)]
    chosen = assigned.pieces.map(
        lambda piece: take(
            {name: piece[name] for name in ("rows", *names)}, np.isin(piece["rows"], wanted)
        )
    )
    found = joined(chosen.gathered())
    positions = np.argsort(found["rows"])[np.searchsorted(wanted, assigned.pairs)]
    ends = (found[name][positions] for name in names)
    return not any(((end[0] != end[1]) & (end <= Place.TEST).all(axis=0)).any() for end in ends)


def _in_order(assigned: Assigned, at: int, design: Design) -> bool:
    starts, ends = assigned.extents(at)[[*parts_of(design)]].T
    with np.errstate(over="ignore"):  # an infinite distance is longer than any embargo
        return bool((starts[1:] - ends[:-1] > design.embargoes_before(starts[1:])).all())
