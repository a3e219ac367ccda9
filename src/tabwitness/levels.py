"""How sure a finding is."""

from enum import StrEnum


class Level(StrEnum):
    ERROR = "error"  # proven
    WARNING = "warning"  # probable
    QUESTION = "question"  # only the table's owner can tell
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the gravest level."""
        return list(Level).index(self)

    def reaches(self, other: "Level") -> bool:
        return self.rank <= other.rank
