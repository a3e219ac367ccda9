"""Rows that break a declared foreign key, and keys that can no longer be checked."""

from collections.abc import Iterator

from tabwitness.checks.broken_key.findings import JOINED, MATCHED, link_findings
from tabwitness.checks.broken_key.link import measure_link
from tabwitness.checks.broken_key.parents import declared_keys, read_parent
from tabwitness.checks.check import Check, Gate
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError, NoRows
from tabwitness.findings import Cost, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.passports.foreign_keys import ForeignKey
from tabwitness.phrasing import listing, printable, quoted

_UNCHECKED = "rows checked"


def find_broken_keys(dataset: Dataset) -> Iterator[Finding]:
    if not (keys := declared_keys(dataset)):
        raise NotApplicable("No foreign key is declared.")
    for key in keys:
        yield from key_findings(key, dataset)


def key_findings(key: ForeignKey, child: Dataset) -> list[Finding]:
    try:
        parent = read_parent(key.reference, child)
    except InputError as error:
        # A key that no row fills cannot be broken, even if its parent is empty too.
        if isinstance(error, NoRows) and any(_is_unfilled(child, name) for name in key.fields):
            return []
        return [_unchecked(key, child, str(error))]
    theirs = key.reference.fields_as_in(parent.by_name)
    sides = (("This table", child, key.fields), ("The parent", parent, theirs))
    for side, table, names in sides:
        if absent := [quoted(name) for name in names if name not in table.by_name]:
            return [_unchecked(key, child, f"{side} has no column {listing(absent)}.")]
        if any(table.by_name[name].type in ("array", "object") for name in names):
            return [_unchecked(key, child, f"{side} has lists or objects in the key columns.")]
    name = key.reference.name or "this table"
    return link_findings(measure_link(child, key.fields, parent, theirs, name))


def _is_unfilled(dataset: Dataset, name: str) -> bool:
    return name in dataset.by_name and not dataset.by_name[name].screened.survey.filled


def _unchecked(key: ForeignKey, dataset: Dataset, reason: str) -> Finding:
    advice = "Restore the missing table or column, or declare the key again."
    if key in dataset.passport.foreign_keys:
        forget = dataset.suggester.declare(key.fields, forget=["foreign-key"])
        advice += f" To withdraw it, run: {forget}"
    return Finding(
        "broken-key",
        Level.ERROR,
        printable(f"The foreign key from {listing(key.fields)} to {key.target} cannot be checked."),
        tuple(name for name in key.fields if name in dataset.by_name),
        advice,
        dataset.rows,
        reason,
        Cost(_UNCHECKED, 0, dataset.rows),
        f"unchecked:{key.reference.name}",
    )


BROKEN_KEY = Check(
    "broken-key",
    find_broken_keys,
    "Every foreign key matches one row of its parent table.",
    redacted="The parent table lacks the key in {count} of the rows",
    redacted_advice="Add these keys to the parent or correct them. Until then, use a left join.",
    redacted_cases={
        JOINED: (
            "Keys repeat in the parent table, so a join multiplies {count} of the rows",
            "Keep one row for each key in the parent, or join on more columns.",
        ),
        MATCHED: (
            "The key in {count} of the rows fails to match only by case, padding or type",
            "Write the key the same way in both tables.",
        ),
        _UNCHECKED: ("A foreign key cannot be checked", "Run without --redact to see the reason."),
    },
    gate=Gate.CONTRACT,
)
