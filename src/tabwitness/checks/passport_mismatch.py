"""Where the table differs from what was claimed or declared about it."""

from collections.abc import Collection, Iterator
from datetime import datetime

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.io.types.formats import NUMERIC
from tabwitness.levels import Level
from tabwitness.passports.declarations import moment_of
from tabwitness.passports.model import Claims
from tabwitness.phrasing import counted, listing
from tabwitness.scan.row_keys import key_name
from tabwitness.scan.wrong_cells import ListedRows, MissingValues

_CHECK = "passport-mismatch"
_DAY = 86400


def find_passport_mismatches(dataset: Dataset) -> Iterator[Finding]:
    if not dataset.has_passport:
        raise NotApplicable("The table has no passport.")
    for find in (_claimed_rows, _claimed_period, _columns, _types, _keys, _required):
        yield from find(dataset)


def _claims(dataset: Dataset) -> Claims | None:
    """Those that a baseline was learnt with were about its own deliveries."""
    claims, baseline = dataset.passport.claims, dataset.passport.baseline
    if claims and baseline and baseline.claims == claims.model_dump(exclude_none=True):
        return None
    return claims


def _claim_read(dataset: Dataset) -> tuple[str, ...]:
    claims = dataset.passport.claims
    return (f"The claim was read on {claims.read_on}.",) if claims and claims.read_on else ()


def _claimed_rows(dataset: Dataset) -> Iterator[Finding]:
    claimed = claims.rows if (claims := _claims(dataset)) else None
    if claimed is None or claimed == dataset.rows:
        return
    difference, aside = claimed - dataset.rows, dataset.survey.aside
    reasons = list(_claim_read(dataset))
    if difference == 1 and dataset.source.dialect.header_line:
        reasons.append("The claim may count the header.")
    if aside.blank or aside.malformed:
        reasons.append(
            f"The file also has {aside.blank:,} empty and {aside.malformed:,} malformed rows."
        )
    yield Finding(
        _CHECK,
        Level.WARNING,
        f"The publisher claims {counted(claimed, 'row')}, and the table has {dataset.rows:,}.",
        (),
        "Report the count that you measured, and ask the publisher about the difference.",
        abs(difference),
        f"That is {abs(difference):,} {'fewer' if difference > 0 else 'more'} than claimed.",
        Cost("rows", dataset.rows, claimed),
        evidence=tuple(reasons),
        exhibit=Exhibit(parts=(("claimed", claimed, True), ("in the table", dataset.rows, False))),
    )


def _claimed_period(dataset: Dataset) -> Iterator[Finding]:
    claims, line = _claims(dataset), dataset.timeline
    if not claims or not (claims.start or claims.end):
        return
    if not line or line.kind not in ("date", "datetime"):
        headline = "The publisher claims a period, and the table has no dates to compare it with."
        yield Finding(_CHECK, Level.NOTE, headline, (), "Pass the time column with --time.", 0)
        return
    for verb, claim, seen in (("starts", claims.start, line.start), ("ends", claims.end, line.end)):
        if claim is None:
            continue
        claimed = (moment_of(claim) - datetime(1970, 1, 1)).total_seconds()
        whole_day = len(claim) <= 10 or line.kind == "date"
        if (claimed // _DAY == seen // _DAY) if whole_day else claimed == seen:
            continue
        days = abs(round(claimed // _DAY - seen // _DAY))
        yield Finding(
            _CHECK,
            Level.WARNING,
            f"The publisher claims that the table {verb} on {claim}, and it {verb} on "
            f"{dataset.moment(seen)}.",
            dataset.time_columns,
            "Report the period that you measured, and ask the publisher about the difference.",
            days,
            f"They are {counted(days, 'day')} apart." if days else "",
            evidence=_claim_read(dataset),
        )


def _columns(dataset: Dataset) -> Iterator[Finding]:
    passport = dataset.passport
    recorded = passport.fields_by_name()
    roles = [passport.entity, passport.group, passport.time, passport.target, *passport.key]
    gone = [
        name
        for name in dict.fromkeys([*recorded, *filter(None, roles)])
        if name not in dataset.by_name
    ]
    new = [name for name in dataset.by_name if name not in recorded] if passport.observed else []
    advice = "If the change is meant, record the new table with: tabwitness passport"
    if gone:
        relied_on = any(name in roles or recorded[name].declared for name in gone)
        yield Finding(
            _CHECK,
            Level.ERROR if relied_on else Level.WARNING,
            f"The passport lists {counted(len(gone), 'column')} that the table lacks: "
            f"{listing(gone)}.",
            (),
            advice + ". Drop a lost column's declarations with: declare FILE COLUMN --forget all",
            len(gone),
            "What was declared there could not be checked." if relied_on else "",
            Cost("columns", len(dataset.columns), len(dataset.columns) + len(gone)),
        )
    if new:
        headline = (
            f"The table has {counted(len(new), 'column')} that the passport lacks: {listing(new)}."
        )
        yield Finding(_CHECK, Level.WARNING, headline, tuple(new), advice, len(new))


def _types(dataset: Dataset) -> Iterator[Finding]:
    for column in dataset.columns:
        told = column.screened.declared
        if told.type in (None, "any", column.type) or column.type == "any":
            continue
        declared = told.if_declared("type")
        if not declared and {told.type, column.type} in ({*NUMERIC}, {"date", "datetime"}):
            continue
        yield Finding(
            _CHECK,
            Level.ERROR if declared else Level.WARNING,
            f"{column.name} is {told.type} in the passport, and {column.type} in the table.",
            (column.name,),
            "Find out what changed in the export, or declare the type with --type.",
            dataset.rows - column.count.missing.count,
            "Code that expects the recorded type may misread the column.",
        )


def _keys(dataset: Dataset) -> Iterator[Finding]:
    for at, key in enumerate(dataset.screening.plan.keys):
        tally = dataset.row_keys.named_repeats(key_name(at)).tally
        if (duplicates := tally.duplicates).count:
            names = tuple(dataset.source.names[index] for index in key)
            left = dataset.rows - duplicates.count
            yield Finding(
                _CHECK,
                Level.ERROR,
                f"The declared key {' + '.join(names)} repeats in "
                f"{rows_phrase(duplicates.count, dataset.rows)}.",
                names,
                "Keep one row for each key, or declare a key that is unique.",
                duplicates.count,
                "A join on it will multiply those rows.",
                Cost("rows", dataset.rows, left),
                evidence=(f"Row {duplicates.rows[0]:,} has the key of row {tally.original:,}.",),
                rows=duplicates.rows,
                exhibit=Exhibit(
                    parts=(("first rows", left, False), ("repeats", duplicates.count, True))
                ),
            )


def _required(dataset: Dataset) -> Iterator[Finding]:
    for column in dataset.columns:
        limits, missing = column.screened.declared.constraints, column.count.missing
        if missing.count and (column.name in dataset.passport.key or (limits and limits.required)):
            yield Finding(
                _CHECK,
                Level.ERROR,
                f"{column.name} must be filled, and is empty in "
                f"{rows_phrase(missing.count, dataset.rows)}.",
                (column.name,),
                "Fill these rows at the source.",
                missing.count,
                cost=Cost("usable values", dataset.rows - missing.count, dataset.rows),
                rows=missing.rows,
                exhibit=Exhibit(
                    locator=MissingValues(column.screened.index),
                    spread=tuple(missing.spread.tolist()),
                ),
            )


def _locate(finding: Finding, dataset: Dataset) -> ListedRows | None:
    for at, key in enumerate(dataset.screening.plan.keys):
        if finding.rows and finding.columns == tuple(dataset.source.names[i] for i in key):
            return ListedRows(dataset.row_keys.named_repeats(key_name(at)).listed[0], key)
    return None


def _is_repeated_key(finding: Finding, dataset: Dataset, dropped: Collection[str]) -> bool:
    return finding.columns == tuple(dataset.passport.key) and bool(finding.exhibit.parts)


PASSPORT_MISMATCH = Check(
    "passport-mismatch",
    find_passport_mismatches,
    "The table agrees with its passport.",
    redacted="The table differs from its passport",
    redacted_advice="Find out what changed in the export.",
    redacted_cases={
        "rows": (
            "A declared key repeats, or the number of rows differs from the publisher's claim",
            "Find out what changed in the export.",
        )
    },
    locate=_locate,
    repairer=Repairer(settled=_is_repeated_key),
    gate=Gate.CONTRACT,
)
