"""Overrides for each guess that the reader makes."""

import codecs
from dataclasses import dataclass, fields
from typing import Any

from tabwitness.errors import InputError
from tabwitness.phrasing import listing, quoted

FORMATS = ("csv", "xlsx", "parquet", "jsonl")
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is left as None is worked out from the file itself."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None  # one character, or "none"
    header: bool | None = None
    skip_lines: int | None = None
    skip_footer: int | None = None
    decimal: str | None = None
    day_first: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.separator in _SEPARATOR_WORDS:
            object.__setattr__(self, "separator", _SEPARATOR_WORDS[self.separator])
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format must be one of {listing(FORMATS)}.")
        if self.separator is not None and not _is_mark(self.separator):
            raise InputError('--separator must be one ASCII character, "tab" or "space".')
        if self.quote not in (None, "none") and not _is_mark(self.quote):
            raise InputError('--quote must be one ASCII character, or "none".')
        if self.separator is not None and self.separator == (self.quote or '"'):
            raise InputError("--separator and --quote must differ.")
        if self.decimal not in (None, ".", ","):
            raise InputError('--decimal must be "." or ",".')
        if min(self.skip_lines or 0, self.skip_footer or 0) < 0:
            raise InputError("--skip-lines and --skip-footer cannot be negative.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, UnicodeError):
                raise InputError(
                    f"{quoted(self.encoding)} is not an encoding. Try utf-8, cp1252 or shift-jis."
                ) from None

    def given(self) -> dict[str, Any]:
        """The options that were set."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}


def _is_mark(text: str | None) -> bool:
    return text is not None and len(text) == 1 and text.isascii() and text not in "\r\n"
