"""A document on one screen. Text objects keep Rich from reading users' text as markup."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, printable
from tabwitness.report.blocks import (
    NEXT,
    Block,
    Command,
    Document,
    Facts,
    Intervals,
    Item,
    Items,
    Paragraph,
    Plots,
    Table,
)

_STYLES = {
    Level.ERROR: "bold red",
    Level.WARNING: "bold yellow",
    Level.QUESTION: "bold cyan",
    Level.NOTE: "dim",
    None: "bold green",
}
_MOST_ITEMS = 5
_MOST_COMMANDS = 2
_MOST_NOTES = 3
_WIDEST = 110
_INDENT = 10


def print_document(document: Document, console: Console) -> None:
    if console.is_terminal:
        _print_document(document, console)
        return
    # Rich pads the rows of a grid with spaces, which would be clutter in a log or a file.
    with console.capture() as capture:
        _print_document(document, console)
    console.file.writelines(line.rstrip() + "\n" for line in capture.get().split("\n")[:-1])


def _print_document(document: Document, console: Console) -> None:
    width = min(console.width, _WIDEST)
    title = _text(document.title, "bold").append(_text("  " + document.summary, "not bold"))
    console.print(title, width=width)
    console.print(_text(document.verdict, _STYLES[document.level]), width=width)
    # Scores above the findings take the room of one of them.
    scored = any(
        isinstance(b, Intervals) for s in document.sections if s.in_terminal for b in s.blocks
    )
    # With them, the next step takes that of another.
    taken = 2 if scored and any(s.title == NEXT for s in document.sections) else int(scored)
    for section in document.sections:
        for block in section.blocks[: section.terminal_blocks] if section.in_terminal else ():
            if not isinstance(block, Plots):
                if not isinstance(block, Command):  # it belongs to the line above
                    console.print()
                most = section.terminal_rows
                _print_block(_cut(block, most), console, width, most or _MOST_ITEMS - taken)


def _cut(block: Block, most: int | None) -> Block:
    if most is None or not isinstance(block, Table) or len(block.rows) <= most + 1:
        return block
    return replace(block, rows=[*block.rows[:most], [f"and {len(block.rows) - most:,} more"]])


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def _print_block(block: Block, console: Console, width: int, most: int) -> None:
    if isinstance(block, Paragraph):
        console.print(_text(block.text, "dim" if block.quiet else ""), width=width)
    elif isinstance(block, Command):
        console.print(_text(block.text), soft_wrap=True)
    elif isinstance(block, Items):
        _print_items(block.items, console, width, most)
    elif isinstance(block, Intervals):
        grid = Grid.grid(padding=(0, 2))
        for interval in block.intervals:
            style = "bold" if interval.strong else "dim" if interval.aside else ""
            grid.add_row(_text(interval.text, style), _text(interval.label, style))
        console.print(_text(block.caption), grid, width=width)
    elif isinstance(block, Facts | Table):
        grid = Grid.grid(padding=(0, 2))
        rows = block.pairs if isinstance(block, Facts) else block.rows
        for at in range(len(rows[0]) if rows else 0):
            figure = isinstance(block, Table) and at in block.figures
            grid.add_column(justify="right" if figure else "left", overflow="fold")
        if isinstance(block, Table):
            grid.add_row(*(_text(cell, "dim") for cell in block.head))
        stacked = _stacked_columns(block, width) if isinstance(block, Table) else frozenset()
        for row in rows:
            grid.add_row(*(_cell(cell, at in stacked) for at, cell in enumerate(row)))
        console.print(grid, width=width)


def _stacked_columns(table: Table, width: int) -> frozenset[int]:
    """The columns of figures, if the table is too wide to print a row on one line."""
    widths = [max(map(len, cells)) for cells in zip_longest(table.head, *table.rows, fillvalue="")]
    return frozenset(table.figures if sum(widths) + 2 * (len(widths) - 1) > width else ())


def _cell(text: str, stacked: bool) -> Text:
    """A stacked cell has its confidence interval on a line of its own, so that it stays whole."""
    return Text(printable(text).replace(" (", "\n(", 1)) if stacked else _text(text)


def _print_items(items: Sequence[Item], console: Console, width: int, most: int) -> None:
    raised = [item for item in items if item.level is not Level.NOTE]
    shown = raised[:most] or items[:_MOST_NOTES]
    for at, item in enumerate(shown):
        grid = Grid.grid()
        grid.add_column(width=_INDENT)
        grid.add_column(overflow="fold")
        grid.add_row(_text(item.level, _STYLES[item.level]), _text(f"{item.headline} {item.price}"))
        console.print(grid, width=width)
        if raised and item.command and at < _MOST_COMMANDS and len(item.command) < 2 * width:
            # Left to the terminal to wrap, so that it can be copied as one line.
            console.print(_text(" " * _INDENT + item.command, "dim"), soft_wrap=True)
    if rest := items[len(shown) :]:
        tags = listing(dict.fromkeys(item.tag for item in rest), 5)
        noun = "finding" if len(raised) > len(shown) else "note"
        more = _text(f"{counted(len(rest), 'more ' + noun)} in the report: {tags}.", "dim")
        console.print(Padding(more, (0, 0, 0, _INDENT), expand=False), width=width)
