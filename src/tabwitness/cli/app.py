"""The `tabwitness` command. Heavy libraries load only once a command runs, so help is instant."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import tabwitness
from tabwitness.cli.catalog import COMMANDS, PLACES, options_of
from tabwitness.cli.commands import command_for
from tabwitness.cli.output import notify
from tabwitness.errors import InputError
from tabwitness.io.scratch import remove_copies
from tabwitness.passports.addresses import is_address, without_password
from tabwitness.phrasing import listing, quoted
from tabwitness.signals import unwinding_on_signals


class _Group(TyperGroup):
    """Lists the commands by job, each with its whole summary."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if is_address(args[0]):  # the usual error would show its password
            raise InputError("Name a command before the URL, such as audit.")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        within = "" if ctx.parent is None else f"{ctx.info_name} "
        width = max(map(len, PLACES)) - len(within)
        for heading, names in COMMANDS.items():
            rows = [
                (name.removeprefix(within).ljust(width), options_of(name).__doc__ or "")
                for name in names
                if name.startswith(within)
            ]
            if rows:
                with formatter.section("Commands" if within else heading):
                    formatter.write_dl(rows)


class _Command(TyperCommand):
    """Says what to do about stray words, which are nearly always one of two slips."""

    allow_extra_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if stray := super().parse_args(ctx, args):
            shown = (without_password(word) if is_address(word) else word for word in stray)
            raise InputError(
                f"{ctx.info_name} has no use for {listing(map(quoted, shown), 3)}. "
                + (
                    "To read many files as one table, put their pattern in quotes."
                    if all(map(os.path.exists, stray))
                    else "Repeat an option for each of its values, and quote a name with spaces."
                )
            )
        return stray


def app_for(words: Sequence[str] = ()) -> typer.Typer:
    """With the command that the words name, or else with all: their 800 flags are slow to make."""
    app = typer.Typer(
        cls=_Group,
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,  # the Markdown renderer would double the time that help takes
        pretty_exceptions_enable=False,  # they would print the table's cells
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    plan = typer.Typer(
        cls=_Group,
        help="Work out how many rows a question needs.",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    app.add_typer(plan, name="plan")
    named = [command for command in PLACES if command.split()[0] in words[:1]]
    for command in named or PLACES:
        parent, _, name = command.rpartition(" ")
        (plan if parent else app).command(name, cls=_Command)(command_for(options_of(command)))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tabwitness {tabwitness.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Can I trust this table, and the number I got from it?"""


def _tune_process() -> None:
    """The command has its process to itself. The library sets none of this."""
    # Importing the numerical libraries makes objects by the million, and none of them is garbage.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Pydantic would look through every installed package for plugins, and show them our data.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # OpenMP threads that spin while waiting make a busy machine many times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Arrow's own allocator takes huge pages, which are slow to clear and mostly stay unused.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def main(arguments: list[str] | None = None) -> None:
    _tune_process()
    try:
        with unwinding_on_signals(), ExitStack() as cleanup:
            cleanup.callback(remove_copies)
            app = app_for(sys.argv[1:] if arguments is None else arguments)
            # On Windows, Typer would expand a pattern into its files, even one in quotes.
            app(arguments, prog_name="tabwitness", windows_expand_args=False)
    except InputError as error:
        notify(str(error))
        sys.exit(2)
    except OSError as error:
        notify(f"{error.filename or 'A file'} cannot be used: {error.strerror}.")
        sys.exit(2)
