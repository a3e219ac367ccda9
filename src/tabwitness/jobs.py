"""Turns a job's function and its options into the public function, with a keyword for each."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

from tabwitness.checks.loading import load_dataset
from tabwitness.checks.redaction.result import Redacted
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import Uses
from tabwitness.dataset.locating import chosen
from tabwitness.dataset.offers import Offer
from tabwitness.dataset.options import TableOptions
from tabwitness.dataset.partial_scan import Needs
from tabwitness.dataset.saving.destinations import require_own_page, save_report
from tabwitness.dataset.source import Loaded, TableSource
from tabwitness.docstrings import documented
from tabwitness.errors import InputError
from tabwitness.io.remote import Remote
from tabwitness.keywords import naming_keywords, require_keywords
from tabwitness.options import Options, keywords_of
from tabwitness.passports.addresses import is_address, was_address
from tabwitness.passports.files import passport_of
from tabwitness.results.base import Result
from tabwitness.results.rewording import for_python
from tabwitness.stats.resampling import SEED, require_seed

_P = ParamSpec("_P")
_R = TypeVar("_R", bound=Result)
_O_co = TypeVar("_O_co", covariant=True)
_O_contra = TypeVar("_O_contra", contravariant=True)
_R_co = TypeVar("_R_co", covariant=True)
_Then = Callable[[Any, Any, Any], Offer | None]


class _OnTable(Protocol[_P, _R_co]):
    def __call__(self, table: Any, *args: _P.args, **kwargs: _P.kwargs) -> _R_co: ...


class _OnOptionalTable(Protocol[_P, _R_co]):
    def __call__(self, table: Any = None, *args: _P.args, **kwargs: _P.kwargs) -> _R_co: ...


class _MayTakeTable(Protocol[_O_contra, _R_co]):
    def __call__(self, *, options: _O_contra, table: Any = None) -> _R_co: ...


class _MayTakeMore(Protocol[_O_contra, _R_co]):
    @overload
    def __call__(self, table: Any, /, *, options: _O_contra) -> _R_co: ...
    @overload
    def __call__(self, table: Any, more: Any, /, *, options: _O_contra) -> _R_co: ...


class _OnTables(Protocol[_P, _R_co]):
    @overload
    def __call__(self, table: Any, *args: _P.args, **kwargs: _P.kwargs) -> _R_co: ...
    @overload
    def __call__(self, table: Any, other: Any, /, *more: Any, **options: Any) -> _R_co: ...


class _Decorator(Protocol[_P, _O_co]):
    """Shows a type checker the options' fields as keywords, after the function's own arguments.

    No function may fit two of these, or its `Any` would make the checker give up on the keywords.
    """

    @overload
    def __call__(self, run: Callable[[_O_co], _R]) -> Callable[_P, _R]: ...
    @overload
    def __call__(self, run: Callable[[Any, _O_co], _R]) -> _OnTable[_P, _R]: ...
    @overload
    def __call__(
        self, run: Callable[[Any, Any, _O_co], _R]
    ) -> Callable[Concatenate[Any, Any, _P], _R]: ...
    @overload
    def __call__(
        self, run: Callable[[Any, str, str, _O_co], _R]
    ) -> Callable[Concatenate[Any, str, str, _P], _R]: ...
    @overload
    def __call__(self, run: _MayTakeTable[_O_co, _R]) -> _OnOptionalTable[_P, _R]: ...
    @overload
    def __call__(self, run: _MayTakeMore[_O_co, _R]) -> _OnTables[_P, _R]: ...


class _Redactable(Protocol[_P, _R_co]):
    @overload
    def __call__(self, *tables: Any, redact: bool, **options: Any) -> _R_co | Redacted: ...
    @overload
    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _R_co: ...
    @overload
    def __call__(self, table: Any, other: Any, /, *more: Any, **options: Any) -> Any: ...


def redactable(function: Callable[_P, _R | Redacted]) -> _Redactable[_P, _R]:
    """Tells a type checker that only `redact=` makes the result a Redacted."""
    return cast(Any, function)  # type: ignore[no-any-return]


def job(declared: Callable[_P, _O_co], then: _Then | None = None) -> _Decorator[_P, _O_co]:
    """For a function whose last parameter is `options`, an instance of the class `declared`.

    The public function writes the page that `html` names, and names keywords in its messages.
    `then` is given the result, the first table and the options, and may offer the next step.
    """
    return cast(_Decorator[_P, _O_co], functools.partial(_public, cast(Any, declared), then))


def _public(
    declared: type[Options], then: _Then | None, run: Callable[..., Result]
) -> Callable[..., Result]:
    *own, _ = inspect.signature(run).parameters.values()
    signature = inspect.signature(run).replace(
        parameters=own
        + [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value, annotation=kind)
            for name, kind, value, _ in keywords_of(declared)
        ]
    )

    name = "plan" if declared.command.startswith("plan ") else run.__name__
    lists = [keyword.name for keyword in keywords_of(declared) if keyword.default == ()]

    @functools.wraps(run)
    def public(*args: Any, **kwargs: Any) -> Result:
        if args and "table" in kwargs:  # after the database itself, it can only mean this
            kwargs["table_name"] = kwargs.pop("table")
        # None is Python's usual way to say that a list has nothing in it.
        kwargs |= {key: () for key in lists if key in kwargs and kwargs[key] is None}
        bound = _bind(name, signature, declared, args, kwargs)
        paths = [str(value) for value in bound.arguments.values() if _is_path(value)]
        with naming_keywords(declared, paths) as in_python:
            _require_local(bound.kwargs, declared)
            _choose_tables(bound, declared)
            options = declared(**bound.kwargs)
            require_seed(getattr(options, "seed", SEED))
            inputs = list(_input_files(options, bound.args)) if options.html else []
            out = getattr(options, "out", None)
            require_own_page(options.html, [Path(out).expanduser()] if out else [], *inputs)
            result = run(*bound.args, options=options)
            if in_python:
                result = for_python(result, declared, paths)
            if then and (offer := then(result, bound.args[0], options)):
                result = replace(result, next_step=offer.step(in_python))
            if options.html is not None:
                save_report(result, options.html, *inputs)
        return result

    public.__signature__ = signature  # type: ignore[attr-defined]
    public.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    public.__annotations__["return"] = signature.return_annotation
    public.__doc__ = documented(run, own, declared)
    return public


def _require_local(given: Mapping[str, Any], declared: type[Options]) -> None:
    """A later error would show the URL, and so its password."""
    for keyword in keywords_of(declared):
        takes_path = keyword.flags and not keyword.is_table and keyword.flag_type is Path
        if takes_path and not keyword.option.on_spark and was_address(given[keyword.name]):
            raise InputError(f"{keyword.flags[0]} cannot be a URL. Pass a local file.")


def _choose_tables(bound: inspect.BoundArguments, declared: type[Options]) -> None:
    """Each database among the inputs becomes the table that the options choose."""
    values, names = bound.arguments, [k.name for k in keywords_of(declared) if k.is_table]
    if "query" not in values:
        return
    own = zip(values, declared.arguments, strict=False)
    names += [name for name, argument in own if argument.type not in (str, list[str] | None)]
    kinds = {name: bound.signature.parameters[name].kind for name in names}
    several = {name for name in names if kinds[name] is inspect.Parameter.VAR_POSITIONAL}
    given = {name: values[name] if name in several else (values[name],) for name in names}
    places = [place for group in given.values() for place in group]
    tables = iter(chosen(places, values["table_name"], values["query"]))
    for name, group in given.items():
        values[name] = tuple(next(tables) for _ in group) if name in several else next(tables)


def load_table(
    table: Any, options: TableOptions, uses: Uses | None = None, *, needs: Needs | None = None
) -> Dataset:
    """Scan the table with the passport, the reading and the roles that the options give."""
    source = TableSource.of(table, options.passport)
    return load_dataset(
        source, options.reading, options.roles, options.progress, uses=uses, needs=needs
    )


def _bind(
    function: str,
    signature: inspect.Signature,
    declared: type[Options],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
) -> inspect.BoundArguments:
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL and kwargs.keys() & {name, f"{name}s"}:
            raise TypeError(f"{function}(): Give each {name} after the table, with no keyword.")
    require_keywords(function, declared, signature.parameters, kwargs)
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{function}(): {error}") from None
    bound.apply_defaults()
    return bound


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _input_files(options: Options, arguments: Sequence[Any]) -> Iterator[TableSource]:
    """The tables and passports that the page must not overwrite. None of them is opened."""
    tables = [
        value
        for value, argument in zip(arguments, options.arguments, strict=False)
        if argument.type in (Path, Path | None)
    ]
    if options.arguments and options.arguments[-1].type == list[Path] | None:
        tables += arguments[len(options.arguments) - 1 :]
    tables += [table for named in tables if isinstance(named, Mapping) for table in named.values()]
    for keyword in keywords_of(type(options)):
        value = getattr(options, keyword.name)
        if keyword.is_table:
            tables.append(value)
        elif keyword.name.endswith("passport") and value is not None:
            yield TableSource(None, Path(value).expanduser(), None)
    yield from (table.origin for table in tables if isinstance(table, Loaded))
    yield from (TableSource(t, t.passport, None) for t in tables if isinstance(t, Remote))
    files = (table for table in tables if _is_path(table) and not is_address(table))
    for path in (Path(file).expanduser() for file in files):
        yield TableSource(path, passport_of(path), None)
