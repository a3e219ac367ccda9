"""A column that is the target under other names, in other bins or on another scale."""

from collections.abc import Iterator

import numpy as np

from tabwitness.checks.honest_score.problem import Study
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.scan.hashing import MISSING_HASH, hash_cells
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, labels_of, run_starts

# Only columns that predict this well alone can be recodings, and the rest are not examined.
_SKILL = 0.4
_ROWS_PER_LEVEL = 5
# Two real groups have space between them. A threshold cuts where values are as dense as any.
_WIDEST_CUT = 8
_FEWEST_FOR_A_CUT = 100
_STATUS_LEVELS = 12
# A few labels corrected later must not hide a copy. A good honest test errs more often than this.
_MISTYPED, _GAIN = 0.005, 30


def find_recodings(study: Study, gone: set[str]) -> Iterator[Leak]:
    # Ids given out group by group line up with the target, but are no recoding of it.
    named = {*study.dataset.id_columns, *study.dataset.entity_columns}
    for name, skill in study.skill_alone.items():
        if skill >= _SKILL and name not in gone and name not in named:
            hashes = hash_cells(study.cells[name])[study.rows]
            rows = study.rows[hashes != MISSING_HASH]
            if len(rows) < len(study.rows) / 2:
                continue
            levels, level = labels_of(hashes[hashes != MISSING_HASH]), Level.ERROR
            how, wrong = _how(study, name, rows, levels), 0
            if not how and (exceptions := _settles(study, rows, levels)) is not None:
                wrong, level = exceptions, Level.WARNING
                but = f", except in {counted(wrong, 'row')}" if wrong else ""
                how = f"{name} determines {study.name}{but}."
            if how:
                opening = "Target leakage" if level is Level.ERROR else "Probable target leakage"
                yield Leak.holding(
                    level, (name,), f"{opening}: {how}", len(rows) - wrong, len(rows)
                )


def _settles(study: Study, rows: Ints, levels: Ints) -> int | None:
    """The few rows that break the rule, if the column's value all but settles the class.

    Such as a status with several ways to leave. One pure level may be honest, but hardly all.
    """
    count = int(levels.max()) + 1
    if (
        study.target.kind == "regression"
        or len(rows) < 2 * _FEWEST_FOR_A_CUT
        or not 2 <= count <= _STATUS_LEVELS
    ):
        return None
    table = np.zeros((count, len(study.target.classes)), np.int64)
    np.add.at(table, (levels, study.target.values[rows].astype(np.int64)), 1)
    wrong = len(rows) - int(table.max(axis=1).sum())
    by_guessing = len(rows) - int(table.sum(axis=0).max())
    return wrong if wrong <= min(_MISTYPED * len(rows), by_guessing / _GAIN) else None


def _how(study: Study, name: str, rows: Ints, levels: Ints) -> str | None:
    y, count = study.target.values[rows], int(levels.max()) + 1
    column = study.dataset.by_name[name].screened
    x = as_floats(study.cells[name])[rows] if column.is_numeric else None
    populous = 2 <= count <= len(rows) / _ROWS_PER_LEVEL
    classes = labels_of(y)
    if study.target.kind == "regression" and x is not None and count > 10 and _is_monotone(x, y):
        return (
            f"{name} is {study.name} on another scale, since both put the rows in the same order."
        )
    if populous and count == classes.max() + 1 == len(np.unique(levels * count + classes)):
        return f"{name} is {study.name} under other labels, since their values match one to one."
    if study.target.kind != "regression":
        if x is not None and count > 2 * len(study.target.classes) and _is_cut(x, classes):
            return f"{study.name} is {name} cut at fixed thresholds."
        return None
    return f"{name} is {study.name} cut into bands." if populous and _is_cut(y, levels) else None


def _is_monotone(x: Floats, y: Floats) -> bool:
    return any((np.diff((sign * y)[np.lexsort((sign * y, x))]) >= 0).all() for sign in (1, -1))


def _is_cut(values: Floats, bands: Ints) -> bool:
    """Whether each band is one unbroken range of `values`, and the ranges touch."""
    order = np.lexsort((bands, values))
    values, starts = values[order], run_starts(bands[order])[1:]
    if len(values) < _FEWEST_FOR_A_CUT or len(starts) != bands.max() or not len(starts):
        return False
    if (values[starts] == values[starts - 1]).any():
        return False
    distinct = np.unique(values)
    gaps = np.diff(distinct)
    tight = 0
    for at in np.searchsorted(distinct, values[starts]) - 1:
        usual = np.median(np.delete(gaps, at)[max(0, at - 8) : at + 8]) if len(gaps) > 1 else 0
        tight += gaps[at] <= min(_WIDEST_CUT * usual, 0.25 * values.std())
    return bool(2 * tight > len(starts))  # an outer cut may fall where values are sparse
