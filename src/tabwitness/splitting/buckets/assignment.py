"""The steps of an assignment in buckets."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from tabwitness.scan import spilled
from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.scan.pieces import regrouped
from tabwitness.scan.repeats import FewRepeats, Repeats
from tabwitness.scan.spread import Piece, Spread
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import (
    Block,
    Bonds,
    Places,
    cuts_of,
    parts_of,
    require_filled,
    require_units,
)
from tabwitness.splitting.buckets.at_random import plan_at_random
from tabwitness.splitting.buckets.by_time import plan_by_time, sampled_times
from tabwitness.splitting.buckets.columns import coded_target, side_by_side
from tabwitness.splitting.buckets.shuffle import bucket_count, into_buckets
from tabwitness.splitting.buckets.units import Largest, largest_units, with_units
from tabwitness.splitting.design import Design
from tabwitness.splitting.duplicates import pairs_of
from tabwitness.splitting.merging import sample_of
from tabwitness.splitting.strata import Outcome
from tabwitness.splitting.ties import TieColumns
from tabwitness.stats.arrays import Hashes


def assign_in_buckets(columns: TieColumns, numbers: Spread[Piece], design: Design) -> Assigned:
    """`numbers` has the `rows`. Raises InputError where some set would be empty."""
    rows, groups = columns.rows, tuple(columns.groups)
    # The looser kind of duplicate comes first, since it contains the stricter.
    hashed = [kind for kind in reversed(columns.duplicates) if isinstance(kind, Repeats)]
    pairs = pairs_of([kind for kind in columns.duplicates if isinstance(kind, FewRepeats)])
    duplicates = max((kind.tally.duplicates.count for kind in hashed), default=0)
    duplicates += len(np.unique(pairs[0]))
    hashes = {f"group {name}": column for name, column in columns.groups.items()}
    hashes |= {kind.name: kind.pieces.map(partial(_named, kind.name)) for kind in hashed}
    arrays: dict[str, Spread[Any]] = {"rows": numbers.map(itemgetter("rows")), **hashes}
    target, classes = None, tuple[str, ...]()
    if columns.target:
        target, (classes, arrays["target"]) = columns.target[0], coded_target(columns.target[1])
    if columns.times:
        arrays["time"] = columns.times
    pieces, bonds = side_by_side(arrays, rows), Bonds(groups, duplicates > 0)
    largest = Largest(np.empty(0, np.uint64), np.empty(0, np.int64), rows)
    if groups or duplicates:
        pieces = with_units(pieces, [*hashes], pairs, rows)
        largest = largest_units(pieces, rows)
    if columns.times:
        placed = _by_time(pieces, columns, largest, bonds, design)
    else:
        require_units(largest.units, rows, bonds, design)
        known = sample_of(pieces, "target") if target and not classes else np.empty(0)
        edges = Outcome(target, known, classes).edges() if target else np.empty(0)
        random = np.random.default_rng(design.seed)
        buckets = into_buckets(pieces, largest, rows, random)
        assign = plan_at_random(buckets, bucket_count(rows), largest, edges, design, random)
        placed = buckets.map(lambda bucket: _with_places(bucket.piece, assign(bucket)))
    assigned = Assigned(
        placed.kept(), rows, design.folds or 1, target, classes, groups, columns.times is not None,
        duplicates, pairs, tuple(kind.name for kind in hashed),
    )  # fmt: skip
    require_filled(assigned.totals["rows"], bonds, design, by_time=assigned.by_time)
    return assigned


def _by_time(
    pieces: Spread[Piece], columns: TieColumns, largest: Largest, bonds: Bonds, design: Design
) -> Spread[Piece]:
    times = sampled_times(pieces, design.folds + 1 if design.folds else len(parts_of(design)))
    cuts = cuts_of(times, design, bool(bonds.groups), columns.period)
    if not bonds.groups and not bonds.duplicates:
        return pieces.map(
            lambda piece: _with_places(piece, [cut.periods(piece["time"], design) for cut in cuts])
        )
    random = np.random.default_rng(design.seed)
    buckets = into_buckets(pieces, largest, columns.rows, random)
    assign = plan_by_time(buckets, len(largest.keys), cuts, design, bool(bonds.groups), random)
    return buckets.map(lambda bucket: _with_places(bucket.piece, assign(bucket)))


def _named(name: str, piece: Piece) -> Hashes:
    """Unlike a missing group, no row's hash means that it belongs with nothing."""
    return np.where(piece[name] == MISSING_HASH, ~MISSING_HASH, piece[name])


def _with_places(piece: Piece, rounds: Sequence[Places]) -> Piece:
    return {**piece, **{f"places {at}": places for at, places in enumerate(rounds)}}


def places_in_order(assigned: Assigned) -> Spread[Block]:
    size, names = spilled.PIECE_ROWS, [f"places {at}" for at in range(assigned.rounds)]

    def block(piece: Piece) -> Block:
        order = np.argsort(piece["rows"], kind="stable")
        return Block(int(piece["rows"][order[0]]), [piece[name][order] for name in names])

    pieces = assigned.pieces.map(lambda piece: {name: piece[name] for name in ("rows", *names)})
    count = spilled.piece_count(assigned.rows)
    return regrouped(pieces, lambda piece: piece["rows"] // size, count).map(block)
