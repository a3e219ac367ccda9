"""`baseline`: learn what a good delivery looks like."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_camel

from tabwitness.checks.catalog import ALL_RULES, BY_NAME
from tabwitness.checks.loading import load_dataset
from tabwitness.checks.redaction.findings import redact_finding, redact_outcome
from tabwitness.checks.redaction.guards import require_real_header, without_cells
from tabwitness.contracts.passport import update_passport
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.saving.destinations import require_outside
from tabwitness.dataset.saving.passport import record_passport
from tabwitness.dataset.source import Loaded, TableSource
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.gating.learning import Learnt, is_newest, learn, oldest_first, without_baseline
from tabwitness.gating.options import BaselineOptions
from tabwitness.gating.readings import is_read_otherwise, with_readings
from tabwitness.gating.report import describe_baseline
from tabwitness.gating.result import LearntBaseline, LearntRule
from tabwitness.gating.thinning import thinned
from tabwitness.io.remote import Remote
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.passports.declarations import mark
from tabwitness.passports.deliveries import Delivery
from tabwitness.passports.model import Passport, Resource
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.results.history import history_section

# Enough to recognise a bad delivery. An audit lists them all.
_SHOWN_CHANGES = 3


@job(BaselineOptions)
def baseline(table: Any, *more: Any, options: BaselineOptions) -> LearntBaseline:
    """Learn from good deliveries, so that an audit with the passport fails only on what changed.

    The passport gets the schema, a profile of each delivery, the rules that held and the findings
    with their sizes. It holds no raw rows. Run again, it adds deliveries and keeps what was
    declared. Several tables, or one in memory, need `passport`. With `redact`, the result holds
    no cell's value, though the passport does.

    >>> import polars as pl, tabwitness, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = f"{folder.name}/ages.passport.json"
    >>> baseline(pl.DataFrame({"age": range(20, 70)}), passport=path).added
    1
    >>> tabwitness.audit(pl.DataFrame({"years": range(20, 70)}), passport=path).fails("warning")
    True
    >>> folder.cleanup()
    """
    if options.passport is None and (more or not _has_home(table)):
        raise InputError(
            "A baseline of several deliveries, or of a table in memory, needs a path for its "
            "passport. Pass --passport, such as orders.passport.json."
        )
    learnt = Learnt(Resource(), 0, [], [], [], [])
    datasets: list[Dataset] = []
    sources: list[TableSource] = []

    def revised(home: TableSource, path: Path) -> tuple[Passport, Dataset]:
        nonlocal learnt, datasets
        sources[:] = [home, *(_beside(home, other, options) for other in more)]
        for source in sources:
            require_outside(path, source.file)
        told, scans = _scanned(sources, _declared(home.passport.table, options), options)
        datasets = [dataset for _, dataset in scans]
        for dataset in datasets if options.redact else ():
            require_real_header(dataset, options.reading)
        learnt = learn(told, datasets)
        (source, newest), new = scans[-1], home.passport.with_table(learnt.table)
        if is_newest(newest, learnt.table.baseline):
            new = record_passport(new, learnt.table, newest, source.file, path, source.each)
        else:  # the schema stays that of the newest delivery
            new = new.with_table(_within_schema(learnt.table, home.passport.table))
        return thinned(new), newest

    with without_cells(options.roles.values()) if options.redact else nullcontext():
        home, path, new, newest = update_passport(table, options, revised, others=sources)
    known, crashes = learnt.findings, learnt.crashes
    if options.redact:
        known = [redact_finding(finding, BY_NAME[finding.check], {}) for finding in known]
        crashes = list(map(redact_outcome, crashes))
    deliveries = new.table.baseline.deliveries if new.table.baseline else []
    spreads = {c.name: c.count.moments.sd for c in newest.columns if c.screened.is_numeric}
    names = {rule.name for rule in new.table.rules or []}
    return LearntBaseline(
        path,
        None if options.redact else new,
        tuple(dataset.name for dataset in datasets),
        learnt.added,
        len(deliveries),
        _learnt_rules(new.table, options.redact),
        tuple(rule.name for rule in home.passport.table.rules or [] if rule.name not in names),
        tuple(known),
        tuple(crashes),
        replace(newest.suggester, passport=str(path), loaded=False),
        history_section(deliveries, redacting_by=spreads if options.redact else None),
        notices=(
            *(_change_notice(*change, options.redact) for change in learnt.changes),
            *_rule_notices(learnt.broken, options.redact),
            *_column_notices(datasets, new.table),
            *_clock_notices(newest, deliveries[-1]),
        ),
        describe=describe_baseline,
    )


def _has_home(table: Any) -> bool:
    if isinstance(table, Loaded):
        return table.origin.passport_path is not None
    return bool(table.passport) if isinstance(table, Remote) else isinstance(table, str | PathLike)


def _beside(home: TableSource, table: Any, options: BaselineOptions) -> TableSource:
    """A further delivery, read with the first one's passport."""
    if isinstance(table, Loaded):
        return replace(table.origin.again(), passport_path=home.passport_path)
    return TableSource.of(table, home.passport_path, must_exist=False, spark=options.spark)


def _declared(table: Resource, options: BaselineOptions) -> Resource:
    """The reading options and roles are kept, since the gate must read its table alike."""
    reading = (table.reading or {}) | {to_camel(k): value for k, value in options.reading.items()}
    roles = {role: str(name) for role, name in options.roles.items() if name is not None}
    table = without_baseline(table) if options.afresh else table
    return mark(table.model_copy(update={"reading": reading or None, **roles}))


def _scanned(
    sources: Sequence[TableSource], table: Resource, options: BaselineOptions
) -> tuple[Resource, list[tuple[TableSource, Dataset]]]:
    """The passport with what the deliveries prove of their reading, and them, oldest first."""

    def scan(source: TableSource, table: Resource) -> Dataset:
        source = replace(source, stored=source.passport.with_table(table))
        return load_dataset(source, {}, options.roles, options.progress, ALL_RULES)

    scans = [(source, scan(source, table)) for source in sources]
    scans.sort(key=lambda pair: oldest_first(pair[1]))
    table = with_readings(table, [dataset for _, dataset in scans])
    scans = [
        (source, scan(source, table) if is_read_otherwise(dataset, table) else dataset)
        for source, dataset in scans
    ]
    return table, sorted(scans, key=lambda pair: oldest_first(pair[1]))


def _within_schema(table: Resource, old: Resource) -> Resource:
    names = old.fields_by_name()
    fields = [field for field in table.table_schema.fields if field.name in names]
    schema = table.table_schema.model_copy(update={"fields": fields})
    return table.model_copy(update={"table_schema": schema})


def _learnt_rules(table: Resource, redact: bool) -> tuple[LearntRule, ...]:
    """A rule's sentence may quote values."""
    return tuple(
        LearntRule(
            rule.name,
            f"a rule on {listing(rule.columns)}" if redact else rule.sentence,
            rule.mostly,
        )
        for rule in table.rules or []
        if rule.learnt and not rule.struck
    )


def _change_notice(name: str, changes: list[Finding], redact: bool) -> Finding:
    """A bad delivery that is accepted by mistake would make its faults look normal."""
    if redact:
        changes = [redact_finding(change, BY_NAME[change.check], {}) for change in changes]
    shown = [change.headline for change in changes[:_SHOWN_CHANGES]]
    if (more := len(changes) - _SHOWN_CHANGES) > 0:
        shown.append(f"It has {counted(more, 'more difference')}.")
    return Finding(
        "unusual-delivery",
        Level.QUESTION,
        f"Is {name} a good delivery? It was accepted, but differs from the earlier ones enough to "
        f"fail the gate. {' '.join(shown)} If it is not good, restore the passport or start "
        "again with --afresh.",
    )


def _rule_notices(broken: Sequence[tuple[str, Finding]], redact: bool) -> Iterator[Finding]:
    """Each rule once, as the newest delivery breaks it."""
    for name, finding in {finding.value: (name, finding) for name, finding in broken}.values():
        shown = redact_finding(finding, BY_NAME[finding.check], {}) if redact else finding
        yield Finding(
            "broken-rule",
            Level.WARNING,
            f"{name} was accepted, but does not satisfy a declared rule. {shown.headline} The rule "
            "still fails the gate. To allow exceptions, declare it again with --mostly.",
        )


def _column_notices(datasets: Sequence[Dataset], table: Resource) -> list[Finding]:
    expected = {field.name for field in table.table_schema.fields}
    return [
        Finding(
            "other-columns",
            Level.WARNING,
            f"{dataset.name} and the newest delivery have different columns: "
            f"{listing(map(quoted, odd))}. The gate expects the columns of the newest delivery.",
        )
        for dataset in datasets
        if (odd := sorted(expected ^ dataset.by_name.keys()))
    ]


def _clock_notices(newest: Dataset, latest: Delivery) -> Iterator[Finding]:
    """Every later delivery is judged by the time column, so a guess about it must not go unseen."""
    if latest.period is None:
        headline = (
            "No time column was found, so the gate cannot detect missing days or a partial "
            "overlap with earlier deliveries. If the table has one, run this again with --afresh "
            "--time COLUMN."
        )
        yield Finding("no-clock", Level.NOTE, headline)
        return
    clock = [column for column in newest.columns if column.name in latest.period.columns]
    others = [c.name for c in newest.columns if c.type in ("date", "datetime") and c not in clock]
    if others and newest.passport.time is None:
        headline = (
            f"The time column is taken to be {listing(latest.period.columns)}, not "
            f"{listing(others)}. To choose another, run this again with --afresh --time COLUMN."
        )
        yield Finding("chosen-clock", Level.NOTE, headline)
    for column in clock:
        if column.screened.is_temporal and column.screened.format.doubt:
            first = "day" if column.screened.format.day_first else "month"
            headline = (
                f"In {column.name}, does the day or the month come first? The baseline assumes "
                f"the {first}. To specify the order, run this again with --afresh and --day-first "
                "or --month-first."
            )
            yield Finding("date-order", Level.QUESTION, headline, (column.name,))
