import numpy as np
import polars as pl
import pytest
from probing import audited, found, raised

import tabwitness


def test_a_few_ages_with_a_minus_sign():
    ages = np.random.default_rng(0).normal(45, 9, 600).round()
    ages[[3, 90, 200]] *= -1
    (finding,) = raised({"age": ages})
    assert (finding.check, finding.level) == ("impossible-value", "warning")
    assert (finding.rows, finding.value) == ((4, 91, 201), ages.min())


def test_a_tail_that_crosses_zero_is_possible():
    assert not raised({"x": np.random.default_rng(0).normal(25, 10, 2000)})


def test_infinities_are_counted_and_left_out():
    result = audited({"x": [1.0, 2.0, np.inf, -np.inf, 3.0]})
    assert (result.findings[0].count, result.table.columns[0].mean) == (2, 2)


@pytest.mark.parametrize(
    ("column", "facts", "rows", "value"),
    [
        ("n", {"min": 0}, (1,), -400),
        ("n", {"max": "5"}, (4,), 6),
        ("n", {"unit": "°C"}, (1,), -400),
        ("n", {"allowed": [0, 5]}, (1, 4), -400),
        ("word", {"allowed": ["a", "b"]}, (3,), "z"),
        ("at", {"max": "2024-01-03"}, (4,), "2024-02-01 09:00"),
    ],
)
def test_declared_bounds(write, column, facts, rows, value):
    path = write(
        "n,word,at\n-400,a,2024-01-01 09:00\n0,b,2024-01-02 09:00\n"
        "5,z,2024-01-03 09:00\n6,?,2024-02-01 09:00\n"
    )
    assert not found(path, "impossible-value")
    tabwitness.declare(path, column, **facts)
    (finding,) = found(path, "impossible-value")
    assert (finding.level, finding.rows, finding.value) == ("error", rows, value)


def test_so_is_one_that_is_recorded_more_coarsely_than_the_bulk():
    random = np.random.default_rng(0)
    values = np.maximum(random.normal(42, 18, 20_000), -9).round() - 0.04
    fine = (values > 25) & (random.random(20_000) < 0.1)
    assert not found({"x": values + fine * 0.1}, "impossible-value")


def test_reversed_rows_are_one_finding_in_all_their_columns():
    random = np.random.default_rng(0)
    fare = (2.5 + random.gamma(1.5, 8, 4000)).round(1)
    table = {
        "fare": fare,
        "tax": np.full(4000, 0.5),
        "paid": (fare * random.uniform(1, 1.9, 4000) + 1).round(2),
    }
    for values in table.values():
        values[[9, 700, 1500, 3100]] *= -1
    result = audited(table)
    (finding,) = (f for f in result.findings if f.check == "impossible-value")
    assert (set(finding.columns), finding.rows) == (set(table), (10, 701, 1501, 3101))
    assert result.cells.filter(check="impossible-value")["suggestion"].to_list() == [None] * 12
    cleaned = tabwitness.clean(pl.DataFrame(table), accept=["impossible-value:fare"]).frame
    assert cleaned.null_count().row(0) == (4, 4, 4)


@pytest.mark.parametrize(
    ("name", "low", "high", "stray", "declaration"),
    [
        ("month", 1, 12, 13, {"max": 12}),
        ("latitude", -60, 85, 97, {"max": 90}),
        ("n_visits", 0, 6, -2, {"min": 0}),
    ],
)
def test_a_name_is_weak_evidence(name, low, high, stray, declaration):
    values = np.random.default_rng(0).integers(low, high + 1, 600)
    values[40] = stray
    (finding,) = found({name: values}, "impossible-value")
    assert (finding.level, finding.rows, finding.declaration) == ("question", (41,), declaration)
    assert not found({"x": values}, "impossible-value")


def test_a_name_that_the_values_do_not_fit_says_nothing():
    random = np.random.default_rng(0)
    table = {"month": random.geometric(0.28, 900), "latitude": random.normal(4e6, 1e5, 900)}
    assert not found(table, "impossible-value")


def test_a_sign_is_corrected_when_accepted_but_never_automatically():
    ages = np.random.default_rng(0).normal(45, 9, 600).round()
    ages[3] = -41
    data = tabwitness.load(pl.DataFrame({"age": ages, "n": range(600)}))
    assert tabwitness.clean(data, accept=["impossible-value"]).frame["age"][3] == 41
    assert tabwitness.clean(data.declare("age", min=0)).frame["age"][3] is None
