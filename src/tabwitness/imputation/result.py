"""What `impute` did."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.findings import Finding
from tabwitness.imputation.layout import SPARSE, TOO_SPARSE
from tabwitness.imputation.missingness import InformativeColumn
from tabwitness.imputation.selection import Leaderboard
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, percent
from tabwitness.results.base import INTERVAL, ends_of, frame_of
from tabwitness.results.changes import Written
from tabwitness.stats.rubins_rules import Pooled


@dataclass(frozen=True)
class Filling:
    """One missingness pattern in one column."""

    gaps: str  # "all", "short", "long" or "outage"
    cells: int
    method: str
    league: Leaderboard | None  # None where too few cells were known to hide any


@dataclass(frozen=True)
class FilledColumn:
    name: str
    kind: str  # "number" or "category"
    filled: int
    fillings: tuple[Filling, ...]
    spread_before: float | None  # the standard deviation, or the chance that two cells differ
    spread_after: float | None
    mean: Pooled | None  # of a number, over several imputations

    @property
    def spread_change(self) -> float | None:
        before, after = self.spread_before, self.spread_after
        return after / before - 1 if before and after is not None else None


@dataclass(frozen=True)
class LeftColumn:
    name: str
    gaps: int
    reason: str
    flagged: bool  # it is a warning, and not just the rule for such a column

    @property
    def cause(self) -> str:
        """The reason, without the figure that is this column's alone."""
        if self.reason.endswith(TOO_SPARSE):
            return f"It is at least {percent(SPARSE)} {TOO_SPARSE}"
        return self.reason


@dataclass(frozen=True, repr=False)
class Imputation(Written):
    """The imputed table, and how each column was imputed.

    Attributes
    ----------
    frame, dataset
        The imputed table, or the first of several imputations.
    frames, datasets
        The sets of a split, such as "train", or the imputations, such as "draw-2".
    records
        `records["filled"]` lists the imputed cells, unless `mark=True`.
    filled
        The number of imputed cells.
    columns
        Each imputed column, with its methods and their scores in `fillings`. With several
        imputations, `mean` is the pooled mean.
    left
        The columns whose missing values were not imputed, each with the `reason`.
    informative
        The columns in which being missing predicts the target.
    parts
        For a split, the result for each set by name.
    files
        The tables that were written.
    """

    name: str
    rows: int
    aim: str
    fitted_on: str
    fitted_rows: int
    columns: tuple[FilledColumn, ...]
    left: tuple[LeftColumn, ...]
    files: tuple[Path, ...]  # one for each imputation
    record: Path | None  # the list of filled cells, unless they are marked in the table
    learnt_elsewhere: bool
    target: str | None
    informative: tuple[InformativeColumn, ...]  # where being missing predicts the target
    parts: Mapping[str, "Imputation"] = field(default_factory=dict)  # of a split, by name

    @property
    def filled(self) -> int:
        return sum(each.filled for each in self.parts.values() or self.columns)

    def content(self) -> dict[str, Any]:
        columns = [
            asdict(column) | {"spread_change": column.spread_change} for column in self.columns
        ]
        return {
            "table": {"name": self.name, "rows": self.rows},
            "aim": self.aim,
            "fitted_on": {"name": self.fitted_on, "rows": self.fitted_rows},
            "filled": self.filled,
            "columns": columns,
            "left": [asdict(column) for column in self.left],
            "notices": [told.message for told in self.notices if told.level is Level.NOTE],
            "warnings": [told.message for told in self.notices if told.level is not Level.NOTE],
            "files": [str(path) for path in self.files],
            "record": self.record and str(self.record),
            "informative_missingness": [asdict(column) for column in self.informative],
            "parts": {name: part.to_dict() for name, part in self.parts.items()},
        }

    def _conclusions(self) -> Iterator[Finding]:
        by_cause: dict[str, list[LeftColumn]] = defaultdict(list)
        for column in self.left:
            by_cause[column.cause].append(column)
        for cause, columns in by_cause.items():
            names = tuple(column.name for column in columns)
            gaps = sum(column.gaps for column in columns)
            level = Level.WARNING if columns[0].flagged else Level.NOTE
            reason = columns[0].reason if len(columns) == 1 else re.sub("^It ", "Each ", cause)
            text = f"{listing(names)}: {counted(gaps, 'missing value')} not filled. {reason}"
            yield Finding("not-filled", level, text, names, count=gaps)

    def to_polars(self) -> pl.DataFrame:
        """A row for each column and missingness pattern, with its method and held-out score."""
        rows = [
            (column.name, fill.gaps, fill.cells, fill.method, *_score(fill.league))
            for column in self.columns
            for fill in column.fillings
        ]
        return frame_of(rows, column=str, gaps=str, cells=int, method=str, metric=str, **INTERVAL)


def _score(league: Leaderboard | None) -> tuple[object, ...]:
    return (league.metric, *ends_of(league.won.score)) if league else (None,) * 4
