"""The options of `verify` and `replay`."""

from collections.abc import Sequence
from typing import Annotated, Any

from tabwitness.dataset.options import PassportedOptions
from tabwitness.options import Option, PathLike


class VerifyOptions(PassportedOptions):
    """Check a table's bytes, schema and lineage. Exit 1 if any fails."""

    command = "verify"

    strict: Annotated[bool, Option("Also fail if a file in the lineage cannot be checked.")] = False


class ReplayOptions(PassportedOptions):
    """Rebuild a derived table from its lineage. Exit 1 if its content differs."""

    command = "replay"

    out: Annotated[
        PathLike | None, Option("Save the rebuilt table here, if it matches.", "PATH")
    ] = None
    source: Annotated[
        Sequence[str] | Any,
        Option("Allow replay to contact this server, if the lineage starts from it.", "URL"),
    ] = ()
