"""The columns that a language model took for leaks. Its word is only ever a question."""

from collections.abc import Iterator
from dataclasses import replace

from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.problem import FEWEST_ROWS
from tabwitness.checks.honest_score.wording import score_change
from tabwitness.findings import Cost, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import listing, quoted


def ask_about_drafted(context: AuditContext) -> Iterator[Finding]:
    """One question for them all, since leaks cover for one another."""
    drafts = {
        field.name: field.draft
        for field in (column.screened.declared for column in context.columns)
        if field.draft and field.draft.known_at == "after" and not field.known_at
        if field.draft.target == context.passport.target != field.name
    }
    if not drafts:
        return
    ladder = context.ladder if len(context.study.rows) >= FEWEST_ROWS else None
    columns = tuple(name for name in drafts if not ladder or name not in ladder.honest.dropped)
    if not columns:
        return
    verb, them = ("is", "it") if len(columns) == 1 else ("are", "them")
    models = listing(dict.fromkeys(quoted(drafts[name].model) for name in columns))
    finding = Finding(
        "target-leak",
        Level.QUESTION,
        f"A language model says that {listing(columns)} {verb} known only after the moment of "
        "prediction.",
        columns,
        "If so, declare that. If a column is known in time, declare it with --known-at before.",
        evidence=(f"The model, {models}, saw names, types and your descriptions, but no values.",),
        command=context.suggester.declare(columns, known_at="after"),
    )
    before = ladder.step("with", ladder.honest) if ladder else None
    if ladder and before and (after := ladder.without(columns)):
        price = score_change(ladder.metric_name, before, after, them)
        finding = replace(finding, price=price, cost=Cost(before.metric, before.score, after.score))
    yield finding
