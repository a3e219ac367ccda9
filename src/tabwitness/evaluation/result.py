"""The result of `evaluate`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from tabwitness.dataset.roles.resolver import Roles
from tabwitness.evaluation.baselines import Ceiling
from tabwitness.evaluation.class_weights import Correction
from tabwitness.evaluation.confusion import ClassScores
from tabwitness.evaluation.forecast import ForecastScores
from tabwitness.evaluation.lift import Capacity, Decile
from tabwitness.evaluation.metrics import KINDS
from tabwitness.evaluation.paired import Comparison
from tabwitness.evaluation.saving import Policy
from tabwitness.evaluation.slices import Slice
from tabwitness.evaluation.thresholds import Threshold
from tabwitness.evaluation.weak_slices import SliceSearch
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, estimate_text, listing, number, with_interval
from tabwitness.report.blocks import Plot
from tabwitness.results.base import INTERVAL, ends_of, frame_of
from tabwitness.results.second_reading import Claim, Claiming
from tabwitness.stats.resampling import Estimate
from tabwitness.story.result import Story

# An AUC or R² that prints as 1.00 comes more often from target leakage than from skill.
_NEARLY_PERFECT = 0.995
# Rounded to the width of an interval this lopsided, a loss and its lower bound would look equal.
_LOPSIDED = 3
# An interval narrower than this fraction of its value is only floating-point error.
_NO_WIDTH = 1e-9


@dataclass(frozen=True)
class AtPrevalence:
    prevalence: float
    average_precision: Estimate
    precision: Estimate | None  # at the threshold


@dataclass(frozen=True, repr=False)
class Evaluation(Claiming):
    """The result of `evaluate`: a model's metrics, their baselines, and a recommendation.

    Attributes
    ----------
    recommendation
        What to do with the model, in a sentence or two with the figure that supports it.
    task
        "binary", "multiclass" or "regression".
    rows
        The number of rows that have both a true value and a prediction.
    metric
        The name of the headline metric.
    metrics
        Each metric's `value`, with the `low` and `high` ends of its 95% confidence interval.
    baselines
        Each metric's value for the best constant prediction.
    ceiling
        The best achievable metrics given the label noise. Needs `label_noise` or `checked`.
    classes
        Each class's rows, recall, precision and row of the confusion matrix.
    threshold
        The decision threshold, where it came from, and the proportion of rows that it flags.
    policy
        With costs: the cost per row, and the saving over flagging everyone or no one.
    capacity
        With `capacity`: the expected number of positives among the highest scores.
    deciles
        Lift and cumulative gain by decile of the score, for two classes.
    slices
        The headline metric for each value of the `by` columns.
    weak_slices
        The search for subsets of rows where the model underperforms. `found` lists them.
    versus
        With `versus`: the second model's metrics, the paired differences, and which is `better`.
    forecast
        For a forecast: MASE and WAPE of the model and of the naive forecasts.
    part
        "train", "validation" or "test", if the lineage shows which set the rows are.
    story
        With `made_from`: the steps behind the rows, and any `objections` to the score.
    """

    name: str
    task: str
    truth: str
    scores: tuple[str, ...]
    rows: int
    effective_rows: float  # the effective sample size
    weight: str | None
    intervals: str  # what they allow for, in words
    metric: str  # the headline
    metrics: dict[str, Estimate]
    baselines: dict[str, float]
    ceiling: Ceiling | None
    classes: tuple[ClassScores, ...]  # of two, the positive one is last
    threshold: Threshold | None
    policy: Policy | None
    capacity: Capacity | None
    deciles: tuple[Decile, ...]
    at_prevalence: AtPrevalence | None
    correction: Correction | None
    slices: tuple[Slice, ...]
    weak_slices: SliceSearch | None
    versus: Comparison | None
    plots: tuple[Plot, ...]
    roles: Roles = field(default_factory=Roles)
    forecast: ForecastScores | None = None
    recommendation: str = ""
    part: str | None = None
    story: Story | None = None

    @property
    def positive(self) -> str | None:
        """The positive class, if there are two classes."""
        return self.classes[1].name if self.task == "binary" else None

    @property
    def is_nearly_perfect(self) -> bool:
        """Whether the AUC or R², or else the balanced accuracy, rounds to 1.00."""
        names = (name for name in ("roc_auc", "r2", "balanced_accuracy") if name in self.metrics)
        name = next(names, None)
        return name is not None and self.metrics[name].value >= _NEARLY_PERFECT

    def content(self) -> dict[str, Any]:
        content = self._plain_fields("story", "plots")
        content["made_from"] = self.story and self.story.to_dict()
        content["positive"] = self.positive
        if self.versus:
            content["versus"]["better"] = self.versus.better
        return content

    def claims(self) -> Iterator[Claim]:
        name, models = self.metric, [listing(self.scores, 1)]
        found, kind, baseline = self.metrics[name], KINDS[name], self.baselines[name]
        if versus := self.versus:
            difference = versus.differences[versus.metric]
            models.append(listing(versus.columns, 1))
            winner = {"first": models[0], "second": models[1], None: "neither"}[versus.better]
            about, text = f"the difference in {kind.title}", score_text(name, difference)
            yield Claim(
                about,
                difference.value,
                difference.low,
                difference.high,
                text,
                f"and {winner} is better",
            )
        if policy := self.policy:
            saving = policy.saving
            pays = "so the model saves money" if saving.low > 0 else "which is not significant"
            text = estimate_text(saving)
            yield Claim("the saving per row", saving.value, saving.low, saving.high, text, pays)
        side = "better than" if kind.sign * found.value > kind.sign * baseline else "worse than"
        side = "not significantly different from" if found.low <= baseline <= found.high else side
        about, text = f"the {kind.title} of {models[0]}", score_text(name, found)
        yield Claim(about, found.value, found.low, found.high, text, f"{side} the baseline")

    def _conclusions(self) -> Iterator[Finding]:
        name = self.metric
        found, kind, baseline = self.metrics[name], KINDS[name], self.baselines[name]
        better = kind.sign * found.value > kind.sign * baseline
        overlaps = found.low <= baseline <= found.high
        if not self.versus and (overlaps or not better):
            side = "not significantly better" if overlaps else "significantly worse"
            text = f"{kind.title} {score_text(name, found)} is {side} than the baseline."
            if name == "roc_auc" and self.positive and not overlaps:
                text += " If the scores are for the other class, pass that class to --positive."
            yield Finding("no-skill", Level.WARNING, text, self.scores)
        elif self.forecast and not self.versus and not self.forecast.lead.low > 0:
            advice = (
                f"The naive forecasts are made {counted(self.forecast.horizon, 'step')} ahead. If "
                "the model predicted further ahead than that, increase --horizon."
            )
            yield Finding("no-skill", Level.WARNING, self.forecast.verdict, self.scores, advice)
        elif (policy := self.policy) and not self.versus and policy.saving.low <= 0:
            text = (
                "At these costs, the model is not significantly cheaper than flagging "
                f"{policy.constant}."
            )
            yield Finding("no-saving", Level.WARNING, text, self.scores)
        elif self.capacity and not self.versus and self.capacity.extra.low <= 0:
            text = (
                "The highest-scoring rows do not contain significantly more positives than "
                "randomly selected rows."
            )
            yield Finding("no-lift", Level.WARNING, text, self.scores)
        yield from super()._conclusions()

    def to_polars(self) -> pl.DataFrame:
        """A row for each metric, with its 95% confidence interval and its baseline."""
        rows = [
            (name, *ends_of(score), self.baselines.get(name))
            for name, score in self.metrics.items()
        ]
        return frame_of(rows, metric=str, **INTERVAL, baseline=float)


def has_own_digits(name: str, estimate: Estimate) -> bool:
    """Whether the interval's width is no guide to how many digits to print."""
    lopsided = KINDS[name].scale == "loss" and 0 < _LOPSIDED * estimate.low < estimate.high
    return lopsided or 0 < estimate.high - estimate.low < _NO_WIDTH * abs(estimate.value)


def score_text(name: str, estimate: Estimate) -> str:
    if not math.isfinite(estimate.high - estimate.low):
        return f"{number(estimate.value)} (too few rows for a confidence interval)"
    if has_own_digits(name, estimate):
        value, low, high = map(number, (estimate.value, estimate.low, estimate.high))
        return f"{value} ({low} to {high})"
    return with_interval(
        estimate.value, estimate.low, estimate.high, share=KINDS[name].scale == "share"
    )
