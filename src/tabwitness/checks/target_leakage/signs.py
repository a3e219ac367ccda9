"""Signs that a column was written after the outcome, other than its strength."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from tabwitness.checks.honest_score.problem import Study
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.checks.target_leakage.peeling import is_date
from tabwitness.levels import Level
from tabwitness.models.additive import Term
from tabwitness.phrasing import counted, literal, number, percent
from tabwitness.stats.arrays import Ints, run_starts

# A column that explains less of the variance than this changes no score.
_MATTERS = 0.04
_LATER = 0.9
# A capped measurement has a few rows at its maximum, and a rating has few values.
_CENSORED, _FEWEST_TIMES = 0.25, 20
# The share of a quantity's rows that make up its low end, and its high end.
_END = 0.3
# The share of a class that a value must mark. Any good predictor's extremes mark some of an end.
_OF_A_CLASS, _OF_AN_END = 0.1, 0.35
# A value decides the class if it errs a fiftieth as often as a guess. Honest ones reach a tenth.
_EXCEPTIONS = 0.02
# Surprise is -ln(probability), before allowing for the number of values tried.
_SURPRISE = 9
# In fewer rows, two honest classes may happen not to overlap.
_ROWS_TO_SEPARATE, _FEWEST_IN_A_CLASS = 200, 20
# Kin lie this near to one another, and their first word is in at most this share of the names.
_NEAR, _COMMON_WORD = 2, 0.25


def find_late_dates(study: Study, gone: Collection[str]) -> Iterator[Leak]:
    """A due date is later too, but is known ahead. So a late date must also predict."""
    model, dates = study.additive, [n for n in study.features.places if is_date(study, n)]
    clock = next((name for name in study.dataset.time_columns if name in dates), None)
    for name in dates:
        if clock is None or name == clock or name in gone:
            continue
        lag = model.pair(name, clock, "difference")
        known = lag.values[~np.isnan(lag.values)]
        beyond_clock = model.single(name).explained - model.single(clock).explained
        if (
            len(known)
            and np.mean(known >= 0) >= _LATER
            and max(lag.explained, beyond_clock) >= _MATTERS
        ):
            headline = (
                f"Possible target leakage: {name} predicts {study.name}, and is later than the "
                f"time column, {clock}, in {percent(float(np.mean(known > 0)))} of rows."
            )
            yield Leak(Level.QUESTION, (name,), headline, (), len(known))


def _telling_columns(study: Study, gone: Collection[str]) -> Iterator[tuple[str, Term]]:
    for term in study.additive.terms:
        name = term.columns[0]
        plain = term.form == "column" and not is_date(study, name)
        if plain and term.explained >= _MATTERS and name not in gone:
            yield name, term


def find_follow_up_times(study: Study, gone: Collection[str]) -> Iterator[Leak]:
    """Rows with no event are followed to the end of the study, so their times pile up there."""
    for name, term in _telling_columns(study, gone):
        if not study.cells[name].dtype.is_numeric():
            continue
        values = term.values[~np.isnan(term.values)]
        full = float(np.mean(values == values.max()))
        if values.min() >= 0 and full >= _CENSORED and len(np.unique(values)) >= _FEWEST_TIMES:
            headline = (
                f"Possible target leakage: {name} predicts {study.name}, and is at its maximum in "
                f"{percent(full)} of rows, like a censored follow-up time."
            )
            yield Leak(Level.QUESTION, (name,), headline, (), len(values))


def find_deciding_values(study: Study, gone: Collection[str]) -> Iterator[Leak]:
    """Such as one status among many, which only rows of one class have."""
    rows = study.additive.rows
    classes, outcomes = _classes(study)
    usual = np.bincount(classes) / len(classes)
    for name, term in _telling_columns(study, gone):
        table = np.zeros((term.bins.max() + 1, len(usual)))
        np.add.at(table, (term.bins, classes), 1)
        sizes, given = table.sum(axis=1), table.argmax(axis=1)
        pure = sizes - table.max(axis=1) <= _EXCEPTIONS * sizes * (1 - usual[given])
        covered = table.max(axis=1) / (usual[given] * len(classes))
        pure &= covered >= (_OF_AN_END if study.target.kind == "regression" else _OF_A_CLASS)
        surprise = np.where(pure, -sizes * np.log(usual[given]), 0)
        bar = _SURPRISE + math.log(len(table) * len(study.inputs))
        for at in sorted(np.flatnonzero(surprise >= bar), key=lambda at: -surprise[at]):
            cells = study.cells[name].gather(rows[term.bins == at])
            if outcomes[given[at]] and cells.n_unique() == 1 and not cells.null_count():
                value = str(cells[0]).lower() if isinstance(cells[0], bool) else literal(cells[0])
                headline = (
                    f"Possible target leakage: where {name} is {value}, {study.name} is "
                    f"{outcomes[given[at]]} in {percent(table[at].max() / sizes[at])} of the "
                    f"{counted(len(cells), 'row')} checked."
                )
                yield Leak(Level.QUESTION, (name,), headline, (), len(cells))
                break


def _classes(study: Study) -> tuple[Ints, Sequence[str]]:
    """Each row's class, and their names. A quantity has its two ends, and a nameless middle."""
    values = study.target.values[study.additive.rows]
    if study.target.kind != "regression":
        return values.astype(np.int64), study.target.classes
    low, high = np.quantile(values, [_END, 1 - _END])
    classes = np.select([values <= low, values >= high], [1, 2], 0)
    return classes, ("", f"at most {number(low)}", f"at least {number(high)}")


def separates(study: Study, term: Term) -> bool:
    """Whether each class is one range of the term's values, with no row out of place."""
    known = ~np.isnan(term.values)
    if study.target.kind == "regression" or known.sum() < max(_ROWS_TO_SEPARATE, 0.9 * len(known)):
        return False
    values, classes = term.values[known], study.target.values[study.additive.rows][known]
    order = np.lexsort((classes, values))
    values, starts = values[order], run_starts(classes[order])
    return bool(
        len(starts) == len(study.target.classes)
        and np.diff(starts, append=len(values)).min() >= _FEWEST_IN_A_CLASS
        and (values[starts[1:]] > values[starts[1:] - 1]).all()
    )


def find_kin(study: Study, group: Collection[str], gone: Collection[str]) -> list[str]:
    """Columns that predict, lie beside a leak and start with its word: one system wrote them.

    With a leak on either side of it, such a column need not predict.
    """
    names = list(study.inputs)
    words = [re.split(r"[\W_\d]|(?<=[a-z])(?=[A-Z])", name)[0].lower() for name in names]
    counts = Counter(words)
    telling = {
        n for term in study.additive.terms if term.explained >= _MATTERS for n in term.columns
    }
    places = [at for at, name in enumerate(names) if name in group]
    for at in places:  # it grows, so that kin of kin are found
        if counts[words[at]] <= _COMMON_WORD * len(names):
            places += [
                near
                for near in range(max(at - _NEAR, 0), min(at + _NEAR + 1, len(names)))
                if words[near] == words[at]
                and near not in places
                and (names[near] in telling or {near - 1, near + 1} <= set(places))
                and names[near] not in gone
            ]
    return [names[at] for at in places if names[at] not in group]
