import numpy as np
import polars as pl
import pytest

from tabwitness.checks.broken_rule.condition import condition_of


def holds(sql, table):
    condition = condition_of(sql, table.schema)
    return condition.holds([table[name] for name in condition.columns]).to_list()


@pytest.mark.parametrize(
    "sql",
    [
        "total {} price * units + fee",
        "total - fee - units * price {} 0",
        "-fee + total {} -price * -units",
        "units > 0 AND (total {} (price * units) + COALESCE(fee, 0))",
        "CASE WHEN total {} CASE units WHEN 0 THEN 0 ELSE units END * price + fee THEN TRUE "
        "ELSE FALSE END",
    ],
)
@pytest.mark.parametrize("operator", ["=", "<>", "<", "<=", ">", ">="])
def test_amounts_compare_as_whole_cents_do(sql, operator):
    random = np.random.default_rng(0)
    price, fee = random.integers(1, 10 ** random.integers(2, 11, (2, 300)))
    units, off = random.integers(1, 9, 300), random.integers(-1, 2, 300)
    cents = pl.DataFrame({"price": price, "fee": fee, "total": price * units + fee + off})
    amounts = pl.DataFrame({name: cents[name].to_numpy() / 100 for name in cents.columns})
    exact = pl.DataFrame({"off": off}).select(pl.sql_expr(f"off {operator} 0")).to_series()
    assert holds(sql.format(operator), amounts.with_columns(units=units)) == exact.to_list()


def test_tiny_infinite_and_missing_values_are_not_taken_as_equal():
    table = pl.DataFrame({"a": [1e-20, float("inf"), None, 0.0], "b": [3e-20, 1.0, 1.0, 0.0]})
    assert holds("2 * a = b", table) == [False, False, None, True]


def test_large_whole_numbers_stay_exact():
    table = pl.DataFrame({"a": [10**17], "b": [10**17 + 2]})
    assert holds("a + 1 = b", table) == [False]
