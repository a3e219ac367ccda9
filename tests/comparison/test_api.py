import json

import numpy as np
import polars as pl
import pytest
from two_tables import named, people, raised

import tabwitness
from tabwitness import compare


def test_lost_new_renamed_and_retyped_columns():
    current = people(1).drop("town").rename({"bought": "Bought"})
    found = raised(people(0), current.with_columns(extra=1, income=pl.lit("high")))
    assert named(found) == [
        ("warning", "passport-mismatch", name) for name in ("town", "extra", "bought", "income")
    ]


def test_a_target_that_the_test_rows_lack_is_no_fault():
    assert not raised(people(0), people(1).drop("bought"), target="bought")


def test_spellings_are_unified_before_drift_is_judged():
    (found,) = raised(people(0), people(1).with_columns(pl.col("bought") + "."), target="bought")
    assert (found.check, found.count) == ("spelling-variants", 400)


def test_whole_numbers_and_a_missing_header_are_no_difference(tmp_path):
    people(0).with_columns(pl.col("height").round()).write_parquet(tmp_path / "a.parquet")
    whole = people(1).with_columns(pl.col("height").round().cast(int))
    whole.write_csv(tmp_path / "b.csv", include_header=False, separator=";")
    assert not raised(tmp_path / "a.parquet", tmp_path / "b.csv")


def test_a_code_declared_for_one_table_holds_for_the_other(tmp_path):
    for seed in (0, 1):
        coded = pl.when(pl.int_range(400) % 4 > 0).then(pl.col("height").cast(str))
        table = people(seed).with_columns(coded.otherwise(pl.lit("170.05")))
        table.write_csv(tmp_path / f"{seed}.csv")
    tabwitness.declare(tmp_path / "0.csv", "height", missing=["170.05"])
    result = compare(tmp_path / "0.csv", tmp_path / "1.csv")
    assert not result.fails("question")
    assert "Treated as missing in both tables: 170.05 in height" in str(result)


def test_dates_in_doubt_follow_the_other_table(write):
    def table(days, name):
        rows = "".join(f"03/{day:02}/2024,{day % 3}\n" for day in days)
        return write("day,x\n" + rows, name)

    result = compare(table([1, 2, 5, 6, 7, 11], "a.csv"), table(range(13, 30), "b.csv"), time="day")
    assert not [finding for finding in result.findings if finding.check == "contamination"]


def test_weights_move_the_reference_towards_the_current_table(tmp_path):
    reference, current = people(0, 800), people(1, 800).with_columns(pl.col("height") + 6)
    result = compare(reference.with_columns(weight=1), current, weights=tmp_path / "w.csv")
    saved = pl.read_csv(tmp_path / "w.csv")
    weights = saved["weight_2"].to_numpy()
    assert saved.select(reference.columns).equals(reference)
    assert weights.mean() == pytest.approx(1)
    assert np.average(saved["height"], weights=weights) == pytest.approx(176, abs=2)
    assert result.joint.effective_rows == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    assert (tmp_path / "w.csv.passport.json").exists()


def test_novel_rows_are_saved_with_their_numbers(tmp_path):
    tall = people(2, 60).with_columns(pl.col("height") + 60)
    compare(people(0), pl.concat([people(1), tall]), novel=tmp_path / "n.csv")
    rows = pl.read_csv(tmp_path / "n.csv")["row"]
    assert (rows > 400).sum() >= 54 and (rows <= 400).sum() <= 12


@pytest.mark.parametrize("output", ["weights", "novel", "html"])
def test_neither_input_is_overwritten(tmp_path, output):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for seed, path in enumerate(paths):
        people(seed).write_csv(path)
    for path in paths:
        with pytest.raises(tabwitness.InputError, match="is an input"):
            compare(*paths, **{output: path})


def test_bad_input_names_its_cause(tmp_path):
    with pytest.raises(tabwitness.InputError, match="share no column"):
        compare(people(0), pl.DataFrame({"other": [1, 2]}))
    with pytest.raises(tabwitness.InputError, match="Did you mean"):
        compare(people(0), people(1), target="bough")
    with pytest.raises(tabwitness.InputError, match="needs 30 rows"):
        compare(people(0), people(1, 10), weights=tmp_path / "w.csv")


@pytest.mark.parametrize("rows", [1, 6, 40])
def test_awkward_columns_do_not_crash(rows):
    def table(seed, **more):
        random = np.random.default_rng(seed)
        return people(seed, rows).with_columns(
            huge=random.choice([1e308, -1e308, np.inf, 0.0], rows),
            text=pl.Series([f"<b>{one}" for one in random.random(rows)]),
            flag=random.random(rows) < 0.05 + 0.9 * seed,
            blank=None,
            **{"^.*$": pl.lit(seed)},
            **more,
        )

    found = raised(table(0, gone=pl.lit("a")), table(1, gone=None), target="bought")
    assert (("warning", "drift", "gone") in named(found)) == (rows == 40)


def test_the_command_gates_and_writes_only_what_is_asked(run, tmp_path):
    people(0).write_csv(tmp_path / "a.csv")
    people(1).with_columns(pl.col("height") + 9).write_csv(tmp_path / "b.csv")
    code, out, _ = run("compare", "a.csv", "b.csv", "--json", "--fail-on", "warning")
    assert code == 1 and json.loads(out)["findings"][0]["columns"] == ["height"]
    assert len(list(tmp_path.iterdir())) == 2
    assert run("compare", "a.csv", "b.csv", "--html", "r.html")[0] == 0
    assert "<svg" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert run("compare", "a.csv", "c.csv")[0] == 2


def test_the_census_labels_differ_by_a_full_stop_and_nothing_else_does(public):
    (found,) = raised(public / "adult.data", public / "adult-test.csv")
    assert found.check == "spelling-variants" and "trailing full stop" in found.message


def test_a_fault_that_is_new_in_the_current_table():
    fees = np.random.default_rng(0).normal(60, 8, 1500).round(2)
    broken = np.where(np.arange(500) % 16 == 0, 100, 1) * fees[1000:]
    result = tabwitness.compare(pl.DataFrame({"fee": fees[:1000]}), pl.DataFrame({"fee": broken}))
    assert (result.findings[0].check, result.findings[0].count) == ("mixed-units", 32)
    assert str(result) and result.to_html()
