"""The rows whose scores in a joint fit stand apart from all the others'."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabwitness.checks.context import AuditContext
from tabwitness.checks.outlier.combinations import JointFit
from tabwitness.checks.runner import run_checks
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, number
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Located, Locator, WrongCells
from tabwitness.stats.arrays import Floats
from tabwitness.stats.surprise import spacing_surprise

# The effect size: this many standard deviations, and this many times the next score.
_LEAST_SCORE, _REACH = 5.5, 1.5
# How often a power-law tail of scores may leave such a gap somewhere in the table. It is lenient
# because real residuals have far lighter tails, and the effect size does most of the work.
_RATE = 0.5
# The scores below the gap that show how the tail falls off.
_TAIL_ROWS, _FEWEST_TAIL_ROWS = 50, 10
# More odd rows than this share, or than two in a small table, are a kind of their own.
_MOST_SHARE = 0.01
EXPECTED = "value against the rest of its row"


@dataclass(frozen=True)
class OddCells(Locator):
    fit: JointFit
    axis: int
    limit: float
    told: tuple[Locator, ...] = ()  # whose rows another finding has
    # Gives the expected values as suggestions. They serve a message, but are too rough to write.
    estimates: bool = False

    def locate(self, batch: TypedBatch) -> Iterator[WrongCells]:
        fit, scaled = self.fit, self.fit.scaled(batch)
        scores = fit.scores(scaled)
        rows = np.flatnonzero(np.abs(scores[self.axis]) >= self.limit)
        rows = rows[np.abs(scores[:, rows]).argmax(axis=0) == self.axis]
        rows = rows[np.isfinite(scores[self.axis, rows])]
        for cells in (cells for locator in self.told for cells in locator.locate(batch)):
            rows = np.setdiff1d(rows, cells.rows)
        axis = fit.axes[self.axis]
        expected = scaled[self.axis, rows] - scores[self.axis, rows] * fit.spreads[self.axis]
        yield WrongCells(
            axis.column, rows, pl.Series(axis.back(expected)) if self.estimates else None
        )


def find_odd_rows(context: AuditContext) -> Iterator[Finding]:
    probed = list(context.probed("outlier"))
    tests = sum(len(fit.axes) for fit, _ in probed)
    locators = [
        OddCells(fit, axis, limit)
        for fit, top in probed
        for axis, scores in enumerate(top.by_axis)
        if (limit := limit_of(scores, context.rows, tests))
    ]
    if not locators:
        return
    from tabwitness.checks.inconsistent_columns.check import INCONSISTENT_COLUMNS

    run = run_checks([INCONSISTENT_COLUMNS], context, [])
    told = tuple(filter(None, (finding.exhibit.locator for finding in run.findings)))
    locators = [replace(locator, told=told) for locator in locators]
    summaries = context.probe_again([replace(locator, estimates=True) for locator in locators])
    for locator, located in zip(locators, summaries, strict=True):
        if located.rows:
            yield _finding(locator, located, context)


def limit_of(scores: Floats, rows: int, tests: int) -> float | None:
    """A score inside the lowest gap that chance does not explain. `scores` is descending."""
    wide = (scores[:-1] >= _REACH * scores[1:]) & (scores[:-1] >= _LEAST_SCORE)
    for outer in (np.flatnonzero(wide)[::-1] + 1).tolist():
        tail = scores[outer - 1 : outer + _TAIL_ROWS]
        if outer <= max(2, _MOST_SHARE * rows) and len(tail) > _FEWEST_TAIL_ROWS:
            chance = outer * (outer + 1) * math.exp(-spacing_surprise(np.log(tail), outer))
            if tests * chance <= _RATE:
                return float(tail[0] + tail[1]) / 2
    return None


def _finding(locator: OddCells, located: Located, context: AuditContext) -> Finding:
    fit, first = locator.fit, located.examples[0]
    names = [context.screening.view.by_index[axis.column].name for axis in fit.axes]
    name = names[locator.axis]
    pulls = np.abs(fit.weights[locator.axis]) * fit.spreads
    others = [names[at] for at in np.argsort(-pulls) if at != locator.axis]
    where = f"row {first.row:,}" if located.rows == 1 else counted(located.rows, "row")
    column = context.by_name[name]
    value, expected = column.with_unit(number(first.value, 6)), column.measure(first.suggestion)
    declaration = {"dismiss": "outlier", "reason": "checked: the values are real"}
    return Finding(
        "outlier",
        Level.QUESTION,
        f"{name} does not fit {listing(others, 3)} in {where}, although it is not unusual on its "
        "own.",
        (name,) if others[1:] else (name, *others),  # of two columns, either is about as likely
        "Check the whole row against the source. Correct any wrong value, and dismiss the "
        "finding if the row is real.",
        located.rows,
        f"In row {first.row:,} it is {value}, where about {expected} is expected.",
        Cost(EXPECTED, float(first.value), float(first.suggestion)),
        evidence=(
            f"Given the other columns, it is over {locator.limit:.0f} standard deviations from "
            "what is expected, and far beyond any other row.",
            f"A change to {name} explains the row best, but the error may be in another cell.",
        ),
        rows=located.example_rows,
        command=context.suggester.declare([name], **declaration),
        declaration=declaration,
        exhibit=Exhibit(locator=locator),
    )
