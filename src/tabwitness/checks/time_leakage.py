"""The future reaching a model: through a random split, or through a column."""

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
        raise NotApplicable("The rows follow no time column. Name one with --time.")
    yield from (leak_finding(context, leak) for leak in context.leaks if leak.check == "time-leak")
    if context.ladder.time_gain is None:
        raise Skipped("The last rows are too few, or too alike, to be scored.")
    gain, shuffled, forward = context.ladder.time_gain
    if not is_inflation(gain):
        return
    if shuffled.score < shuffled.baseline + 2 * INFLATION:  # no skill, so nothing is flattered
        return
    name, blocks = context.ladder.metric_name, study.clusters("time", forward.rows)
    scores = {
        "random split": shuffled.estimate(blocks),
        "trained on the past": forward.estimate(blocks),
    }
    yield Finding(
        "time-leak",
        Level.WARNING,
        "A random split flatters the model, because it trains on each test row's future.",
        context.time_columns,
        "Test on the last period, and train only on what came before it.",
        len(forward.rows),
        f"On the last {percent(FUTURE_SHARE)} of rows, {name} is {score_text(shuffled.score)} "
        f"from a random split and {score_text(forward.score)} from the past alone.",
        Cost(forward.target.metric, shuffled.score, forward.score),
        evidence=(
            f"The gain is {score_text(gain.low)} to {score_text(gain.high)}, resampling blocks of "
            "time.",
        ),
        exhibit=Exhibit(charts=(interval_chart(scores, name, forward.baseline),)),
    )


TIME_LEAK = Check(
    "time-leak",
    find_time_leaks,
    "A random split scores no better than one by time.",
    redacted="The future informs the past",
    redacted_advice="Train on earlier rows and test on later ones.",
    gate=Gate.TRAIT,
)
