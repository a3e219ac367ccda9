import hashlib

import frictionless
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from odd_tables import odd_tables
from polars.testing import assert_frame_equal

import tabwitness
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.rows import rows_for
from tabwitness.dataset.saving import tables
from tabwitness.dataset.saving.tables import save_table
from tabwitness.dataset.source import TableSource
from tabwitness.io.text import file as text_file
from tabwitness.io.writing import EXTENSIONS
from tabwitness.scan import local

TABLE = pl.DataFrame({"id": [1, 2], "mass": [1.5, None]})


@pytest.fixture
def source(write):
    return write("id;mass\n1;1,5\n2;-9\n3;2,5\n")


def save(source, out, frames=TABLE, **options):
    inputs = [TableSource.of(source, None)]
    path = save_table(frames, out, inputs=inputs, command="pick", options=options, seed=7)
    return TableSource.of(path, None).passport.table


def digest(path):
    return "sha256:" + hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_the_step_is_recorded_and_the_table_verifies(source, tmp_path, extension):
    out = tmp_path / f"out{extension}"
    (step,) = save(source, out, most=2, unset=None).lineage
    assert (step.command, step.options, step.seed) == ("pick", {"most": 2}, 7)
    assert [(one.path, one.hash, one.rows) for one in (*step.inputs, step.output)] == [
        ("table.csv", digest(source), 3),
        (out.name, digest(out), 2),
    ]
    assert tabwitness.verify(out).ok


def test_lineage_grows_and_its_paths_still_lead_to_the_files(source, tmp_path):
    (tmp_path / "below").mkdir()
    save(source, tmp_path / "one.csv")
    for _ in range(2):
        steps = save(tmp_path / "one.csv", tmp_path / "below" / "two.csv").lineage
    assert [step.inputs[0].path for step in steps] == ["../table.csv", "../one.csv"]
    tabwitness.passport(tmp_path / "below" / "two.csv")
    assert TableSource.of(tmp_path / "below" / "two.csv", None).passport.table.lineage == steps
    assert frictionless.validate(tmp_path / "below" / "two.csv.passport.json", type="package").valid


def test_declarations_pass_on_and_survive_but_the_spelling_does_not(source, tmp_path):
    out = tmp_path / "out.csv"
    tabwitness.declare(source, "mass", unit="kg", missing=[-9], decimal=",")
    save(source, out)
    tabwitness.declare(out, "id", meaning="the parcel")
    parcel, mass = save(source, out).table_schema.fields
    assert (parcel.meaning, mass.unit, mass.declared_missing) == ("the parcel", "kg", ["-9"])
    assert tabwitness.audit(out).table.columns[1].mean == 1.5


def test_a_frame_in_and_no_rows_out(tmp_path):
    (step,) = save(TABLE, tmp_path / "out.csv", TABLE[:0]).lineage
    assert (step.inputs[0].hash, step.inputs[0].rows, step.output.rows) == (None, 2, 0)
    assert (tmp_path / "out.csv").read_text() == "id,mass\n"


def test_an_input_is_never_overwritten(source, tmp_path):
    before = source.read_bytes()
    (tmp_path / "link.csv").symlink_to(source)
    for out in (source, tmp_path / "link.csv"):
        with pytest.raises(tabwitness.InputError, match="never overwritten"):
            save(source, out)
    assert source.read_bytes() == before


def test_tables_and_passports_are_those_of_full_scans_that_keep_nothing(tmp_path, monkeypatch):
    random, path = np.random.default_rng(0), tmp_path / "visits.csv"
    pl.DataFrame(
        {
            "day": np.datetime64("2020-01-01") + np.arange(900),
            "mass": np.where(np.arange(900) % 9, random.normal(70, 5, 900).round(1), -999),
            "ward": random.choice(["North", "north ", "South"], 900),
        }
    ).write_csv(path, date_format="%d/%m/%Y")
    monkeypatch.setattr(text_file, "BLOCK_CHARS", 5000)

    def written(folder):
        tabwitness.split(path, out=folder)
        tabwitness.clean(path, out=folder / "clean.csv")
        return {file.name: file.read_text() for file in folder.iterdir()}

    monkeypatch.setattr(tables, "_SMALL_CELLS", 1000)  # train is large, and the others are not
    quick = written(tmp_path / "quick")
    assert len(quick) == 8
    assert "-999" in quick["test.csv"]
    assert "-999" not in quick["clean.csv"]
    monkeypatch.setattr(tables, "_SMALL_CELLS", 0)
    monkeypatch.setattr(tables, "_examined", lambda table, like: load_dataset(table, {}))
    monkeypatch.setattr(local, "KEEP_BYTES", 0)
    assert written(tmp_path / "full") == quick


@settings(max_examples=25)
@given(st.data(), st.sampled_from([".csv", ".parquet", ".jsonl", ".xlsx"]))
def test_columns_that_stay_untyped_are_written_alike(tmp_path_factory, data, extension):
    drawn = data.draw(odd_tables(tmp_path_factory, "measure", "hour"))
    try:
        dataset = load_dataset(TableSource.of(drawn.table, None), {})
    except tabwitness.InputError:
        return
    out = drawn.folder / f"out{extension}"
    (typed,), (untyped,) = (rows_for(dataset, out, computed=names) for names in (None, ()))
    assert_frame_equal(untyped.frame(), typed.frame())
    assert untyped.changes() == typed.changes()
