"""A document's summary as GitHub Flavored Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterator, Sequence

from tabwitness.levels import Level
from tabwitness.phrasing import counted, printable, shortened
from tabwitness.report.blocks import (
    Block,
    Command,
    Document,
    Facts,
    Intervals,
    Item,
    Items,
    Paragraph,
    Table,
)

# A comment on GitHub holds 65,536 characters. This leaves room for the user's own words.
MOST_BYTES = 60_000
# Invisible. It tells our file from another's, and lets a bot find its earlier comment.
MARKER = "<!-- tabwitness -->"
# So that no one table or text crowds out the findings after it.
_MOST_ROWS, _LONGEST_TEXT = 50, 1000
_CUT = "\n*The rest is too long to show here. See the HTML report or the JSON output.*\n"
# Addresses, mentions, references, emoji and formulas are found after backslashes have been read,
# so only a code span keeps them text.
_LIVE = re.compile(r"[@$]|://|www\.|[#!~%&][\w\"]|:[\w+-]+:(?!\d)|GH-\d", re.IGNORECASE)
_WORD = re.compile(r"[^\s`|]+|[`|]")
# An underscore between two letters or digits marks nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#]|(?<![^\W_])_|_(?![^\W_])")
# What would open a list or a rule, or be a quick action on GitLab.
_OPENING = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[-+=/]))")


def to_markdown(document: Document, most_bytes: int = MOST_BYTES) -> str:
    """It is cut between findings or rows, and says so."""
    kept: list[str] = []
    room = most_bytes - len(_CUT)
    for piece in _pieces(document):
        room -= len(piece.encode()) + piece.count("\n")  # a line may end in two bytes
        if room < 0:
            return "".join([*kept, _CUT])
        kept.append(piece)
    return "".join(kept)


def _pieces(document: Document) -> Iterator[str]:
    yield (
        f"{MARKER}\n## tabwitness {_text(document.kind)}: {_text(document.title)}\n\n"
        f"**{_text(document.verdict)}**\n"
    )
    yield from (f"\n{_text(line)}\n" for line in (document.summary, document.detail) if line)
    for section in (section for section in document.sections if section.in_terminal):
        blocks = section.blocks[: section.terminal_blocks]
        if pieces := [piece for block in blocks for piece in _block(block)]:
            yield f"\n### {_text(section.title)}\n{pieces[0]}"
            yield from pieces[1:]


def _block(block: Block) -> Iterator[str]:
    match block:
        case Paragraph():
            yield f"\n{_text(block.text)}\n"
        case Command():
            yield _fenced(block.text)
        case Items():
            yield from map(_item, block.items)
        case Facts():
            yield "\n"
            yield from (f"- {_text(f'{name}: {value}')}\n" for name, value in block.pairs)
        case Intervals():
            rows = [(interval.label, interval.text) for interval in block.intervals]
            yield from _table(Table((block.caption, ""), rows, frozenset({1})))
        case Table():
            yield from _table(block)


def _item(item: Item) -> str:
    said = _text(f"({item.tag}): {item.headline} {item.price}")
    text = f"\n**{item.level.capitalize()}** {said}\n"
    if item.level is Level.NOTE:
        return text
    if lines := list(filter(None, (*item.reasons, item.where, item.advice))):
        text += "\n" + "".join(f"- {_text(line)}\n" for line in lines)
    return text + (_fenced(item.command) if item.command else "")


def _table(table: Table) -> Iterator[str]:
    rules = ("--:" if at in table.figures else "---" for at in range(len(table.head)))
    yield f"\n{_row(table.head)}| {' | '.join(rules)} |\n"
    yield from map(_row, table.rows[:_MOST_ROWS])
    if left_out := table.rows[_MOST_ROWS:]:
        yield f"\nAnd {counted(len(left_out), 'more row')}.\n"


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |\n"


def _fenced(command: str) -> str:
    if len(command) > _LONGEST_TEXT:  # a part of one might do harm
        return "\nThe command is too long to show here. See the HTML report or the JSON output.\n"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
    return f"\n{fence}\n{printable(command)}\n{fence}\n"


def _text(text: str) -> str:
    r"""One line that shows as it is written, wherever it is put.

    >>> print(_text("1. Ask @ann about *unit_price* | <b>"))
    1\. Ask `@ann` about \*unit_price\* \| \<b\>
    """
    line = printable(shortened(text, _LONGEST_TEXT)).strip()
    return _OPENING.sub(r"\g<0>\\", _WORD.sub(_word, line))


def _word(match: re.Match[str]) -> str:
    word = match[0]
    return f"`{word}`" if _LIVE.search(word) else _MARKUP.sub(r"\\\g<0>", word)
