"""A result's second reading, in which values that may be missing-value codes are left out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, literal
from tabwitness.report.blocks import Block, Command, Document, Paragraph, Section, Table
from tabwitness.results.base import Result


@dataclass(frozen=True)
class Claim:
    """One figure of a headline, and what a reader concludes from it."""

    name: str  # such as "the mean of age"
    value: float
    low: float
    high: float
    text: str  # the three in words
    conclusion: str = ""

    def differs_from(self, other: "Claim") -> bool:
        """By its conclusion, or by half the narrower margin, which is about a standard error."""
        if (self.name, self.conclusion) != (other.name, other.conclusion):
            return True
        margin = min(self.high - self.low, other.high - other.low) / 2
        moved = not math.isclose(self.value, other.value, rel_tol=1e-9)
        return moved and abs(self.value - other.value) > margin / 2

    def __str__(self) -> str:
        return f"{self.text}, {self.conclusion}" if self.conclusion else self.text


@dataclass(frozen=True)
class UnprovenCode:
    column: str
    value: float | str
    rows: int
    if_missing: str  # the command that records that
    if_real: str

    def __str__(self) -> str:
        return f"{literal(self.value)} in {self.column} ({counted(self.rows, 'row')})"


@dataclass(frozen=True)
class Change:
    as_real: Claim
    as_missing: Claim


@dataclass(frozen=True)
class OtherReading:
    codes: tuple[UnprovenCode, ...]
    changes: tuple[Change, ...]

    @property
    def sentence(self) -> str:
        codes, claim = listing(map(str, self.codes), 3), self.changes[0].as_missing
        real, missing = "a real value", "it is a missing-value code"
        if len(self.codes) > 1:
            real, missing = "real values", "they are missing-value codes"
        return f"This result treats {codes} as {real}. If {missing}, {claim.name} is {claim}."


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Claiming(Result, ABC):
    """A result whose headline may depend on such values."""

    other_reading: OtherReading | None = None

    @abstractmethod
    def claims(self) -> Iterable[Claim]:
        """The figures of its headline."""

    def _conclusions(self) -> Iterable[Finding]:
        if other := self.other_reading:
            codes = other.codes
            yield Finding(
                "missing-code", Level.QUESTION, other.sentence,
                tuple(dict.fromkeys(code.column for code in codes)),
                count=sum(code.rows for code in codes), command=codes[0].if_missing,
            )  # fmt: skip

    def document(self) -> Document:
        """Both readings in the headline, and right below it the commands that settle them."""
        document, other = super().document(), self.other_reading
        if other is None:
            return document
        section = Section("Real or missing?", list(_settling(other)), in_terminal=True)
        verdict = f"{document.verdict} {other.sentence}"
        return replace(document, verdict=verdict, sections=[section, *document.sections])


def _settling(other: OtherReading) -> Iterator[Block]:
    if len(other.changes) > 1:
        rows = [
            (change.as_real.name, str(change.as_real), str(change.as_missing))
            for change in other.changes
        ]
        yield Table(("", "If real", "If missing"), rows)
    for code in other.codes:
        yield Paragraph(
            f"Run the first command if {code} means missing, or the second if it is a real value:"
        )
        yield Command(code.if_missing)
        yield Command(code.if_real)
