"""How an option is declared. Its keyword, flag, help and place in the lineage follow from that.

`--help` imports every declaration, so they use the standard library alone.
"""

import inspect
import os
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from datetime import timedelta
from functools import reduce
from operator import or_
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

PathLike = str | os.PathLike[str]
# Starts the help of each reading option, which `--help` lists apart.
READING = "Reading: "
_PLAIN = (str, int, float, bool, timedelta, NoneType)


class Option(NamedTuple):
    """What a keyword's type and default do not say: `seed: Annotated[int, Option(...)] = 0`."""

    help: str
    metavar: str | None = None
    flags: tuple[str, ...] | None = None  # if not the keyword with dashes; () for Python only
    required: bool = False  # on the command line, though Python has a default
    values: tuple[str, ...] = ()  # words that a message may put after the flag
    flag_type: Any = None  # if the keyword's type does not show what the flag takes
    recorded: bool = True  # False keeps a plain value out of the lineage
    recorded_as: Any = None  # what the lineage holds in place of a path or an object
    on_spark: bool = False  # it may be an address that Spark writes to


class Argument(NamedTuple):
    metavar: str
    help: str
    type: Any = Path  # on the command line; a path is an input table


class Keyword(NamedTuple):
    """An option, with what its field says of it."""

    name: str
    type: Any
    default: Any
    option: Option

    @property
    def flags(self) -> tuple[str, ...]:
        flags = self.option.flags
        return ("--" + self.name.replace("_", "-"),) if flags is None else flags

    @property
    def flag_type(self) -> Any:
        members = _members(self.type)
        if self.option.flag_type:
            return self.option.flag_type
        if self.type is Any or os.PathLike[str] in members:
            return Path
        if lists := [member for member in members if get_origin(member) is Sequence]:
            return list[_members(get_args(lists[0])[0])[0]]  # type: ignore[misc]
        return members[0]

    @property
    def is_table(self) -> bool:
        return self.type is Any and bool(self.flags) and self.flag_type is Path

    @property
    def recorded_type(self) -> Any:
        """What a lineage may hold, or None: never a path, a table, a cluster or a function."""
        members = _members(self.type)
        if self.option.recorded_as or not self.option.recorded or os.PathLike[str] in members:
            return self.option.recorded_as
        plain = [member for member in members if _is_plain(member)]
        return None if plain in ([], [NoneType]) else reduce(or_, plain)


@dataclass_transform(kw_only_default=True, frozen_default=True)
class OptionGroup:
    """Each subclass is a frozen dataclass whose fields are options."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True, repr=False, eq=False)(cls)


class Options(OptionGroup):
    """The options of one job. A subclass's docstring is its command's summary."""

    command: ClassVar[str] = ""
    arguments: ClassVar[tuple[Argument, ...]] = ()

    html: Annotated[
        PathLike | None, Option("Write the full report as an HTML page to this file.", "PATH")
    ] = None

    def record(self, **settled: Any) -> dict[str, Any]:
        """For the lineage. `settled` has what the job worked out, which a replay must not redo."""
        names = [keyword.name for keyword in keywords_of(type(self)) if keyword.recorded_type]
        return _without_empty({name: getattr(self, name) for name in names} | settled)


def keywords_of(group: Any) -> tuple[Keyword, ...]:
    """The group's own options first, and then those of its bases."""
    by_name = {field.name: field for field in fields(group)}
    names = dict.fromkeys(name for base in group.__mro__ for name in inspect.get_annotations(base))
    keywords = []
    for field in (by_name[name] for name in names if name in by_name):
        kind, option = get_args(field.type)
        default = inspect.Parameter.empty if field.default is MISSING else field.default
        keywords.append(Keyword(field.name, kind, default, option))
    return tuple(keywords)


def given_in(options: OptionGroup, group: Any = None) -> dict[str, Any]:
    """The options that have a value; with `group`, only those of that base."""
    keywords = keywords_of(group or type(options))
    return _without_empty({keyword.name: getattr(options, keyword.name) for keyword in keywords})


def _without_empty(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in values.items()
        if value is not None and (not isinstance(value, tuple | list) or value)
    }


def _members(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _is_plain(kind: Any) -> bool:
    if get_origin(kind) in (Sequence, Mapping, Union, UnionType):
        return all(map(_is_plain, get_args(kind)))
    return kind in _PLAIN or get_origin(kind) is Literal
