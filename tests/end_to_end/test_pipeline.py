"""From a raw file to training files, and back along the lineage."""

import shutil

import numpy as np
import polars as pl
import pytest
from problems import autoregressive, hours

import tabwitness


@pytest.fixture
def raw(tmp_path):
    random = np.random.default_rng(0)
    a, b = (20 + 3 * autoregressive(random, 300, 0.9, 2)).round(2).T
    table = pl.DataFrame(
        {"at": hours(300), "a": np.where(random.random(300) < 0.1, -999, a), "b": b}
    )
    table.write_csv(tmp_path / "raw.csv", separator=";", decimal_comma=True)
    return tmp_path / "raw.csv"


def failures(path):
    return [one.detail for one in tabwitness.verify(path).comparisons if not one.same]


def prepare(run, raw, time):
    for command in (
        ["clean", raw, "--out", "clean.csv"],
        ["split", "clean.csv", "--out", "parts", "--time", time],
        ["impute", "parts/test.csv", "--fit-on", "parts/train.csv", "--out", "test.csv",
         "--target", "none"],
        ["verify", "test.csv"],
        ["replay", "test.csv"],
    ):  # fmt: skip
        code, out, err = run(*command)
        assert code == 0, (command, out, err)
    return out


def test_the_right_order_verifies_and_replays(run, raw, tmp_path):
    assert "4 steps" in prepare(run, raw, "at")
    assert pl.read_csv(tmp_path / "test.csv")["a"].null_count() == 0
    shutil.rmtree(tmp_path / "parts")
    assert tabwitness.replay(tmp_path / "test.csv").ok


def test_fitting_before_the_split_fails(raw, tmp_path):
    tabwitness.impute(raw, out=tmp_path / "filled.csv")
    assert not failures(tmp_path / "filled.csv")
    tabwitness.split(tmp_path / "filled.csv", out=tmp_path / "parts")
    assert "fitted before the split" in failures(tmp_path / "parts" / "train.csv")[0]


def test_fitting_on_held_out_rows_fails(raw, tmp_path):
    tabwitness.split(raw, out=tmp_path / "parts", test=0.4)
    tabwitness.impute(tmp_path / "parts" / "test.csv", out=tmp_path / "own.csv", target="none")
    assert "fitted on the test set" in failures(tmp_path / "own.csv")[0]
    tabwitness.impute(
        tmp_path / "parts" / "train.csv", fit_on=raw, target="none", out=tmp_path / "whole.csv"
    )
    assert "before the split" in failures(tmp_path / "whole.csv")[0]
