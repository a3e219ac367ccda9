"""How well raters agree, and what they agree on."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.raters.disagreement import Disagreement, Matrix
from tabwitness.raters.reliability import Rater
from tabwitness.results.base import INTERVAL, Result, ends_of, frame_of
from tabwitness.stats.resampling import Estimate

# Below this, raters keep over two fifths of the disagreement that guessing would give.
_LOW_AGREEMENT = 0.6


@dataclass(frozen=True, repr=False)
class Agreement(Result):
    """The result of `agreement`. A coefficient is None when every rating is the same label.

    Attributes
    ----------
    kappa, alpha
        Cohen's kappa for two raters or Fleiss' for more, and Krippendorff's alpha. Each has a
        `value`, and the `low` and `high` ends of its 95% confidence interval.
    raters
        Each rater's agreement with the others and estimated accuracy, the least reliable first.
    disagreement
        The labels that are confused most often, and the most evenly split items.
    consensus
        A Polars frame with each item's most likely label.
    """

    name: str
    ratings: int
    items: int
    paired_items: int
    observed: Estimate
    chance: float
    cohen: Estimate | None  # also None with more than two raters
    fleiss: Estimate | None
    alpha: Estimate | None
    scale: str
    matrix: Matrix
    raters: tuple[Rater, ...]  # the least reliable first
    disagreement: Disagreement
    overruled: int  # items whose consensus is not a label with the most votes
    consensus: pl.DataFrame = field(compare=False)
    out: Path | None = None

    @property
    def method(self) -> str:
        return "cohen" if len(self.raters) == 2 else "fleiss"

    @property
    def kappa(self) -> Estimate | None:
        return self.cohen if self.method == "cohen" else self.fleiss

    def content(self) -> dict[str, Any]:
        return {
            "kappa": _figures(self.kappa) | {"method": self.method},
            "cohen": _figures(self.cohen),
            "fleiss": _figures(self.fleiss),
            "alpha": _figures(self.alpha) | {"scale": self.scale},
            "observed": _figures(self.observed),
            **self._attributes("chance", "ratings", "items", "paired_items"),
            **self._attributes("matrix", "raters", "disagreement", "overruled", "out"),
        }

    @property
    def headline(self) -> Estimate | None:
        """Kappa, or alpha on an ordered scale, where kappa gives a near miss no credit."""
        return self.kappa if self.scale == "nominal" else self.alpha

    def _conclusions(self) -> Iterator[Finding]:
        if not self.headline or self.headline.value < _LOW_AGREEMENT:
            value = f"only {self.headline.value:z.2f}" if self.headline else "unknown"
            text = (
                f"Chance-corrected agreement is {value}. Below {_LOW_AGREEMENT}, the labels "
                "should not be treated as reliable."
            )
            yield Finding("low-agreement", Level.WARNING, text)

    def to_polars(self) -> pl.DataFrame:
        """A row for each coefficient. `consensus` has a row for each item."""
        names = ("observed", "cohen", "fleiss", "alpha")
        rows = [(name, *ends_of(found)) for name in names if (found := getattr(self, name))]
        return frame_of(rows, coefficient=str, **INTERVAL)


def _figures(estimate: Estimate | None) -> dict[str, Any]:
    return asdict(estimate) if estimate else dict.fromkeys(("value", "low", "high"))
