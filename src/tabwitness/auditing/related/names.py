"""What the names of two columns, and of their tables, say about a foreign key."""

import re
from enum import IntEnum
from functools import lru_cache

from tabwitness.dataset.roles.ids import names_row_labels, words_of

_KEY_WORDS = ("id", "uuid", "guid", "key", "sk", "fk", "pk", "code", "cd", "no", "nr", "num",
              "number", "ref")  # fmt: skip
# Only these are safe to cut off a word that has no separator, as in "custkey".
_JOINED_KEY_WORD = re.compile(r"(?<=\w{3})(?:id|key|code)$")
# Words in a table's name that say how it is kept, and not what its rows are.
_STORAGE_WORDS = frozenset({
    "dim", "fact", "fct", "tbl", "table", "stg", "raw", "data", "dataset", "export", "list",
    "master", "lookup",
})  # fmt: skip
# What a row calls another row of its own table.
_HIERARCHY = re.compile(r"parent|manager|mgr|supervisor|boss|reports?to|referre[dr]|replyto")
# Fewer letters, as in "cust" for customers, would open too many words.
_SHORTEST_ABBREVIATION = 3


class Likeness(IntEnum):
    """How firmly a column's name points at a key."""

    NONE = 0
    NOUN = 1  # customer, for customers.id
    SAME = 2  # sku, for products.sku
    PART = 3  # item_id, for order_items.id; cust_id, for customers.id
    TABLE = 4  # customer_id, for customers.id


def _singular(word: str) -> str:
    """A stem that the singular and the plural share, though it may be no word."""
    return re.sub(r"(?:ies|ie|y|(?<=s)es|(?<![su])s|es|e)$", "", word) or word


@lru_cache(maxsize=4096)
def _parsed(column: str) -> tuple[tuple[str, ...], bool]:
    """The words that say what it is of, and whether another marks it as a key."""
    words = [word for word in words_of(column) if not word.isdigit()]
    if len(words) > 1 and len(words[0]) == 1:  # the table's initial, as in o_custkey
        words = words[1:]
    subject = [_JOINED_KEY_WORD.sub("", word) for word in words if word not in _KEY_WORDS]
    return tuple(subject), subject != words


def nouns_of(table: str) -> list[str]:
    """The words of a table's name that say what its rows are."""
    words = (word for word in words_of(table) if word not in _STORAGE_WORDS)
    return [
        word for word in words if not word.isdigit() and not (len(word) == 1 and word.isascii())
    ]


def is_key_name(column: str) -> bool:
    return _parsed(column)[1]


def is_generic(column: str) -> bool:
    """Whether any table might call a column of its own so."""
    return _parsed(column)[0] in ((), ("name",), ("record",), ("row",)) or names_row_labels(column)


def names_a_superior(column: str) -> bool:
    """Such as manager_id or ReportsTo, but not manager_rating."""
    subject, is_key = _parsed(column)
    joined = "".join(subject).removesuffix("by")
    return bool((_HIERARCHY.match if is_key else _HIERARCHY.fullmatch)(joined))


@lru_cache(maxsize=65536)
def likeness_to_table(column: str, table: str) -> Likeness:
    """
    >>> [likeness_to_table(name, "dim_categories").name for name in ("CategoryID", "cat_id", "id")]
    ['TABLE', 'PART', 'NONE']
    """
    subject, is_key = _parsed(column)
    nouns = nouns_of(table)
    if not subject or not nouns:
        return Likeness.NONE
    whole, last = _singular("".join(nouns)), _singular(nouns[-1])
    if not is_key:  # a plural, such as "orders", is a count
        is_noun = _singular("".join(subject)) == whole and not re.search("[^su]s$", subject[-1])
        return Likeness.NOUN if is_noun else Likeness.NONE
    endings = {_singular("".join(subject[start:])) for start in range(len(subject))}
    if whole in endings:
        return Likeness.TABLE
    abbreviated = len(subject[-1]) >= _SHORTEST_ABBREVIATION and last.startswith(subject[-1])
    return Likeness.PART if last in endings or abbreviated else Likeness.NONE


def likeness(column: str, table: str, key: str, is_main_key: bool) -> Likeness:
    """Of a column to `key` in another table. Only a table's main key answers to its name."""
    same = _parsed(column) == _parsed(key) and not is_generic(key)
    to_table = likeness_to_table(column, table) if same or is_main_key else Likeness.NONE
    return max(to_table, Likeness.SAME if same else Likeness.NONE)
