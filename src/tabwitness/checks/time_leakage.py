"""Temporal leakage: the future reaches a model through a random split, or through a column."""

from collections.abc import Iterator

from tabwitness.checks.check import Check, Gate
from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score.ladder import INFLATION, is_inflation
from tabwitness.checks.honest_score.wording import interval_chart, score_text
from tabwitness.checks.target_leakage.check import leak_finding
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable, Skipped
from tabwitness.levels import Level
from tabwitness.models.folds import FUTURE_SHARE
from tabwitness.phrasing import percent


def find_time_leaks(context: AuditContext) -> Iterator[Finding]:
    study = context.study
    if study.times is None:
        raise NotApplicable("No time column orders the rows. Pass --time to choose one.")
    yield from (leak_finding(context, leak) for leak in context.leaks if leak.check == "time-leak")
    if context.ladder.time_gain is None:
        raise Skipped("The last rows are too few, or too alike, to be scored.")
    gain, shuffled, forward = context.ladder.time_gain
    if not is_inflation(gain):
        return
    if shuffled.score < shuffled.baseline + 2 * INFLATION:  # no skill, so nothing is inflated
        return
    name, blocks = context.ladder.metric_name, study.clusters("time", forward.rows)
    scores = {
        "random split": shuffled.estimate(blocks),
        "split by time": forward.estimate(blocks),
    }
    yield Finding(
        "time-leak",
        Level.WARNING,
        "Temporal leakage: a random split inflates the score, because the model trains on rows "
        "that are later than the test rows.",
        context.time_columns,
        "Split by time: test on the last period, and train only on earlier rows.",
        len(forward.rows),
        f"On the last {percent(FUTURE_SHARE)} of rows, {name} is {score_text(shuffled.score)} "
        f"with a random split and {score_text(forward.score)} with a split by time.",
        Cost(forward.target.metric, shuffled.score, forward.score),
        evidence=(
            f"The 95% confidence interval of the difference is {score_text(gain.low)} to "
            f"{score_text(gain.high)}, from a block bootstrap over time.",
        ),
        exhibit=Exhibit(charts=(interval_chart(scores, name, forward.baseline),)),
    )


TIME_LEAK = Check(
    "time-leak",
    find_time_leaks,
    "A random split scores no better than one by time.",
    redacted="The model can learn from the future (temporal leakage)",
    redacted_advice="Train on earlier rows and test on later ones.",
    gate=Gate.TRAIT,
)
