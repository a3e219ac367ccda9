"""What a query may be. A read-only session stops writes to tables, and this stops the rest."""

import re

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted

# MySQL runs what is inside /*! and /*M!, and only some databases nest comments, so neither is
# passed over.
_SELECT = re.compile(
    r"(?:[\s(]|--[^\r\n]*\r?\n|/\*(?!M?!)(?:(?!/\*|\*/).)*\*/)*+(?:select|with|values|from|table)\b",
    re.IGNORECASE | re.DOTALL,
)


def require_select(query: str, barred: str | None = None) -> str:
    """The query without its closing semicolon.

    `barred` is a pattern for what reaches outside the database. It is sought in the whole text,
    since what counts as a string or a comment depends on the server's settings.
    """
    if not _SELECT.match(query) or "\0" in query:
        raise not_a_select()
    if barred and (match := re.search(barred, query, re.IGNORECASE)):
        raise InputError(
            f"The query contains {quoted(match[0])}, which could write or reach outside the "
            "database, so it was not run. Remove it, or create a view and pass that with --table."
        )
    return re.sub(r";[\s;]*(--[^\n']*\s*)?\Z", "", query)


def not_a_select() -> InputError:
    return InputError("--query must be one SELECT statement, since a database is only ever read.")
