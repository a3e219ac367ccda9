"""Class imbalance: a class too rare for accuracy to mean anything, or for a test set to hold."""

import math
from collections.abc import Iterator

import numpy as np

from tabwitness.checks.check import Check, Gate
from tabwitness.checks.context import AuditContext
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import counted, number, percent
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.stats.arrays import Ints

TEST_SHARE = 0.2
# Rare is under a fifth of an even share: 10% of two classes.
_RARE = 0.2
# With fewer in the test set, recall is known to no better than ±30 points.
_TOO_FEW = 10


def chance_of_none(rows: int, rare: int, drawn: int) -> float:
    """That `drawn` of `rows`, taken at random, hold none of the `rare` ones.

    >>> round(chance_of_none(1000, 20, 100), 3)
    0.119
    """
    if drawn > rows - rare:
        return 0.0
    log = math.lgamma
    return math.exp(
        log(rows - rare + 1) - log(rows - rare - drawn + 1) - log(rows + 1) + log(rows - drawn + 1)
    )


def find_rare_classes(context: AuditContext) -> Iterator[Finding]:
    study = context.study
    target = study.target
    if target.kind == "regression":
        raise NotApplicable("The target is continuous, so it has no classes.")
    counts = _counts(context)
    total, rarest = int(counts.sum()), int(counts.argmin())
    count, drawn = int(counts[rarest]), round(TEST_SHARE * total)
    if count > 1 and count / total >= _RARE / len(counts):
        return
    rare = int(np.sum(counts / total < _RARE / len(counts)))
    none = chance_of_none(total, count, drawn)
    reasons = []
    if none >= 0.001:
        reasons.append(
            f"A random test set of that size has none of them {percent(none)} of the time."
        )
    if rare > 1:
        reasons.append(f"{rare} of the {len(counts)} classes are rare.")
    if count == 1:
        reasons.append("A class with one row cannot be in both the training and the test set.")
    majority = counts.max() / total
    places = context.count.study.rows[target.values == rarest]
    shown = [*np.argsort(-counts, kind="stable")[: min(6, len(counts) - 1)], rarest]
    yield Finding(
        "rare-class",
        Level.WARNING if TEST_SHARE * count < _TOO_FEW else Level.NOTE,
        f"Class imbalance: {study.name} is {target.classes[rarest]} in only "
        f"{counted(count, 'row')} ({percent(count / total)}).",
        (study.name,),
        "Stratify every split, and judge the model by precision and recall, not accuracy.",
        count,
        f"Always predicting {target.classes[int(counts.argmax())]} is right "
        f"{number(100 * majority, 4 if majority > 0.99 else 3)}% of the time, and a "
        f"{percent(TEST_SHARE)} test set would have about {number(TEST_SHARE * count, 2)} of "
        "these rows.",
        Cost("accuracy of doing nothing, plain and balanced", float(majority), 1 / len(counts)),
        evidence=tuple(reasons),
        rows=tuple((places[:EXAMPLE_ROWS] + 1).tolist()),
        exhibit=Exhibit(
            parts=tuple(
                (target.classes[at], int(counts[at]), at == rarest) for at in dict.fromkeys(shown)
            )
        ),
    )


def _counts(context: AuditContext) -> Ints:
    """Of each class over all rows, with its spellings added together."""
    study, column = context.study, context.by_name[context.study.name].screened
    values, tails = study.target.values, column.survey.tails
    raw = context.studied[study.name]
    counts = np.zeros(len(study.target.classes), np.int64)
    for at in range(len(counts)):
        for cell in raw.filter(values == at).unique():
            if tails:
                counts[at] += tails.counts[tails.values == cell].sum()
            else:
                counts[at] += column.levels[str(cell).lower() if isinstance(cell, bool) else cell]
    return counts


RARE_CLASS = Check(
    "rare-class",
    find_rare_classes,
    "No class is rare.",
    redacted="A class is rare (class imbalance)",
    redacted_advice="Judge a model class by class, and not by its accuracy.",
    gate=Gate.TRAIT,
)
