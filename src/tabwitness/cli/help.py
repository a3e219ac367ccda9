"""The layout of `--help`: commands by job, options by purpose, and examples."""

from collections.abc import Mapping
from typing import Any

from typer.core import TyperCommand, TyperGroup

from tabwitness.cli.catalog import COMMANDS, PLACES, options_of
from tabwitness.cli.examples import EXAMPLES, FIRST_STEPS
from tabwitness.options import READING

_MAIN, _OUTPUT = "Options", "Output options"
_READING = "Reading options (needed only if the table is not read correctly)"
_OUTPUT_NAMES = ("html", "redact", "as_json", "markdown", "junit", "fail_on", "help")
_EXIT_CODES = (
    "0 on success, even with findings; 1 if --fail-on is triggered, or if verify or replay finds a "
    "mismatch; 2 for bad input or usage; 3 for a bug in tabwitness."
)


class GroupHelp(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Lists the commands by job, each with its whole summary."""
        within = "" if ctx.parent is None else f"{ctx.info_name} "
        width = max(map(len, PLACES)) - len(within)
        for heading, names in COMMANDS.items():
            rows = [
                (name.removeprefix(within).ljust(width), _summary(name))
                for name in names
                if name.startswith(within)
            ]
            if rows:
                with formatter.section("Commands" if within else heading):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if ctx.parent is None:
            with formatter.section("Exit status"):
                formatter.write_text(_EXIT_CODES)
            _write_examples(formatter, "Getting started", FIRST_STEPS)


class CommandHelp(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = options_of(_name_of(ctx)).arguments
        return [*(argument.metavar for argument in arguments), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = options_of(_name_of(ctx)).arguments
        sections: dict[str, list[tuple[str, str]]] = {
            "Arguments": [(argument.metavar, argument.help) for argument in arguments],
            _MAIN: [],
            _OUTPUT: [],
            _READING: [],
        }
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "option" and (row := parameter.get_help_record(ctx)):
                flags, text = row
                heading = _OUTPUT if parameter.name in _OUTPUT_NAMES else _MAIN
                heading = _READING if text.startswith(READING) else heading
                sections[heading].append((flags, text.removeprefix(READING)))
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=24)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        """The examples come last, where they stay on the screen."""
        _write_examples(formatter, "Examples", EXAMPLES[_name_of(ctx)])


def _name_of(ctx: Any) -> str:
    return str(ctx.command_path).partition(" ")[2]


def _summary(command: str) -> str:
    return " ".join((options_of(command).__doc__ or "").partition("\n\n")[0].split())


def _write_examples(formatter: Any, heading: str, examples: Mapping[str, str]) -> None:
    """They are not wrapped, so that they can be pasted."""
    with formatter.section(heading):
        blocks = (f"  # {purpose}\n  tabwitness {line}\n" for line, purpose in examples.items())
        formatter.write("\n".join(blocks))
