"""The table and its columns as plain facts."""

from dataclasses import dataclass

from tabwitness.dataset.dataset import Dataset, DatasetColumn, moment_text
from tabwitness.io.source import Dialect, Line


@dataclass(frozen=True)
class ColumnProfile:
    """Statistics are taken after missing codes are removed. Dates are ISO text."""

    name: str
    type: str
    missing: int
    distinct: int
    distinct_exact: bool
    min: float | str | None
    max: float | str | None
    mean: float | None
    sd: float | None
    unit: str | None


@dataclass(frozen=True)
class TimeProfile:
    columns: tuple[str, ...]
    start: str
    end: str
    cadence: str
    zone: str | None  # None is unknown


@dataclass(frozen=True)
class ReadingProfile:
    """Lines are counted from 1, as an editor shows them."""

    dialect: Dialect
    blank_rows: int
    padding_columns: int
    malformed_rows: int
    skipped_lines: tuple[Line, ...]


@dataclass(frozen=True)
class TableProfile:
    name: str
    rows: int
    sha256: str | None
    columns: tuple[ColumnProfile, ...]
    time: TimeProfile | None
    reading: ReadingProfile
    sample_rows: int


def profile_table(dataset: Dataset) -> TableProfile:
    aside, line, time = dataset.survey.aside, dataset.timeline, None
    if line:
        start, end = (dataset.moment(end_point, iso=True) for end_point in (line.start, line.end))
        time = TimeProfile(dataset.time_columns, start, end, line.cadence, dataset.time_zone)
    padding = len(dataset.source.names) - len(dataset.columns)
    return TableProfile(
        dataset.name,
        dataset.rows,
        dataset.sha256,
        tuple(profile_column(column, dataset.rows) for column in dataset.columns),
        time,
        ReadingProfile(
            dataset.source.dialect, aside.blank, padding, aside.malformed, aside.skipped_lines
        ),
        len(dataset.survey.sample.rows),
    )


def profile_column(column: DatasetColumn, rows: int) -> ColumnProfile:
    moments, missing = column.count.moments, column.count.missing.count
    low: float | str | None = None
    high: float | str | None = None
    mean = sd = None
    if moments.count and column.screened.is_temporal:
        low, high = (moment_text(end, column.type, iso=True) for end in (moments.low, moments.high))
    elif moments.count:
        if column.screened.is_numeric:
            low, high = column.count.extremes or (moments.low, moments.high)
        mean, sd = moments.mean, moments.sd if moments.sd < float("inf") else None
    distinct = min(column.distinct.count, rows - missing)
    unit = column.screened.declared.unit
    return ColumnProfile(
        column.name,
        column.type,
        missing,
        distinct,
        column.distinct.exact,
        low,
        high,
        mean,
        sd,
        unit,
    )
