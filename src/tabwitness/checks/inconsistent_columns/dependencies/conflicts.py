"""Reports the keys that have more than one value in a column that they determine."""

from collections.abc import Iterator

import numpy as np

from tabwitness.checks.inconsistent_columns.dependencies.groups import Groups
from tabwitness.checks.inconsistent_columns.dependencies.pair_counts import Pair
from tabwitness.checks.inconsistent_columns.dependencies.search import Poll, poll_of, search
from tabwitness.checks.inconsistent_columns.dependencies.votes import Ballot, Outvoted, Votes
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.screening.view import View
from tabwitness.findings import CheckedInPart, Cost, Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, percent, plain, quoted
from tabwitness.scan.plan import Probe
from tabwitness.scan.wrong_cells import Located

_CHECK = "inconsistent-columns"
_SHOWN_KEYS = 3


def discover_dependencies(view: View) -> Iterator[Probe]:
    poll, probes = search(view)
    yield from probes
    yield from _locators(poll.votes)


def _locators(votes: Votes) -> list[Outvoted]:
    """One for each key: an id that was used twice breaks all its columns at once."""
    flagging = sorted((ballot for ballot in votes.ballots if ballot.level), key=_rank)
    causes: dict[tuple[int, bool], list[Ballot]] = {}
    told = set()
    for ballot in flagging:
        key, column = ballot.dependency.pair
        if column not in told:
            told.add(column)
            causes.setdefault((key, ballot.level is Level.NOTE), []).append(ballot)
    return [Outvoted(votes, tuple(ballots)) for ballots in causes.values()]


def _rank(ballot: Ballot) -> tuple[int, bool, Pair]:
    return (ballot.level or Level.NOTE).rank, not ballot.dependency.keyed, ballot.dependency.pair


def find_conflicts(dataset: Dataset) -> Iterator[Finding]:
    poll, recounted = poll_of(dataset)
    found = [entry for entry in dataset.probed(_CHECK) if isinstance(entry[0], Outvoted)]
    if recounted:
        locators = _locators(poll.votes)
        found = list(zip(locators, dataset.probe_again(locators), strict=True))
    for locator, located in found:
        if located.rows:
            yield _finding(locator, located, poll, dataset.rows)
    partial = (found.determinant for found, own in poll.groups.items() if own.counts.share < 1)
    if keys := dict.fromkeys(map(dataset.name_at, partial)):
        raise CheckedInPart(f"Only a random sample of the values of {listing(keys)} was compared.")


def _finding(locator: Outvoted, located: Located, poll: Poll, rows: int) -> Finding:
    ballots = [ballot for ballot in locator.ballots if located.cells[ballot.dependency.dependent]]
    lead, columns = ballots[0].dependency, poll.view.by_index
    groups, level = poll.groups[lead], ballots[0].level or Level.NOTE
    key = columns[lead.determinant].name
    names = [columns[ballot.dependency.dependent].name for ballot in ballots]
    conflicts = int(groups.conflicted.sum())
    keys, combinations = int(groups.wins.sum()), int((groups.wins | groups.dissent).sum())
    headline = (
        f"{counted(conflicts, 'value')} of {key} {'has' if conflicts == 1 else 'have'} more than "
        f"one {names[0]}, although the others have only one."
    )
    if names[1:]:
        headline += f" Rows with the same {key} also disagree on {listing(names[1:], 3)}."
    advice = f"If each {key} should have one {names[0]}, check these rows against their source."
    if lead.source is not None:
        headline = (
            f"Rows with the same {key} but a different {columns[lead.source].name} disagree on "
            f"{listing(names, 4)}."
        )
        advice = "If they report the same facts, choose one source or take the majority."
    elif level is Level.NOTE:
        advice = f"The values follow each other in time, as after a renaming. Group by {key} alone."
    evidence = [
        f"{percent(1 - groups.dissent_share)} of the rows that share a {key} have its most common "
        f"{names[0]}.",
        *_examples(groups, key),
    ]
    if groups.counts.share < 1:
        evidence.append(
            f"{key} has too many values to compare them all: these counts are for a random "
            f"{percent(groups.counts.share)} of them."
        )
    return Finding(
        _CHECK,
        level,
        headline,
        (*names, key),
        advice,
        located.rows,
        f"{rows_phrase(located.rows, rows)} {'is' if located.rows == 1 else 'are'} affected. "
        f"Grouping by {key} and {names[0]} gives {combinations:,} groups instead of {keys:,}.",
        Cost("groups", combinations, keys),
        evidence=tuple(evidence),
        rows=located.example_rows,
        exhibit=Exhibit(locator=locator),
    )


def _examples(groups: Groups, key: str) -> Iterator[str]:
    cells, first = groups.counts.cells, groups.counts.first[:, 0]
    dissent = np.flatnonzero(groups.dissent)
    winners = dict.fromkeys(groups.winner[dissent[np.argsort(first[dissent])]].tolist())
    for winner in list(winners)[:_SHOWN_KEYS]:
        entries = np.flatnonzero((groups.winner == winner) & (groups.votes > 0))
        entries = entries[np.lexsort((first[entries], -groups.votes[entries]))]
        values = (
            f"{_shown(cells['value'][at])} ({counted(int(groups.votes[at]), 'row')})"
            for at in entries.tolist()
        )
        yield f"{key} {_shown(cells['key'][winner])} has {listing(values, 3)}."


def _shown(cell: object) -> str:
    if isinstance(cell, str):
        return quoted(cell)
    return str(plain(cell) if isinstance(cell, float) else cell)
