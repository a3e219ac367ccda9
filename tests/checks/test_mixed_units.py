import numpy as np
import polars as pl
import pytest
from probing import audited, found, raised
from problems import autoregressive, hours


@pytest.mark.parametrize(
    ("mean", "sd", "convert", "words"),
    [
        (68, 3.5, lambda x: x * 2.54, "centimetres among inches"),
        (172, 9, lambda x: x / 2.54, "inches among centimetres"),
        (172, 9, lambda x: x / 100, "100 times smaller"),
        (72, 9, lambda x: x * 2.20462, "pounds among kilograms"),
        (37, 0.4, lambda x: x * 1.8 + 32, "°F among °C"),
        (3.4, 0.5, lambda x: x * 1000, "1,000 times larger"),
    ],
)
def test_some_rows_in_another_unit(mean, sd, convert, words):
    truth = np.random.default_rng(0).normal(mean, sd, 1000)
    mixed = np.where(np.arange(1000) % 10 == 0, convert(truth), truth).round(2)
    (finding,) = raised({"x": mixed})
    assert (finding.check, finding.level) == ("mixed-units", "warning")
    assert words in finding.message
    assert finding.count == pytest.approx(100, abs=3)
    assert finding.cost.corrected == pytest.approx(truth.mean(), rel=0.003)


def test_two_kinds_of_thing_are_not_two_units():
    random = np.random.default_rng(0)
    large = random.random(600) < 0.2
    length = random.normal(30, 2, 600) * np.where(large, 2.54, 1)
    assert found({"length": length}, "mixed-units")
    assert not found({"length": length, "age": random.normal(20 + 6 * large, 3)}, "mixed-units")
    assert not found({"length": random.normal(30, 2, 600) * np.where(large, 5, 1)}, "mixed-units")


def test_two_currencies():
    (finding,) = found({"price": ["$5", "$6", "€7", "$8"]}, "mixed-units")
    assert (finding.level, finding.count) == ("warning", 1)
    assert not found({"price": ["$5", "$6", "7"]}, "mixed-units")


def test_cells_are_listed_with_their_converted_values():
    heights = np.random.default_rng(0).normal(170, 9, 400).round(1)
    written = np.where(np.arange(400) % 20 == 3, (heights / 2.54).round(1), heights)
    cells = audited({"x": written, "n": range(400)}).cells.filter(check="mixed-units")
    assert cells["row"].to_list() == list(range(4, 401, 20))
    assert cells["suggestion"].cast(float).to_list() == pytest.approx(heights[3::20], abs=0.13)


@pytest.mark.parametrize(("memory", "findings"), [(0, 1), (0.97, 0)])
def test_a_spell_of_a_slow_series_is_no_change_of_unit(memory, findings):
    for seed in range(5):
        random = np.random.default_rng(seed)
        # Three stations report in turn, and the level climbs over a day, not at once.
        shared = autoregressive(random, 200, memory, 1).ravel().repeat(3)
        noise = (shared if memory else 0) + random.normal(0, 0.7, 600)
        level = np.interp(np.arange(600), [270, 330] if memory else [299, 300], [20, 20 * 2.54])
        table = pl.DataFrame({"x": level * (1 + 0.1 * noise)}).with_columns(hours(600))
        changes = [f for f in found(table, "mixed-units") if "changes unit" in f.headline]
        assert len(changes) == findings


def test_a_front_that_reaches_sites_one_by_one_is_no_change_of_unit():
    random = np.random.default_rng(0)
    for late_rows, findings in ((0, 1), (12, 0)):
        values = 20 + 3 * np.sin(np.arange(600) / 40) + random.normal(0, 0.3, 600)
        risen = np.arange(600) >= 300
        risen[301 : 301 + late_rows : 3] = False
        table = pl.DataFrame({"x": np.where(risen, 2.54 * values, values)}).with_columns(hours(600))
        assert sum("changes unit" in f.headline for f in found(table, "mixed-units")) == findings


@pytest.mark.parametrize(
    ("adults", "infants", "sd"), [(700, 7, 14), (1000, 12, 12), (3000, 60, 10)]
)
def test_infants_are_neither_another_unit_nor_outliers(adults, infants, sd):
    random = np.random.default_rng(1)
    years = np.clip(random.normal(35, sd, adults), 16, 90).round()
    values = random.permutation(np.r_[years, (random.integers(3, 12, infants) / 12).round(2)])
    assert not raised({"age": values})
    assert [finding.check for finding in raised({"minutes": values})] == ["mixed-units"]
