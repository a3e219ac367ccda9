"""What good deliveries of a table looked like, as a passport stores it."""

from statistics import median_high
from typing import Annotated, Literal

from pydantic import Field as Property

from tabwitness.passports.base import Cell, Part
from tabwitness.passports.deliveries import Delivery

# Beyond any table, and still exact as a float.
_MOST_ROWS = 2**53


class Size(Part):
    """Of a finding: what it counted, in a table of so many rows."""

    count: Annotated[int, Property(ge=0, le=_MOST_ROWS)]
    rows: Annotated[int, Property(ge=1, le=_MOST_ROWS)]
    # How far its cells move their column's mean, in standard deviations, if that is far.
    shift: Annotated[float, Property(ge=0, allow_inf_nan=False)] | None = None

    @property
    def share(self) -> float:
        return self.count / self.rows


def largest(*sizes: Size) -> Size:
    """The one with the largest share, and the largest shift of any."""
    shift = max(size.shift or 0 for size in sizes) or None
    return max(sizes, key=lambda size: (size.share, size.rows)).model_copy(update={"shift": shift})


class KnownFinding(Part):
    """A finding that a good delivery had, at the largest size that any had it."""

    check: Cell
    columns: list[Cell] = Property(default_factory=list)
    value: Cell | None = None  # where another value would be another fault
    measure: Cell | None = None  # of its cost, which tells a check's kinds of finding apart
    proven: bool | None = None  # it broke a declaration, where its check also has mere suspicions
    size: Size

    @property
    def identity(self) -> tuple[str, tuple[str, ...], str, str, bool]:
        kind = self.value or "", self.measure or "", bool(self.proven)
        return self.check, tuple(self.columns), *kind


class LearntReading(Part):
    """How good deliveries proved that a column is read. It settles what a later one leaves open."""

    text: bool | None = None  # its cells are text, even those that look like numbers
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    codes: list[Cell] | None = None  # for missing values


class AcceptedDelivery(Delivery):
    content: Cell  # a hash of its names and values, so that it counts once


class Baseline(Part):
    deliveries: Annotated[list[AcceptedDelivery], Property(min_length=1)]  # oldest first
    findings: list[KnownFinding] = Property(default_factory=list)
    # The publisher's claims at the time. They were about those deliveries, and not the next.
    claims: dict[str, int | str] | None = None

    @property
    def rows(self) -> int:
        """Of a typical delivery."""
        return max(1, median_high(delivery.rows for delivery in self.deliveries))
