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
_LISTED_VALUES = 12  # no more than this many, if they recur, are a list to choose from
_TOTAL = (
    r"(?:sub|grand)?[ -]?tota(?:ls?|le|ux|al)|sum|summe|suma|somme|(?:ins)?gesamt|overall|ensemble"
    r"|razem|итого|всего"
)
# Unicode classes would take milliseconds to compile each time, so the patterns spell out ASCII.
_EDGE = "[^a-zà-ÿ]"
# "North Total", "Total for 2024", "All causes", but not "All other causes".
_TOTAL_WORD = (
    rf"(?:^|{_EDGE})(?:(?:{_TOTAL})(?:$|{_EDGE})|all{_EDGE}*$)|^{_EDGE}*(?:all|both){_EDGE}"
    "|[合小总総][计計]"
)
_REMAINDER = rf"(?:^|{_EDGE})(?:others?|else|remaining|rest)(?:$|{_EDGE})"
_PLAIN_TOTAL = rf"^[ *(]*(?:{_TOTAL}|world|both sexes|all(?: [a-z]+s| combined)*)[ *):.]*$"
_LONGEST_LABEL = 80  # a longer text is prose


@dataclass(frozen=True)
class Measures:
    indexes: tuple[int, ...]
    steps: tuple[float, ...]  # what each is rounded to
    grids: tuple[float, ...]  # the usual distance between values, where a few keep recurring

    @classmethod
    def of(cls, view: View) -> "Measures":
        """The most skewed number columns, since a total is far above its parts."""
        columns = [c for c in view.measures() if len(c.body) > 2 and not has_id_word(c.name)]
        columns = sorted(columns[: 10 * _MOST_MEASURES], key=_skew)[-_MOST_MEASURES:]
        columns.sort(key=lambda column: -column.index)  # an amount is to the right of its counts
        steps = (rounding_step(finite(as_floats(column.sampled))) for column in columns)
        return cls(
            tuple(column.index for column in columns), tuple(steps), tuple(map(_grid, columns))
        )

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
        width = 2 * off + np.maximum(self.steps, self.grids) + 2e-7 * np.abs(totals)
        return np.where(matches, np.log10(np.maximum(np.abs(totals) / width, 1)), 0)


def is_labelled(text: pl.Series) -> pl.Series:
    """Whether each text has a word for a total."""
    text = text.set(text.str.len_bytes() > _LONGEST_LABEL, None).str.to_lowercase()
    labelled = text.str.contains(f"{_TOTAL_WORD}|{_PLAIN_TOTAL}").fill_null(False)
    return labelled & ~text.str.contains(_REMAINDER) if labelled.any() else labelled


def is_plain_total(text: pl.Series) -> pl.Series:
    """Whether each names a total and nothing else, which counts even where no sum bears it out."""
    return text.str.to_lowercase().str.contains(_PLAIN_TOTAL).fill_null(False)


def _grid(column: Column) -> float:
    """Sums of a few list prices meet one of them by chance, however many digits they have."""
    is_list = len(column.body) <= min(_LISTED_VALUES, column.body.total * 2 / 3)
    return float(np.median(np.diff(column.body.values))) if is_list else 0.0


def _skew(column: Column) -> float:
    values = np.abs(finite(as_floats(column.sampled)))
    return float(values.max() / values.mean()) if values.any() else 0.0
