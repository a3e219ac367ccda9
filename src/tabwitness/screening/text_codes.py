"""Words, marks and dates that stand for a missing value."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from tabwitness.levels import Level
from tabwitness.scan.plan import Watch
from tabwitness.screening.suspect import Suspect
from tabwitness.screening.view import Column, View
from tabwitness.table.placeholders import CERTAIN_WORDS, GAP_WORDS, PROBABLE_WORDS

_NINES = re.compile(r"-9{2,}(\.0+)?")
# A survey's words for "no answer". They come joined, as in DK/NA, or after their number.
_NO_ANSWER = re.compile(r"do(?:n['’]?t| not) know|refus(?:ed|al)|not ascertained|no response")
_JOINT, _NUMBERED = re.compile(r"\s*[/;,]\s*| or "), re.compile(r"^\(?-?\d+[.):]?\s+")
_MOST_ANSWERS = 50
_EPOCH = date(1970, 1, 1)
# What spreadsheets, databases and clocks write for "no date" or "no end".
_DEFAULT_DATES = (
    date(1, 1, 1), date(1753, 1, 1), date(1800, 1, 1), date(1899, 12, 30), date(1899, 12, 31),
    date(1900, 1, 1), date(1901, 1, 1), date(1904, 1, 1), _EPOCH, date(2099, 12, 31),
    date(2999, 12, 31), date(9999, 1, 1), date(9999, 9, 9), date(9999, 12, 31),
)  # fmt: skip
_DAY = 86400.0
_EITHER = "It may be a category of its own, or an answer that nobody knows."
_KINDS = {"integer": "numbers", "number": "numbers", "boolean": "true and false", "time": "times"}


def suspect_text_codes(view: View) -> Iterator[Suspect]:
    told = {(s.column, s.value) for s in view.suspects}
    for column in view.columns:
        words = set(column.survey.tally.placeholders)
        if column.format.type == "string":
            words |= {level.strip() for level in column.levels if _NINES.fullmatch(level.strip())}
        for word in sorted(_non_answers(column) - words):
            if (column.index, word) not in told:
                yield Suspect.of_value("missing-code", Level.QUESTION, column.index, word, _EITHER)
        for word in sorted(words):
            if (column.index, word) not in told and (verdict := _judge(column, word)):
                yield Suspect.of_value("missing-code", verdict[0], column.index, word, verdict[1])


def _non_answers(column: Column) -> set[str]:
    if column.format.type != "string" or len(column.levels) > _MOST_ANSWERS:
        return set()
    levels = {level.strip() for level in column.levels}
    # Among abbreviations, NA/EU and DK/SE are places.
    in_words = 2 * sum(not level.isupper() for level in levels) > len(levels)

    def is_one(level: str) -> bool:
        parts = _JOINT.split(_NUMBERED.sub("", level))
        short = [in_words and len(parts) > 1 and len(p) == 2 and p.isupper() for p in parts]
        known = [
            bool(_NO_ANSWER.fullmatch(part.lower()))
            or part.lower() in PROBABLE_WORDS
            or (is_short and part in ("NA", "DK"))
            for part, is_short in zip(parts, short, strict=True)
        ]
        return any(known) and all(map(max, known, short))

    return set(filter(is_one, levels))


def _judge(column: Column, word: str) -> tuple[Level, str] | None:
    lowered = word.lower()
    if column.format.type != "string":
        if lowered in GAP_WORDS:
            return None
        return Level.ERROR, f"It stands among {_KINDS.get(column.format.type, 'dates')}."
    others = {level.strip() for level in column.levels} - set(column.survey.tally.placeholders)
    if _is_a_value(word, others):
        return None
    if lowered == "refused" or (column.is_label and lowered in PROBABLE_WORDS):
        return Level.QUESTION, _EITHER
    if lowered in CERTAIN_WORDS or word[0] == "?":
        return Level.ERROR, "It is a usual mark for a missing value."
    if lowered in PROBABLE_WORDS or not word[0].isalnum():
        return Level.WARNING, "It usually means that the value is not known."
    return None


def _is_a_value(word: str, others: set[str]) -> bool:
    """NA is also Namibia and North America, Na is sodium, Nan a name, and - the opposite of +."""
    if word.lower() == "na":
        alike = [o for o in others if len(o) <= 5 and o.isalpha() and _case(o) == _case(word)]
        if word != "NA":
            return word != "na" or 2 * sum(len(o) == 2 for o in alike) > len(others)
        return sum(len(o) >= 2 for o in alike) >= max(1, 0.8 * len(others)) and not (
            {"YES", "NO"} <= others or "MALE" in others
        )
    if word.lower() in ("nan", "nat", "null", "blank") and word.istitle():
        return True
    if word in ("NAT", "UNK", "nat"):
        return sum(len(o) == 3 for o in others) >= 0.8 * len(others)
    if not word[0].isalnum() and word[0] not in "?#<(\\" and not _NINES.fullmatch(word):
        return not others or any(not any(char.isalnum() for char in o) for o in others)
    return False


def _case(text: str) -> tuple[bool, bool]:
    return text.isupper(), text.islower()


def suspect_date_codes(view: View) -> Iterator[Suspect]:
    for column in view.columns:
        if column.format.type not in ("date", "datetime"):
            continue
        starts = {(day - _EPOCH).days * _DAY: day for day in _DEFAULT_DATES}
        rest = column.body
        for start in starts:
            rest = rest.without(start, start + _DAY - 1e-3)
        if len(rest) < 2:
            continue
        span = max(rest.high - rest.low, 365 * _DAY)
        for start, day in starts.items():
            watch = Watch(start, start + _DAY - 1e-3)
            count = column.body.counts[watch.among(column.body.values)].sum()
            gap = max(rest.low - start, start - rest.high)
            stacked = count >= max(5, 10 * rest.counts.max())
            spacing = (rest.high - rest.low) / (len(rest) - 1)
            if count and (stacked or gap > max(min(span / 2, 3650 * _DAY), 10 * spacing)):
                level = Level.ERROR if not 1800 <= day.year <= 2500 else Level.WARNING
                reason = (
                    "Software writes this date when it has none, and the other dates are unlike it."
                )
                suspect = Suspect.of_value(
                    "missing-code", level, column.index, day.isoformat(), reason
                )
                yield replace(suspect, watch=watch)
