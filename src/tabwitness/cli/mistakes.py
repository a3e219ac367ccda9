"""What to say about the usual mistakes on a command line."""

import os
from typing import Any

import typer

from tabwitness.cli.help import CommandHelp, GroupHelp
from tabwitness.errors import InputError
from tabwitness.keywords import meant_option
from tabwitness.passports.addresses import is_address, without_password
from tabwitness.phrasing import listing, quoted
from tabwitness.shell import shell_word

_VALUES = (
    "Put each value after its own option, repeating the option if needed, and quote names that "
    "contain spaces."
)


class Group(GroupHelp):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        word, *rest = args
        if is_address(word):  # the usual error would show its password
            raise InputError("Put a command before the URL, as in: tabwitness audit URL")
        if word == "help" and rest:
            return super().resolve_command(ctx, [*rest, "--help"])
        if word == "help":
            print(ctx.get_help())
            raise typer.Exit
        if word not in self.commands and ctx.parent is None and _exists(word):
            raise InputError(
                f"Put a command before the file, as in: tabwitness audit {shell_word(word)}"
            )
        return super().resolve_command(ctx, args)


class Command(CommandHelp):
    allow_extra_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        see_help = f"See: {ctx.command_path} --help"
        try:
            extra = super().parse_args(ctx, list(args))
        except typer.TyperException as error:
            # Typer does not export the class of its error for an unknown option.
            if flag := hasattr(error, "possibilities") and getattr(error, "option_name", None):
                raise InputError(f"{self._unknown_option(ctx, flag, args)} {see_help}") from None
            raise
        if extra:
            shown = (without_password(word) if is_address(word) else word for word in extra)
            advice = f"{_VALUES} {see_help}"
            if all(map(_exists, extra)):
                advice = "To read many files as one table, put their pattern in quotes."
            raise InputError(
                f"{ctx.info_name} did not expect {listing(map(quoted, shown), 3)}. {advice}"
            )
        if word := next(filter(_is_no_table, ctx.params.get("more") or ()), None):
            raise InputError(
                f"{quoted(word)} was taken for another table, but there is no such file. "
                f"{_VALUES} {see_help}"
            )
        return extra

    def _unknown_option(self, ctx: Any, flag: str, args: list[str]) -> str:
        if not flag.startswith("--"):  # Typer reports only the first letter of -target
            flag = next((word for word in args if word.startswith(flag)), flag).partition("=")[0]
        known = {
            _keyword(own): own
            for parameter in self.get_params(ctx)
            for own in (*parameter.opts, *parameter.secondary_opts)
            if own.startswith("--")
        }
        meant = meant_option(_keyword(flag), known)
        advice = f" Did you mean {known[meant]}?" if meant else ""
        return f"{ctx.info_name} has no option {quoted(flag)}.{advice}"


def _exists(word: str) -> bool:
    return os.path.lexists(word)  # unlike pathlib, it does not raise for a name that is too long


def _keyword(flag: str) -> str:
    return flag.lstrip("-").replace("-", "_")


def _is_no_table(word: str) -> bool:
    """A bare word that is no file was most likely meant as a column or an option's value."""
    is_bare = word.replace(" ", "_").replace("-", "_").isidentifier() or word.isdecimal()
    return is_bare and word != "-" and not _exists(word)
