"""A text file's encoding: UTF-8 if it decodes, or else chardet's answer with its doubt."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np

from tabwitness.errors import InputError
from tabwitness.io.source import Guess
from tabwitness.levels import Level
from tabwitness.phrasing import quoted

_EVIDENCE_BYTES = 200_000
# Hive's separators, terminal escapes and mangled punctuation would make a file look binary.
_HARMLESS = bytes.maketrans(b"\x01\x02\x03\x07\x19\x1a\x1b\x1f", b" " * 8)
_CONTROLS = bytes([*range(9), *range(14, 32)])
_ASCII = bytes(range(128))
# Whatever lies between spaces, digits and punctuation. GB18030 has digits inside its characters.
_WORD = re.compile(rb"(?:[\x81-\xfe][0-9][\x81-\xfe][0-9]|[^\x00-?])+")
_LINE_END = re.compile(rb"[\r\n]")
_UNICODE = (
    "utf-8",
    "utf-8-sig",
    *(f"utf-{n}{end}" for n in (16, 32) for end in ("", "-le", "-be")),
)
_DOUBLE_BYTE = ("cp932", "cp949", "euc_jis_2004", "gb18030", "big5hkscs")
_CODE_PAGES = (*(f"cp{n}" for n in (*range(1250, 1259), 874)), "koi8-r", "koi8-u", *_DOUBLE_BYTE)
# Spreadsheets still offer CSV for MS-DOS and for Macintosh.
_OLD_CODE_PAGES = ("cp850", "mac_roman")
_PUNCTUATION = "\N{LEFT SINGLE QUOTATION MARK}\N{EN DASH}—…•™®".encode("cp1252")
_IN_WORDS = set("\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}".encode("cp1252"))
# Most tables that are not UTF-8 are in this, so it needs a smaller lead than the others.
_USUAL = "cp1252"
_USUAL_LEAD, _CLEAR_LEAD = 1.25, 2.0
# A word or two can favour the wrong language by chance, so they must lead by twice as much.
_FEW_WORDS = 2
# chardet gives a lone sign such as "£" less than this in any encoding, and a real word more.
_NOISE = 0.01
# Below this, its first choice for one short word is often the wrong script.
_CONVINCING = 0.03
# Units such as "°C" and "µS" spell East Asian characters, so those must score and lead by more.
_CONVINCING_DOUBLE_BYTE, _DOUBLE_BYTE_LEAD = 0.1, 20
# Lines that are looked at in each chunk, where some might be UTF-8.
_SUSPECTS = 20


class _Reading(NamedTuple):
    encoding: str
    confidence: float
    words: list[str]


def find_encoding(data: BinaryIO, name: str) -> tuple[str, tuple[Guess, ...]]:
    """The encoding of the file called `name`, and the doubt about it if there is any."""
    head = data.read(_EVIDENCE_BYTES)
    tame = head.translate(_HARMLESS)
    if len(tame.translate(None, _CONTROLS)) < len(tame):
        found = _readings(tame, (*_UNICODE, *_CODE_PAGES))
        if not found:
            raise _binary(name)
        if found[0].encoding.startswith(("utf-16", "utf-32")):
            return found[0].encoding, ()
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16", ()
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8-sig", ()
    data.seek(0)
    chunks = (chunk for chunk in _chunks(data) if not chunk.isascii())
    first = next(chunks, b"")
    if _is_utf8(first):
        return "utf-8", ()
    lines = [line for line in first.splitlines() if not line.isascii()]
    if 2 * sum(map(_is_utf8, lines)) >= len(lines):
        return "utf-8", ()  # reading it will name the line that is not
    seen, in_utf8 = _ASCII + bytes(set(first)), None
    for chunk in chain([first], chunks):
        in_utf8 = in_utf8 or _a_line_in_utf8(chunk)
        # A letter that tells two code pages apart may first appear far into the file.
        for new in sorted(set(chunk.translate(None, seen))):
            lines.append(_line_around(chunk, chunk.index(new)))
            seen += bytes([new])
    # chardet's models are of prose. Digits, English names and a value that is repeated on every
    # row would outvote the few letters that tell one code page from another.
    words = [word for word in dict.fromkeys(_WORD.findall(b" ".join(lines))) if not word.isascii()]
    evidence = b" ".join(words) + b" "
    # Signs and punctuation are letters in the old code pages, and a letter always scores higher.
    signs = _IN_WORDS & set(evidence) or not evidence.translate(None, _ASCII + _PUNCTUATION)
    old = not signs and any(len(word) > 2 for word in words)
    found = _readings(evidence, (*_CODE_PAGES, *(_OLD_CODE_PAGES if old else ())))
    if not found:
        raise _binary(name)
    chosen, rival = _choose(found)
    if in_utf8 and chosen.encoding == _USUAL:
        return _USUAL, (_mixed(in_utf8),)
    return chosen.encoding, (_unsure(chosen, rival),) if rival else ()


def undecodable(data: BinaryIO, name: str, encoding: str) -> InputError:
    """The error for a file that failed to decode, with the line at which it does."""
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in _chunks(data):
            line += decoder.decode(chunk).count("\n")
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(encoding, "replace").count("\n")
    except UnicodeError:  # UTF-16 without its byte-order mark
        pass
    return InputError(
        f"{name} is not {encoding} throughout: line {line:,} has bytes of another encoding, such "
        f"as {'utf-8' if encoding == _USUAL else _USUAL}. If the file mixes two, fix such lines "
        "or export it again as UTF-8. If it uses a single encoding, pass it with --encoding."
    )


def _chunks(data: BinaryIO) -> Iterator[bytes]:
    """Each ends with a line, or failing that between two UTF-8 characters."""
    while chunk := data.read(_EVIDENCE_BYTES):
        chunk += data.readline(_EVIDENCE_BYTES)
        for _ in range(_EVIDENCE_BYTES):
            if chunk[-1] < 0x80 or not (more := data.read(1)):
                break
            chunk += more
        yield chunk


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _line_around(chunk: bytes, at: int) -> bytes:
    start = max(chunk.rfind(b"\n", 0, at), chunk.rfind(b"\r", 0, at)) + 1
    end = _LINE_END.search(chunk, at)
    return chunk[start : end.start() if end else None]


def _a_line_in_utf8(chunk: bytes) -> bytes | None:
    octets = np.frombuffer(chunk, np.uint8)
    pairs = np.flatnonzero((octets[:-1] >= 0xC2) & (octets[1:] >> 6 == 2))
    return next(filter(_is_utf8, (_line_around(chunk, at) for at in pairs[:_SUSPECTS])), None)


def _readings(evidence: bytes, encodings: tuple[str, ...]) -> list[_Reading]:
    """chardet's candidates, best first. Of those that give the same text, only one is kept."""
    import chardet

    candidates = chardet.detect_all(
        evidence,
        ignore_threshold=True,
        include_encodings=encodings,
        max_bytes=len(evidence),
        prefer_superset=True,
        compat_names=False,
    )
    by_text: dict[str, _Reading] = {}
    for candidate in candidates:
        if encoding := candidate["encoding"]:
            text = evidence.decode(encoding, "replace")
            best = by_text.setdefault(
                text, _Reading(encoding, candidate["confidence"], text.strip(" ").split(" "))
            )
            if encoding == _USUAL:
                by_text[text] = best._replace(encoding=_USUAL)
    western = evidence.decode(_USUAL, "replace")
    if by_text and "\N{REPLACEMENT CHARACTER}" not in western:  # chardet omits a score of 0
        by_text.setdefault(western, _Reading(_USUAL, 0, western.strip(" ").split(" ")))
    return list(by_text.values())


def _choose(found: list[_Reading]) -> tuple[_Reading, _Reading | None]:
    """The reading to use and, unless it is clearly the best, its nearest rival."""
    best, *others = found
    if not others:
        return best, None
    lead = _USUAL_LEAD if best.encoding == _USUAL else _CLEAR_LEAD
    if len(best.words) <= _FEW_WORDS:
        lead *= _CLEAR_LEAD
    floor, over_usual = 0 if best.encoding == _USUAL else _CONVINCING, _CLEAR_LEAD
    if best.encoding in _DOUBLE_BYTE:
        floor, over_usual = _CONVINCING_DOUBLE_BYTE, _DOUBLE_BYTE_LEAD
    clear = best.confidence >= max(floor, lead * others[0].confidence)
    if clear and best.encoding not in _OLD_CODE_PAGES:
        return best, None
    usual = next((reading for reading in others if reading.encoding == _USUAL), None)
    if usual and best.confidence < max(_NOISE, over_usual * usual.confidence):
        return usual, best
    return best, usual or others[0]


def _unsure(chosen: _Reading, rival: _Reading) -> Guess:
    pairs = zip(chosen.words, rival.words, strict=False)
    ours, theirs = next((pair for pair in pairs if pair[0] != pair[1]), ("", ""))
    what = f"The file is not UTF-8, and its encoding is uncertain. It was read as {chosen.encoding}"
    return Guess(
        "encoding",
        Level.QUESTION,
        f"{what}, which gives {quoted(ours)} where {rival.encoding} gives {quoted(theirs)}.",
        f"If that is wrong, pass the encoding, as in --encoding {rival.encoding}.",
        f"{what}, but could be {rival.encoding}.",
        {"encoding": chosen.encoding},
    )


def _mixed(line: bytes) -> Guess:
    word = next(word for word in _WORD.findall(line) if not word.isascii())
    what = f"The file was read as {_USUAL}, but some of its lines are UTF-8 and come out garbled"
    garbled = word.decode(_USUAL, "replace")
    return Guess(
        "encoding",
        Level.WARNING,
        f"{what}: {quoted(word.decode(errors='replace'))} as {quoted(garbled)}.",
        "Export the file again in one encoding, or read the files that it was joined from.",
        f"{what}.",
        {"encoding": _USUAL},
    )


def _binary(name: str) -> InputError:
    return InputError(
        f"{name} is a binary file in no format that tabwitness knows. "
        "Export its table as CSV or Parquet."
    )
