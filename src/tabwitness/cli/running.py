"""Running a job for its command, and what a few commands do besides."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

import tabwitness
from tabwitness.cli.output import notify, progress_bar, show
from tabwitness.options import Keyword, Option, Options
from tabwitness.passports.addresses import is_address, without_password
from tabwitness.passports.parts import stem_of

if TYPE_CHECKING:
    from tabwitness.cli.exports import Exports
    from tabwitness.results.base import Result


class Call(NamedTuple):
    declared: type[Options]
    arguments: list[Any]
    keywords: dict[str, Any]  # those that have a value
    as_json: bool
    exports: "Exports | None" = None

    def result(self, **more: Any) -> "Result":
        from tabwitness.keywords import keeping_flags

        name, *words = self.declared.command.split()
        function: Callable[..., Result] = getattr(tabwitness, name.replace("-", "_"))
        with keeping_flags():
            return function(*words, *self.arguments, **self.keywords | more)

    def show(self, result: "Result") -> "Result":
        if self.exports:
            self.exports.save(result)
        return show(result, self.as_json, self.keywords.get("html"))


def run(call: Call) -> "Result":
    if not hasattr(call.declared, "progress"):
        return call.show(call.result())
    with progress_bar() as progress:
        result = call.result(progress=progress)
    return call.show(result)


def _audit(call: Call) -> "Result":
    if not call.as_json:
        call.keywords.setdefault("html", Path(f"{_page_stem(call)}.audit.html"))
    return run(call)


def _page_stem(call: Call) -> str:
    """The file's or the database's name, and then the table's if one is named."""
    from tabwitness.io.databases.opening import split_table
    from tabwitness.io.databases.table import in_file_name

    place, table = split_table(call.arguments[0])
    if is_address(place):
        place = without_password(place).partition("?")[0].rpartition("@")[2].replace(":", "-")
        place = place.partition("*")[0].rpartition("/")[0] if "*" in place else place
    table = table or call.keywords.get("table_name", "query" if "query" in call.keywords else None)
    stem = stem_of(Path(place).expanduser())
    if len(call.arguments) > 1:  # so that the first table's own page stays
        return f"{stem}.related"
    return f"{stem}.{in_file_name(table)}" if table else stem


def _demo(call: Call) -> "Result":
    page = call.keywords["out"] / f"{call.keywords['example']}.audit.html"
    call.keywords.setdefault("html", False if call.as_json else page)
    return run(call)


def _must_match(call: Call) -> "Result":
    result: Any = run(call)
    if not result.ok:
        raise typer.Exit(1)
    return result  # type: ignore[no-any-return]


def _split(call: Call) -> "Result":
    from tabwitness.splitting.validation import BrokenSplit

    try:
        return run(call)
    except BrokenSplit as fault:
        notify(str(fault))
        raise typer.Exit(3) from None


def _agreement(call: Call) -> "Result":
    result = run(call)
    if out := getattr(result, "out", None):
        notify(
            f"Consensus: {out}", after_blank_line=not call.as_json and "html" not in call.keywords
        )
    return result


def _predict_arms(call: Call) -> "Result":
    agreed = call.keywords.pop("yes")
    with ExitStack() as stack:
        bar = None

        def confirm(calls: Any) -> bool:
            nonlocal bar
            notify(str(calls))
            asks = calls.needed and not agreed and sys.stdin.isatty() and sys.stderr.isatty()
            if asks and not typer.confirm("Continue?", err=True):
                return False
            bar = stack.enter_context(progress_bar())  # earlier, it would draw over the question
            return True

        try:
            result = call.result(
                confirm=confirm, progress=lambda stage, done: bar(stage, done) if bar else None
            )
        except KeyboardInterrupt:
            notify("Stopped. The replies so far are saved: run the same command to continue.")
            raise
    return call.show(result)


# In place of `run`.
RUNNERS: dict[str, Callable[[Call], "Result"]] = {
    "audit": _audit,
    "demo": _demo,
    "verify": _must_match,
    "replay": _must_match,
    "split": _split,
    "agreement": _agreement,
    "predict-arms": _predict_arms,
}
# Flags that have no keyword in Python.
EXTRA_FLAGS = {
    "predict-arms": [
        Keyword("yes", bool, False, Option("Do not ask for confirmation before calling the model."))
    ]
}
