"""Codes, caps and bounds that the passport declares."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time

import numpy as np
import polars as pl

from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column, View
from tabwitness.errors import InputError
from tabwitness.io.types.cells import TextCells
from tabwitness.levels import Level
from tabwitness.passports.declarations import moment_of
from tabwitness.phrasing import listing, literal, plain, quoted
from tabwitness.scan.plan import Watch
from tabwitness.scan.typed import as_floats

_ABSOLUTE_ZERO = {
    "K": 0.0, "kelvin": 0.0, "°C": -273.15, "degC": -273.15, "celsius": -273.15,
    "°F": -459.67, "degF": -459.67, "fahrenheit": -459.67,
}  # fmt: skip
LEARNT_CODE = "The baseline's deliveries proved that it means missing."
_EPOCH = datetime(1970, 1, 1)
_END_OF_TIME = (datetime.max - _EPOCH).total_seconds()


def value_of(text: str, column: Column) -> float | None:
    """A declared text as the column would read it, in the units of `column.body`."""
    if not column.is_numeric and not column.is_temporal:
        return None
    # A number is first read as a command line gives it, whatever the column's decimal mark.
    kind = "number" if column.is_numeric else column.format.type
    decimal = column.format.decimal if "," in text else "."
    format = replace(column.format, type=kind, decimal=decimal)
    value = float(as_floats(TextCells(pl.Series([text]), ()).convert(format).values)[0])
    return value if math.isfinite(value) else None


def suspect_declared(view: View) -> Iterator[Suspect]:
    for column in view.columns:
        seen = set()
        told = [*column.declared.declared_missing, *view.passport.table_missing]
        for text in [*told, *view.passport.learnt_codes(column.declared)]:
            value = value_of(text, column)
            if (key := text if value is None else value) in seen:
                continue
            seen.add(key)
            meant = text in (column.declared.not_applicable or [])
            reason = (
                f"The passport declares that it means {'not applicable' if meant else 'missing'}."
            )
            if text not in told:
                reason = LEARNT_CODE
            code = Suspect.of_value("missing-code", Level.NOTE, column.index, key, reason)
            if column.format.type == "datetime" and value is not None and ":" not in text:
                code = replace(code, watch=whole_day(value))
            yield replace(code, declared=True, value=text if column.is_temporal else code.value)
        for cap in (column.declared.caps or []) if column.is_numeric else []:
            reason = "The passport declares this limit."
            limit = Suspect.of_value("capped", Level.NOTE, column.index, cap, reason)
            yield replace(limit, declared=True)


def forbids(column: Column, value: float) -> bool:
    """Whether the number breaks the column's declared bounds, unit or allowed values."""
    limits = column.declared.constraints
    allowed = not_allowed(column, limits.enum, set()) if limits and limits.enum else ()
    rules = [*beyond_bounds(column), *allowed]
    return any(rule.watch.among(np.array([value]))[0] for rule in rules)


def whole_day(start: float) -> Watch:
    """In the year 9999 a float cannot tell the day's last microsecond from the midnight after."""
    end = start + 86400
    return Watch(start, end if end >= _END_OF_TIME else float(np.nextafter(end, start)))


def beyond_bounds(column: Column) -> Iterator[Suspect]:
    if not len(column.body):
        return
    limits, unit = column.declared.constraints, column.declared.unit or ""
    low, high = (limits.minimum, limits.maximum) if limits else (None, None)
    bounds = [(-1, low, f"The passport declares a minimum of {low}.")]
    zero = _ABSOLUTE_ZERO.get(unit, _ABSOLUTE_ZERO.get(unit.lower()))
    if low is None and zero is not None and column.is_numeric:
        bounds = [(-1, zero, f"The declared unit is {unit}, and absolute zero is {plain(zero)}.")]
    for side, bound, reason in [*bounds, (1, high, f"The passport declares a maximum of {high}.")]:
        if bound is None:
            continue
        edge = float(np.nextafter(_bound_value(bound, column, side), side * math.inf))
        watch = Watch(edge, math.inf) if side > 0 else Watch(-math.inf, edge)
        yield Suspect(
            "impossible-value", Level.ERROR, column.index, watch, (reason,), declared=True
        )


def _bound_value(bound: float | str, column: Column, side: int) -> float:
    text = str(bound)
    if column.format.type in ("date", "datetime"):
        moment = moment_of(text)
        if side > 0 and len(text) <= 10:  # a last day includes its hours
            moment = datetime.combine(moment, time.max)
        return (moment - _EPOCH).total_seconds()
    if (value := value_of(text, column)) is None:
        raise InputError(
            f"The bound {quoted(text)} of {quoted(column.name)} is not a {column.format.type}. "
            "Declare it again."
        )
    return value


def not_allowed(
    column: Column, allowed: list[bool | float | str], coded: set[float | str | None]
) -> Iterator[Suspect]:
    reasons = (f"The passport allows only {listing(map(literal, allowed), 6)}.",)
    if column.format.type == "string":
        fine = frozenset(map(str, allowed)) | {code for code in coded if isinstance(code, str)}
        watch = Watch(texts=fine, inverted=True)
    elif column.is_numeric:
        values = (value_of(str(text), column) for text in allowed)
        watch = Watch(allowed=frozenset(value for value in values if value is not None))
    else:
        return
    yield Suspect("impossible-value", Level.ERROR, column.index, watch, reasons, declared=True)
