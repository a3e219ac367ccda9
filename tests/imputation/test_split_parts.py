import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError
from tabwitness.imputation import table as filling


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    units = random.normal(20, 4, 90).round(2)
    cost = np.where(random.random(90) < 0.25, np.nan, 2 * units + random.normal(size=90)).round(2)
    frame = pl.DataFrame({"units": units, "cost": cost, "late": random.integers(2, size=90)})
    return frame.fill_nan(None)


@pytest.fixture
def parts(table, tmp_path):
    table.write_csv(tmp_path / "raw.csv")
    tabwitness.split(tmp_path / "raw.csv", target="late", out=tmp_path / "parts")
    return tmp_path / "parts"


def test_a_folder_is_fitted_once_and_each_part_verifies_and_replays(parts, tmp_path, monkeypatch):
    fitted, fit = [], filling.fit_fillers
    monkeypatch.setattr(filling, "fit_fillers", lambda *a: fitted.extend(a[2]) or fit(*a))
    result = tabwitness.impute(parts, out=tmp_path / "filled")
    assert len(fitted) == 1
    assert list(result.frames) == ["train", "validation", "test"]
    assert result.filled == pl.read_csv(tmp_path / "raw.csv")["cost"].null_count()
    assert result.to_dict()["parts"]["test"]["fitted_on"]["name"] == "train.csv"
    for name in ("train", "test"):
        file = tmp_path / "filled" / f"{name}.csv"
        assert pl.read_csv(file)["cost"].null_count() == 0
        assert tabwitness.verify(file, strict=True).ok
        assert tabwitness.replay(file).ok


def test_each_fold_of_a_result_is_filled_from_its_own_training_part(table):
    split = tabwitness.split(table.to_pandas(), target="late", folds=2)
    result = tabwitness.impute(split, mark=True)
    alone = tabwitness.impute(split.datasets["test_2"], fit_on=split.datasets["train_2"], mark=True)
    assert result.frames["test_2"].equals(alone.frame)
    assert list(result.frames["train_1"]) == list(alone.frame)


def test_a_failure_in_the_last_part_writes_nothing(parts, tmp_path):
    (parts / "test.csv").write_text("other\n1\n")
    with pytest.raises(InputError):
        tabwitness.impute(parts, out=tmp_path / "filled")
    assert not (tmp_path / "filled").exists()


def test_what_would_mix_or_lose_parts_is_refused(parts, tmp_path):
    with pytest.raises(InputError, match="must be a folder"):
        tabwitness.impute(parts, out=tmp_path / "filled.csv")
    with pytest.raises(InputError, match="only an earlier imputation"):
        tabwitness.impute(parts, out=parts)
    with pytest.raises(InputError, match="its own training set"):
        tabwitness.impute(parts, fit_on=parts / "test.csv")
    (parts / "test.csv.passport.json").unlink()
    with pytest.raises(InputError, match="no passport from the split"):
        tabwitness.impute(parts)
    (parts / "test.csv").unlink()
    (parts / "train.csv").unlink()
    with pytest.raises(InputError, match="no train to fit on"):
        tabwitness.impute(parts)


def test_a_folder_that_no_split_wrote_is_one_table(table, tmp_path):
    table[:50].write_csv(tmp_path / "monday.csv")
    table[50:].write_csv(tmp_path / "tuesday.csv")
    result = tabwitness.impute(tmp_path)
    assert (result.frame.height, result.parts) == (90, {})


def test_what_holds_for_every_set_is_said_once(tmp_path):
    random = np.random.default_rng(0)
    price = [f"{value:,}" for value in random.integers(1000, 9000, 200)]
    size = [None if row % 9 == 0 else value for row, value in enumerate(random.normal(size=200))]
    parts = tabwitness.split(pl.DataFrame({"price": price, "size": size}))
    tabwitness.impute(parts, target="none", out=tmp_path / "out")
    result = tabwitness.impute(parts, target="none", out=tmp_path / "out", mark=True)
    (asked,) = [found for found in result.findings if "price" in found.message]
    assert asked.message.startswith("In train, validation and test: ")
    (stale,) = [found for found in result.findings if found.check == "stale-files"]
    assert "train.filled" in stale.message and "test.filled" in stale.message
