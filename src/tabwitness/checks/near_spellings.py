"""Whether one text could be a slip of the hand for another."""

import re

_DIGITS = re.compile(r"\d")
_DOUBLED = re.compile(r"(.)\1+")
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
_WORDS = re.compile(r"[^\W_]+")
# Where other columns already say which value is meant, this share of it may be garbled,
_GARBLED = 0.6
# but only by one wrong key. Other edits also turn one name into another, so there may be two
# in eight letters, and more only in a tenth of a long text.
_EDITED, _EDITS, _EDITED_IF_LONG = 0.25, 2, 0.1
# A shorter word is one edit from many others, or is a label: vitamin A, grade II.
_SHORTEST_WORD = 5
# From this length a word stays recognisable after two edits.
_LONG_WORD = 9
# Beginnings that reverse or shift a meaning in an edit or two: unemployed, atypical, hypotension.
_PREFIX = re.compile(
    r"^(?:un|in|im|ir|il|ab|de|re|ex|en|em|bi|tri|hyper|hypo|inter|intra|m[ai]cro|a)"
)
# Pairs of ordinary words that one column may well hold side by side.
_OPPOSITES = re.compile(r"north|south|east|west|[mp]aternal")


def is_garbled(text: str, meant: str) -> bool:
    """For a cell whose row says what was meant. Another digit is another value, not a slip.

    >>> is_garbled("3x1x0", "35150"), is_garbled("35151", "35150"), is_garbled("Leds", "Leeds")
    (True, False, True)
    """
    from rapidfuzz.distance import OSA

    if len(text) == len(meant):
        changed = [pair for pair in zip(text, meant, strict=True) if pair[0] != pair[1]]
        if any(first.isdigit() and second.isdigit() for first, second in changed):
            return False
        # One wrong key, struck each time, is a fault of the keyboard or of the scanner.
        if len(set(changed)) == 1 and len(changed) <= _GARBLED * len(meant):
            return True
    elif _DIGITS.findall(text) != _DIGITS.findall(meant):
        return False
    allowed = max(min(_EDITS, _EDITED * len(meant)), _EDITED_IF_LONG * len(meant))
    return OSA.distance(text.lower(), meant.lower()) <= allowed


def is_misspelling(text: str, meant: str) -> bool:
    """For a value with nothing but its spelling to go by.

    >>> is_misspelling("Ahemdabad", "Ahmedabad"), is_misspelling("Iraq", "Iran")
    (True, False)
    """
    words, meant_words = _WORDS.findall(text.lower()), _WORDS.findall(meant.lower())
    joined, meant_joined = "".join(words), "".join(meant_words)
    if joined == meant_joined or _DIGITS.findall(text) != _DIGITS.findall(meant):
        return False
    if len(text) == len(meant) >= _LONG_WORD:
        slips = [pair for pair in zip(text, meant, strict=True) if pair[0] != pair[1]]
        # The same wrong key twice, or a letter in place of a space.
        if len(set(slips)) == 1 and (len(slips) > 1 or slips[0][1] == " "):
            return True
    if len(words) != len(meant_words):
        return False
    changed = [pair for pair in zip(words, meant_words, strict=True) if pair[0] != pair[1]]
    return all(_is_misspelt_word(*pair) for pair in changed)


def _is_fumble(text: str, meant: str) -> bool:
    """Letters changed places or were doubled, which seldom makes another word."""
    return sorted(text) == sorted(meant) or _DOUBLED.sub(r"\1", text) == _DOUBLED.sub(r"\1", meant)


def may_be_a_word(text: str, meant: str) -> bool:
    """Whether a misspelling is of the kind that real neighbours are: Iceland and Ireland."""
    pairs = zip(_WORDS.findall(text.lower()), _WORDS.findall(meant.lower()), strict=False)
    return all(
        len(usual) < _LONG_WORD
        and not _is_fumble(word, usual)
        and (
            len(word) == len(usual)
            or len(usual) < _SHORTEST_WORD
            or (word[0], word[-1]) != (usual[0], usual[-1])
        )
        for word, usual in pairs
        if word != usual
    )


def _is_keystroke(word: str, meant: str) -> bool:
    """The few slips that can be told in a short word: Mael, Mle and Malw, but not Mole."""
    if max(len(word), len(meant)) < _SHORTEST_WORD - 1 or word[0] != meant[0]:
        return False
    if len(word) != len(meant):
        return _is_fumble(word, meant) or (len(word) < len(meant) and word[-1] == meant[-1])
    keys = [(struck, aimed) for struck, aimed in zip(word, meant, strict=True) if struck != aimed]
    struck, aimed = keys[0]
    return _is_fumble(word, meant) or struck + aimed in _KEYBOARD or aimed + struck in _KEYBOARD


def _is_misspelt_word(word: str, meant: str) -> bool:
    from rapidfuzz.distance import OSA

    if not (word + meant).isalpha() or word.removesuffix("s") == meant.removesuffix("s"):
        return False
    if len(meant) < _SHORTEST_WORD and not _is_keystroke(word, meant):
        return False
    if OSA.distance(word, meant) > (_EDITS if min(len(word), len(meant)) >= _LONG_WORD else 1):
        return False
    stems = {word, _PREFIX.sub("", word)} & {meant, _PREFIX.sub("", meant)}
    return not stems and _OPPOSITES.sub("", word) != _OPPOSITES.sub("", meant)
