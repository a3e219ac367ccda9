"""From a table's roles to the ties that its split must respect."""

from collections.abc import Collection, Iterator

from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.ladder import is_inflation
from tabwitness.checks.oversampling.check import oversampling_notices
from tabwitness.checks.reading_findings import kept_values, reading_notices
from tabwitness.checks.repeated_entity.check import find_repeated_entities
from tabwitness.checks.repeated_entity.icc import Entity
from tabwitness.checks.spelling_variants import with_one_spelling
from tabwitness.dataset.columns import ColumnBatch, read_batches, read_rows
from tabwitness.dataset.roles.schedule import DAY
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.errors import InputError
from tabwitness.findings import Finding, NotApplicable, Skipped
from tabwitness.levels import Level
from tabwitness.passports.declarations import ROLES
from tabwitness.phrasing import listing, quoted, suggestion
from tabwitness.scan.column_count import without_codes
from tabwitness.scan.hashing import hash_groups
from tabwitness.scan.spread import Spread
from tabwitness.splitting.duplicates import find_duplicates
from tabwitness.splitting.ties import TieColumns
from tabwitness.stats.arrays import Hashes


def read_ties(context: AuditContext, ignore: Collection[str]) -> tuple[TieColumns, list[Finding]]:
    named = {
        role: name
        for role in ROLES
        if role not in ignore and (name := getattr(context.passport, role))
    }
    for role, name in named.items():
        if name not in context.by_name:
            raise InputError(
                f"The {role} {quoted(name)} is not in the table. "
                f"{suggestion(name, context.by_name)} "
                f"Declare it again, or split with --ignore {role}."
            )
        if context.by_name[name].type in ("array", "object"):
            raise InputError(f"{quoted(name)} holds nested values, so it cannot be the {role}.")
    if context.passport.task == "forecast" and "time" not in {*named, *ignore}:
        if not context.roles.follows_time:
            raise InputError(
                "A forecast or an embargo (--gap) needs a split by time, but no time column was "
                "found. Pass --time, or split at random with --ignore time."
            )
        named["time"] = context.time_columns[0]
    entity = context.entity if context.roles.entity and "entity" not in ignore else None
    declared = dict.fromkeys(named[role] for role in ("entity", "group") if role in named)
    stemmed = entity.columns[0] if entity and entity.declared and entity.example else None
    groups = {name: _group_hashes(context, name) for name in declared if name != stemmed}
    notices = []
    if context.same_series and (series := context.roles.declared or context.series_columns):
        text = (
            f"The task is a forecast, so each {listing(series)} appears in all the sets. To "
            "test on new ones instead, run declare --forget task."
        )
        notices.append(Finding("entity", Level.NOTE, text))
    if entity and entity.example and stemmed in declared:
        groups[_entity_name(entity)] = context.row_keys.column("entities")
        text = (
            f"{entity.columns[0]} never repeats, but a part of it such as "
            f"{quoted(entity.example)} does, so that is the group."
        )
        notices.append(Finding("entity", Level.NOTE, text))
    elif entity and not entity.declared:
        respected, notice = _judge_entity(context, entity, "time" in named)
        notices += [notice] if notice else []
        if respected:
            groups[_entity_name(entity)] = context.row_keys.column("entities")
    if "time" not in named and "time" not in ignore and context.roles.follows_time:
        notices += _unused_time(context)
    outcome = None
    if target := named.get("target"):
        batches = read_rows(context, [target]).map(
            lambda cells: with_one_spelling(context, cells)[target]
        )
        outcome = target, batches
    times = context.row_keys.column("times") if "time" in named else None
    # Where the date has a column of its own, people expect no date to be in two parts.
    period = DAY if len(context.time_columns) > 1 else None
    ties = TieColumns(context.rows, outcome, groups, find_duplicates(context), times, period)
    return ties, [*notices, *_of_the_values(context)]


def _group_hashes(context: AuditContext, name: str) -> Spread[Hashes]:
    """A word in a column of numbers names a group too."""

    def hashes_of(batch: dict[str, ColumnBatch]) -> Hashes:
        cells = batch[name]
        hashes = hash_groups(cells.values())
        if cells.strays is None:
            return hashes
        return hashes + hash_groups(without_codes(cells.strays, cells.column.plan.missing))

    return read_batches(context, [name]).map(hashes_of)


def _entity_name(entity: Entity) -> str:
    if entity.example is None:
        return " + ".join(entity.columns)
    return f"{entity.columns[0]} stem"


def _judge_entity(
    context: AuditContext, entity: Entity, by_time: bool
) -> tuple[bool, Finding | None]:
    """Whether to respect an entity that was not declared, and the finding about it."""
    is_subject = context.roles.is_certain
    try:
        tried, inflates = context.ladder.entity_gain is not None, context.ladder.entity_inflates
    except (NotApplicable, Skipped):
        tried = inflates = False
    slight = not inflates and all(
        finding.level is Level.NOTE for finding in find_repeated_entities(context)
    )
    if slight and not tried and not is_subject:
        return False, None
    found = f"The rows look like {entity.count:,} entities, by {_entity_name(entity)}"
    found += f" such as {quoted(entity.example)}" if entity.example else ""
    whole = len(entity.columns) == 1
    remedy = (
        f"--group {quoted(entity.columns[0], 200)}"
        if whole
        else "--group, on a column naming them,"
    )
    harmless = tried and not inflates and not is_subject
    if harmless and (gain := context.ladder.entity_gain) and is_inflation(gain):
        text = (
            f"{found}, and holding them out lowers the reference model's score by "
            f"{gain.value:.2f}. If the model is for new ones, {remedy} keeps each in one set."
        )
        return False, Finding("entity", Level.QUESTION, text)
    if harmless:
        text = (
            f"{found}, but holding them out hardly changed the reference model's score. "
            f"{remedy} keeps each in one set."
        )
        return False, Finding("entity", Level.NOTE, text)
    # With a split by time it costs rows, so it needs evidence. Parallel series are to be forecast.
    panel = bool(set(context.series_columns) & set(entity.columns))
    level = Level.WARNING if inflates else Level.NOTE if slight else Level.QUESTION
    if by_time and (panel or not inflates):
        text = (
            f"{found}, and a split by time alone does not keep them apart. That suits a forecast "
            f"for the same ones. If the model is for new ones, {remedy} keeps each in one set."
        )
        return False, Finding("entity", level, text)
    why = ", and a split by row inflates the reference model's score" if inflates else ""
    text = f"{found}{why}, so each is kept in one set. --ignore entity turns that off."
    return True, Finding("entity", level, text)


def _unused_time(context: AuditContext) -> Iterator[Finding]:
    if not dismissal_of(context.passport, "time-leak", context.time_columns, None):
        text = (
            f"The rows follow {listing(context.time_columns)}, and this split mixes past and "
            "future. If the model will predict later rows, add --time "
            f"{quoted(context.time_columns[0], 200)}."
        )
        yield Finding("time", Level.QUESTION, text)


def _of_the_values(context: AuditContext) -> Iterator[Finding]:
    yield from reading_notices(context, others=context.by_name)
    if any(step.command == "impute" for step in context.passport.lineage or []):
        text = (
            "Missing values were filled before this split, so the test rows helped to fill the "
            "training rows. Split the original table, then impute with --fit-on and --target."
        )
        yield Finding("imputed", Level.WARNING, text)
    yield from oversampling_notices(context)
    yield from kept_values(context)
