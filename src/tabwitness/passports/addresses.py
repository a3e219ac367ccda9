"""Tables that a URL names. `Path` would mangle one, and it may hold a password."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

_SCHEME = re.compile(r"[a-z][a-z0-9+._:-]+://", re.IGNORECASE)
_MANGLED = re.compile(r"[a-z][a-z0-9+._:-]+:[/\\]", re.IGNORECASE)
_SECRET_KEY = re.compile(r"pass|pwd|secret|token|sig|key|credential", re.IGNORECASE)
# A password that was typed without escapes may hold any character, so it runs to the last @
# before the query string.
_PASSWORD = re.compile(
    r"(?<=://)([^:/?\[]*):(?!\d+(?:/[^@?]*)?\?\w+=)(.*?)@(?=[^@]*(?:\?\w+=|\Z))", re.DOTALL
)


def is_address(table: Any) -> bool:
    return isinstance(table, str) and bool(_SCHEME.match(table))


def was_address(path: Any) -> bool:
    """Also true of a URL that went through Path, which drops one of its slashes."""
    return isinstance(path, str | os.PathLike) and bool(_MANGLED.match(os.fspath(path)))


def path_or_address(text: str) -> Path | str:
    """What a word of the command line stands for."""
    return text if is_address(text) else Path(text)


def split_password(address: str) -> tuple[str, str | None]:
    """The address without the password after its user's name, and that password."""
    match = _PASSWORD.search(address)
    if not match or match.start() != address.index("://") + 3:
        return address, None
    return f"{address[: match.start()]}{match[1]}@{address[match.end() :]}", unquote(match[2])


def without_password(address: str) -> str:
    """The address as it may be shown or stored.

    >>> without_password("postgresql://ana:p%40ss@db/shop?sslmode=require&password=x")
    'postgresql://ana@db/shop?sslmode=require'
    """
    base, _, query = split_password(address)[0].partition("?")
    pairs = [pair.partition("=") for pair in query.split("&")]
    kept = [f"{key}={value}" for key, is_pair, value in pairs if is_pair and not is_secret(key)]
    return f"{base}?{'&'.join(kept)}" if kept else base


def is_secret(key: str) -> bool:
    return bool(_SECRET_KEY.search(unquote(key)))
