"""A command for each job, with flags made from its options."""

from collections.abc import Callable, Iterator
from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from tabwitness.cli.output import enforce
from tabwitness.cli.running import EXTRA_FLAGS, RUNNERS, Call, run
from tabwitness.levels import Level
from tabwitness.options import READING, Keyword, Option, Options, keywords_of
from tabwitness.passports.addresses import path_or_address

if TYPE_CHECKING:
    from tabwitness.cli.exports import Exports

# A table is taken as text, since it may be a URL.
_AS_TEXT: dict[Any, Any] = {
    Path: str,
    Path | None: str | None,
    list[Path]: list[str],
    list[Path] | None: list[str] | None,
}
_OUTPUT_FLAGS = (
    Keyword(
        "as_json",
        bool,
        False,
        Option("Print the result as JSON instead of a summary.", flags=("--json",)),
    ),
    Keyword("markdown", Path, None, Option("Write the summary as Markdown to this file.", "PATH")),
    Keyword(
        "junit", Path, None, Option("Write the checks as JUnit XML to this file, for CI.", "PATH")
    ),
    Keyword(
        "fail_on",
        Level,
        None,
        Option(
            "Exit with status 1 if any finding is at this level or above. From most to least "
            "severe, the levels are error, warning, question and note.",
            "LEVEL",
        ),
    ),
)


def command_for(declared: type[Options]) -> Callable[..., None]:
    """A function whose signature tells Typer the arguments and flags."""
    arguments = list(_arguments(declared))

    def command(
        as_json: bool,
        fail_on: Level | None,
        markdown: Path | None,
        junit: Path | None,
        **given: Any,
    ) -> None:
        values: list[Any] = []
        for argument, (*_, kind) in zip(arguments, declared.arguments, strict=True):
            value = given.pop(argument.name)
            words = value if isinstance(value, list) else [] if value is None else [value]
            values += map(path_or_address, words) if kind in _AS_TEXT else words
        keywords = {name: value for name, value in given.items() if value is not None}
        tables = (keyword.name for keyword in keywords_of(declared) if keyword.is_table)
        keywords |= {name: path_or_address(keywords[name]) for name in tables if name in keywords}
        call = Call(declared, values, keywords, as_json)
        if markdown or junit:
            call = call._replace(exports=_exports(call, markdown, junit, fail_on))
        enforce(RUNNERS.get(declared.command, run)(call), fail_on)

    keywords = [*keywords_of(declared), *EXTRA_FLAGS.get(declared.command, ()), *_OUTPUT_FLAGS]
    keywords.sort(
        key=lambda keyword: (keyword.option.help.startswith(READING), not _is_required(keyword))
    )
    parameters = arguments + [_flag(keyword) for keyword in keywords if keyword.flags]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = declared.__doc__
    return command


def _exports(
    call: Call, markdown: Path | None, junit: Path | None, fail_on: Level | None
) -> "Exports":
    from tabwitness.cli.exports import Exports
    from tabwitness.io.databases.opening import split_table

    def paths(*values: Any) -> list[Path]:
        files = (split_table(value)[0] for value in values if isinstance(value, Path))
        return [Path(file).expanduser() for file in files]

    keywords = dict(call.keywords)
    outs = paths(keywords.pop("out", None))
    markdown, junit = (path.expanduser() if path else None for path in (markdown, junit))
    exports = Exports(markdown, junit, fail_on, paths(*call.arguments, *keywords.values()), outs)
    exports.require_room()
    return exports


def _arguments(declared: type[Options]) -> Iterator[Parameter]:
    for metavar, help, kind in declared.arguments:
        argument = typer.Argument(metavar=metavar, help=help)
        yield Parameter(
            metavar.strip("[].").lower(),
            Parameter.KEYWORD_ONLY,
            default=None if type(None) in get_args(kind) else Parameter.empty,
            annotation=Annotated[_AS_TEXT.get(kind, kind), argument],
        )


def _is_required(keyword: Keyword) -> bool:
    return keyword.option.required or keyword.default is Parameter.empty


def _flag(keyword: Keyword) -> Parameter:
    option, kind = keyword.option, str if keyword.is_table else keyword.flag_type
    stated = None if keyword.default == () else keyword.default
    flag = typer.Option(
        *keyword.flags,
        help=option.help,
        metavar=option.metavar,
        show_default=kind is not bool,
        case_sensitive=kind is not Level,
        parser=_proportion if kind is float and option.metavar == "SHARE" else None,
    )
    return Parameter(
        keyword.name,
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if _is_required(keyword) else stated,
        annotation=Annotated[kind, flag],
    )


def _proportion(given: str | float) -> float:
    """A default is a number already.

    >>> _proportion("0.2"), _proportion("20%"), _proportion("0.7%")
    (0.2, 0.2, 0.007)
    """
    text = str(given).strip()
    try:
        # Dividing by 100 would round twice, and give 0.7% as 0.006999999999999999.
        return float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)
    except ValueError:
        raise typer.BadParameter("Pass a proportion, such as 0.2 or 20%.") from None
