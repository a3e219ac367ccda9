"""What an augmentation's trial could have missed."""

from collections.abc import Iterator

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import listing, number
from tabwitness.planning.augmentation.label_changes import FEWEST_OF_A_CLASS, MOSTLY, Classes
from tabwitness.planning.augmentation.result import Strength
from tabwitness.planning.learning_curve.curve import Curve

# A model that removes less of the baseline error cannot distinguish the classes.
_LEAST_SKILL = 0.1


def blind_spots(curve: Curve, strengths: list[Strength]) -> Iterator[Finding]:
    """Where a change of labels could have gone unseen."""
    problem = curve.problem
    if curve.points()[-1].error.value > (1 - _LEAST_SKILL) * problem.baseline:
        text = (
            "The model is hardly better than the baseline of a constant prediction, so it could "
            "miss a change of labels. Pass a better estimator."
        )
        yield Finding("no-skill", Level.WARNING, text)
    strange = [
        strength
        for strength in strengths
        if strength.labels == "keeps" and strength.unfamiliar > MOSTLY
    ]
    if strange:
        text = (
            f"At strength {listing(number(tried.strength) for tried in strange)}, most augmented "
            "rows are unlike any real row. They do not resemble another class, but inspect a few "
            "to confirm that their labels still apply."
        )
        yield Finding("unfamiliar", Level.QUESTION, text)
    classes = Classes.of(problem)
    labels = classes.labels[problem.tested]
    small = [
        name for at, name in enumerate(classes.names) if (labels == at).sum() < FEWEST_OF_A_CLASS
    ]
    if small:
        text = (
            f"These classes were not checked, because they have fewer than {FEWEST_OF_A_CLASS} "
            f"test rows: {listing(small)}."
        )
        yield Finding("rare-class", Level.NOTE, text)
