"""Cells that the survey gives reason to doubt."""

from dataclasses import dataclass
from typing import TypeVar

from tabwitness.levels import Level
from tabwitness.phrasing import literal, plain
from tabwitness.scan.plan import Watch
from tabwitness.stats.arrays import Floats

_Values = TypeVar("_Values", float, Floats)


@dataclass(frozen=True)
class Conversion:
    """other = scale * usual + offset"""

    usual: str
    other: str
    scale: float
    offset: float = 0.0

    def undo(self, other: _Values) -> _Values:
        return (other - self.offset) / self.scale

    def reversed(self) -> "Conversion":
        return Conversion(self.other, self.usual, 1 / self.scale, -self.offset / self.scale)


@dataclass(frozen=True)
class Suspect:
    check: str
    level: Level
    column: int
    watch: Watch
    reasons: tuple[str, ...]  # sentences
    value: float | str | None = None  # when one value is flagged
    declared: bool = False  # the passport says so, or says what it breaks
    conversion: Conversion | None = None

    @classmethod
    def of_value(
        cls, check: str, level: Level, column: int, value: float | str, *reasons: str
    ) -> "Suspect":
        if isinstance(value, str):
            return cls(check, level, column, Watch(texts=frozenset([value])), reasons, value)
        return cls(check, level, column, Watch(value, value), reasons, plain(value))

    @property
    def shows_spellings(self) -> bool:
        """Where case is the meaning, as in base-62 ids, the spelling finding is a question."""
        return self.check == "spelling-variants" and self.level is not Level.QUESTION

    @property
    def shown(self) -> str:
        return "" if self.value is None else literal(self.value)
