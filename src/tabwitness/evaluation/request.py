"""What was asked of an evaluation, and whether it makes sense."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tabwitness.errors import InputError
from tabwitness.evaluation.thresholds import Costs
from tabwitness.models.predictions import Predictions
from tabwitness.phrasing import listing
from tabwitness.stats.arrays import LARGEST


@dataclass(frozen=True)
class Request:
    weight: str | None = None
    threshold: float | None = None
    recall: float | None = None
    cost_fp: float | None = None
    cost_fn: float | None = None
    prevalence: float | None = None
    label_noise: float | None = None
    trained_weight: Sequence[float] = ()
    trained_share: Sequence[float] = ()
    capacity: float | None = None

    def __post_init__(self) -> None:
        if len(setting := [name for name, value in self._cuts.items() if value is not None]) > 1:
            raise InputError(f"{listing(setting)} each set the threshold. Pass only one of them.")
        if (size := self.capacity) is not None and not (size > 0 and (size < 1 or size % 1 == 0)):
            raise InputError(
                "--capacity must be a number of rows, such as 500, or a proportion, such as 0.1."
            )
        if self.trained_weight and self.trained_share:
            raise InputError(
                "--trained-weight and --trained-share are alternatives. Pass only one of them."
            )
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError("--threshold must be a finite number.")
        if self.recall is not None and not 0 < self.recall <= 1:
            raise InputError("--recall must be above 0 and at most 1, such as 0.9.")
        if self.prevalence is not None and not 1 / LARGEST < self.prevalence < 1:
            raise InputError("--prevalence must be between 0 and 1, such as 0.005.")
        if any(price is not None and not 1 / LARGEST < price < LARGEST for price in self._prices):
            raise InputError("--cost-fp and --cost-fn must be above 0.")
        if self.label_noise is not None and not 0 <= self.label_noise < math.inf:
            raise InputError("--label-noise must be 0 or more.")

    @property
    def _cuts(self) -> dict[str, float | None]:
        return {"--threshold": self.threshold, "--recall": self.recall, "--capacity": self.capacity}

    def capacity_in(self, rows: int) -> int | None:
        """How many of so many rows can be flagged."""
        if self.capacity is None:
            return None
        if self.capacity >= rows:
            raise InputError(
                f"--capacity {self.capacity:.0f} covers all {rows:,} evaluated rows. If it refers "
                "to a longer list, pass the proportion of that list that you can act on, such as "
                "0.05."
            )
        if self.capacity >= 1:
            return int(self.capacity)
        return max(1, int(round(self.capacity * rows, 6)))

    @property
    def _prices(self) -> tuple[float | None, float | None]:
        return self.cost_fp, self.cost_fn

    @property
    def costs(self) -> Costs | None:
        """A cost that was not given is 1."""
        return Costs(self.cost_fp or 1.0, self.cost_fn or 1.0) if any(self._prices) else None

    def require_fit(self, predictions: Predictions) -> None:
        scores = predictions.scores
        cutting = {
            **self._cuts,
            "--cost-fp": self.cost_fp,
            "--cost-fn": self.cost_fn,
            "--prevalence": self.prevalence,
        }
        asked = [name for name, value in cutting.items() if value is not None]
        if asked and (predictions.task != "binary" or scores.form == "labels"):
            held = {"labels": "predicted classes", "quantities": "regression predictions"}.get(
                scores.form, f"for {len(predictions.classes)} classes"
            )
            raise InputError(f"{asked[0]} needs scores for two classes, and these are {held}.")
        if scores.are_probabilities and self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError("--threshold must be a probability from 0 to 1, even with --logits.")
        if self.costs and scores.form == "ranks" and set(self._cuts.values()) == {None}:
            raise InputError(
                "Costs can set the threshold only for probabilities. Calibrate the scores first, "
                "or pass --threshold."
            )
        if predictions.classes and (self.label_noise or 0) >= 1:
            raise InputError("--label-noise must be the proportion of wrong labels, such as 0.05.")
