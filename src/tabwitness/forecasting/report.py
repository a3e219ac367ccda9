"""A backtest in blocks. They hold no cell's value, so a redacted audit shows them too."""

from collections.abc import Iterator

from tabwitness.forecasting.result import Backtest
from tabwitness.forecasting.scores import mase_chart, scale_text
from tabwitness.phrasing import counted, listing
from tabwitness.report.blocks import (
    Axis,
    Block,
    Facts,
    Paragraph,
    Plot,
    Plots,
    Section,
    Series,
    Table,
)

_MOST_IN_TABLE = 4


def describe_backtest(backtest: Backtest) -> Section:
    several = backtest.horizon > 1
    ahead = f"1 to {backtest.horizon:,} steps" if several else "1 step"
    caption = (
        f"MASE for {backtest.target}, {ahead} ahead, with 95% confidence intervals; lower is better"
    )
    verdict = f"In the backtest, {backtest.lead}."
    if backtest.season is None:
        verdict += (
            " There is no seasonal-naive forecast, because no seasonal period was found or the "
            "history is too short for it. --season sets the period."
        )
    shown: list[Block] = [mase_chart(backtest.scores, caption), Paragraph(verdict)]
    shown += [_by_horizon(backtest)] if several else []
    blocks = [*shown, Plots([_plot(backtest)] if several else []), Facts(list(_method(backtest)))]
    return Section("The forecast", blocks, in_terminal=True, terminal_blocks=len(shown))


def _by_horizon(backtest: Backtest) -> Table:
    last = len(backtest.by_horizon) - 1
    chosen = sorted({at * last // (_MOST_IN_TABLE - 1) for at in range(_MOST_IN_TABLE)})
    lines = [backtest.by_horizon[at] for at in chosen]
    head = ["Horizon", *(score.model for score in backtest.scores)]
    rows = [[counted(line.horizon, "step"), *map(str, line.scores)] for line in lines]
    return Table(head, rows, frozenset(range(1, len(head))))


def _plot(backtest: Backtest) -> Plot:
    ahead = [line.horizon for line in backtest.by_horizon]
    lines = [
        Series(score.model, ahead, [line.scores[at].mase for line in backtest.by_horizon])
        for at, score in enumerate(backtest.scores)
    ]
    ticks = [(step, f"{step:,}") for step in ahead[:: -(-len(ahead) // 12)]]
    return Plot(lines, Axis("Steps ahead", ticks=ticks), Axis("MASE", 0), "MASE by horizon")


def _method(backtest: Backtest) -> Iterator[tuple[str, str]]:
    series = counted(backtest.series, "series", "series")
    series += f" by {listing(backtest.series_columns)}" if backtest.series_columns else ""
    rows = ("A sample of " if backtest.sampled else "") + counted(backtest.rows, "row")
    tested = f"{rows} in the last {counted(backtest.steps, 'step')} of {series}"
    yield (
        "Tested",
        f"{tested}. Each forecast uses only the rows up to its origin (a rolling-origin backtest).",
    )
    if backtest.unscaled_rows:
        unscaled = counted(backtest.unscaled_rows, "row")
        yield "Not scored", f"{unscaled} whose series was too short or constant so far."
    if backtest.repeated_rows:
        repeated = counted(backtest.repeated_rows, "row")
        yield "Left out", f"{repeated} replaced by a later row for the same series and time."
    yield "Scale", f"{scale_text(backtest.season or 1)}, up to the origin."
    if backtest.lagged:
        advice = "If one is known in advance, declare it with --known-at before."
        yield "Used as lags", f"{listing(backtest.lagged, 10)}. {advice}"
    if backtest.known_ahead:
        yield (
            "Known in advance",
            f"{listing(backtest.known_ahead, 10)}: declared, or determined by the date.",
        )
    if backtest.unused:
        why = (
            "declared as known after the outcome, computed from a later value of the target, or "
            "beyond the limit of 100 columns"
        )
        yield "Not used", f"{listing(backtest.unused, 10)}: {why}."
