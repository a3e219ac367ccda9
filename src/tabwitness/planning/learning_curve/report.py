"""A learning curve in words and as a plot."""

from collections.abc import Iterator, Sequence

from tabwitness.phrasing import counted, estimate_text, number
from tabwitness.planning.learning_curve.curve import Metric, Point
from tabwitness.planning.learning_curve.result import LearningCurve, Need
from tabwitness.report.blocks import (
    Axis,
    Block,
    Document,
    Facts,
    Paragraph,
    Plot,
    Plots,
    Section,
    Series,
    Style,
    Table,
)
from tabwitness.results.sections import (
    notices_section,
)
from tabwitness.stats.resampling import Estimate

NAMES = {"error-rate": "error rate", "brier": "Brier score", "rmse": "RMSE"}


def error_text(metric: Metric, error: Estimate | float) -> str:
    share = metric == "error-rate"
    if isinstance(error, Estimate):
        return estimate_text(error, share=share)
    return f"{number(100 * error)}%" if share else number(error)


def series_of(label: str, points: Sequence[Point], style: Style) -> Series:
    return Series.of(label, [at.rows for at in points], [at.error for at in points], style)


def describe_forecast(result: LearningCurve) -> Document:
    summary = f"{NAMES[result.metric]} in predicting {result.target}, {counted(result.rows, 'row')}"
    sections = [
        Section("Forecast error with more rows", list(_outlook(result)), True, terminal_blocks=3),
        notices_section(result.notices),
        Section("What was measured", [_table(result, result.points), Paragraph(_METHOD, True)]),
    ]
    need = result.needed
    verdict = _need(result, need) if need else _gain(result)
    return Document("plan", result.name, summary, verdict, result.level, sections)


_METHOD = (
    "Each size was scored on rows that the model had not seen. The forecast is for the reference "
    "model (small gradient-boosted trees) and for more rows from the same distribution. A better "
    "model or new features could reach a lower error."
)


def _about(rows: int) -> str:
    return f"{round(rows, 2 - len(str(rows))):,}"


def _gain(result: LearningCurve) -> str:
    name, last = NAMES[result.metric], result.forecasts[-1]
    if result.now is None:
        return (
            f"At {last.rows:,} rows the {name} would be {error_text(result.metric, last.error)}. "
            "The table has more rows, but the curve was measured on a sample and cannot be "
            "extrapolated further."
        )
    return (
        f"From {result.rows:,} rows to {result.forecasts[0].rows:,}, the {name} would go from "
        f"{error_text(result.metric, result.now.error)} to "
        f"{error_text(result.metric, result.forecasts[0].error)}."
    )


def _need(result: LearningCurve, need: Need) -> str:
    goal = f"{'A' if result.metric == 'brier' else 'An'} {NAMES[result.metric]} of "
    goal += error_text(result.metric, need.error)
    floor = f"the curve levels off at {error_text(result.metric, result.floor)}"
    if need.low is None:
        return f"{goal} is out of reach by adding rows: {floor}."
    least = f"It would need at least {_about(need.low)} rows."
    if need.low <= result.rows:
        least = "The estimate is too noisy to rule out that these rows already reach it."
    if need.outlook == "unlikely":
        return f"{goal} is probably out of reach: {floor}. {least}"
    if need.rows is None:
        return (
            f"{goal} probably needs more than {result.horizon:,} rows, which is as far as this "
            f"curve can be extrapolated. {least}"
        )
    high = _about(need.high) if need.high else f"more than {result.horizon:,}"
    rows = f"about {_about(need.rows)} rows (95% CI {_about(need.low)} to {high})"
    rows += f", and the table has {result.rows:,}."
    if need.outlook == "within-reach":
        caveat = " It may never be reached." if need.error <= result.floor.high else ""
        return f"{goal} needs {rows}{caveat}"
    surely = "already" if need.outlook == "reached" else "probably"
    return f"{goal} is {surely} reached: it needs {rows}"


def _table(result: LearningCurve, points: Sequence[Point]) -> Table:
    rows = [[f"{point.rows:,}", error_text(result.metric, point.error)] for point in points]
    return Table(["training rows", f"{NAMES[result.metric]} (95% CI)"], rows, frozenset({0}))


def _outlook(result: LearningCurve) -> Iterator[Block]:
    law, metric, exponent = result.law, result.metric, result.exponent
    yield Plots([_plot(result)])
    yield _table(result, [*filter(None, [result.now]), *result.forecasts])
    formula = (
        f"{error_text(metric, law.floor)} + {error_text(metric, law.error - law.floor)} × "
        f"(rows / {law.rows:,.0f})^-{number(law.exponent, 2)}"
    )
    yield Facts(
        [
            ("Power law", formula),
            ("Error floor", error_text(metric, result.floor)),
            ("Exponent", estimate_text(exponent)),
            ("Baseline", error_text(metric, result.baseline)),
            ("Measured", f"up to {law.rows:,.0f} training rows, tested on {result.held_out}"),
        ]
    )


def _plot(result: LearningCurve) -> Plot:
    ends = [result.band[0].rows, result.horizon]
    series = [
        series_of("power law", result.band, "line"),
        series_of("measured", result.points, "points"),
    ]
    if result.needed:
        series.append(Series("target", ends, [result.needed.error] * 2, "guide"))
    return Plot(
        series,
        Axis("training rows", log=True),
        Axis(NAMES[result.metric], percent=result.metric == "error-rate"),
        "The learning curve and its forecast, with 95% confidence intervals",
    )
