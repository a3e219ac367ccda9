"""A backtest's figures. Only `forecasts` holds any cell's value."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import polars as pl

from tabwitness.forecasting.scores import Lead, Score


@dataclass(frozen=True)
class Horizon:
    horizon: int
    scores: tuple[Score, ...]


@dataclass(frozen=True)
class Backtest:
    """The result of `audit(horizon=N)`.

    Attributes
    ----------
    scores
        MASE and WAPE of each model, over all forecasts from 1 to `horizon` steps ahead.
    by_horizon
        The same for each number of steps ahead, or for 24 of them, evenly spaced.
    lead
        How much lower the MASE of the trees is than that of the better naive forecast.
    forecasts
        A row for each tested row (from 1) and horizon, with the true value, MASE's scale and each
        model's forecast. It is not in the JSON.
    """

    target: str
    horizon: int
    season: int | None  # in steps
    series_columns: tuple[str, ...]
    series: int
    rows: int  # that were scored, each at every horizon
    unscaled_rows: int  # that were not, since their series was too new or had not yet varied
    repeated_rows: int  # that gave way to a later row of the same series and step
    steps: int  # in the tested period
    sampled: bool
    lagged: tuple[str, ...]
    known_ahead: tuple[str, ...]
    unused: tuple[str, ...]
    scores: tuple[Score, ...]
    by_horizon: tuple[Horizon, ...]
    lead: Lead
    forecasts: pl.DataFrame = field(compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        figures = asdict(replace(self, forecasts=pl.DataFrame()))
        del figures["forecasts"]
        return figures
