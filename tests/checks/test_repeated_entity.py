import numpy as np
import polars as pl
import pytest
from probing import audited, found
from problems import problem, subjects

from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.source import TableSource

WHO, TABLE = subjects()
RANDOM = np.random.default_rng(3)
SHUFFLED = RANDOM.permutation(len(WHO))


@pytest.mark.parametrize(
    "naming",
    [
        {"who": WHO},
        {"who": [f"P{one:03}" for one in WHO]},
        {"who": [f"{'Pp'[row % 2]}{one:03}" for row, one in enumerate(WHO)]},
        {"file": [f"lab_s{one}_{row}.wav" for row, one in enumerate(WHO)]},
        {"file": [f"{row}-{one}-a" for row, one in enumerate(WHO)]},
        {"code": [f"s{one}t{row}" for row, one in enumerate(WHO)]},
    ],
)
def test_subjects_are_found_and_priced(naming):
    table = TABLE.with_columns(pl.Series(name, values) for name, values in naming.items())
    result = audited(table[SHUFFLED], target="y")
    (finding,) = [f for f in result.findings if f.check == "repeated-entity"]
    assert (finding.columns, finding.count, finding.level) == (tuple(naming), 40, "warning")
    assert "effective sample size is about 40." in finding.message
    assert result.ladder[0].score > 0.9 and result.ladder[-1].low < 0.5


def test_columns_that_are_constant_together():
    random = np.random.default_rng(0)
    traits = {
        "age": random.normal(50, 12, 40).round(),
        "height": random.normal(170, 9, 40).round(),
        "weight": random.normal(70, 9, 40).round(),
    }
    table = TABLE.with_columns(pl.Series(name, values[WHO]) for name, values in traits.items())
    (finding,) = found(table[SHUFFLED], "repeated-entity", target="y")
    assert set(finding.columns) == set(traits) and finding.count == 40


def test_a_declared_group_is_a_note_and_is_held_out():
    result = audited(TABLE.with_columns(site=WHO % 4), target="y", group="site")
    assert result.ladder[-1].step == "split by entity"
    assert [f.level for f in result.findings if f.check == "repeated-entity"] == ["note"]


def test_categories_measurements_and_unrelated_ids_are_not_entities():
    table = problem().with_columns(
        sex=pl.col("x0") > 20,
        age=(4 * pl.col("x1")).round().cast(int),
        batch_id=np.arange(800) % 100,
        rank=pl.col("x2").rank("ordinal") // 16,
    )
    assert not found(table, "repeated-entity", target="y")
    assert not found(pl.concat([problem(rows=100).with_row_index("id")] * 3), "repeated-entity")


def test_a_sorted_measurement_is_no_id_and_sorted_ids_are():
    random = np.random.default_rng(0)
    income, number = (
        np.sort(one).astype(int)
        for one in (random.normal(5e4, 15e3, 600), random.uniform(0, 1e7, 600))
    )
    table = pl.DataFrame(
        {"income": income, "number": number, "spend_per_user": random.permutation(income)}
    )
    assert load_dataset(TableSource.of(table, None), {}).id_columns == ("number",)


def test_readings_that_are_computed_from_one_another_are_not_traits():
    random = np.random.default_rng(0)
    warm = random.normal(15, 8, 6000).round()
    dew = (warm - random.gamma(3, 1.5, 6000)).round()
    damp = (100 * np.exp((dew - warm) / 16 + warm * (warm - dew) / 4000)).round(2)
    wind = (warm / 3 + random.normal(size=6000)).round(3)
    assert not found({"warm": warm, "dew": dew, "damp": damp, "wind": wind}, "repeated-entity")


@pytest.mark.parametrize(
    ("names", "is_entity"),
    [
        ([f"M{at}" for at in range(8)], True),
        (["A1", "A2", "BB1", "BB2", "C1", "C2", "D1", "E1"], False),
    ],
)
def test_a_few_numbered_machines_are_entities_and_a_few_grades_are_not(names, is_entity):
    who, table = subjects(8, 30)
    named = table.with_columns(label=np.array(names)[who])
    assert bool(found(named, "repeated-entity")) == is_entity
