"""Findings as the items of a report: one cause is one item, however many columns it touches."""

from collections.abc import Hashable, Sequence

from tabwitness.auditing.cells import ExampleRow
from tabwitness.auditing.report.charts import column_chart, strip_chart
from tabwitness.checks.catalog import BY_NAME
from tabwitness.checks.missing_code import VERDICTS
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding
from tabwitness.phrasing import contrast, counted, listing, literal, percent, shortened
from tabwitness.report.blocks import Bar, Bars, Chart, Item, Table

_MOST_DETAIL_ROWS = 100
_MOST_COMMAND_COLUMNS = 40
_WIDEST_CELL = 40


def group_findings(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Groups keep the rank of their first finding."""
    by_cause: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        value = finding.value if finding.check == "missing-code" else None
        by_cause.setdefault((finding.check, finding.level, value), []).append(finding)
    groups: dict[Hashable, list[Finding]] = {}
    for cause, group in by_cause.items():
        first = group[0]
        if first.check == "missing-code":  # 97, 98 and 99 in the same columns are one scheme
            columns = frozenset(finding.columns for finding in group)
            groups.setdefault((first.level, columns), []).extend(group)
        elif (gathered := _gathered(first)) and len(group) >= gathered[0]:
            groups[cause] = group
        else:
            groups |= {(cause, at): [finding] for at, finding in enumerate(group)}
    return list(groups.values())


def _gathered(finding: Finding) -> tuple[int, str] | None:
    return BY_NAME[finding.check].gathered if finding.check in BY_NAME else None


def lead_of(group: list[Finding], dataset: Dataset) -> Finding:
    return _plainest(group, dataset) if group[0].check == "missing-code" else group[0]


def describe_group(
    group: list[Finding], dataset: Dataset, examples: Sequence[ExampleRow] = ()
) -> Item:
    """`examples` are the rows of the group's lead."""
    lead = lead_of(group, dataset)
    headline, price, command, table = lead.headline, lead.price, lead.command, None
    reasons = list(lead.evidence[:6])
    columns = list(dict.fromkeys(name for finding in group for name in finding.columns))
    if lead.exhibit.lines:
        lines = [(f"{number:,}", reason, text) for number, reason, text in lead.exhibit.lines]
        table = Table(("Line", "Problem", "Text"), lines, frozenset([0]), verbatim=True)
    if len(group) > 1 and lead.check == "missing-code":
        headline, price = _codes_headline(group, columns), lead.price
        reasons = list(lead.evidence)
        if len(columns) > 1:
            price = f"In {lead.columns[0]}, {lead.price[0].lower()}{lead.price[1:]}"
        command, table = _codes_command(group, columns, dataset), _codes_table(group, dataset)
    elif len(group) > 1 and (gathered := _gathered(lead)):
        subject = gathered[1].format(counted(len(columns), "column"))
        headline, price, reasons = f"{subject}.", lead.message, list(lead.evidence)
        table = Table(("Finding",), [(f.message,) for f in group[:_MOST_DETAIL_ROWS]], wraps=True)
    where = _where(lead, named=len(columns) > len(lead.columns))
    charts = _charts(lead, dataset, named=len(group) > 1)
    return Item(
        lead.level,
        lead.check,
        headline,
        price,
        reasons,
        where,
        lead.advice,
        command,
        charts,
        table,
        _rows_table(examples),
    )


def _rows_table(examples: Sequence[ExampleRow]) -> Table | None:
    if not examples:
        return None
    names = list(examples[0].cells)
    rows = [
        [str(example.row), *(shortened(cell, _WIDEST_CELL) for cell in example.cells.values())]
        for example in examples
    ]
    marked = {
        (at, place): shortened(example.marked[name] or "", _WIDEST_CELL)
        for at, example in enumerate(examples)
        for place, name in enumerate([None, *names])
        if name in example.marked
    }
    head = ["Row", *(shortened(name, _WIDEST_CELL) for name in names)]
    return Table(head, rows, frozenset([0]), verbatim=True, marked=marked)


def _plainest(group: list[Finding], dataset: Dataset) -> Finding:
    """The finding that speaks for a group: the target's, or the commonest in a usable column."""

    def weight(finding: Finding) -> tuple[bool, bool, int]:
        is_target = dataset.passport.target in finding.columns
        return is_target, finding.count < dataset.rows / 2, finding.count

    return max(group, key=weight)


def _values(group: list[Finding]) -> list[float | str]:
    values = dict.fromkeys(f.value for f in group if f.value is not None)
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def _codes_headline(group: list[Finding], columns: list[str]) -> str:
    values = _values(group)
    verdict = VERDICTS[group[0].level]
    if len(values) > 1:
        verdict = verdict.replace("is ", "are ").replace(" a ", " ") + "s"
    where = listing(columns) if len(columns) <= 3 else counted(len(columns), "column")
    cells = counted(sum(finding.count for finding in group), "cell")
    return f"{listing(map(literal, values))} {verdict} in {where} ({cells})."


def _codes_command(group: list[Finding], columns: list[str], dataset: Dataset) -> str | None:
    if not group[0].command:
        return None
    values = _values(group)
    # For the whole table, where no other column could hold the value as a real one.
    others = [column.screened for column in dataset.columns if column.name not in set(columns)]
    elsewhere = any(
        value in other.survey.tally.placeholders
        or value in other.levels
        or (other.is_temporal and value[0].isdigit())
        if isinstance(value, str)
        else other.is_numeric or literal(value) in other.levels
        for other in others
        for value in values
    )
    named = columns[:_MOST_COMMAND_COLUMNS] if elsewhere or len(columns) <= 3 else []
    # An open-ended date is declared in the way that keeps it in written tables.
    kept = all("not_applicable" in finding.declaration for finding in group)
    return dataset.suggester.declare(named, **{"not_applicable" if kept else "missing": values})


def _codes_table(group: list[Finding], dataset: Dataset) -> Table:
    rows = []
    for finding in group[:_MOST_DETAIL_ROWS]:
        cost, figures = finding.cost, ("", "", "")
        if cost and cost.measure == "share missing":
            figures = ("missing", percent(cost.as_is), percent(cost.corrected))
        elif cost:
            figures = (cost.measure, *contrast(cost.as_is, cost.corrected))
        counts = (f"{finding.count:,}", percent(finding.count / dataset.rows))
        value = "" if finding.value is None else literal(finding.value)
        rows.append((shortened(finding.columns[0]), value, *counts, *figures))
    head = ("Column", "Code", "Rows", "% of rows", "Statistic", "As is", "Corrected")
    return Table(head, rows, frozenset([2, 3, 5, 6]))


def _where(finding: Finding, named: bool) -> str:
    if not finding.rows:
        return ""
    if finding.check == "drift":
        return f"The later period starts at row {finding.rows[0]}."
    rows = ", ".join(map(str, finding.rows[:20]))
    lead = (
        "Row"
        if finding.count == 1
        else "Rows"
        if finding.count <= len(finding.rows)
        else "Example rows"
    )
    return f"{lead} in {finding.columns[0]}: {rows}." if named else f"{lead}: {rows}."


def _charts(finding: Finding, dataset: Dataset, named: bool) -> list[Chart]:
    exhibit = finding.exhibit
    charts: list[Chart | None] = [*exhibit.charts]
    if exhibit.watch:
        column = dataset.by_name[finding.columns[0]]
        charts.append(column_chart(column, exhibit.watch, shortened(column.name)))
    if exhibit.parts:
        bars = [Bar(shortened(label), count, flagged) for label, count, flagged in exhibit.parts]
        charts.append(Bars(bars, shortened(listing(finding.columns, 2)) if named else ""))
    elif not any(charts) and finding.columns and not exhibit.watch and not exhibit.spread:
        charts.append(column_chart(dataset.by_name[finding.columns[0]]))
    if finding.count > 1 or not any(charts):
        of_rows = finding.cost is None or finding.cost.measure != "time steps"
        charts.append(
            strip_chart(
                dataset,
                exhibit.spread,
                "Affected rows" if of_rows else "Missing time steps",
                of_rows=of_rows,
            )
        )
    if not any(charts):
        others = max(0, dataset.rows - finding.count)
        charts.append(
            Bars([Bar("affected", finding.count, True), Bar("other rows", others)])
            if finding.rows
            else None
        )
    return [chart for chart in charts if chart]
