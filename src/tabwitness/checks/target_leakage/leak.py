"""A column, or several, that a model should not have been shown."""

from dataclasses import dataclass

from tabwitness.levels import Level
from tabwitness.phrasing import counted


@dataclass(frozen=True)
class Leak:
    level: Level
    columns: tuple[str, ...]
    headline: str
    reasons: tuple[str, ...]
    count: int  # the rows that it gives away
    parts: tuple[tuple[str, int, bool], ...] = ()  # for a chart: label, count, flagged
    check: str = "target-leak"

    @classmethod
    def holding(
        cls, level: Level, columns: tuple[str, ...], rule: str, agree: int, rows: int
    ) -> "Leak":
        """A rule that holds in `agree` of the `rows` that were checked."""
        share = "all" if agree == rows else f"{agree:,} of"
        reasons = (f"This holds in {share} {counted(rows, 'row')} checked.",)
        parts = (("rows that agree", agree, True), ("rows that do not", rows - agree, False))
        return cls(level, columns, rule, reasons, agree, parts)
