"""Tables that Spark's own writer puts at an address. `file:` stands in for the others."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import tabwitness as tw
from tabwitness.passports.files import load_passport, sha256_of

pytestmark = pytest.mark.spark


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "a.b c": np.where(np.arange(300) % 25, random.normal(50, 5, 300).round(2), -999),
            "small": random.integers(0, 255, 300, np.uint8),
            "kind": pl.Series(random.choice(["x", "y"], 300)).cast(pl.Categorical),
            "at": [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(300)],
        }
    )
    table.write_parquet("table.parquet")
    return table


def test_clean(spark, table, tmp_path):
    out = tmp_path / "store" / "clean.parquet"
    result = tw.clean("table.parquet", out=out.as_uri(), spark=spark)
    assert result.to_dict()["out"] == out.as_uri()
    here = tw.clean("table.parquet").frame
    assert here["a.b c"].null_count() == 12
    assert result.frame.toArrow().to_pylist() == here.to_dicts()
    (passport,) = tmp_path.glob("*.passport.json")
    described = load_passport(passport).table
    assert (described.hash, described.observed.rows) == (f"sha256:{sha256_of(out)}", 300)
    assert [step.command for step in described.lineage] == ["clean"]
    assert tw.verify(out, passport=passport).ok
    assert result.dataset.passport.lineage == described.lineage
    with pytest.raises(tw.InputError, match="remote files are never replaced"):
        tw.clean("table.parquet", out=out.as_uri(), spark=spark)


def test_split_keeps_the_order_of_the_rows(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = spark.range(500, numPartitions=3).selectExpr("id as week", "randn(0) as x")
    result = tw.split(frame, out=(tmp_path / "parts").as_uri(), time="week", validation=0, gap=5)
    weeks = {
        name: pl.read_parquet(tmp_path / f"parts/{name}.parquet/*.parquet")["week"].to_list()
        for name in result.files
    }
    assert weeks == {
        "train": [*range(420)],
        "test": [*range(425, 500)],
        "left_out": [*range(420, 425)],
    }
    assert f"Saved in {(tmp_path / 'parts').as_uri()}" in "".join(str(result).split("\n"))


@pytest.mark.parametrize(
    ("out", "said"),
    [
        ("nowhere://place/clean.parquet", "Spark cannot write to nowhere://place"),
        ("nowhere://ana:hush@place/clean.parquet", "has a password"),
        ("nowhere://place/clean.csv", r"must end with \.parquet"),
    ],
)
def test_a_bad_address_is_one_sentence(spark, table, out, said):
    with pytest.raises(tw.InputError, match=said) as refusal:
        tw.clean("table.parquet", out=out, spark=spark)
    assert "hush" not in str(refusal.value) and "\n" not in str(refusal.value)
