"""`correlate`: are these two columns linked, or do they only share a cause?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tabwitness.checks.reading_findings import reading_notices
from tabwitness.checks.second_reading import other_reading
from tabwitness.correlation.analysis import METHODS, link_columns
from tabwitness.correlation.options import CorrelateOptions
from tabwitness.correlation.partial import Variable
from tabwitness.correlation.result import Correlation
from tabwitness.dataset.columns import listed, read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.partial_scan import Needs
from tabwitness.dataset.roles.dependence import dependence_notices, read_dependence
from tabwitness.dataset.roles.ids import looks_like_an_id
from tabwitness.errors import InputError
from tabwitness.findings import Finding, most_severe_first
from tabwitness.jobs import job, load_table
from tabwitness.levels import Level
from tabwitness.models.classes import classes_in, places_among, positive_last
from tabwitness.models.encoder import level_codes
from tabwitness.models.labels import case_variants, cased_keys, label_keys
from tabwitness.phrasing import counted, listing, quoted, shortened, suggestion
from tabwitness.report.blocks import Axis, Plot
from tabwitness.scan.hashing import fold
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Mask, without_huge

# Each level of the two columns is a term, and more than this is names or free text.
MOST_LEVELS = 50
_FEWEST_ROWS, _MOST_TICKS = 4, 8


@job(CorrelateOptions)
def correlate(table: Any, x: str, y: str, options: CorrelateOptions) -> Correlation:
    """Correlate two columns, unadjusted and controlling for the `given` columns.

    `method` is "pearson", "rank" or "nonlinear", and picks the headline. Only rows that have all
    the columns are used. Raises InputError on bad input.

    >>> import polars as pl
    >>> rows = pl.DataFrame({"x": [1, 2, 3, 11, 12, 13], "y": [7, 9, 8, 1, 3, 2], "z": [*"aaabbb"]})
    >>> result = correlate(rows, "x", "y", given="z")
    >>> round(result.plain["pearson"].r, 2), round(result.r, 2)
    (-0.93, 0.5)
    """
    held = list(dict.fromkeys(listed(options.given)))
    method = {"spearman": "rank"}.get(options.method.lower(), options.method.lower())
    if method not in METHODS:
        raise InputError(f"There is no method {quoted(method)}. {suggestion(method, METHODS)}")
    if method == "nonlinear" and not held:
        raise InputError(
            "--method nonlinear controls for the nonlinear effects of other columns. Pass them "
            "as --given."
        )
    if x == y or {x, y} & set(held):
        raise InputError(f"{quoted(x if x in (y, *held) else y)} is named twice. Give it one role.")
    names = [x, y, *held]
    dataset = load_table(table, options, needs=Needs(names.__contains__))

    def answer(dataset: Dataset) -> Correlation:
        cells = read_columns(dataset, names)
        cells = {name: _usable(dataset, name, cell, name in held) for name, cell in cells.items()}
        known = ~np.any([cell.is_null().to_numpy() for cell in cells.values()], axis=0)
        if known.sum() < _FEWEST_ROWS:
            raise InputError(
                f"Only {counted(int(known.sum()), 'row has', 'rows have')} all of "
                f"{listing(map(quoted, names))}, and a confidence interval needs {_FEWEST_ROWS}."
            )
        cells = {name: cell.filter(known) for name, cell in cells.items()}
        variables, levels = zip(
            *(_variable(name, cell) for name, cell in cells.items()), strict=True
        )
        for variable in variables[:2]:
            if variable.values.min() == variable.values.max() or variable.levels > MOST_LEVELS:
                fault = (
                    f"has over {MOST_LEVELS} categories"
                    if variable.levels > 1
                    else "is constant in these rows"
                )
                raise InputError(f"{quoted(variable.name)} {fault}, so it has no correlation.")
        pair = [name for name in (x, y) if name not in (options.group, *dataset.time_columns)]
        dependence = read_dependence(dataset, pair).take(known)
        first, second, *rest = variables
        fixed = [cells[name] for name in held]
        result = link_columns(dataset.name, first, second, rest, fixed, dependence, method)
        notices = [
            *result.notices,
            *_notices(dataset, known, dict(zip((x, y), levels, strict=False))),
            *reading_notices(dataset, names),
            *dependence_notices(dependence),
        ]
        scatter = _with_named_axes(result.plots[0], dataset, levels[:2])
        return replace(
            result, plots=(scatter, *result.plots[1:]), notices=most_severe_first(notices)
        )

    result = answer(dataset)
    return replace(result, other_reading=other_reading(dataset, result, answer, names))


def _usable(dataset: Dataset, name: str, cells: pl.Series, given: bool) -> pl.Series:
    """Infinities become missing values. A given column that numbers subjects becomes a category."""
    if cells.dtype.is_nested():
        raise InputError(f"{quoted(name)} holds lists or records. Name a column of plain values.")
    if cells.dtype.is_float():
        return pl.Series(without_huge(as_floats(cells)), nan_to_null=True)
    grouping = name in (dataset.passport.group, dataset.passport.entity) or looks_like_an_id(name)
    return cells.cast(pl.String) if given and grouping and cells.dtype.is_integer() else cells


def _variable(name: str, cells: pl.Series) -> tuple[Variable, tuple[str, ...]]:
    """With the levels' names, if there are few. Of two, the one that counts as 1 is last."""
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return Variable(name, as_floats(cells)), ()
    codes = level_codes(fold(cells.cast(pl.String)))
    if (count := int(codes.max()) + 1) > MOST_LEVELS:
        return Variable(name, codes, count), ()
    levels = classes_in(cells)
    if apart := cased_keys(case_variants([cells]), label_keys(levels)):
        levels = classes_in(cells, apart)
    levels = positive_last(levels, None) if len(levels) == 2 else levels
    return Variable(name, places_among(cells, levels)[0], len(levels)), levels


def _notices(
    dataset: Dataset, known: Mask, levels: dict[str, tuple[str, ...]]
) -> Iterator[Finding]:
    if lost := int((~known).sum()):
        text = (
            f"Left out of every figure: {counted(lost, 'row')} with a missing value in one of the "
            "columns."
        )
        yield Finding("gaps", Level.NOTE, text)
    for name, own in levels.items():
        if len(own) == 2:
            yield Finding(
                "coded", Level.NOTE, f"In {name}, {own[1]} counts as 1 and {own[0]} as 0."
            )
        if name in dataset.id_columns:
            yield Finding("id", Level.NOTE, f"{name} is only a row number.")


def _with_named_axes(plot: Plot, dataset: Dataset, levels: Sequence[tuple[str, ...]]) -> Plot:
    """Levels and dates are numbers to the plot, and not to its reader."""

    def named(axis: Axis, own: tuple[str, ...], values: list[float]) -> Axis:
        column = dataset.by_name[axis.title]
        if column.screened.is_temporal:
            places = np.quantile([min(values), max(values)], [0.15, 0.85]).tolist()
            return replace(axis, ticks=[(place, column.measure(place)) for place in places])
        ticks = [(float(at), shortened(level, 14)) for at, level in enumerate(own)]
        ticks = ticks[:: len(own) // _MOST_TICKS + 1]
        return Axis(axis.title, -0.5, len(own) - 0.5, ticks=ticks) if own else axis

    across = named(plot.x, levels[0], [value for series in plot.series for value in series.x])
    up = named(plot.y, levels[1], [value for series in plot.series for value in series.y])
    return replace(plot, x=across, y=up)
