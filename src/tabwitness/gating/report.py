"""What was learnt, and how to gate with it."""

from collections import Counter

from tabwitness.findings import most_severe_first
from tabwitness.gating.result import LearntBaseline
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, number, percent
from tabwitness.report.blocks import Block, Command, Document, Facts, Paragraph, Section
from tabwitness.results.sections import notices_section

# Enough to notice that a delivery was not good after all. An audit reports them in full.
_SHOWN_FINDINGS = 8
_STORED = (
    "The passport stores the schema, summary statistics of each delivery, the rules and the "
    "known findings. It holds no raw rows, but it does hold cell values: category names, "
    "quantiles, missing-value codes and the constants in rules."
)


def describe_baseline(result: LearntBaseline) -> Document:
    held = counted(result.deliveries, "good delivery", "good deliveries")
    verdict = f"The baseline in {result.path} now holds {held}."
    if not result.added:
        verdict = (
            f"The baseline in {result.path} already included this data, and still holds {held}."
        )
    crashes = [Paragraph(f"The check {c.check} crashed: {c.reason}") for c in result.crashes]
    gate: list[Block] = [
        Paragraph(
            "Check the next delivery with this command. It fails only on what is new or worse:"
        ),
        Command(result.next_command),
    ]
    sections = [
        Section("What is stored", [Paragraph(_STORED), *crashes], in_terminal=True),
        Section("Learnt rules", _rules(result), in_terminal=True),
        Section("Known findings", _known(result), in_terminal=True),
        result.history,
        notices_section(result.notices),
        Section("Gate the next delivery", gate, in_terminal=True),
    ]
    summary = counted(len(result.rules), "learnt rule")
    return Document("baseline", listing(result.names, 3), summary, verdict, result.level, sections)


def _rules(result: LearntBaseline) -> list[Block]:
    pairs = [(name, sentence + _tolerance(1 - mostly)) for name, sentence, mostly in result.rules]
    blocks: list[Block] = (
        [
            Paragraph("These rules held in the good deliveries, and will be checked in new ones:"),
            Facts(pairs),
        ]
        if pairs
        else []
    )
    if result.dropped_rules:
        blocks.append(
            Paragraph(
                f"These rules no longer hold and were dropped: {listing(result.dropped_rules, 10)}."
            )
        )
    if result.rules:
        blocks.append(
            Paragraph("If a rule held only by coincidence, remove it with --strike. For example:")
        )
        blocks.append(Command(result.suggester.declare(strike=result.rules[0].name)))
    return blocks


def _tolerance(share: float) -> str:
    if not share:
        return ""
    most = percent(share)
    if most.startswith("<"):
        return f" (allows 1 exception in {number(1 / share, 2)} rows)"
    return f" (allows exceptions in {most} of rows)"


def _known(result: LearntBaseline) -> list[Block]:
    """Each fault once, as the newest delivery had it."""
    newest = {
        (finding.check, finding.columns): finding
        for finding in result.known
        if finding.level.reaches(Level.WARNING)
    }
    faults = most_severe_first(newest.values())
    if not faults:
        return []
    blocks: list[Block] = [
        Paragraph("These findings are now known, and will not fail the gate unless they grow:"),
        Facts([(finding.check, finding.headline) for finding in faults[:_SHOWN_FINDINGS]]),
    ]
    if more := Counter(finding.check for finding in faults[_SHOWN_FINDINGS:]):
        blocks.append(Paragraph(f"And {more.total():,} more, from {listing(more)}.", quiet=True))
    return blocks
