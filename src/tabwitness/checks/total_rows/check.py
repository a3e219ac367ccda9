"""The findings for rows that are totals of other rows, and their removal."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tabwitness.checks.check import Check, Repairer
from tabwitness.checks.total_rows.categories import (
    Category,
    Compared,
    Verdict,
    discover_categories,
)
from tabwitness.checks.total_rows.runs import Totals, find_runs
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.repairs import Removal
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, counted, listing, literal, number
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import ListedRows, Locator
from tabwitness.stats.arrays import Ints

_ADVICE = "Leave these rows out before you sum, average or fit anything."
# What the rows of a category are to the others, and what showed it in each group.
_KINDS = {
    "sum": ("the sum of the other categories", "equals the sum of the other rows"),
    "near": ("nearly the sum of the other categories", "is close to the sum of the other rows"),
    "more": ("a total that includes the other categories", "is at least the sum of the other rows"),
    "label": ("labelled as a total of the other categories", "is above each of the other rows"),
}


def find_total_rows(dataset: Dataset) -> Iterator[Finding]:
    if not any(column.screened.is_numeric for column in dataset.columns):
        raise NotApplicable("The table has no numbers.")
    totals, searched_all = find_runs(dataset)
    in_runs = set() if totals is None else set((totals.rows + 1).tolist())
    judged = [
        (verdict, category, compared)
        for category, compared in dataset.probed("total-rows")
        if (verdict := category.judge(compared))
    ]
    told: list[tuple[Category, Compared]] = []
    for verdict, category, compared in sorted(judged, key=lambda each: each[0].level.rank):
        examples = compared.located.example_rows
        # Another column may name the same rows, and a list of labels includes each of them.
        is_told = any(
            _mostly_in(examples, set(was.located.example_rows))
            or (category.column == other.column and set(category.values) & set(other.values))
            for other, was in told
        )
        overlaps = _mostly_in(examples, in_runs)
        # Each row of a run was added up, while a list of labels may hold a name such as Total Wine.
        needed = len(in_runs) * (1 if len(category.values) == 1 else 2)
        firmer = compared.located.rows >= needed and verdict.level is Level.WARNING
        if not is_told and (firmer or not overlaps):
            told.append((category, compared))
            totals = None if overlaps else totals
            yield _category_finding(dataset, category, compared, verdict)
    if totals is not None:
        yield _run_finding(dataset, totals, searched_all)


def _mostly_in(rows: Sequence[int], others: set[int]) -> bool:
    return len(others.intersection(rows)) > len(rows) / 2


def _category_finding(
    dataset: Dataset, category: Category, compared: Compared, verdict: Verdict
) -> Finding:
    name, count = dataset.name_at(category.column), compared.located.rows
    measure = dataset.name_at(category.measures.indexes[verdict.measure])
    values = listing(
        ("(blank)" if value is None else literal(value) for value in category.values), 2
    )
    what, shown = _KINDS[verdict.kind]
    claim = f"is {what}" if len(category.values) == 1 else "are totals of the other categories"
    reasons = []
    if verdict.agreeing and category.key:
        key = listing(map(dataset.name_at, category.key))
        groups = counted(verdict.groups, "group")
        reasons.append(f"{measure} {shown} in {verdict.agreeing:,} of {groups} by {key}.")
    elif verdict.agreeing:
        reasons.append(f"{measure} {shown}.")
    if verdict.layers > 1:
        reasons.append(
            f"The other rows add up to it {verdict.layers} times, so they include subtotals too."
        )
    at = verdict.measure
    cost, price = _price(dataset, measure, compared.sums[at], int(compared.filled[at]))
    return Finding(
        "total-rows",
        verdict.level,
        f"{name} {values} {claim}, in {counted(count, 'row')}.",
        (name,),
        _ADVICE,
        count,
        price,
        cost,
        category.values[0] if len(category.values) == 1 else None,
        tuple(reasons),
        compared.located.example_rows,
        exhibit=Exhibit(locator=category),
    )


def _run_finding(dataset: Dataset, totals: Totals, searched_all: bool) -> Finding:
    marked, count = totals.marked, len(totals.rows)
    name = dataset.name_at(marked.column)
    measure = dataset.name_at(marked.measures.indexes[totals.measure])
    amounts = totals.amounts[:, totals.measure]
    cost, price = _price(dataset, measure, amounts.sum(), int(np.count_nonzero(amounts)))
    rows = (totals.rows[:EXAMPLE_ROWS] + 1).tolist()
    side = "below" if totals.below else "above"
    reasons = [f"In {counted(totals.adding_up, 'row')}, {measure} is the sum of the rows {side}."]
    if marked.kind in ("label", "blank"):
        reasons.append(f"{name} is {'blank' if marked.kind == 'blank' else 'a total label'} there.")
    if not searched_all:
        reasons.append(f"Only the first {len(dataset.count.opening.rows):,} rows were searched.")
    # With no mark, a payment that settles the charges before it looks the same.
    is_sure = marked.kind != "sum" and searched_all
    what = "row is a total" if count == 1 else "rows are totals"
    listed = listing(map(str, (totals.rows[:3] + 1).tolist()))
    return Finding(
        "total-rows",
        Level.WARNING if is_sure else Level.QUESTION,
        f"{count:,} {what} of other rows: {'row' if count == 1 else 'rows'} {listed}"
        + (", among others." if count > 3 else "."),
        (name,),
        _ADVICE,
        count,
        price,
        cost,
        evidence=tuple(reasons),
        rows=tuple(rows),
        exhibit=Exhibit(locator=ListedRows(totals.rows)),
    )


def _price(dataset: Dataset, name: str, added: float, rows: int) -> tuple[Cost | None, str]:
    moments = dataset.by_name[name].count.moments
    whole = moments.mean * moments.count
    if rows >= moments.count:
        return None, ""
    mean = (whole - added) / (moments.count - rows)
    sums = contrast(whole, whole - added)
    return Cost("sum", whole, float(whole - added)), (
        f"{name} sums to {sums[0]} with them and {sums[1]} without, and its mean changes from "
        f"{number(moments.mean)} to {number(mean)}."
    )


def _rows_of(locator: Locator, batch: TypedBatch) -> Ints:
    return np.concatenate([cells.rows + batch.offset for cells in locator.locate(batch)])


def _remove(findings: Sequence[Finding], dataset: Dataset) -> Iterator[Removal]:
    for locator in filter(None, (finding.exhibit.locator for finding in findings)):
        rows = np.concatenate(dataset.typed_batches().map(partial(_rows_of, locator)).gathered())
        yield Removal("total-rows", "a total of other rows", "accepted", np.sort(rows))


TOTAL_ROWS = Check(
    "total-rows",
    find_total_rows,
    "No row is the sum of other rows.",
    redacted="{count} of the rows are totals of other rows",
    redacted_advice=_ADVICE,
    discover=discover_categories,
    gathered=(3, "{} have categories that are totals of the others"),
    repairer=Repairer(rows=_remove, rows_by_finding=True),
)
