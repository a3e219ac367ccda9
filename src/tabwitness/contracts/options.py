"""The options of `passport`, `declare` and `dictionary`."""

from typing import Annotated

from tabwitness.dataset.options import FILE, TableOptions, Target
from tabwitness.options import Argument, Option, PathLike
from tabwitness.passports.options import Declaration, FromDictionary


class PassportOptions(TableOptions):
    """Record a table's hash, types and missing-value codes in FILE.passport.json."""

    command = "passport"

    croissant: Annotated[
        PathLike | None,
        Option("Also write the description as Croissant 1.0 JSON-LD (.json or .jsonld).", "PATH"),
    ] = None


class DeclareOptions(FromDictionary, Declaration, TableOptions):
    """Record facts and rules about a table, or dismiss a finding."""

    command = "declare"
    arguments = (
        FILE,
        Argument(
            "[COLUMN]...",
            "The columns to describe. Omit them to describe the whole table.",
            list[str] | None,
        ),
    )


class DictionaryOptions(TableOptions):
    """Write a data dictionary to fill in, with a row for each column."""

    command = "dictionary"

    out: Annotated[
        PathLike | None, Option("The workbook or CSV file to write.", "PATH", required=True)
    ] = None
    target: Target = None
    endpoint: Annotated[
        str | None,
        Option(
            "An OpenAI-compatible server whose model drafts the dictionary. No cell values "
            "are sent.",
            "URL",
        ),
    ] = None
    model: Annotated[str | None, Option("The name of the model on that server.", "NAME")] = None
    key_env: Annotated[
        str | None, Option("The environment variable that holds the API key.", "NAME")
    ] = None
    temperature: Annotated[float, Option("The model's sampling temperature.", "X")] = 0.0
    max_tokens: Annotated[
        int, Option("The maximum number of tokens in a reply, or 0 for no limit.", "N")
    ] = 4000
    workers: Annotated[int, Option("The number of concurrent requests.", "N")] = 4
    timeout: Annotated[float, Option("How long to wait for each request.", "SECONDS")] = 300.0
    dry_run: Annotated[bool, Option("Show the prompts without sending or writing anything.")] = (
        False
    )
