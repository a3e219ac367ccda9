import numpy as np
import polars as pl
import pytest
from probing import found
from problems import hours

RANDOM = np.random.default_rng(0)
AGE = RANDOM.uniform(20, 70, 4000).round()
INCOME = (1000 + 40 * AGE + RANDOM.normal(0, 300, 4000)).round()
LOTS = RANDOM.random(4000)


def with_gaps(gaps, **others):
    income = pl.Series("income", np.where(gaps, np.nan, INCOME))
    return pl.DataFrame({"age": AGE, **others}).with_columns(income)


def test_missing_values_that_another_column_predicts_push_the_mean():
    (finding,) = found(with_gaps(np.where(AGE > 55, 0.7, 0.05) > LOTS), "missing-pattern")
    assert (
        finding.level == "warning"
        and "where age is" in finding.message
        and "down" in finding.message
    )
    assert (
        abs(finding.cost.as_is - INCOME.mean())
        > 100
        > 20
        > abs(finding.cost.corrected - INCOME.mean())
    )
    assert "MNAR" in finding.evidence[-1]


def test_missing_values_at_an_hour_and_in_a_group():
    night = np.isin(np.arange(4000) % 24, [23, 0, 1])
    (finding,) = found(with_gaps(night & (LOTS < 0.5), at=hours(4000)), "missing-pattern")
    assert "23:00 to 01:59 rows, against 0% at other hours" in finding.message
    site = np.array(["north", "south", "west"])[np.arange(4000) % 3]
    (finding,) = found(with_gaps((site == "west") & (LOTS < 0.5), site=site), "missing-pattern")
    assert 'site is "west"' in finding.message


def test_runs_and_columns_that_vanish_together():
    gaps = np.isin(np.arange(4000) // 100, [3, 20, 21])
    (finding,) = found(with_gaps(gaps, other=np.where(gaps, np.nan, LOTS)), "missing-pattern")
    assert finding.columns == ("other", "income") and finding.level == "note"
    assert "2 runs, the longest of 200 rows" in finding.message


@pytest.mark.parametrize("share", [0.01, 0.1, 0.6])
def test_missing_values_at_random_have_no_pattern(share):
    assert not found(with_gaps(share > LOTS, at=hours(4000)), "missing-pattern")


def test_a_cause_that_does_not_bend_the_mean_says_so():
    odd = np.arange(4000) % 2
    (finding,) = found(with_gaps(0.3 * odd > LOTS, odd=odd), "missing-pattern")
    assert finding.level == "note" and "barely changes its mean" in finding.message


def test_a_column_that_does_not_apply_is_not_to_be_imputed():
    table = with_gaps(LOTS < 0.4, status=np.where(LOTS < 0.4, "student", "employed"))
    (finding,) = found(table, "missing-pattern")
    assert "do not impute" in finding.advice


def test_a_nearly_empty_column_is_described_by_where_it_is_filled():
    kind = np.where(LOTS < 0.02, "piston", np.where(LOTS < 0.5, "fan", "jet"))
    (finding,) = found(with_gaps(LOTS > 0.01, kind=kind), "missing-pattern")
    assert 'where kind is "piston", against 100% elsewhere' in finding.message


def test_unrelated_columns_that_are_nearly_empty_are_not_missing_together():
    other = np.where(LOTS > 0.98, INCOME, np.nan)
    assert not found(with_gaps(LOTS > 0.02, other=other), "missing-pattern")


def test_nearly_empty_columns_do_not_crowd_out_a_pattern():
    random = np.random.default_rng(1)
    sparse = {f"extra_{at}": np.where(random.random(4000) < 0.02, AGE, np.nan) for at in range(13)}
    table = with_gaps(np.where(AGE > 55, 0.7, 0.05) > LOTS, **sparse)
    assert ("income",) in [finding.columns for finding in found(table, "missing-pattern")]
