"""Target leakage: columns that reveal the target, and would not be there at prediction time."""

from collections.abc import Iterator
from dataclasses import replace

from tabwitness.checks.check import Check, Repairer
from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.problem import FEWEST_ROWS
from tabwitness.checks.honest_score.wording import score_change, score_chart
from tabwitness.checks.target_leakage.drafted import ask_about_drafted
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.levels import Level


def find_target_leaks(context: AuditContext) -> Iterator[Finding]:
    for leak in context.leaks:
        if leak.check == "target-leak" and leak.level is not Level.QUESTION:
            yield leak_finding(context, leak)
    if len(context.study.rows) >= FEWEST_ROWS or not context.leaks:
        asked = [*context.ladder.telling_ids, *context.ladder.questions]
        yield from (leak_finding(context, leak) for leak in asked)
    yield from ask_about_drafted(context)


def leak_finding(context: AuditContext, leak: Leak) -> Finding:
    declared = all(
        context.by_name[name].screened.declared.known_at == "after" for name in leak.columns
    )
    declaration = {} if declared else {"known_at": "after"}
    advice = "Leave it out of the model."
    if not declared and set(leak.columns) <= set(context.id_columns):
        advice = "Leave it out of the model, and shuffle the rows before you split them."
    elif not declared:
        advice = (
            "If it is recorded after the moment of prediction, declare that and leave it out of "
            "the model. If it is known in time, declare it with --known-at before."
        )
    finding = Finding(
        leak.check,
        leak.level,
        leak.headline,
        leak.columns,
        advice,
        leak.count,
        evidence=leak.reasons,
        command=context.suggester.declare(leak.columns, **declaration) if declaration else None,
        exhibit=Exhibit(parts=leak.parts),
    )
    return _priced(context, leak, finding) if len(context.study.rows) >= FEWEST_ROWS else finding


def _priced(context: AuditContext, leak: Leak, finding: Finding) -> Finding:
    """Leaks cover for one another, so the proven ones are priced together."""
    ladder, them = context.ladder, "it" if len(leak.columns) == 1 else "them"
    if leak.level is Level.QUESTION and leak not in ladder.telling_ids:
        before, after = ladder.step("with", ladder.honest), ladder.without(leak.columns)
    else:
        others = ladder.leak_free.dropped - set(leak.columns)
        them = "the leaking columns" if others else them
        without = replace(ladder.leak_free, dropped=others | set(leak.columns))
        before, after = ladder.step("with", ladder.cleaned), ladder.step("without", without)
    if before is None or after is None:
        return finding
    if leak.level is not Level.QUESTION and len(leak.columns) > 1 and before.score <= after.score:
        price = "The reference model gains nothing from them, but a model that combines them would."
        return replace(finding, price=price)
    metric = ladder.metric_name
    chart = score_chart(
        [replace(before, label=f"with {them}"), replace(after, label="without")], metric
    )
    return replace(
        finding,
        price=score_change(metric, before, after, them),
        cost=Cost(before.metric, before.score, after.score),
        exhibit=replace(finding.exhibit, charts=(chart,)),
    )


TARGET_LEAK = Check(
    "target-leak",
    find_target_leaks,
    "No column shows signs of target leakage.",
    redacted="This shows signs of target leakage",
    redacted_advice="Drop it, unless it is known when the prediction is made.",
    gathered=(4, "{} show signs of target leakage"),
    # Leaks need a model, so they are sought only when named.
    repairer=Repairer(columns=lambda names, _: names, sought=lambda _: False, by_column=True),
)
