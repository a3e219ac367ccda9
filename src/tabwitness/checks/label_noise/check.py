"""Labels worth a second look, and the ceiling that wrong ones put on accuracy."""

from collections.abc import Iterator

import numpy as np

from tabwitness.checks.check import Check, Gate
from tabwitness.checks.context import AuditContext
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable, Skipped
from tabwitness.levels import Level
from tabwitness.phrasing import counted, number, percent
from tabwitness.report.blocks import Interval, Intervals
from tabwitness.scan.wrong_cells import ListedRows

REVIEW_ROWS = 100
# A model that is little better than guessing has no standing to doubt a label.
_SKILL = 0.3
_USEFUL_BOUND = 0.2
_BANDS = ("most confident 30%", "next 30%", "least confident 40%")


def accuracy_ceiling(wrong: float, rows: float) -> float:
    """What a perfect model scores against labels of which some are wrong.

    >>> round(accuracy_ceiling(26, 240), 3)
    0.892
    """
    return 1 - wrong / rows


def find_label_noise(context: AuditContext) -> Iterator[Finding]:
    study = context.study
    if study.target.kind == "regression":
        raise NotApplicable("The target is continuous, so it has no class labels.")
    doubts, run = context.label_doubts, study.run(context.ladder.grouped)
    if doubts is None or run is None or run.skill < _SKILL:
        raise Skipped("The model is too weak on this table to identify wrong labels.")
    if not len(doubts.suspects):
        return
    floor, suspects = doubts.floor, len(doubts.suspects)
    ceiling = accuracy_ceiling(floor.value, 1)
    sampled = "" if context.count.study.whole else f" in a sample of {len(study.rows):,}"
    headline = (
        f"The model confidently disagrees with {study.name} in {counted(suspects, 'row')}"
        f"{sampled}. Overlap between the classes can explain that."
    )
    advice = "No action is needed. If you spot-check the labels, start with these rows."
    price = ""
    if floor.high <= _USEFUL_BOUND:
        price = f"Random label noise affects at most {percent(floor.high)} of the rows."
    if doubts.beyond_overlap:
        headline = (
            f"About {percent(floor.value)} of the labels in {study.name} seem wrong (label "
            "noise), or depend on something that no column records."
        )
        advice = (
            "Have these rows labelled again, in this order. A row that is hard to predict is not "
            "always mislabelled, so check each before you delete it."
        )
        price = (
            f"Even a perfect model would then score only about {number(100 * ceiling, 2)}% "
            "accuracy."
        )
    bands = [
        Interval(label, estimate.value, estimate.low, estimate.high, percent(estimate.value))
        for label, estimate in zip(_BANDS, doubts.bands, strict=True)
    ]
    caption = "Error rate on held-out rows, by the model's confidence"
    chart = Intervals(bands, 0, max(interval.high for interval in bands), caption=caption)
    doubted = context.count.study.rows[doubts.suspects]
    target = context.by_name[study.name].screened.index
    yield Finding(
        "label-noise",
        Level.WARNING if doubts.beyond_overlap else Level.NOTE,
        headline,
        (study.name,),
        advice,
        suspects,
        price,
        Cost("accuracy ceiling", ceiling, 1.0),
        evidence=(
            "If the classes only overlap, the error rate falls as the model's confidence rises. "
            + (
                "Here it levels off."
                if doubts.beyond_overlap
                else "Here it does, or there are too few errors to judge."
            ),
        ),
        rows=tuple((doubted[:REVIEW_ROWS] + 1).tolist()),
        exhibit=Exhibit(locator=ListedRows(np.sort(doubted), (target,)), charts=(chart,)),
    )


LABEL_NOISE = Check(
    "label-noise",
    find_label_noise,
    "The model does not confidently disagree with any label.",
    redacted="A model confidently disagrees with some labels",
    redacted_advice="Check the labels of those rows.",
    gate=Gate.TRAIT,
)
