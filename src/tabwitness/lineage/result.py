"""What `verify` and `replay` return."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.passports.lineage import Comparison
from tabwitness.results.base import Result, attributes_frame


@dataclass(frozen=True, repr=False)
class Verification(Result):
    """Whether a table still matches its passport.

    Attributes
    ----------
    ok
        Whether everything that was checked matches. With `strict`, it also requires `complete`.
    complete
        Whether everything in the passport could be checked.
    comparisons
        Each thing compared, with its `subject`, `same`, `checked` and `detail`.
    """

    name: str
    comparisons: tuple[Comparison, ...]
    strict: bool = False

    @property
    def complete(self) -> bool:
        """Whether everything on record could be checked."""
        return all(comparison.checked for comparison in self.comparisons)

    @property
    def ok(self) -> bool:
        return all(comparison.same for comparison in self.comparisons) and (
            self.complete or not self.strict
        )

    def content(self) -> dict[str, Any]:
        comparisons = [asdict(comparison) for comparison in self.comparisons]
        return {"ok": self.ok, "complete": self.complete, "comparisons": comparisons}

    def _conclusions(self) -> Iterator[Finding]:
        for compared in self.comparisons:
            text = f"{compared.subject}: {compared.detail}"
            if not compared.same:
                yield Finding("differs", Level.ERROR, text)
            elif not compared.checked:
                yield Finding("not-checked", Level.ERROR if self.strict else Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """A row for each thing on record."""
        return attributes_frame(self.comparisons, subject=str, same=bool, checked=bool, detail=str)


@dataclass(frozen=True)
class Rebuilt:
    command: str
    path: str | None
    rows: int
    same: bool


@dataclass(frozen=True, repr=False)
class Replay(Result):
    """Whether running a table's lineage again gave the same content.

    Attributes
    ----------
    ok
        Whether the rebuilt table matches.
    steps
        Each step, with its `command`, `path`, `rows` and `same`.
    explanation
        The likely cause of a difference, or an empty string.
    out
        Where the rebuilt table was saved, or None.
    """

    name: str
    steps: tuple[Rebuilt, ...]
    explanation: str  # of a difference
    out: Path | None = None

    @property
    def ok(self) -> bool:
        return self.steps[-1].same

    def content(self) -> dict[str, Any]:
        steps = [vars(step) for step in self.steps]
        return {
            "ok": self.ok,
            "steps": steps,
            "explanation": self.explanation or None,
            "out": self.out and str(self.out),
        }

    def _conclusions(self) -> Iterator[Finding]:
        if not self.ok:
            yield Finding("differs", Level.ERROR, f"The rebuilt table differs. {self.explanation}")
        elif self.explanation:
            yield Finding("replay", Level.NOTE, self.explanation)

    def to_polars(self) -> pl.DataFrame:
        """A row for each step."""
        return attributes_frame(self.steps, command=str, path=str, rows=int, same=bool)
