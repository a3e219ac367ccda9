"""The main job."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any, cast

from tabwitness.auditing.analysis import run_audit
from tabwitness.auditing.cells import save_cells
from tabwitness.auditing.next_step import after_audit
from tabwitness.auditing.options import AuditOptions
from tabwitness.auditing.redaction import redact_audit
from tabwitness.auditing.related.gathering import gather
from tabwitness.auditing.result import Audit
from tabwitness.checks.custom import with_custom
from tabwitness.checks.flagged_cells import flagged_cells
from tabwitness.checks.honest_score.own_model import OwnModel
from tabwitness.checks.loading import load_dataset, rules_of
from tabwitness.checks.redaction.guards import without_cells
from tabwitness.checks.redaction.result import Redacted
from tabwitness.dataset.saving.destinations import require_destination, require_own_page
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.forecasting.steps import require_steps
from tabwitness.jobs import job, redactable


@redactable
@job(AuditOptions, then=after_audit)
def audit(table: Any, *more: Any, options: AuditOptions) -> Audit | Redacted:
    """Check a table for data quality problems and target leakage, and return an `Audit`.

    Each finding says what is wrong, where, and what it does to a statistic or a score. With
    `target`, a model is cross-validated on the original table and again after each fix.

    `table` is a file, a folder or pattern of files, or a Polars, pandas, Arrow or Spark table. Its
    passport is read if there is one. Nothing is written unless `html` or `cells` names a file.

    With `redact` the result is a `Redacted`, and neither it nor any error holds a cell value.
    Several tables, a mapping of names to tables, or a whole database give a `RelatedAudit`, which
    has the audit of each table and the links between them.

    >>> import polars as pl
    >>> ages = pl.DataFrame({"age": [*range(20, 70), -999, -999, -999]})
    >>> print(audit(ages).findings[0].message)
    age: -999 in 3 rows (5.7%) is a missing-value code. The mean is -14.6 with it and 44.5 without.
    """
    require_steps(options.horizon, "--horizon")
    require_steps(options.season, "--season")
    if options.season and not options.horizon:
        raise InputError("--season applies only to a backtest. Pass --horizon too.")
    roles = options.roles
    checks = with_custom(options.checks)
    with without_cells(roles.values()) if options.redact else nullcontext():
        if several := gather(table, more, options):
            from tabwitness.auditing.related.analysis import audit_related

            # Type checkers go on seeing an Audit for the call with one table.
            return cast(Any, audit_related(several, options, checks))  # type: ignore[no-any-return]
        source = TableSource.of(table, options.passport, spark=options.spark)
        listing = None
        if options.cells is not None:
            listing = require_destination(options.cells, [source])
            require_own_page(options.html, [listing], source)
        dataset = load_dataset(source, options.reading, roles, options.progress, rules_of(checks))
        model = None
        if options.model is not None:
            model = OwnModel.of(options.model, dataset, source.table if source.is_frame else None)
        whole = run_audit(dataset, checks, model, options.horizon, options.season)
        if listing:
            cells = flagged_cells(whole.dataset, whole.findings)
            count = save_cells(cells, listing, [source], options.redact)
            whole = replace(whole, saved_cells=(listing, count))
        return redact_audit(whole, checks, options.reading) if options.redact else whole
