import numpy as np
import polars as pl
import pytest
from probing import audited, found
from problems import hours, problem

import tabwitness

Y, NOISE = pl.col("y"), pl.Series(np.random.default_rng(9).normal(size=800))


def leaks(table):
    return found(table, "target-leak", target="y")


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (pl.col("x0") + pl.col("x1"), "y = x0 + x1"),
        ((2.5 * pl.col("x0") - pl.col("x3") + 7).round(2), "y = 2.5 × x0 - x3 + 7"),
        ((pl.col("x0") * pl.col("x1")).round(1), "y = x0 × x1"),
        ((10 * pl.col("x2") / pl.col("x4") ** 2).round(4), "y = 10 × x2 / x4^2"),
    ],
)
def test_formulas_are_stated_despite_a_few_typos(formula, text):
    table = problem("regression").with_columns(y=formula)
    (leak,) = leaks(table.with_columns(table["y"].scatter([5, 9], table["y"][0])))
    assert leak.level == "error" and f"{text}." in leak.message
    assert leak.cost.as_is > 0.8 > 0.1 > leak.cost.corrected


@pytest.mark.parametrize(
    ("kind", "column", "level"),
    [
        ("binary", Y.replace_strict({0: "kept", 1: "lost"}), "error"),
        ("multiclass", Y.str.len_chars(), "error"),
        ("binary", Y + pl.Series(np.random.default_rng(1).random(800)), "error"),
        ("regression", (Y / 10).exp() + 3, "error"),
        ("regression", (Y // 15).cast(pl.String) + " band", "error"),
        ("binary", pl.when(Y == 1).then(NOISE), "warning"),
        ("binary", pl.when(Y == 1, NOISE > 0.8).then(pl.format("call {}", NOISE)), "warning"),
        ("binary", pl.when(Y == 1, NOISE > 1.2).then(NOISE).otherwise(0), "warning"),
        ("binary", pl.when(Y == 1).then("kind").otherwise(pl.lit("active")), "warning"),
        ("binary", 5 * Y + NOISE, "question"),
        ("binary", pl.when(Y == 1).then(NOISE.abs() + 3).otherwise(0), "warning"),
        ("regression", Y + NOISE, "question"),
    ],
)
def test_a_column_made_from_the_target(kind, column, level):
    result = audited(problem(kind).with_columns(late=column), target="y")
    (leak,) = [finding for finding in result.findings if finding.check == "target-leak"]
    assert (leak.columns, leak.level) == (("late",), level)
    assert leak.cost.as_is > leak.cost.corrected
    assert (result.branches or result.ladder)[-1].score == leak.cost.corrected
    assert bool(result.branches) == (level == "question")


def test_a_targets_mean_by_group():
    table = problem().with_columns(town=np.arange(800) % 40)
    (leak,) = leaks(table.with_columns(rate=(Y.mean().over("town") + 0).round(4)))
    assert leak.columns == ("rate",) and "for each town" in leak.message


def test_a_column_that_is_nearly_always_zero_is_no_mean_of_a_rare_class():
    random = np.random.default_rng(0)
    y = random.random(3000) < 0.05
    owed = np.where(random.random(3000) < np.where(y, 0.1, 0.005), random.integers(1, 6, 3000), 0)
    table = pl.DataFrame({"branch": random.integers(0, 30, 3000), "owed": 900 * owed + owed**2})
    leaks = found(table.with_columns(y=y), "target-leak", target="y")
    assert not [leak for leak in leaks if "mean of" in leak.message]


def test_a_rare_daily_amount_is_no_minimum_of_a_column_that_is_often_zero():
    random = np.random.default_rng(0)
    fines = np.where(np.arange(100) % 20 == 7, random.integers(50, 900, 100), 0)
    table = problem(rows=2400).with_columns(
        hours(2400), fine=np.repeat(fines, 24), calls=random.poisson(1, 2400)
    )
    assert not found(table, "time-leak", target="y")


def test_a_row_number_that_predicts():
    (leak,) = leaks(problem().sort("y").with_row_index("n"))
    assert (leak.columns, leak.level) == (("n",), "question")
    assert not leaks(problem().with_row_index("n"))


def test_missing_values_and_zeros_that_say_nothing_are_not_leaks():
    table = problem().with_columns(a=pl.when(NOISE > 1).then(NOISE), b=(NOISE < -1.5).cast(int))
    assert not leaks(table)


def test_the_passport_answers_either_way(tmp_path):
    problem().with_columns(late=5 * Y + NOISE).write_csv(path := tmp_path / "table.csv")
    tabwitness.declare(path, "late", known_at="before")
    assert not leaks(path)
    tabwitness.declare(path, "late", "x0", known_at="after")
    result = audited(path, target="y")
    assert {f.columns for f in result.findings if f.level == "error"} == {("late",), ("x0",)}
    assert result.ladder[-1].columns == ("x0", "late")


def test_a_row_number_neither_hides_a_leak_nor_props_up_the_honest_score():
    table = problem(noise=4).with_columns(late=Y + 5).sort("y").with_row_index("n")
    result = audited(table, target="y")
    assert set(result.ladder[-1].columns) == {"n", "late"}
    assert result.findings[0].cost.corrected == result.ladder[-1].score < 0.8


def test_a_row_number_that_only_follows_an_input_is_not_asked_about():
    table = problem("regression").with_columns(dose=np.arange(800) // 100)
    table = table.with_columns(y=Y + 5 * pl.col("dose")).with_row_index("n")
    assert ("n",) not in [leak.columns for leak in leaks(table)]


@pytest.mark.parametrize(("wrong", "level"), [(3, "warning"), (20, "question")])
def test_a_copy_of_the_label_with_a_few_rows_corrected(wrong, level):
    late = pl.when(pl.int_range(800) < wrong).then(1 - Y).otherwise(Y)
    (leak,) = leaks(problem(noise=3).with_columns(late=pl.format("{}!", late)))
    assert leak.level == level and ("except in 3 rows" in leak.message) == (wrong == 3)


def test_columns_that_are_filled_together_are_one_leak():
    ended = {name: pl.when(Y == 1).then(NOISE + at) for at, name in enumerate("abc")}
    other = pl.when(Y == 0, NOISE > 0).then(NOISE)
    assert {leak.columns for leak in leaks(problem().with_columns(**ended, d=other))} == {
        ("a", "b", "c"),
        ("d",),
    }


def test_a_group_at_high_risk_is_only_asked_about():
    row = pl.int_range(pl.len()).over("y")
    marked = pl.when(row < pl.when(Y == 1).then(150).otherwise(6)).then(NOISE)
    (leak,) = leaks(problem().with_columns(marked=marked))
    assert leak.level == "question" and "96%" in leak.message


def test_the_log_of_a_coarse_target_is_another_scale():
    table = problem("regression").with_columns(Y.round())
    (leak,) = leaks(table.with_columns(late=Y.log()))
    assert "on another scale" in leak.message


def test_one_huge_target_does_not_make_a_formula():
    table = problem("regression")
    table = table.with_columns(table["y"].scatter(7, 1e50))
    assert "error" not in [leak.level for leak in leaks(table)]


def test_a_small_group_without_the_rare_class_is_only_asked_about():
    table = problem().with_columns(y=(NOISE > 1).cast(int))
    rated = pl.when(Y == 0, pl.int_range(pl.len()).over("y") < 90).then(pl.lit("rated"))
    (leak,) = leaks(table.with_columns(rating=rated))
    assert (leak.columns, leak.level) == (("rating",), "question")
