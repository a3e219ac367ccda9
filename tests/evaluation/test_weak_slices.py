import json
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import ttest_ind
from sklearn.metrics import brier_score_loss

from tabwitness import evaluate
from tabwitness.evaluation import weak_slices
from tabwitness.evaluation.expected_loss import Losses
from tabwitness.stats.cluster_robust import Dependence

ROWS = 6000


def scored(rows=ROWS):
    """A calibrated model, for which the south is a toss-up."""
    random = np.random.default_rng(1)
    shop = random.choice(["north", "south", "east", "west"], rows)
    chances = expit(random.normal(size=rows) * np.where(shop == "south", 0.2, 3))
    return pl.DataFrame(
        {
            "y": 1 * (random.random(rows) < chances),
            "p": chances,
            "shop": shop,
            "age": random.integers(18, 80, rows),
            "income": pl.Series(random.lognormal(10, 1, rows)).scatter(range(0, rows, 9), None),
        }
    )


def broken(table, where, score=None):
    score = pl.col("p").shuffle(0) if score is None else score
    return table.with_columns(p=pl.when(where).then(score).otherwise("p"))


def places(table, **options):
    search = evaluate(table, truth="y", score="p", **options).weak_slices
    return [weak.where for weak in search.found]


def test_a_weak_slice_is_found_priced_and_reported():
    table = broken(scored(), pl.col("shop") == "east")
    result = evaluate(table, truth="y", score="p")
    (weak,), east = result.weak_slices.found, table.filter(shop="east")
    assert (weak.where, weak.rows) == ('shop is "east"', len(east))
    assert weak.loss == pytest.approx(brier_score_loss(east["y"], east["p"]), rel=0.1)
    (finding,) = [notice for notice in result.notices if notice.check == "weak-slice"]
    assert finding.columns == ("shop",)
    assert finding.cost.corrected < finding.cost.as_is
    assert json.loads(result.to_json())["weak_slices"]["found"][0]["where"] == weak.where
    assert "The model underperforms where" in str(result)
    assert "Weak slices" in result.to_html()


def test_missing_values_and_pairs_are_slices():
    assert places(broken(scored(), pl.col("income").is_null())) == ["income is missing"]
    (pair,) = places(broken(scored(), (pl.col("shop") == "west") & (pl.col("age") > 48)))
    assert 'shop is "west"' in pair
    assert "age is above" in pair


def test_a_column_of_ticks_is_searched():
    table = scored().with_columns(trial=pl.when(shop="east").then(pl.lit("x")))
    assert places(broken(table, pl.col("shop") == "east").drop("shop")) == ['trial is "x"']


def test_one_class_makes_no_column_a_copy_of_the_truth():
    search = evaluate(scored(600).with_columns(y=0), truth="y", score="p").weak_slices
    assert search.outcome_columns == ()


def test_a_slice_with_scores_all_its_own_is_not_explained_away():
    assert places(broken(scored(), pl.col("shop") == "east", 0.999)) == ['shop is "east"']


def test_a_hard_slice_is_not_weak():
    assert places(scored()) == []
    assert places(scored(), ranks=True) == []
    assert places(scored().with_columns(p=pl.col("p").round())) == []


def test_predicted_classes_are_weak_where_a_constant_beats_them():
    table = scored().with_columns(p=pl.col("p").round())
    assert places(broken(table, pl.col("shop") == "east", 1 - pl.col("p"))) == ['shop is "east"']


@pytest.mark.parametrize("shift", [100, 5000])
def test_a_quantity_is_weak_where_it_is_off_and_not_where_it_is_large(shift):
    random = np.random.default_rng(2)
    table = scored().with_columns(p=pl.Series(random.uniform(50, 150, ROWS)))
    table = broken(table, pl.col("shop") == "north", pl.col("p") * 10)
    table = table.with_columns(y=pl.col("p") * pl.Series(random.normal(1, 0.1, ROWS)))
    assert places(table) == []
    assert places(broken(table, pl.col("shop") == "east", pl.col("p") + shift)) == [
        'shop is "east"'
    ]


def test_ids_and_the_truth_or_scores_under_other_names_are_not_searched():
    table = scored().with_row_index("id")
    table = table.with_columns(
        status=pl.col("y").replace_strict({0: "stayed", 1: "left"}),
        points=pl.col("p") * 1000,
        refund=pl.col("y") * 1e7 + pl.col("age"),
    )
    search = evaluate(table, truth="y", score="p").weak_slices
    assert search.columns == ("shop", "age", "income")
    assert search.outcome_columns == ("status", "points", "refund")
    assert not search.found


def test_one_bad_group_confirms_no_slice():
    table = scored().with_columns(clinic=pl.int_range(ROWS) % 20)
    table = broken(table, pl.col("clinic") == 7).with_columns(floor=pl.col("clinic") // 2)
    assert places(table.drop("clinic"))
    assert places(table, group="clinic") == []


def test_the_search_is_bounded_and_says_so(monkeypatch):
    monkeypatch.setattr(weak_slices, "MOST_ROWS", 2000)
    monkeypatch.setattr(weak_slices, "MOST_COLUMNS", 2)
    result = evaluate(broken(scored(), pl.col("shop") == "east"), truth="y", score="p")
    assert (result.weak_slices.rows, result.weak_slices.columns) == (2000, ("shop", "age"))
    assert result.weak_slices.found[0].rows == pytest.approx(ROWS / 4, rel=0.1)
    assert "The last 1 column exceeded" in result.to_html()


def test_there_is_no_search_without_columns_or_rows():
    assert evaluate(scored().select("y", "p"), truth="y", score="p").weak_slices is None
    assert evaluate(scored(100), truth="y", score="p").weak_slices is None


def test_against_an_even_yardstick_the_excess_is_welchs_test():
    observed, inside = np.random.default_rng(3).exponential(size=2000), np.arange(2000) < 500
    even = np.ones(2000)
    excess, _ = Losses("brier", observed, even, even, even, even).excesses(inside)[0]
    welch = ttest_ind(observed[inside], observed[~inside], equal_var=False)
    assert excess.value / Dependence().error(excess)[0] == pytest.approx(welch.statistic, rel=0.01)


@pytest.mark.slow
def test_false_alarms_are_rare_and_power_is_high():
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "weak_slices.py")
    reported = benchmark["reported"]
    assert np.mean([reported(kind, 2000, False, 25, 0) for kind in benchmark["SOUND"]]) <= 0.06
    assert reported("probabilities", 5000, True, 25, 0) >= 0.9
