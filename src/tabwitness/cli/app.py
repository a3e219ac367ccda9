"""The `tabwitness` command. Heavy libraries load only once a command runs, so help is instant."""

import atexit
import gc
import io
import os
import sys
from contextlib import ExitStack
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import tabwitness
from tabwitness.auditing.options import AuditOptions, DemoOptions
from tabwitness.calibration.options import CalibrateOptions
from tabwitness.cleaning.options import CleanOptions
from tabwitness.cli.commands import command_for
from tabwitness.cli.output import notify
from tabwitness.clustering.options import ClusterOptions
from tabwitness.comparison.options import CompareOptions
from tabwitness.contracts.options import DeclareOptions, DictionaryOptions, PassportOptions
from tabwitness.correlation.options import CorrelateOptions
from tabwitness.embedding.options import EmbedOptions
from tabwitness.errors import InputError
from tabwitness.estimation.options import EstimateOptions
from tabwitness.evaluation.options import EvaluateOptions
from tabwitness.experiments.llm.options import PredictArmsOptions
from tabwitness.experiments.options import ExperimentOptions
from tabwitness.gating.options import BaselineOptions
from tabwitness.importance.options import FeaturesOptions
from tabwitness.imputation.options import ImputeOptions
from tabwitness.io.scratch import remove_copies
from tabwitness.lineage.options import ReplayOptions, VerifyOptions
from tabwitness.options import Options
from tabwitness.passports.addresses import is_address, without_password
from tabwitness.phrasing import listing, quoted
from tabwitness.planning.options import (
    AATestOptions,
    HoldoutSizeOptions,
    LearningCurveOptions,
    RareClassOptions,
    SampleSizeOptions,
)
from tabwitness.raters.options import AgreementOptions
from tabwitness.signals import unwinding_on_signals
from tabwitness.splitting.options import SplitOptions

# The commands, under the headings that help lists them by.
COMMANDS: dict[str, tuple[type[Options], ...]] = {
    "Check a table": (DemoOptions, AuditOptions, BaselineOptions, CompareOptions, AgreementOptions),
    "Keep a record of it": (
        PassportOptions,
        DeclareOptions,
        DictionaryOptions,
        VerifyOptions,
        ReplayOptions,
    ),
    "Prepare it": (CleanOptions, SplitOptions, ImputeOptions),
    "Explore it": (EstimateOptions, CorrelateOptions, EmbedOptions, ClusterOptions),
    "Judge a model": (EvaluateOptions, CalibrateOptions, FeaturesOptions),
    "Plan and analyse an experiment": (
        HoldoutSizeOptions,
        RareClassOptions,
        LearningCurveOptions,
        SampleSizeOptions,
        AATestOptions,
        ExperimentOptions,
        PredictArmsOptions,
    ),
}


class _Group(TyperGroup):
    """Lists the commands by job, each with its whole summary."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if is_address(args[0]):  # the usual error would show its password
            raise InputError("Name a command before the URL, such as audit.")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        within = "" if ctx.parent is None else f"{ctx.info_name} "
        width = max(len(job.command) for jobs in COMMANDS.values() for job in jobs) - len(within)
        for heading, jobs in COMMANDS.items():
            rows = [
                (job.command.removeprefix(within).ljust(width), job.__doc__ or "")
                for job in jobs
                if job.command.startswith(within)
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


app = typer.Typer(
    cls=_Group,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # loading the Markdown renderer would double the time that help takes
    pretty_exceptions_enable=False,  # they would print the table's cells
    context_settings={"help_option_names": ["-h", "--help"]},
)
_plan = typer.Typer(
    cls=_Group,
    help="Work out how many rows a question needs.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(_plan, name="plan")
for _job in (job for jobs in COMMANDS.values() for job in jobs):
    _parent, _, _name = _job.command.rpartition(" ")
    (_plan if _parent else app).command(_name, cls=_Command)(command_for(_job))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tabwitness {tabwitness.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Can I trust this table, and the number I got from it?"""


def main(arguments: list[str] | None = None) -> None:
    # Importing the numerical libraries makes objects by the million, and none of them is garbage.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with unwinding_on_signals(), ExitStack() as cleanup:
            cleanup.callback(remove_copies)
            # On Windows, Typer would expand a pattern into its files, even one in quotes.
            app(arguments, prog_name="tabwitness", windows_expand_args=False)
    except InputError as error:
        notify(str(error))
        sys.exit(2)
    except OSError as error:
        notify(f"{error.filename or 'A file'} cannot be used: {error.strerror}.")
        sys.exit(2)
