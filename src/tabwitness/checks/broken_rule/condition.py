"""A rule's SQL as a Polars expression over one table, if it makes sense for that table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time

import polars as pl

from tabwitness.checks.broken_rule.floating_point import tolerant
from tabwitness.checks.broken_rule.sql_tokens import (
    COMPARISONS,
    REGEX_MATCHES,
    TYPED_LITERALS,
    Reader,
    Token,
    fault_at,
)
from tabwitness.errors import InputError
from tabwitness.passports.rules import Family
from tabwitness.phrasing import listing, printable, quoted, shortened

POLARS_FAULTS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
# BETWEEN, CASE and NULLIF repeat their operand, so a short rule could unfold into a huge one.
_MOST_STEPS = 1500


@dataclass(frozen=True)
class Condition:
    sql: str  # vetted, and with each of `columns` as c0, c1 and so on
    columns: tuple[str, ...]

    def holds(self, cells: Sequence[pl.Series]) -> pl.Series:
        """True, false or null for each row. `cells` has a series for each of `columns`."""
        return _frame(cells).select(pl.sql_expr(self.sql)).to_series()


def _frame(cells: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({f"c{at}": _without_zone(column) for at, column in enumerate(cells)})


def _without_zone(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return cells


def family_of(dtype: pl.DataType) -> Family:
    """Within a family, a column may change its type and mean the same."""
    families: dict[object, Family] = {
        pl.String: "text", pl.Boolean: "boolean", pl.Date: "date", pl.Datetime: "date",
        pl.Time: "time",
    }  # fmt: skip
    return "number" if dtype.is_numeric() else families.get(dtype.base_type(), "other")


def condition_of(sql: str, dtypes: Mapping[str, pl.DataType]) -> Condition:
    """Raises an InputError that names the place of the fault."""
    reader = Reader(sql, list(dtypes)).read()
    tokens = reader.tokens
    columns = tuple(dict.fromkeys(token.text for token in tokens if token.kind == "column"))
    if not columns:
        raise fault_at(
            sql,
            0,
            "It does not refer to any column. Write a column name in double quotes or "
            "without quotes; single quotes are for text.",
        )
    words = [
        f"c{columns.index(token.text)}" if token.kind == "column" else token.text
        for token in tokens
    ]
    for at, token in enumerate(tokens):
        if token.kind == "text":
            words[at] = _literal(sql, tokens, at, dtypes)
    for first, last in reader.spans:
        if not (first and words[first - 1] == "IN"):
            _parsed(sql, words[first : last + 1], tokens[first].start)
    expression = _parsed(sql, words, 0)
    empty = _frame([pl.Series(dtype=dtypes[name]) for name in columns])
    is_timed = any(dtype.is_temporal() for dtype in empty.dtypes)
    if is_timed or {*words} & {*TYPED_LITERALS} or _type_fault(expression, empty):
        for step in reversed(list(_steps(expression))):
            if cause := _type_fault(step, empty):
                named = [columns[int(name[1:])] for name in dict.fromkeys(step.meta.root_names())]
                starts = (t.start for t in tokens if t.kind == "column" and t.text in named)
                types = listing(f"{quoted(name)} is {family_of(dtypes[name])}" for name in named)
                raise fault_at(sql, next(starts, 0), f"{cause} Column types: {types or 'a value'}.")
    if empty.select(expression).dtypes != [pl.Boolean]:
        raise fault_at(
            sql, 0, "It must be a condition that is true or false for each row, such as price > 0."
        )
    return Condition(f"({' '.join(tolerant(words, reader, empty))})", columns)


def _parsed(sql: str, words: Sequence[str], start: int) -> pl.Expr:
    try:  # without brackets, Polars would take a last word for the result's name
        expression = pl.sql_expr(f"({' '.join(words)})")
    except POLARS_FAULTS as error:
        cause = "" if "unable to parse" in str(error) else f": {cause_of(error)}"
        raise fault_at(
            sql, start, f"The expression that starts here is not valid SQL{cause}."
        ) from None
    if any(count > _MOST_STEPS for count, _ in enumerate(_steps(expression))):
        raise fault_at(
            sql, start, "The expression that starts here is too complex. Split the rule."
        )
    return expression


def _steps(expression: pl.Expr) -> Iterator[pl.Expr]:
    """It and all its parts, each before its own parts."""
    waiting = [expression]
    while waiting:
        yield (step := waiting.pop())
        waiting += step.meta.pop()


def _type_fault(step: pl.Expr, empty: pl.DataFrame) -> str | None:
    try:
        result = empty.select(step).dtypes[0]
        inputs = [empty.select(part).dtypes[0] for part in step.meta.pop()]
    except POLARS_FAULTS as error:
        return f"It cannot be evaluated: {cause_of(error)}."
    # Polars would compare the number with a count of days or microseconds.
    mixed = any(d.is_temporal() for d in inputs) and any(d.is_numeric() for d in inputs)
    if mixed and result == pl.Boolean:
        return "A time is compared with a number. Write '2024-03-31', or INTERVAL '3 days'."
    return None


def cause_of(error: BaseException) -> str:
    first_line = str(error).partition("\n")[0]
    return printable(shortened(re.sub(r" in column '\w+'", "", first_line), 140)).rstrip(". ")


def _literal(sql: str, tokens: Sequence[Token], at: int, dtypes: Mapping[str, pl.DataType]) -> str:
    """A text as it is, or as a date or time if that is what it is compared with."""
    token, before = tokens[at], tokens[at - 1].text if at else ""
    text = token.text[1:-1].replace("''", "'")
    if before in REGEX_MATCHES and (fault := regex_fault(text)):
        raise fault_at(sql, token.start + 1 + fault[0], fault[1])
    leads = any(following.text in COMPARISONS for following in tokens[at + 1 : at + 2])
    others = tokens[at + 1 :] if leads else tokens[:at][::-1]
    nearest = next((dtypes[other.text] for other in others if other.kind == "column"), pl.Null())
    if before in TYPED_LITERALS or not nearest.is_temporal() or not re.match(r"\d+\D", text):
        return token.text
    if at and before not in {*COMPARISONS, "(", ",", "AND", "OR", "NOT", "WHEN"}:
        return token.text
    try:
        if nearest == pl.Time:
            return f"TIME '{time.fromisoformat(text):%H:%M:%S}'"
        moment = datetime.fromisoformat(text)
    except ValueError:
        cause = "Write a date as '2024-03-31' or '2024-03-31T18:00', and a time as '18:00'."
        raise fault_at(sql, token.start, cause) from None
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    if nearest == pl.Date and moment.time() == time():
        return f"DATE '{moment.date()}'"
    return f"TIMESTAMP '{moment}'"


def regex_fault(pattern: str) -> tuple[int, str] | None:
    """The place, from 0, and the cause. Polars' engine takes time in proportion to the text."""
    try:
        pl.Series([""]).str.contains(pattern)
    except POLARS_FAULTS as error:
        if found := re.search(r"^    ( *)\^+.*\nerror: (.*)", str(error), re.MULTILINE):
            return len(found[1]), f"The regular expression is not valid: {found[2]}."
        return 0, f"The regular expression cannot be used: {cause_of(error)}."
    return None


def require_pattern(pattern: str) -> None:
    if fault := regex_fault(pattern):
        raise InputError(f"The pattern is wrong at character {fault[0] + 1}. {fault[1]}")
