"""Columns that hold the same cell in every row."""

import math
from collections.abc import Iterator

from tabwitness.checks.check import Check, Repairer
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import listing
from tabwitness.scan.hashing import hash_cells
from tabwitness.stats.arrays import run_lengths

# Among a table's pairs of columns, chance should make duplicates in fewer than 1 table in 1,000.
_SURPRISE = 7
# Related columns that differ in a tenth of their rare events agree in 50 of them once in 200
# deliveries. Cells are rare events if they are under this share of the rows.
_FEW_EVENTS, _RARE = 50, 0.1


def find_duplicate_columns(dataset: Dataset) -> Iterator[Finding]:
    width = len(dataset.columns)
    if width < 2:
        raise NotApplicable("The table has one column.")
    groups: dict[int, list[DatasetColumn]] = {}
    for column in dataset.columns:
        if column.distinct.count > 1:
            groups.setdefault(column.fingerprint, []).append(column)
    for twins in (group for group in groups.values() if len(group) > 1):
        names = tuple(column.name for column in twins)
        sure = _surprise(twins[0]) > _SURPRISE + math.log(width * (width - 1) / 2)
        sure = sure and not (dataset.passport.baseline and _is_sparse(twins[0]))
        yield Finding(
            "duplicate-columns",
            Level.WARNING if sure and set(names).isdisjoint(dataset.id_columns) else Level.NOTE,
            f"{listing(names)} are identical in every row.",
            names,
            "Keep one. If they were meant to differ, the export or a join went wrong.",
            dataset.rows,
            "A linear model cannot separate them, and feature importance is split between them.",
            Cost("columns", width, width - len(twins) + 1),
            evidence=(
                f"They agree in all {dataset.rows:,} rows."
                + ("" if sure else " So few cells vary that this may be a coincidence."),
            ),
            exhibit=Exhibit(
                parts=(("rows that agree", dataset.rows, True), ("rows that differ", 0, False))
            ),
        )


def _surprise(column: DatasetColumn) -> float:
    """Of a shuffled column coming out in the same order."""
    hashes = hash_cells(column.screened.sampled)
    hashes.sort()
    return math.lgamma(len(hashes) + 1) - sum(
        math.lgamma(n + 1) for n in run_lengths(hashes).tolist()
    )


def _is_sparse(column: DatasetColumn) -> bool:
    hashes = hash_cells(column.screened.sampled)
    hashes.sort()
    return bool(len(hashes) - run_lengths(hashes).max() < min(_FEW_EVENTS, _RARE * len(hashes)))


def _drop(names: list[str], dataset: Dataset) -> list[str]:
    return names if dataset.passport.target in names else names[1:]


DUPLICATE_COLUMNS = Check(
    "duplicate-columns",
    find_duplicate_columns,
    "No two columns are the same.",
    redacted="These columns are identical",
    redacted_advice="Keep one of them.",
    gathered=(2, "{} are identical to other columns"),
    repairer=Repairer(
        columns=_drop, settled=lambda finding, _, dropped: len({*finding.columns} - {*dropped}) < 2
    ),
)
