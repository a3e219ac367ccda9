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
    """The passport that `passport` or `declare` wrote.

    Attributes
    ----------
    path
        The passport's file.
    passport
        Its content. `passport.to_dict()` gives the JSON document.
    name
        The table's name.
    columns
        The columns that the report shows, or None for all of them.
    edits
        The changes that were read from a data dictionary, or None if none was passed.
    """

    path: Path
    passport: Passport
    name: str
    verdict: str
    columns: tuple[str, ...] | None = None
    edits: tuple["Edit", ...] | None = None

    def content(self) -> dict[str, Any]:
        edits = {} if self.edits is None else {"edits": [edit._asdict() for edit in self.edits]}
        return {"path": str(self.path), "passport": self.passport.to_dict(), **edits}

    def to_polars(self) -> pl.DataFrame:
        """A row for each column on record."""
        fields = self.passport.table.table_schema.fields
        return attributes_frame(fields, name=str, type=str, unit=str, meaning=str, known_at=str)


@dataclass(frozen=True, repr=False)
class Dictionary(Result):
    """A data dictionary, with one row for each column. `frame` has the rows to fill in.

    Attributes
    ----------
    name
        The table's name.
    out
        The file that was written, or None.
    cells
        The headings, followed by a row of text for each column.
    questions
        The findings that filling in the dictionary would answer.
    prompts
        Everything that was sent to a language model, or would be sent in a dry run.
    endpoint
        The server that received the prompts, or None.
    passport_path
        The passport in which the model's answers were saved, or None.
    next_command
        The command that records the completed dictionary.
    """

    name: str
    out: Path | None
    cells: list[list[str]]
    questions: tuple[Finding, ...]
    prompts: tuple[str, ...]
    endpoint: str | None
    passport_path: Path | None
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
