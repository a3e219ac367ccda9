"""Peeling: drop the strongest column, refit, and repeat.

Leaks come in redundant groups, so the score holds until the last of them goes, and then falls.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.checks.honest_score.problem import Study
from tabwitness.models.additive import Term
from tabwitness.models.target import METRIC_NAMES
from tabwitness.phrasing import listing, percent

# Of a pair, a column that alone explains this many times more than the other holds the leak.
# The other is its yardstick, as the amount lent is for the amount repaid.
_LOPSIDED, _SOME = 4, 0.1
_MOST_TOLD = 4


@dataclass(frozen=True)
class Peel:
    """One step."""

    term: Term
    columns: tuple[str, ...]  # that it drops
    before: float  # the share of variance that the additive model explains
    after: float


def columns_of(peels: Sequence[Peel]) -> tuple[str, ...]:
    return tuple(name for step in peels for name in step.columns)


def is_date(study: Study, name: str) -> bool:
    return study.dataset.by_name[name].type in ("date", "datetime")


def peel(study: Study, dropped: Collection[str], kept: Collection[str], floor: float) -> list[Peel]:
    """Every term that explains `floor` or more. The `kept` columns stay in the model."""
    model, gone, peels = study.additive, set(dropped), list[Peel]()
    for term in model.terms:
        if term.explained < floor:
            break
        if not gone.isdisjoint(term.columns):
            continue
        if columns := tuple(n for n in _blamed(study, term, kept) if n not in {*kept, *gone}):
            before = peels[-1].after if peels else model.fit(gone)[1]
            gone.update(columns)
            peels.append(Peel(term, columns, before, model.fit(gone)[1]))
    return peels


def _blamed(study: Study, term: Term, kept: Collection[str]) -> tuple[str, ...]:
    if len(term.columns) == 1:
        return term.columns
    if all(is_date(study, name) for name in term.columns):
        return (_in_time_order(term)[1],)
    weak, strong = sorted(map(study.additive.single, term.columns), key=lambda term: term.explained)
    lopsided = strong.explained >= max(_SOME, _LOPSIDED * weak.explained)
    if lopsided and strong.columns[0] not in kept:
        return strong.columns
    # Either may be the leak, and so may whatever else is measured against one of them.
    alike = [
        other.columns
        for other in study.additive.terms
        if 2 * other.explained >= term.explained and set(other.columns) & set(term.columns)
    ]
    return tuple(dict.fromkeys(name for pair in [term.columns, *alike] for name in pair))


def _in_time_order(term: Term) -> tuple[str, ...]:
    return term.columns[::-1] if np.nanmean(term.values) > 0 else term.columns


def describe_term(study: Study, term: Term) -> str:
    if len(term.columns) == 1:
        return term.columns[0]
    if all(is_date(study, name) for name in term.columns):
        return "the time from {} to {}".format(*_in_time_order(term))
    first, second = term.columns
    if term.form == "ratio":
        return f"the ratio of {first} to {second}"
    return f"the difference between {first} and {second}"


def describe_peeling(
    study: Study, peels: Sequence[Peel], dropped: Collection[str]
) -> Iterator[str]:
    """The strongest terms, and the step at which the score falls."""
    for step in peels[:_MOST_TOLD]:
        yield (
            f"By itself, {describe_term(study, step.term)} explains "
            f"{percent(round(step.term.explained, 2))} of the variance of {study.name}."
        )
    if len(peels) > 1:
        drops = [{*dropped, *columns_of(peels[:count])} for count in range(len(peels) + 1)]
        scores = study.additive.scores(drops)
        cliff = int(np.argmin(np.diff(scores)))
        yield (
            f"Dropping them one after another takes a simple model's "
            f"{METRIC_NAMES[study.target.metric]} from {scores[0]:.2f} to "
            f"{', '.join(f'{score:.2f}' for score in scores[1:])}. It falls most at step "
            f"{cliff + 1}, without {listing(peels[cliff].columns)}."
        )
