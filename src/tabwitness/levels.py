"""The levels of findings."""

from enum import StrEnum


class Level(StrEnum):
    """How certain a finding is. The members are strings, so "warning" works for Level.WARNING.

    Attributes
    ----------
    ERROR
        The data proves that there is a problem.
    WARNING
        There is probably a problem.
    QUESTION
        Only someone who knows the table can say whether there is a problem.
    NOTE
        Useful to know, but not a problem.
    """

    ERROR = "error"
    WARNING = "warning"
    QUESTION = "question"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the most severe level."""
        return list(Level).index(self)

    def reaches(self, other: "Level") -> bool:
        """Whether this level is at least as severe as `other`."""
        return self.rank <= other.rank
