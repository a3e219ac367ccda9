"""Finds the columns that only number the rows, and the names that suggest an id."""

import re

import numpy as np
import polars as pl

from tabwitness.dataset.screening.view import Column, View
from tabwitness.scan.plan import Clock
from tabwitness.stats.arrays import Ints

_ID_WORD = re.compile(
    r"(?i:(?:^|[^a-z])(?:id|key|code)$|[^a-z](?:no|nr)$|^id[^a-z])|[a-z](?:ID|Id)$"
)
# Nouns that head a column of ids even alone.
_PEOPLE = (
    "subject|subj|patient|participant|respondent|person|individual|user|customer|cust|client|member"
    "|subscriber|visitor|shopper|buyer|employee|student|learner|applicant|borrower|policyholder"
    "|cardholder|donor|player|athlete|household"
)
# Alone, these may head a kind, a count or a measure: a device is a phone, and a child a height.
_OTHERS = (
    "account|acct|driver|rider|passenger|guest|seller|worker|emp|staff|candidate|pupil|child|mother"
    "|family|hh|pat|pt|usr|author|speaker|reviewer|beneficiary|contact|tenant|merchant|vendor"
    "|supplier|company|firm|organi[sz]ation|org|animal|mouse|rat|cow|device|machine|sensor|vehicle"
    "|cookie|kunden?|cliente|paciente|usuario|utilisateur"
)
_ID_ENDING = "(?:u*|gu)id|identifier|number|num|no|nr|nbr|key|code|hash|ref|serial"
# The noun must end the name, and be what the name is of: not user_rating, and not spend_per_user.
_SUBJECT = r"(?:^|_)(?<!per_)(?<!_of_)(?:{})(?:_\d+)?$"
_PERSON_ID = re.compile(
    _SUBJECT.format(
        rf"(?:{_PEOPLE})_?(?:{_ID_ENDING}|name|email|pseudo_id)?|id_?(?:{_PEOPLE})|uid|usubjid|mrn"
    )
)
_OTHER_ID = re.compile(_SUBJECT.format(rf"(?:{_OTHERS})_?(?:{_ID_ENDING})|id_(?:{_OTHERS})"))
# What R and pandas call the rows' own labels, which a filter or a shuffle leaves in any order.
_ROW_LABEL = re.compile(r"(?i)row[ ._]?(?:names?|num(?:ber)?)|unnamed: 0")
# What an experiment steps through. It can run 1, 2, 3 and still be a quantity.
_SETTING = re.compile(
    r"(?i)(?:^|[^a-z])(?:dose|dosage|conc(?:entration)?|temp(?:erature)?|age|depth|distance|height"
    r"|length|weight|size|speed|load|level|time|(?:second|minute|hour|day|week|month|year)s?)"
    r"(?:$|[^a-z])"
)
# In fewer rows than this, what counts up must also be named like a counter.
_FEWEST_UNNAMED = 20
_COUNTER = re.compile(r"(?i)#|n[or]?\.?|obs|i|idx|index|row|seq|case|number|column_1")


def looks_like_an_id(name: str) -> bool:
    return has_id_word(name) or names_a_subject(name)


def names_row_labels(name: str) -> bool:
    """Whether it is what an export calls its count of the rows, which is no part of any record."""
    return bool(_ROW_LABEL.fullmatch(name) or _COUNTER.fullmatch(name))


def has_id_word(name: str) -> bool:
    return bool(_ID_WORD.search(name))


def names_a_subject(name: str) -> bool:
    """Whether it is a usual name for the id of a person, an account, an animal or a device.

    >>> [names_a_subject(name) for name in ("ClientID", "device_id", "device", "category_id")]
    [True, True, False, False]
    """
    return names_a_person(name) or bool(_OTHER_ID.search("_".join(words_of(name))))


def names_a_person(name: str) -> bool:
    return bool(_PERSON_ID.search("_".join(words_of(name))))


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def find_ids(view: View, clock: Clock | None) -> tuple[int, ...]:
    """Columns that only number the rows."""
    ids = []
    for column in free_columns(view, clock):
        cells = column.sampled.drop_nulls()
        if column.format.type not in ("integer", "string") or len(cells) < max(
            10, 0.9 * len(column.sampled)
        ):
            continue
        if cells.n_unique() < 0.95 * len(cells):
            continue
        if column.format.type == "string":
            is_id = is_coded(cells)
        else:
            packed = len(column.body) > 0 and column.body.high - column.body.low <= 1.5 * view.rows
            is_id = packed or (cells.is_sorted() and not _thins_out(cells.to_numpy()))
            enough = len(cells) >= _FEWEST_UNNAMED or bool(_COUNTER.fullmatch(column.name))
            is_id = is_id and enough and not _SETTING.search(column.name)
        if is_id or looks_like_an_id(column.name) or _ROW_LABEL.fullmatch(column.name):
            ids.append(column.index)
    return tuple(ids) if len(ids) < len(view.columns) else ()


def _thins_out(ordered: Ints) -> bool:
    """A sorted measurement has its widest steps in its tails. Ids step alike all along."""
    steps = np.diff(np.quantile(ordered, [0, 0.1, 0.45, 0.55, 0.9, 1]))
    return bool(max(steps[0], steps[4]) > 3 * steps[2])


def free_columns(view: View, clock: Clock | None) -> list[Column]:
    taken = clock.columns if clock else ()
    return [c for c in view.columns if c.index not in taken and c.name != view.passport.target]


def is_coded(text: pl.Series) -> bool:
    return bool(text.head(200).str.contains(r"^\S*[0-9]\S*$").sum() >= 0.9 * min(200, len(text)))
