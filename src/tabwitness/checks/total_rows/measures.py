"""The columns that totals add up, the words that label a total, and what a match is worth."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.checks.inconsistent_columns.operands import rounding_step
from tabwitness.dataset.roles.ids import has_id_word
from tabwitness.dataset.screening.view import Column, View
from tabwitness.scan.typed import TypedBatch, as_floats, finite
from tabwitness.stats.arrays import Floats, without_huge

# A total shows in every column that adds up, so a few are enough. Labels stand to the left.
_MOST_MEASURES, MOST_LABEL_COLUMNS = 8, 20
_TOTAL = (
    r"(?:sub|grand)?[ -]?tota(?:ls?|le|ux|al)|sum|summe|suma|somme|(?:ins)?gesamt|overall|ensemble"
    r"|razem|итого|всего"
)
# "North Total", "Total for 2024", "All causes", but not "All other causes".
TOTAL_WORD = rf"(?i)\b(?:{_TOTAL})\b|^\W*(?:all|both)\b|\ball\W*$|合[计計]|小[计計]|[总総][计計]"
REMAINDER = r"(?i)\b(?:others?|else|remaining|rest)\b"
# What names a total even where no sum bears it out.
PLAIN_TOTAL = rf"(?i)^\W*(?:{_TOTAL}|world|both sexes|all(?: \w+(?:s|combined))*)\W*$"


@dataclass(frozen=True)
class Measures:
    indexes: tuple[int, ...]
    steps: tuple[float, ...]  # what each is rounded to

    @classmethod
    def of(cls, view: View) -> "Measures":
        """The most skewed number columns, since a total is far above its parts."""
        columns = [c for c in view.measures() if len(c.body) > 2 and not has_id_word(c.name)]
        columns = sorted(columns[: 10 * _MOST_MEASURES], key=_skew)[-_MOST_MEASURES:]
        columns.sort(key=lambda column: -column.index)  # an amount is to the right of its counts
        steps = (rounding_step(finite(as_floats(column.sampled))) for column in columns)
        return cls(tuple(column.index for column in columns), tuple(steps))

    def read(self, batch: TypedBatch) -> Floats:
        """A column for each measure, with zero for a missing value."""
        columns = [without_huge(as_floats(batch.columns[index])) for index in self.indexes]
        return np.nan_to_num(np.array(columns).T, copy=False)

    def tolerance(self, totals: Floats, parts: Floats) -> Floats:
        """The rounding errors of the parts mostly cancel, so they grow as a square root."""
        return np.asarray(np.multiply(self.steps, 0.5 + np.sqrt(parts) / 2) + 2e-7 * np.abs(totals))

    def digits(self, totals: Floats, sums: Floats, parts: Floats) -> Floats:
        """How many digits of each total its parts' sum gives. Each makes chance ten times rarer."""
        off = np.abs(totals - sums)
        matches = (off <= self.tolerance(totals, parts)) & (totals != 0)
        width = 2 * off + self.steps + 2e-7 * np.abs(totals)
        return np.where(matches, np.log10(np.maximum(np.abs(totals) / width, 1)), 0)


def is_labelled(text: pl.Series) -> pl.Series:
    return (text.str.contains(TOTAL_WORD) & ~text.str.contains(REMAINDER)).fill_null(False)


def _skew(column: Column) -> float:
    values = np.abs(finite(as_floats(column.sampled)))
    return float(values.max() / values.mean()) if values.any() else 0.0
