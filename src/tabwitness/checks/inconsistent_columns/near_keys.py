"""An id that names one row nearly everywhere, and a few times names two."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tabwitness.checks.inconsistent_columns.dependencies.search import reported_values
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.ids import is_coded, looks_like_an_id, words_of
from tabwitness.dataset.screening.view import Column, View
from tabwitness.findings import CheckedInPart, Cost, Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, percent
from tabwitness.scan.column_count import EXAMPLE_ROWS, without_codes
from tabwitness.scan.hashing import LAST_HASH, MISSING_HASH, hash_cells
from tabwitness.scan.plan import Watch
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import ListedRows
from tabwitness.stats.arrays import Hashes, Ints, repeats_in

# If more of the rows repeat an id, it names an entity and was never meant as a key.
_MOST_REPEATS = 0.03
# If so few do, it surely was.
_STRAY_REPEATS = 0.005
_FEWEST_ROWS = 30
# Whole numbers this close together would often repeat, were they measured and not dealt out.
_DENSE = 5
_KEY_WORDS = {"number", "uuid", "guid", "sku", "isbn", "ean", "upc", "vin", "email"}
# Neighbours share these.
_PLACE_WORDS = {"zip", "post", "postal", "area", "house", "street", "phone"}
# A key is filled in nearly every row.
_FILLED = 0.9
# Ids that are held as decimals are still whole. Other decimals are measured, whatever their name.
_WHOLE = 0.9
# Of a longer table, a random part of the ids is compared. Each takes 16 bytes.
MOST_IDS = 2_000_000


@dataclass(frozen=True)
class Ids:
    hashes: Hashes
    rows: Ints

    def merge(self, other: "Ids") -> "Ids":
        hashes = np.concatenate([self.hashes, other.hashes])
        return Ids(hashes, np.concatenate([self.rows, other.rows]))


@dataclass(frozen=True)
class IdCollector:
    column: int
    flagged: tuple[Watch, ...]
    limit: int  # ids that hash above it are passed over

    def summarize(self, batch: TypedBatch) -> Ids:
        hashes = hash_cells(without_codes(batch.columns[self.column], self.flagged))
        kept = (hashes != MISSING_HASH) & (hashes <= self.limit)
        return Ids(hashes[kept], batch.numbers[kept])


def find_key(view: View) -> Column | None:
    """The id that comes nearest to naming each row of the sample, if it comes near.

    Beside it, an id that repeats now and then is another table's. A plain count of the rows is
    passed over, since an export adds one to any table.
    """
    repeats = {}
    for column in view.columns:
        if _may_be_a_key(column, view):
            cells = view.batch.columns[column.index].drop_nulls()
            if len(cells) >= max(_FEWEST_ROWS, _FILLED * view.batch.rows):
                share = 1 - cells.n_unique() / len(cells)
                # A sample shows a repeat only if it drew both rows.
                if share * view.rows / view.batch.rows <= 2 * _MOST_REPEATS:
                    is_count = not share and column.is_numeric and _counts_rows(column)
                    repeats[column.index] = is_count, share
    return view.by_index[min(repeats, key=repeats.__getitem__)] if repeats else None


def _may_be_a_key(column: Column, view: View) -> bool:
    """A key is named like one, or leads the table and is a code or a dense run of numbers."""
    if column.format.type != "string" and not column.is_numeric:
        return False
    if column.is_numeric and len(column.body) and column.body.whole_share < _WHOLE:
        return False
    words = words_of(column.name)
    if looks_like_an_id(column.name) or _KEY_WORDS.intersection(words[-1:]):
        return not _PLACE_WORDS.intersection(words)
    if column is not view.columns[0] or not column.sampled.count():
        return False
    if column.is_numeric:
        whole = column.format.type == "integer" and len(column.body) > 0
        return whole and column.body.high - column.body.low <= _DENSE * view.rows
    return is_coded(column.sampled.drop_nulls())


def _counts_rows(column: Column) -> bool:
    return len(column.body) > 0 and column.body.low <= 1 and column.sampled.is_sorted()


def discover_near_keys(view: View) -> Iterator[IdCollector]:
    """A declared key is `passport-mismatch`'s to check, and a declared entity may repeat."""
    column = None if view.passport.key else find_key(view)
    if column is None or column.name in (view.passport.group, view.passport.entity):
        return
    if not (column.declared.constraints and column.declared.constraints.unique):
        limit = LAST_HASH * min(MOST_IDS, view.rows) // view.rows
        yield IdCollector(column.index, reported_values(view).get(column.index, ()), limit)


def find_near_keys(dataset: Dataset) -> Iterator[Finding]:
    for probe, ids in dataset.probed("inconsistent-columns"):
        if isinstance(probe, IdCollector):
            yield from _repeated(probe, ids, dataset)
            if probe.limit < LAST_HASH:
                raise CheckedInPart(
                    f"A random {percent(probe.limit / LAST_HASH)} of the values of "
                    f"{dataset.name_at(probe.column)} were searched for repeats. Declare it as the "
                    "key to search them all."
                )


def differing_repeats(ids: Ids, dataset: Dataset) -> tuple[Ints, Ints]:
    """The rows that repeat an id, and the first row with each one's id."""
    later, first = (ids.rows[at] for at in repeats_in(ids.hashes))
    if not len(later):
        return later, first
    # A row that is repeated whole is reported by duplicate-rows.
    rows = np.union1d(later, first)
    contents = dataset.row_keys.at(rows, "folded")["folded"]
    duplicates = np.isin(later, rows[repeats_in(contents)[0]])
    return later[~duplicates], first[~duplicates]


def _repeated(probe: IdCollector, ids: Ids, dataset: Dataset) -> Iterator[Finding]:
    later, first = differing_repeats(ids, dataset)
    if 0 < len(later) <= max(1, _MOST_REPEATS * len(ids.rows)):
        yield _finding(probe, later, first, len(later) / len(ids.rows), dataset)


def _finding(
    probe: IdCollector, later: Ints, first: Ints, share: float, dataset: Dataset
) -> Finding:
    name = dataset.screening.view.by_index[probe.column].name
    rows, repeated = np.union1d(later, first), len(np.unique(first))
    joined = int(((np.unique(first, return_counts=True)[1] + 1) ** 2).sum()) - len(rows)
    evidence = [
        f"Rows {first[0] + 1:,} and {later[0] + 1:,} have the same {name}, but differ in other "
        "columns."
    ]
    if probe.limit < LAST_HASH:
        evidence.append(
            f"The table is too long to compare every {name}: these counts are for a random "
            f"{percent(probe.limit / LAST_HASH)} of them. Declare it as the key to check them all."
        )
    return Finding(
        "inconsistent-columns",
        Level.WARNING if share <= _STRAY_REPEATS else Level.QUESTION,
        f"{name} is almost unique, but {counted(repeated, 'value')} "
        f"{'is' if repeated == 1 else 'are'} shared by {rows_phrase(len(rows), dataset.rows)} "
        "that differ.",
        (name,),
        f"If each {name} should have one row, find out which row is right before joining on it.",
        len(rows),
        f"Joining the table to itself on {name} gives {dataset.rows + joined:,} rows instead of "
        f"{dataset.rows:,}.",
        Cost("rows after a join", dataset.rows + joined, dataset.rows),
        evidence=tuple(evidence),
        rows=tuple((rows[:EXAMPLE_ROWS] + 1).tolist()),
        exhibit=Exhibit(locator=ListedRows(rows, (probe.column,))),
    )
