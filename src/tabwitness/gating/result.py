"""What `baseline` returns."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from tabwitness.dataset.suggestions import Suggester
from tabwitness.findings import CheckOutcome, Finding
from tabwitness.passports.model import Passport
from tabwitness.report.blocks import Section
from tabwitness.results.base import Result, frame_of
from tabwitness.shell import shell_word


class LearntRule(NamedTuple):
    name: str
    sentence: str
    mostly: float  # the share of rows that must keep it


@dataclass(frozen=True, repr=False)
class LearntBaseline(Result):
    """The baseline that `baseline` stored in a passport.

    Attributes
    ----------
    path
        The passport's file.
    passport
        The passport itself, or None if the result is redacted.
    names
        The names of the tables that were passed, oldest first.
    added
        How many of those tables were new to the baseline.
    deliveries
        How many deliveries the baseline now holds.
    rules
        The learnt rules. Each has a `name`, a `sentence`, and in `mostly` the proportion of rows
        that must satisfy it.
    dropped_rules
        The names of learnt rules that no longer hold.
    known
        The findings of these tables. They do not fail the gate unless they grow.
    """

    path: Path
    passport: Passport | None
    names: tuple[str, ...]
    added: int
    deliveries: int
    rules: tuple[LearntRule, ...]
    dropped_rules: tuple[str, ...]
    known: tuple[Finding, ...]
    crashes: tuple[CheckOutcome, ...]
    suggester: Suggester
    history: Section  # the plots for its page, redacted if the rest is

    def _outcomes(self) -> tuple[CheckOutcome, ...]:
        return self.crashes

    @property
    def next_command(self) -> str:
        """The gate for the next delivery."""
        path = str(self.path)
        if self.suggester.file is None:
            return f'tabwitness.audit(new, passport={path!r}).assert_passes("warning")'
        return f"tabwitness audit NEW_FILE --passport {shell_word(path)} --fail-on warning"

    def to_polars(self) -> pl.DataFrame:
        """A row for each learnt rule."""
        return frame_of(self.rules, name=str, sentence=str, mostly=float)

    def content(self) -> dict[str, Any]:
        return {
            **self._attributes("path", "names", "added", "deliveries", "dropped_rules"),
            "redacted": self.passport is None,
            "rules": [rule._asdict() for rule in self.rules],
            "known": [finding.to_dict() for finding in self.known],
            "crashes": [asdict(crash) for crash in self.crashes],
            "next_command": self.next_command,
        }
