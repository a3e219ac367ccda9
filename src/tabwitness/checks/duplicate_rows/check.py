"""Rows that repeat an earlier row, and whether chance explains them."""

from collections.abc import Iterator, Sequence

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.checks.duplicate_rows.chance import judge_chance
from tabwitness.checks.duplicate_rows.currencies import in_one_currency
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.repairs import Removal
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing
from tabwitness.scan.repeats import Repeats, Tally
from tabwitness.scan.wrong_cells import ListedRows


def _kinds(dataset: Dataset) -> Iterator[tuple[Repeats, str, tuple[bool, str]]]:
    """Strictest first, each without the rows of those before it, and whether chance explains it."""
    keys = dataset.row_keys
    exact, folded = keys.exact.tally, keys.folded.tally
    if folded.duplicates.count:
        verdict = judge_chance(dataset, dataset.columns, folded.pairs)
        if exact.duplicates.count:
            yield keys.exact, "exactly", verdict
        if folded.duplicates.count > exact.duplicates.count:
            how = "except for letter case, spacing or the way a missing value is written"
            yield keys.repeats("exact", "folded").then("folded"), how, verdict
    if dataset.row_labels and keys.content.tally.duplicates.count > folded.duplicates.count:
        renumbered = keys.repeats("folded", "content").then("content")
        yield renumbered, f"except for {listing(dataset.row_labels)}", _judge_content(dataset)


def _judge_content(dataset: Dataset) -> tuple[bool, str]:
    content = [column for column in dataset.columns if column.name not in dataset.row_labels]
    return judge_chance(dataset, content, dataset.row_keys.content.tally.pairs)


def find_duplicate_rows(dataset: Dataset) -> Iterator[Finding]:
    if dataset.rows < 2:
        raise NotApplicable("The table has one row.")
    rows = dataset.rows
    for repeats, how, verdict in _kinds(dataset):
        count = repeats.tally.duplicates.count
        verb = "duplicates" if count == 1 else "duplicate"
        headline = f"{rows_phrase(count, dataset.rows)} {verb} an earlier row {how}"
        yield _finding(repeats.tally, headline, *verdict, rows)
        rows -= count


def _finding(tally: Tally, headline: str, by_chance: bool, reason: str, rows: int) -> Finding:
    duplicates = tally.duplicates
    left = rows - duplicates.count
    example = f"Row {duplicates.rows[0]:,} repeats row {tally.original:,}."
    return Finding(
        "duplicate-rows",
        Level.NOTE if by_chance else Level.WARNING,
        headline + (", which could happen by chance." if by_chance else "."),
        (),
        "Keep them unless a key shows that they are the same record. Dropping rows that match "
        "by chance biases every rate."
        if by_chance
        else "Find out why they repeat. If each is one record entered twice, keep the first.",
        duplicates.count,
        ""
        if by_chance
        else f"Only {left:,} of the {rows:,} rows are distinct, and a random split can put the "
        "same row in the training and the test set.",
        Cost("rows", rows, left),
        evidence=(reason, example),
        rows=duplicates.rows,
        exhibit=Exhibit(
            parts=(("distinct rows", left, False), ("duplicates", duplicates.count, True)),
            spread=tuple(duplicates.spread.tolist()),
        ),
    )


def _locate(finding: Finding, dataset: Dataset) -> ListedRows:
    kinds = (repeats for repeats, *_ in _kinds(dataset))
    return ListedRows(
        next(kind for kind in kinds if kind.tally.duplicates.rows == finding.rows).listed[0]
    )


def _remove(findings: Sequence[Finding], dataset: Dataset) -> Iterator[Removal | str]:
    if not findings:
        return
    keys = dataset.row_keys
    repeats = keys.folded
    if dataset.row_labels and keys.content.tally.pairs > repeats.tally.pairs:
        if _judge_content(dataset)[0]:
            labels = listing(dataset.row_labels)
            yield f"Kept the rows that differ only in {labels}, since chance explains them."
        else:
            repeats = keys.content
    if all(finding.level is Level.NOTE for finding in findings) and repeats.tally.pairs:
        yield "These rows may match by chance, and removing such rows biases every rate."
    duplicates, originals = in_one_currency(dataset, *repeats.listed)
    yield Removal("duplicate-rows", "duplicates", "accepted", duplicates, originals)
    if spared := repeats.tally.duplicates.count - len(duplicates):
        yield f"Kept {counted(spared, 'row')} with an earlier row's numbers in another currency."


DUPLICATE_ROWS = Check(
    "duplicate-rows",
    find_duplicate_rows,
    "No duplicate rows were found.",
    redacted="Duplicates of an earlier row make up {count} of the rows",
    redacted_advice="Find out why. Keep rows that match only by chance.",
    locate=_locate,
    repairer=Repairer(rows=_remove),
    gate=Gate.SIZE,
)
