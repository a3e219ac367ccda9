"""Predictions, judged."""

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
from tabwitness.phrasing import estimate_text, listing, number, with_interval
from tabwitness.report.blocks import Plot
from tabwitness.results.base import INTERVAL, ends_of, frame_of
from tabwitness.results.second_reading import Claim, Claiming
from tabwitness.stats.resampling import Estimate
from tabwitness.story.result import Story


@dataclass(frozen=True)
class AtPrevalence:
    prevalence: float
    average_precision: Estimate
    precision: Estimate | None  # at the threshold


@dataclass(frozen=True, repr=False)
class Evaluation(Claiming):
    name: str
    task: str
    truth: str
    scores: tuple[str, ...]
    rows: int  # that were judged
    effective_rows: float  # what their weights make them worth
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
    recommendation: str = ""  # one sentence, with its number
    story: Story | None = None  # only with `made_from`

    @property
    def positive(self) -> str | None:
        return self.classes[1].name if self.task == "binary" else None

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
            gap = versus.differences[versus.metric]
            models.append(listing(versus.columns, 1))
            winner = {"first": models[0], "second": models[1], None: "neither"}[versus.better]
            about, text = f"the difference in {kind.title}", score_text(name, gap)
            yield Claim(about, gap.value, gap.low, gap.high, text, f"and {winner} is better")
        if policy := self.policy:
            saving = policy.saving
            pays = "so the model pays" if saving.low > 0 else "so the model does not clearly pay"
            text = estimate_text(saving)
            yield Claim(
                "the saving for each row", saving.value, saving.low, saving.high, text, pays
            )
        side = "better than" if kind.sign * found.value > kind.sign * baseline else "worse than"
        side = "not clearly unlike" if found.low <= baseline <= found.high else side
        about, text = f"the {kind.title} of {models[0]}", score_text(name, found)
        yield Claim(about, found.value, found.low, found.high, text, f"{side} the baseline")

    def _conclusions(self) -> Iterator[Finding]:
        name = self.metric
        found, kind, baseline = self.metrics[name], KINDS[name], self.baselines[name]
        better = kind.sign * found.value > kind.sign * baseline
        if not self.versus and (found.low <= baseline <= found.high or not better):
            text = f"{kind.title} {score_text(name, found)} does not clearly beat the baseline."
            yield Finding("no-skill", Level.WARNING, text, self.scores)
        elif self.forecast and not self.versus and not self.forecast.lead.low > 0:
            advice = "If the model predicted further ahead than that, give --horizon."
            yield Finding("no-skill", Level.WARNING, self.forecast.verdict, self.scores, advice)
        elif (policy := self.policy) and not self.versus and policy.saving.low <= 0:
            text = f"At these costs the model does not clearly beat flagging {policy.constant}."
            yield Finding("no-saving", Level.WARNING, text, self.scores)
        elif self.capacity and not self.versus and self.capacity.extra.low <= 0:
            text = "The top rows do not clearly hold more positives than rows picked at random."
            yield Finding("no-lift", Level.WARNING, text, self.scores)
        yield from super()._conclusions()

    def to_polars(self) -> pl.DataFrame:
        """A row for each metric, with its 95% interval and its baseline."""
        rows = [
            (name, *ends_of(score), self.baselines.get(name))
            for name, score in self.metrics.items()
        ]
        return frame_of(rows, metric=str, **INTERVAL, baseline=float)


def score_text(name: str, estimate: Estimate) -> str:
    if not math.isfinite(estimate.high - estimate.low):
        return f"{number(estimate.value)} (too few rows for an interval)"
    return with_interval(
        estimate.value, estimate.low, estimate.high, share=KINDS[name].scale == "share"
    )
