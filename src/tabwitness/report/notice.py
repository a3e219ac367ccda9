"""Something that a command did, or left undone, which its user should hear of."""

from dataclasses import dataclass

from tabwitness.levels import Level


@dataclass(frozen=True)
class Notice:
    kind: str
    level: Level
    message: str
