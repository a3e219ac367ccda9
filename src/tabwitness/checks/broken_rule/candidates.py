"""What a delivery's sample suggests as rules, less what may be true of its period alone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tabwitness.checks.broken_rule.formulas import sentence_of, sql_of
from tabwitness.checks.broken_rule.probes import with_columns
from tabwitness.checks.inconsistent_columns.arithmetic import find_relations
from tabwitness.checks.inconsistent_columns.dependencies.search import find_dependencies
from tabwitness.checks.inconsistent_columns.near_keys import find_key
from tabwitness.checks.inconsistent_columns.relations import (
    DatePart,
    Order,
    Product,
    Relation,
    Sum,
    part_of,
)
from tabwitness.checks.mixed_formats.shapes import shapes_of
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.screening.view import Column, View
from tabwitness.errors import InputError
from tabwitness.passports.rules import LONGEST_RULE, Rule, name_for
from tabwitness.phrasing import listing, quoted
from tabwitness.scan.typed import finite

# A list of values is closed if it is short, and none is so rare that another may have been missed.
_MOST_VALUES, _LEAST_ROWS, _LEAST_SHARE = 8, 10, 0.01
_LONGEST_VALUE = 40
# Each value must occur in each of so many periods of time. Otherwise values come and go.
_PERIODS = 5
# A new category in up to this share of the rows is growth, and no fault.
_NEW_CATEGORY = 0.02
# In fewer rows no customer may have ordered twice, and so each seems to have one address.
_FEWEST_DEPENDENT_ROWS = 300
_CALENDAR = re.compile(
    r"(?i)(?<![a-z0-9])(?:(?:19|20)[0-9]{2,}|(?:q|w|wk|week) ?[0-9]+|spring|summer|autumn|fall"
    r"|winter|(?:jan|feb)(?:r?uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|(?:sept?|oct|nov|dec)(?:[eo]m?ber)?)(?![a-z0-9])"
)
_WORDS = {Order: "order", Sum: "sum", Product: "product", DatePart: "calendar"}


class Candidate(NamedTuple):
    rule: Rule
    # It holds by its nature, as a sum does. Otherwise it may have exceptions that were not seen.
    is_law: bool


def candidates_of(dataset: Dataset) -> Iterator[Candidate]:
    """The firmest of each kind first. Of those that share a name, the first that holds is meant."""
    view = dataset.screening.view
    key = None if view.passport.key else find_key(view)
    if key and key.name not in (view.passport.group, view.passport.entity):
        yield Candidate(_rule("key", [key.name], kind="key"), True)
    yield from _relations(view)
    if view.rows >= _FEWEST_DEPENDENT_ROWS:
        yield from _dependencies(view)
    yield from _closed_lists(dataset)
    yield from _shapes(view)


def _rule(word: str, columns: list[str], **parts: Any) -> Rule:
    return Rule(name=name_for(word, *sorted(columns)), columns=columns, learnt=True, **parts)


def _relations(view: View) -> Iterator[Candidate]:
    for relation in (found for found in find_relations(view) if _lasts(found, view)):
        names = [operand.name for operand in relation.operands]
        is_law = relation.named if isinstance(relation, Order) else True
        for sql in (sql for sql in sql_of(relation) if len(sql) <= LONGEST_RULE):
            rule = _rule(_WORDS[type(relation)], names, sql=sql, description=sentence_of(relation))
            with suppress(InputError):  # it is past the limits of a rule
                yield Candidate(with_columns(rule, view), is_law)


def _lasts(relation: Relation, view: View) -> bool:
    """An age at the day of export, an offset or an exchange rate is another next month."""
    spellings = {operand.spelling for operand in relation.operands}
    if isinstance(relation, Order):
        is_clock = relation.operands[0].kind == "time"  # which starts again at midnight
        return not is_clock and len(spellings) == 1
    if spellings != {None}:
        return False
    if isinstance(relation, DatePart) and relation.part == "day":  # or a count of the days so far
        return bool(np.ptp(finite(part_of(relation.operands[1].read(view.batch), "month"))))
    if isinstance(relation, Sum) and relation.unit:
        return len(relation.operands) == 3
    if isinstance(relation, Sum):
        return not relation.constant or relation.is_shares
    return isinstance(relation, DatePart) or len(relation.operands) > 2


def _dependencies(view: View) -> Iterator[Candidate]:
    """An id's label or attribute. Of two columns that name each other, one direction is enough."""
    found = [
        dependency
        for dependency in find_dependencies(view)
        if dependency.kind in ("label", "attribute")
        and (dependency.keyed or view.by_index[dependency.determinant].format.type == "string")
    ]
    for dependency in sorted(found, key=lambda found: (found.kind != "label", not found.keyed)):
        names = [view.by_index[index].name for index in dependency.pair]
        yield Candidate(_rule("dependency", names, kind="dependency"), False)


def _closed_lists(dataset: Dataset) -> Iterator[Candidate]:
    view = dataset.screening.view
    clock, order = dataset.screening.plan.clock, np.arange(view.batch.rows)
    if clock:
        order = np.argsort(clock.read(view.batch.columns), kind="stable")
    for column in filter(_is_short_list, view.columns):
        cells = view.batch.columns[column.index]
        values = sorted(cells.drop_nulls().unique())
        periods = (cells.gather(rows).drop_nulls() for rows in np.array_split(order, _PERIODS))
        if values[1:] and all(period.n_unique() == len(values) for period in periods):
            sentence = f"{column.name} is one of {listing(map(quoted, values), _MOST_VALUES)}"
            parts = {"values": values, "description": sentence, "mostly": 1 - _NEW_CATEGORY}
            yield Candidate(_rule("values", [column.name], kind="values", **parts), False)


def _is_short_list(column: Column) -> bool:
    levels, limits = column.survey.levels, column.declared.constraints
    if column.format.type != "string" or not levels or (limits and limits.enum):
        return False
    return (
        len(levels) <= _MOST_VALUES
        and min(levels.values()) >= max(_LEAST_ROWS, _LEAST_SHARE * levels.total())
        and not any(len(value) > _LONGEST_VALUE or _CALENDAR.search(value) for value in levels)
    )


def _shapes(view: View) -> Iterator[Candidate]:
    for shape in shapes_of(view):
        column, pattern = view.by_index[shape.column], shape.pattern
        if column.format.type != "string":
            continue
        if shape.kind == "code":  # a serial number grows a digit
            pattern = re.sub(r"(?<=\[0-9\]\{)([0-9]+)\}", r"\1,}", pattern)
        masked = re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "A", shape.example))
        like = "an email address" if shape.kind == "email" else f"written like {masked}"
        parts = {"pattern": pattern, "description": f"{column.name} is {like}"}
        yield Candidate(_rule("shape", [column.name], kind="pattern", **parts), False)
