"""Which rows are one unit of randomisation."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from tabwitness.auditing.evidence import Evidence
from tabwitness.commands.columns import read_columns
from tabwitness.levels import Level
from tabwitness.phrasing import listing, percent
from tabwitness.report.notice import Notice
from tabwitness.scan.hashing import fold, hash_cells, number_groups
from tabwitness.screening.entities import looks_like_an_id
from tabwitness.screening.planning import dismissal_of
from tabwitness.stats.arrays import Hashes, Ints, Mask, labels_of

# If this share of rows is in groups that span arms, the groups were not what was randomised.
_MIXED_IF_NAMED, _MIXED_IF_GUESSED = 0.3, 0.02
# With fewer values than this for each arm, an id names a variant or a campaign, and not a unit.
_FEWEST_GUESSED = 4
_MOST_CANDIDATES = 5


@dataclass(frozen=True)
class Grouping:
    columns: tuple[str, ...]  # none if each row is a unit
    of_rows: Ints  # each row's unit, numbered in order of arrival
    firsts: Ints  # each unit's first row
    mixed: Mask  # the units that have rows in several arms


def group_rows(
    evidence: Evidence, rows: Ints, arms: Ints, taken: Collection[str]
) -> tuple[Grouping, list[Notice]]:
    """`rows` are the table's rows in order of arrival, and `taken` the columns with other roles."""
    notices: list[Notice] = []
    for columns, keys, told in _candidates(evidence, taken):
        labels = number_groups(keys[rows])
        firsts = np.unique(labels, return_index=True)[1]
        if len(firsts) == len(rows):
            if told:
                break
            continue
        if not told and len(firsts) < _FEWEST_GUESSED * max(2, arms.max() + 1):
            continue
        of_rows, firsts = labels_of(firsts)[labels], np.sort(firsts)
        mixed = np.bincount(of_rows, arms != arms[firsts][of_rows]) > 0
        share = float(mixed[of_rows].mean())
        if share < (_MIXED_IF_NAMED if told or looks_like_an_id(columns[0]) else _MIXED_IF_GUESSED):
            return Grouping(columns, of_rows, firsts, mixed), notices
        if told or looks_like_an_id(columns[0]):
            text = (
                f"{percent(share)} of rows share their {listing(columns)} with another arm, so it "
                "was not the unit of randomisation. If it should have been, the assignment failed."
            )
            notices.append(Notice("not-the-unit", Level.WARNING if told else Level.NOTE, text))
    each = np.arange(len(rows))
    return Grouping((), each, each, np.zeros(len(rows), bool)), notices


def _candidates(
    evidence: Evidence, taken: Collection[str]
) -> Iterator[tuple[tuple[str, ...], Hashes, bool]]:
    """What was declared, then what the scan found, then ids that repeat, the coarsest first."""
    passport = evidence.passport

    def keys_of(name: str) -> Hashes:
        cells = read_columns(evidence, [name], verbatim=[name])[name]
        varied = evidence.by_name[name].suspects
        spelt = any(
            s.check == "spelling-variants" and s.level is not Level.QUESTION for s in varied
        )
        return hash_cells(fold(cells) if spelt else cells)

    told = [one for one in (passport.group, passport.entity) if one and one in evidence.by_name]
    for name in dict.fromkeys(told):
        yield (name,), keys_of(name), True
    found = evidence.entity_columns
    dismissed = dismissal_of(passport, "repeated-entity", found, None)
    if found and not told and not dismissed and not set(found) & set(taken):
        yield found, evidence.row_keys.entities, False
    ids = [
        column
        for column in evidence.columns
        if looks_like_an_id(column.name)
        and column.type in ("integer", "string")
        and column.name not in (*taken, *told)
        and not dismissal_of(passport, "repeated-entity", [column.name], None)
    ]
    for column in sorted(ids, key=lambda one: one.distinct.count)[:_MOST_CANDIDATES]:
        yield (column.name,), keys_of(column.name), False
