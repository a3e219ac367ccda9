"""Finds the dependencies in the sample, and has them counted again where that is not the table.

`inconsistent-columns` and `typos` share one search: the first of them to run gives its probe.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from tabwitness.checks.inconsistent_columns.dependencies.candidates import (
    candidate_pairs,
    determinants,
)
from tabwitness.checks.inconsistent_columns.dependencies.evidence import (
    Dependency,
    dependency_of,
    level_of,
    lone_comparisons,
)
from tabwitness.checks.inconsistent_columns.dependencies.groups import Groups
from tabwitness.checks.inconsistent_columns.dependencies.pair_counts import (
    Pair,
    PairCounter,
    PairCounts,
)
from tabwitness.checks.inconsistent_columns.dependencies.votes import Ballot, Votes, flagged_in
from tabwitness.checks.remembering import remembered
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.clock import find_clock
from tabwitness.dataset.screening.view import View, by_column
from tabwitness.levels import Level
from tabwitness.scan.plan import Watch
from tabwitness.scan.typed import TypedBatch
from tabwitness.stats.arrays import Ints, Mask, labels_of

# All the dependencies share this many entries, of about 100 bytes each.
MOST_ENTRIES = 1_000_000
# Added to the entries that a pair has in the sample, as room for its wrong cells.
_SPARE = 1000
# In a table beyond the sample, each determinant costs a grouping of all the rows.
_MOST_RECOUNTED = 8
# If this many rows of one key, and this share of them, seem to have a typo, they have a reason.
_DIALECT_ROWS = 5
_DIALECT_SHARE = 0.7


@dataclass(frozen=True)
class Poll:
    """The dependencies that hold in some rows, with the groups that show it."""

    view: View
    groups: Mapping[Dependency, Groups]

    @classmethod
    def of(cls, view: View, counts: Mapping[Pair, PairCounts]) -> "Poll":
        held = {}
        for pair, own in counts.items():
            if len(own.rows) and (found := dependency_of(pair, groups := Groups(own), view)):
                held[found] = groups
        lone = lone_comparisons(list(held), view)
        kept = {found: groups for found, groups in held.items() if found not in lone}
        labels = cache(lambda index: labels_of(view.hashes(index)))
        others = {column.index for column in determinants(view)}
        for found, groups in kept.items():
            if groups.counts.rows[groups.near].sum() >= _DIALECT_ROWS:
                values = view.hashes(found.dependent)
                near = np.isin(values, groups.counts.values[groups.near])
                excused = _in_dialects(near, map(labels, others - {found.dependent}))
                if excused.any():
                    kept[found] = Groups(groups.counts, tuple(np.unique(values[excused]).tolist()))
        return cls(view, kept)

    @cached_property
    def votes(self) -> Votes:
        doubted = {found.dependent: np.empty(0, np.uint64) for found in self.groups}
        for found, groups in self.groups.items():
            flagged = groups.counts.values[flagged_in(groups, level_of(found, groups))]
            doubted[found.dependent] = np.union1d(doubted[found.dependent], flagged)
        if not any(map(len, doubted.values())):
            return Votes(())
        return Votes(
            tuple(
                Ballot.of(found, groups, doubted[found.dependent])
                for found, groups in self.groups.items()
            )
        )


def _in_dialects(near: Mask, columns: Iterable[Ints]) -> Mask:
    """The near-spellings that another column explains, as a state does the prefix of a code."""
    explained = np.zeros(len(near), bool)
    for labels in columns:
        usual = np.maximum(_DIALECT_ROWS, _DIALECT_SHARE * np.bincount(labels))
        explained |= (np.bincount(labels, near) >= usual)[labels]
    return explained & near


@dataclass(frozen=True)
class Recounted:
    counts: dict[Pair, PairCounts]

    def merge(self, other: "Recounted") -> "Recounted":
        return Recounted({pair: own.merge(other.counts[pair]) for pair, own in self.counts.items()})


@dataclass(frozen=True, eq=False)
class Recount:
    """A probe. Its counter has no pairs if the sample has shown all that there is to see."""

    counter: PairCounter
    sampled: Poll | None  # the executors have no use for it

    def summarize(self, batch: TypedBatch) -> Recounted:
        return Recounted(self.counter.count(batch))

    def __getstate__(self) -> dict[str, object]:
        return {"counter": self.counter, "sampled": None}


def find_dependencies(view: View) -> list[Dependency]:
    """The dependencies that hold in the sample, whether or not any row breaks them."""
    return list(search(view)[0].groups)


def search(view: View) -> tuple[Poll, list[Recount]]:
    """What the sample says, and the probe to give unless another check has given it."""
    for _, probe in view.probes:
        if isinstance(probe, Recount) and probe.sampled:
            return probe.sampled, []
    sizes = dict.fromkeys(candidate_pairs(view), view.batch.rows)
    counter = PairCounter(sizes, reported_values(view), find_clock(view) if sizes else None)
    poll = Poll.of(view, counter.count(view.batch))
    # A pair with more entries in the sample will need more room.
    needs = {found.pair: len(poll.groups[found].votes) + _SPARE for found in _to_recount(poll)}
    sizes = {pair: MOST_ENTRIES * need // sum(needs.values()) for pair, need in needs.items()}
    return poll, [Recount(replace(counter, sizes=sizes), poll)]


def _to_recount(poll: Poll) -> list[Dependency]:
    view = poll.view
    if view.rows == view.batch.rows:
        # The sample lacks only the cells that did not fit their column's type.
        dependents = (view.by_index[found.dependent] for found in poll.groups)
        complete = all(column.survey.filled == column.sampled.count() for column in dependents)
        return [] if complete else list(poll.groups)
    # What a label says of the other columns, its id says too.
    labels = {found.dependent for found in poll.groups if found.keyed and found.kind == "label"}
    needed = [
        found
        for found in poll.groups
        if found.keyed or found.kind == "label" or found.determinant not in labels
    ]
    ranked = sorted(needed, key=lambda found: (not found.keyed, found.kind == "association"))
    keys = list(dict.fromkeys(found.determinant for found in ranked))[:_MOST_RECOUNTED]
    return [found for found in needed if found.determinant in keys]


def reported_values(view: View) -> dict[int, tuple[Watch, ...]]:
    """By column, the values that other checks report."""
    reported = (
        suspect
        for suspect in view.suspects
        if suspect.level.reaches(Level.WARNING) or suspect.watch.texts
    )
    return {
        column: tuple(suspect.watch for suspect in own)
        for column, own in by_column(reported).items()
    }


@remembered
def poll_of(dataset: Dataset) -> tuple[Poll, bool]:
    """What all the rows say, and whether that goes beyond what `search` saw."""
    view = dataset.screening.view
    for (_, probe), summary in zip(view.probes, dataset.count.probed, strict=True):
        if isinstance(probe, Recount) and summary.counts:
            return Poll.of(view, summary.counts), True
    return search(view)[0], False
