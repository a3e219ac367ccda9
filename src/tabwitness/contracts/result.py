"""What `passport`, `declare` and `dictionary` return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from tabwitness.dataset.source import TableSource
from tabwitness.findings import Finding
from tabwitness.in_memory.frames import is_pandas
from tabwitness.io.options import Reading
from tabwitness.passports.model import Passport
from tabwitness.results.base import Result, attributes_frame, frame_of

if TYPE_CHECKING:  # they bring all the checks, which `passport` has no use for
    from tabwitness.in_memory.dataset import Dataset
    from tabwitness.in_memory.from_dictionary import Edit


@dataclass(frozen=True, repr=False)
class SavedPassport(Result):
    path: Path
    passport: Passport
    name: str  # of the table
    verdict: str
    columns: tuple[str, ...] | None = None  # those to show; None for all
    edits: tuple["Edit", ...] | None = None  # if a dictionary was taken back

    def content(self) -> dict[str, Any]:
        edits = {} if self.edits is None else {"edits": [edit._asdict() for edit in self.edits]}
        return {"path": str(self.path), "passport": self.passport.to_dict(), **edits}

    def to_polars(self) -> pl.DataFrame:
        """A row for each column on record."""
        fields = self.passport.table.table_schema.fields
        return attributes_frame(fields, name=str, type=str, unit=str, meaning=str, known_at=str)


@dataclass(frozen=True, repr=False)
class Dictionary(Result):
    name: str  # of the table
    out: Path | None
    cells: list[list[str]]  # the headings, and then a row for each column
    questions: tuple[Finding, ...]
    prompts: tuple[str, ...]  # all that a model was sent, or would be
    endpoint: str | None  # if they were sent
    passport_path: Path | None  # if a model's answers were saved
    next_command: str
    _source: TableSource = field(compare=False)
    _reading: Reading

    def _conclusions(self) -> Iterable[Finding]:
        return self.questions

    @cached_property
    def dataset(self) -> "Dataset":
        """The table, with a model's answers in its passport."""
        from tabwitness.in_memory.dataset import hold

        return hold(self._source, self._reading)

    @cached_property
    def frame(self) -> Any:
        """The rows to fill in: pandas for a pandas table, and otherwise Polars."""
        rows = self.to_polars()
        return rows.to_pandas().astype(object) if is_pandas(self._source.table) else rows

    def to_polars(self) -> pl.DataFrame:
        """A row for each column, with null for an empty cell."""
        rows = ([cell or None for cell in row] for row in self.cells[1:])
        return frame_of(rows, **dict.fromkeys(self.cells[0], str))

    def content(self) -> dict[str, Any]:
        return {
            "out": self.out and str(self.out),
            "columns": self.to_polars().to_dicts(),
            "prompts": self.prompts,
            "endpoint": self.endpoint,
            "passport_path": self.passport_path and str(self.passport_path),
            "next_command": self.next_command,
        }
