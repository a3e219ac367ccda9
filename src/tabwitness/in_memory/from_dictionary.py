"""Taking a data dictionary back: its edited cells become declarations, all of them or none."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.loading import read_options, require_column
from tabwitness.dataset.screening.declared import value_of
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.in_memory.declaring import require_fit
from tabwitness.io.dictionary_file import (
    Row,
    Sheet,
    not_a_dictionary,
    read_sheet,
    sheet_of,
    text_of,
)
from tabwitness.io.dictionary_values import items_in, moment_in, number_in
from tabwitness.io.options import ReadOptions
from tabwitness.io.types.formats import DECLARABLE
from tabwitness.options import given_in
from tabwitness.passports.declarations import moment_of, record, record_field, with_fields
from tabwitness.passports.dictionary import (
    FACTS,
    LISTS,
    NAME,
    STAMP,
    cell_hash,
    cell_of,
    cells_of,
    read_stamp,
    short_hash,
)
from tabwitness.passports.files import path_from
from tabwitness.passports.model import Field, Resource
from tabwitness.passports.options import Declaration
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.scan.running import Progress

# These are read by the column's type, so after the scan. The others go before it, and shape it.
_BY_TYPE = ("min", "max", "allowed", "cap")
_CHOICES = {"known_at": ("before", "after"), "type": DECLARABLE}
_OTHER_WORDS = {"text": "string", "int": "integer", "float": "number", "bool": "boolean"}


class Edit(NamedTuple):
    column: str
    fact: str
    old: str  # empty if nothing was declared
    new: str  # empty if it is withdrawn


class Taken(NamedTuple):
    table: Resource
    dataset: Dataset
    edits: list[Edit]
    outdated: list[Edit]  # cells that nobody edited, and that the passport has moved on from
    unread: list[str]  # headings


def with_dictionary(
    source: TableSource,
    dictionary: Any,
    columns: Collection[str],
    facts: Declaration,
    progress: Progress | None,
) -> Taken:
    """`dictionary` is a file or a frame. The table is scanned once."""
    if columns or given_in(facts, Declaration):
        raise InputError("--from takes every fact from the dictionary. Declare others separately.")
    table = source.passport.table
    if reading := given_in(facts, ReadOptions):
        table = record(table, (), Declaration(), reading)
    return _Taking(source, _sheet(dictionary), table).run(progress)


def _sheet(dictionary: Any) -> Sheet:
    if isinstance(dictionary, str | os.PathLike):
        return read_sheet(Path(dictionary).expanduser())
    if hasattr(dictionary, "to_dicts"):
        records = dictionary.to_dicts()
    elif hasattr(dictionary, "to_pylist"):
        records = dictionary.to_pylist()
    elif hasattr(dictionary, "notna"):
        frame = dictionary.reset_index(drop=dictionary.index.name != NAME)
        records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    else:
        raise InputError("--from takes a file, or a Polars, pandas or Arrow table.")
    grid = [
        list(map(text_of, row)) for row in [*records[:1], *(record.values() for record in records)]
    ]
    if sheet := sheet_of(grid, "The dictionary"):
        return sheet
    raise not_a_dictionary("That table")


@dataclass
class _Taking:
    source: TableSource
    sheet: Sheet
    table: Resource  # as it was
    changed: dict[str, Field] = field(default_factory=dict)
    # By column and fact, or by row and heading.
    edits: dict[tuple[str, str], Edit] = field(default_factory=dict)
    outdated: dict[tuple[str, str], Edit] = field(default_factory=dict)
    faults: dict[tuple[int, str], str] = field(default_factory=dict)

    def run(self, progress: Progress | None) -> Taken:
        rows = self._rows_by_column()
        for name, row in rows.items():
            self._take(name, row, [fact for fact in FACTS if fact not in _BY_TYPE], None)
        source = replace(self.source, stored=self.source.passport.with_table(self._for_scan(rows)))
        dataset = load_dataset(source, {}, progress=progress)
        for name, row in rows.items():
            if column := dataset.by_name.get(name):
                self._take(name, row, _BY_TYPE, column)
                if column.type in ("date", "datetime"):  # its codes may be dates, retyped
                    self._take(name, row, ("missing", "not_applicable"), column)
                self._check(column, row, dataset.rows)
            elif any(row.cells[fact].strip() for fact in self._edited(name, row, FACTS)):
                with self._at(row, NAME):
                    require_column(name, tuple(dataset.by_name))
            else:  # a column that has gone from the table: its facts can only be withdrawn
                self._take(name, row, _BY_TYPE, None)
        if self.faults:
            lines = [self.faults[place] for place in sorted(self.faults)]
            wrong = f"{self.sheet.name} has {counted(len(lines), 'wrong cell')}"
            raise InputError("\n  ".join([f"{wrong}, so nothing was declared.", *lines]))
        edits = sorted(self.edits.values(), key=lambda edit: rows[edit.column].number)
        outdated = list(self.outdated.values())
        told = with_fields(self._remembering(rows), self.changed.values())
        return Taken(told, dataset, edits, outdated, self.sheet.unread)

    @contextmanager
    def _at(self, row: Row, heading: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            name = "" if heading == NAME else f" ({quoted(row.cells.get(NAME, ''))})"
            self.faults[row.number, heading] = f"Row {row.number}{name}, {heading}: {error}"

    @cached_property
    def _stamps(self) -> dict[str, dict[str, str]]:
        """By the hash of the column's name, since a sort may leave hidden cells behind."""
        stamps = (read_stamp(row.cells.get(STAMP, "")) for row in self.sheet.rows)
        return {stamp["name"]: stamp for stamp in stamps if "name" in stamp}

    @cached_property
    def _place(self) -> str | None:
        """What the passport calls this file. A frame has no name to be known by."""
        path, home = self.sheet.path, self.source.passport_path
        if path is None:
            return None
        return path_from(home.parent, path) if home else path.name

    @cached_property
    def _last_taken(self) -> dict[str, dict[str, str]]:
        return (self.table.dictionaries or {}).get(self._place or "", {})

    def _base(self, name: str) -> dict[str, str] | None:
        """The hashes of a row as it was written, or as it was last taken from this very file."""
        stamp, taken = self._stamps.get(short_hash(name)), self._last_taken.get(name)
        return taken if stamp and taken and taken.get("seal") == stamp.get("seal") else stamp

    def _remembering(self, rows: dict[str, Row]) -> Resource:
        """So that a cell which was filled in and taken back can be cleared again."""
        taken = {}
        for name, row in rows.items():
            if base := self._base(name):
                now = base | {fact: cell_hash(row.cells[fact]) for fact in FACTS.keys() & row.cells}
                now = {key: value for key, value in sorted(now.items()) if value}
                if now != self._stamps[short_hash(name)]:
                    taken[name] = now
        if self._place is None:
            return self.table
        kept = {
            name: stamps for name, stamps in self._last_taken.items() if name not in rows
        } | taken
        files = (self.table.dictionaries or {}) | {self._place: kept}
        files = {place: file for place, file in files.items() if file}
        return self.table.model_copy(update={"dictionaries": files or None})

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.source.open(read_options(self.table, {})).source.names:
            names[_loosely(name)].append(name)
        return names

    def _rows_by_column(self) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        for row in self.sheet.rows:
            name = row.cells.get(NAME, "")
            if name.strip() and short_hash(name) not in self._stamps:
                alike = self._names.get(_loosely(name), [])
                name = alike[0] if len(alike) == 1 else name
            with self._at(row, NAME):
                if row.overflows:
                    raise InputError(
                        "The row has more cells than there are headings. Put double quotes "
                        "around any text that contains the separator."
                    )
                if name in rows and _facts_in(rows[name]) != _facts_in(row):
                    raise InputError(f"{quoted(name)} is in row {rows[name].number} too. Keep one.")
                if name.strip() or short_hash(name) in self._stamps:
                    rows.setdefault(name, row)
                elif _facts_in(row):
                    raise InputError(
                        "It is empty. Enter the name of the column that this row describes."
                    )
        return rows

    @cached_property
    def _fields(self) -> dict[str, Field]:
        return self.table.fields_by_name()

    def _field(self, name: str) -> Field:
        return self.changed.get(name) or self._fields.get(name) or Field(name=name)

    def _edited(self, name: str, row: Row, facts: Collection[str]) -> list[str]:
        base = self._base(name)
        if base is None:
            declared = cells_of(self._fields.get(name) or Field(name=name))
            base = {fact: cell_hash(text) for fact, text in declared.items()}
        present = (fact for fact in facts if fact in row.cells)
        return [fact for fact in present if cell_hash(row.cells[fact]) != base.get(fact, "")]

    def _for_scan(self, rows: dict[str, Row]) -> Resource:
        """Without the bounds that are being replaced, which may not suit a newly declared type."""
        fields = dict(self.changed)
        for name, row in rows.items():
            if replaced := self._edited(name, row, ("min", "max")):
                fields[name] = record_field(self._field(name), Declaration(forget=replaced))
        return with_fields(self.table, fields.values())

    def _take(
        self, name: str, row: Row, facts: Collection[str], column: DatasetColumn | None
    ) -> None:
        old, edited, values = cells_of(self._field(name)), self._edited(name, row, facts), {}
        for fact in (fact for fact in facts if fact in row.cells):
            text = row.cells[fact].strip()
            if fact not in edited:
                if cell_hash(text) != cell_hash(old[fact]) and not self._last_taken.get(name):
                    self.outdated[name, fact] = Edit(name, fact, old[fact], text)
                continue
            with self._at(row, fact):
                value = self._value(fact, text, old[fact], column) if text else None
                as_written = (self._base(name) or {}).get(fact)
                if cell_of(value) != old[fact] and cell_hash(cell_of(value)) != as_written:
                    values[fact] = value
                    first = self.edits.get((name, fact), Edit(name, fact, old[fact], ""))
                    self.edits[name, fact] = first._replace(new=cell_of(value))
        if "missing" in values and "not_applicable" not in values:  # they are forgotten together
            values["not_applicable"] = self._field(name).not_applicable
        if values:
            said = {fact: value for fact, value in values.items() if value not in (None, [])}
            facts_now = Declaration(forget=[*values], **said)
            self.changed[name] = record_field(self._field(name), facts_now)

    def _value(self, fact: str, text: str, declared: str, column: DatasetColumn | None) -> Any:
        semicolons = self.sheet.semicolons
        if choices := _CHOICES.get(fact):
            word = _OTHER_WORDS.get(text.lower(), text.lower())
            if word not in choices:
                raise InputError(f"{quoted(text)} is not one of {listing(choices, 10)}.")
            return word
        if column is None:
            return list(items_in(text, semicolons=semicolons)) if fact in LISTS else text
        screened = column.screened
        if fact in ("missing", "not_applicable"):
            return [_as_date(code, column) for code in items_in(text, semicolons=semicolons)]
        if fact == "allowed" and not screened.is_numeric:
            items = items_in(text, semicolons=semicolons, levels=screened.levels)
            return [_as_in_table(item, screened.levels) for item in items]
        require_fit(Declaration(min=text), column, 0)
        if fact in LISTS:
            items = items_in(text, semicolons=semicolons)
            return [number_in(item, semicolons=False) for item in items]
        if column.type in ("date", "datetime"):
            return moment_in(text, declared)
        if column.type != "time":
            return number_in(text, semicolons=semicolons, declared=declared)
        if value_of(text, screened) is None:
            raise InputError(f"{quoted(text)} is not a time. Write it in the form 18:30.")
        return text

    def _check(self, column: DatasetColumn, row: Row, rows: int) -> None:
        """What shows only once the table is read, or in two cells together."""
        new = {fact: edit.new for fact in FACTS if (edit := self.edits.get((column.name, fact)))}
        if new.get("type"):
            with self._at(row, "type"):
                require_fit(Declaration(type=new["type"]), column, rows)
        cells = cells_of(self._field(column.name))
        if new.keys() & {"min", "max"} and cells["min"] and cells["max"]:
            with self._at(row, "min" if "min" in new else "max"):
                if _position(cells["min"], column) > _position(cells["max"], column):
                    raise InputError(
                        f"The minimum, {cells['min']}, is above the maximum, {cells['max']}."
                    )


def _as_date(code: str, column: DatasetColumn) -> str:
    """A code that the column can read stays as it is, and so does one that is no date."""
    if value_of(code, column.screened) is None:
        with suppress(InputError):
            return moment_in(code)
    return code


def _position(bound: str, column: DatasetColumn) -> Any:
    if column.type in ("date", "datetime"):
        return moment_of(bound)
    return value_of(bound, column.screened) or 0


def _facts_in(row: Row) -> dict[str, str]:
    return {fact: text for fact in FACTS if (text := row.cells.get(fact, "").strip())}


def _loosely(text: str) -> str:
    """The same for a text in another letter case, and for a number that was retyped."""
    with suppress(ValueError):
        return cell_of(float(text))
    return " ".join(text.casefold().split())


def _as_in_table(item: str, levels: Collection[str]) -> str:
    """A spreadsheet turns 007 into 7, and true into TRUE."""
    if item in levels or not (item.isdecimal() or item.lower() in ("true", "false")):
        return item
    alike = [level for level in levels if _loosely(level) == _loosely(item)]
    return alike[0] if len(alike) == 1 else item
