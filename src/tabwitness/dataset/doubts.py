"""Suspect values that a command keeps as they are: the doubtful and the not applicable."""

from collections.abc import Iterator

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.screening.declared import value_of
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.levels import Level
from tabwitness.scan.column_count import Hits


def is_dismissed(dataset: Dataset, column: DatasetColumn, suspect: Suspect) -> bool:
    """Outliers are dismissed only up to the range that they had at the time."""
    inside = column.count.hits[suspect.watch].inside
    span = (inside.low, inside.high) if suspect.check == "outlier" else None
    return bool(dismissal_of(dataset.passport, suspect.check, [column.name], suspect.value, span))


def is_inapplicable(suspect: Suspect, column: DatasetColumn) -> bool:
    """Whether it is a code that was declared to mean "not applicable"."""
    texts = column.screened.declared.not_applicable or []
    return any(suspect.value in (text, value_of(text, column.screened)) for text in texts)


def open_doubts(
    dataset: Dataset, check: str, least: Level = Level.WARNING
) -> Iterator[tuple[DatasetColumn, Suspect, Hits]]:
    """The suspects that were neither treated as missing nor dismissed by the table's owner."""
    for column, suspect, hits in dataset.flagged(check):
        if (
            suspect.level.reaches(least)
            and suspect.watch not in column.plan.missing
            and not is_dismissed(dataset, column, suspect)
        ):
            yield column, suspect, hits
