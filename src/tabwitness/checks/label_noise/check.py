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
_BANDS = ("surest 30%", "next 30%", "least sure 40%")


def accuracy_ceiling(wrong: float, rows: float) -> float:
    """What a perfect model scores against labels of which some are wrong.

    >>> round(accuracy_ceiling(26, 240), 3)
    0.892
    """
    return 1 - wrong / rows


def find_label_noise(context: AuditContext) -> Iterator[Finding]:
    study = context.study
    if study.target.kind == "regression":
        raise NotApplicable("The target is a quantity, and has no labels.")
    doubts, run = context.label_doubts, study.run(context.ladder.grouped)
    if doubts is None or run is None or run.skill < _SKILL:
        raise Skipped("The model is too weak here to doubt any label.")
    if not len(doubts.suspects):
        return
    floor, suspects = doubts.floor, len(doubts.suspects)
    ceiling = accuracy_ceiling(floor.value, 1)
    sampled = "" if context.count.study.whole else f" in a sample of {len(study.rows):,}"
    headline = (
        f"The model firmly contradicts {study.name} in {counted(suspects, 'row')}{sampled}, as "
        "overlapping classes would explain."
    )
    price = f"At most {percent(floor.high)} of labels can be wrong at random."
    price *= floor.high <= _USEFUL_BOUND
    if doubts.beyond_overlap:
        headline = (
            f"About {percent(floor.value)} of the labels in {study.name} seem wrong, or decided "
            "by something that no column shows."
        )
        price = (
            f"Even a perfect model would then measure only about {number(100 * ceiling, 2)}% "
            "accuracy."
        )
    bands = [
        Interval(label, estimate.value, estimate.low, estimate.high, percent(estimate.value))
        for label, estimate in zip(_BANDS, doubts.bands, strict=True)
    ]
    caption = "Share of held-out rows that the model gets wrong"
    chart = Intervals(bands, 0, max(interval.high for interval in bands), caption=caption)
    doubted = context.count.study.rows[doubts.suspects]
    target = context.by_name[study.name].screened.index
    yield Finding(
        "label-noise",
        Level.WARNING if doubts.beyond_overlap else Level.NOTE,
        headline,
        (study.name,),
        "Have these rows labelled again, in this order. A hard row is not a wrong label, so "
        "delete none unseen.",
        suspects,
        price,
        Cost("accuracy ceiling", ceiling, 1.0),
        evidence=(
            "Where classes only overlap, errors die away as the model grows surer. Here they "
            + ("stay level." if doubts.beyond_overlap else "do, or are too few to tell."),
        ),
        rows=tuple((doubted[:REVIEW_ROWS] + 1).tolist()),
        exhibit=Exhibit(locator=ListedRows(np.sort(doubted), (target,)), charts=(chart,)),
    )


LABEL_NOISE = Check(
    "label-noise",
    find_label_noise,
    "The model firmly contradicts no label.",
    redacted="A model contradicts some labels",
    redacted_advice="Have those rows labelled again.",
    gate=Gate.TRAIT,
)
