"""From a raw frame to calibrated scores, with no file."""

import os
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import tabwitness as tw

FEATURES = ["age", "income"]
_watching = []


def _note_writes(event, arguments):
    opened = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if _watching and (opened or event in ("os.mkdir", "tempfile.mkstemp")):
        path = str(arguments[0])
        if "__pycache__" not in path and not path.startswith(("/dev/", "/proc/")):
            _watching[0].append(path)


sys.addaudithook(_note_writes)


@contextmanager
def writes():
    _watching.append([])
    try:
        yield _watching[0]
    finally:
        _watching.clear()


def customers(rows=600):
    random = np.random.default_rng(0)
    age = random.integers(18, 80, rows)
    income = (age * 40 + random.normal(0, 300, rows)).round(2)
    left = (random.random(rows) < 1 / (1 + np.exp((age - 45) / 8))).astype(int)
    age[::25], income[3::20] = -999, np.nan
    return pd.DataFrame({"age": age, "income": income, "left": left}, random.permutation(rows) + 7)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
def test_the_whole_workflow_writes_no_file(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # a first import would write some
    monkeypatch.chdir(tmp_path)
    raw = kind(customers())
    with writes() as written:
        data = tw.load(raw).declare("age", missing=-999, unit="years")
        assert not tw.audit(data, target="left").crashed
        cleaned = tw.clean(data)
        parts = tw.split(cleaned.dataset, target="left")
        filled = {
            name: tw.impute(part, fit_on=parts.datasets["train"])
            for name, part in parts.datasets.items()
        }
        train, validation, test = (filled[name].frame for name in ("train", "validation", "test"))
        model = LogisticRegression(max_iter=500).fit(train[FEATURES], train["left"])
        scores = model.predict_proba(test[FEATURES])[:, 1]
        judged = tw.evaluate(truth=test["left"], score=scores)
        calibrated = tw.calibrate(
            truth=validation["left"],
            score=model.predict_proba(validation[FEATURES])[:, 1],
            apply_to=scores,
        )
    assert written == []
    assert list(tmp_path.iterdir()) == []
    assert {type(frame) for frame in (cleaned.frame, train, test)} == {type(raw)}
    assert len(train) + len(validation) + len(test) == len(raw)
    assert 18 <= min(test["age"]) <= max(test["age"]) < 80
    assert judged.metrics["roc_auc"].value > 0.8
    assert len(calibrated.frame["calibrated"]) == len(test)
    passport = filled["test"].dataset.passport
    assert [step.command for step in passport.lineage] == ["clean", "split", "split", "impute"]
    assert (passport.target, passport.fields_by_name()["age"].unit) == ("left", "years")


def test_the_watch_on_writing_sees_a_file(tmp_path):
    with writes() as written:
        tw.clean(customers(), out=tmp_path / "clean.csv")
    assert written


def test_parts_keep_the_protections_that_files_have():
    parts = tw.split(customers(), target="left")
    train = tw.impute(parts.datasets["train"]).dataset
    scores = np.linspace(0, 1, train.rows)
    judged = tw.evaluate(train, truth="left", score=scores)
    assert "training-rows" in {finding.check for finding in judged.findings}
    assert tw.verify(train).ok
    leaky = tw.verify(tw.impute(parts.datasets["test"]).dataset)
    assert not leaky.ok
    assert "fitted on the test set" in leaky.comparisons[-1].detail
    with pytest.raises(tw.InputError, match="No target is named"):
        tw.impute(tw.split(customers()).datasets["train"])


def test_filling_before_the_split_fails_verify():
    data = tw.load(customers(), target="left")
    assert not tw.verify(tw.split(tw.impute(data).dataset).datasets["test"]).ok
    assert not tw.verify(tw.impute(tw.split(data).datasets["test"], fit_on=data).dataset).ok


def test_a_split_by_time_makes_its_parts_a_forecast():
    frame = customers().assign(day=pd.date_range("2020-01-01", periods=600))
    passport = tw.split(frame, time="day", target="left").datasets["test"].passport
    assert (passport.task, passport.time) == ("forecast", "day")


def test_a_table_that_is_saved_later_tells_where_it_came_from(tmp_path):
    customers().to_csv(raw := tmp_path / "raw.csv", index=False)
    raw.chmod(0o600)
    train = tw.split(tw.clean(raw).dataset, target="left").datasets["train"]
    with pytest.raises(tw.InputError, match="never overwritten"):
        train.save(raw)
    saved = train.save(tmp_path / "train.csv")
    assert saved.stat().st_mode & 0o077 == 0
    steps = tw.load(saved).passport.lineage
    assert [(step.command, step.output.path) for step in steps] == [
        ("clean", None), ("split", None), ("save", "train.csv"),
    ]  # fmt: skip
    assert steps[0].inputs[0].path == "raw.csv"
    verified = tw.verify(saved)
    assert verified.ok
    assert not verified.complete
    with pytest.raises(tw.InputError, match="in memory"):
        tw.replay(saved)
    judged = tw.evaluate(saved, truth="left", score=np.linspace(0, 1, train.rows))
    assert "training-rows" in {finding.check for finding in judged.findings}
    raw.write_text(raw.read_text() + "30,1.0,0\n")
    assert not tw.verify(saved).ok


def test_a_result_with_one_table_stands_for_its_dataset():
    table = pd.DataFrame({"x": [*range(20, 39)] * 3 + [-999, -999, -999], "y": [0, 1] * 30})
    cleaned = tw.clean(table, target="y")
    assert tw.impute(cleaned).filled == 3
    parts = tw.split(cleaned)
    assert [step.command for step in parts.datasets["test"].passport.lineage] == ["clean", "split"]
    with pytest.raises(tw.InputError, match="several tables"):
        tw.audit(parts)
    with pytest.raises(tw.InputError, match="replay only rebuilds files"):
        tw.replay(cleaned)
