"""Rows that are one person, machine or site again."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tabwitness.checks.check import Check, Gate
from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.wording import score_chart, score_text
from tabwitness.checks.repeated_entity.icc import Entity
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable, Skipped
from tabwitness.levels import Level
from tabwitness.phrasing import listing, number, quoted
from tabwitness.scan.repeats import first_group

_FEWEST_ROWS = 16
# Below this, the effective sample size is nearly the number of rows.
_SLIGHT_EFFECT, _ALIKE = 1.2, 0.3


def find_repeated_entities(context: AuditContext) -> Iterator[Finding]:
    entity = context.entity
    if entity is None:
        if context.rows < _FEWEST_ROWS:
            raise Skipped(f"At least {_FEWEST_ROWS} rows are needed to find an entity column.")
        return
    rows, effective = entity.rows, entity.effective_rows
    subject = "the target" if entity.outcome_icc is not None else "the other columns, on average,"
    reasons = (
        f"The intraclass correlation of {subject} is {entity.correlation:.2f}.",
        f"That is a design effect of {number(entity.design_effect)}: confidence intervals that "
        f"treat rows as independent are {number(entity.design_effect**0.5, 2)} times too narrow.",
    )
    whole = len(entity.columns) == 1 and entity.example is None and not entity.declared
    finding = Finding(
        "repeated-entity",
        Level.NOTE if entity.declared else Level.QUESTION,
        f"The {rows:,} rows belong to {entity.count:,} entities, {_identified_by(entity)}.",
        entity.columns,
        "An entity is the customer, patient or device that rows belong to. Keep its rows on one "
        "side of any split, and resample whole entities.",
        entity.count,
        f"The effective sample size is about {float(f'{effective:.2g}'):,.0f}.",
        Cost("effective rows", rows, effective),
        evidence=reasons,
        rows=tuple(first_group(context.row_keys.entities)),
        command=context.suggester.declare(entity=entity.columns[0]) if whole else None,
        exhibit=Exhibit(
            parts=(
                ("rows", rows, False),
                ("entities", entity.count, False),
                ("effective sample size", round(effective), True),
            )
        ),
    )
    with suppress(NotApplicable, Skipped):  # there is no target to score
        finding = _with_scores(context, entity, finding)
    # Only the owner knows whether the model will meet new subjects, however unalike their rows.
    unalike = entity.design_effect < _SLIGHT_EFFECT and entity.icc < _ALIKE
    slight = unalike and not context.roles.is_certain
    if finding.level is Level.QUESTION and (slight or _only_duplicates(context)):
        finding = replace(finding, level=Level.NOTE)
    if context.same_series:
        advice = "A forecast continues the same series, so split by time and not by entity."
        finding = replace(finding, level=Level.NOTE, advice=advice, command=None)
    yield finding


def _only_duplicates(context: AuditContext) -> bool:
    """Whether an id repeats only where its whole row does, which duplicate-rows reports."""
    duplicates = context.exact_duplicates
    return bool(duplicates and duplicates.tally.pairs >= context.row_keys.entities.tally.pairs)


def _identified_by(entity: Entity) -> str:
    if entity.example is not None:
        return f"identified by a part of {entity.columns[0]}, such as {quoted(entity.example)}"
    if len(entity.columns) > 1:
        return f"identified by the combination of {listing(entity.columns)}"
    return f"identified by {entity.columns[0]}"


def _with_scores(context: AuditContext, entity: Entity, finding: Finding) -> Finding:
    ladder = context.ladder
    by_row = ladder.step("split by row", ladder.leak_free)
    by_entity = ladder.step("split by entity", ladder.by_entity(ladder.leak_free))
    if by_row is None or by_entity is None:
        return finding
    scores = (
        f"The {ladder.metric_name} is {score_text(by_row.score)} with a split by row and "
        f"{score_text(by_entity.score)} with a split by entity."
    )
    return replace(
        finding,
        level=Level.WARNING if ladder.entity_inflates and not entity.declared else finding.level,
        price=f"{finding.price} {scores}",
        cost=Cost(by_row.metric, by_row.score, by_entity.score),
        exhibit=replace(
            finding.exhibit, charts=(score_chart([by_row, by_entity], ladder.metric_name),)
        ),
    )


REPEATED_ENTITY = Check(
    "repeated-entity",
    find_repeated_entities,
    "No column identifies groups of similar rows.",
    redacted="The rows belong to {count} entities",
    redacted_advice="Keep each entity's rows on one side of any split.",
    gate=Gate.TRAIT,
)
