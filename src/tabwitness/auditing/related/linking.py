"""Each table's links, declared and proposed, measured as a part of its check `broken-key`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tabwitness.auditing.related.columns import key_columns, referring_columns
from tabwitness.auditing.related.gathering import Gathered
from tabwitness.auditing.related.proposal import Proposal, propose_links
from tabwitness.auditing.related.result import Link
from tabwitness.checks.broken_key.check import BROKEN_KEY, key_findings
from tabwitness.checks.broken_key.findings import link_findings
from tabwitness.checks.broken_key.link import measure_link
from tabwitness.checks.broken_key.matching import Match
from tabwitness.checks.broken_key.parents import declared_keys, is_itself, read_parent
from tabwitness.checks.check import Check
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.findings import Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.passports.foreign_keys import ForeignKey, Reference


class Linker:
    """Parents that are among the tables are not scanned again."""

    def __init__(
        self, given: Gathered, datasets: Mapping[str, Dataset], apart: Collection[tuple[str, str]]
    ) -> None:
        self._given, self._datasets = given, datasets
        self._declared = {name: self._declared_in(name) for name in datasets}
        self._links: dict[str, list[Link]] = {name: [] for name in datasets}
        nouns = {name: _noun(name, given.is_database) for name in datasets}
        declared = [(name, key) for name, keys in self._declared.items() for key, _ in keys]
        taken = {(name, column) for name, key in declared for column in key.fields}
        # A column of a composite key may also refer to a third table by itself.
        alone = {(name, key.fields[0]) for name, key in declared if len(key.fields) == 1}
        covered = {
            (name, column, self._parent(key.reference, name))
            for name, key in declared
            if len(key.fields) > 1
            for column in key.fields
        }
        referring, keys = [], []
        for name, dataset in datasets.items():
            referring += [
                c for c in referring_columns(name, dataset) if (name, c.name) not in alone
            ]
            own = key_columns(name, nouns[name], dataset, dataset.passport.key)
            keys += [key for key in own if (name, key.name) not in taken]
        self._proposals = [
            proposal
            for proposal in propose_links(referring, keys, nouns, apart)
            if (proposal.child.table, proposal.child.name, proposal.parent.table) not in covered
        ]

    def with_links(self, table: str, checks: Sequence[Check]) -> list[Check]:
        own = replace(BROKEN_KEY, find=partial(self._find, table))
        return [own if check is BROKEN_KEY else check for check in checks]

    def links(self, table: str, findings: Sequence[Finding]) -> Iterator[Link]:
        """Once the table is checked. `findings` are those that were neither dismissed nor known."""
        raised = [f for f in findings if f.check == BROKEN_KEY.name and f.level is not Level.NOTE]
        for link in self._links[table]:
            levels = (finding.level for finding in raised if finding.columns == link.columns)
            yield replace(link, level=next(levels, None))

    def _declared_in(self, table: str) -> list[tuple[ForeignKey, str]]:
        """Each with its source."""
        dataset = self._datasets[table]
        return [
            (key, "passport" if key in dataset.passport.foreign_keys else "schema")
            for key in declared_keys(dataset)
        ]

    def _find(self, table: str, child: Dataset) -> Iterator[Finding]:
        proposals = [proposal for proposal in self._proposals if proposal.child.table == table]
        if not (proposals or self._declared[table]):
            raise NotApplicable("No foreign key is declared, and none was found.")
        for key, source in self._declared[table]:
            if name := self._parent(key.reference, table):
                parent = self._datasets[name]
                if theirs := _parent_columns(key, child, parent):
                    link = Link(table, tuple(key.fields), name, theirs, source)
                    yield from self._measured(link, child, parent, key.reference.name)
                    continue
            yield from key_findings(key, child)
        for proposal in proposals:
            name, ends = proposal.parent.table, ((proposal.child.name,), (proposal.parent.name,))
            command = self._command(proposal)
            link = Link(table, ends[0], name, ends[1], "proposed", proposal.evidence, command)
            why = f"The link is proposed, not declared: {'; '.join(proposal.evidence)}."
            for finding in self._measured(link, child, self._datasets[name], name):
                level = Level.WARNING if finding.level is Level.ERROR else finding.level
                yield replace(
                    finding, level=level, evidence=(*finding.evidence, why), command=command
                )

    def _measured(self, link: Link, child: Dataset, parent: Dataset, called: str) -> list[Finding]:
        found = measure_link(
            child, link.columns, parent, link.parent_columns, called or "this table"
        )
        orphans = found.count(Match.ORPHAN)
        near = found.count(Match.CASE, Match.PADDING, Match.TYPE)
        link = replace(link, rows=found.rows, orphans=orphans, near_matches=near)
        self._links[link.table].append(link)
        return link_findings(found)

    def _parent(self, reference: Reference, table: str) -> str | None:
        """None if it is not among the tables."""
        child = self._datasets[table]
        if is_itself(reference, child):
            return table
        if reference.path is None and reference.table in self._datasets and self._given.is_database:
            return reference.table
        if reference.path is not None and reference.table is None:
            if (path := reference.file_from(child.table_source.passport_folder)) is None:
                return None
            files = ((name, source.file) for name, source in self._given.sources.items())
            return next(
                (name for name, file in files if file and file.resolve() == path.resolve()), None
            )
        try:
            parent = read_parent(reference, child)
        except InputError:
            return None
        return next((name for name, own in self._datasets.items() if _is_same(own, parent)), None)

    def _command(self, proposal: Proposal) -> str:
        table, other = proposal.child.table, proposal.parent.table
        column, key = proposal.child.name, proposal.parent.name
        child, parent = self._datasets[table], self._datasets[other].table_source
        place = other if self._given.is_database else parent.file and str(parent.file)
        if parent.remote and parent.remote.file and not self._given.is_database:
            place = str(Path(parent.remote.word or "").with_name(parent.name))
        if place and child.suggester.file and not child.suggester.loaded:
            return child.suggester.declare([column], foreign_key=f"{place}:{key}")
        # A key to a table in memory can be declared only on a Dataset.
        ours, theirs = (
            name if name.isidentifier() else f"tables[{name!r}]" for name in (table, other)
        )
        loaded = ours if child.suggester.loaded else f"tabwitness.load({ours})"
        return f"{ours} = {loaded}.declare({column!r}, foreign_key=({theirs}, {key!r}))"


def _noun(name: str, in_database: bool) -> str:
    """Without its schema, or its folder and ending."""
    if in_database or "#" in name:
        return name.rpartition("#")[2].rpartition(".")[2]
    return Path(name).name.partition(".")[0]


def _parent_columns(key: ForeignKey, child: Dataset, parent: Dataset) -> tuple[str, ...]:
    """Empty if the key cannot be measured."""
    theirs = key.reference.fields_as_in(parent.by_name)
    columns = [*map(child.by_name.get, key.fields), *map(parent.by_name.get, theirs)]
    usable = all(column and column.type not in ("array", "object") for column in columns)
    return tuple(theirs) if usable else ()


def _is_same(first: Dataset, second: Dataset) -> bool:
    def signs(dataset: Dataset) -> tuple[object, ...]:
        return dataset.rows, list(dataset.by_name), dataset.count.fingerprints.tolist()

    return signs(first) == signs(second)
