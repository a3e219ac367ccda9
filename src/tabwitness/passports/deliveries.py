"""What a passport keeps of one good delivery: its rows, its period and a profile of each column."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Field,
    FiniteFloat,
    NaiveDatetime,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from tabwitness.passports.base import Cell, Part

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)

Count = Annotated[int, Field(ge=0, lt=2**63)]
Share = Annotated[FiniteFloat, Field(ge=0, le=1)]
Size = Annotated[FiniteFloat, Field(ge=0)]
# How many times more a share varies along the delivery than it would in shuffled rows.
Dispersion = Annotated[FiniteFloat, Field(ge=1)]
ClockKind = Literal["stamp", "date+time", "date+hour", "parts", "compact", "epoch", "epoch-ms"]


def _require_quantiles(values: list[float]) -> list[float]:
    if len(values) != len(QUANTILES) or values != sorted(values):
        raise ValueError(f"it must hold {len(QUANTILES)} numbers in rising order")
    return values


class ColumnProfile(Part):
    """Written as one line, `distinct=48 mean=12.3 ...`, which takes a third of an object's room."""

    missing: Share = 0
    missing_dispersion: Dispersion = 1
    distinct: Count = 0
    # The rest is kept of measures, and not of ids, times or text.
    mean: FiniteFloat | None = None
    zeros: Share = 0  # of the values that are not missing
    zeros_dispersion: Dispersion = 1
    negatives: Share = 0  # likewise
    negatives_dispersion: Dispersion = 1
    # Of the values other than zero, which is the same in most units.
    quantiles: Annotated[list[FiniteFloat], AfterValidator(_require_quantiles)] | None = None
    swing: Size = 0  # the standard deviation of their mean along the delivery
    dispersion: Dispersion = 1  # of the column's categories

    @model_serializer(mode="wrap")
    def _write_line(self, dump: SerializerFunctionWrapHandler) -> str:
        usual = {field.alias: field.default for field in type(self).model_fields.values()}
        figures = {key: value for key, value in dump(self).items() if value != usual.get(key)}
        return " ".join(f"{key}={_figure_text(value)}" for key, value in figures.items())

    @model_validator(mode="before")
    @classmethod
    def _read_line(cls, line: Any) -> Any:
        if not isinstance(line, str):
            return line
        pairs = (figure.partition("=") for figure in line.split())
        return {key: text.split(",") if key == "quantiles" else text for key, _, text in pairs}


def _figure_text(value: Any) -> str:
    values = value if isinstance(value, list) else [value]
    return ",".join(str(figure).removesuffix(".0") for figure in values)


class Period(Part):
    """The time that a delivery covers, without stray dates. It is counted in `unit`s."""

    columns: Annotated[list[str], Field(min_length=1)]
    clock: ClockKind = "stamp"  # how the columns give a time
    unit: Literal["hour", "day", "month"] = "day"
    start: NaiveDatetime  # of the first unit that has a row
    end: NaiveDatetime  # the start of the last one
    filled: Annotated[int, Field(ge=1, lt=2**63)]  # units that have a row
    longest_hole: Count = 0  # in units, without closed days
    closed: Annotated[str, Field(pattern="^[1-7]{0,6}$")] = ""  # ISO weekdays that have no row
    swing: Size = 0  # the standard deviation of the log of rows a unit, along the period
    ordered: bool = False  # the rows run in time order

    @model_validator(mode="after")
    def _require_order(self) -> "Period":
        if self.end < self.start:
            raise ValueError("the period ends before it starts")
        return self


class Delivery(Part):
    name: Cell
    hash: str | None = None  # None for a frame
    rows: Count
    period: Period | None = None
    columns: dict[str, ColumnProfile] = Field(default_factory=dict)
    # For columns of repeated labels, each common label's share of the values.
    categories: dict[str, dict[Cell, Share]] = Field(default_factory=dict)
