"""An imputation in blocks."""

import math
from collections import defaultdict
from dataclasses import replace
from statistics import median

from tabwitness.imputation.findings import INFORMATIVE
from tabwitness.imputation.result import Imputation
from tabwitness.imputation.selection import Leaderboard
from tabwitness.phrasing import counted, listing, number, percent
from tabwitness.report.blocks import (
    Block,
    Document,
    Interval,
    Intervals,
    Items,
    Paragraph,
    Section,
    Table,
)
from tabwitness.results.sections import (
    item_of,
    notices_section,
)
from tabwitness.stats.resampling import Estimate

_METRICS = {
    "rmse/sd": "RMSE in standard deviations, lower is better",
    "accuracy": "share filled rightly, higher is better",
    "energy": "energy score, lower is better",
}
_SHORT_METRICS = {"rmse/sd": "error", "accuracy": "right", "energy": "energy"}
# In the terminal, which must fit one screen.
_MOST_FINDINGS = 2
_ROOM_IN_A_SPLIT = 1, 3  # the table of winners without its key, and three of its rows

# With more columns than this, the terminal has a row for each method, and the first few means.
_MOST_COLUMNS, _FEW_MEANS = 25, 5


def describe_imputation(result: Imputation) -> Document:
    wrote = f"Wrote {listing(map(str, result.files))}."
    if not result.files:
        wrote = "The filled table is in .frame and .dataset, and each draw in .frames."
    if result.record:
        wrote += f" The filled cells are listed in {result.record}."
    if result.parts:
        wrote = "The filled parts are in .frames and .datasets."
        if result.files:
            wrote = f"Saved in {result.files[0].parent}, with passports: {listing(result.parts)}."
    leagues = [
        _league(column.name, filling.league)
        for column in result.columns
        for filling in column.fillings
        if filling.league and filling.cells
    ]
    many = len(result.columns) > _MOST_COLUMNS
    room = _ROOM_IN_A_SPLIT if result.parts else ()
    sections = [
        Section("Parts", [_parts(result)]),
        Section("Winners by method", _by_method(result) if many else [], True, *room),
        Section("Winners", _winners(result), not many, *room),
        Section("Pooled means", _means(result), True, None, _FEW_MEANS if many else None),
        *_findings(result),
        Section("Result", [Paragraph(wrote, quiet=True)], in_terminal=True),
        Section("League tables", leagues),
    ]
    verdict = (
        f"Filled {counted(result.filled, 'cell')} in {counted(len(result.columns), 'column')}."
    )
    if not result.filled:
        verdict = "No gap was filled." if result.left else "There are no gaps to fill."
    learnt = f"learnt from {counted(result.fitted_rows, 'row')} of {result.fitted_on}"
    if len({part.fitted_on for part in result.parts.values()}) > 1:
        learnt = "learnt from each fold's training part"
    summary = f"{counted(result.rows, 'row')}, aim: {result.aim}, {learnt}"
    return Document("impute", result.name, summary, verdict, result.level, sections)


def _findings(result: Imputation) -> list[Section]:
    """A split has each part's notices, so the terminal shows only the gravest."""
    listed = [found for found in result.findings if result.parts or found.check == INFORMATIVE]
    # The terminal shows no advice, and here that is the option to give.
    items = [
        item_of(replace(found, price=f"{found.price} {found.advice}".strip(), advice=""))
        for found in listed
    ]
    return [
        Section("Findings", [Items(items)], in_terminal=True, terminal_rows=_MOST_FINDINGS),
        notices_section(found for found in result.findings if found not in listed),
    ]


def _parts(result: Imputation) -> Table:
    rows = [
        (name, f"{part.rows:,}", f"{part.filled:,}", part.fitted_on)
        for name, part in result.parts.items()
    ]
    return Table(("Part", "Rows", "Filled", "Learnt from"), rows, frozenset({1, 2}))


def _score(score: Estimate) -> str:
    ends = f" ({score.low:.2f} to {score.high:.2f})" if math.isfinite(score.high) else ""
    return f"{score.value:.2f}{ends}"


def _change(change: float | None) -> str:
    if change is None:
        return ""
    if abs(change) >= 0.1:
        return f"{change:+.0%}"
    return "0%" if abs(change) < 0.001 else "+-"[change < 0] + percent(abs(change))


def _winners(result: Imputation) -> list[Block]:
    rows = []
    for column in result.columns:
        for at, filling in enumerate(one for one in column.fillings if one.cells):
            league = filling.league
            rows.append(
                (
                    "" if at else column.name,
                    f"{filling.cells:,} {filling.gaps}".removesuffix(" all"),
                    _short(filling.method),
                    f"{_SHORT_METRICS[league.metric]} {_score(league.won.score)}"
                    if league
                    else "too few to test",
                    "" if at else _change(column.spread_change),
                )
            )
    head = ("Column", "Gaps", "Winner", "On hidden cells (95%)", "Spread")
    key = [*_key(result), "Spread: how filling changed the column's spread."]
    key += ["A blend averages the best methods."] * any("blend" in row[2] for row in rows)
    table = Table(head, rows, frozenset({1, 4}))
    return [table, Paragraph(" ".join(key), quiet=True)] if rows else []


def _short(method: str) -> str:
    return method.split(" of ")[0] if " + " in method else method


def _by_method(result: Imputation) -> list[Block]:
    """A column with several kinds of gap counts once, by the winner that filled most of it."""
    won: dict[tuple[str, str], list[tuple[int, float]]] = defaultdict(list)
    for column in result.columns:
        filling = max(column.fillings, key=lambda filling: filling.cells)
        league = filling.league
        metric, score = (league.metric, league.won.score.value) if league else ("", math.nan)
        won[_short(filling.method), metric].append((column.filled, score))
    rows = []
    for (method, metric), columns in sorted(won.items(), key=lambda pair: -len(pair[1])):
        cells, scores = zip(*columns, strict=True)
        tested = "too few to test"
        if metric:
            tested = f"{_SHORT_METRICS[metric]} {median(scores):.2f}"
            if len(scores) > 1:
                tested += f" ({min(scores):.2f} to {max(scores):.2f})"
        rows.append((method, f"{len(columns):,}", f"{sum(cells):,}", tested))
    head = ("Winner", "Columns", "Cells", "On hidden cells: median (range)")
    key = [*_key(result), "Each column's winner and score are in --html and --json."]
    return [Table(head, rows, frozenset({1, 2})), Paragraph(" ".join(key), quiet=True)]


def _key(result: Imputation) -> list[str]:
    fillings = [filling for column in result.columns for filling in column.fillings]
    metrics = {filling.league.metric for filling in fillings if filling.league}
    key = [f"{_SHORT_METRICS[name].title()}: {_METRICS[name]}." for name in sorted(metrics)]
    if result.learnt_elsewhere:
        key.append("The hidden cells are training cells. If this table differs, fills are worse.")
    if len({part.fitted_on for part in result.parts.values()}) > 1:
        key.append("These are the first fold's winners. Each fold has its own, in --json.")
    return key


def _means(result: Imputation) -> list[Block]:
    rows = [
        (
            column.name,
            number(mean.value, 4),
            f"{number(mean.low, 4)} to {number(mean.high, 4)}",
            percent(mean.missing_information),
        )
        for column in result.columns
        if (mean := column.mean)
    ]
    head = ("Column", "Pooled mean", "95% interval", "Variance due to gaps")
    return [Table(head, rows, frozenset({1, 2, 3}))]


def _league(name: str, league: Leaderboard) -> Intervals:
    ends = [end for score in league.standings for end in (score.score.value, score.score.high)]
    top = 1.0 if league.metric == "accuracy" else max(filter(math.isfinite, ends)) or 1.0
    intervals = [
        Interval(
            one.method + ("" if one.spread is None else f" (spread {_change(one.spread - 1)})"),
            one.score.value,
            one.score.low,
            min(one.score.high, top),
            _score(one.score),
            strong=one.method == league.winner,
        )
        for one in league.standings
    ]
    gaps = "" if league.gaps == "all" else f", {league.gaps} gaps"
    caption = f"{name}{gaps}: {_METRICS[league.metric]}, on {counted(league.cells, 'hidden cell')}"
    return Intervals(intervals, 0.0, top, caption=caption)
