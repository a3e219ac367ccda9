"""A passport's facts as the cells of a data dictionary, and the stamp that shows which were edited.

A dictionary may come back long after the passport has moved on. So each row carries a hash of every
cell as it was written, and only a cell that differs from that says anything.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from tabwitness.passports.model import Constraints, Field
from tabwitness.phrasing import plain

NAME, STAMP = "column", "stamp"
# The cells that a person fills in, each named after its option of `declare`.
FACTS = {
    "meaning": "What the column is, and how it was measured.",
    "unit": "Such as cm or EUR.",
    "known_at": "before or after the moment of prediction.",
    "missing": "Values that mean missing, with semicolons between them: -999; n/a",
    "not_applicable": "Values that mean the column does not apply to the row.",
    "min": "The lowest possible number, or date such as 2024-03-31.",
    "max": "The highest possible number or date.",
    "allowed": "Every permitted value. Put one that has a comma or semicolon in double quotes.",
    "cap": 'Numbers at which values are capped, such as 90 for "90 or more".',
    "type": "integer, number, string, boolean, date, datetime or time, if it was read wrongly.",
}
LISTS = ("missing", "not_applicable", "allowed", "cap")
# The cells that we fill in. They are never read back.
REMARKS = {
    "found": "What the table shows.",
    "questions": "What tabwitness cannot determine from the table.",
    "model_meaning": "A language model's guess from the column's name. Copy it if it is right.",
    "model_unit": "Likewise.",
    "model_known_at": "A model's guess. The audit asks about it until known_at is filled in.",
}


def cells_of(field: Field) -> dict[str, str]:
    """Only what a person declared."""
    limits, inapplicable = field.constraints or Constraints(), field.not_applicable or []
    facts = {
        "meaning": field.meaning,
        "unit": field.unit,
        "known_at": field.known_at,
        "missing": [code for code in field.declared_missing if code not in inapplicable],
        "not_applicable": inapplicable,
        "min": limits.minimum,
        "max": limits.maximum,
        "allowed": limits.enum,
        "cap": field.caps,
        "type": field.if_declared("type"),
    }
    return {fact: cell_of(value) for fact, value in facts.items()}


def cell_of(value: Any) -> str:
    """
    >>> cell_of([-999.0, "n/a", "a; b"])
    '-999; n/a; "a; b"'
    """
    if isinstance(value, list):
        return "; ".join(_list_item(cell_of(item)) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(plain(value) if isinstance(value, float) else value)


def _list_item(text: str) -> str:
    if re.search(r'[;,"\n]|^\s|\s$|^$', text):
        return '"' + text.replace('"', '""') + '"'
    return text


def short_hash(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:10]


def cell_hash(text: str) -> str:
    """Empty for an empty cell. Spreadsheets change line ends and outer spaces automatically."""
    return short_hash(text.strip().splitlines()) if text.strip() else ""


def stamp_of(name: str, cells: Mapping[str, str], seal: str) -> str:
    """`seal` is a hash of the whole dictionary."""
    hashes = [f"{fact}:{cell_hash(cells[fact])}" for fact in FACTS if cells.get(fact, "").strip()]
    return " ".join([f"name:{short_hash(name)}", f"seal:{seal}", *hashes])


def read_stamp(stamp: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+):(\w+)", stamp.lower()))
