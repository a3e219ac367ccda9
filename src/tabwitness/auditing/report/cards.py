"""A card for each column."""

from collections.abc import Sequence

from tabwitness.auditing.profile import profile_column
from tabwitness.auditing.report.charts import column_chart, strip_chart
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, number, percent, quoted, shortened
from tabwitness.report.blocks import Block, Card, Cards, Paragraph

# Nobody reads more, and the page must stay small enough to mail.
MOST_CARDS = 150
TYPES = {
    "integer": "whole numbers", "number": "numbers", "string": "text", "boolean": "true or false",
    "date": "dates", "datetime": "dates with times", "time": "times of day", "any": "empty",
    "array": "lists", "object": "nested values",
}  # fmt: skip


def describe_columns(dataset: Dataset, findings: Sequence[Finding]) -> list[Block]:
    levels = levels_by_column(findings)
    first = set(sorted(dataset.by_name, key=lambda name: name not in levels)[:MOST_CARDS])
    cards = [_card(c, levels.get(c.name), dataset) for c in dataset.columns if c.name in first]
    note = "The statistics exclude proven and declared missing-value codes."
    if len(cards) < len(dataset.columns):
        note += (
            f" Only {len(cards)} of {counted(len(dataset.columns), 'column')} are shown, starting "
            "with those that have findings. --json lists them all."
        )
    return [Paragraph(note, quiet=True), Cards(cards)]


def levels_by_column(findings: Sequence[Finding]) -> dict[str, Level]:
    """The most severe of each, since findings come in that order."""
    levels: dict[str, Level] = {}
    for finding in findings:
        for name in finding.columns:
            levels.setdefault(name, finding.level)
    return levels


def _card(column: DatasetColumn, level: Level | None, dataset: Dataset) -> Card:
    profile, told, moments = (
        profile_column(column, dataset.rows),
        column.screened.declared,
        column.count.moments,
    )
    facts = [
        ("missing", percent(profile.missing / dataset.rows)),
        (
            "distinct",
            f"{profile.distinct:,}"
            if profile.distinct_exact
            else f"about {number(profile.distinct)}",
        ),
    ]
    if column.screened.is_numeric and moments.count:
        figures = {"mean": moments.mean, "sd": moments.sd, "min": moments.low, "max": moments.high}
        facts += [(name, number(value)) for name, value in figures.items()]
    chart, note = column_chart(column), told.meaning or ""
    if column.type in ("array", "object"):
        note = f"{note} No check looks inside these values.".strip()
    elif (
        column.type == "string"
        and profile.distinct > max(20, 0.9 * (dataset.rows - profile.missing))
    ) or not chart:
        examples = column.screened.sampled.drop_nulls().cast(str).head(3).to_list()
        chart, note = (
            None,
            f"{note} Examples: {listing(map(quoted, examples))}.".strip() if examples else note,
        )
    missing = strip_chart(
        dataset, column.count.missing.spread.tolist(), "Missing values", of_rows=True, flagged=False
    )
    role = "time" if column.name in dataset.time_columns else None
    if column.name == dataset.passport.target:
        role = "target"
    tag = " · ".join(filter(None, [TYPES[column.type], told.unit, role]))
    return Card(
        shortened(column.name, 60), tag, level, facts, [c for c in (chart, missing) if c], note
    )
