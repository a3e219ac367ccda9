"""The calls and their predictions, in blocks."""

from tabwitness.experiments.llm.result import ArmPredictions, Filled
from tabwitness.phrasing import counted, number, quoted
from tabwitness.report.blocks import (
    Axis,
    Block,
    Command,
    Document,
    Facts,
    Paragraph,
    Plot,
    Plots,
    Section,
    Series,
    Table,
)
from tabwitness.results.sections import (
    notices_section,
)


def describe_predictions(result: ArmPredictions) -> Document:
    calls, dry = result.calls, result.out is None
    lines = [Paragraph(line) for line in calls.sample.splitlines() if line.strip()]
    sections = [
        *_outcome(result),
        Section("Calls", [Paragraph(str(calls))], in_terminal=dry),
        Section("One of the prompts", lines, in_terminal=dry),
        notices_section(result.notices),
    ]
    if result.next_command:
        advice = "Estimate the effect. Check that --control names your control arm."
        blocks: list[Block] = [Paragraph(advice), Command(result.next_command)]
        sections.append(Section("Next", blocks, in_terminal=True))
    verdict = (
        f"A dry run: nothing was sent or written. It would take {counted(calls.needed, 'call')}."
        if dry
        else f"Wrote {result.out}. Usable replies: {calls.prompts - result.unusable:,} of "
        f"{calls.prompts:,}."
    )
    summary = f"{counted(result.rows, 'row')}, {counted(calls.prompts, 'different prompt')}"
    return Document("predict-arms", result.name, summary, verdict, result.level, sections)


def _outcome(result: ArmPredictions) -> list[Section]:
    if result.out is None:
        return []
    rows = [
        (filled.column, f"{filled.rows:,}", f"{result.rows - filled.rows:,}", *_spread(filled))
        for filled in result.arms
    ]
    head = ("Column", "Filled", "Empty", "Lowest", "Median", "Highest")
    made = f"{result.calls.needed:,} made, {result.calls.cached:,} saved by the cache"
    blocks: list[Block] = [Table(head, rows, frozenset(range(1, 6))), Facts([("Calls", made)])]
    shares = [at / 100 for at in range(101)]
    if curves := [Series(a.arm, a.percentiles, shares) for a in result.arms if a.rows]:
        upright = Axis.of_shares("Percentage of rows at or below it")
        caption = (
            "The model's predictions under each arm. The difference between them is not an "
            "estimate of the effect."
        )
        blocks.append(Plots([Plot(curves, Axis("Prediction"), upright, caption)]))
    sections = [Section("Predictions", blocks, in_terminal=True)]
    if flaws := [(a.reason, f"{a.replies:,}", quoted(a.example, 55)) for a in result.flaws]:
        table = Table(("Why", "Replies", "For example"), flaws, frozenset([1]))
        sections.append(Section("Unusable replies", [table], in_terminal=True))
    return sections


def _spread(filled: Filled) -> list[str]:
    return [number(filled.percentiles[at]) if filled.rows else "" for at in (0, 50, 100)]
