"""Guesses about a file's layout, encoding or header that could be wrong."""

from collections.abc import Iterator

from tabwitness.checks.check import Check, Repairer
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding, NotApplicable

CHECK = "uncertain-reading"


def find_uncertain_readings(dataset: Dataset) -> Iterator[Finding]:
    source = dataset.source
    if source.dialect.is_typed and not source.guesses:
        raise NotApplicable("The table came with its own names and types.")
    names = {column.screened.index: column.name for column in dataset.columns}
    for guess in source.guesses:
        settled = guess.confirm or {"dismiss": CHECK, "value": guess.topic, "reason": "..."}
        yield Finding(
            CHECK,
            guess.level,
            guess.message,
            tuple(names[at] for at in guess.columns if at in names),
            "If it was read correctly, record that in the passport.",
            guess.count,
            guess.advice,
            value=guess.topic,
            lines=guess.lines,
            command=dataset.suggester.declare([], **settled),
        )


UNCERTAIN_READING = Check(
    "uncertain-reading",
    find_uncertain_readings,
    "The layout and encoding were unambiguous.",
    redacted="The file's layout, header or encoding had to be guessed",
    redacted_advice="Check how it was read, and confirm or correct that with the reading options.",
    # No repair answers a doubt about the reading, so the option that does is named.
    repairer=Repairer(shows_price=True),
)
