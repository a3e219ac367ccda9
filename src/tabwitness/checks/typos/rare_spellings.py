"""Typos that a column's own counts give away: a rare value beside a common one."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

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
_LENGTHS = range(3, 121)
# The work is the product of these two.
_MOST_COMMON = 500
_MOST_RARE = 5000
# Of the values that are near one, only the nearest few are looked at closely.
_TRIED = 3
# Edits that are worth a closer look: two, or this share of a long text.
_EDITS = 2
_EDITED = 0.15
# A column is a closed list if its near-spellings are this share of its rare values,
_CLOSED = 0.5
# or if its values are so few that a real one is unlikely to land beside another.
_FEW_VALUES = 30
# Near-spellings must be this many times what the column's real neighbours lead one to expect.
_BEYOND_CHANCE = 4
# So many slips in one column are no coincidence, even if each could be a word.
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
# Mostly distinct texts may begin with one of a few words, as cars do with their make.
_MOST_FIRST_WORDS = 100
_PERSONAL = re.compile(
    r"(?:first|last|given|family|middle|full|sur|fore|nick|vor|nach|\b[fl]) ?name|author"
)
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class RareSpellings:
    meant: Mapping[str, str | None]  # None where two common values are as near
    level: Level


NO_SPELLINGS = RareSpellings({}, Level.NOTE)


def find_rare_spellings(column: Column, levels: Counter[str]) -> RareSpellings:
    """`levels` leave out what other checks report."""
    if names_a_person(column.name) or _PERSONAL.search(" ".join(words_of(column.name))):
        return NO_SPELLINGS
    texts = pl.Series(list(levels), dtype=pl.String)
    # Numbers are set aside, so that "12 patients" and "7 patients" are one wording.
    wordings = texts.str.replace_all(r"\d+", "0")
    if wordings.n_unique() <= _FREE_TEXT * levels.total():
        found = _among(wordings, levels)
        meant = {text: _with_numbers(usual, text) for text, usual in found.meant.items()}
        return RareSpellings(meant, found.level)
    first_words = texts.str.extract(r"^(\p{L}*)")
    if first_words.n_unique() > min(_MOST_FIRST_WORDS, _FREE_TEXT * len(texts)):
        return NO_SPELLINGS
    found, first_word = _among(first_words, levels), dict(zip(texts, first_words, strict=True))
    meant = {
        text: usual and usual + text.removeprefix(first_word[text])
        for text, usual in found.meant.items()
    }
    return RareSpellings(meant, Level.QUESTION)


def _among(wordings: pl.Series, levels: Counter[str]) -> RareSpellings:
    """The levels whose wording is misspelt, each with the wording that was meant."""
    wording_of, counts = dict(zip(levels, wordings.to_list(), strict=True)), Counter[str]()
    for text, wording in wording_of.items():
        counts[wording] += levels[text]
    ranked = sorted((w for w in counts if len(w) in _LENGTHS), key=lambda w: (-counts[w], w))
    common = [wording for wording in ranked[:_MOST_COMMON] if counts[wording] >= _RATIO]
    if not common or counts[ranked[-1]] * _RATIO > counts[common[0]]:
        return NO_SPELLINGS
    ranked = common + ranked[len(common) :][-_MOST_RARE:]
    neighbours = _neighbours(ranked, len(common), counts)
    typos = {text: near for text, near in neighbours.items() if near.is_rare}
    odds = _odds_of_rarity([counts[text] for text in ranked if text not in typos], len(common))
    # Neighbours of like number are real, and show how often real values of each kind are near.
    peers = Counter(near.wordlike for near in neighbours.values() if not near.is_rare)
    found = Counter(near.wordlike for near in typos.values())
    typos = {
        text: near
        for text, near in typos.items()
        if found[near.wordlike] >= _BEYOND_CHANCE * odds * peers[near.wordlike]
    }
    rare = sum(count * _RATIO <= counts[common[0]] for count in counts.values())
    closed = len(typos) >= _CLOSED * rare or len(counts) - len(typos) <= _FEW_VALUES
    slips = sum(counts[text] <= _SLIP_ROWS for text in typos)
    telling = slips >= _SEVERAL or not all(near.wordlike for near in typos.values())
    if not (level := _LEVELS.get((closed and not peers, telling, slips > 0))):
        return NO_SPELLINGS
    if slips < _SEVERAL:  # then one that could be a word, and recurs, is a word
        typos = {
            t: near for t, near in typos.items() if counts[t] <= _SLIP_ROWS or not near.wordlike
        }
    meant = {text: typos[own].meant for text, own in wording_of.items() if own in typos}
    return RareSpellings(meant, level)


def _odds_of_rarity(descending: list[int], common: int) -> float:
    """Of the pairs that were compared, those with a far rarer value against the others."""
    sizes = np.array(descending)
    common = min(common, len(sizes))
    uneven = (len(sizes) - np.searchsorted(sizes[::-1], _RATIO * sizes)).clip(max=common).sum()
    return float(uneven / max(common * (len(sizes) - (common + 1) / 2) - uneven, 1))


class _Neighbour(NamedTuple):
    meant: str | None  # None if two are as near
    distance: int
    is_rare: bool  # beside `meant`
    wordlike: bool


def _neighbours(ranked: list[str], common: int, counts: Counter[str]) -> dict[str, _Neighbour]:
    """The nearest commoner wording of each that has one, among the first `common` of `ranked`."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    lowered = [wording.lower() for wording in ranked]
    allowed = np.array([max(_EDITS, int(_EDITED * len(wording))) for wording in ranked[:common]])
    distances = cdist(
        lowered, lowered[:common], scorer=OSA.distance, score_cutoff=allowed.max(), dtype=np.uint8
    )
    distances[np.triu_indices(common)] = allowed.max() + 1
    nearest: dict[str, _Neighbour] = {}
    for at in np.flatnonzero((distances <= allowed).any(axis=1)).tolist():
        text, others = ranked[at], np.flatnonzero(distances[at] <= allowed)
        for other in others[np.argsort(distances[at, others], kind="stable")[:_TRIED]].tolist():
            meant, distance = ranked[other], int(distances[at, other])
            if (meant in nearest and nearest[meant].is_rare) or not is_misspelling(text, meant):
                continue
            is_rare = counts[text] * _RATIO <= counts[meant]
            if text not in nearest:
                nearest[text] = _Neighbour(meant, distance, is_rare, may_be_a_word(text, meant))
            elif is_rare and distance == nearest[text].distance:
                nearest[text] = nearest[text]._replace(meant=None)
    return nearest


def _with_numbers(wording: str | None, text: str) -> str | None:
    numbers = iter(_NUMBER.findall(text))
    return wording and _NUMBER.sub(lambda _: next(numbers), wording)
