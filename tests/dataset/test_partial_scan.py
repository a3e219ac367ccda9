"""A job that reads only some columns must answer as it does after reading them all."""

import numpy as np
import polars as pl
import pytest

import tabwitness as tw
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset import partial_scan
from tabwitness.dataset.columns import read_columns
from tabwitness.dataset.partial_scan import Needs
from tabwitness.dataset.source import TableSource
from tabwitness.io import source as sources
from tabwitness.io.text import file as text_files
from tabwitness.scan import sample

ROWS = 6_000
DAY = np.datetime64("2024-01-01")


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1_500)
    monkeypatch.setattr(partial_scan, "FEWEST_CELLS", 0)
    monkeypatch.setattr(sources, "BATCH_CELLS", 8_000)
    monkeypatch.setattr(text_files, "BLOCK_CHARS", 40_000)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def table(random):
    return pl.DataFrame(
        {
            "arm": random.choice(["a", "b"], ROWS),
            "spend": random.normal(50, 5, ROWS).round(2),
            "height": random.normal(170, 8, ROWS).round(1),
            "weight": random.normal(70, 8, ROWS).round(1),
            "colour": random.choice(["red", "green", "blue"], ROWS),
        }
    )


def both(table, *names, **more):
    source = TableSource.of(table, None)
    return load_dataset(source, {}, needs=Needs(names.__contains__, **more)), load_dataset(
        source, {}
    )


def written(table, folder, name="t.csv"):
    (table.write_csv if name.endswith("csv") else table.write_parquet)(folder / name)
    return folder / name


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", None])
def test_only_the_needed_columns_are_read_and_the_sample_has_them_all(table, tmp_path, name):
    table = table.with_columns(pl.col("colour").cast(pl.Categorical), at=DAY + np.arange(ROWS))
    some, whole = both(written(table, tmp_path, name) if name else table, "spend")
    assert list(some.by_name) == ["spend", "at"]
    assert some.names == whole.names
    assert some.roles == whole.roles
    assert some.roles.follows_time
    assert read_columns(some, ["spend"])["spend"].equals(table["spend"])
    assert some.survey.sample.frame.equals(whole.survey.sample.frame)


def test_a_table_that_fits_in_the_sample_is_read_whole(table):
    assert tuple(both(table.head(1_500), "spend")[0].by_name) == tuple(table.columns)


def test_an_entity_that_the_opening_rows_do_not_show_is_read_after_all(table, random):
    boats = np.where(np.arange(ROWS) < 1_500, np.arange(ROWS) % 5, random.integers(5, 150, ROWS))
    table = table.with_columns(
        boat=pl.Series([f"b{boat}" for boat in boats]),
        height=table["height"] + random.normal(0, 20, 150)[boats],
        weight=table["weight"] + random.normal(0, 20, 150)[boats],
    )
    some, whole = both(table, "spend")
    assert list(some.by_name) == ["spend", "boat"]
    assert some.roles == whole.roles
    assert some.roles.entity == ("boat",)
    assert np.array_equal(some.row_keys.whole("entities"), whole.row_keys.whole("entities"))


def test_a_unit_that_seldom_repeats_is_found(table):
    visit = np.arange(ROWS)
    table = table.with_columns(order_id=np.where(visit == ROWS - 1, 0, visit))
    table[ROWS - 1, "arm"] = table[0, "arm"]
    result = tw.experiment(table, arm="arm", control="a", metric="spend")
    assert f"{ROWS - 1:,} units" in str(result)


@pytest.mark.parametrize("copied", [False, True])
def test_rows_are_copies_only_if_their_unread_cells_agree_too(table, random, copied):
    table = table.with_columns(day=DAY + random.integers(0, 30, ROWS))
    some, whole = both(table[np.arange(ROWS) // 2] if copied else table, "arm")
    assert "height" not in some.by_name
    assert some.timeline.copied_repeats == whole.timeline.copied_repeats
    assert (some.timeline.copied_repeats >= ROWS / 2) == copied
    assert some.roles == whole.roles


def test_malformed_lines_are_counted_whichever_columns_they_spoil(table, tmp_path):
    lines = table.write_csv().splitlines()
    lines[3_000] += ",extra"
    lines[3_001] = lines[3_001].rpartition(",")[0]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    some, whole = both(tmp_path / "t.csv", "spend")
    assert list(some.by_name) == ["spend"]
    assert some.survey.aside == whole.survey.aside
    assert (some.rows, some.survey.aside.malformed) == (ROWS - 2, 2)


def test_other_columns_still_settle_a_decimal_mark(table, random, tmp_path):
    table = table.with_columns(
        dose=pl.Series([f"1,{at}" for at in random.integers(100, 999, ROWS)])
    )
    table.write_csv(tmp_path / "t.csv", separator="\t", decimal_comma=True)
    some, _ = both(tmp_path / "t.csv", "dose")
    assert 1 < read_columns(some, ["dose"])["dose"].mean() < 2


@pytest.mark.parametrize(
    ("spelling", "proof"),
    [("{},{}00", "12,5"), ("{}.{}00", "12,5"), ("0{}/0{}/2024", "01/31/2024")],
)
def test_cells_outside_the_sample_still_settle_a_spelling(random, tmp_path, spelling, proof):
    unsampled = np.argsort(sample.lottery(np.arange(ROWS)))[-20:]
    table = pl.DataFrame(
        {
            "arm": random.choice(["a", "b"], ROWS),
            "dose": [spelling.format(*digits) for digits in random.integers(1, 10, (ROWS, 2))],
            "other": pl.Series([None] * ROWS, dtype=pl.String).scatter(np.sort(unsampled), proof),
        }
    )
    table.write_csv(tmp_path / "t.csv", separator="\t")
    some, whole = both(tmp_path / "t.csv", "dose")
    assert read_columns(some, ["dose"])["dose"].equals(read_columns(whole, ["dose"])["dose"])


def test_a_missing_value_code_is_judged_beside_every_column(table):
    failed = pl.int_range(ROWS).is_between(4_000, 4_060)
    table = table.with_columns(
        pl.when(failed).then(-9).otherwise(name).alias(name) for name in table.columns[1:4]
    )
    some, whole = both(table, "spend")
    assert some.by_name["spend"].suspects == whole.by_name["spend"].suspects != []


def test_absurd_values_that_the_sample_shows_elsewhere_are_counted_in_every_row(table, monkeypatch):
    absurd = pl.int_range(ROWS).is_between(4_000, 4_019)
    table = table.with_columns(
        height=pl.when(absurd).then(pl.col("height") * 377).otherwise("height")
    )
    options = {"arm": "arm", "control": "a", "metric": "spend"}
    result = tw.experiment(table, **options)
    assert [finding.count for finding in result.findings if "height" in finding.columns] == [20]
    monkeypatch.setattr(partial_scan, "FEWEST_CELLS", 10**9)
    assert result.to_dict() == tw.experiment(table, **options).to_dict()


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_far_value_is_explained_by_columns_that_were_not_read(table, tmp_path, name):
    table[4_321, "spend"], table[4_321, "height"] = 140.0, 205.0
    table = table.with_columns(note=pl.lit('two\nlines, "quoted"'))
    result = tw.experiment(written(table, tmp_path, name), arm="arm", control="a", metric="spend")
    (far,) = (finding for finding in result.findings if finding.check == "outlier")
    assert "height is extreme on the same rows" in " ".join(far.evidence)


def test_missing_values_are_modelled_from_every_column_however_late_they_start(table):
    assert "height" not in both(table, "spend", modelled="spend")[0].by_name
    lost = (pl.int_range(ROWS) > 5_000) & (pl.col("height") > 175)
    table = table.with_columns(spend=pl.when(~lost).then("spend"))
    assert "height" in tw.estimate(table, column="spend").weights.columns


def test_a_misspelt_name_is_met_with_a_column_that_was_not_read(table):
    with pytest.raises(tw.InputError, match="height"):
        tw.experiment(table, arm="arm", control="a", metric="hieght")


def test_weak_slices_are_sought_in_columns_that_were_not_read(table, random):
    truth = random.integers(0, 2, ROWS)
    known = np.where(table["colour"] == "red", random.integers(0, 2, ROWS), truth)
    table = table.with_columns(truth=truth, score=0.1 + 0.7 * known + random.random(ROWS) / 10)
    assert 'colour is "red"' in str(tw.evaluate(table, truth="truth", score="score"))
