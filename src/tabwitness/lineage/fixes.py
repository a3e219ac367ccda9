"""Faults of earlier versions whose fixes change a table, so that replay can say why it differs."""

import re
from dataclasses import dataclass

from tabwitness.passports.model import Step


@dataclass(frozen=True)
class Fix:
    version: str
    what: str
    commands: tuple[str, ...] = ()  # none for all
    endings: tuple[str, ...] = ()  # of an input or the output; none for all

    def bears_on(self, step: Step) -> bool:
        paths = [(snapshot.path or "").lower() for snapshot in (*step.inputs, step.output)]
        return (
            _numbers(step.version) < _numbers(self.version)
            and (not self.commands or step.command in self.commands)
            and (not self.endings or any(path.endswith(self.endings) for path in paths))
        )


FIXES = (
    Fix(
        "0.4",
        "stored text is no longer turned into numbers or dates",
        endings=(".parquet", ".jsonl", ".xlsx"),
    ),
    Fix("0.4", "nested JSON values are kept", endings=(".jsonl",)),
    Fix("0.4", "merged cells, durations and padded codes are read as shown", endings=(".xlsx",)),
    Fix("0.4", "lists, versions and odd cells no longer change how numbers are read"),
    Fix(
        "0.4",
        "headers, encodings and line ends inside cells are read more faithfully",
        endings=(".csv", ".tsv", ".txt", ".gz"),
    ),
    Fix(
        "0.4",
        "a value that could be real, such as 99 or 9999-12-31, is no longer treated as missing",
    ),
    Fix(
        "0.4",
        "a column declared to be known after the outcome is left out",
        ("clean", "impute", "embed", "cluster"),
    ),
    Fix(
        "0.4",
        "near duplicates are sought in all rows, and chance matches are not",
        ("clean", "split"),
    ),
    Fix("0.4", "numeric labels are filled only with labels that occur", ("impute",)),
    Fix(
        "0.4",
        "a subject's repeating id is an entity, a grade or a zone is not, and the time column is "
        "the row's own date",
        ("split", "impute", "calibrate", "embed", "cluster", "compare"),
    ),
    Fix("0.4", "leaks are found as groups, so accepting them can drop more columns", ("clean",)),
    Fix("0.4", "a declared forecast keeps each series in every part", ("split",)),
    Fix("0.4", "a forecast's methods are picked on the latest training rows", ("impute",)),
    Fix("0.4", "labels such as a and A are kept apart", ("agreement",)),
    Fix("0.4", "scores that run backwards are refused", ("calibrate",)),
    Fix("0.5", "a JSON array is read as one, and a folder's parts may be in more formats"),
    Fix("0.5", "a category that is written Undefined is kept"),
    Fix("0.5", "repeat visits are no longer taken for near duplicates", ("clean", "split")),
    Fix("0.5", "a table of more than 60 columns has a shorter method search", ("impute",)),
    Fix("0.5", "a -1 right under a count is no longer treated as missing on its name alone"),
    Fix(
        "0.5",
        "accepted checks find other cells, and correct an obvious entry error instead of setting "
        "it to missing",
        ("clean",),
    ),
    Fix("0.6", "the index names in a pandas pivot table are read as part of its header"),
    Fix("0.6", "months such as 2024 Mar and MAR-2024 are read as dates"),
    Fix("0.6", "accepting one column of a leaking group drops only that column", ("clean",)),
    Fix("0.6", "an age below 1 and a large id are no longer corrected as errors", ("clean",)),
    Fix("0.6", "fewer rows that differ in one measurement are near duplicates", ("clean", "split")),
    Fix("0.6", "a table of more than 10 million rows is assigned in buckets", ("split",)),
)


def fixes_since(step: Step) -> str:
    """A sentence on the fixes that bear on this step, or nothing if there are none."""
    fixes = [fix for fix in FIXES if fix.bears_on(step)]
    if not fixes:
        return ""
    return (
        f"The table was written by tabwitness {step.version}, and later versions fixed faults that "
        f"change what {step.command} writes: {'; '.join(fix.what for fix in fixes)}."
    )


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall("[0-9]{1,9}", version)[:3]]
