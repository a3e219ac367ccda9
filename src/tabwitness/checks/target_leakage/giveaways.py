"""A column whose mere presence, or a rare non-zero or flag, all but gives the outcome."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from tabwitness.checks.honest_score.problem import Study
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, literal, percent
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Ints, Mask

# "All but": at most 1 exception in 20, and a tenth as many as a guess would make.
_EXCEPTIONS, _GAIN = 0.05, 10
_FEWEST_ROWS = 10
_PURE, _COVERED = 0.98, 0.8
# Columns whose telling rows overlap this much have one cause.
_TOGETHER = 0.95
# A common zero can be honest: a dark room is empty.
_RARE = 0.15
# Surprise is -ln(probability), before allowing for the number of columns.
_SURPRISE = 9


def find_giveaways(study: Study, gone: set[str]) -> Iterator[Leak]:
    outcomes, names = _outcomes(study)
    if not names:
        return
    bar = _SURPRISE + math.log(len(study.inputs) + 1)
    found: list[tuple[Leak, Mask]] = []
    for name in study.inputs:
        if name in gone:
            continue
        for words, side in _sides(study, name):
            if leak := _judge(study, f"{name} {words}", name, side, outcomes, names, bar):
                found.append((leak, side))
                break
    yield from _one_for_each_cause(found)


def _sides(study: Study, name: str) -> Iterator[tuple[str, Mask]]:
    """The rows in which something may have been written later, with the words for them."""
    cells, weights = study.cells[name].gather(study.rows), study.weights[study.rows]
    filled = cells.is_not_null().to_numpy()
    yield "has a value", filled
    yield "is missing", ~filled
    if cells.dtype.is_numeric() or study.dataset.by_name[name].type == "boolean":
        raised = as_floats(cells) != 0
        if np.average(raised, weights=weights) <= _RARE:
            yield "is not zero" if cells.dtype.is_numeric() else "is true", filled & raised
    elif cells.dtype == pl.String and cells.drop_nulls().n_unique() == 2:  # a flag, such as Y or N
        for value in cells.drop_nulls().unique().sort():
            raised = cells.eq_missing(value).to_numpy()
            if np.average(raised | ~filled, weights=weights) <= _RARE:
                yield f"is {literal(value)}", raised


def _one_for_each_cause(found: list[tuple[Leak, Mask]]) -> Iterator[Leak]:
    """The year, month and day of a death are filled on the same rows, and are one leak."""
    while found:
        (leak, rows), *others = found
        found = []
        same_cause: list[str] = []
        for other, theirs in others:
            alike = np.sum(rows & theirs) >= _TOGETHER * np.sum(rows | theirs)
            if alike and leak.level is other.level is Level.WARNING:
                same_cause += other.columns
            else:
                found.append((other, theirs))
        also = f" The same holds for {listing(same_cause)}." if same_cause else ""
        yield replace(leak, columns=(*leak.columns, *same_cause), headline=leak.headline + also)


def _outcomes(study: Study) -> tuple[Ints, list[str]]:
    """A quantity that is often zero, such as a refund, has two outcomes as well."""
    values = study.target.values[study.rows]
    if study.target.kind != "regression":
        return values.astype(np.int64), list(study.target.classes)
    often = 0.2 <= np.mean(values == 0) < 1
    return (values != 0).astype(np.int64), [literal(0), "not zero"] if often else []


def _judge(
    study: Study, subject: str, name: str, side: Mask, outcomes: Ints, names: list[str], bar: float
) -> Leak | None:
    rows = int(side.sum())
    if not _FEWEST_ROWS <= rows <= len(side) - _FEWEST_ROWS:
        return None
    weights = study.weights[study.rows]
    totals = np.bincount(outcomes[side], weights[side])
    given = int(totals.argmax())
    purity, usual = totals[given] / totals.sum(), np.average(outcomes == given, weights=weights)
    elsewhere = np.average(outcomes[~side] == given, weights=weights[~side])
    if 1 - purity > min(_EXCEPTIONS, (1 - usual) / _GAIN, (1 - elsewhere) / _GAIN):
        return None
    # Nearly every row is of a very common class anyway, so only the other side could tell much.
    surprise = rows * purity * math.log(purity / usual)
    if usual > 0.9 or surprise < bar:
        return None
    count, rest = round(float(weights[side].sum())), round(float(weights[~side].sum()))
    about = "" if study.dataset.count.study.whole else "about "
    headline = (
        f"where {subject}, {study.name} is {names[given]} in {percent(purity)} of {about}"
        f"{counted(count, 'row')}, against {percent(elsewhere)} elsewhere."
    )
    parts = (
        (f"{subject}: {names[given]}", round(purity * count), True),
        (f"{subject}: other", count - round(purity * count), True),
        (f"elsewhere: {names[given]}", round(elsewhere * rest), False),
        ("elsewhere: other", rest - round(elsewhere * rest), False),
    )
    # With many classes, a trait that only one of them has is to be expected.
    # So is a trait that marks a part of one class, and has exceptions: a group at high risk.
    covered = totals[given] / weights[outcomes == given].sum()
    sure = len(names) <= 3 and (purity >= _PURE or covered >= _COVERED)
    # And so is a small group that lacks a rare class, which is only just significant.
    sure = sure and (usual <= 0.5 or surprise >= 2 * bar)
    level = Level.WARNING if sure else Level.QUESTION
    return Leak(
        level,
        (name,),
        f"{'Probable' if sure else 'Possible'} target leakage: {headline}",
        ("A column like this is usually recorded after the outcome.",),
        count,
        parts,
    )
