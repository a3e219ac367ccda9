"""The evidence on each word or mark that could stand for a missing value."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator
from statistics import median

import numpy as np

from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column, View
from tabwitness.dataset.sentinels.candidates import DENSE
from tabwitness.dataset.sentinels.homonyms import is_a_value, is_wordlike, other_meaning
from tabwitness.dataset.sentinels.meanings import Kind, meaning_of
from tabwitness.dataset.sentinels.non_answers import is_non_answer, is_unknown
from tabwitness.dataset.sentinels.verdict import Place, Sign, signs_of, verdict_on
from tabwitness.io.types.placeholders import CERTAIN_WORDS, NULL_WORDS, PROBABLE_WORDS
from tabwitness.scan.typed import as_floats

# A placeholder that matters is among a column's commonest values.
_COMMONEST = 60
_FEWEST_REPEATS = 3
_NEGATIVE_CODE = re.compile(r"-(?:1|9{2,})(\.0+)?")
# An id, postcode or phone number of one digit. With fewer zeros it could be midnight.
_FILLER = re.compile(r"(?:(?:9[-() ]*){4,}|(?:0[-() ]*){5,})")
# A filler is this many times as common as the usual id.
_FILLER_HEIGHT = 5
# Statistical offices mark a suppressed figure so. T is a trace, which is a small amount.
_FOOTNOTE = re.compile(r"[xX]+|[A-SU-Z]|N[A-Z]|n\.?/?[a-z]\.?|[(\[]\w{1,2}[)\]]|[†‡§#~^]+")
# Among fewer numbers than this a letter is one more label, as are floor G and chromosome X.
_MOST_LABELS = 50
_QUANTITY = re.compile(r"[-+<>~$€£¥₹ ]*\d[^A-Za-z]*[A-Za-z./%]*")
# Times and amounts that were read as text fill this share of their column, beside a few phrases.
_QUANTITIES, _MOST_PHRASES = 0.7, 5
# Up to this many letters among numbers are labels, as rooms are 12, 14 and B.
_INITIALS = 2
_SAYS_HOW_MANY = re.compile(
    r"(?i)\b(?:none|nil|no|zero|never|free|all|total|other|less|more|under)\b"
)
# Accountants write a dash for nil, and forms offer "none" before 1, 2 and 3.
_NIL = re.compile(r"(?i)none|nil|-{1,2}|[–—]")
# Software writes this in lower case. With a capital, someone named a category so.
_CHOSEN_LABELS = ("Undefined", "UNDEFINED")
# Zero is within a column's reach if its lowest value is at most this share of its median.
_NEAR_ZERO = 0.5
# Of the rows that have either of two codes, the share that has both.
_SAME_ROWS = 0.95

_KINDS = {"integer": "numbers", "number": "numbers", "boolean": "true and false", "time": "times"}
_REASONS = {
    Sign.NIL: "It could also mean zero: no cell of the column is written as 0.",
    Sign.WORDLIKE: "It is written like the other values, so it could be a real word.",
    Sign.RESERVED: "It is a common placeholder for a missing value.",
    Sign.CONVENTIONAL: "It usually means that the value is not known.",
    Sign.NON_ANSWER: "It may be a category of its own, or mean that the answer is unknown.",
    Sign.FOREIGN: "It is written unlike the other values.",
    Sign.SAME_ROWS: "It occurs in the same rows as a missing-value code in a numeric column.",
    Sign.USED_ELSEWHERE: "It looks like a missing-value code in another column too.",
}


def suspect_text_codes(view: View) -> Iterator[Suspect]:
    """It runs after the rule for numbers, whose codes it looks for in the text beside them."""
    told = {(suspect.column, suspect.value) for suspect in view.suspects}
    texts = [column for column in view.columns if column.format.type == "string"]
    commonest = {column.index: _commonest(column) for column in texts}
    codes = [
        s for s in view.suspects if s.check == "missing-code" and not s.watch.texts and s.value
    ]
    twins = {c.index: _on_rows_of(codes, c, commonest[c.index], view) for c in texts}
    known = {f"{code.value}{end}" for code in codes for end in ("", ".0")}.union(*twins.values())
    columns_with = Counter(w for column in view.columns for w in column.survey.tally.placeholders)
    for column in view.columns:
        if column.format.type != "string":
            known.update(column.survey.tally.placeholders)
    for column in view.columns:
        if column.format.type == "string":
            place = Place.AMONG_WORDS
            found = _among_words(column, commonest[column.index], known, columns_with)
            found |= dict.fromkeys(twins[column.index], (Sign.FOREIGN | Sign.SAME_ROWS, ""))
        else:
            place, found = Place.AMONG_NUMBERS, _among_numbers(column)
        for word, (signs, reason) in sorted(found.items()):
            if (column.index, word) not in told and (verdict := verdict_on(place, signs)):
                usual = [text for sign, text in _REASONS.items() if sign in verdict.given]
                reasons = [reason] if reason else usual
                yield Suspect.of_value("missing-code", verdict.level, column.index, word, *reasons)


def _among_numbers(column: Column) -> dict[str, tuple[Sign, str]]:
    """Each word's signs, and its reason where the signs do not give it."""
    tally, found = column.survey.tally, {}
    figures = tally.words >= _FEWEST_REPEATS and len(column.body) > _MOST_LABELS
    for word in (*tally.placeholders, *tally.some_words):
        evidence: dict[Sign, object] = {
            Sign.NIL: may_mean_zero(column, word),
            Sign.RESERVED: word in tally.placeholders and word.lower() not in NULL_WORDS,
            Sign.CONVENTIONAL: word in tally.some_words
            and ((figures and _FOOTNOTE.fullmatch(word)) or is_non_answer(word, in_words=True)),
        }
        where = f"It occurs among {_KINDS.get(column.format.type, 'dates')}."
        found[word] = signs_of(evidence), "" if evidence[Sign.NIL] else where
    return found


def _among_words(
    column: Column, commonest: list[str], known: set[str], columns_with: Counter[str]
) -> dict[str, tuple[Sign, str]]:
    placeholders = column.survey.tally.placeholders
    in_words = 2 * sum(not level.isupper() for level in commonest) > len(commonest)
    non_answers = {level for level in commonest if is_non_answer(level, in_words)}
    foreign = _foreign(column, commonest, known)
    words = {*placeholders, *non_answers, *foreign}
    others = {level.strip() for level in column.levels} - set(placeholders) if words else set()
    found = {}
    for word in (word for word in words if not is_a_value(word, others)):
        lowered, echoed = word.lower(), columns_with[word] > 1
        mark = word in placeholders and not word[0].isalnum()
        unknown = lowered in PROBABLE_WORDS or (word in non_answers and is_unknown(word))
        usual = mark or (unknown and lowered != "refused" and not column.is_label)
        meaning = other_meaning(column, word, others)
        evidence = {
            Sign.RESERVED: (lowered in CERTAIN_WORDS and word not in _CHOSEN_LABELS)
            or (mark and word[0] == "?"),
            Sign.CONVENTIONAL: usual or (word in foreign and word.lstrip("-").startswith("99")),
            Sign.NON_ANSWER: unknown or word in non_answers,
            Sign.FOREIGN: word in foreign,
            Sign.USED_ELSEWHERE: word in known and not _NIL.fullmatch(word),
            Sign.AMBIGUOUS: meaning,
            Sign.WORDLIKE: not echoed and is_wordlike(word, others),
        }
        found[word] = signs_of(evidence), meaning
    return found


def _commonest(column: Column) -> list[str]:
    levels = column.levels
    repeated = [level for level, n in levels.items() if n > 1 or len(levels) <= _COMMONEST]
    ranked = heapq.nsmallest(_COMMONEST, repeated, key=lambda level: (-levels[level], level))
    return [level.strip() for level in ranked]


def _foreign(column: Column, commonest: list[str], known: set[str]) -> set[str]:
    """Numbers among words, phrases among quantities, and fillers among ids."""
    levels = column.levels
    digits = {level for level in commonest if _QUANTITY.fullmatch(level)}
    found = set(filter(_NEGATIVE_CODE.fullmatch, digits))
    bare = {level for level in digits if not any(map(str.isalpha, level))}
    found |= bare & known if bare <= known | found else set()
    found |= {level for level in _abbreviations(commonest) if level in known}
    if len(levels) < DENSE or 2 * len(digits) < len(commonest) - _MOST_PHRASES:
        return found
    common = max(_FEWEST_REPEATS, _FILLER_HEIGHT * median(levels.values()))
    found |= {level for level in digits if _FILLER.fullmatch(level) and levels[level] >= common}
    phrases = [level for level in commonest if not any(map(str.isdigit, level))]
    if 0 < len(phrases) <= _MOST_PHRASES:
        quantities = sum(bool(_QUANTITY.fullmatch(level)) for level in levels)
        if quantities >= _QUANTITIES * len(levels):
            repeated = (p for p in phrases if levels[p] >= _FEWEST_REPEATS and len(p) > _INITIALS)
            found |= {phrase for phrase in repeated if not _SAYS_HOW_MANY.search(phrase)}
    return found


def _abbreviations(levels: list[str]) -> list[str]:
    """The one or two values in capitals among words."""
    capitals = [level for level in levels if level.isupper() and level.isalpha()]
    return capitals if len(capitals) <= 2 < len(levels) - len(capitals) else []


def _on_rows_of(codes: list[Suspect], column: Column, commonest: list[str], view: View) -> set[str]:
    """Only an abbreviation: a plain word there is the reason for the code, such as "retired"."""
    found = set()
    for word in _abbreviations(commonest) if codes else ():
        rows = (column.sampled == word).fill_null(False).to_numpy()
        for code in codes[:_COMMONEST] if rows.sum() >= DENSE else ():
            coded = code.watch.among(as_floats(view.by_index[code.column].sampled))
            if np.sum(rows & coded) >= _SAME_ROWS * np.sum(rows | coded):
                found.add(word)
    return found - set(column.survey.tally.placeholders)


def may_mean_zero(column: Column, word: str) -> bool:
    body = column.body
    if column.is_numeric and word.lower() == "nil":  # it is a word for zero
        return True
    if not column.is_numeric or not _NIL.fullmatch(word) or not len(body) or body.count_of(0):
        return False
    kind = meaning_of(column).kind
    return kind is Kind.AMOUNT or (kind is not Kind.LABEL and body.low <= _NEAR_ZERO * body.median)
