import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError
from tabwitness.estimation import reading
from tabwitness.estimation.api import estimate
from tabwitness.scan import sample

VISITS = pl.DataFrame({"spend": [2.0, 4.0, 9.0, None], "p": [1.0, 1.0, 0.5, 0.5]})
SURVEY = pl.DataFrame({"region": ["north"] * 6 + ["south"] * 2, "score": [1, 2, 3] * 2 + [7, 9]})


def hidden(values, propensities, **others):
    kept = np.random.default_rng(9).random(len(values)) < propensities
    return pl.DataFrame({"y": np.where(kept, values, np.nan), **others}).fill_nan(None)


def by_trait(rows=3000):
    trait, noise = np.random.default_rng(0).normal(size=(2, rows))
    values = 50 + 2 * trait + noise
    return values, hidden(values, np.where(trait > 0, 0.9, 0.3), trait=trait)


def width(one):
    return one.high - one.low


def test_modelled_weights_remove_the_bias_of_complete_cases():
    values, table = by_trait()
    result = estimate(table, column="y")
    assert result.complete_cases.low > values.mean() + 0.5
    assert result.mean.value == pytest.approx(values.mean(), abs=0.08)
    assert not result.regions and not result.notices


def test_rows_beyond_the_sample_count_however_they_are_cut(monkeypatch):
    values, table = by_trait()
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1000)
    whole = estimate(table, column="y")
    monkeypatch.setattr(reading, "CHUNK_CELLS", 5000)
    assert estimate(table, column="y").mean == whole.mean
    assert whole.weights.studied < 1100
    assert whole.complete_cases.value == pytest.approx(table["y"].mean())
    assert whole.mean.value == pytest.approx(values.mean(), abs=0.1)


def test_the_clock_explains_missing_values_and_drives_the_simulation():
    hours = np.arange(2400)
    day = (hours % 24 >= 7) & (hours % 24 <= 21)
    values = 5 + 3 * day + np.random.default_rng(1).normal(size=2400)
    stamps = [datetime(2024, 1, 1) + timedelta(hours=int(one)) for one in hours]
    table = hidden(values, np.where(day, 0.9, 0.4), at=stamps)
    result = estimate(table, column="y", simulate=True, repeats=100)
    assert result.mean.value == pytest.approx(values.mean(), abs=0.06)
    assert (result.clusters.time, result.clusters.time_blocks) == (("at",), 64)
    errors = {(one.mechanism, one.estimator): one for one in result.simulation.errors}
    assert errors["MAR", "complete_cases"].low > 0 > errors["MNAR", "complete_cases"].high
    assert all(abs(one.bias) < 0.03 for one in errors.values() if one.estimator == "hajek")
    assert "07:00 to 21:59" in result.to_html()


def test_groups_widen_the_interval_and_explain_their_own_missing_values():
    random = np.random.default_rng(2)
    groups = np.repeat(np.arange(150), 20)
    level = random.normal(size=150)[groups]
    values = level + 0.3 * random.normal(size=3000)
    table = hidden(values, np.where(level > 0, 0.9, 0.4), site=[f"s{one}" for one in groups])
    result = estimate(table, column="y", group="site")
    assert result.complete_cases.value > values.mean() + 0.25
    assert result.mean.value == pytest.approx(values.mean(), abs=0.05)
    assert width(result.mean) == pytest.approx(2 * 1.98 * level.std() / np.sqrt(150), rel=0.2)
    assert estimate(table, column="y").clusters.group == ("site",)


def test_a_region_with_no_values_is_named_and_left_out():
    random = np.random.default_rng(3)
    ward, values = random.choice(["a", "b", "c"], 1500), random.normal(size=1500)
    result = estimate(hidden(values, np.where(ward == "c", 0, 0.8), ward=ward), column="y")
    (region,) = result.regions
    assert region.where == ('ward is "c"',)
    assert region.share == pytest.approx(np.mean(ward == "c"))
    assert "excluding the rows" in result.document().verdict


@pytest.mark.parametrize("code", ["-1", "never"])
def test_not_applicable_rows_are_outside_the_population(write, code):
    path = write("days,p\n" + f"2,1\n{code},\n,0.5\n4,1\n9,0.5\n" * 10)
    tabwitness.declare(path, "days", not_applicable=[code])
    result = estimate(path, column="days", probability="p")
    assert (result.rows, result.filled, result.not_applicable) == (40, 30, 10)
    assert result.horvitz_thompson.value == pytest.approx(6)
    assert [notice.check for notice in result.notices] == ["not-applicable"]


def test_proven_codes_are_missing_values_and_are_told():
    values = np.random.default_rng(4).normal(20, 2, 400).round(2)
    values[::8] = -999
    result = estimate(pl.DataFrame({"y": values}), column="y")
    assert result.mean.value == pytest.approx(values[values > 0].mean(), abs=0.02)
    assert "-999 in y (50 rows)" in result.notices[0].message


def test_yes_and_no_give_a_share():
    result = estimate(pl.DataFrame({"left": ["Yes", "no", "No", "NO"] * 10}), column="left")
    assert result.mean.value == 0.25
    assert result.sensitivity is None


def test_a_sample_without_its_unselected_rows_has_no_horvitz_thompson():
    result = estimate(VISITS.drop_nulls(), column="spend", probability="p")
    assert (result.horvitz_thompson, result.mean.value) == (None, 6)


def test_rows_with_no_chance_do_not_count_as_zeros():
    table = pl.concat([VISITS, pl.DataFrame({"spend": [None], "p": [0.0]}, VISITS.schema)])
    result = estimate(table, column="spend", probability="p")
    assert result.horvitz_thompson.value == 6
    assert (result.regions[0].share, result.regions[0].left_out) == (0.2, True)


def test_weighting_to_counts_shares_or_members(write):
    counts = write("Region;people\nNorth;250\nSouth ;750\n")
    shares = pl.DataFrame({"region": ["south", "north"], "share": [0.75, 0.25]})
    members = pl.DataFrame({"region": ["north", "south", "south", "south"]})
    for population in (counts, shares, members):
        result = estimate(SURVEY, column="score", population=population)
        assert result.mean.value == pytest.approx(0.25 * 2 + 0.75 * 8)
        assert result.weights.largest == pytest.approx(3)


def test_a_cell_of_the_population_with_no_rows_is_a_region():
    population = pl.DataFrame({"region": ["north", "south", "west"], "n": [1, 1, 2]})
    result = estimate(SURVEY, column="score", population=population)
    assert result.mean.value == pytest.approx(5)
    assert (result.regions[0].share, result.regions[0].where) == (0.5, ('region is "west"',))
    with pytest.raises(InputError, match='no stratum for 2 rows: region is "south"'):
        estimate(SURVEY, column="score", population=population[::2])


def test_the_turning_shift_does_turn_the_conclusion():
    result = estimate(VISITS, column="spend", probability="p", threshold=5)
    found = result.sensitivity
    assert VISITS["spend"].fill_null(found.assumed + found.turning_shift).mean() == 5
    assert "The data cannot show whether" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "spent"}, 'Did you mean "spend"'),
        ({"column": "shop"}, "not a number"),
        ({"column": "p", "probability": "spend"}, "first in row 1, where it is 2"),
        ({"column": "spend", "group": "spend"}, "only one role"),
        ({"column": "spend", "group": "shop"}, "share one"),
        ({"column": "spend", "by": "shop"}, "population="),
        ({"column": "spend", "population": SURVEY}, "shares no column"),
        ({"column": "spend", "simulate": True, "keep": 1}, "keep= must"),
        ({"column": "spend", "repeats": 50}, "pass simulate="),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        estimate(VISITS.with_columns(shop=pl.lit("one")), **options)


def test_the_command_prints_json_and_writes_a_page(run, write, tmp_path):
    path = write("<b>,p\n2,1\n4,1\n9,0.5\n,0.5\n")
    asked = (
        "estimate",
        path,
        "--column",
        "<b>",
        "--probability",
        "p",
        "--simulate",
        "--repeats",
        40,
    )
    code, out, _ = run(*asked, "--json")
    assert (code, json.loads(out)["estimates"]["hajek"]["value"]) == (0, 6)
    assert run(*asked, "--html", "mean.html")[0] == 0
    assert "The mean of &lt;b&gt;" in (tmp_path / "mean.html").read_text(encoding="utf-8")


def test_chances_may_be_written_in_per_cent(write):
    path = write("spend,p\n2,100%\n4,100%\n9,50%\n,50%\n")
    assert estimate(path, column="spend", probability="p").mean.value == 6


def test_the_seed_decides_the_folds_and_the_hiding():
    table = by_trait(300)[1]
    one, same, other = (
        estimate(table, column="y", simulate=True, repeats=40, seed=seed) for seed in (1, 1, 2)
    )
    assert (one.mean, one.simulation) == (same.mean, same.simulation)
    assert one.mean != other.mean and one.simulation != other.simulation


def test_what_the_owner_dismissed_is_not_raised_again(tmp_path):
    random, path = np.random.default_rng(2), tmp_path / "table.csv"
    groups = np.repeat(np.arange(60), 10)
    values = (random.normal(50, 5, 60)[groups] + random.normal(size=600)).round(2)
    values[::100] = 5000.5 + np.arange(6)
    pl.DataFrame({"patient": [f"p{one}" for one in groups], "y": values}).write_csv(path)
    before = estimate(path, column="y")
    assert ([one.check for one in before.notices], before.clusters.groups) == (["mixed-units"], 60)
    tabwitness.declare(path, "y", dismiss="mixed-units", reason="They are real.")
    tabwitness.declare(path, "patient", dismiss="repeated-entity", reason="Each row is new.")
    after = estimate(path, column="y")
    assert (after.notices, after.clusters.groups) == ((), None)
