"""What can hold between the columns of a row, as plain data.

`errors` takes an array for each operand. It gives 0 where the relation holds, NaN where it cannot
be tested, and otherwise how far the row is off. `implied` solves it for one operand.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.checks.inconsistent_columns.operands import Operand
from tabwitness.phrasing import listing, number
from tabwitness.stats.arrays import Floats

DAY = 86_400.0
# Seconds in each unit that a duration may be counted in.
UNITS = {
    "milliseconds": 1e-3, "seconds": 1.0, "minutes": 60.0, "hours": 3600.0, "days": DAY,
    "weeks": 7 * DAY, "months": 365.25 * DAY / 12, "years": 365.25 * DAY,
}  # fmt: skip
# Single-precision numbers, and many exports, keep about this much of a value.
PRECISION = 2e-7
_MOST_TERMS_SHOWN = 8


@dataclass(frozen=True)
class Sum:
    """The operands, each times its weight, add up to `constant`. The first is the result."""

    operands: tuple[Operand, ...]
    weights: tuple[float, ...]  # the first is positive
    constant: float = 0.0
    tolerance: float = 0.0
    blank_is_zero: bool = False  # among the parts
    unit: str = ""  # where the result is the time between dates

    def _filled(self, values: Sequence[Floats]) -> Sequence[Floats]:
        if not self.blank_is_zero:
            return values
        untested = np.where(np.isnan(values[1:]).all(axis=0), np.nan, values[0])
        return [untested, *(np.where(np.isnan(part), 0, part) for part in values[1:])]

    def excess(self, values: Sequence[Floats]) -> Floats:
        excess = np.full(len(values[0]), -self.constant)
        for weight, column in zip(self.weights, self._filled(values), strict=True):
            excess += weight * column
        return excess

    def errors(self, values: Sequence[Floats]) -> Floats:
        excess = self.excess(values)
        # Whole numbers add up exactly, however large they are.
        precision = PRECISION if self.operands[0].step < 1 else 1e-14
        allowed = self.tolerance + precision * (np.abs(values[0]) + 1e-3)
        return np.where(np.abs(excess) <= allowed, 0, excess)

    def implied(self, values: Sequence[Floats], at: int) -> Floats:
        return values[at] - self.excess(values) / self.weights[at]

    @property
    def is_shares(self) -> bool:
        return not self.unit and set(self.weights) == {1}

    def broken(self) -> str:
        result, *names = (operand.name for operand in self.operands)
        if self.is_shares:
            return f"{listing([result, *names])} do not add up to {number(self.constant, 6)}"
        if self.unit and len(names) == 1:
            return f"{result} does not follow from {names[0]}"
        if self.unit:
            return f"{result} is not the {self.unit} from {names[1]} to {names[0]}"
        if self.weights[0] == len(names) and set(self.weights[1:]) == {-1}:
            return f"{result} is not the mean of {listing(names)}"
        terms = [
            f"{'+' if weight < 0 else '-'} {_times(abs(weight), name)}"
            for weight, name in zip(self.weights[1:], names, strict=True)
        ]
        if len(terms) > _MOST_TERMS_SHOWN:
            terms[2:-1] = [f"+ {len(terms) - 3} more"]
        if self.constant:
            terms.append(f"{'+' if self.constant > 0 else '-'} {number(abs(self.constant), 6)}")
        return (
            f"{_times(self.weights[0], result)} does not equal {' '.join(terms).removeprefix('+ ')}"
        )


def _times(weight: float, name: str) -> str:
    return name if weight == 1 else f"{number(weight, 6)} x {name}"


@dataclass(frozen=True)
class Product:
    """The first operand is `scale` times the others, each to its power.

    An operand with a rate counts as 1 + rate * value, so -0.01 makes it a discount in per cent.
    """

    operands: tuple[Operand, ...]
    powers: tuple[int, ...]  # these three have an entry for each factor
    rates: tuple[float, ...]
    roundings: tuple[float, ...]  # how far each factor may be from the one that was multiplied
    scale: float = 1.0
    tolerance: float = 0.0
    signs: tuple[float, ...] = ()  # of the last operands, which are added to the product

    def _added(self, values: Sequence[Floats]) -> Floats | float:
        pairs = zip(self.signs, values[len(self.powers) + 1 :], strict=True)
        return sum((sign * column for sign, column in pairs), 0.0)

    def _factors(self, values: Sequence[Floats]) -> list[Floats]:
        pairs = zip(self.rates, values[1:], strict=False)
        return [1 + rate * column if rate else column for rate, column in pairs]

    def _product(self, factors: Sequence[Floats]) -> Floats:
        product = np.full(len(factors[0]), self.scale)
        for factor, power in zip(factors, self.powers, strict=True):
            product *= factor if power == 1 else factor**power
        return product

    def errors(self, values: Sequence[Floats]) -> Floats:
        factors = self._factors(values)
        product = self._product(factors)
        allowed = self.tolerance + PRECISION * len(values) * np.abs(product)
        for at, rounding in enumerate(self.roundings):
            if rounding:
                moved = np.abs(factors[at]) + np.sign(self.powers[at]) * rounding
                widest = self._product([*factors[:at], moved, *factors[at + 1 :]])
                allowed += np.abs(np.abs(widest) - np.abs(product))
        # A refund may carry its sign in the amount alone.
        excess = np.abs(values[0] - self._added(values)) - np.abs(product)
        return np.where(np.isfinite(excess), np.where(np.abs(excess) <= allowed, 0, excess), np.nan)

    def implied(self, values: Sequence[Floats], at: int) -> Floats:
        factors, added = self._factors(values), self._added(values)
        if not at:
            return self._product(factors) + added
        if at > len(factors):
            sign = self.signs[at - len(factors) - 1]
            return values[at] + sign * (values[0] - added - self._product(factors))
        factors[at - 1] = np.ones(len(values[0]))
        factor: Floats = ((values[0] - added) / self._product(factors)) ** (1 / self.powers[at - 1])
        return (factor - 1) / self.rates[at - 1] if self.rates[at - 1] else factor

    def broken(self) -> str:
        terms = [] if self.scale == 1 else [f"x {number(self.scale, 6)}"]
        for operand, power, rate in zip(self.operands[1:], self.powers, self.rates, strict=False):
            term = operand.name
            if rate:
                term = f"(1 {'+' if rate > 0 else '-'} {term}{'' if abs(rate) == 1 else '/100'})"
            exponent = "" if abs(power) == 1 else f"^{abs(power)}"
            terms.append(f"{'x' if power > 0 else '/'} {term}{exponent}")
        for operand, sign in zip(self.operands[len(self.powers) + 1 :], self.signs, strict=True):
            terms.append(f"{'+' if sign > 0 else '-'} {operand.name}")
        formula = " ".join(terms)
        formula = formula[2:] if formula.startswith("x") else f"1 {formula}"
        return f"{self.operands[0].name} does not equal {formula}"


@dataclass(frozen=True)
class DatePart:
    """The first operand restates a part of the second, which is a date."""

    operands: tuple[Operand, Operand]
    part: str
    codes: tuple[float, ...] = ()  # how it writes each month, quarter or weekday, if not plainly
    leeway: float = 0.0  # in seconds, for another time zone or a year that starts with a week

    def _written(self, seconds: Floats) -> Floats:
        parts = part_of(seconds, self.part)
        if not self.codes:
            return parts
        return np.array([*self.codes, np.nan])[np.nan_to_num(parts, nan=-1).astype(np.int64)]

    def errors(self, values: Sequence[Floats]) -> Floats:
        errors = values[0] - self._written(values[1])
        off = np.flatnonzero(np.abs(errors) > 0)
        for shift in (-self.leeway, self.leeway):
            errors[off[values[0][off] == self._written(values[1][off] + shift)]] = 0
        return errors

    def implied(self, values: Sequence[Floats], at: int) -> Floats:
        return np.full(len(values[0]), np.nan) if at else self._written(values[1])

    def broken(self) -> str:
        return f"{self.operands[0].name} is not the {self.part} of {self.operands[1].name}"


def part_of(seconds: Floats, part: str) -> Floats:
    """A weekday is 0 on Mondays.

    >>> [int(part_of(np.array([1e9]), part)[0]) for part in ("year", "month", "day", "weekday")]
    [2001, 9, 9, 6]
    """
    if part == "hour":
        return np.floor(seconds / 3600) % 24
    known = np.isfinite(seconds)
    days = np.floor(np.where(known, seconds, 0) / DAY).astype(np.int64)
    # The calendar is slow, so each day in the range is looked up once if that is less work.
    first, span = (days.min(), np.ptp(days) + 1) if len(days) else (0, 0)
    listed = np.arange(first, first + span) if span < len(days) else days
    dates = listed.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int64) + 1970 * 12, 12)
    parts = {
        "year": year,
        "year and month": year * 100 + month + 1,
        "quarter": month // 3 + 1,
        "month": month + 1,
        "day": (dates - months).astype(np.int64) + 1,
        "weekday": (listed + 3) % 7,
    }[part]
    return np.where(known, parts if listed is days else parts[days - first], np.nan)


@dataclass(frozen=True)
class Order:
    """The first operand is never before, or below, the second."""

    operands: tuple[Operand, Operand]
    named: bool = False  # their names say so, as with start and end
    akin: bool = False  # their names share a word, or they are often equal
    cliff: bool = False  # rows crowd up to the boundary, and stop there

    @property
    def in_time(self) -> bool:
        return self.operands[0].kind != "number"

    def margins(self, values: Sequence[Floats]) -> Floats:
        high, low = values
        kinds = {operand.kind for operand in self.operands}
        if kinds == {"date", "datetime"}:
            return np.asarray((np.floor(high / DAY) - np.floor(low / DAY)) * DAY)
        margins: Floats = high - low
        if kinds == {"time"}:  # an end that seems over half a day early is on the next day
            return np.where(margins <= -DAY / 2, margins + DAY, margins)
        if kinds == {"number"} and not self.named:  # in a refund, the whole is below its part
            return np.where((high < 0) | (low < 0), np.nan, margins)
        return margins

    def errors(self, values: Sequence[Floats]) -> Floats:
        margins = self.margins(values)
        if self.in_time:
            return np.minimum(margins, 0)
        # Of two columns that are rounded differently, either may be the one that is over.
        steps = [operand.step for operand in self.operands]
        return np.where(margins >= -np.ptp(steps) / 2 - PRECISION * np.abs(values[0]), 0, margins)

    def implied(self, values: Sequence[Floats], at: int) -> Floats:
        return np.full(len(values[0]), np.nan)

    def broken(self) -> str:
        high, low = self.operands
        return f"{high.name} is {'before' if self.in_time else 'below'} {low.name}"


Relation = Sum | Product | DatePart | Order
