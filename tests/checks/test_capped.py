import numpy as np
import pytest
from probing import found, raised


@pytest.mark.parametrize(
    ("cut", "value", "level"),
    [
        (lambda x: np.minimum(x, 65), 65, "warning"),
        (lambda x: np.minimum(x.round(), 60), 60, "question"),
        (lambda x: np.maximum(x, 38), 38, "question"),
    ],
)
def test_a_pile_at_the_edge(cut, value, level):
    values = cut(np.random.default_rng(0).normal(50, 10, 2000).round(2))
    (finding,) = raised({"x": values})
    assert (finding.check, finding.value, finding.level) == ("capped", value, level)
    assert finding.count == np.sum(values == value)


@pytest.mark.parametrize(("from_the_top", "check"), [(True, "capped"), (False, "missing-code")])
def test_other_columns_tell_a_top_code_from_a_missing_code(from_the_top, check):
    random = np.random.default_rng(0)
    skill = random.normal(size=3000)
    pay = np.exp(9.3 + 0.6 * skill + random.normal(0, 0.2, 3000)).round()
    coded = pay > 45_000
    pay = np.where(
        coded if from_the_top else random.permutation(coded),
        99999,
        np.minimum(pay, 45_000 - random.integers(0, 9000, 3000)),
    )
    (finding,) = raised({"skill": skill, "pay": pay})
    assert (finding.check, finding.value) == (check, 99999)
    assert (finding.level == "question") == from_the_top


@pytest.mark.parametrize(
    "make",
    [
        lambda r: r.choice([1, 2, 3, 4, 5], 2000, p=[0.05, 0.05, 0.1, 0.1, 0.7]),
        lambda r: r.zipf(2, 2000),
        lambda r: r.beta(3, 0.8, 2000).round(2),
        lambda r: np.where(
            r.random(2000) < 0.6, r.integers(1, 9, 2000) * 10, r.integers(1, 80, 2000)
        ),
    ],
)
def test_scales_counts_and_rounding_are_not_caps(make):
    assert not found({"x": make(np.random.default_rng(0))}, "capped")


def test_a_share_at_its_whole_is_no_cap_and_an_amount_cut_there_is():
    random = np.random.default_rng(0)
    assert not found({"x": np.minimum(random.normal(75, 15, 2000), 100).round(1)}, "capped")
    assert found({"x": np.minimum(random.lognormal(3.6, 0.6, 2000), 100).round(1)}, "capped")


@pytest.mark.parametrize(
    ("top", "level"), [(1100, "warning"), (1023, "warning"), (1081.6, "question")]
)
def test_a_limit_that_nobody_would_choose_is_only_asked_about(top, level):
    values = np.minimum(np.random.default_rng(0).normal(900, 120, 2000).round(1), top)
    assert [finding.level for finding in found({"x": values}, "capped")] == [level]


def test_top_codes_that_were_replaced_by_each_years_mean():
    random = np.random.default_rng(0)
    pay, year = random.lognormal(4.5, 0.4, 3000).round(2), random.integers(0, 5, 3000)
    hidden = pay > 190
    (finding,) = found({"pay": np.where(hidden, 251.37 + 2.11 * year, pay)}, "capped")
    assert (finding.level, finding.count) == ("question", hidden.sum())
    assert not found({"pay": np.where(hidden, 250 + 5 * year, pay)}, "capped")  # a pay scale
    assert not found({"pay": np.where(hidden, pay + 60, pay)}, "capped")  # a second group


def test_a_winsorised_column_is_cut_at_both_ends():
    values = np.random.default_rng(0).lognormal(3, 1, 600).round(3)
    low, high = np.quantile(values, [0.01, 0.99])
    findings = found({"x": values.clip(low, high)}, "capped")
    assert {(f.value, f.level) for f in findings} == {(low, "question"), (high, "question")}


def test_a_share_that_runs_from_nothing_to_the_whole_is_no_cap():
    random = np.random.default_rng(0)
    cards = random.integers(1, 15, 3000)
    assert not found({"x": (100 * random.binomial(cards, 0.35) / cards).round(1)}, "capped")
