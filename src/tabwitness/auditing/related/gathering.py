"""Which tables an audit was given, and what each is called."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from string import digits
from typing import Any

from tabwitness.auditing.options import AuditOptions
from tabwitness.dataset.loading import read_options
from tabwitness.dataset.source import Loaded, TableSource
from tabwitness.errors import InputError
from tabwitness.io.databases.opening import database_of
from tabwitness.io.databases.table import DatabaseTable
from tabwitness.passports.parts import divide, stem_of
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.shell import shell_word

# Each names a column, a file or a place of one table.
_FOR_ONE_TABLE = ("target", "group", "time", "horizon", "season", "passport", "model", "spark")


@dataclass(frozen=True)
class Gathered:
    name: str
    sources: dict[str, TableSource]
    is_database: bool = False
    views: tuple[str, ...] = ()  # which were left out


def gather(table: Any, more: Sequence[Any], options: AuditOptions) -> Gathered | None:
    """None if there is only one table."""
    if not (more or _holds_tables(table)):
        return _whole_database(table, options)
    if more:
        sources = _named([TableSource.of(given, None) for given in (table, *more)])
    else:
        sources = {str(name): TableSource.of(given, None) for name, given in table.items()}
    sources = {name: replace(source, label=name) for name, source in sources.items()}
    names = listing(map(quoted, sources))
    _refuse_options(options, f"these were all taken as tables: {names}", "Audit that table alone")
    _refuse_parts(list(sources.values()), options)
    return Gathered(listing(sources), sources)


def _whole_database(place: Any, options: AuditOptions) -> Gathered | None:
    """Views are left out, since their rows are those of other tables."""
    if (database := database_of(place)) is None:
        return None
    names = [table.name for table in database.tables() if not table.is_view]
    if len(names) < 2:
        return None
    why = f"{database.name} has {counted(len(names), 'table')}"
    _refuse_options(options, why, "Choose it with --table")
    sources = {name: TableSource.of(DatabaseTable(database, name), None) for name in names}
    views = tuple(table.name for table in database.tables() if table.is_view)
    return Gathered(database.name, sources, is_database=True, views=views)


def _holds_tables(given: Any) -> bool:
    def is_table(value: Any) -> bool:
        is_frame = hasattr(type(value), "columns") or hasattr(type(value), "schema")
        return is_frame or isinstance(value, str | os.PathLike | Loaded)

    return isinstance(given, Mapping) and bool(given) and all(map(is_table, given.values()))


def _refuse_options(options: AuditOptions, why: str, remedy: str) -> None:
    if given := [name for name in _FOR_ONE_TABLE if getattr(options, name) is not None]:
        flags = listing("model=" if name == "model" else f"--{name}" for name in given)
        raise InputError(
            f"{flags} can apply to only one table, and {why}. {remedy}, or leave the option out. "
            "Each table's own passport is read in any case."
        )


def _named(sources: Sequence[TableSource]) -> dict[str, TableSource]:
    """By the shortest of its names that tells each table from the others."""

    def names(at: int, source: TableSource) -> tuple[str, ...]:
        if source.file:
            return stem_of(source.file), source.name, str(source.file)
        return (source.name if source.remote or source.label else f"table{at}",) * 3

    choices = [names(at, source) for at, source in enumerate(sources, 1)]
    uses = Counter(name for own in choices for name in set(own))
    named = {}
    for own, source in zip(choices, sources, strict=True):
        name = next((name for name in own if uses[name] == 1), None)
        if name is None:
            raise InputError(f"{own[-1]} is given twice. Pass each table once.")
        named[name] = source
    return named


def _refuse_parts(sources: Sequence[TableSource], options: AuditOptions) -> None:
    def columns(source: TableSource) -> set[str]:
        return set(source.open(read_options(source.passport.table, options.reading)).source.names)

    first = columns(sources[0])
    if len(sources) > 1 and all(columns(source) == first for source in sources[1:]):
        raise InputError(
            f"The {counted(len(sources), 'table')} have the same columns, so they are parts of one "
            f"table and not related tables. {parts_advice(sources)} To see how two of them differ, "
            "use compare."
        )


def parts_advice(sources: Sequence[TableSource]) -> str:
    paths = [str(source.file) for source in sources if source.file]
    if len(paths) < len(sources):
        return "Concatenate them, and audit the result."
    # Whole numbers are left to the wildcard, so that the pattern also takes the next part.
    start = _opening(paths).rstrip(digits)
    end = _opening([path[len(start) :][::-1] for path in paths])[::-1].lstrip(digits)
    pattern = f"{start}*{end}"
    root, steps = divide(Path(pattern))
    if set(root.glob("/".join(steps))) != set(map(Path, paths)):
        return (
            "Put them in a folder of their own and audit that, or give a pattern in quotes that "
            f"matches only them, as {shell_word(pattern)} does not."
        )
    return f"Give their pattern in quotes: tabwitness audit {shell_word(pattern)}."


def _opening(texts: Sequence[str]) -> str:
    """What they all begin with."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in shared)
