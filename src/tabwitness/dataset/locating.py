"""Which kind of place a table lies in."""

from typing import Any

from tabwitness.errors import InputError
from tabwitness.io.pipes import pipe_of
from tabwitness.io.remote import Remote
from tabwitness.passports.addresses import is_address


def remote_of(table: Any) -> Remote | None:
    """None for a plain file, folder, pattern or frame."""
    if isinstance(table, Remote):
        return table
    if pipe := pipe_of(table):
        return pipe
    if is_address(table):
        raise InputError(
            f"{table.partition('://')[0]}:// addresses cannot be read. Download the table first."
        )
    return None
