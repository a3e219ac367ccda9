"""`passport`: record what the bytes show, and keep what people declared."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from pydantic.alias_generators import to_camel

from tabwitness.commands.destinations import require_outside
from tabwitness.commands.loading import Reading, examine
from tabwitness.commands.recording import record_passport
from tabwitness.commands.subject import PathLike, Subject
from tabwitness.errors import InputError
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.provenance.croissant import to_croissant
from tabwitness.provenance.files import save_passport, write_text
from tabwitness.provenance.model import Field, Passport, texts_of
from tabwitness.report.blocks import Block, Document, Facts, Paragraph, Section, Table
from tabwitness.report.result import Result
from tabwitness.scan.running import Progress
from tabwitness.table.options import ReadOptions

_SHOWN_COLUMNS = 25


@dataclass(frozen=True, repr=False)
class SavedPassport(Result):
    path: Path
    passport: Passport
    verdict: str
    columns: tuple[str, ...] | None = None  # those to show; None for all
    notice: str = ""

    def content(self) -> dict[str, Any]:
        return {"path": str(self.path), "passport": self.passport.to_dict()}

    def document(self) -> Document:
        table, seen = self.passport.table, self.passport.table.observed
        fields = [
            f for f in table.table_schema.fields if self.columns is None or f.name in self.columns
        ]
        stored = table.model_dump(mode="json", exclude_none=True)
        stored |= stored["schema"]
        said = [
            (name, _words(stored.get(name) or stored.get(f"tabwitness:{name}")))
            for name in table.declared or []
        ]
        blocks: list[Block] = [Facts(said)] * bool(said and not self.columns)
        if fields:
            rows = [_row(field) for field in fields[:_SHOWN_COLUMNS]]
            blocks.append(Table(("Column", "Type", "Missing codes", "Declared"), rows))
        if len(fields) > _SHOWN_COLUMNS:
            blocks.append(
                Paragraph(
                    f"{len(fields) - _SHOWN_COLUMNS:,} more columns are in the file.", quiet=True
                )
            )
        blocks += [Paragraph(self.notice)] * bool(self.notice)
        summary = f"{counted(seen.rows, 'row')} x {counted(seen.columns, 'column')}" if seen else ""
        title = Path(table.path).name if isinstance(table.path, str) else table.name
        return Document(
            "passport",
            title,
            summary,
            self.verdict,
            None,
            [Section("On record", blocks, in_terminal=True)],
        )


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_words(one)}" for name, one in value.items())
    if isinstance(value, list):
        return "; ".join(filter(None, map(_words, value)))
    return str(value)


def _row(field: Field) -> tuple[str, ...]:
    stored = field.model_dump(mode="json", exclude_none=True)
    stored["missingValues"] = field.declared_missing
    said = (
        f"{name} {_words(stored.get(name, stored.get(f'tabwitness:{name}')))}"
        for name in field.declared or []
    )
    codes = listing(quoted(text) for text in texts_of(field.missing_values) if text)
    return field.name, field.type or "", codes, "; ".join(said)


def passport(
    table: Any,
    *,
    passport: PathLike | None = None,
    croissant: PathLike | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> SavedPassport:
    """Write the table's passport: its hash, dialect, types and proven missing codes.

    It goes beside a file or folder, or to `passport`, which a frame needs. Run again, it redoes
    what was inferred and keeps what was declared. Reading options are kept as declarations.
    `croissant` names a file for a copy of the description in that format.
    """
    subject = Subject.of(table, passport, must_exist=False)
    path, old = destination(subject), subject.passport
    options = {to_camel(name): value for name, value in ReadOptions(**reading).given().items()}
    told = old.table.model_copy(update={"reading": (old.table.reading or {}) | options or None})
    evidence = examine(replace(subject, stored=old.with_table(told)), {}, progress=progress)
    new = record_passport(old, told, evidence, subject.file, path, subject.each)
    if croissant is not None:
        _export(new, Path(croissant).expanduser(), subject, path)
    save_passport(new, path)
    changed = old.table.digest not in (None, new.table.digest)
    notice = "The file has changed since the last passport. Its declarations were kept." * changed
    return SavedPassport(path, new, f"Wrote {path}", notice=notice)


def _export(passport: Passport, out: Path, subject: Subject, home: Path) -> None:
    if subject.file is None:
        raise InputError("Croissant describes a file. Save the table first.")
    if passport.table.parts:
        raise InputError(
            "The Croissant export describes one file. Join the parts first with: tabwitness clean"
        )
    if (
        out.resolve() in (subject.file.resolve(), home.resolve())
        or out.suffix not in (".json", ".jsonld")
        or out.name.endswith(".passport.json")
    ):
        raise InputError("Give the Croissant file a name of its own, ending in .json or .jsonld.")
    location = Path(os.path.relpath(subject.file.absolute(), out.absolute().parent)).as_posix()
    write_text(
        out, json.dumps(to_croissant(passport.table, location), indent=2, ensure_ascii=False) + "\n"
    )


def destination(subject: Subject) -> Path:
    if subject.passport_path is None:
        raise InputError("A table in memory has no file to lie beside. Give passport= a path.")
    require_outside(subject.passport_path, subject.file)
    return subject.passport_path
