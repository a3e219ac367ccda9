"""Columns that give the target away."""

from collections.abc import Iterator
from dataclasses import replace

from tabwitness.auditing.case import Case
from tabwitness.auditing.finding import Cost, Exhibit, Finding
from tabwitness.auditing.leaks.leak import Leak
from tabwitness.auditing.scores import score_chart, score_text
from tabwitness.auditing.study import FEWEST_ROWS
from tabwitness.levels import Level


def find_target_leaks(case: Case) -> Iterator[Finding]:
    for leak in case.leaks:
        if leak.check == "target-leak" and leak.level is not Level.QUESTION:
            yield leak_finding(case, leak)
    if len(case.study.rows) >= FEWEST_ROWS or not case.leaks:
        asked = [*case.ladder.telling_ids, *case.ladder.questions]
        yield from (leak_finding(case, leak) for leak in asked)


def leak_finding(case: Case, leak: Leak) -> Finding:
    declared = all(
        case.by_name[name].screened.declared.known_at == "after" for name in leak.columns
    )
    declaration = {} if declared else {"known_at": "after"}
    advice = "Leave it out of the model."
    if not declared and set(leak.columns) <= set(case.id_columns):
        advice = "Leave it out of the model and record that. Shuffle the rows before splitting."
    elif not declared:
        advice = (
            "If it is written after the moment of prediction, leave it out and record that. If "
            "before, use --known-at before."
        )
    finding = Finding(
        leak.check,
        leak.level,
        leak.columns,
        leak.headline,
        advice,
        leak.count,
        evidence=leak.reasons,
        command=case.suggester.declare(leak.columns, **declaration) if declaration else None,
        exhibit=Exhibit(parts=leak.parts),
    )
    return _priced(case, leak, finding) if len(case.study.rows) >= FEWEST_ROWS else finding


def _priced(case: Case, leak: Leak, finding: Finding) -> Finding:
    """Leaks cover for one another, so the proven ones are priced together."""
    ladder, them = case.ladder, "it" if len(leak.columns) == 1 else "them"
    if leak.level is Level.QUESTION and leak not in ladder.telling_ids:
        before, after = ladder.step("with", ladder.honest), ladder.without(leak.columns)
    else:
        others = ladder.leak_free.dropped - set(leak.columns)
        them = "the leaking columns" if others else them
        without = replace(ladder.leak_free, dropped=others | set(leak.columns))
        before, after = ladder.step("with", ladder.cleaned), ladder.step("without", without)
    if before is None or after is None:
        return finding
    metric = ladder.metric_name
    chart = score_chart(
        [replace(before, step=f"with {them}"), replace(after, step="without")], metric
    )
    return replace(
        finding,
        price=(
            f"{metric[0].upper()}{metric[1:]} {score_text(before.score)} with {them}, "
            f"{score_text(after.score)} without."
        ),
        cost=Cost(before.metric, before.score, after.score),
        exhibit=replace(finding.exhibit, charts=(chart,)),
    )
