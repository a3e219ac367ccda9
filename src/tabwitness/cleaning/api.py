"""`clean`: apply the fixes that are proven, declared or accepted, and change nothing else."""

from pathlib import Path
from typing import Any

import numpy as np

from tabwitness.checks.catalog import ALL_RULES
from tabwitness.checks.context import AuditContext
from tabwitness.checks.loading import load_dataset
from tabwitness.cleaning.accepted import Accepted
from tabwitness.cleaning.cleaner import Cleaner
from tabwitness.cleaning.next_step import after_cleaning
from tabwitness.cleaning.options import CleanOptions
from tabwitness.cleaning.plan import plan_removals, plan_repairs
from tabwitness.cleaning.report import describe_cleaning
from tabwitness.cleaning.result import Cleaning
from tabwitness.cleaning.suggestions import unsuggested_notices
from tabwitness.dataset.columns import listed
from tabwitness.dataset.repairs import Recalibrate
from tabwitness.dataset.rows import log_for
from tabwitness.dataset.saving.addresses import Address, address_of
from tabwitness.dataset.saving.destinations import optional_destination, require_own_page
from tabwitness.dataset.saving.siblings import (
    require_replaceable,
    sibling,
    was_written_by,
)
from tabwitness.dataset.saving.tables import Output
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.in_memory.derived import deliver
from tabwitness.io.writing import SEPARATORS, extension_of
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing
from tabwitness.results.accounts import account_of
from tabwitness.results.changes import EXAMPLE_ROWS, Changed
from tabwitness.stats.arrays import Ints


@job(CleanOptions, then=after_cleaning)
def clean(table: Any, options: CleanOptions) -> Cleaning:
    """Fix the faults that are proven, declared or listed in `accept`, and change nothing else.

    The cleaned table is the result's `frame`, and is saved if `out` is given. Removed rows go, with
    their reasons, to `records["removed"]` and to a file beside `out`. If a name in `accept` has a
    column and matches no finding, InputError is raised and nothing is written. On Spark, `out` is a
    folder of Parquet parts, at a path or an address.

    Examples
    --------
    >>> import polars as pl
    >>> ages = pl.DataFrame({"age": [*range(20, 70), -999, -999, -999]})
    >>> clean(ages).frame["age"].null_count()
    3
    """
    accepted = Accepted(listed(options.accept))
    source = TableSource.of(table, options.passport, spark=options.spark)
    out, removed_out = _destinations(options, source)
    path = Path(out.name) if isinstance(out, Address) else out  # for its format
    aside = removed_out if isinstance(removed_out, Path) else None
    dataset = load_dataset(
        source, options.reading, options.roles, options.progress, ALL_RULES, keep_typed=True
    )
    context = AuditContext.of(dataset)
    plan = plan_repairs(context, accepted)
    offers = dict(zip(plan.suggestions, context.probe_again(plan.suggestions), strict=True))
    plan.notices += unsuggested_notices(offers)
    cleaner = Cleaner(context, plan.repairs, offers, path, log_for(context, path))
    removals = list(plan_removals(context, plan, cleaner))
    gone = np.concatenate([np.empty(0, np.int64), *(removal.rows for removal in removals)])
    dropped = plan.dropped_columns
    if dropped >= set(context.by_name):
        raise InputError("The accepted fixes would drop every column. Accept fewer findings.")
    rows = context.rows

    def kept() -> Ints:
        return np.delete(np.arange(rows), gone)

    outputs = [Output(out, cleaner.kept(gone, dropped), rows=kept if len(gone) else None)]
    lines = context.survey.aside
    # An earlier run's removed rows must not be left to pass for this one's.
    earlier = aside and was_written_by("clean", "removed", aside)
    if len(gone) or lines.malformed or lines.skipped or earlier:
        if aside:
            require_replaceable("clean", "removed", aside)
        removed = cleaner.removed(removals)
        outputs.append(Output(removed_out, removed, "removed", lambda: np.unique(gone), aside=True))
    unread = {"malformed line": lines.malformed, "title, comment or footnote line": lines.skipped}
    plan.notices += [
        f"Left out {counted(count, kind)}, listed with the removed rows."
        for kind, count in unread.items()
        if count
    ]
    if path and extension_of(path) in SEPARATORS:
        plan.notices += _sign_notices(context, dropped)
    fitted = any(isinstance(repair.change, Recalibrate) for repair in plan.repairs)
    losses = list(plan.dropped)
    for removal in removals:
        action = f"removed: {removal.reason}"
        if removal.originals is not None:
            action += " an earlier row"
        examples = tuple((removal.rows[:EXAMPLE_ROWS] + 1).tolist())
        losses.append(
            Changed(removal.check, (), action, removal.basis, len(removal.rows), "row", examples)
        )
    made = deliver(
        outputs,
        inputs=[source],
        command="clean",
        options=options.record(accept=list(accepted.names)),
        like=context,
        fitted_on=0 if fitted else None,
        account=lambda: account_of([*losses, *cleaner.log.changes], plan.fixed, plan.left),
    )
    if fitted:
        plan.notices.append(
            "The drift correction was fitted on these rows, so splitting them afterwards leaks "
            "test data into training, and verify will fail. Split first, then clean."
        )
    return Cleaning(
        context.name,
        out,
        removed_out if "removed" in made else None,
        context.rows,
        context.rows - len(gone),
        tuple(plan.left),
        notices=tuple(Finding("clean", Level.NOTE, text) for text in plan.notices),
        changes=(*cleaner.log.changes, *losses),
        made=made,
        describe=describe_cleaning,
    )


def _sign_notices(context: AuditContext, dropped: set[str]) -> list[str]:
    signed = [
        column.name
        for column in context.columns
        if column.screened.is_numeric
        and column.screened.survey.tally.numbers.symbols
        and column.name not in dropped
    ]
    text = (
        f"The currency or percent signs in {listing(signed)} were kept, so other programs will "
        "read those numbers as text. A .parquet output has plain numbers, if every cell of a "
        "column has the same sign."
    )
    return [text] if signed else []


def _destinations(
    options: CleanOptions, source: TableSource
) -> tuple[Path | Address | None, Path | Address | None]:
    """Of the table, and of the removed rows."""
    if address := address_of(options.out, source, ".parquet"):
        removed = address.parent / sibling(Path(address.name), "removed").name
        return address, address_of(removed, source)
    in_parts = source.spark is not None
    path = optional_destination(options.out, [source], in_parts)
    aside = optional_destination(path and sibling(path, "removed"), [source], in_parts)
    require_own_page(options.html, [aside] if aside else [], source)
    return path, aside
