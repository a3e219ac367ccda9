"""The chance of catching a rare class, in words and a plot."""

import math
from collections.abc import Iterator

import numpy as np

from tabwitness.phrasing import counted, number
from tabwitness.planning.holdout_size.report import exact_percent
from tabwitness.planning.rare_class.result import RareClass
from tabwitness.report.blocks import Axis, Document, Facts, Plot, Plots, Section, Series
from tabwitness.stats.rarity import Rarity


def describe_rare_class(result: RareClass) -> Document:
    summary = f"{number(100 * result.share)}% of "
    summary += counted(result.population, "row") if result.population else "the rows"
    verdict = (
        f"You need {counted(result.rows_needed, 'random row')} to include at least "
        f"{result.at_least:,} of the class with a probability of {exact_percent(result.chance)}."
    )
    if sample := result.sample:
        held = "none" if result.at_least == 1 else f"fewer than {result.at_least:,}"
        verdict = (
            f"A random sample of {counted(sample.rows, 'row')} holds {held} of the class "
            f"{_often(sample.chance_of_too_few)} of the time. {verdict}"
        )
    section = Section("The sample", [Facts(list(_facts(result))), Plots([_plot(result)])], True)
    return Document("plan", "rare class", summary, verdict, result.level, [section])


def _facts(result: RareClass) -> Iterator[tuple[str, str]]:
    if sample := result.sample:
        usual = f"{sample.low:,} to {sample.high:,} in 95% of samples"
        yield "Random sample", f"{number(sample.count)} of the class on average; {usual}"
        fewest, most = sample.stratified
        yield (
            "Stratified sample",
            f"exactly {most:,}" if fewest == most else f"{fewest:,} or {most:,}",
        )
    yield (
        "Assumed",
        "rows are sampled independently; if the class occurs in groups, count groups instead",
    )


def _plot(result: RareClass) -> Plot:
    rarity = Rarity(result.share, result.population)
    marked = [result.rows_needed, *([result.sample.rows] if result.sample else [])]
    end = min(1.5 * max(marked), result.population or math.inf)
    sizes = sorted({round(size) for size in np.linspace(1, end, 60).tolist()})

    def probabilities(rows: list[int]) -> list[float]:
        return [rarity.chance_of_fewer(result.at_least, row) for row in rows]

    series = [
        Series("", sizes, probabilities(sizes)),
        Series("accepted", [1, end], [1 - result.chance] * 2, "guide"),
        Series("", marked, probabilities(marked), "points", colour=0),
    ]
    caption = f"Probability of fewer than {counted(result.at_least, 'row')} of the class"
    return Plot(series, Axis("rows drawn", 0), Axis.of_shares("probability"), caption)


def _often(chance: float) -> str:
    return "<0.1%" if chance < 0.001 else ">99.9%" if chance > 0.999 else f"{100 * chance:.1f}%"
