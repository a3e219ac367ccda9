"""How two columns are linked."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import polars as pl

from tabwitness.correlation.coefficient import Link
from tabwitness.phrasing import with_interval
from tabwitness.report.blocks import Plot
from tabwitness.results.base import frame_of
from tabwitness.results.second_reading import Claim, Claiming

Change = Literal["reverses", "removes", "reveals", "weakens", "strengthens", "keeps", "unclear"]


@dataclass(frozen=True)
class Stratum:
    column: str
    value: str
    rows: int
    link: Link | None  # None where there are too few rows, or a column is constant


@dataclass(frozen=True, repr=False)
class Correlation(Claiming):
    """The result of `correlate`.

    Attributes
    ----------
    r, low, high, p_value
        The coefficient, its 95% confidence interval and its p-value. With `given`, it is partial.
    plain, partial
        The unadjusted and the partial correlation, by method.
    change
        What controlling for the given columns does to the correlation, such as "reverses".
    strata
        The correlation within each category or fifth of the given columns.
    """

    name: str
    x: str
    y: str
    given: tuple[str, ...]
    method: str
    signed: bool  # false if either column is a category of more than two levels
    plain: dict[str, Link]  # by method
    partial: dict[str, Link]  # empty if nothing is given
    change: Change | None  # what the given columns do to the link
    strata: tuple[Stratum, ...]
    intervals: str  # what they allow for, in words
    plots: tuple[Plot, ...]

    @property
    def link(self) -> Link:
        """The coefficient of the chosen method, which is partial if anything is given."""
        return (self.partial or self.plain)[self.method]

    @property
    def r(self) -> float:
        return self.link.r

    @property
    def low(self) -> float:
        return self.link.low

    @property
    def high(self) -> float:
        return self.link.high

    @property
    def p_value(self) -> float:
        return self.link.p_value

    def content(self) -> dict[str, Any]:
        content = self._plain_fields("plots")
        return asdict(self.link) | content | {"summary": self.document().verdict}

    def claims(self) -> list[Claim]:
        figures = (self.r, self.low, self.high)
        conclusion = "statistically significant" if self.p_value < 0.05 else "not significant"
        return [Claim("the correlation", *figures, with_interval(*figures), conclusion)]

    def to_polars(self) -> pl.DataFrame:
        """A row for each coefficient, plain and then partial."""
        rows = [
            (method, links is self.partial, link.r, link.low, link.high, link.p_value, link.rows)
            for links in (self.plain, self.partial)
            for method, link in links.items()
        ]
        return frame_of(
            rows, method=str, partial=bool, r=float, low=float, high=float, p_value=float, rows=int
        )
