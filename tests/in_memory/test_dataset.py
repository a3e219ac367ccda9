import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tabwitness as tw
from tabwitness.scan.local import LocalScan


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    age = random.integers(18, 80, 200)
    return pd.DataFrame({"age": age, "spend": random.gamma(9, 9, 200), "left": age % 2})


@pytest.fixture
def file(frame, tmp_path):
    frame.to_csv(tmp_path / "raw.csv", index=False)
    return tmp_path / "raw.csv"


def test_it_is_scanned_again_only_for_new_roles(frame, monkeypatch):
    data, scans, survey = tw.load(frame).declare(target="left"), [], LocalScan.run_survey
    monkeypatch.setattr(LocalScan, "run_survey", lambda scan: scans.append(1) or survey(scan))
    tw.audit(data, target="left")
    assert len(tw.clean(data).frame) == len(tw.impute(data).frame) == 200
    tw.split(data)
    tw.compare(data, data)
    assert not scans
    for _ in range(2):
        tw.correlate(data, "age", "spend", group="age")
    assert len(scans) == 1


def test_declare_returns_a_new_dataset_and_writes_nothing(file):
    data = tw.load(file)
    declared = data.declare("age", missing=18, unit="years")
    assert isinstance(declared, tw.Dataset)
    assert "age" not in data.passport.fields_by_name()
    assert tw.clean(declared).frame["age"].null_count() == (data.frame["age"] == 18).sum() > 0
    assert [path.name for path in file.parent.iterdir()] == ["raw.csv"]
    assert repr(declared).startswith("Dataset raw.csv: 200 rows, 3 columns\n  age    integer")
    assert "in years" in repr(declared)
    assert "known after the moment of prediction" in repr(data.declare("age", known_at="after"))


@pytest.mark.parametrize(
    ("columns", "facts"),
    [(["agee"], {"unit": "y"}), (["age"], {"min": 5, "max": 1}), ([], {"target": "lef"}),
     ([], {"dismiss": "outliers", "reason": "seen"}), (["age"], {"type": "date"}), ([], {})],
)  # fmt: skip
def test_it_refuses_what_declare_refuses(file, columns, facts):
    with pytest.raises(tw.InputError) as for_the_file:
        tw.declare(file, *columns, **facts)
    with pytest.raises(tw.InputError) as in_memory:
        tw.load(file).declare(*columns, **facts)
    assert str(in_memory.value) == str(for_the_file.value)


def test_a_mistyped_fact_names_the_nearest(frame):
    with pytest.raises(TypeError, match="missing"):
        tw.load(frame).declare("age", mising=1)


@pytest.mark.parametrize("loaded", [False, True])
def test_a_suggested_command_runs(frame, loaded):
    frame.loc[::9, "age"] = -999
    names = {"tabwitness": tw, "table": frame} | ({"data": tw.load(frame)} if loaded else {})
    exec(tw.audit(names.get("data", frame)).findings[0].command, names)
    assert names["data"].passport.fields_by_name()["age"].declared_missing == ["-999"]


def test_it_can_go_to_another_process(frame):
    copy = pickle.loads(pickle.dumps(tw.load(frame, target="left")))
    assert (copy.passport.target, len(tw.clean(copy).frame)) == ("left", 200)


def test_it_saves_with_its_passport(frame, tmp_path):
    saved = tw.load(frame, target="left").declare("age", unit="years").save(tmp_path / "a.parquet")
    again = tw.load(saved)
    assert again.frame.equals(pl.from_pandas(frame))
    assert (again.passport.target, again.passport.fields_by_name()["age"].unit) == ("left", "years")
    assert tw.verify(saved).ok


def test_its_declarations_can_go_to_the_files_passport_but_replace_no_others(file):
    data = tw.load(file).declare("age", unit="years")
    tw.passport(data)
    tw.declare(file, "spend", unit="EUR")
    with pytest.raises(tw.InputError, match="not overwritten"):
        tw.passport(data)
    fields = tw.load(file).passport.fields_by_name()
    assert (fields["age"].unit, fields["spend"].unit) == ("years", "EUR")


def test_a_step_from_a_loaded_file_replays(file, tmp_path):
    file.write_text(file.read_text().replace(",", "|"))
    tw.clean(tw.load(file, separator="|").declare("age", missing=18), out=tmp_path / "clean.csv")
    assert tw.replay(tmp_path / "clean.csv").ok


def test_it_never_answers_for_rows_that_have_changed(frame, file):
    of_frame, of_file = tw.load(frame), tw.load(file)
    frame.loc[:, "age"] = 0
    assert of_frame.frame["age"].min() == 18
    file.write_text("a\n1\n")
    with pytest.raises(tw.InputError, match="Load it again"):
        tw.audit(of_file)


def test_every_check_of_an_experiment_can_be_dismissed():
    from tabwitness.checks.catalog import BY_NAME
    from tabwitness.experiments.checks import CHECKS
    from tabwitness.in_memory.declaring import EXPERIMENT_CHECKS

    assert {check.name for check in CHECKS} - set(BY_NAME) == set(EXPERIMENT_CHECKS)
