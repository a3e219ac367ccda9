"""A column, or several, that a model should not have been shown."""

from dataclasses import dataclass

from tabwitness.levels import Level


@dataclass(frozen=True)
class Leak:
    level: Level
    columns: tuple[str, ...]
    headline: str
    reasons: tuple[str, ...]
    count: int  # the rows that it gives away
    parts: tuple[tuple[str, int, bool], ...] = ()  # for a chart: label, count, accused
    check: str = "target-leak"
