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
    "rmse/sd": "RMSE divided by the standard deviation, lower is better",
    "accuracy": "proportion imputed correctly, higher is better",
    "energy": "energy score, lower is better",
}
_SHORT_METRICS = {"rmse/sd": "error", "accuracy": "accuracy", "energy": "energy"}
_IN_PATTERN = {
    "all": "",
    "short": " in short runs",
    "long": " in long runs",
    "outage": " in outages",
}
# In the terminal, which must fit one screen.
_MOST_FINDINGS = 2
_ROOM_IN_A_SPLIT = 1, 3  # the table of winners without its key, and three of its rows

# With more columns than this, the terminal has a row for each method, and the first few means.
_MOST_COLUMNS, _FEW_MEANS = 25, 5


def describe_imputation(result: Imputation) -> Document:
    wrote = f"Wrote {listing(map(str, result.files))}."
    if not result.files:
        wrote = "The imputed table is in .frame and .dataset."
        if "draw-2" in result.made:
            wrote = "The imputed tables are in .frames and .datasets."
    if result.record:
        wrote += f" The imputed cells are listed in {result.record}."
    if result.parts:
        wrote = "The imputed sets are in .frames and .datasets."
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
        Section("Sets", [_parts(result)]),
        Section("Main method", _by_method(result) if many else [], True, *room),
        Section("Methods chosen", _winners(result), not many, *room),
        Section("Pooled means", _means(result), True, None, _FEW_MEANS if many else None),
        *_findings(result),
        Section("Result", [Paragraph(wrote, quiet=True)], in_terminal=True),
        Section("All methods compared", leagues),
    ]
    verdict = (
        f"Filled {counted(result.filled, 'cell')} in {counted(len(result.columns), 'column')}."
    )
    if not result.filled:
        verdict = (
            "No missing value was filled."
            if result.left
            else "There are no missing values to fill."
        )
    learnt = f"fitted on {counted(result.fitted_rows, 'row')} of {result.fitted_on}"
    if len({part.fitted_on for part in result.parts.values()}) > 1:
        learnt = "fitted on each fold's training set"
    summary = f"{counted(result.rows, 'row')}, aim: {result.aim}, {learnt}"
    return Document("impute", result.name, summary, verdict, result.level, sections)


def _findings(result: Imputation) -> list[Section]:
    """A split has each part's notices, so the terminal shows only the most severe."""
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
    return Table(("Set", "Rows", "Filled", "Fitted on"), rows, frozenset({1, 2}))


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
    # The terminal may show only the first few.
    for column in sorted(result.columns, key=lambda column: -column.filled):
        for at, filling in enumerate(kind for kind in column.fillings if kind.cells):
            league = filling.league
            rows.append(
                (
                    "" if at else column.name,
                    f"{filling.cells:,}{_IN_PATTERN[filling.gaps]}",
                    _short(filling.method),
                    f"{_SHORT_METRICS[league.metric]} {_score(league.won.score)}"
                    if league
                    else "too few to test",
                    "" if at else _change(column.spread_change),
                )
            )
    head = ("Column", "Missing", "Method", "Held-out score (95% CI)", "Spread")
    key = [*_key(result), "Spread: the change in the column's variability."]
    if any("blend" in row[2] for row in rows):
        key.append("A blend averages the best methods.")
    # A figure never wraps, and one with its pattern is too wide for a phone.
    table = Table(head, rows, frozenset({4} if any(" " in row[1] for row in rows) else {1, 4}))
    return [table, Paragraph(" ".join(key), quiet=True)] if rows else []


def _short(method: str) -> str:
    return method.split(" of ")[0] if " + " in method else method


def _by_method(result: Imputation) -> list[Block]:
    """A column with several missingness patterns counts once, under its main method."""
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
    head = ("Method", "Columns", "Cells", "Held-out score: median (range)")
    key = [*_key(result), "Each column's method and score are in --html and --json."]
    return [Table(head, rows, frozenset({1, 2})), Paragraph(" ".join(key), quiet=True)]


def _key(result: Imputation) -> list[str]:
    fillings = [filling for column in result.columns for filling in column.fillings]
    metrics = {filling.league.metric for filling in fillings if filling.league}
    key = [f"{_SHORT_METRICS[name].title()}: {_METRICS[name]}." for name in sorted(metrics)]
    if result.learnt_elsewhere:
        key.append("Scores come from training rows, and may not hold if this table differs.")
    if len({part.fitted_on for part in result.parts.values()}) > 1:
        key.append("These are the first fold's methods. --json has those of each fold.")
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
    head = ("Column", "Pooled mean", "95% CI", "Missing information")
    return [Table(head, rows, frozenset({1, 2, 3}))]


def _league(name: str, league: Leaderboard) -> Intervals:
    ends = [end for score in league.standings for end in (score.score.value, score.score.high)]
    top = 1.0 if league.metric == "accuracy" else max(filter(math.isfinite, ends)) or 1.0
    intervals = [
        Interval(
            entry.method
            + ("" if entry.spread is None else f" (spread {_change(entry.spread - 1)})"),
            entry.score.value,
            entry.score.low,
            min(entry.score.high, top),
            _score(entry.score),
            strong=entry.method == league.winner,
        )
        for entry in league.standings
    ]
    pattern = _IN_PATTERN[league.gaps]
    caption = (
        f"{name}{pattern}: {_METRICS[league.metric]}, on {counted(league.cells, 'held-out cell')}"
    )
    return Intervals(intervals, 0.0, top, caption=caption)
