from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from probing import audited, found, planted, raised
from problems import hours

import tabwitness


@pytest.mark.parametrize("stray", [1e15, -1e15, 250])
def test_one_far_value(stray):
    values = planted(np.random.default_rng(0).uniform(-1, 1, 101), stray, 30)
    (finding,) = raised({"x": values})
    assert (finding.check, finding.level, finding.rows) == ("outlier", "warning", (31,))
    assert finding.cost.corrected == pytest.approx(np.delete(values, 30).mean())


def test_far_values_do_not_hide_one_another():
    values = planted(np.random.default_rng(0).normal(170, 9, 800), [1650, 1720, 4800], [5, 6, 7])
    assert [f.rows for f in found({"x": values}, "outlier")] == [(6, 7, 8)]


@pytest.mark.slow
def test_heavy_tails_seldom_raise_an_alarm_however_many_columns():
    alarms = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        tails = [random.pareto(1.2, (300, 20)), random.standard_t(2, (300, 20))]
        table = {f"x{at}": column for at, column in enumerate(np.hstack(tails).T)}
        alarms += any(finding.level == "warning" for finding in found(table, "outlier"))
    assert alarms <= 1


def test_a_tiny_table_is_skipped_and_not_passed():
    outcomes = {check.check: check.outcome for check in audited({"x": [1, 2, 900]}).checks}
    assert outcomes["outlier"] == "skipped"


def test_many_rows_behind_a_gulf_and_a_mistyped_year():
    values = np.random.default_rng(0).normal(170, 9, 500)
    values[:40] *= np.geomspace(10, 1000, 40)
    assert [f.count for f in found({"x": values}, "outlier")] == [40]
    assert found({"x": [*range(20, 58, 2), 5000]}, "outlier")
    born = [date(1980, 1, 1) + timedelta(day * 30) for day in range(299)]
    assert "2985-03-02" in found({"born": [*born, date(2985, 3, 2)]}, "outlier")[0].message


@pytest.mark.parametrize(
    ("rows", "factor", "both", "kind"),
    [
        ([40], 7, False, "a measurement or entry error"),
        ([40, 41, 42, 43], 5, True, "a rare event"),
        ([40], 1000, False, "in another unit"),
    ],
)
def test_what_a_far_value_looks_like(rows, factor, both, kind):
    river, rain = np.random.default_rng(0).normal(50, 3, (2, 600))
    river[rows] *= factor
    rain[rows] += 12 * both
    (finding,) = found({"at": hours(600), "river": river, "rain": rain}, "outlier")
    assert kind in finding.message


def test_a_value_twice_the_usual_is_not_called_pounds():
    values = planted(np.random.default_rng(0).uniform(2.3, 4.3, 900), [7.6, 8.1], [5, 60])
    (finding,) = found({"x": values}, "outlier")
    assert "entry error" in finding.message


def suggested(table):
    cells = audited(table).cells.filter(check="outlier")
    return dict(zip(cells["row"], cells["suggestion"], strict=True))


def test_wrong_cells_that_fill_the_gap_in_a_large_table():
    random = np.random.default_rng(0)
    values = random.normal(168, 8, 30_000).round()
    values[:60] = np.linspace(50, 138, 60).round()
    (finding,) = raised({"x": random.permutation(values)})
    assert (finding.check, finding.span[0]) == ("outlier", 50) and 25 <= finding.count <= 60


def test_over_a_thousand_slips_at_both_ends():
    random = np.random.default_rng(0)
    values = random.normal(125, 14, 80_000).round().astype(int)
    values[:1200] *= 10
    values[1200:1300] //= 10
    findings = [f for f in raised({"x": random.permutation(values)}) if f.check != "drift"]
    assert sorted(finding.count for finding in findings) == [100, 1200]


@pytest.mark.parametrize(
    "draw",
    [
        lambda random, rows: random.lognormal(10.5, 0.9, rows).round(),
        lambda random, rows: random.negative_binomial(0.3, 0.02, rows),
        lambda random, rows: (500 * random.pareto(1.5, rows) * (random.random(rows) < 0.1)).round(),
        lambda random, rows: random.gamma(1.2, 30, rows).round(2),
    ],
    ids=["incomes", "counts", "claims", "durations"],
)
def test_honest_heavy_tails_are_quiet(draw):
    assert not found({"x": draw(np.random.default_rng(0), 30_000)}, "outlier")


def test_a_token_value_among_thousands():
    values = (np.random.default_rng(0).gamma(3, 20, 3000).round() + 2) * 1000
    assert [f.rows for f in found({"x": planted(values, 1, 7)}, "outlier")] == [(8,)]


def test_a_rare_tariff_and_a_far_postcode_are_no_outliers():
    random = np.random.default_rng(0)
    extra = random.choice([0, 0.5, 1, 4.5], 9000, p=[0.5, 0.3, 0.19, 0.01])
    postcode = np.append(random.integers(35_000, 36_900, 8990), np.arange(99_501, 99_511))
    assert not found({"extra": extra, "zip": postcode}, "outlier")
    assert found({"x": postcode}, "outlier")


def test_a_plain_slip_has_a_suggestion_and_clean_writes_it():
    values = np.random.default_rng(0).normal(170, 9, 400).round(1)
    table = {"x": planted(values, [1725, 6100, 1688], [3, 4, 5]), "n": range(400)}
    assert suggested(table) == {4: "172.5", 5: None, 6: "168.8"}
    cleaned = tabwitness.clean(pl.DataFrame(table), accept=["outlier:x"]).frame
    assert cleaned["x"][3:6].to_list() == [172.5, None, 168.8]


def test_no_slip_is_plain_in_a_wide_column():
    values = np.random.default_rng(0).lognormal(4, 0.8, 400).round()
    assert suggested({"x": planted(values, 90_000, 3)}) == {4: None}


def test_dates_outside_the_rest():
    days = np.random.default_rng(0).integers(0, 1500, 3000).tolist()
    dates = [date(2016, 1, 1) + timedelta(day) for day in days]
    dates[10], dates[20] = date(2118, 5, 4), date(2013, 6, 1)
    assert suggested({"at": dates, "n": range(3000)}) == {11: "2018-05-04", 21: None}


def bodies(rows):
    random = np.random.default_rng(0)
    size = random.normal(size=rows)
    shapes = {"weight": (75, 12), "waist": (88, 10), "chest": (100, 8)}
    return {
        name: (mean + sd * (size + 0.2 * random.normal(size=rows))).round(1)
        for name, (mean, sd) in shapes.items()
    }


@pytest.mark.parametrize("rows", [300, 60_000])
def test_a_row_that_is_odd_only_in_its_combination(rows):
    table = bodies(rows)
    assert not found(table, "outlier")
    row = int(np.argsort(table["waist"])[rows // 20])
    right, table["waist"][row] = table["waist"][row], 104
    result = audited(table)
    (finding,) = (f for f in result.findings if f.check == "outlier")
    assert (finding.level, finding.columns, finding.rows) == ("question", ("waist",), (row + 1,))
    assert finding.cost.corrected == pytest.approx(right, abs=6)
    assert result.cells.filter(check="outlier")["suggestion"].to_list() == [None]
    assert "104" not in audited(table, redact=True).findings[0].message


def test_a_far_value_is_not_told_again_as_a_combination():
    table = bodies(300)
    table["waist"][5] = 400
    assert len(found(table, "outlier")) == 1


def test_a_curve_whose_noise_grows_has_no_odd_rows():
    random = np.random.default_rng(0)
    size = random.lognormal(0, 0.5, 5000)
    assert not found({"size": size, "price": size**2 * random.lognormal(5, 0.2, 5000)}, "outlier")


def test_a_row_that_breaks_a_relation_is_not_told_again():
    random = np.random.default_rng(0)
    product = random.integers(0, 40, 1000)
    price = np.linspace(10, 90, 40).round(2)[product]
    table = {"price": price, "cost": (0.6 * price + random.normal(0, 1, 1000)).round(2)}
    price[product.argmin()] = 80
    assert found(table, "outlier")
    table["product_id"] = [f"P{number:03}" for number in product]
    assert found(table, "inconsistent-columns") and not found(table, "outlier")


def test_ids_that_were_exported_as_floats_are_still_labels():
    random = np.random.default_rng(0)
    values = 9.78e12 + np.r_[random.integers(0, 2e9, 95), random.integers(5e9, 1e10, 5)]
    assert not raised({"isbn": values})
    assert raised({"amount": values})


def test_years_have_no_thousands_separator():
    values = np.r_[np.random.default_rng(0).integers(1950, 2011, 500), 2907]
    (finding,) = found({"year_built": values}, "outlier")
    assert "2907" in finding.message and "1,9" not in finding.message
