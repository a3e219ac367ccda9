"""Facts are held against the table before they go into a passport, in memory or on disk."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, time
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from tabwitness.checks.broken_key.declaring import with_foreign_key
from tabwitness.checks.broken_rule.declaring import with_rules
from tabwitness.checks.catalog import ALL_RULES, BY_NAME
from tabwitness.checks.check import Check
from tabwitness.checks.dismissals import has_size, measured
from tabwitness.checks.loading import RULES, load_dataset
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.loading import require_column
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.options import ReadOptions
from tabwitness.io.types.formats import DECLARABLE, NUMERIC
from tabwitness.options import given_in, keywords_of
from tabwitness.passports.base import Cell
from tabwitness.passports.declarations import ROLES, record
from tabwitness.passports.files import first_fault
from tabwitness.passports.model import Resource
from tabwitness.passports.options import Declaration
from tabwitness.phrasing import listing, plain, quoted, suggestion
from tabwitness.scan.running import Progress

_LISTS = {keyword.name for keyword in keywords_of(Declaration) if keyword.default == ()}
# The options that name a cell of the table.
_CELLS = {"missing", "not_applicable", "min", "max", "allowed", "value", "rule", "pattern"}
# These can be dismissed too. A test keeps the list equal to the job's, which lies above this layer.
EXPERIMENT_CHECKS = (
    "sample-ratio", "allocation-change", "concurrent-arms", "contamination", "post-assignment",
    "covariate-balance", "overlap",
)  # fmt: skip


def columns_named(given: Iterable[Any]) -> tuple[str, ...]:
    """From names, a frame's other labels, and lists of them."""
    return tuple(str(name) for names in given for name in _several(names))


def with_facts(
    source: TableSource, columns: Sequence[str], facts: Declaration, progress: Progress | None
) -> tuple[Resource, Dataset]:
    """The passport with `facts` and their reading options, and the table as read with it."""
    said, old = _declaration(given_in(facts, Declaration)), source.passport
    told = record(
        old.table, columns, _typed(said, old.table, columns), given_in(facts, ReadOptions)
    )
    rules = ALL_RULES if has_size(said.dismiss or "") else RULES
    dataset = load_dataset(replace(source, stored=old.with_table(told)), {}, None, progress, rules)
    _require_columns(said, columns, old.table, dataset)
    _require_ordered_bounds(told, columns)
    told = with_rules(told, columns, said, dataset)
    if said.foreign_key is not None:
        told = with_foreign_key(told, columns, said.foreign_key, dataset)
    if said.dismiss == "outlier":
        told = _with_ranges(told, columns, dataset)
    return _with_sizes(told, said, columns, dataset), dataset


def _require_columns(
    said: Declaration, columns: Sequence[str], old: Resource, dataset: Dataset
) -> None:
    names = tuple(dataset.by_name)
    on_record = {*old.fields_by_name(), *(name for key in old.foreign_keys for name in key.fields)}
    for name in columns:
        if not (said.forget and name in on_record):  # it may have gone from the table
            require_column(name, names)
    for option in (*ROLES, "reference"):
        if (name := getattr(said, option)) is not None:
            require_column(name, names, f"--{option}")
    for name in said.key:
        require_column(name, names, "--key")
    if said.reference in columns:
        raise InputError(
            "A column cannot be its own --reference. Pass the trusted column to compare it with."
        )
    for name in columns:
        if name in dataset.by_name:
            require_fit(said, dataset.by_name[name], dataset.rows)


def require_fit(said: Declaration, column: DatasetColumn, rows: int) -> None:
    name, count = quoted(column.name), column.count
    ordered = column.screened.is_numeric or column.screened.is_temporal or column.type == "any"
    if not ordered and given_in(said).keys() & {"min", "max", "cap"}:
        raise InputError(
            f"{name} holds text, so it cannot have a minimum or maximum. Try --allowed, or --type."
        )
    if said.type not in (None, column.type):
        raise InputError(
            f"{name} holds values of type {column.type}, which cannot be read as {said.type}. "
            "Leave out --type."
        )
    if said.type and count.strays.count and count.missing.count == rows:
        raise InputError(
            f"No cell of {name} can be read as {said.type}, so all would become missing values. "
            "Check the column and the type."
        )


def _with_ranges(table: Resource, columns: Sequence[str], dataset: Dataset) -> Resource:
    """Vouching for today's far values must not hide a further one in the next delivery."""
    dismissed = []
    for dismissal in table.dismissed or []:
        if dismissal.check == "outlier" and dismissal.column in columns:
            moments = dataset.by_name[str(dismissal.column)].count.moments
            within = (moments.low, moments.high) if moments.count else None
            dismissal = dismissal.model_copy(update={"within": within})
        dismissed.append(dismissal)
    return table.model_copy(update={"dismissed": dismissed})


def _with_sizes(
    table: Resource, said: Declaration, columns: Sequence[str], dataset: Dataset
) -> Resource:
    """The dismissals that were just made remember how large their findings are."""
    dismissed = [
        measured(dismissal, [dataset])
        if dismissal.check == said.dismiss
        and (dismissal.column in columns if columns else dismissal.column is None)
        and not dismissal.size
        else dismissal
        for dismissal in table.dismissed or []
    ]
    return table.model_copy(update={"dismissed": dismissed or None})


def _declaration(facts: dict[str, Any]) -> Declaration:
    checks = [*BY_NAME, *EXPERIMENT_CHECKS]
    if isinstance(custom := facts.get("dismiss"), Check):
        checks.append(custom.name)
        facts = facts | {"dismiss": custom.name}
    given = {
        name: [_as_typed(item) for item in _several(value)] if name in _LISTS else _as_typed(value)
        for name, value in facts.items()
    }
    try:
        said = TypeAdapter(Declaration).validate_python(given)
        TypeAdapter(dict[str, list[Cell | float]]).validate_python(
            {name: list(_several(given[name])) for name in given.keys() & _CELLS}
        )
    except ValidationError as error:
        (name, *_), fault = first_fault(error)
        raise InputError(f"--{str(name).replace('_', '-')} is wrong: {fault}.") from None
    if said.type not in (None, *DECLARABLE):
        raise InputError(f"--type must be one of {listing(DECLARABLE, 10)}.")
    if said.dismiss not in (None, *checks):
        raise InputError(
            f"There is no check {quoted(str(said.dismiss))}. "
            f"{suggestion(str(said.dismiss), checks)} "
            "For a check of your own, give the Check itself in Python."
        )
    if not all(math.isfinite(cap) for cap in said.cap):
        raise InputError("--cap must be a finite number.")
    return said


def _several(value: Any) -> Iterable[Any]:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _as_typed(value: Any) -> Any:
    """A Python or NumPy value as one would type it on the command line."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date | time) else value


def _typed(said: Declaration, table: Resource, columns: Sequence[str]) -> Declaration:
    """The standard wants a number column's bounds as numbers. A command line gives text."""
    known = table.fields_by_name()
    numeric = all(name in known and known[name].type in NUMERIC for name in columns)
    return replace(
        said,
        min=None if said.min is None else _number_or_text(said.min),
        max=None if said.max is None else _number_or_text(said.max),
        allowed=[_number_or_text(value) if numeric else value for value in said.allowed],
    )


def _number_or_text(value: float | str) -> float | str:
    with suppress(ValueError):
        if not math.isfinite(number := float(str(value))):
            return str(value)
        # A float would round a long id.
        return int(value) if str(value).lstrip("-").isdecimal() else plain(number)
    return value


def _require_ordered_bounds(table: Resource, columns: Sequence[str]) -> None:
    for name, field in table.fields_by_name().items():
        if name in columns and field.constraints:
            low, high = field.constraints.minimum, field.constraints.maximum
            if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
                raise InputError(
                    f"The minimum of {quoted(name)}, {low}, would be above its maximum, {high}."
                )
