"""Mojibake, lost characters, escaped bytes and HTML entities."""

import html
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from tabwitness.checks.text_cells import TextLocator
from tabwitness.io.types.cells import convert_cells
from tabwitness.io.types.formats import ColumnFormat
from tabwitness.scan.hashing import joined_bytes

# The bytes that continue a UTF-8 character, as Latin-1 and Windows-1252 show them.
_CONTINUATION = "[\u0080-\u00bf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
# UTF-8 read as one of those, or as Mac Roman, or with its A0 turned into a space. ftfy confirms it.
_MOJIBAKE = f"[Â-ô]{_CONTINUATION}|[√¬][^ 0-9(]|‚Ä|[ÃÂ] "
_BYTES = r"(?:\\+x[89a-fA-F][0-9a-fA-F])+|(?:<[c-f][0-9a-f]>(?:<[89ab][0-9a-f]>)+)+"
_CODE_POINT = r"\\+u([0-9a-fA-F]{4})|<U\+([0-9A-F]{4,8})>|_x(00[01][0-9A-F])_"
_ENTITY = "&(?:#[0-9]{2,6}|#[xX][0-9a-fA-F]{2,5}|[A-Za-z]{2,8}[0-9]{0,2});"
_FOR_A_LETTER = r"[A-Za-z]\?{1,3}[a-z]|[A-Z]{2}\?{1,3}[A-Z]{2}|\?\? \?\?"
_SIGNS = "|".join([_MOJIBAKE, _BYTES, _CODE_POINT, _ENTITY, _FOR_A_LETTER, "\ufffd"])
# Each sign that is all ASCII has one of these, and bytes are searched far faster than patterns.
_ASCII_SIGNS = b"\\<&?_"
# JSON, markup, addresses, paths and binary strings have escapes and question marks by right.
_ESCAPED_BY_RIGHT = re.compile(
    r"""^\s*(?:\{|\[["'{\[])|</?[a-zA-Z]\w*(?:\s[^<>]*)?/>|</\w+>|<(?:br|p)>|<\w+ \w+=|://|www\."""
    r"|\?[\w.-]+=|[A-Za-z]:\\|^\\+x[0-9a-f]{4,}$"
)

MOJIBAKE, LOST, QUESTION_MARK = "mojibake", "replacement characters", '"?" in place of a letter'
ESCAPES, ENTITIES = "escaped bytes", "HTML entities"


class Damage(NamedTuple):
    kind: str
    restored: str | None  # None where a character is lost for good


def damage_of(text: str) -> Damage | None:
    """
    >>> damage_of("SÃ£o Paulo"), damage_of("São Paulo")
    (Damage(kind='mojibake', restored='São Paulo'), None)
    """
    kinds, fixed = list[str](), text
    is_plain = not _ESCAPED_BY_RIGHT.search(text)
    for kind, undo in ((ESCAPES, _unescaped), (ENTITIES, _without_entities), (MOJIBAKE, _decoded)):
        if (is_plain or kind == MOJIBAKE) and (undone := undo(fixed)) != fixed:
            kinds, fixed = [*kinds, kind], undone
    if "\ufffd" in fixed:
        return Damage([*kinds, LOST][0], None)
    if kinds:
        return Damage(kinds[0], fixed.replace("\xa0", " ").strip() or None)
    return Damage(QUESTION_MARK, None) if is_plain and re.search(_FOR_A_LETTER, text) else None


def _unescaped(text: str) -> str:
    def from_bytes(match: re.Match[str]) -> str:
        escaped = bytes.fromhex("".join(re.findall("[0-9a-fA-F]{2}", match[0])))
        return escaped.decode(errors="replace")

    def from_code_point(match: re.Match[str]) -> str:
        point = int(match[match.lastindex or 0], 16)
        return chr(point) if point <= 0x10FFFF else "\ufffd"

    text = re.sub(_CODE_POINT, from_code_point, re.sub(_BYTES, from_bytes, text))
    # An emoji is escaped as two surrogates, which this joins.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _without_entities(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        plain = html.unescape(match[0])
        return plain if len(plain) == 1 else match[0]

    once = re.sub(_ENTITY, character, text)
    return re.sub(_ENTITY, character, once)  # text is often escaped twice: &amp;amp;


def _decoded(text: str) -> str:
    if not re.search(_MOJIBAKE, text):
        return text
    import ftfy

    return ftfy.fix_encoding(text)


@dataclass(frozen=True)
class BadCharacters(TextLocator):
    format: ColumnFormat

    def screen(self, text: pl.Series) -> pl.Series:
        data = joined_bytes(text)
        if data.isascii() and not any(sign in data for sign in _ASCII_SIGNS):
            return text.str.len_bytes() < 0
        return text.str.contains(_SIGNS)

    def judge(self, text: pl.Series) -> dict[str, Any]:
        restored = {cell: damage.restored for cell in text if (damage := damage_of(cell))}
        values = convert_cells(pl.Series(list(restored.values()), dtype=pl.String), self.format)
        return dict(zip(restored, values.values, strict=True))
