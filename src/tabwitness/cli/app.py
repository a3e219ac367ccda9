"""The `tabwitness` command. Heavy libraries load only once a command runs, so help is instant."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Annotated

import typer

import tabwitness
from tabwitness.cli.catalog import PLACES, options_of
from tabwitness.cli.commands import command_for
from tabwitness.cli.mistakes import Command, Group
from tabwitness.cli.output import notify
from tabwitness.errors import InputError
from tabwitness.io.scratch import remove_copies
from tabwitness.signals import unwinding_on_signals


def app_for(words: Sequence[str] = ()) -> typer.Typer:
    """With the command that the words name, or else with all: their 800 flags are slow to make."""
    app = typer.Typer(
        cls=Group,
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,  # the Markdown renderer would double the time that help takes
        pretty_exceptions_enable=False,  # they would print the table's cells
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    plan = typer.Typer(
        cls=Group,
        help="Work out the sample size that a test set, a model or an experiment needs.",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    app.add_typer(plan, name="plan")
    named = [command for command in PLACES if command.split()[0] in words[:1]]
    for command in named or PLACES:
        parent, _, name = command.rpartition(" ")
        (plan if parent else app).command(name, cls=Command)(command_for(options_of(command)))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tabwitness {tabwitness.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version and exit."
        ),
    ] = False,
) -> None:
    """Can I trust this table, and the number I got from it?

    tabwitness finds the problems in a table, fixes them with a record of every change, and
    evaluates models and experiments with confidence intervals. It never changes your input files.
    """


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
