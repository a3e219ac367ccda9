"""Commands that we suggest, quoted so that they paste into the user's shell."""

import re
import shlex
import sys
from collections.abc import Iterable

from tabwitness.phrasing import UNPRINTABLE, printable

_PLAIN_IN_CMD = re.compile(r"[\w./:\\-]+")
# What is expanded even inside double quotes: %NAME% by cmd.exe, and $name or $(...) by PowerShell.
_EXPANDED = re.compile(r"(%(?=.*%)|\$(?=[\w({$?^]))")
# Keywords whose flag has another name.
_FLAG_NAMES = {"classes": "class", "table_name": "table"}


def shell_command(words: Iterable[str]) -> str:
    return " ".join(map(shell_word, words))


def shell_flags(name: str, value: object) -> list[str]:
    """A keyword and its value as flags."""
    flag = "--" + _FLAG_NAMES.get(name, name).replace("_", "-")
    if name == "day_first":
        return [flag if value else "--month-first"]
    if isinstance(value, bool):
        return [flag if value else f"--no-{flag[2:]}"]
    texts = map(str, value if isinstance(value, list) else [value])
    return [f"{flag}{'=' if text.startswith('-') else ' '}{shell_word(text)}" for text in texts]


def shell_word(word: str) -> str:
    """One argument: for cmd.exe on Windows, and for a POSIX shell elsewhere."""
    return _for_cmd(word) if sys.platform == "win32" else _for_posix(word)


def _for_posix(word: str) -> str:
    if not UNPRINTABLE.search(word):
        return shlex.quote(word)
    # Bash and zsh read $'...', which can spell a control character without printing it.
    escaped = word.replace("\\", "\\\\").replace("'", "\\'")
    spelt = UNPRINTABLE.sub(
        lambda match: "".join(f"\\x{b:02x}" for b in match[0].encode(errors="surrogateescape")),
        escaped,
    )
    return f"$'{spelt}'"


def _for_cmd(word: str) -> str:
    """A caret escapes only outside quotes, so the quotes close around what would be expanded."""
    if _PLAIN_IN_CMD.fullmatch(word):
        return word
    pieces = _EXPANDED.split(printable(word))  # text and expanded characters in turn
    return "".join(
        f"^{piece}" if at % 2 else _in_double_quotes(piece)
        for at, piece in enumerate(pieces)
        if piece or not word
    )


def _in_double_quotes(text: str) -> str:
    """By the C runtime's rules: a quote is doubled, and so are the backslashes before one."""
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", text).replace('"', '""') + '"'
