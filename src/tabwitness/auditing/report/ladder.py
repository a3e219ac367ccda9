"""The score table and the four sources of error."""

from collections.abc import Sequence

from tabwitness.auditing.error_budgets import Budget
from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.ladder import Step
from tabwitness.checks.honest_score.wording import interval_of, on_one_scale, score_text
from tabwitness.models.folds import FUTURE_SHARE
from tabwitness.phrasing import capitalised, counted, listing, percent
from tabwitness.report.blocks import Block, Facts, Intervals, Paragraph, Section


def describe_ladder(
    context: AuditContext,
    steps: Sequence[Step],
    branches: Sequence[Step],
    budgets: Sequence[Budget],
    reason: str,
) -> list[Section]:
    """`reason` says why there is no score, if there is none."""
    if not steps:
        why = [Paragraph(f"No score: {reason}", quiet=True)] if context.passport.target else []
        return [Section("The honest score", why, in_terminal=True)]
    table = Facts([(budget.label, f"{budget.state} {budget.remedy}") for budget in budgets])
    blocks: list[Block] = [
        ladder_chart(context, steps, branches),
        Paragraph(_method(context), quiet=True),
        Paragraph("Would more rows help? That depends on the source of error:"),
        table,
    ]
    if suspects := context.ladder.too_good:
        caution = (
            f"This score is near perfect and depends on {listing(suspects)}. Do not rely on it "
            "until you have ruled out target leakage."
        )
        blocks.insert(1, Paragraph(caution))
    shown = 2 if suspects else 1
    return [Section(context.ladder.title, blocks, in_terminal=True, terminal_blocks=shown)]


def ladder_chart(
    context: AuditContext, steps: Sequence[Step], branches: Sequence[Step]
) -> Intervals:
    last, name = steps[-1], context.ladder.metric_name
    rows = [interval_of(step.label, step.score, step.low, step.high) for step in steps[:-1]]
    # Bold type alone would be lost where the summary is pasted.
    label = last.label
    if rows and not context.ladder.open_questions:
        label += ": the honest score"
    rows.append(interval_of(label, last.score, last.low, last.high, strong=True))
    rows += [
        interval_of(step.label, step.score, step.low, step.high, aside=True) for step in branches
    ]
    if context.model:
        name += f" of {context.model.estimator.name}"
    what = " after each fix, with 95% confidence intervals"
    if len(steps) == 1:
        what = ", with 95% confidence intervals" if branches else ", with a 95% confidence interval"
    caption = (
        f"{capitalised(name)} for {context.study.name}{what} (baseline {score_text(last.baseline)})"
    )
    return on_one_scale(rows, caption, last.baseline)


def _method(context: AuditContext) -> str:
    studied, empty = (
        len(context.count.study.rows),
        context.by_name[context.study.name].count.missing.count,
    )
    rows = (
        f"all {counted(studied, 'row')}"
        if context.count.study.whole
        else f"a sample of {counted(studied, 'row')}"
    )
    model, inputs = (
        "the reference model (small gradient-boosted trees)",
        "A tuned model may score higher, so look at the changes between steps.",
    )
    if context.model:
        model = context.model.estimator.name
        inputs = "It was given standardised numbers and one-hot categories."
        if context.ladder.study.reads_columns:
            inputs = "It was given the table's own columns, with each dropped one made constant."
    text = f"The scores come from cross-validation of {model} on {rows}. "
    if context.ladder.honest.by_time:
        text += f"A split by time tests on the last {percent(FUTURE_SHARE)} of them instead. "
    text += (
        "Each step includes the fixes above it. The baseline is the score of a constant "
        f"prediction. {inputs}"
    )
    if empty:
        text += f" {counted(empty, 'row')} with a missing target could not be used."
    return text
