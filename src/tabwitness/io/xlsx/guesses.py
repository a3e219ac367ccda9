"""What a sheet's rows may not mean as they stand: merged cells, stale formulas, hidden cells."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.io.source import KEPT_LINES, Guess
from tabwitness.io.stored import Kind, kinds_of
from tabwitness.io.xlsx.markup import Markup
from tabwitness.io.xlsx.merges import Filled
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, quoted


class Placement(NamedTuple):
    """Where the table lies in its sheet, counting from 0."""

    rows: NDArray[np.intp]
    first_row: int  # the one below the header
    first_column: int
    names: Sequence[str]


def sheet_guesses(filled: Filled, markup: Markup, table: Placement) -> Iterator[Guess]:
    yield from _unsaved_formulas(markup, table)
    yield from _merged(filled, table)
    yield from _hidden(markup, table)


def altered_cells(
    filled: Filled, markup: Markup, table: Placement
) -> dict[tuple[int, str], pl.Series]:
    """The table's cells that are not what the sheet stores in their place."""
    formulas = markup.cells.filter("formula").partition_by("column", as_dict=True)
    found = {
        (at - table.first_column, "written as the saved values of their formulas"): own["row"]
        for (at,), own in formulas.items()
    }
    merged = {(at, "filled from a merged range"): rows for at, rows in filled.rows.items()}
    return {key: pl.Series(np.isin(table.rows, rows)) for key, rows in (found | merged).items()}


def _about_cells(
    topic: str,
    level: Level,
    message: str,
    advice: str,
    rows: dict[int, NDArray[np.intp]],
    table: Placement,
) -> Iterator[Guess]:
    """`rows` are by column. The message has a place for the count and one for the columns."""
    rows = {at: own for at, own in sorted(rows.items()) if len(own)}
    if not rows:
        return
    count = sum(map(len, rows.values()))
    inside = tuple(at for at in rows if 0 <= at < len(table.names))
    named = listing(quoted(table.names[at]) for at in inside)
    lines = np.unique(np.concatenate(list(rows.values())))[:KEPT_LINES] + 1
    cells = counted(count, "cell")
    yield Guess(
        topic,
        level,
        message.format(f"{cells} of {named}" if named else cells),
        advice,
        message.format(cells),
        columns=inside,
        count=count,
        lines=tuple(lines.tolist()),
    )


def _unsaved_formulas(markup: Markup, table: Placement) -> Iterator[Guess]:
    """A program that writes formulas and cannot work them out saves nothing, or 0 for them all."""
    saved = pl.col("saved")
    formulas = markup.cells.filter("formula", pl.col("row") >= table.first_row)
    zeros = (saved == "0") & (saved == "0").all().over("column") & markup.recalculates
    for cells, message in (
        (saved.is_null(), "In {}, a formula has no saved value, and is read as missing."),
        (zeros, "In {}, a formula was saved as 0, probably without being calculated."),
    ):
        columns = formulas.filter(cells).partition_by("column", as_dict=True)
        yield from _about_cells(
            "formulas",
            Level.WARNING,
            message,
            "Open the workbook in a spreadsheet program, recalculate it and save it.",
            {at - table.first_column: own["row"].to_numpy() for (at,), own in columns.items()},
            table,
        )


def _merged(filled: Filled, table: Placement) -> Iterator[Guess]:
    amounts, labels = {}, {}
    for at, rows in filled.rows.items():
        rows = np.intersect1d(rows, table.rows)
        kinds = kinds_of(filled.cells.to_series(at)).gather(rows).to_numpy()
        is_amount = np.isin(kinds, [Kind.NUMBER, Kind.DURATION])
        amounts[at], labels[at] = rows[is_amount], rows[~is_amount]
    yield from _about_cells(
        "merged-numbers",
        Level.QUESTION,
        "The number in a merged range was repeated in {}, so a sum or a mean counts it several "
        "times.",
        "If it is one amount for the whole range, unmerge the cells in the workbook.",
        amounts,
        table,
    )
    yield from _about_cells(
        "merged",
        Level.NOTE,
        "The value in a merged range was repeated in {}.",
        "To read those cells as missing, unmerge them in the workbook.",
        labels,
        table,
    )


def _hidden(markup: Markup, table: Placement) -> Iterator[Guess]:
    rows = np.intersect1d(np.array(markup.hidden_rows, np.intp), table.rows)
    columns = tuple(
        at
        for at in range(len(table.names))
        if any(at + table.first_column in hidden for hidden in markup.hidden_columns)
    )
    counts = {"row": len(rows), "column": len(columns)}
    if hidden := listing(counted(count, noun) for noun, count in counts.items() if count):
        named = listing(quoted(table.names[at]) for at in columns)
        message = "The sheet hides {}, which the table still includes."
        yield Guess(
            "hidden",
            Level.NOTE,
            message.format(f"{hidden} ({named})" if named else hidden),
            "To leave them out, delete them in the workbook.",
            message.format(hidden),
            columns=columns,
            count=sum(counts.values()),
            lines=tuple((rows[:KEPT_LINES] + 1).tolist()),
        )
