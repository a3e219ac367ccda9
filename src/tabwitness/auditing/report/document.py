"""The whole report: the verdict, then its sections."""

from collections import Counter
from collections.abc import Mapping, Sequence

from tabwitness.auditing.report.cards import describe_columns
from tabwitness.auditing.report.items import describe_group, group_findings, lead_of
from tabwitness.auditing.report.ladder import describe_ladder
from tabwitness.auditing.report.questions import dictionary_hint, open_questions
from tabwitness.auditing.report.reading import describe_reading
from tabwitness.auditing.result import Audit
from tabwitness.checks.runner import Dismissed
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding, Outcome
from tabwitness.forecasting.report import describe_backtest
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.report.blocks import Document, Paragraph, Questions, Section, Table
from tabwitness.results.history import history_section
from tabwitness.results.sections import (
    MOST_ITEMS,
    checks_section,
    dismissed_section,
    findings_section,
)

_OPENINGS = {
    Level.ERROR: "Fix this table before you use it",
    Level.WARNING: "Check this table before you rely on it",
    Level.QUESTION: "No errors or warnings, but ask the table's owner",
}
_OPENINGS_FOR_SEVERAL = {
    Level.ERROR: "Fix these tables before you use them",
    Level.WARNING: "Check these tables before you rely on them",
    Level.QUESTION: "No errors or warnings, but ask the tables' owner",
}


def describe_audit(audit: Audit) -> Document:
    dataset, findings, dismissed, checks = audit.dataset, audit.found, audit.dismissed, audit.checks
    groups = group_findings(findings)
    examples = {id(findings[at]): rows for at, rows in audit.examples.items()}
    items = [
        describe_group(group, dataset, examples.get(id(lead_of(group, dataset)), ()))
        for group in groups[:MOST_ITEMS]
    ]
    crashed = [check for check in checks if check.outcome is Outcome.CRASHED]
    level, verdict = verdict_of(
        [group[0].level for group in groups], bool(crashed), audit.good_deliveries
    )
    remarks = [*_notices(dataset, dismissed), *dictionary_hint(dataset, findings)]
    remarks += known_remarks(audit.known)
    if audit.saved_cells:
        path, count = audit.saved_cells
        remarks.append(f"Listed {counted(count, 'flagged cell')} in {path}.")
    ladder = describe_ladder(dataset, audit.ladder, audit.branches, audit.budgets, audit.no_ladder)
    sections = [
        *with_forecast(audit, ladder),
        findings_section(items, len(groups), crashed, remarks),
        history_of(audit),
        Section("How the file was read", describe_reading(dataset)),
        Section("Columns", describe_columns(dataset, findings)),
        checks_section(checks),
        known_section(audit.known),
        dismissed_section((answer.finding, answer.reason) for answer in dismissed),
        Section("Open questions", [Questions(open_questions(dataset, findings))]),
    ]
    tally = Counter(check.outcome for check in checks)
    words = ("found something", "passed", "did not apply", "skipped", "crashed")
    said = [f"{tally[end]} {word}" for end, word in zip(Outcome, words, strict=True) if tally[end]]
    detail = f"Of {len(checks)} checks, {listing(said)}."
    return Document("audit", dataset.name, _summary(dataset), verdict, level, sections, detail)


def history_of(audit: Audit, redacting_by: Mapping[str, float] | None = None) -> Section:
    """If the check of the delivery crashed, its profile may be the cause, and is left out."""
    baseline = audit.dataset.passport.baseline
    if baseline is None:
        return history_section([])
    crashed = any((c.check, c.outcome) == ("delivery", Outcome.CRASHED) for c in audit.checks)
    new = None if crashed else audit.dataset.delivery[0]
    raised = (finding for finding in audit.findings if finding.level is not Level.NOTE)
    flagged = {name for finding in raised for name in finding.columns}
    return history_section(baseline.deliveries, new, flagged, redacting_by)


def _is_panel_of_a_quantity(audit: Audit) -> bool:
    """There the size of each series alone can give a high R², which says nothing of the future."""
    timeline = audit.dataset.timeline
    is_panel = audit.dataset.series_columns and timeline and timeline.step and not timeline.crowded
    return bool(is_panel) and audit.ladder[-1].metric == "r2"


def with_forecast(audit: Audit, ladder: list[Section]) -> list[Section]:
    """A backtest comes first, and takes the score table's place in the terminal."""
    text = "This score is not a forecast: the model uses other columns from the target's own row."
    if audit.forecast is None:
        if not (audit.ladder and (audit.dataset.same_series or _is_panel_of_a_quantity(audit))):
            return ladder
        advice = Paragraph(f"{text} Pass --horizon N to backtest a forecast.")
        return [*ladder, Section("The forecast", [advice], in_terminal=True)]
    blocks = [Paragraph(text), *(block for section in ladder for block in section.blocks)]
    return [
        describe_backtest(audit.forecast),
        Section("The score with columns from the same time step", blocks),
    ]


def _summary(dataset: Dataset) -> str:
    summary = f"{counted(dataset.rows, 'row')} x {counted(len(dataset.columns), 'column')}"
    if line := dataset.timeline:
        cadence = f" {line.cadence}" if line.step else " dated" if line.kind != "number" else ""
        start, end = dataset.moment(line.start), dataset.moment(line.end)
        if line.kind == "datetime" and start.split()[0] != end.split()[0]:
            start, end = start.split()[0], end.split()[0]  # the days say enough, on one line
        summary += f",{cadence} from {start} to {end}"
        dates = [column.name for column in dataset.columns if column.screened.is_temporal]
        if set(dates) - set(dataset.time_columns):
            summary += f" by {listing(dataset.time_columns)}"
        if line.kind == "datetime" and dataset.time_zone:
            summary += f" ({dataset.time_zone})"
    return summary


def _notices(dataset: Dataset, dismissed: Sequence[Dismissed]) -> list[str]:
    """Choices of the reader that a person should hear of without opening the page."""
    dialect, aside = dataset.source.dialect, dataset.survey.aside
    notices, asked = [], {guess.topic for guess in dataset.source.guesses}
    if dialect.other_sheets and "sheet" not in asked:
        notices.append(f"Read sheet {quoted(str(dialect.sheet))}. Pass --sheet to read another.")
    if aside.skipped:
        first = aside.skipped_lines[0]
        notices.append(
            f"Left out {counted(aside.skipped, 'title, comment or footnote line')}, such as "
            f"{quoted(first.text)}."
        )
    if len(dialect.name_lines) > 1 and "header" not in asked:
        notices.append(
            f"The column names were joined from lines {listing(map(str, dialect.name_lines))}."
        )
    if not dialect.header:
        notices.append("No header row was found. If there is one, pass --header.")
    if dataset.source.names[0] == "row_name" and "short-header" not in asked:
        notices.append("The header is one name short, so the first column was called row_name.")
    if dialect.ragged and "ragged-rows" not in asked:
        notices.append("Short rows were padded with missing values.")
    if dismissed:
        notices.append(f"The passport dismisses {counted(len(dismissed), 'finding')}.")
    return notices


def known_remarks(known: Sequence[Finding]) -> list[str]:
    checks = listing(dict.fromkeys(finding.check for finding in known))
    text = f"Known, and no larger than usual: {counted(len(known), 'finding')} ({checks})."
    return [text] if known else []


def known_section(known: Sequence[Finding]) -> Section:
    rows = [(finding.headline, finding.check) for finding in known[:MOST_ITEMS]]
    return Section("Known findings", [Table(("Finding", "Check"), rows, wraps=True)])


def verdict_of(
    levels: list[Level], crashed: bool, good_deliveries: int = 0, several: bool = False
) -> tuple[Level | None, str]:
    counts = Counter(levels)
    raised = [level for level in _OPENINGS if counts[level]]
    tally = listing(counted(counts[level], str(level)) for level in raised)
    against = f"against {counted(good_deliveries, 'good delivery', 'good deliveries')}"
    if good_deliveries and raised and raised[0].reaches(Level.WARNING):
        return raised[0], f"This delivery fails {against}: {tally}."
    if good_deliveries and not crashed:
        ending = f", with {tally}." if raised else "."
        return next(iter(raised), None), f"This delivery passes {against}{ending}"
    if raised:
        openings = _OPENINGS_FOR_SEVERAL if several else _OPENINGS
        return raised[0], f"{openings[raised[0]]}: {tally}."
    if crashed:
        return Level.WARNING, "The audit is incomplete: a check crashed."
    return None, "No problems found."
