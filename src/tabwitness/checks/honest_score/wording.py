"""Scores in words and as a chart."""

from collections.abc import Mapping, Sequence

from tabwitness.checks.honest_score.ladder import Step
from tabwitness.phrasing import capitalised, number
from tabwitness.report.blocks import Interval, Intervals
from tabwitness.stats.resampling import Estimate

# An R² can fall without limit, and one such score must not squeeze the others into a corner.
_LOWEST_DRAWN = -1.0


def score_text(score: float) -> str:
    return f"{round(score, 2) + 0.0:.2f}" if abs(score) < 10 else number(score, 2)


def score_change(metric: str, before: Step, after: Step, them: str) -> str:
    """The sentence that says what some columns or rows add to the score."""
    return (
        f"{capitalised(metric)} is {score_text(before.score)} with {them} and "
        f"{score_text(after.score)} without."
    )


def interval_of(
    label: str, score: float, low: float, high: float, *, strong: bool = False, aside: bool = False
) -> Interval:
    text = f"{score_text(score)} ({score_text(low)} to {score_text(high)})"
    return Interval(label, score, low, high, text, strong, aside)


def on_one_scale(intervals: Sequence[Interval], caption: str, baseline: float) -> Intervals:
    start = max(_LOWEST_DRAWN, min(baseline, *(interval.low for interval in intervals)))
    return Intervals(intervals, start - 0.02, 1.0, baseline, caption)


def interval_chart(scores: Mapping[str, Estimate], metric: str, baseline: float) -> Intervals:
    """The last score is the one to believe."""
    last = list(scores)[-1]
    rows = [
        interval_of(label, estimate.value, estimate.low, estimate.high, strong=label == last)
        for label, estimate in scores.items()
    ]
    return on_one_scale(rows, f"{metric} (baseline {score_text(baseline)})", baseline)


def score_chart(steps: Sequence[Step], metric: str) -> Intervals:
    scores = {step.label: Estimate(step.score, step.low, step.high) for step in steps}
    return interval_chart(scores, metric, steps[-1].baseline)
