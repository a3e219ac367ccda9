"""`Spread` on Spark, kept in checkpoints and in a scratch folder."""

import gc
import socket
from operator import add

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness.scan.spread import LocalSpread

pytestmark = pytest.mark.spark
SCRATCH = "TABWITNESS_SPARK_SCRATCH"


@pytest.fixture
def spread_of(spark):
    from tabwitness.scan.spark.spread import SparkSpread

    return lambda runs: SparkSpread.of(spark, runs)


@pytest.mark.parametrize("in_scratch", [False, True])
def test_items_keep_their_order(spread_of, in_scratch, tmp_path, monkeypatch):
    if in_scratch:
        monkeypatch.setenv(SCRATCH, str(tmp_path))
    runs = [[f"{run}.{step} " for step in range(run % 3)] for run in range(11)]
    words = [word for run in runs for word in run]
    kept = spread_of(runs).kept()
    assert list(kept) == words and kept.first() == words[0]
    assert kept.merged(add) == "".join(words)
    assert list(kept.followed_by(LocalSpread(lambda: "ab"))) == [*words, "a", "b"]
    bucketed = kept.map(lambda word: (int(word[-2]) * 4, word)).bucketed(5)
    assert list(bucketed) == [[word for word in words if word[-2] == step] for step in "01"]
    assert any(tmp_path.iterdir()) == in_scratch
    del kept, bucketed
    gc.collect()
    assert not any(tmp_path.iterdir())


def test_an_item_larger_than_a_message_arrives(spread_of):
    (found,) = spread_of([[17_000_000]]).map(np.arange).gathered()
    assert found.nbytes > 128 * 2**20 and np.array_equal(found, np.arange(17_000_000))


def test_a_service_without_checkpoints_needs_a_scratch_folder(spark, tmp_path, monkeypatch):
    from pyspark.errors import AnalysisException

    def refuse(*args, **keywords):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] It is not supported.")

    frame = spark.range(300, numPartitions=2).selectExpr("id % 2 as y", "randn(0) as x")
    for name in ("localCheckpoint", "checkpoint", "cache", "persist"):
        monkeypatch.setattr(type(frame), name, refuse)
    with pytest.raises(tabwitness.InputError, match=SCRATCH):
        tabwitness.audit(frame)
    monkeypatch.setenv(SCRATCH, (tmp_path / "scratch").as_uri())
    there = tabwitness.split(frame, out=tmp_path / "parts", target="y", validation=0)
    here = tabwitness.split(frame.toArrow(), target="y", validation=0)
    assert pl.read_parquet(there.files["test"]).equals(pl.DataFrame(here.frames["test"]))
    assert np.array_equal(there.rows_of("test"), here.rows_of("test"))
    del there
    gc.collect()
    assert {file.stat().st_size < 1000 for file in tmp_path.glob("scratch/*/*.parquet")} == {True}


def test_a_server_that_is_not_there_is_one_sentence(address, monkeypatch):
    monkeypatch.setattr("tabwitness.scan.spark.session._CONNECT_SECONDS", 1)

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        wrong = f"sc://127.0.0.1:{silent.getsockname()[1]}/;token=hush"
        with pytest.raises(tabwitness.InputError, match="Could not connect to a Spark") as refusal:
            tabwitness.audit("table.parquet", spark=wrong)
    assert "hush" not in str(refusal.value)
