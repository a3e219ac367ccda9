"""What a check or a command reports to its user."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tabwitness.levels import Level
from tabwitness.report.blocks import Chart
from tabwitness.scan.plan import Watch
from tabwitness.scan.wrong_cells import Locator


@dataclass(frozen=True)
class Cost:
    """A measure on the table as it is, and with the problem fixed."""

    measure: str
    as_is: float
    corrected: float


@dataclass(frozen=True)
class Exhibit:
    """The data for a finding's charts."""

    watch: Watch | None = None  # the flagged cells of the finding's first column
    locator: Locator | None = None  # or those that it finds, in any column
    parts: tuple[tuple[str, int, bool], ...] = ()  # label, count, flagged
    spread: tuple[int, ...] = ()  # flagged rows in each block of rows
    lines: tuple[tuple[int, str, str], ...] = ()  # number, reason, text
    charts: tuple[Chart, ...] = ()  # plain data, for a case that no standard chart makes


@dataclass(frozen=True)
class Finding:
    """One problem, question or note that a check or a command reports.

    Attributes
    ----------
    check
        The name of the check, such as "missing-code".
    level
        A Level: error, warning, question or note.
    columns
        The names of the columns that it is about.
    value
        The cell value that it is about, if there is one.
    count
        The number of rows or cells that are affected.
    cost
        The effect on a result, with `measure`, `as_is` and `corrected`; or None.
    evidence
        Sentences that give the reasons for it.
    advice
        What to do about it.
    command
        A command that records the answer or fixes the problem, if there is one.
    rows
        Example rows, counted from 1 and without the header.
    lines
        Line numbers in the file, for lines that could not be read as rows.
    table
        The table's name, in an audit of several tables.
    """

    check: str
    level: Level
    headline: str
    columns: tuple[str, ...] = ()
    advice: str = ""
    count: int = 0
    price: str = ""
    cost: Cost | None = None
    value: float | str | None = None
    evidence: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    lines: tuple[int, ...] = ()
    # The range of the flagged values, where a dismissal depends on it.
    span: tuple[float, float] | None = None
    command: str | None = None
    # What `command` would declare.
    declaration: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    exhibit: Exhibit = field(default_factory=Exhibit, repr=False, compare=False)
    table: str | None = field(default=None, repr=False)

    @property
    def message(self) -> str:
        """What was found, and its effect on a result."""
        return f"{self.headline} {self.price}".strip()

    @property
    def fix(self) -> str:
        """The command to run, or the advice if there is no command."""
        return self.command or self.advice

    def take(self, frame: Any) -> Any:
        """The rows of a pandas, Polars or Arrow table that this finding is about.

        `frame` is the table that it was found in. A finding about certain values of one column,
        such as a missing-value code, gives all its rows. Any other gives the examples in `rows`,
        with a warning if it counts more.
        """
        from tabwitness.scan.locating import take_flagged

        column = self.columns[0] if len(self.columns) == 1 else None
        return take_flagged(frame, self.rows, self.count, column, self.exhibit.watch)

    def to_dict(self) -> dict[str, Any]:
        """The finding as it appears in the JSON output."""
        cost = self.cost
        if cost and not (math.isfinite(cost.as_is) and math.isfinite(cost.corrected)):
            cost = None
        return {
            **({} if self.table is None else {"table": self.table}),
            "check": self.check,
            "level": str(self.level),
            "columns": list(self.columns),
            "value": self.value,
            "count": self.count,
            "message": self.message,
            "cost": cost
            and {"measure": cost.measure, "as_is": cost.as_is, "corrected": cost.corrected},
            "fix": self.fix,
            "advice": self.advice,
            "evidence": list(self.evidence),
            "rows": list(self.rows),
            "lines": list(self.lines),
        }


def most_severe_first(notices: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(notices, key=lambda finding: finding.level.rank))


class Outcome(StrEnum):
    FOUND = "found"
    PASSED = "passed"
    NOT_APPLICABLE = "not-applicable"
    SKIPPED = "skipped"
    CRASHED = "crashed"


@dataclass(frozen=True)
class CheckOutcome:
    check: str
    outcome: Outcome
    reason: str


class NotApplicable(Exception):
    """The table has nothing that this check could look at. The message says what is lacking."""


class CheckedInPart(Exception):
    """Raised after any findings. The message says what was not looked at."""


class Skipped(Exception):
    """The check applies, but cannot be trusted here. The message says why."""
