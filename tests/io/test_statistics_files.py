import json

import numpy as np
import polars as pl
import pyreadstat
import pytest

import tabwitness
from tabwitness.errors import InputError
from tabwitness.io import readstat

HOURS = np.random.default_rng(0).integers(20, 60, 200).tolist()


def codes(audit):
    return {f.message.split()[1]: str(f.level) for f in audit.findings if f.check == "missing-code"}


def field_in(path, at=0):
    passport = json.loads(path.with_name(f"{path.name}.passport.json").read_text())
    return passport["resources"][0]["schema"]["fields"][at]


def test_spss_missing_values_and_ranges_are_obeyed_and_recorded(tmp_path):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(
        pl.DataFrame({"hours": [*HOURS, 61, 62, 62, 19], "region": ["n", "s", "X", "e"] * 51}),
        path,
        column_labels={"hours": "Hours worked"},
        variable_value_labels={"hours": {61: "Varies", 20: "Half time"}},
        missing_ranges={"hours": [{"lo": 61, "hi": 70}, 19], "region": ["X"]},
    )
    hours, region = tabwitness.audit(path).table.columns
    assert (hours.mean, hours.missing, region.missing) == (pytest.approx(np.mean(HOURS)), 4, 51)
    for _ in range(2):
        tabwitness.passport(path)
        field = field_in(path)
        assert field["missingValues"] == ["", "19", {"value": "61", "label": "Varies"}, "62"]
    assert field["tabwitness:meaning"] == "Hours worked"
    assert {"value": "20", "label": "Half time"} in field["tabwitness:valueLabels"]
    out = tmp_path / "clean.parquet"
    tabwitness.clean(path, out=out)
    assert pl.read_parquet(out)["hours"].to_list() == HOURS + [None] * 4
    assert field_in(out)["tabwitness:valueLabels"] == field["tabwitness:valueLabels"]
    assert tabwitness.replay(out).ok


def test_the_parts_of_a_folder_keep_their_codes(tmp_path):
    for wave, code in enumerate([61, 62]):
        frame, path = pl.DataFrame({"hours": [*HOURS, code]}), tmp_path / f"wave{wave}.sav"
        pyreadstat.write_sav(frame, path, missing_ranges={"hours": [{"lo": 61, "hi": 70}]})
    (hours,) = tabwitness.audit(tmp_path).table.columns
    assert (hours.missing, hours.mean) == (2, pytest.approx(np.mean(HOURS)))


def test_a_missing_range_of_measurements_is_emptied(tmp_path):
    path, values = tmp_path / "t.sav", np.arange(-150, 150) + 0.5
    ranges = {"x": [{"lo": float("-inf"), "hi": 0}]}
    pyreadstat.write_sav(pl.DataFrame({"x": values}), path, missing_ranges=ranges)
    (column,) = tabwitness.audit(path).table.columns
    assert (column.missing, column.min) == (150, 0.5)


def test_statas_extended_missing_values_keep_their_reasons(tmp_path, monkeypatch):
    pd = pytest.importorskip("pandas")
    monkeypatch.setattr(readstat, "_PIECE_CELLS", 30)
    path = tmp_path / "survey.dta"
    pyreadstat.write_dta(
        pd.DataFrame({"hours": [*["a"] * 60, *HOURS, "b"], "id": range(261)}),
        path,
        missing_user_values={"hours": ["a", "b"]},
        variable_value_labels={"hours": {"a": "Refused"}},
    )
    audit = tabwitness.audit(path)
    assert codes(audit) == {'".a"': "note", '".b"': "note"}
    hours = audit.table.columns[0]
    assert (hours.type, hours.mean) == ("integer", pytest.approx(np.mean(HOURS)))
    tabwitness.passport(path)
    assert field_in(path)["missingValues"] == ["", {"value": ".a", "label": "Refused"}, ".b"]
    tabwitness.clean(path, out=tmp_path / "clean.parquet")
    written = pl.read_parquet(tmp_path / "clean.parquet")["hours"]
    assert written.to_list() == [*[None] * 60, *HOURS, None]


@pytest.mark.parametrize(
    ("value", "label", "level"),
    [(-999, "Refused", "error"), (-999, "On call", "question"), (60, "Don't know", "warning")],
)
def test_a_label_weighs_on_an_undeclared_code(tmp_path, value, label, level):
    frame, labels = pl.DataFrame({"hours": HOURS + [value] * 5}), {"hours": {value: label}}
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_value_labels=labels)
    assert codes(tabwitness.audit(tmp_path / "t.dta")) == {str(value): level}


@pytest.mark.parametrize("writer", ["write_dta", "write_sav", "write_por", "write_xport"])
def test_every_row_is_read_in_pieces(tmp_path, monkeypatch, writer):
    monkeypatch.setattr(readstat, "_PIECE_CELLS", 25)
    getattr(pyreadstat, writer)(pl.DataFrame({"X": HOURS}), tmp_path / "t")
    table = tabwitness.audit(tmp_path / "t").table
    assert (table.rows, table.columns[0].mean) == (200, pytest.approx(np.mean(HOURS)))


@pytest.mark.parametrize("writer", ["write_dta", "write_sav", "write_xport"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, write, writer):
    getattr(pyreadstat, writer)(pl.DataFrame({"x": HOURS}), tmp_path / "t")
    with pytest.raises(InputError, match="download it again"):
        tabwitness.audit(write((tmp_path / "t").read_bytes()[:-333]))
