"""Overrides for each guess that the reader makes."""

import codecs
from collections.abc import Mapping
from numbers import Integral
from typing import Annotated, Any

from tabwitness.errors import InputError
from tabwitness.options import READING, Option, OptionGroup, keywords_of
from tabwitness.phrasing import listing, quoted

FORMATS = ("csv", "xlsx", "parquet", "jsonl", "json")
# No separator at all: the file is one column. The ASCII unit separator stands in.
SINGLE_COLUMN = "\x1f"
_SEPARATOR_WORDS = {
    "tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "none": SINGLE_COLUMN,
    "\\x01": "\x01", "\\001": "\x01",
}  # fmt: skip
# A larger number is more likely a slip than a preamble, and lines are skipped one by one.
_MOST_SKIPPED = 10_000_000
# The reading options that were given, by name.
Reading = Mapping[str, Any]


def _reading(help: str, metavar: str | None = None, **more: Any) -> Option:
    return Option(READING + help, metavar, **more)


class ReadOptions(OptionGroup):
    """How to read a file. Whatever is left as None is worked out from the file itself."""

    format: Annotated[
        str | None,
        _reading("The file format: csv, xlsx, parquet, jsonl or json.", "NAME", values=FORMATS),
    ] = None
    encoding: Annotated[
        str | None, _reading("The text encoding, such as utf-8, cp1252 or shift-jis.", "NAME")
    ] = None
    separator: Annotated[
        str | None,
        _reading(
            'The field separator: one character, "tab", "space", or "none" for a single column.',
            "CHAR",
            values=(*_SEPARATOR_WORDS,),
        ),
    ] = None
    quote: Annotated[
        str | None,
        _reading(
            'The quote character, or "none" if fields are not quoted.', "CHAR", values=("none",)
        ),
    ] = None
    header: Annotated[
        bool | None,
        _reading("Whether the first row holds the column names.", flags=("--header/--no-header",)),
    ] = None
    header_rows: Annotated[
        int | None, _reading("The number of rows that the column names span.", "N")
    ] = None
    row_names: Annotated[
        bool | None,
        _reading(
            "Whether the first column holds row names and has no header, as R writes it.",
            flags=("--row-names/--no-row-names",),
        ),
    ] = None
    skip_lines: Annotated[
        int | None, _reading("The number of lines to skip above the header.", "N")
    ] = None
    skip_footer: Annotated[
        int | None, _reading("The number of lines to skip at the end of the file.", "N")
    ] = None
    decimal: Annotated[str | None, _reading('The decimal separator: "." or ",".', "CHAR")] = None
    day_first: Annotated[
        bool | None,
        _reading(
            "Whether 01/02/2024 means 1 February or January 2.",
            flags=("--day-first/--month-first",),
        ),
    ] = None
    sheet: Annotated[
        str | None, _reading("The worksheet to read, by name or by number from 1.", "SHEET")
    ] = None
    member: Annotated[str | None, _reading("The file to read from a zip archive.", "NAME")] = None

    def __post_init__(self) -> None:
        if isinstance(self.sheet, Integral):
            object.__setattr__(self, "sheet", str(self.sheet))
        for field in keywords_of(ReadOptions):
            kind, value = field.flag_type, getattr(self, field.name)
            if value is not None and not isinstance(value, Integral if kind is int else kind):
                raise TypeError(f"{field.name} takes {kind.__name__}, not {type(value).__name__}.")
        if self.separator in _SEPARATOR_WORDS:
            object.__setattr__(self, "separator", _SEPARATOR_WORDS[self.separator])
        if self.format not in (None, *FORMATS):
            raise InputError(
                f"--format must be one of {listing(FORMATS)}. Other formats are recognised "
                "automatically."
            )
        if self.separator is not None and not _is_mark(self.separator):
            raise InputError('--separator must be one ASCII character, "tab", "space" or "none".')
        if self.quote not in (None, "none") and not _is_mark(self.quote):
            raise InputError('--quote must be one ASCII character, or "none".')
        if self.separator is not None and self.separator == (self.quote or '"'):
            raise InputError("--separator and --quote must differ.")
        if self.decimal not in (None, ".", ","):
            raise InputError('--decimal must be "." or ",".')
        if not all(0 <= (n or 0) <= _MOST_SKIPPED for n in (self.skip_lines, self.skip_footer)):
            raise InputError(
                f"--skip-lines and --skip-footer must be between 0 and {_MOST_SKIPPED:,}."
            )
        if self.header_rows is not None and (self.header_rows < 1 or self.header is False):
            raise InputError(
                "--header-rows must be 1 or more, and cannot be used with --no-header."
            )
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise InputError(
                    f"{quoted(self.encoding)} is not a known encoding. Try utf-8 or cp1252."
                ) from None


def _is_mark(text: str | None) -> bool:
    return text is not None and len(text) == 1 and text.isascii() and text not in "\r\n"
