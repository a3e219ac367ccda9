"""Lines of the file that could not be read as rows."""

from collections import Counter
from collections.abc import Iterator

from tabwitness.checks.check import Check, Repairer
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, percent


def find_malformed_rows(dataset: Dataset) -> Iterator[Finding]:
    if dataset.source.dialect.format not in ("csv", "jsonl", "json"):
        raise NotApplicable("Only text files have lines that can be malformed.")
    aside, read = dataset.survey.aside, dataset.rows
    if not aside.malformed:
        return
    lines = aside.malformed_lines
    reasons = Counter(line.reason for line in lines).most_common(4)
    advice = "Fix these lines in the file."
    if any("quote" in reason for reason, _ in reasons):
        advice += " If the file does not use quotes to enclose cells, pass --quote none."
    elif dataset.source.dialect.format == "csv":
        advice += " A separator inside a cell needs quotes around that cell."
    where = f"the first is line {lines[0].place}"
    if aside.malformed <= 3:
        where = f"{'line' if len(lines) == 1 else 'lines'} {listing(line.place for line in lines)}"
    files = Counter(line.file for line in lines if line.file)
    by_file = [f"Found in {listing(files, 8)}."] if files else []
    shown = [
        (line.number, f"{line.file}: {line.reason}" if line.file else line.reason, line.text)
        for line in lines[:20]
    ]
    yield Finding(
        "malformed-rows",
        Level.ERROR,
        f"{counted(aside.malformed, 'row')} could not be read: {where} ({lines[0].reason}).",
        (),
        advice,
        aside.malformed,
        f"Every figure here leaves out {percent(aside.malformed / (read + aside.malformed))} of "
        f"the {'files' if files else 'file'}.",
        Cost("rows", read, read + aside.malformed),
        evidence=(*(f"{counted(count, 'line')}: {reason}." for reason, count in reasons), *by_file),
        lines=tuple(line.number for line in lines),
        exhibit=Exhibit(
            parts=(("read", read, False), ("malformed", aside.malformed, True)), lines=tuple(shown)
        ),
    )


MALFORMED_ROWS = Check(
    "malformed-rows",
    find_malformed_rows,
    "Every line of the table was read as a row.",
    redacted="{count} of the lines could not be read as rows",
    redacted_advice="Fix them in the file.",
    repairer=Repairer(),
)
