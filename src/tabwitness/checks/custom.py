"""A user's own checks, whose findings are held to the same form as the built-in ones."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from tabwitness.checks.catalog import CHECKS
from tabwitness.checks.check import Check
from tabwitness.checks.context import AuditContext
from tabwitness.errors import InputError
from tabwitness.findings import Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import plain, quoted, suggestion
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.wrong_cells import ListedRows
from tabwitness.stats.arrays import Ints


def with_custom(custom: Check | Iterable[Check]) -> tuple[Check, ...]:
    """These and the built-in checks. They come first, so that a short report does not cut them."""
    checks: list[Check] = []
    for check in custom if isinstance(custom, Iterable) else [custom]:
        if not isinstance(check, Check) or not callable(check.find):
            raise InputError("Give each of your checks as tabwitness.Check('its-name', function).")
        if not isinstance(check.name, str) or not re.fullmatch(r"[\w-]+", check.name):
            raise InputError("A check's name is letters, digits, hyphens and underscores.")
        # A crash of the honest score is listed among the checks, as "ladder".
        if check.name in ("ladder", *(other.name for other in (*CHECKS, *checks))):
            raise InputError(f"There is a check called {check.name} already. Choose another name.")
        checks.append(replace(check, find=partial(_find, check)))
    return (*checks, *CHECKS)


def _find(check: Check, table: AuditContext) -> Iterator[Finding]:
    try:
        found = check.find(table) or ()
        for finding in [found] if isinstance(found, Finding) else found:
            yield from _conformed(finding, check.name, table)
    except InputError as error:  # from a built-in check it would end the audit
        raise RuntimeError(str(error)) from error


def _conformed(finding: Finding, name: str, table: AuditContext) -> Iterator[Finding]:
    """A redacted finding shows its name, columns and rows, so these must be what they claim."""
    if not isinstance(finding, Finding):
        raise TypeError(f"It yielded a {type(finding).__name__}, and not a Finding.")
    if finding.check != name:
        raise ValueError(f"Its findings must be named {quoted(name)}, as it is.")
    if finding.level not in list(Level):
        raise ValueError(f"A finding's level is one of {', '.join(Level)}.")
    columns = _several(finding.columns)
    for column in columns:
        if column not in table.by_name:
            hint = suggestion(column, table.by_name)
            raise ValueError(f"The table has no column {quoted(column)}. {hint}")
    rows = _row_numbers(finding.rows, table)
    places = tuple(table.by_name[column].screened.index for column in columns) or (None,)
    # An empty tuple is the default: a finding that is about no row in particular.
    if len(rows) or isinstance(finding.rows, tuple | None):
        yield replace(
            finding,
            level=Level(finding.level),
            headline=str(finding.headline),
            columns=columns,
            advice=str(finding.advice),
            price=str(finding.price),
            count=int(finding.count) or len(rows),
            value=_as_json(finding.value),
            evidence=_several(finding.evidence),
            rows=tuple(rows[:EXAMPLE_ROWS].tolist()),
            exhibit=Exhibit(locator=ListedRows(rows - 1, places) if len(rows) else None),
        )


def _several(texts: str | Iterable[object] | None) -> tuple[str, ...]:
    if texts is None:
        return ()
    return (texts,) if isinstance(texts, str) else tuple(map(str, texts))


def _as_json(value: object) -> float | str | None:
    if isinstance(value, Real) and math.isfinite(value):
        return plain(float(value))
    return None if value is None else str(value)


def _row_numbers(rows: Any, table: AuditContext) -> Ints:
    # An expression may hold a mean or a window, so it is not worked out batch by batch.
    if isinstance(rows, pl.Expr):
        rows = table.to_polars().select(rows).to_series()
    given, height = pl.Series(rows), table.rows
    if given.dtype == pl.Boolean and len(given) == height:
        return np.flatnonzero(given.fill_null(False).to_numpy()) + 1
    numbers = np.unique(given.to_numpy())
    if len(numbers) and not (
        numbers.dtype.kind in "iu" and 1 <= numbers[0] <= numbers[-1] <= height
    ):
        raise ValueError(
            f"A finding's rows are numbers from 1 to {height:,}, or a Boolean for each row."
        )
    return numbers.astype(np.int64)
