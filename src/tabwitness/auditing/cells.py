"""The file of flagged cells, and the example rows that the report shows them in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.checks.context import AuditContext
from tabwitness.checks.flagged_cells import (
    Flagging,
    flagging_of,
    locate_all,
    suggested_text,
)
from tabwitness.dataset.saving.staging import staging
from tabwitness.dataset.source import TableSource
from tabwitness.findings import Finding
from tabwitness.io.source import RawBatch
from tabwitness.io.stored import is_stored, text_of
from tabwitness.io.writing import SEPARATORS, extension_of, write_table
from tabwitness.scan.spread import LocalSpread
from tabwitness.scan.wrong_cells import WrongCells

SHOWN_ROWS = 5
# As many as fit across the page.
_SHOWN_COLUMNS = 7
# Text that a spreadsheet would run as a formula. A signed number is none.
_FORMULA = r"(?s)^\s*([=@＝＠]|[-+＋－].*[(|!])"


def save_cells(
    frames: Iterable[pl.DataFrame], path: Path, sources: Sequence[TableSource], redact: bool
) -> int:
    """Returns their number. Redacted, the file says only where they are."""
    if redact:
        hidden = pl.lit(None, pl.String)
        frames = (frame.with_columns(value=hidden, suggestion=hidden) for frame in frames)
    if extension_of(path) in SEPARATORS:
        texts = pl.col(pl.String)
        frames = (frame.with_columns(texts.str.replace(_FORMULA, "'${0}")) for frame in frames)
    with staging([path], sources, passports=False) as (draft,):
        return write_table(frames, draft)


@dataclass(frozen=True)
class ExampleRow:
    row: int  # counted from 1
    cells: dict[str, str]  # as the source holds them
    marked: dict[str | None, str | None]  # the flagged ones with their suggestions; None is the row


@dataclass(frozen=True)
class _Wanted:
    finding: int  # its position among the findings
    flagging: Flagging
    rows: list[int]
    columns: list[str]


def example_rows(context: AuditContext, findings: Sequence[Finding]) -> list[list[ExampleRow]]:
    """For each finding. The table is read only as far as the last of their first examples."""
    wanted = []
    for at, finding in enumerate(findings):
        if finding.rows and (flagging := flagging_of(finding, context, examples_only=True)):
            rows = sorted(finding.rows)[:SHOWN_ROWS]
            wanted.append(_Wanted(at, flagging, rows, _columns_to_show(finding, context)))
    examples: list[list[ExampleRow]] = [[] for _ in findings]
    if wanted:
        read = partial(_read_examples, context, context.roles.follows_time, wanted)
        batches = context.batches
        if context.source.batches_with and isinstance(batches, LocalSpread):
            shown = np.sort([row - 1 for request in wanted for row in request.rows])
            batches = LocalSpread(partial(context.source.batches_with, shown))
        with context.table_source.watching():
            for at, example in batches.through(read).gathered():
                examples[at].append(example)
    return examples


def _columns_to_show(finding: Finding, context: AuditContext) -> list[str]:
    """The finding's own lead, so that they need no scrolling. Then come those that name a row."""
    roles = [*context.id_columns[:1], *context.entity_columns[:1], *context.time_columns[:1]]
    first = [column.name for column in context.columns[:_SHOWN_COLUMNS]]
    names = list(dict.fromkeys([*finding.columns, *roles, *first]))
    kept = names[: max(_SHOWN_COLUMNS, min(len(finding.columns), 2 * _SHOWN_COLUMNS))]
    return [name for name in kept if name in context.by_name]


def _read_examples(
    context: AuditContext, follows_time: bool, wanted: list[_Wanted], batches: Iterator[RawBatch]
) -> Iterator[tuple[int, ExampleRow]]:
    last = max(request.rows[0] for request in wanted)
    flaggings = [request.flagging for request in wanted]
    for raw in batches:
        if raw.offset >= last:
            return
        end = raw.offset + raw.frame.height
        if here := [row for request in wanted for row in request.rows if raw.offset < row <= end]:
            start = min(here) - 1
            frame = raw.frame.slice(start - raw.offset, max(here) - start)
            raw = replace(raw, offset=start, frame=frame, altered={})
            located = locate_all(context, follows_time, flaggings, raw)
            for request, found in zip(wanted, located, strict=True):
                yield from _examples_in(context, raw, request, found)
        if end >= last:
            return


def _examples_in(
    context: AuditContext, raw: RawBatch, request: _Wanted, found: Sequence[WrongCells]
) -> Iterator[tuple[int, ExampleRow]]:
    marks: dict[int, dict[str | None, str | None]] = {row: {} for row in request.rows}
    for cells in found:
        column = None if cells.column is None else context.name_at(cells.column)
        listed = pl.DataFrame({"row": cells.rows + raw.offset + 1, "": suggested_text(cells)})
        for row, suggestion in listed.filter(pl.col("row").is_in(request.rows)).iter_rows():
            marks[row][column] = suggestion
    for row, marked in marks.items():
        if marked:
            shown = {name: _text(context, raw, name, row) for name in request.columns}
            yield request.finding, ExampleRow(row, shown, marked)


def _text(context: AuditContext, raw: RawBatch, name: str, row: int) -> str:
    column = raw.frame.to_series(context.by_name[name].screened.index)
    cell = column.slice(row - 1 - raw.offset, 1)
    value = (text_of(cell) if is_stored(cell.dtype) else cell).to_list()[0]
    return "" if value is None else str(value)
