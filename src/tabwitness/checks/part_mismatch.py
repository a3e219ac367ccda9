"""Where the files that make up one table differ from each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tabwitness.checks.check import Check, Repairer
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.io.source import Part, PartColumn, Parts
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, quoted

CHECK = "part-mismatch"
_SHOWN_FILES = 6


def find_part_mismatches(dataset: Dataset) -> Iterator[Finding]:
    if (parts := dataset.source.parts) is None:
        raise NotApplicable("The table is not made of several files.")
    names = {column.screened.index: column.name for column in dataset.columns}
    table = _Table(parts, names, dataset.survey.aside.rows_by_part, dataset.rows)
    for find in (_absent, _retyped, _unread, _guesses, _layouts):
        yield from find(table)


@dataclass(frozen=True)
class _Table:
    parts: Parts
    names: dict[int, str]
    rows_by_part: Counter[str]
    rows: int

    def rows_in(self, files: Sequence[str]) -> int:
        return sum(self.rows_by_part[name] for name in files)

    def by(self, trait: Callable[[Part], str | None]) -> list[tuple[str, list[str]]]:
        """The files with each value of a trait, the value with most rows first."""
        groups = defaultdict(list)
        for part in self.parts.read:
            if (value := trait(part)) is not None:
                groups[value].append(part.name)
        return sorted(groups.items(), key=lambda group: -self.rows_in(group[1]))

    def by_column(
        self, at: int, trait: Callable[[PartColumn], str | None]
    ) -> list[tuple[str, list[str]]]:
        return self.by(lambda part: trait(part.columns[at]) if at in part.columns else None)

    def finding(
        self,
        level: Level,
        columns: Sequence[str],
        files: Sequence[str],
        headline: str,
        price: str,
        advice: str,
        cost: Cost | None = None,
    ) -> Finding:
        rows = self.rows_in(files)
        shown = [f"{name}: {counted(self.rows_by_part[name], 'row')}." for name in files]
        if len(shown) > _SHOWN_FILES:
            shown[_SHOWN_FILES - 1 :] = [f"And {len(shown) - _SHOWN_FILES + 1:,} more files."]
        bars = (("in these files", rows, True), ("in the others", self.rows - rows, False))
        return Finding(
            CHECK, level, headline, tuple(columns), advice, rows, price, cost,
            evidence=tuple(shown), exhibit=Exhibit(parts=bars),
        )  # fmt: skip


def _some(files: Sequence[str]) -> str:
    return listing(files, 2)


def _absent(table: _Table) -> Iterator[Finding]:
    """Columns that the same files lack are one finding, and so are a lost and a new name."""
    read = [part for part in table.parts.read if table.rows_by_part[part.name]]
    lacking: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for at in table.names:
        files = [p.name for p in read if at not in p.columns and at not in p.from_folders]
        if 0 < len(files) < len(read):
            lacking[tuple(files)].append(at)
    told = set()
    for without, columns in lacking.items():
        if without in told:
            continue
        names, absent = [table.names[at] for at in columns], set(without)
        others = tuple(part.name for part in read if part.name not in absent)
        if others in lacking:
            told.add(others)
            theirs = [table.names[at] for at in lacking[others]]
            if table.rows_in(without) > table.rows_in(others):
                without, names, theirs = others, theirs, names
            yield table.finding(
                Level.WARNING,
                [*names, *theirs],
                without,
                f"{_some(without)} {'has' if len(without) == 1 else 'have'} {listing(theirs)} "
                f"where the other files have {listing(names)}.",
                "They were read as separate columns, so "
                f"{rows_phrase(table.rows_in(without), table.rows)} have no {listing(names)}.",
                "If it is one column under two names, give it one name in every file.",
                Cost("usable values", table.rows - table.rows_in(without), table.rows),
            )
            continue
        rows = table.rows_in(without)
        yield table.finding(
            Level.WARNING,
            names,
            without,
            f"{listing(names)} {'is' if len(names) == 1 else 'are'} not in {len(without):,} of "
            f"{counted(len(read), 'file')}: {_some(without)}.",
            f"That leaves missing values in {rows_phrase(rows, table.rows)}.",
            "Export these files again with every column, or report statistics for the other "
            "files only.",
            Cost("usable values", table.rows - rows, table.rows),
        )


def _retyped(table: _Table) -> Iterator[Finding]:
    for at, name in table.names.items():
        kinds = table.by_column(at, lambda column: column.kind)
        groups = kinds if len(kinds) > 1 else table.by_column(at, lambda column: column.stored)
        if len(groups) < 2:
            continue
        (usual, _), *odd = groups
        files = [file for _, own in odd for file in own]
        where = "; ".join(f"{kind} in {_some(own)}" for kind, own in odd[:3])
        rows = rows_phrase(table.rows_in(files), table.rows)
        yield table.finding(
            Level.WARNING if len(kinds) > 1 else Level.NOTE,
            [name],
            files,
            f"{name} {'holds' if len(kinds) > 1 else 'is stored as'} {where}, and {usual} in the "
            "other files.",
            f"That is {rows}. The column's type was inferred from all the files together.",
            "Find out what changed in the export, and write every file with one type.",
        )


def _shape(name: str) -> str:
    return re.sub(r"[0-9]+", "0", name.rpartition("/")[2].partition(".")[0].lstrip("_"))


def _unread(table: _Table) -> Iterator[Finding]:
    parts = table.parts
    shapes = {_shape(part.name) for part in parts.read}
    if namesakes := [name for name in parts.passed_over if _shape(name) in shapes]:
        yield Finding(
            CHECK, Level.WARNING,
            f"These files are named like the others but were not read: {_some(namesakes)}.",
            (),
            "If they hold rows, unpack, convert or rename them to be like the others.",
            len(namesakes), "Any rows in them are missing from every result.",
        )  # fmt: skip
    # Spark and Arrow number their parts, and an empty one means nothing. An empty month does.
    if empty := [name for name in parts.empty if not _shape(name).startswith(("part", "0_0"))]:
        yield Finding(
            CHECK, Level.NOTE, f"No rows in {_some(empty)}.", (),
            "Check that the export did not fail.", len(empty),
        )  # fmt: skip
    if parts.declared:
        yield table.finding(
            Level.WARNING, (), parts.declared,
            f"What is declared in the passport of {_some(parts.declared)} was not applied.",
            "Only the whole table's passport is read.",
            "Declare it for the folder or pattern, then dismiss this finding.",
        )  # fmt: skip


def _guesses(table: _Table) -> Iterator[Finding]:
    if files := [part.name for part in table.parts.read if part.guessed_mark]:
        yield table.finding(
            Level.QUESTION, (), files,
            f"The files differ in their decimal mark, and no number in {_some(files)} shows which "
            "it has.",
            "A wrong guess makes those numbers a thousand times too large or too small.",
            "Pass --decimal, which then applies only to such files.",
        )  # fmt: skip
    pages = [
        group for group in table.by(lambda part: part.dialect.encoding) if "utf" not in group[0]
    ]
    if len(pages) > 1:
        where = "; ".join(f"{page} in {_some(own)}" for page, own in pages[:3])
        yield table.finding(
            Level.QUESTION, (), [file for _, own in pages[1:] for file in own],
            f"The files seem to be in different code pages: {where}.",
            "A short file can be mistaken for another code page, which changes its accents.",
            "If they all have one encoding, pass it with --encoding.",
        )  # fmt: skip


def _layouts(table: _Table) -> Iterator[Finding]:
    """Differences that were bridged with no loss are one note."""
    everywhere = set.intersection(*(set(part.columns) for part in table.parts.read))
    traits: list[tuple[str, Callable[[Part], str | None]]] = [
        ("format", lambda part: part.dialect.format),
        ("separator", lambda part: part.dialect.separator and quoted(part.dialect.separator)),
        ("encoding", lambda part: part.dialect.encoding),
        ("header", lambda part: "present" if part.dialect.header else "absent"),
        ("column order", lambda p: str([at for at in p.columns if at in everywhere])),
    ]
    differing = [(what, table.by(trait)) for what, trait in traits]
    of_columns: list[tuple[str, Callable[[PartColumn], str | None]]] = [
        ("spelling of names", lambda column: column.label),
        ("decimal mark", lambda column: column.mark),
        ("order of day and month", lambda c: None if c.day_first is None else str(c.day_first)),
    ]
    differing += [
        (what, table.by_column(at, own)) for what, own in of_columns for at in table.names
    ]
    odd: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for what, groups in differing:
        for _, files in groups[1:]:
            odd[what].update(dict.fromkeys(files))
    if odd:
        named = {name for files in odd.values() for name in files}
        ways = [f"{what} ({listing(files, 1)})" for what, files in odd.items()]
        yield table.finding(
            Level.NOTE, (), [part.name for part in table.parts.read if part.name in named],
            f"The files differ in {listing(ways, 8)}.",
            "Each was read in its own way.",
            "Other tools may combine them incorrectly. To get one uniform file, run: tabwitness "
"clean",
        )  # fmt: skip


PART_MISMATCH = Check(
    "part-mismatch",
    find_part_mismatches,
    "The files agree in columns, types and layout.",
    redacted="Some of the files were not read, are empty, or differ from the others",
    redacted_advice="Find out what changed in the export.",
    repairer=Repairer(),
)
