"""Marks for a missing value that are also real values: NA is Namibia, and Null a surname."""

import re

from tabwitness.dataset.screening.view import Column
from tabwitness.dataset.sentinels.meanings import terms_of

# Software's marks that are also a surname, a town, a language, a genotype or an abbreviation.
_ALSO_WORDS = ("na", "nan", "nat", "null", "undefined")
# A word blends in with its column if this share of the other values is in the same letter case,
# and an abbreviation is one more code if this share is as short.
_BLENDS_IN, _ALL_CODES = 0.05, 0.8
_LONGEST_CODE = 5
_NEGATED = re.compile(r"(?:not|non|un)[ _-]?(?!known)(.{3,})")
# More single characters than this may be a keyboard's, and not the codes of a few answers.
_MOST_LETTER_CODES = 5
# Beside these, or in a column that is named for one, NA is North America or Namibia.
_PLACES = {"europe", "asia", "africa", "oceania", "emea", "apac", "apj", "latam", "eu"}
_PLACE_NAMES = {"region", "continent", "country", "market", "territory", "geo", "nationality"}


def is_a_value(word: str, others: set[str]) -> bool:
    """Whether it is plainly one of them: Na among elements, "Unavailable" beside "Available"."""
    if (negated := _NEGATED.fullmatch(word.lower())) and negated[1] in map(str.lower, others):
        return True
    if word.lower() == "na":
        codes = [o for o in others if len(o) <= _LONGEST_CODE and _case(o) == _case(word)]
        sizes = [len(code) for code in codes if code.isalpha()]
        if word != "NA":
            return word != "na" or 2 * sizes.count(2) > len(others)
        answers = {"YES", "NO"} <= others or "MALE" in others
        return len(sizes) - sizes.count(1) >= max(1, _ALL_CODES * len(others)) and not answers
    if word in ("Nan", "Nat", "Null", "Blank"):
        return True
    if word in ("NAT", "UNK", "nat", "TBA", "TBC"):
        return sum(len(other) == len(word) for other in others) >= _ALL_CODES * len(others)
    return _is_a_mark(word) and word[0] not in "?#" and (not others or any(map(_is_a_mark, others)))


def other_meaning(column: Column, word: str, others: set[str]) -> str:
    """Why it could be meant here, if it could."""
    if word.lower() == "na" and (
        _PLACES.intersection(map(str.lower, others)) or _PLACE_NAMES & set(terms_of(column.name))
    ):
        return "Among places, it could be North America or Namibia."
    if word[0] == "?" and (not others or any(map(_is_a_mark, others))):
        return "Other values are symbols too, so it could be a real value."
    return ""


def is_wordlike(word: str, others: set[str]) -> bool:
    if word == "?":
        return sum(len(other) == 1 for other in others) > _MOST_LETTER_CODES
    if word.lower() not in _ALSO_WORDS or not any(_case(word)):
        return False
    alike = sum(len(other) > 1 and _case(other) == _case(word) for other in others)
    return alike >= max(1, _BLENDS_IN * len(others))


def _is_a_mark(text: str) -> bool:
    return bool(text) and not any(char.isalnum() for char in text)


def _case(text: str) -> tuple[bool, bool]:
    return text.isupper(), text.islower()
