"""Which peeled columns are one leak, and whether that is a warning or a question."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from tabwitness.checks.honest_score.problem import Setup, Study
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.checks.target_leakage.peeling import (
    Peel,
    columns_of,
    describe_peeling,
    describe_term,
    peel,
)
from tabwitness.checks.target_leakage.signs import (
    find_deciding_values,
    find_follow_up_times,
    find_kin,
    find_late_dates,
    separates,
)
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing

# The share of variance that a term must explain to be peeled. A quarter is an AUC of about 0.79.
# Honest columns explain more of a quantity. One column can tell only a few of many classes apart.
_STRONG_FOR_TWO, _STRONG, _MANY_CLASSES = 0.25, 0.4, 5
# A warning takes a model of this skill (an AUC of 0.965) that keeps at most this share of it
# without the group, though this many other columns are left, and three for each that went.
_NEAR_PERFECT, _KEPT, _MANY_OTHERS, _OTHERS_EACH = 0.93, 0.7, 10, 3
_FEWEST_ROWS = 200
# After this many leaks, a column half as strong as the first is more likely another than honest.
_MANY_LEAKS = 3
# A group ends at a step that makes the errors this many times larger. Honest columns give a slope.
_CLIFF = 1.14
# Several like terms, or a pair that says more than its parts, need only this share of the strength.
# The model must then keep no more than this share of its skill without the several.
_WEAKER = 0.5
# Without the group the model loses this share of its skill, or some and its errors grow this much.
_LOSS, _SOME_LOSS, _ERRORS = 0.3, 0.04, 2
_MOST_SIGNS = 3


def find_proven_group(
    study: Study, dropped: set[str], kept: set[str], giveaways: Sequence[Leak]
) -> Leak | None:
    """A few columns that give a class away. It takes in the `giveaways`, which have one cause.

    `dropped` are other proven leaks. The `kept` columns are never flagged.
    """
    if study.target.kind == "regression" or len(study.rows) < _FEWEST_ROWS:
        return None
    peels = peel(study, dropped, kept, _STRONG_FOR_TWO)
    return _few_of_many(study, peels, dropped, kept, giveaways) or _separators(
        study, peels, dropped, {name for leak in giveaways for name in leak.columns}
    )


def _strong(study: Study) -> float:
    if study.target.kind == "binary":
        return _STRONG_FOR_TWO
    return _STRONG / max(min(len(study.target.classes), _MANY_CLASSES) - 1, 1)


def _few_of_many(
    study: Study, peels: list[Peel], dropped: set[str], kept: set[str], giveaways: Sequence[Leak]
) -> Leak | None:
    count = next(
        (at for at, peel in enumerate(peels, 1) if peel.after <= _KEPT * peels[0].before), 0
    )
    if count >= _MANY_LEAKS:
        count = max(
            count, sum(2 * peel.term.explained >= peels[0].term.explained for peel in peels)
        )
    peels = peels[:count]
    names = columns_of(peels)
    others = len(study.features.places.keys() - dropped) - len(names)
    if (
        others < max(_MANY_OTHERS, _OTHERS_EACH * len(names))
        or set(names) <= {name for leak in giveaways for name in leak.columns}
        or _skill(study, replace(study.cleaned, dropped=frozenset(dropped)), peels) < _NEAR_PERFECT
    ):
        return None
    signs = [*giveaways, *find_late_dates(study, dropped | kept)]
    names = _joined(names, signs)
    kin = find_kin(study, names, dropped | kept)
    names = (*names, *kin)
    without = study.run(replace(study.cleaned, dropped=frozenset({*dropped, *names})))
    if without is None or without.skill > _KEPT:
        return None
    verb = "predicts" if len(names) == 1 else "predict"
    headline = (
        f"Probable target leakage: {listing(names)} {verb} {study.name} almost perfectly, unlike "
        f"the other {counted(len(study.inputs.keys() - dropped) - len(names), 'column')}."
    )
    reasons = [*describe_peeling(study, peels, dropped), *(leak.headline for leak in signs)]
    if kin:
        reasons.append(f"Neighbouring columns with similar names are included: {listing(kin, 12)}.")
    return Leak(Level.WARNING, names, headline, tuple(reasons), len(study.rows))


def _separators(study: Study, peels: list[Peel], dropped: set[str], named: set[str]) -> Leak | None:
    exact = [
        peel for peel in peels if separates(study, peel.term) and named.isdisjoint(peel.columns)
    ]
    # Where the other columns all but separate them too, the classes are just far apart.
    if not exact or study.additive.fit({*dropped, *columns_of(exact)})[1] >= _NEAR_PERFECT:
        return None
    subject = listing(describe_term(study, peel.term) for peel in exact)
    verb = "separates" if len(exact) == 1 else "each separate"
    headline = (
        f"Probable target leakage: {subject} {verb} the classes of {study.name} perfectly in the "
        f"{counted(len(study.additive.rows), 'row')} checked."
    )
    reasons = tuple(describe_peeling(study, exact, dropped))
    return Leak(Level.WARNING, columns_of(exact), headline, reasons, len(study.rows))


def find_doubtful_group(
    study: Study, setup: Setup, kept: set[str], giveaways: Sequence[Leak]
) -> Leak | None:
    """The one question: columns that may be honest, but on which much of the score depends.

    `setup` is without the proven leaks. `giveaways` are those that were too weak for a warning.
    """
    peels = _carriers(study, setup, kept)
    names = columns_of(peels)
    gone = _joined({*setup.dropped, *kept}, giveaways)
    clear = [*sorted(giveaways, key=lambda leak: -leak.count), *find_late_dates(study, gone)]
    signs = [*clear, *find_follow_up_times(study, gone)]
    signs += find_deciding_values(study, _joined(gone, signs))
    # Signs that add little to the score are too common to list, except for the clearest few.
    rest = setup.dropped.union(names)
    loss = study.additive.fit(rest)[1] - study.additive.fit(_joined(rest, signs))[1]
    if loss < _SOME_LOSS or (
        len(signs) > _MOST_SIGNS
        and not _is_fall(*_skills(study, setup, peels, _joined(names, signs)))
    ):
        signs = [leak for leak in signs if leak in clear[:_MOST_SIGNS] or leak.columns[0] in names]
    if not peels and len(signs) <= 1:
        return signs[0] if signs else None
    names = _joined(names, signs)
    verb, pronoun = ("accounts", "Is it") if len(names) == 1 else ("account", "Are they")
    claim = f"{verb} for much of the score" if peels else "show signs of target leakage"
    headline = f"{listing(names)} {claim}. {pronoun} known before {study.name} is?"
    if peels:
        headline += " If not, this is target leakage."
    reasons = (*describe_peeling(study, peels, setup.dropped), *(leak.headline for leak in signs))
    return Leak(Level.QUESTION, names, headline, reasons, len(study.rows))


def _carriers(study: Study, setup: Setup, kept: set[str]) -> list[Peel]:
    """The strongest terms down to a cliff, and on to the next if much is lost there as well."""
    floor = _strong(study)
    peels = peel(study, setup.dropped, kept, floor * _WEAKER)
    columns = len(study.features.places.keys() - setup.dropped)
    group: list[Peel] = []
    for count, last in enumerate(peels, 1):
        several = count >= _MANY_LEAKS or last.term.form != "column"
        strong = last.term.explained >= floor or (several and not group)
        cliff = 1 - last.after >= _CLIFF * (1 - last.before)
        if group:
            falls = last.after <= (1 - _LOSS) * group[-1].after
        else:
            falls = _is_fall(peels[0].before, last.after)
        # Many weak columns leave no cliff, but may leave little of the score.
        spent = not group and count == len(peels) and last.after <= _LOSS * peels[0].before
        if strong and (cliff or spent) and falls and len(columns_of(peels[:count])) < columns:
            group = peels[:count]
    if not group:
        return []
    before, after = _skills(study, setup, group, columns_of(group))
    weak = group[-1].term.form == "column" and group[-1].term.explained < floor
    return group if _is_fall(before, after) and (not weak or after <= _WEAKER * before) else []


def _skills(
    study: Study, setup: Setup, peels: Sequence[Peel], names: Collection[str]
) -> tuple[float, float]:
    """With and without. The additive model sees no interactions, so trees have the last word."""
    before = _skill(study, setup, peels)
    without = study.glance(replace(setup, dropped=setup.dropped.union(names)))
    return before, max(without.skill, 0) if without else before


def _is_fall(before: float, after: float) -> bool:
    loss = before - after
    return loss >= _SOME_LOSS and (loss >= _LOSS * before or 1 - after >= _ERRORS * (1 - before))


def _skill(study: Study, setup: Setup, peels: Sequence[Peel]) -> float:
    """Trees miss the difference of two like columns, and in a wide table see only some columns."""
    run = study.run(setup)
    return max([run.skill if run else 0, *(peel.term.alone.skill for peel in peels)])


def _joined(names: Collection[str], leaks: Sequence[Leak]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*names, *(name for leak in leaks for name in leak.columns)]))
