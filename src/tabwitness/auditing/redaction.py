"""An audit that is safe to share."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from tabwitness.auditing.profile import ColumnProfile, TableProfile
from tabwitness.auditing.report.cards import MOST_CARDS, TYPES, levels_by_column
from tabwitness.auditing.report.charts import column_chart
from tabwitness.auditing.report.document import history_of, known_section, verdict_of, with_forecast
from tabwitness.auditing.report.items import group_findings
from tabwitness.auditing.report.ladder import ladder_chart
from tabwitness.auditing.result import Audit
from tabwitness.checks.catalog import BY_NAME
from tabwitness.checks.check import Check
from tabwitness.checks.redaction.findings import redact_finding, redact_outcome
from tabwitness.checks.redaction.guards import require_real_header
from tabwitness.checks.redaction.result import NOTICE, Redacted, checks_section, findings_section
from tabwitness.dataset.dataset import DatasetColumn
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, percent, shortened
from tabwitness.report.blocks import (
    Bar,
    Bars,
    Card,
    Cards,
    Chart,
    Document,
    Histogram,
    Mark,
    Section,
)


def redact_audit(audit: Audit, ran: Sequence[Check], reading: Mapping[str, object]) -> Redacted:
    context, table = audit.dataset, audit.table
    require_real_header(context, reading)
    spreads = {profile.name: profile.sd for profile in table.columns if profile.sd}
    by_name = {check.name: check for check in ran}
    guesses = {guess.message: guess.redacted for guess in context.source.guesses}

    def told(finding: Finding) -> Finding:
        if finding.check not in BY_NAME:  # a user's check may put any number in these
            finding = replace(finding, cost=None, lines=())
        safe = redact_finding(finding, by_name[finding.check], spreads)
        return replace(safe, headline=guesses.get(finding.headline, safe.headline))

    findings, checks = tuple(map(told, audit.findings)), tuple(map(redact_outcome, audit.checks))
    dismissed = tuple(told(dismissed.finding) for dismissed in audit.dismissed)
    known = list(map(told, audit.known))
    # One cause is one line, with the figures of its first finding.
    groups = group_findings(audit.findings)
    lines = [_one_line(told(group[0]), group[1:]) for group in groups]
    sections = [
        findings_section(lines, dismissed),
        history_of(audit, spreads),
        Section("Columns", [_cards(audit)]),
        checks_section(checks),
        known_section(known),
    ]
    ladder = []
    if audit.ladder:
        chart = ladder_chart(context, audit.ladder, audit.branches)
        ladder.append(Section(context.ladder.title, [chart], in_terminal=True))
    sections = [*with_forecast(audit, ladder), *sections]
    level, verdict = verdict_of(
        [finding.level for finding in lines], audit.crashed, audit.good_deliveries
    )
    summary = f"{counted(table.rows, 'row')} x {counted(len(table.columns), 'column')}"
    facts = {
        "table": _table_facts(table),
        "roles": audit.roles.to_dict(),
        "known": [finding.to_dict() for finding in known],
        "good_deliveries": audit.good_deliveries,
        "model": audit.model,
        "ladder": [asdict(step) for step in audit.ladder],
        "branches": [asdict(step) for step in audit.branches],
        "too_good": list(audit.too_good),
        "budgets": [],
        "forecast": audit.forecast.to_dict() if audit.forecast else None,
        "no_ladder": None if audit.ladder else "There is no target, or it could not be scored.",
    }
    document = Document("audit", table.name, summary, verdict, level, sections, NOTICE)
    return Redacted(findings, checks, dismissed, facts, document)


def _one_line(first: Finding, others: list[Finding]) -> Finding:
    names = dict.fromkeys(name for finding in others for name in finding.columns)
    more = f" The same holds for {listing(names)}." if others else ""
    return replace(first, price=f"{first.price}{more}".strip())


def _table_facts(table: TableProfile) -> dict[str, Any]:
    time, reading = table.time, table.reading
    hidden = dict.fromkeys(["min", "max", "mean", "sd"])
    shown = ("name", "type", "missing", "distinct", "distinct_exact", "unit")
    return {
        "name": table.name,
        "rows": table.rows,
        "sha256": table.sha256,
        "sample_rows": table.sample_rows,
        "columns": [
            {key: getattr(profile, key) for key in shown} | hidden for profile in table.columns
        ],
        "time": time
        and {"columns": list(time.columns), "zone": time.zone}
        | dict.fromkeys(["start", "end", "cadence"]),
        "reading": {
            "dialect": {
                key: getattr(reading.dialect, key)
                for key in ("format", "encoding", "separator", "quote", "header", "header_line")
            },
            "blank_rows": reading.blank_rows,
            "padding_columns": reading.padding_columns,
            "malformed_rows": reading.malformed_rows,
            "skipped_lines": [{"number": line.number} for line in reading.skipped_lines],
        },
    }


def _cards(audit: Audit) -> Cards:
    levels = levels_by_column(audit.findings)
    columns = sorted(audit.table.columns, key=lambda profile: profile.name not in levels)[
        :MOST_CARDS
    ]
    by_name, rows = audit.dataset.by_name, audit.table.rows
    return Cards(
        [
            _card(profile, by_name[profile.name], levels.get(profile.name), rows)
            for profile in columns
        ]
    )


def _card(profile: ColumnProfile, column: DatasetColumn, level: Level | None, rows: int) -> Card:
    facts = [("missing", percent(profile.missing / rows)), ("distinct", f"{profile.distinct:,}")]
    charts = [_unlabelled(chart)] if (chart := column_chart(column)) else []
    return Card(shortened(profile.name, 60), TYPES[profile.type], level, facts, charts)


def _unlabelled(chart: Chart) -> Chart:
    """Only the counts are taken over."""
    if isinstance(chart, Histogram):
        marks = [
            Mark("apart", mark.count, mark.side, mark.bin, mark.flagged) for mark in chart.marks
        ]
        return Histogram(list(chart.counts), "low", "high", marks)
    bars = chart.bars if isinstance(chart, Bars) else ()
    return Bars([Bar(f"value {at}", bar.count, bar.flagged) for at, bar in enumerate(bars, 1)])
