"""Keeping credentials out of what we repeat from a library's error."""

import os
import re

from tabwitness.phrasing import printable, shortened

_SECRET_VARIABLE = re.compile(r"(AWS|AZURE|GOOGLE)_.*(KEY|KEY_ID|SECRET|TOKEN|STRING)")
_QUERY_OR_LOGIN = re.compile(r"\?[\w.%-]+=\S*|(?<=://)[^/\s]*:\S*@")
# Room for a path and a reason.
_LONGEST_CAUSE = 300


def cause_of(error: BaseException) -> str:
    """The error's first line, with no key, token or query string."""
    text = str(error).strip().partition("\n")[0] or type(error).__name__
    for name, value in os.environ.items():
        if value and _SECRET_VARIABLE.fullmatch(name):
            text = text.replace(value, "***")
    return printable(shortened(_QUERY_OR_LOGIN.sub("", text).rstrip(". "), _LONGEST_CAUSE))
