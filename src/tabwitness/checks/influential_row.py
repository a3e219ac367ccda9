"""One row that decides the slope between a column and the target."""

from collections.abc import Iterator

import numpy as np

from tabwitness.checks.check import Check, Gate
from tabwitness.checks.context import AuditContext
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, number
from tabwitness.report.blocks import Interval, Intervals
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import LARGEST, Floats, Ints
from tabwitness.stats.attention import Attention
from tabwitness.stats.lines import fit_line

_FEWEST_ROWS, _MOST_COLUMNS, _MOST_FINDINGS = 15, 200, 3
# The row moves the slope by this many standard errors and this proportion, at this correlation.
_ERRORS, _SHARE, _CORRELATION = 3, 0.3, 0.3
# It also pulls this much harder than the next row. Otherwise it is only part of a long tail.
_ALONE = 4


def find_influential_rows(context: AuditContext) -> Iterator[Finding]:
    study = context.study
    if not context.by_name[study.name].screened.is_numeric or study.target.kind == "binary":
        raise NotApplicable("The target is not continuous.")
    # The sample may lack the very rows that matter, so the outliers' rows are added to it.
    far = context.count.exhibits
    extra = ~np.isin(far.rows, context.count.study.rows)
    rows = np.concatenate([context.count.study.rows, far.rows[extra]])
    exhibits = context.cells_of(far)

    def values(name: str) -> Floats:
        return np.concatenate([as_floats(study.cells[name]), as_floats(exhibits[name])[extra]])

    names = [c.name for c in context.columns if c.screened.is_numeric and c.distinct.count > 2]
    names = [name for name in names if name not in (study.name, *context.id_columns)]
    y = values(study.name)
    found: dict[int, Finding] = {}
    for name in names[:_MOST_COLUMNS]:
        x = values(name)
        known = (np.abs(x) < LARGEST) & (np.abs(y) < LARGEST)
        usable = known.sum() >= _FEWEST_ROWS and x[known].std()
        if usable and (finding := _judge(context, name, x[known], y[known], rows[known])):
            found.setdefault(finding.rows[0], finding)
    yield from list(found.values())[:_MOST_FINDINGS]


def _judge(context: AuditContext, name: str, x: Floats, y: Floats, rows: Ints) -> Finding | None:
    # A sampled row stands for many, so it pulls that many times harder than it would in the table.
    scale = max(1.0, context.rows / len(context.count.study.rows))
    attention = Attention.fit(x[:, None])
    pulls = np.abs(attention.slope_pulls(y)[:, 0])
    second, at = np.argsort(pulls)[-2:]
    if pulls[at] < _ALONE * pulls[second]:
        return None
    others = np.arange(len(x)) != at
    with_it = without = fit_line(x[others], y[others])
    if scale < 100:
        repeated = np.append(np.tile(np.flatnonzero(others), round(scale)), at)
        with_it = fit_line(x[repeated], y[repeated])
    moved = abs(with_it.slope - without.slope)
    stronger = max(with_it, without, key=lambda line: abs(line.correlation))
    if moved < _ERRORS * min(with_it.error, without.error) or moved < _SHARE * abs(stronger.slope):
        return None
    if abs(stronger.correlation) < _CORRELATION:
        return None
    row, target = int(rows[at]) + 1, context.study.name
    flagged = any(
        row in hits.rows
        for column, _, hits in context.flagged("outlier")
        if column.name in (name, target)
    )
    hat = float(attention.leverage[at])
    before, after = contrast(with_it.slope, without.slope)
    bars = []
    for label, line in (("with it", with_it), ("without", without)):
        low, high = line.slope - 2 * line.error, line.slope + 2 * line.error
        bars.append(Interval(label, line.slope, low, high, number(line.slope)))
    ends = [0.0, *(end for bar in bars for end in (bar.low, bar.high) if np.isfinite(end))]
    chart = Intervals(bars, min(ends), max(ends), 0, f"Slope of {target} on {name}")
    return Finding(
        "influential-row",
        Level.WARNING if flagged else Level.QUESTION,
        f"Row {row:,} is an influential point: it largely determines the slope of {target} on "
        f"{name}.",
        (name, target),
        "Check the row against the source. If it is real, report the fit with and without it, or "
        "use robust regression.",
        1,
        f"The slope is {before} with it and {after} without.",
        Cost("slope", with_it.slope, without.slope),
        evidence=(
            f"In that row {name} is {number(x[at], 4)} and {target} is {number(y[at], 4)}.",
            f"Its leverage is {number(hat, 2)}, where the average row has {number(2 / len(x), 2)}.",
        ),
        rows=(row,),
        exhibit=Exhibit(charts=(chart,)),
    )


INFLUENTIAL_ROW = Check(
    "influential-row",
    find_influential_rows,
    "No single row determines a slope.",
    redacted="One influential row largely determines a slope",
    redacted_advice="Check that row, and report both slopes.",
    gate=Gate.SIZE,
)
