"""Scans every table, finds the links between them, and audits each with its links."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations

import polars as pl

from tabwitness.auditing.analysis import run_audit
from tabwitness.auditing.cells import save_cells
from tabwitness.auditing.options import AuditOptions
from tabwitness.auditing.redaction import redact_audit
from tabwitness.auditing.related.gathering import Gathered, parts_advice
from tabwitness.auditing.related.linking import Linker
from tabwitness.auditing.related.report import describe_related, in_table
from tabwitness.auditing.related.result import RelatedAudit
from tabwitness.auditing.result import Audit
from tabwitness.checks.check import Check
from tabwitness.checks.flagged_cells import flagged_cells
from tabwitness.checks.loading import load_dataset, rules_of
from tabwitness.checks.redaction.result import Redacted
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.saving.destinations import require_destination, require_own_page
from tabwitness.errors import InputError, NoRows
from tabwitness.findings import CheckOutcome, Finding, Outcome
from tabwitness.levels import Level
from tabwitness.phrasing import listing
from tabwitness.scan.running import Progress

_MOST_TELLING = (
    Outcome.CRASHED, Outcome.FOUND, Outcome.SKIPPED, Outcome.PASSED, Outcome.NOT_APPLICABLE
)  # fmt: skip
_EMPTY_ADVICE = "If it should have rows, check the job that fills it."


def audit_related(given: Gathered, options: AuditOptions, checks: Sequence[Check]) -> RelatedAudit:
    sources, cells_file = list(given.sources.values()), None
    if options.cells is not None:
        cells_file = require_destination(options.cells, sources)
        require_own_page(options.html, [cells_file], *sources)
    datasets = _scan(given, options, checks)
    parts = _parts(datasets)
    linker = Linker(given, datasets, {pair for group in parts for pair in permutations(group, 2)})
    audits: dict[str, Audit] = {}
    for name, dataset in datasets.items():
        if options.progress:
            options.progress(f"Checking {name}", len(audits) / len(datasets))
        audits[name] = run_audit(dataset, linker.with_links(name, checks), None)
    saved = None
    if cells_file:
        frames = (
            frame.select(pl.lit(name).alias("table"), pl.all())
            for name, audit in audits.items()
            for frame in flagged_cells(audit.dataset, audit.findings)
        )
        saved = cells_file, save_cells(frames, cells_file, sources, options.redact)
    shown: Mapping[str, Audit | Redacted] = audits
    if options.redact:
        shown = {name: redact_audit(own, checks, options.reading) for name, own in audits.items()}
    remarks = list(_remarks(given, datasets, parts))
    found = [
        replace(finding, table=name, headline=in_table(name, finding.headline))
        for name, audit in shown.items()
        for finding in audit.findings
    ]
    found.sort(key=lambda finding: finding.check != "broken-key")
    shapes = dict.fromkeys(given.sources, (0, 0))
    shapes |= {name: (dataset.rows, len(dataset.columns)) for name, dataset in datasets.items()}
    return RelatedAudit(
        given.name,
        shown,
        tuple(
            link for name, audit in audits.items() for link in linker.links(name, audit.findings)
        ),
        (*found, *remarks),
        _outcomes(shown),
        options.redact,
        saved,
        describe=partial(describe_related, shapes=shapes, remarks=remarks, views=given.views),
    )


def _scan(given: Gathered, options: AuditOptions, checks: Sequence[Check]) -> dict[str, Dataset]:
    """A database often has tables with no rows yet. They are passed over."""

    def tell(progress: Progress, at: int, name: str, stage: str, done: float) -> None:
        progress(f"Reading {name}", (at + done) / len(given.sources))

    datasets = {}
    for at, (name, source) in enumerate(given.sources.items()):
        progress = partial(tell, options.progress, at, name) if options.progress else None
        try:
            datasets[name] = load_dataset(source, options.reading, {}, progress, rules_of(checks))
        except NoRows:
            if not given.is_database:
                raise
    if not datasets:
        raise InputError(f"No table of {given.name} has any rows. Check that it is the right one.")
    return datasets


def _parts(datasets: Mapping[str, Dataset]) -> list[list[str]]:
    """Tables with the same columns, whose names differ only in their numbers."""
    groups: dict[tuple[str, frozenset[str]], list[str]] = {}
    for name, dataset in datasets.items():
        groups.setdefault((re.sub(r"\d+", "", name), frozenset(dataset.by_name)), []).append(name)
    return [group for group in groups.values() if len(group) > 1]


def _remarks(
    given: Gathered, datasets: Mapping[str, Dataset], parts: Sequence[Sequence[str]]
) -> Iterator[Finding]:
    for name in (name for name in given.sources if name not in datasets):
        level, headline = Level.QUESTION, "The table has no rows, so nothing in it was checked."
        if baseline := given.sources[name].passport.table.baseline:
            had = baseline.deliveries[-1].rows
            level, headline = (
                Level.ERROR,
                f"The table has no rows. The last good delivery had {had:,}.",
            )
        yield Finding("empty-table", level, f"{name}: {headline}", advice=_EMPTY_ADVICE, table=name)
    for group in parts if not given.is_database else ():
        headline = (
            f"{listing(group)} have the same columns, so they look like parts of one table. Each "
            "was checked alone, and a key in another part counts as an orphan."
        )
        advice = parts_advice([given.sources[name] for name in group])
        yield Finding("table-parts", Level.QUESTION, headline, advice=advice, table=group[0])


def _outcomes(audits: Mapping[str, Audit | Redacted]) -> tuple[CheckOutcome, ...]:
    by_check: dict[str, dict[str, CheckOutcome]] = {}
    for name, audit in audits.items():
        for outcome in audit.checks:
            by_check.setdefault(outcome.check, {})[name] = outcome
    merged = []
    for by_table in by_check.values():
        lead = min(by_table.values(), key=lambda check: _MOST_TELLING.index(check.outcome))
        tables = listing(name for name, own in by_table.items() if own.outcome is lead.outcome)
        reason = "See the findings." if lead.outcome is Outcome.FOUND else lead.reason
        merged.append(CheckOutcome(lead.check, lead.outcome, f"In {tables}: {reason}"))
    return tuple(merged)
