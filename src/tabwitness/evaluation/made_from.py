"""`evaluate --made-from`: the score, with the story of the rows behind it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.dataset import Dataset
from tabwitness.evaluation.metrics import KINDS
from tabwitness.evaluation.options import EvaluateOptions
from tabwitness.evaluation.result import Evaluation, score_text
from tabwitness.evaluation.slice_conditions import SliceColumns, slice_columns
from tabwitness.evaluation.verdict import beside, recommendation_of
from tabwitness.findings import most_severe_first
from tabwitness.forecasting.scores import mase_chart
from tabwitness.in_memory.derived import source_of
from tabwitness.levels import Level
from tabwitness.phrasing import listing
from tabwitness.report.blocks import Document, Interval, Intervals
from tabwitness.stats.arrays import Mask
from tabwitness.story.matching import Match
from tabwitness.story.report import Score, describe_story, refusal
from tabwitness.story.result import Story
from tabwitness.story.review import review, table_before_split
from tabwitness.story.tying import save_tie

# The story says these itself, from the part, where an earlier tie may have gone stale.
_RETOLD = ("training-rows", "validation-rows")
# The baseline of each score whose best is 1.
_NO_SKILL = {"roc_auc": 0.5, "r2": 0.0}
# The headline metrics, for a reader who is not an analyst.
_MEANINGS = {
    "roc_auc": "AUC is the probability that a positive row scores higher than a negative row: "
    "0.5 is random guessing and 1 is perfect.",
    "accuracy": "Accuracy is the percentage of rows whose class was predicted correctly.",
    "rmse": "RMSE is the typical size of an error, in the target's units. Lower is better.",
    "mase": "MASE is the average error relative to that of a naive forecast in the past. Lower is "
    "better.",
}


def load_part(options: EvaluateOptions) -> Dataset:
    return load_dataset(source_of(options.made_from), {}, {}, options.progress)


def with_roles_of(part: Dataset, predictions: Dataset, options: EvaluateOptions) -> Dataset:
    """The intervals respect the part's groups and time, if the predictions kept those columns."""
    theirs, ours = part.passport, predictions.passport
    roles = {
        role: name
        for role, name in (("group", theirs.group or theirs.entity), ("time", theirs.time))
        if name in predictions.by_name and not getattr(ours, role)
    }
    if not roles:
        return predictions
    return load_dataset(predictions.table_source, options.reading, options.roles | roles)


def history_of(part: Dataset, predictions: Dataset, truth: str) -> Dataset | None:
    """After a split by time, the table that was split has the earlier true values."""
    source = table_before_split(part) if part.passport.task == "forecast" else None
    if source is None or not part.time_columns or predictions.time_columns != part.time_columns:
        return None
    whole = load_dataset(source, {}, {"time": part.passport.time})
    needed = {truth, *predictions.roles.declared, *predictions.series_columns}
    fits = needed <= whole.by_name.keys() and predictions.by_name.keys() >= {*whole.series_columns}
    return whole if fits else None


def features_of(part: Dataset, match: Match, kept: Mask, roles: list[str]) -> SliceColumns | None:
    """Weak slices are sought in the part's columns, which the predictions need not repeat."""
    if match.places is None:
        return None
    return slice_columns(part, match.places[kept], [*roles, match.truth])


def with_story(
    result: Evaluation, predictions: Dataset, part: Dataset, match: Match, options: EvaluateOptions
) -> Evaluation:
    skills = [
        (result.metrics[name].value - baseline) / (1 - baseline)
        for name, baseline in _NO_SKILL.items()
        if name in result.metrics
    ]
    story = review(predictions, part, match, next(iter(skills), None), options.progress)
    story = replace(story, passport=save_tie(predictions, part, result.truth))
    retold = set(_RETOLD)
    if not story.objections and not match.recoded:  # the audit has looked for that leak
        retold.add("near-perfect")
    notices = [notice for notice in result.notices if notice.check not in retold]
    result = replace(
        result,
        notices=most_severe_first([*story.objections, *story.cautions, *notices]),
        story=story,
    )
    return replace(
        result,
        recommendation=refusal(story) or recommendation_of(result),
        describe=partial(_describe, result.describe, story),
    )


def _describe(
    describe: Callable[[Evaluation], Document], story: Story, result: Evaluation
) -> Document:
    # In Python their flags have since been respelt as keywords, so they are matched by name.
    in_story = {finding.check for finding in (*story.objections, *story.cautions)}
    own = tuple(notice for notice in result.notices if notice.check not in in_story)
    scored = describe(replace(result, notices=own))
    name, model = result.metric, listing(result.scores, 1)
    found, baseline = result.metrics[name], result.baselines[name]
    text, constant = score_text(name, found), beside(name, baseline, found)
    lines = [
        Interval("Baseline, with no model", baseline, baseline, baseline, constant),
        Interval.of(f"The model ({model})", found, text, strong=True),
    ]
    caption = f"{KINDS[name].title}, with its 95% confidence interval"
    summary = f"{KINDS[name].title} {text}, against a baseline of {constant}."
    chart = Intervals.around(lines, baseline, caption)
    if forecast := result.forecast:  # nearly any forecast beats the mean
        name, summary = "mase", forecast.verdict
        chart = mase_chart(forecast.scores, "MASE, with its 95% confidence interval")
    meaning = f"{_MEANINGS.get(name, '')} Ranges in parentheses are 95% confidence intervals."
    score = Score(result.truth, result.rows, summary, meaning.strip(), chart)
    document = replace(scored, verdict=result.recommendation, level=result.level)
    # A fault of the model, such as miscalibration, is as much an open issue as one of the data.
    listed = {finding.check for finding in story.remaining}
    of_model = [item for item in own if item.level is not Level.NOTE and item.check not in listed]
    story = replace(story, remaining=most_severe_first([*of_model, *story.remaining]))
    return describe_story(story, document, score)
