"""Typos that a column's own counts give away: a rare value beside a common one."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.checks.near_spellings import is_misspelling, may_be_a_word
from tabwitness.dataset.roles.ids import names_a_person, words_of
from tabwitness.dataset.screening.view import Column
from tabwitness.levels import Level

# The value that was meant has this many times the rows of its typo.
_RATIO = 8
# With more distinct values than this share of its cells, the column is free text or ids.
_FREE_TEXT = 0.5
# Longer texts are sentences, and shorter ones are near each other by chance.
_LENGTHS = range(4, 301)
# The work is the product of these two.
_MOST_COMMON = 500
_MOST_RARE = 5000
# Edits that are worth a closer look: two, or this share of a long text.
_EDITS = 2
_EDITED = 0.15
# A column is a closed list if its near-spellings are this share of its rare values,
_CLOSED = 0.5
# or if its values are so few that a real one is unlikely to land beside another.
_FEW_VALUES = 30
# Near-spellings must be this many times what the column's real neighbours lead one to expect.
_BEYOND_CHANCE = 4
# So many near-spellings in one column are no coincidence, even if each could be a word.
_SEVERAL = 3
# The same slip is seldom made more often. It can be copied, but so can a real value.
_SLIP_ROWS = 2
# By whether the column is a closed list, the spellings are telling, and some are slips.
_LEVELS = {
    (True, True, True): Level.WARNING,
    (True, True, False): Level.QUESTION,
    (True, False, True): Level.QUESTION,
    (False, True, True): Level.QUESTION,
    (False, True, False): Level.QUESTION,
}
_PERSONAL = {"first", "last", "given", "family", "middle", "full", "surname", "forename", "author"}
_PERSONAL |= {"firstname", "lastname", "fname", "lname", "vorname", "nachname", "nombre"}
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class RareSpellings:
    meant: Mapping[str, str | None]  # None where two common values are as near
    level: Level


def find_rare_spellings(column: Column, levels: Counter[str]) -> RareSpellings:
    """`levels` leave out what other checks report."""
    nothing = RareSpellings({}, Level.NOTE)
    if names_a_person(column.name) or _PERSONAL.intersection(words_of(column.name)):
        return nothing
    # Numbers are set aside, so that "12 patients" and "7 patients" are one wording.
    texts = pl.Series(list(levels), dtype=pl.String)
    wording_of = dict(zip(levels, texts.str.replace_all(r"\d+", "0"), strict=True))
    counts = Counter[str]()
    for text, wording in wording_of.items():
        counts[wording] += levels[text]
    if len(counts) > _FREE_TEXT * counts.total():
        return nothing
    ranked = sorted((w for w in counts if len(w) in _LENGTHS), key=lambda w: (-counts[w], w))
    common = [wording for wording in ranked[:_MOST_COMMON] if counts[wording] >= _RATIO]
    if not common or counts[ranked[-1]] * _RATIO > counts[common[0]]:
        return nothing
    ranked = common + ranked[len(common) :][-_MOST_RARE:]
    nearest, peers = _neighbours(ranked, len(common), counts)
    rare = sum(count * _RATIO <= counts[common[0]] for count in counts.values())
    sizes = np.array([counts[wording] for wording in ranked if wording not in nearest])
    chances = len(sizes) - np.searchsorted(sizes[::-1], _RATIO * sizes)
    compared = len(common) * (len(sizes) - (len(common) + 1) / 2) - chances.sum()
    expected = peers * chances.sum() / max(compared, 1)
    if len(nearest) < _BEYOND_CHANCE * expected:
        return nothing
    closed = len(nearest) >= _CLOSED * rare or len(counts) - len(nearest) <= _FEW_VALUES
    meant = {
        text: _with_numbers(nearest[wording], text)
        for text, wording in wording_of.items()
        if wording in nearest
    }
    telling = len(nearest) >= _SEVERAL or any(
        not may_be_a_word(wording, usual) for wording, usual in nearest.items() if usual
    )
    slips = any(counts[wording] <= _SLIP_ROWS for wording in nearest)
    level = _LEVELS.get((closed and not peers, telling, slips))
    return RareSpellings(meant, level) if level else nothing


def _neighbours(
    ranked: list[str], common: int, counts: Counter[str]
) -> tuple[dict[str, str | None], int]:
    """Each rare wording's common neighbour, and how many neighbours are too alike in number for
    either to be a typo. The first `common` of `ranked` are common."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    lowered = [wording.lower() for wording in ranked]
    allowed = np.array([max(_EDITS, int(_EDITED * len(wording))) for wording in ranked[:common]])
    distances = cdist(
        lowered, lowered[:common], scorer=OSA.distance, score_cutoff=allowed.max(), dtype=np.uint8
    )
    nearest, least, peers = dict[str, str | None](), dict[str, int](), 0
    for at, other in np.argwhere(np.tril(distances <= allowed, -1)).tolist():
        text, meant, distance = ranked[at], ranked[other], int(distances[at, other])
        if meant in nearest or not is_misspelling(text, meant):
            continue
        if counts[text] * _RATIO > counts[meant]:
            peers += text not in nearest
        elif distance < least.get(text, distance + 1):
            nearest[text], least[text] = meant, distance
        elif distance == least[text]:
            nearest[text] = None
    return nearest, peers


def _with_numbers(wording: str | None, text: str) -> str | None:
    numbers = iter(_NUMBER.findall(text))
    return wording and _NUMBER.sub(lambda _: next(numbers), wording)
