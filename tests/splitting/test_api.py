import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabwitness
from tabwitness.dataset.saving.tables import save_table
from tabwitness.dataset.source import TableSource
from tabwitness.io import source
from tabwitness.scan import sample
from tabwitness.splitting import rows as split_rows
from tabwitness.splitting import running

PARTS = ("train", "validation", "test")


def noise(rows=300, columns=4, seed=0):
    values = np.random.default_rng(seed).normal(50, 10, (columns, rows)).round(4)
    return pl.DataFrame({f"x{at}": one for at, one in enumerate(values)})


def visits(people=40, each=8):
    """Each person has their own measures and their own label."""
    random, who = np.random.default_rng(1), np.tile(np.arange(people), each)
    traits = random.normal(0, 3, (4, people))[:, who] + random.normal(0, 1, (4, len(who)))
    days = np.sort(random.integers(0, 900, len(who)))
    return pl.DataFrame({f"x{at}": one.round(3) for at, one in enumerate(traits)}).with_columns(
        patient=pl.Series([f"P{one}" for one in who]),
        ill=pl.Series(random.permutation(people)[who] % 2),
        seen=pl.Series([date(2020, 1, 1) + timedelta(days=int(day)) for day in days]),
    )


def homes(result):
    home = np.full(result.rows, -1)
    for at, name in enumerate(PARTS):
        home[result.rows_of(name)] = at
    return home


def straddling(result, labels):
    frame = pl.DataFrame({"label": labels, "home": homes(result)}).filter(pl.col("home") >= 0)
    return frame.unique().height - frame["label"].n_unique()


def topics(result):
    return {one.check: one.message for one in result.notices}


@settings(max_examples=6)
@given(
    st.booleans(), st.booleans(), st.sampled_from([None, 2]), st.sampled_from(["csv", "parquet"])
)
def test_the_files_hold_every_row_once_and_unchanged(tmp_path_factory, group, time, folds, ending):
    folder, table = tmp_path_factory.mktemp("split"), visits()
    getattr(table, f"write_{ending}")(folder / f"all.{ending}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "BATCH_CELLS", 1)
        patch.setattr(source, "MIN_BATCH_ROWS", 90)
        result = tabwitness.split(
            folder / f"all.{ending}", out=folder / "parts", group="patient" if group else None,
            time="seen" if time else None, gap="10d" if time else None, folds=folds,
        )  # fmt: skip
    for fold in {part.fold for part in result.parts}:
        pieces = []
        for part in (one for one in result.parts if one.fold == fold):
            assert part.file.name == f"{part.name}.{ending}"
            read = (
                pl.read_parquet(part.file)
                if ending == "parquet"
                else pl.read_csv(part.file, try_parse_dates=True)
            )
            if part.role == "left_out":
                assert dict(read["left_out_because"].value_counts().rows()) == part.reasons
                read = read.drop("left_out_because")
                assert table[read.drop_in_place("source_row") - 1].equals(read)
            assert read.equals(table[result.rows_of(part.name)])
            pieces.append(read)
        assert pl.concat(pieces).sort(pl.all()).equals(table.sort(pl.all()))


def test_the_command_prints_json_records_its_step_and_can_be_run_again(run, tmp_path):
    visits().write_csv(tmp_path / "all.csv")
    code, out, _ = run(
        "split",
        "all.csv",
        "--out",
        "a/b",
        "--group",
        "patient",
        "--seed",
        3,
        "--json",
        "--html",
        "r.html",
    )
    assert code == 0
    assert [part["name"] for part in json.loads(out)["parts"]] == [*PARTS]
    assert "design effect" in (tmp_path / "r.html").read_text()
    step = TableSource.of(tmp_path / "a/b/test.csv", None).passport.table.lineage[-1]
    assert (step.command, step.part, step.seed) == ("split", "test", 3)
    again = tabwitness.split("all.csv", out="c", **step.options)
    assert again.files["test"].read_bytes() == (tmp_path / "a/b/test.csv").read_bytes()
    assert tabwitness.verify(again.files["test"]).ok


def test_1000_test_rows_resolve_1_9_points_and_a_clean_table_is_quiet():
    result = tabwitness.split(noise(5000), test=0.2)
    assert "±1.9 points" in str(result)
    assert not result.notices


@pytest.mark.parametrize("kind", ["exact", "id", "cell", "noise"])
@pytest.mark.parametrize("sampled", [20_000, 700])
def test_copies_stay_together_also_beyond_the_sample(kind, sampled, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", sampled)
    table = noise(1500, 7)
    copies = table[:300]
    if kind == "cell":
        copies = copies.with_columns(x2=noise(300, seed=1)["x0"])
    if kind == "noise":
        copies += (noise(300, 7, seed=1) - 50) / 1000
    table = pl.concat([table, copies])
    result = tabwitness.split(table.with_row_index("id") if kind == "id" else table)
    assert result.method.copies == 300
    assert straddling(result, np.arange(1800) % 1500) == 0


def test_rows_that_agree_by_chance_are_not_tied():
    coins = np.random.default_rng(0).integers(0, 2, (1000, 3))
    result = tabwitness.split(pl.DataFrame(coins))
    assert [part.rows for part in result.parts] == [700, 150, 150]


@pytest.mark.parametrize("target", [None, "ill"])
def test_an_entity_is_respected_unless_ignored(target):
    table = visits().drop("seen")
    result = tabwitness.split(table, target=target)
    assert straddling(result, table["patient"]) == 0
    assert 'ignore="entity"' in topics(result)["entity"]
    assert straddling(tabwitness.split(table, target=target, ignore=["entity"]), table["patient"])


def test_beside_time_an_entity_costs_rows_only_once_it_is_proven():
    table = visits()
    asked = tabwitness.split(table, time="seen")
    assert (homes(asked) >= 0).all()
    assert "group=" in topics(asked)["entity"]
    assert straddling(tabwitness.split(table, time="seen", target="ill"), table["patient"]) == 0


def test_an_inferred_time_gives_a_notice_and_a_declared_one_is_used(tmp_path):
    path = tmp_path / "all.csv"
    noise().with_columns(seen=visits()["seen"][:300]).write_csv(path)
    result = tabwitness.split(path)
    assert 'time="seen"' in topics(result)["time"]
    assert (np.diff(homes(result)) < 0).any()
    tabwitness.declare(path, time="seen")
    assert (np.diff(homes(tabwitness.split(path))) >= 0).all()
    assert np.array_equal(homes(tabwitness.split(path, ignore=["time"])), homes(result))


@pytest.mark.parametrize("spellings", [("van {}", " VAN {}"), ("{}", "{}")])
def test_a_group_is_one_however_it_is_typed(write, spellings):
    names = [spellings[row % 2].format(row // 10) for row in range(590)] + ["spare"] * 10
    path = write(noise(600).with_columns(van=pl.Series(names)).write_csv())
    assert straddling(tabwitness.split(path, group="van"), np.arange(600) // 10) == 0


def test_a_class_that_some_part_lacks_is_named():
    table = noise().with_columns(kind=pl.Series(["rare", None] + ["usual"] * 298))
    result = tabwitness.split(table, target="kind")
    assert '"rare" has 1 row, and none in validation and test' in topics(result)["rare-class"]
    assert sum(part.rows for part in result.parts) == 300


def test_a_quantity_is_stratified_by_its_size():
    table = noise(1000)
    tested = table["x0"].rank()[tabwitness.split(table, target="x0", test=0.2).rows_of("test")]
    assert np.bincount(((tested - 1) // 100).cast(int)).tolist() == [20] * 10


def test_nothing_stale_stays_unnoticed_and_nothing_is_deleted(write, tmp_path):
    path, out = write(noise(60).write_csv()), tmp_path / "parts"
    tabwitness.split(path, out=out)
    tabwitness.split(out / "train.csv", out=out / "inner", folds=2)
    other = write(noise(60, seed=1).write_csv(), "other.csv")
    before = {one: one.read_bytes() for one in out.glob("*.*")}
    for table, options, why in [
        (path, {"validation": 0}, r"validation\.csv from an earlier split"),
        (path, {"folds": 2}, "from an earlier split"),
        (other, {}, "split from another table"),
        (out / "train.csv", {}, "never overwritten"),
    ]:
        with pytest.raises(tabwitness.InputError, match=why):
            tabwitness.split(table, out=out, **options)
    assert before == {one: one.read_bytes() for one in out.glob("*.*")}
    inputs = [TableSource.of(out / "train.csv", None)]
    save_table(noise(5), out / "filled.csv", inputs=inputs, command="fill", options={})
    assert "stale" not in topics(tabwitness.split(path, out=out))
    assert "filled.csv" in topics(tabwitness.split(path, out=out, seed=1))["stale"]
    (out / "test.csv").write_text("my,own\n1,2\n")
    with pytest.raises(tabwitness.InputError, match="was changed"):
        tabwitness.split(path, out=out)
    (out / "test.csv.passport.json").unlink()
    with pytest.raises(tabwitness.InputError, match="not written by a split"):
        tabwitness.split(path, out=out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--test", "20"], "such as 0.2"),
        (["--folds", "1"], "at least 2, not 1"),
        (["--folds", "3", "--test", "0.2"], "cannot be used with --test"),
        (["--gap", "2d", "--ignore", "time"], "--gap cannot be used"),
        (["--time", "seen", "--gap", "2"], "with its unit"),
        (["--time", "patient"], "neither dates nor numbers"),
        (["--group", "ill"], "2 groups, which cannot fill 3 sets"),
        (["--target", "Ill"], 'Did you mean "ill"'),
        (["--ignore", "patient"], "not a role to ignore"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_made(run, tmp_path, options, message):
    visits().write_csv(tmp_path / "all.csv")
    code, _, said = run("split", "all.csv", "--out", "parts", *options)
    assert (code, (tmp_path / "parts").exists()) == (2, False)
    assert message in said


def test_a_split_that_fails_its_own_check_is_not_written(run, tmp_path, monkeypatch):
    visits().write_csv(tmp_path / "all.csv")
    monkeypatch.setattr(running, "assign", lambda ties, _: [np.arange(ties.rows) % 3])
    code, _, said = run("split", "all.csv", "--out", "parts", "--group", "patient")
    assert (code, (tmp_path / "parts").exists()) == (3, False)
    assert "its own check of groups" in said


@pytest.mark.slow
def test_raw_air_quality_splits_by_date_and_reads_back_alike(public, tmp_path):
    raw = public / "AirQualityUCI.csv"
    files = tabwitness.split(raw, out=tmp_path, time="Date").files
    whole, *parts = (tabwitness.audit(one).to_dict()["table"] for one in (raw, *files.values()))
    assert sum(part["rows"] for part in parts) == whole["rows"] == 9357
    for at, column in enumerate(whole["columns"]):
        own = [part["columns"][at] for part in parts]
        assert {(one["name"], one["type"]) for one in own} == {(column["name"], column["type"])}
        assert sum(one["missing"] for one in own) == column["missing"]
    train, validation, test = (
        pl.read_csv(one, infer_schema=False)["Date"] for one in files.values()
    )
    assert train.max() < validation.min() <= validation.max() < test.min()


def test_the_table_is_read_once_for_all_the_parts(tmp_path, monkeypatch):
    readings, rows_for = [], split_rows.rows_for
    monkeypatch.setattr(
        split_rows, "rows_for", lambda *given, **how: readings.append(1) or rows_for(*given, **how)
    )
    files = tabwitness.split(noise(60), out=tmp_path, folds=2).files
    assert (len(readings), len(files), len([*tmp_path.iterdir()])) == (1, 4, 8)


def test_a_frame_with_durations_is_saved_as_parquet(tmp_path):
    table = noise(40).with_columns(took=pl.duration(seconds=pl.int_range(40)))
    result = tabwitness.split(table, out=tmp_path)
    assert pl.read_parquet(result.files["test"]).equals(table[result.rows_of("test")])
