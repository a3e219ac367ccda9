"""The ways in which a delivery goes wrong, as benchmarks/gate.py plants them.

Each takes a case, and returns the faulty rows with a few words on what was done.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl
from gate_tables import DAY, Delivery, Table

Planted = tuple[pl.DataFrame, str]
KINDS: dict[str, Callable[["Case"], Planted]] = {}
# A category with a smaller share could be absent by chance, and a larger one is most of the table.
COMMON_SHARES = (0.1, 0.6)


class Unsuited(Exception):
    """The delivery has no place for this kind of fault."""


@dataclass
class Case:
    table: Table
    delivery: Delivery
    previous: Delivery
    random: np.random.Generator

    @property
    def rows(self) -> pl.DataFrame:
        return self.delivery.rows

    def pick(self, choices: Sequence):
        if not choices:
            raise Unsuited
        return choices[self.random.integers(len(choices))]

    def some_rows(self, share: float) -> pl.Series:
        """A mask of this share of the rows, at random."""
        return pl.Series(self.random.permutation(self.rows.height) < share * self.rows.height)

    def day_at(self, share: float):
        """The day that lies this far into the delivery's period."""
        days = (self.delivery.end - self.delivery.start).days
        return self.delivery.start + timedelta(round(share * days))

    def numbers(self, column: str) -> pl.Series:
        return self.rows[column].str.replace(",", ".").cast(float)

    def spelt(self, column: str, numbers: pl.Series) -> pl.Series:
        """The numbers as text, and whole if the column's are."""
        if self.rows[column].str.contains(self.table.decimal, literal=True).any():
            return numbers.round(6).cast(str).str.replace(".", self.table.decimal, literal=True)
        return numbers.round().cast(int).cast(str)

    def common_category(self) -> tuple[str, str]:
        return self.pick(
            [
                (column, value)
                for column in self.table.categories
                for value, share in sorted(
                    self.rows[column].drop_nulls().value_counts(normalize=True).rows()
                )
                if COMMON_SHARES[0] <= share <= COMMON_SHARES[1]
            ]
        )

    def put(self, column: str, values, where=True) -> pl.DataFrame:
        changed = pl.when(where).then(pl.lit(values, dtype=pl.String)).otherwise(pl.col(column))
        return self.rows.with_columns(changed.alias(column))


def kind(fault: Callable[[Case], Planted]) -> Callable[[Case], Planted]:
    KINDS[fault.__name__.replace("_", "-")] = fault
    return fault


def plant(name: str, case: Case) -> Planted:
    rows, what = KINDS[name](case)
    if rows.equals(case.rows):
        raise Unsuited
    return rows, what


@kind
def tenth_of_rows(case: Case) -> Planted:
    return case.rows.filter(case.some_rows(0.1)), "a random tenth is left"


@kind
def stops_early(case: Case) -> Planted:
    stop = case.day_at(0.3)  # a month stops on the 9th
    return case.rows.filter(pl.col(DAY) < stop), f"nothing from {stop}"


@kind
def starts_late(case: Case) -> Planted:
    start = case.day_at(0.4)
    return case.rows.filter(pl.col(DAY) >= start), f"nothing before {start}"


@kind
def three_days_missing(case: Case) -> Planted:
    if "%d" not in case.table.clock_format:
        raise Unsuited
    first = case.day_at(case.random.uniform(0.2, 0.5))
    lost = pl.col(DAY).is_between(first, first + timedelta(2))
    return case.rows.filter(~lost), f"from {first}"


@kind
def sent_again(case: Case) -> Planted:
    return case.previous.rows, "the last delivery"


@kind
def overlaps_last(case: Case) -> Planted:
    since = case.delivery.start - (case.delivery.end - case.delivery.start) * 0.4
    again = case.previous.rows.filter(pl.col(DAY) >= since)
    return pl.concat([again, case.rows]), f"the rows since {since} come again"


@kind
def rows_doubled(case: Case) -> Planted:
    return pl.concat([case.rows, case.rows]), "loaded twice"


@kind
def some_duplicates(case: Case) -> Planted:
    again = case.rows.filter(case.some_rows(0.05))
    return pl.concat([case.rows, again]), f"{again.height} rows"


@kind
def column_empty(case: Case) -> Planted:
    column = case.pick(case.table.measures + case.table.categories)
    return case.put(column, None), column


@kind
def column_zeroed(case: Case) -> Planted:
    column = case.pick(case.table.measures)
    return case.put(column, "0"), column


@kind
def column_stuck(case: Case) -> Planted:
    column = case.pick(case.table.measures)
    return case.put(column, case.rows[column].drop_nulls().first()), column


@kind
def more_missing(case: Case) -> Planted:
    column = case.pick(case.table.measures + case.table.categories)
    return case.put(column, None, case.some_rows(0.3)), f"30% of {column}"


@kind
def missing_code(case: Case) -> Planted:
    column, code = case.pick(case.table.measures), case.pick(["-999", "-9999", "99999"])
    return case.put(column, code, case.some_rows(0.05)), f"{code} in 5% of {column}"


@kind
def unit_change(case: Case) -> Planted:
    # Cents, grams, seconds, hundreds and feet.
    column, factor = case.pick(case.table.measures), case.pick([100, 1000, 60, 0.01, 3.28])
    return case.put(
        column, case.spelt(column, case.numbers(column) * factor)
    ), f"{column} x {factor}"


@kind
def shifted(case: Case) -> Planted:
    column = case.pick(case.table.measures)
    numbers = case.numbers(column)
    moved = case.spelt(column, numbers + 3 * numbers.std())
    return case.put(column, moved), f"{column} + 3 standard deviations"


@kind
def category_lost(case: Case) -> Planted:
    column, value = case.common_category()
    return case.rows.filter(pl.col(column).ne_missing(value)), f"no rows of {column} {value}"


@kind
def category_new(case: Case) -> Planted:
    column, value = case.common_category()
    new = "7" if value.isdigit() else "Unassigned"
    return case.put(column, new, case.some_rows(0.15)), f"{new} in 15% of {column}"


@kind
def category_renamed(case: Case) -> Planted:
    column, value = case.common_category()
    new = f"1{value}" if value.isdigit() else case.pick([value.swapcase(), f"{value}_v2"])
    return case.put(column, new, pl.col(column) == value), f"{column} {value} is {new}"


@kind
def column_dropped(case: Case) -> Planted:
    column = case.pick(case.table.measures + case.table.categories)
    return case.rows.drop(column), column


@kind
def column_renamed(case: Case) -> Planted:
    column = case.pick(case.table.measures + case.table.categories)
    return case.rows.rename({column: f"{column}_new"}), column


@kind
def column_retyped(case: Case) -> Planted:
    column, pattern = case.pick(case.table.measures), case.pick(["{} units", "[{}]"])
    return case.rows.with_columns(
        pl.format(pattern, column).alias(column)
    ), f"{column} as {pattern}"


@kind
def columns_swapped(case: Case) -> Planted:
    first = case.pick(case.table.measures)
    second = case.pick([column for column in case.table.measures if column != first])
    swapped = case.rows.with_columns(pl.col(first).alias(second), pl.col(second).alias(first))
    return swapped, f"{first} and {second}"


@kind
def broken_order(case: Case) -> Planted:
    if not case.table.ordered:
        raise Unsuited
    (low, high), where = case.table.ordered, case.some_rows(0.05)
    rows = case.put(low, case.rows[high], where)
    rows = rows.with_columns(case.put(high, case.rows[low], where)[high])
    return rows, f"{low} and {high} change places in 5%"


@kind
def broken_sum(case: Case) -> Planted:
    if not (column := case.table.total):
        raise Unsuited
    others = case.rows[column].gather(case.random.permutation(case.rows.height))
    return case.put(column, others, case.some_rows(0.05)), f"5% of {column} from other rows"


@kind
def day_month_swapped(case: Case) -> Planted:
    """As a spreadsheet of another locale does it: only where the result is a date."""
    column, spelling = case.table.clock, case.table.clock_format
    if "%d" not in spelling:
        raise Unsuited
    times = case.rows[column].str.to_datetime(spelling)
    swapped = spelling.replace("%d", "%_").replace("%m", "%d").replace("%_", "%m")
    return case.put(column, times.dt.strftime(swapped), times.dt.day() <= 12), column
