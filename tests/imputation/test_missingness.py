import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import tabwitness
from tabwitness.imputation.grid import Grid
from tabwitness.imputation.layout import Column
from tabwitness.imputation.missingness import informative_columns, mean_difference
from tabwitness.imputation.reading import Plan
from tabwitness.stats.cluster_robust import Dependence


def found_in(missing, target, groups=None):
    levels = (0, 1) if set(target) == {0, 1} else ()
    columns = [Column(f"x{at}") for at in range(missing.shape[1])]
    columns.append(Column("y", levels, left="The target."))
    plan = Plan(columns, None, (), None if groups is None else "shop", False, False, ())
    cells = np.column_stack([np.where(missing, np.nan, 1.0), target])
    places = np.arange(len(target))
    groups = np.zeros_like(places) if groups is None else groups
    return informative_columns(plan, Grid.of(plan.shape, cells, places * 1.0, groups, places), "y")


def test_it_is_priced_and_mark_keeps_it():
    random = np.random.default_rng(0)
    late = random.random(200) < 0.3
    lacking = random.random(200) < np.where(late, 0.5, 0.1)
    income = np.where(lacking, np.nan, random.normal(50, 5, 200).round(1))
    table = pl.DataFrame({"income": income, "late": late * 1}).fill_nan(None)
    result = tabwitness.impute(table, target="late")
    (found,) = result.informative
    assert found.when_missing == pytest.approx(late[lacking].mean())
    assert found.score == pytest.approx(roc_auc_score(late, lacking))
    assert result.fails("warning") and "mark=True" in str(result)
    assert not tabwitness.impute(table, target="late", mark=True).fails("warning")


def test_missingness_that_gives_the_target_away_is_called_a_leak_even_with_mark():
    table = pl.DataFrame({"refund": [None, None, 3.5, 7.5] * 20, "late": [0, 0, 1, 1] * 20})
    result = tabwitness.impute(table, target="late", mark=True)
    assert "target leakage" in result.findings[0].advice and result.fails("warning")
    assert result.informative[0].difference.low == -1


def test_the_p_value_is_welchs_where_the_few_rows_vary_more():
    random = np.random.default_rng(1)
    missing = np.arange(2000) < 400
    outcome = random.normal(0.2 * missing, 1 + missing)
    welch = stats.ttest_ind(outcome[missing], outcome[~missing], equal_var=False)
    difference, p_value = mean_difference(outcome, missing, Dependence())
    assert p_value == pytest.approx(welch.pvalue, rel=0.1)
    assert difference.low == pytest.approx(welch.confidence_interval().low, abs=0.005)


def test_a_significant_trifle_is_not_told():
    random = np.random.default_rng(2)
    missing = random.random((40_000, 2)) < 0.3
    target = random.normal(missing @ [0.1, 0.3])
    assert [found.column for found in found_in(missing, target)] == ["x1"]


@pytest.mark.parametrize("kind", ["rare class", "skewed", "groups"])
def test_unrelated_missing_values_seldom_draw_a_finding(kind):
    random, alarms = np.random.default_rng(3), 0
    groups = np.arange(600) // 20 if kind == "groups" else None
    for _ in range(400):
        missing = random.random((600, 10)) < np.linspace(0.03, 0.4, 10)
        target = (
            (random.random(600) < 0.05) * 1 if kind == "rare class" else random.lognormal(size=600)
        )
        if groups is not None:
            missing, target = missing[groups], random.normal(random.normal(size=30)[groups])
        alarms += bool(found_in(missing, target, groups))
    assert alarms <= 30  # 5% is 20, with a standard error of 4.4


def test_columns_with_one_cause_share_a_warning():
    random = np.random.default_rng(0)
    late = np.arange(200) % 2
    lacking = random.random((2, 200)) < np.where(late, 0.5, 0.1)
    missing = {"a": lacking[0], "b": lacking[0], "c": lacking[1]}
    missing |= {"rare": np.arange(200) >= 20, "rarer": np.arange(200) >= 10}
    cells = {
        name: np.where(gaps, np.nan, random.normal(size=200)) for name, gaps in missing.items()
    }
    result = tabwitness.impute(pl.DataFrame(cells | {"late": late}).fill_nan(None), target="late")
    told = {found.columns: found.message for found in result.findings if found.columns}
    assert set(told) == {("a", "b"), ("c",), ("rare", "rarer")}
    assert "lack each of a and b" in told["a", "b"]
    assert (
        "rare and rarer: 370 missing values not filled. Each is at least 80% missing"
        in told["rare", "rarer"]
    )
    assert {found.column for found in result.informative} == {"a", "b", "c"}
