"""`declare`: record what only a person can know."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabwitness.checks.broken_key.check import key_findings
from tabwitness.checks.broken_rule.check import finding_for
from tabwitness.checks.broken_rule.probes import try_rules
from tabwitness.checks.gate import remarked
from tabwitness.checks.reading_findings import source_notices
from tabwitness.contracts.options import DeclareOptions
from tabwitness.contracts.passport import has_changed, keeping_hash, path_notices, update_passport
from tabwitness.contracts.report import describe_passport
from tabwitness.contracts.result import SavedPassport
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.source import TableSource
from tabwitness.findings import Finding
from tabwitness.in_memory.declaring import columns_named, with_facts
from tabwitness.in_memory.from_dictionary import Taken, with_dictionary
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.passports.model import Passport
from tabwitness.phrasing import counted, listing, quoted


@job(DeclareOptions)
def declare(table: Any, *column: str | Sequence[str], options: DeclareOptions) -> SavedPassport:
    """Record facts about each `column` or, with none, about the table. The next audit obeys them.

    The keywords are the command's options: `missing=[-200]`, `unit="cm"`, `min=0`, `rows=9358`,
    `dismiss="outlier", reason="checked"`, and the reading options. The passport is made if there
    is none. Nothing is written if any fact is wrong for this table. `dictionary` takes the facts
    from a data dictionary instead, as a file or a frame.

    >>> import polars as pl, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = f"{folder.name}/ages.csv"
    >>> pl.DataFrame({"age": [*range(20, 70), -999, -999, -999]}).write_csv(path)
    >>> declare(path, "age", unit="years").columns
    ('age',)
    >>> folder.cleanup()
    """
    columns = columns_named(column)
    taken: Taken | None = None

    def declared(source: TableSource, path: Path) -> tuple[Passport, Dataset]:
        nonlocal taken
        if options.dictionary is None:
            told, dataset = with_facts(source, columns, options, options.progress)
        else:
            taken = with_dictionary(source, options.dictionary, columns, options, options.progress)
            told, dataset = taken.table, taken.dataset
        return keeping_hash(source, told, dataset, path), dataset

    source, path, new, dataset = update_passport(table, options, declared)
    notices, verdict = path_notices(new), f"Recorded in {path}"
    if taken:
        notices += _dictionary_notices(taken)
        changes = counted(len(taken.edits), "change")
        verdict = f"Recorded {changes} in {path}" if taken.edits else "Nothing new was declared"
    notices += _rule_notices(source.passport, new, dataset)
    if options.foreign_key is not None:  # what the next audit will say of it
        (key,) = (key for key in new.table.foreign_keys if key.fields == list(columns))
        notices += [replace(found, level=Level.NOTE) for found in key_findings(key, dataset)]
    if has_changed(source.passport, dataset):
        text = (
            "The file has changed since its passport was written. To record the new version, "
            "run: tabwitness passport"
        )
        notices.append(Finding("changed-file", Level.WARNING, text))
    return SavedPassport(
        path,
        new,
        source.name,
        verdict,
        columns,
        tuple(taken.edits) if taken else None,
        notices=(*notices, *source_notices(dataset)),
        describe=describe_passport,
    )


def _rule_notices(old: Passport, new: Passport, dataset: Dataset) -> list[Finding]:
    """What the next audit will say of the rules that were just declared."""
    known = old.table.rules or []
    added = [rule for rule in new.table.rules or [] if rule not in known and not rule.learnt]
    findings = filter(None, (finding_for(trial, dataset) for trial in try_rules(added, dataset)))
    return [
        replace(
            remarked(finding, "Audits will report this until the rows or the rule change."),
            level=Level.NOTE,
        )
        for finding in findings
    ]


def _dictionary_notices(taken: Taken) -> list[Finding]:
    notices = []
    if taken.unread:
        text = (
            f"These columns of the dictionary were not read: {listing(map(quoted, taken.unread))}."
        )
        notices.append(Finding("unread-columns", Level.NOTE, text))
    if cells := [f"{edit.fact} of {edit.column}" for edit in taken.outdated]:
        text = (
            "The passport has changed since this dictionary was written, so it keeps its current "
            f"{listing(cells)}. To change or withdraw those, write a new dictionary."
        )
        notices.append(Finding("outdated-dictionary", Level.NOTE, text))
    return notices
