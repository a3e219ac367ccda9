"""Rows that pass for duplicates only because "$5" and "€5" are read as one number."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.io.slots import slot
from tabwitness.io.source import RawBatch
from tabwitness.scan.hashing import hash_rows
from tabwitness.stats.arrays import Hashes, Ints, repeats_in, scramble


def in_one_currency(dataset: Dataset, duplicates: Ints, originals: Ints) -> tuple[Ints, Ints]:
    """The duplicates whose unit signs match those of an earlier equal row, and that row."""
    mixed = {
        slot(column.screened.index): sorted(signs)
        for column in dataset.columns
        if len(signs := column.screened.survey.tally.numbers.symbols) > 1
    }
    if not mixed or not len(duplicates):
        return duplicates, originals
    rows = np.union1d(duplicates, originals)

    def signs_of(raw: RawBatch) -> Hashes:
        start, end = np.searchsorted(rows, [raw.offset, raw.offset + raw.frame.height])
        own = raw.frame[rows[start:end] - raw.offset]
        return hash_rows(
            [column for name in mixed for column in _has_signs(own[name], mixed[name])]
        )

    families = rows.copy()
    families[np.searchsorted(rows, duplicates)] = originals
    hashes = np.concatenate(dataset.batches.map(signs_of).gathered())
    later, first = repeats_in(scramble(families.astype(np.uint64)) + hashes)
    return rows[later], rows[first]


def _has_signs(cells: pl.Series, signs: Sequence[str]) -> list[pl.Series]:
    return [cells.cast(pl.String).str.contains(sign, literal=True) for sign in signs]
