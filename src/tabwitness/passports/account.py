"""A step's short account of what it found and changed. It holds names and counts, and no row."""

from tabwitness.passports.base import Part

# The action on a column that is declared --known-at after. The story page looks for it.
DROPPED_AS_LATE = "dropped (known only after the outcome)"


class Fault(Part):
    check: str
    level: str
    columns: tuple[str, ...] = ()
    count: int = 0
    fixed: bool = False
    cost: tuple[str, float, float] | None = None  # a score's name, as it was, and once fixed


class Change(Part):
    action: str
    count: int
    unit: str  # "cell", "row" or "column"
    columns: tuple[str, ...] = ()
    basis: str | None = None  # such as "proven" or "accepted"


class Account(Part):
    summary: str | None = None
    faults: list[Fault] | None = None
    changes: list[Change] | None = None
    omitted: int | None = None  # how many more faults and changes there were
    parts: dict[str, int] | None = None  # the rows of each part of a split
