"""What a result describes itself with. All text in here is plain text, never markup."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from tabwitness.levels import Level
from tabwitness.phrasing import Bounded

# The title of the section that offers the next step.
NEXT = "Next"


@dataclass(frozen=True)
class Mark:
    """Values set apart from a histogram: beside it, or picked out within one of its bins."""

    label: str
    count: int
    side: int  # -1 to the left, 1 to the right, 0 within
    bin: int = 0
    flagged: bool = True


@dataclass(frozen=True)
class Histogram:
    counts: Sequence[int]
    low: str
    high: str
    marks: Sequence[Mark] = ()
    caption: str = ""


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    flagged: bool = False


@dataclass(frozen=True)
class Bars:
    bars: Sequence[Bar]
    caption: str = ""


@dataclass(frozen=True)
class Strip:
    """A proportion, from 0 to 1, for each block of rows."""

    shares: Sequence[float]
    start: str
    end: str
    caption: str = ""
    flagged: bool = True


@dataclass(frozen=True)
class Interval:
    label: str
    value: float
    low: float
    high: float
    text: str  # the figures as they should be printed
    strong: bool = False
    aside: bool = False

    @classmethod
    def of(cls, label: str, found: Bounded, text: str, strong: bool = False) -> Self:
        return cls(label, found.value, found.low, found.high, text, strong)


@dataclass(frozen=True)
class Intervals:
    """Estimates on one scale, with a reference line. It is a chart and also a block."""

    intervals: Sequence[Interval]
    start: float
    end: float
    reference: float | None = None
    caption: str = ""

    @classmethod
    def around(
        cls, lines: Sequence[Interval], reference: float, caption: str, margin: float = 0.05
    ) -> Self:
        """On a scale that holds the reference and every finite end, with a margin on each side."""
        ends = [reference, *(end for line in lines for end in (line.low, line.value, line.high))]
        low, high = min(filter(math.isfinite, ends)), max(filter(math.isfinite, ends))
        margin = margin * (high - low) or abs(high) or 0.01
        return cls(lines, low - margin, high + margin, reference, caption)


@dataclass(frozen=True)
class Trace:
    """A level in each block of rows, with a band around it. None is an empty block."""

    levels: Sequence[tuple[float, float, float] | None]  # low, middle, high
    start: str
    end: str
    caption: str = ""
    change: float | None = None  # where to draw a break, from 0 to 1


@dataclass(frozen=True)
class Axis:
    """Without `start` and `end` it spans the data. `ticks` replace the round numbers."""

    title: str
    start: float | None = None
    end: float | None = None
    log: bool = False
    percent: bool = False
    ticks: Sequence[tuple[float, str]] = ()

    @classmethod
    def of_shares(cls, title: str) -> Self:
        return cls(title, 0, 1, percent=True)


# A guide is a dashed grey reference. A cloud is many small dots.
Style = Literal["line", "points", "guide", "cloud"]


@dataclass(frozen=True)
class Series:
    """Points in order. NaN is skipped, and an empty label keeps it out of the legend."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Style = "line"
    low: Sequence[float] = ()  # with `high`: a band along a line, or a whisker at each point
    high: Sequence[float] = ()
    colour: int | None = None  # its place in the palette; else the next one
    shade: float | None = None  # from 0 to 1 on an ordered scale, in place of `colour`

    @classmethod
    def of(cls, label: str, x: Sequence[float], y: Sequence[Bounded], style: Style) -> Self:
        low, high = [found.low for found in y], [found.high for found in y]
        return cls(label, x, [found.value for found in y], style, low, high)


@dataclass(frozen=True)
class Plot:
    series: Sequence[Series]
    x: Axis
    y: Axis
    caption: str = ""
    tall: bool = False
    short: bool = False  # one of many small ones


@dataclass(frozen=True)
class Plots:
    """Side by side where there is room. The terminal leaves them out."""

    plots: Sequence[Plot]


Chart = Histogram | Bars | Strip | Intervals | Trace | Plot


@dataclass(frozen=True)
class Paragraph:
    text: str
    quiet: bool = False


@dataclass(frozen=True)
class Command:
    """One to copy, so it is never broken into lines."""

    text: str


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    figures: frozenset[int] = frozenset()  # columns that align to the right
    verbatim: bool = False  # cells of a file, which must not wrap
    wraps: bool = False  # the first column holds sentences, and not names
    # Flagged cells by row and column, each with its suggested value or with nothing.
    marked: Mapping[tuple[int, int], str] = field(default_factory=dict)


@dataclass(frozen=True)
class Item:
    """One thing that is wrong. The terminal shows the headline, the price and the command."""

    level: Level
    tag: str
    headline: str
    price: str = ""
    reasons: Sequence[str] = ()
    where: str = ""
    advice: str = ""
    command: str | None = None
    charts: Sequence[Chart] = ()
    table: Table | None = None
    rows: Table | None = None  # examples, as the table holds them


@dataclass(frozen=True)
class Items:
    items: Sequence[Item]


@dataclass(frozen=True)
class Card:
    title: str
    tag: str
    level: Level | None
    facts: Sequence[tuple[str, str]]
    charts: Sequence[Chart] = ()
    note: str = ""


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]


@dataclass(frozen=True)
class Question:
    text: str
    known: str
    command: str | None  # None once it is answered


@dataclass(frozen=True)
class Questions:
    questions: Sequence[Question]


@dataclass(frozen=True)
class Node:
    name: str
    detail: str
    level: Level | None = None


@dataclass(frozen=True)
class Arrow:
    start: str  # the names of two nodes
    end: str
    label: str
    detail: str
    level: Level | None = None
    dashed: bool = False


@dataclass(frozen=True)
class Diagram:
    """Tables and the links between them. Only the page shows it."""

    nodes: Sequence[Node]
    arrows: Sequence[Arrow]
    caption: str = ""


Block = (
    Paragraph | Command | Facts | Table | Items | Cards | Questions | Intervals | Plots | Diagram
)


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    in_terminal: bool = False
    terminal_blocks: int | None = None  # how many of them the terminal shows; None for all
    terminal_rows: int | None = None  # and how many of a table's rows, or of the findings

    def __post_init__(self) -> None:
        """A block with nothing in it is left out."""
        object.__setattr__(self, "blocks", [block for block in self.blocks if not _is_empty(block)])


@dataclass(frozen=True)
class Document:
    kind: str
    title: str
    summary: str
    verdict: str
    level: Level | None  # None when all is well
    sections: Sequence[Section]
    detail: str = ""

    def __post_init__(self) -> None:
        """A section with nothing in it is left out."""
        object.__setattr__(self, "sections", [part for part in self.sections if part.blocks])


def _is_empty(block: Block) -> bool:
    match block:
        case Paragraph("") | Table(rows=[]) | Facts([]) | Items([]) | Plots([]):
            return True
    return False
