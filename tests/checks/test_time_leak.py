import numpy as np
import polars as pl
import pytest
from probing import audited, found
from problems import autoregressive, hours, problem

DAY = pl.col("at").dt.date()
TABLE = problem("regression", 1200).with_columns(hours(1200))


def test_a_random_split_inflates_slow_series():
    x = autoregressive(np.random.default_rng(0), 1200, 0.99, 4)
    table = pl.DataFrame(x, schema=["a", "b", "c", "y"]).with_columns(hours(1200))
    (finding,) = found(table, "time-leak", target="y")
    assert finding.cost.as_is > 0.7 > 0.1 > finding.cost.corrected


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (pl.col("y").mean().over(DAY).round(2), "the mean of y over the whole day"),
        (pl.col("x0").sum().over(pl.col("at").dt.week()), "the total of x0 over the whole week"),
        (pl.col("y").shift(-2), "y 2 rows later"),
        (pl.col("y").rolling_mean(5, center=True), "of which 2 come later"),
    ],
)
def test_a_column_that_holds_the_future(column, words):
    (finding,) = found(TABLE.with_columns(late=column), "time-leak", target="y")
    assert finding.columns == ("late",) and words in finding.message


def test_the_past_is_fair():
    past = TABLE.with_columns(
        lag=pl.col("y").shift(1),
        trailing=pl.col("y").shift(1).rolling_mean(5),
        yesterday=pl.col("y").mean().over(DAY).shift(24),
    )
    assert not found(past, "time-leak", target="y")


def test_a_model_that_leans_on_the_clock_is_not_the_tables_fault():
    random = np.random.default_rng(0)
    season = 20 * np.sin(np.linspace(-1.5, 4.7, 3000))
    a, b = random.normal(0, 4, (2, 3000))
    table = pl.DataFrame({"a": season + 2 * a, "b": 2 * a + b / 8, "y": season + b / 2})
    result = audited(table.with_columns(hours(3000)), target="y")
    assert result.ladder[-1].step == "split by time" and result.ladder[-1].score > 0.85
