"""What every command must say about how its table was read."""

from collections.abc import Collection, Iterable, Iterator

from tabwitness.checks.doubting import DOUBTING, DOUBTING_NUMBERS
from tabwitness.checks.mixed_types import find_doubtful_spelling
from tabwitness.checks.part_mismatch import find_part_mismatches
from tabwitness.checks.uncertain_reading import find_uncertain_readings
from tabwitness.dataset.columns import is_labelled, removed_codes
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.doubts import is_inapplicable, open_doubts
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.findings import Finding, most_severe_first
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, number

# Of each kind. The audit has the rest.
_MOST_NOTICES = 3


def reading_notices(
    dataset: Dataset,
    names: Collection[str] = (),
    verbatim: Collection[str] = (),
    *,
    others: Collection[str] = (),
) -> list[Finding]:
    """How the table was read, what counted as missing in `names`, and the doubts about them.

    `verbatim` is as for `read_columns`. The `others` only help the answer or are carried along, so
    only their missing-value codes and doubtful spellings are named.
    """
    columns = [dataset.by_name[name] for name in dict.fromkeys(names)]
    used = dict.fromkeys([*names, *others])
    notices = [*_codes([dataset.by_name[name] for name in used], verbatim)]
    unread = [
        f"{counted(count, 'cell')} of {column.name}"
        for column in columns
        if (count := column.count.strays.count + column.count.infinite.count)
        and not (column.name in verbatim and (is_labelled(column) or not column.count.strays.count))
    ]
    if unread:
        text = (
            f"Treated as missing because they do not fit the column's type: {listing(unread, 3)}."
        )
        notices.append(Finding("mixed-types", Level.WARNING, text))
    notices += source_notices(dataset, (name for name in used if name not in verbatim))
    if malformed := dataset.survey.aside.malformed:
        text = (
            f"Left out: {counted(malformed, 'line')} that did not fit the header, starting with "
            f"line {dataset.survey.aside.malformed_lines[0].place}. See tabwitness audit."
        )
        notices.append(Finding("malformed-rows", Level.WARNING, text))
    doubts = most_severe_first(_doubts(dataset, set(names) - set(verbatim)))
    if len(doubts) <= _MOST_NOTICES + 1:
        return [*notices, *doubts]
    text = (
        f"{len(doubts) - _MOST_NOTICES:,} more values were flagged and kept as they are. See "
        "tabwitness audit."
    )
    return [*notices, *doubts[:_MOST_NOTICES], Finding("doubts", doubts[_MOST_NOTICES].level, text)]


def kept_values(dataset: Dataset) -> Iterator[Finding]:
    """The audit's warnings about values in one finding, for a job that takes every column."""
    kinds = []
    for check in DOUBTING:
        found = [
            f"{suspect.shown or counted(hits.count, 'cell')} in {column.name}"
            for column, suspect, hits in open_doubts(dataset, check.name)
        ]
        if found:
            kinds.append(f"{listing(found, 3)} {check.doubt}")
    if kinds:
        text = f"Kept as they are: {'; '.join(kinds)}. See tabwitness audit."
        yield Finding("values", Level.WARNING, text)


def source_notices(dataset: Dataset, used: Iterable[str] = ()) -> list[Finding]:
    """Guesses about the file and the `used` columns, and the ways in which its parts differ."""
    source = dataset.source
    guesses = _open(dataset, find_uncertain_readings(dataset) if source.guesses else ())
    columns = (dataset.by_name[name] for name in dict.fromkeys(used) if name in dataset.by_name)
    doubts = _open(dataset, filter(None, (find_doubtful_spelling(c, dataset) for c in columns)))
    parts = _open(dataset, find_part_mismatches(dataset) if source.parts else ())
    return [
        Finding(finding.check, finding.level, finding.message)
        for finding in (*guesses, *doubts[:_MOST_NOTICES], *parts[:_MOST_NOTICES])
    ]


def _open(dataset: Dataset, findings: Iterable[Finding]) -> list[Finding]:
    return [
        finding
        for finding in findings
        if finding.level is not Level.NOTE
        and not dismissal_of(
            dataset.passport, finding.check, finding.columns, finding.value, finding.span
        )
    ]


def _codes(columns: Iterable[DatasetColumn], verbatim: Collection[str]) -> Iterator[Finding]:
    counts: dict[tuple[str, str], dict[str, int]] = {}
    for column in columns:
        for code in removed_codes(column, verbatim):
            check = "not-applicable" if is_inapplicable(code, column) else "missing-code"
            cells = counts.setdefault((check, code.shown or "A code"), {})
            cells[column.name] = column.count.hits[code.watch].count
    openings = {"missing-code": "Treated as missing", "not-applicable": "Not applicable"}
    for check, opening in openings.items():
        found = [
            f"{shown} in {listing(cells, 3)} "
            f"({counted(sum(cells.values()), 'row' if len(cells) == 1 else 'cell')})"
            for (kind, shown), cells in counts.items()
            if kind == check
        ]
        if found:
            yield Finding(check, Level.NOTE, f"{opening}: {listing(found, 3)}.")


def _doubts(dataset: Dataset, names: Collection[str]) -> Iterator[Finding]:
    for check in DOUBTING_NUMBERS:
        for column, suspect, hits in open_doubts(dataset, check.name, Level.QUESTION):
            if column.name not in names:
                continue
            text = (
                f"{suspect.shown or 'The value'} in {counted(hits.count, 'row')} of {column.name}"
            )
            if suspect.watch.texts and column.screened.is_numeric:
                text += " may stand for a number, and was left out."
            else:
                text += f" {check.doubt}, and was kept."
                if column.screened.is_numeric and hits.outside.count:
                    text += f" The other values have a mean of {number(hits.outside.mean, 4)}."
            level = Level.WARNING if suspect.level is Level.ERROR else suspect.level
            yield Finding(check.name, level, f"{text} See tabwitness audit.")
