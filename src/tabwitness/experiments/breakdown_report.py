"""The effects by segment and over time, in blocks."""

from collections.abc import Iterator, Sequence

from tabwitness.experiments.effects import PLAIN
from tabwitness.experiments.heterogeneity import FEWEST_IN_ARM, Interaction, Segment
from tabwitness.experiments.result import Experiment, effect_text
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, p_figure, p_text
from tabwitness.report.blocks import Block, Interval, Intervals, Paragraph, Section, Table

# With more interaction tests than this, the summary gives a line to each that is not significant.
_MOST_IN_FULL = 4


def breakdown_sections(result: Experiment) -> list[Section]:
    trends = result.breakdown.trends
    return [
        _segments(result),
        Section("Over time", list(_over_time(result)), any(test.significant for test in trends)),
    ]


def interaction_notices(result: Experiment) -> Iterator[Finding]:
    for test in result.breakdown.interactions:
        if test.significant:
            yield Finding(
                "interaction",
                Level.QUESTION,
                f"{_subject(result, test)} differs by {test.by} (interaction test, "
                f"{p_text(test.p_value)}). Should every segment get the same arm?",
                (test.by,),
                "The overall effect applies only to this mix of segments.",
            )


def novelty_notices(result: Experiment) -> Iterator[Finding]:
    for test in result.breakdown.trends:
        if not test.significant:
            continue
        first, last = test.segments[0], test.segments[-1]
        fades = abs(last.estimate) < abs(first.estimate)
        yield Finding(
            "novelty",
            Level.QUESTION,
            f"{_subject(result, test)} {'fades' if fades else 'changes'} with {test.by}, from "
            f"{_text(result, first)} at first to {_text(result, last)} at the end "
            f"({p_text(test.p_value)}). {'It may be a novelty effect. ' if fades else ''}"
            "The overall effect may not last, so run the test until it levels off.",
        )


def _segments(result: Experiment) -> Section:
    tests = result.breakdown.interactions
    if not tests:
        return Section("Segments", [])
    ordered = sorted(tests, key=lambda test: not test.significant)
    first = ordered if len(tests) <= _MOST_IN_FULL else [t for t in tests if t.significant]
    rest = ordered[len(first) :]
    blocks = list(_in_full(result, first))
    if rest:
        rows = [
            (t.by, t.metric, t.arm, p_figure(t.p_value) if t.segments[1:] else "too few units")
            for t in rest
        ]
        blocks += [
            Paragraph(
                f"{'The other' if first else 'The'} interaction tests find no significant "
                "difference between segments. The HTML report has the effect in each segment."
            ),
            Table(("By", "Metric", "Arm", "Interaction p"), rows, frozenset([3])),
        ]
    allowance = f" The p-values are Holm-adjusted for {len(tests)} tests." if tests[1:] else ""
    blocks.append(
        Paragraph(
            f"Segment effects are unadjusted differences with {_intervals(result)}. Use the "
            "interaction test to compare them: a significant effect in one segment and not in "
            f"another does not show that they differ.{allowance}",
            quiet=True,
        )
    )
    return Section("Segments", [*blocks, *_in_full(result, rest)], True, len(blocks))


def _in_full(result: Experiment, tests: Sequence[Interaction]) -> Iterator[Block]:
    for test in tests:
        yield Paragraph(_sentence(result, test))
        yield from _forest(result, test)


def _sentence(result: Experiment, test: Interaction) -> str:
    subject, p_value = _subject(result, test), f"interaction {p_text(test.p_value)}"
    if len(test.segments) < 2:
        return f"{subject} cannot be compared by {test.by}: too few segments have enough units."
    if not test.significant:
        return f"{subject} does not differ significantly by {test.by} ({p_value})."
    # A small segment has the wildest estimate, so the ends are those that are surest.
    most = max(test.segments, key=lambda segment: segment.low)
    least = min((s for s in test.segments if s is not most), key=lambda segment: segment.high)
    text = (
        f"{subject} differs by {test.by} ({p_value}): {_text(result, most)} where {test.by} is "
        f"{most.value}, and {_text(result, least)} where it is {least.value}."
    )
    if difference := test.difference:
        sign = 1 if most is test.segments[1] else -1
        low, high = sorted([sign * difference.low, sign * difference.high])
        size = effect_text(
            result.effect_on(test.arm, test.metric), sign * difference.value, low, high
        )
        text += f" The difference is {size}."
    return text


def _over_time(result: Experiment) -> Iterator[Block]:
    for test in result.breakdown.trends:
        verdict = "has a significant trend" if test.significant else "has no significant trend"
        yield Paragraph(
            f"{_subject(result, test)} {verdict} with {test.by} ({p_text(test.p_value)})."
        )
        yield from _forest(result, test)


def _forest(result: Experiment, test: Interaction) -> Iterator[Block]:
    overall = result.effect_on(test.arm, test.metric)
    lines = [
        Interval(
            f"{segment.value} ({counted(segment.units, 'unit')})",
            segment.estimate, segment.low, segment.high, _text(result, segment),
        )
        for segment in test.segments
    ]  # fmt: skip
    # The segments are unadjusted, and an adjusted total need not lie among them.
    plain = next(answer for answer in overall.answers if answer.estimator == PLAIN)
    figures = plain.estimate, plain.low, plain.high
    label = "All units" if overall.estimator == PLAIN else "All units, unadjusted"
    lines.append(Interval(label, *figures, effect_text(overall, *figures), aside=True))
    drawn = [line for line in lines if line.high - line.low < float("inf")]
    if drawn:
        caption = f"Effect of {result.title_of(test.arm)} on {test.metric}, by {test.by}"
        yield Intervals.around(drawn, 0, caption)
    shown = sum(s.units for s in test.segments if s.high - s.low < float("inf"))
    if test in result.breakdown.interactions and shown < overall.units:
        yield Paragraph(
            f"Not shown: {counted(overall.units - shown, 'unit')} in segments too small for a "
            f"confidence interval, which needs at least {FEWEST_IN_ARM} units in each arm.",
            quiet=True,
        )


def _intervals(result: Experiment) -> str:
    return (
        "confidence intervals widened for sequential testing"
        if result.peeking
        else "95% confidence intervals"
    )


def _subject(result: Experiment, test: Interaction) -> str:
    return f"The effect of {result.title_of(test.arm)} on {test.metric}"


def _text(result: Experiment, segment: Segment) -> str:
    return effect_text(
        result.effect_on(segment.arm, segment.metric), segment.estimate, segment.low, segment.high
    )
