"""The check, which joins what a column's counts say with what the other columns say."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.checks.inconsistent_columns.dependencies.search import (
    Poll,
    poll_of,
    reported_values,
    search,
)
from tabwitness.checks.inconsistent_columns.dependencies.votes import Votes
from tabwitness.checks.pricing import rows_phrase
from tabwitness.checks.remembering import remembered
from tabwitness.checks.typos.rare_spellings import NO_SPELLINGS, RareSpellings, find_rare_spellings
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.screening.view import Column, View
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import counted, quoted, quoted_pair
from tabwitness.scan.column_count import without_codes
from tabwitness.scan.plan import Probe
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Located, Locator, WrongCells

_SHOWN_TYPOS = 5


@dataclass(frozen=True, eq=False)
class Misspelt(Locator):
    """The typos of one column. What a cell's row says was meant outranks the nearest spelling."""

    column: int
    rare: RareSpellings
    votes: Votes | None = None

    def locate(self, batch: TypedBatch) -> Iterator[WrongCells]:
        rows, suggestions = [], []
        if self.votes:
            outvoted = self.votes.wrong_cells(batch, self.column, typos=True)
            if outvoted.suggestions is not None:
                rows, suggestions = [outvoted.rows], [outvoted.suggestions]
        if self.rare.meant:
            cells = batch.columns[self.column]
            rows.append(np.flatnonzero(cells.is_in(list(self.rare.meant)).fill_null(False)))
            suggestions.append(cells[rows[-1]].replace(dict(self.rare.meant)))
        if rows:
            wrong, first = np.unique(np.concatenate(rows), return_index=True)
            yield WrongCells(self.column, wrong, pl.concat(suggestions).gather(first))


def discover_typos(view: View) -> Iterator[Probe]:
    poll, probes = search(view)
    yield from probes
    flagged, rare = reported_values(view), {}
    for column in view.columns:
        if column.format.type == "string" and len(column.levels) > 1:
            texts = without_codes(pl.Series(list(column.levels)), flagged.get(column.index, ()))
            levels = Counter({text: column.levels[text] for text in texts.drop_nulls()})
            found = find_rare_spellings(column, levels)
            if found.meant:
                rare[column.index] = _without_real_values(found, column, poll)
    yield from _locators(rare, poll.votes)


def _without_real_values(rare: RareSpellings, column: Column, poll: Poll) -> RareSpellings:
    """Zambia is no typo for Gambia if its rows have a code or a region of their own."""
    real = set()
    for dependency, groups in poll.groups.items():
        if dependency.determinant == column.index:
            keys = groups.counts.cells["key"].filter(groups.wins)
            usual = dict(zip(keys, groups.counts.values[groups.wins].tolist(), strict=True))
            real |= {
                text
                for text, meant in rare.meant.items()
                if text in usual and meant in usual and usual[text] != usual[meant]
            }
    return replace(rare, meant={text: to for text, to in rare.meant.items() if text not in real})


def _locators(rare: Mapping[int, RareSpellings], votes: Votes) -> list[Misspelt]:
    outvoted = {ballot.dependency.dependent for ballot in votes.ballots if ballot.typos.any()}
    return [
        Misspelt(column, rare.get(column, NO_SPELLINGS), votes if column in outvoted else None)
        for column in sorted(outvoted | {column for column in rare if rare[column].meant})
    ]


@remembered
def find_typos(dataset: Dataset) -> list[Finding]:
    poll, recounted = poll_of(dataset)
    found = [entry for entry in dataset.probed("typos") if isinstance(entry[0], Misspelt)]
    if recounted and any(groups.typos.any() for groups in poll.groups.values()):
        locators = _locators({locator.column: locator.rare for locator, _ in found}, poll.votes)
        found = list(zip(locators, dataset.probe_again(locators), strict=True))
    if not found and not any(column.type == "string" for column in dataset.columns):
        raise NotApplicable("The table has no text column.")
    return [_finding(locator, located, poll, dataset) for locator, located in found if located.rows]


def _finding(locator: Misspelt, located: Located, poll: Poll, dataset: Dataset) -> Finding:
    view = dataset.screening.view
    column = dataset.by_name[view.by_index[locator.column].name]
    spellings, witnesses = set(locator.rare.meant), []
    for dependency, groups in poll.groups.items():
        if dependency.dependent == locator.column and groups.typos.any():
            witnesses.append(view.by_index[dependency.determinant].name)
            cells = groups.counts.cells.filter(groups.typos)
            spellings |= set(cells["value" if column.type == "string" else "stray"])
    examples = {example.value: example.suggestion for example in located.examples}
    shown = [
        quoted(str(text)) if meant is None else " for ".join(quoted_pair(str(text), str(meant)))
        for text, meant in examples.items()
    ]
    evidence = [f"{example}." for example in shown[:_SHOWN_TYPOS]]
    if witnesses:
        evidence.append(f"The other rows with the same {witnesses[0]} have the usual spelling.")
    rows, distinct = rows_phrase(located.rows, dataset.rows), column.distinct.count
    cost = Cost("distinct values", distinct, distinct - len(spellings))
    price = (
        f"{rows} would be grouped wrongly: the column has {distinct:,} distinct values instead of "
        f"{distinct - len(spellings):,}."
    )
    if column.type != "string":
        usable = dataset.rows - column.count.missing.count
        cost = Cost("usable values", usable, usable + located.rows)
        price = f"{rows} cannot be read, and would count as missing."
    return Finding(
        "typos",
        Level.WARNING if witnesses else locator.rare.level,
        f"{column.name} has {counted(len(spellings), 'likely typo')}"
        f"{':' if len(spellings) == 1 else ', such as'} {shown[0]}.",
        (column.name,),
        "Review the suggested spellings (audit --cells lists them), and correct the cells before "
        "grouping, joining or encoding.",
        located.rows,
        price,
        cost,
        evidence=tuple(evidence),
        rows=located.example_rows,
        exhibit=Exhibit(locator=locator),
    )


TYPOS = Check(
    "typos",
    find_typos,
    "No rare value looks like a typo for a common one.",
    redacted="A likely typo for a common value is in {count} of the rows",
    redacted_advice="Correct the cells before grouping, joining or encoding.",
    discover=discover_typos,
    gathered=(4, "{} have likely typos"),
    repairer=Repairer(suggestions="typos corrected"),
    gate=Gate.SIZE,
)
