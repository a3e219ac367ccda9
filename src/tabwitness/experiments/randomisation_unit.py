"""Which rows are one unit of randomisation."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.dataset.columns import read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.ids import looks_like_an_id, names_a_subject
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, percent
from tabwitness.scan.hashing import MISSING_HASH, fold, hash_cells, number_groups
from tabwitness.stats.arrays import Hashes, Ints, Mask, labels_of

# If this share of rows is in groups that span arms, the groups were not what was randomised.
_MIXED_IF_NAMED, _MIXED_IF_GUESSED = 0.3, 0.02
# With fewer values than this in an arm, an id names a variant or a campaign, and not a unit.
_FEWEST_GUESSED = 10
# Units that were assigned to the arms at random have about as many rows in each.
_UNEVEN = 4
# A value that spans arms with this many times the usual rows is a stand-in, such as "guest".
_STAND_IN, _FEWEST_STAND_IN = 20, 30
# Past data has no arms for a country or a product to span, so only a finer id passes for a unit.
_FEWEST_WITHOUT_ARMS = 100
_MOST_CANDIDATES = 5


@dataclass(frozen=True)
class Grouping:
    columns: tuple[str, ...]  # none if each row is a unit
    of_rows: Ints  # each row's unit, numbered in order of arrival
    firsts: Ints  # each unit's first row
    mixed: Mask  # the units that have rows in several arms


def group_rows(
    dataset: Dataset, rows: Ints, arms: Ints, taken: Collection[str]
) -> tuple[Grouping, list[Finding]]:
    """`rows` are the table's rows in order of arrival, and `taken` the columns with other roles."""
    notices: list[Finding] = []
    armless = not arms.any()
    for columns, keys, told in _candidates(dataset, taken, armless):
        if np.diff(np.sort(keys)).all():  # no repeats, as with most ids: quicker seen than grouped
            if told:
                break
            continue
        own, stand_ins = _without_stand_ins(keys[rows], arms)
        if stand_ins:
            text = (
                f"{counted(stand_ins, 'row')} share a {listing(columns)} that appears in several "
                "arms and is far more common than any other value. It looks like a placeholder, "
                "such as a guest id, so each of these rows is treated as a separate unit."
            )
            notices.append(Finding("stand-in", Level.WARNING, text))
        labels = number_groups(own)
        firsts = np.unique(labels, return_index=True)[1]
        if len(firsts) == len(rows):
            if told:
                break
            continue
        if not told and armless:
            fewest = _FEWEST_GUESSED if names_a_subject(columns[0]) else _FEWEST_WITHOUT_ARMS
            if _FEWEST_GUESSED <= len(firsts) < fewest:
                text = (
                    f"Each row is treated as a unit. If you will randomise the {len(firsts)} "
                    f"values of {listing(columns)} instead, pass that column with --group."
                )
                notices.append(Finding("maybe-the-unit", Level.NOTE, text))
            if len(firsts) < fewest:
                continue
        elif not told and not _could_be_units(firsts, arms):
            nested = (arms == arms[firsts][labels]).all()
            if nested and np.bincount(arms[firsts]).min() > 2 and len(firsts) < len(rows) / 10:
                text = (
                    f"Each {listing(columns)} appears in only one arm, but each row is treated as "
                    f"a unit. If {listing(columns)} was the unit of randomisation, the confidence "
                    "intervals are too narrow: pass it with --group."
                )
                notices.append(Finding("maybe-the-unit", Level.QUESTION, text))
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
            if told:
                text += (
                    " The confidence intervals do not use it. If units were randomised within "
                    "each of its values (blocks), pass it with --covariate instead."
                )
            notices.append(Finding("not-the-unit", Level.WARNING if told else Level.NOTE, text))
    each = np.arange(len(rows))
    return Grouping((), each, each, np.zeros(len(rows), bool)), [*dict.fromkeys(notices)]


def _without_stand_ins(keys: Hashes, arms: Ints) -> tuple[Hashes, int]:
    """With MISSING_HASH in their place, and how many rows had one."""
    values, firsts, labels, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    mixed = np.bincount(labels, arms != arms[firsts][labels]) > 0.1 * sizes
    huge = sizes >= max(_FEWEST_STAND_IN, _STAND_IN * np.quantile(sizes, 0.95, method="lower"))
    rows = (mixed & huge & (values != MISSING_HASH))[labels]
    return np.where(rows, MISSING_HASH, keys), int(rows.sum())


def _could_be_units(firsts: Ints, arms: Ints) -> bool:
    """An id that the treatment hands out, such as a voucher's, is blank or constant in some arm."""
    counts = np.bincount(arms[firsts], minlength=arms.max() + 1)
    rows_each = np.bincount(arms) / np.maximum(counts, 1)
    return bool(counts.min() >= _FEWEST_GUESSED and rows_each.max() <= _UNEVEN * rows_each.min())


def _candidates(
    dataset: Dataset, taken: Collection[str], armless: bool
) -> Iterator[tuple[tuple[str, ...], Hashes, bool]]:
    """What was declared, then the table's entity, then other ids, the coarsest first.

    Without arms to test them by, a column that is named for its subjects rules out other guesses.
    """
    roles = dataset.roles

    def keys_of(name: str) -> Hashes:
        cells = read_columns(dataset, [name], verbatim=[name])[name]
        spelt = any(suspect.shows_spellings for suspect in dataset.by_name[name].suspects)
        cells = fold(cells) if spelt else cells
        if cells.dtype != pl.String:
            return hash_cells(cells)
        # These keys are never stored, so Polars' faster hash will do.
        return np.where(cells.is_null().to_numpy(), MISSING_HASH, cells.hash().to_numpy())

    for name in roles.declared:
        yield (name,), keys_of(name), True
    ids = [
        column
        for column in dataset.columns
        if looks_like_an_id(column.name)
        and column.type in ("integer", "string")
        and column.name not in (*taken, *roles.declared)
        and not dismissal_of(dataset.passport, "repeated-entity", [column.name], None)
    ]
    sources = [
        column
        for column in ids
        if armless and names_a_subject(column.name) and column.distinct.count >= _FEWEST_GUESSED
    ]
    outranked = roles.declared or (sources and not roles.is_certain)
    if roles.entity and not outranked and not set(roles.entity) & set(taken):
        yield roles.entity, dataset.row_keys.whole("entities"), False
    for column in sorted(sources or ids, key=lambda column: column.distinct.count)[
        :_MOST_CANDIDATES
    ]:
        yield (column.name,), keys_of(column.name), False
