"""The words in which people say that they have no value."""

import re

_NOT = r"(?:not|non|no|un) ?"
_TOLD = (
    "available|avail|known|specified|stated|reported|recorded|provided|disclosed|defined"
    "|determined|collected|entered|supplied|captured|ascertained"
)
_SUBJECT = r"(?:(?:data|info|information|value) (?:is )?)?"
# The value exists, and is not known.
_UNKNOWN = re.compile(
    rf"{_SUBJECT}(?:{_NOT}(?:{_TOLD})|missing)(?: data| value)?|unkn?|unkown|not set|tb[acd]"
    r"|no (?:data|info|information|value|entry)(?: available| provided| given)?"
    r"|please select|unbekannt|keine angabe|inconnue?|non renseignée?|onbekend"
    r"|desconocid[oa]|sin (?:datos?|información)|não informad[oa]|sem informação|sconosciuto"
)
# These give a reason, which can be an answer in its own right.
_REASON = re.compile(
    rf"{_NOT}(?:applicable|answer(?:ed)?|asked|response|mapped)|do ?n[o'’]?t know|refus(?:ed|al)"
    r"|(?:declined?|refused|prefer not|rather not)(?: to)? (?:say|answer|state|disclose|specify)"
    r"|does not apply|not in universe|(?:privacy ?)?suppressed|withheld|redacted|no aplica"
    r"|not (?:given|indicated|obtained|documented)|select(?: one)?"
)
_JOINT = re.compile(r"\s*[/;,]\s*| or | - ")
# A number or a letter before the label, as in "8. Don't know" and "U - Unknown", and brackets.
_FRAME = re.compile(r"^\(?(?:-?\d+[.):]?|\w ?[-:.])\s+|^[\s\-(\[<*_]+|[\s\-)\]>*_.]+$")


def is_unknown(text: str) -> bool:
    """
    >>> [is_unknown(text) for text in ("NOT_REPORTED", "(not set)", "Unknown Pleasures")]
    [True, True, False]
    """
    return bool(_UNKNOWN.fullmatch(_plain(text)))


def is_non_answer(text: str, in_words: bool) -> bool:
    """Whether each of its parts is one. NA and DK are places, unless the column is `in_words`.

    >>> [is_non_answer(text, True) for text in ("DK/NA", "9. Refused", "Other/unknown")]
    [True, True, False]
    """
    parts = [_plain(part) for part in _JOINT.split(_FRAME.sub("", text).replace("N/A", "unknown"))]
    short = ("na", "dk", "rf") if in_words and len(parts) > 1 else ()
    return all(_UNKNOWN.fullmatch(p) or _REASON.fullmatch(p) or p in short for p in parts)


def _plain(text: str) -> str:
    return re.sub(r"[\s_-]+", " ", _FRAME.sub("", text)).lower()
