"""What is particular to Spark: its types, its folders, its errors, and what reaches the driver."""

import json
import os
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError

pytestmark = pytest.mark.spark


def small(rows=300):
    random = np.random.default_rng(0)
    values = random.normal(50, 5, rows).round(2)
    values[::25] = -999
    return pl.DataFrame({"x": values, "y": random.normal(size=rows)})


def test_the_work_runs_in_two_other_processes(spark, address):
    if address:
        pytest.skip("the server is one process")
    from tabwitness.scan.spark.spread import SparkSpread

    parents = SparkSpread.of(spark, [[0]] * 40).map(lambda _: os.getppid()).gathered()
    assert len(set(parents)) == 2 and os.getpid() not in parents


def test_odd_names_and_types_and_a_partition_of_nulls(spark):
    schema = (
        "a int, b timestamp, c timestamp_ntz, d date, e decimal(9,2), f array<int>, "
        "g map<string,int>, h boolean, i float, j binary"
    )
    moment = datetime(2024, 3, 1, 12, tzinfo=UTC)
    full = (
        7,
        moment,
        moment.replace(tzinfo=None),
        date(2024, 3, 1),
        Decimal("1.25"),
        [1],
        {"k": 1},
    )
    rows = [(None,) * 10] * 4 + [(*full, True, 0.5, b"x")] * 3
    frame = spark.createDataFrame(rows, schema).repartitionByRange(9, "a")
    result = tabwitness.audit(frame.toDF("a.b", "a.b", "^x$", "`", *"efghij")).to_dict()
    columns = result["table"]["columns"]
    assert [one["name"] for one in columns[:4]] == ["a.b", "a.b_2", "^x$", "`"]
    types = ["integer", "datetime", "datetime", "date", "number", "array"]
    assert [one["type"] for one in columns[:6]] == types
    assert {one["missing"] for one in columns} == {4}
    assert columns[1]["min"].startswith("2024-03-01T12:00")
    assert "crashed" not in {one["outcome"] for one in result["checks"]}


def test_a_frame_is_computed_once_and_its_order_is_not_judged(spark, tmp_path):
    from pyspark.sql import functions

    fresh = functions.udf(lambda: int.from_bytes(os.urandom(6)), "long").asNondeterministic()
    frame = spark.range(2000, numPartitions=2).select(
        fresh().alias("token"), (functions.rand(0) + functions.spark_partition_id()).alias("level")
    )
    result = tabwitness.audit(frame)
    assert {one.check: one.outcome for one in result.checks}["drift"] == "not-applicable"
    files = tabwitness.split(frame, out=tmp_path, folds=2).files
    tokens = {name: set(pl.read_parquet(path)["token"]) for name, path in files.items()}
    assert tokens["train_1"] == tokens["test_2"] and not tokens["train_1"] & tokens["test_1"]


@pytest.mark.usefixtures("classic")
def test_the_driver_gets_no_more_from_ten_times_the_rows(spark, monkeypatch, tmp_path):
    kind, received = type(spark.range(1)), []
    collect = kind.collect

    def watched(frame):
        received[-1] += len(pickle.dumps(found := collect(frame)))
        return found

    monkeypatch.setattr(kind, "collect", watched)
    monkeypatch.setattr(kind, "toLocalIterator", None)
    for rows in (200_000, 2_000_000):
        received.append(0)
        frame = spark.range(rows, numPartitions=2)
        # Nearly every row is a copy, and every customer has two.
        frame = frame.selectExpr("hash(id) % 9 as a", "id % 5 as b", "id div 2 as customer")
        result = tabwitness.audit(frame.drop("customer"))
        assert [one.count for one in result.findings if one.check == "duplicate-rows"] == [
            rows - 85
        ]
        assert not tabwitness.compare(frame, frame.where("b = 1"), group="customer").crashed
        roles = {"target": "b", "group": "customer", "validation": 0}
        parts = tabwitness.split(frame, out=tmp_path / str(rows), **roles).parts
        assert parts[1].rows == pytest.approx(0.15 * rows, rel=0.01)
    # The assignment alone would add a byte a row.
    assert received[1] - received[0] < 1_000_000


def test_a_frame_beside_a_local_file(spark, tmp_path):
    small().write_csv(tmp_path / "before.csv")
    frame = spark.range(30_000).selectExpr("randn(0) * 5 + 50 as x", "randn(1) as y")
    frame = frame.union(spark.createDataFrame(small()[1:21].to_arrow()))
    result = tabwitness.compare(tmp_path / "before.csv", frame)
    assert [one.count for one in result.findings if one.check == "contamination"] == [20]


def test_only_its_own_folder_is_replaced(spark, tmp_path):
    rows = small(3000).rows()
    copied = spark.createDataFrame(rows, ["x", "y"]).hint("broadcast")
    twice = spark.range(2, numPartitions=2).crossJoin(copied).drop("id")
    out = tmp_path / "clean.parquet"
    tabwitness.clean(twice, out=out)
    assert tabwitness.verify(out).ok and len(list(out.iterdir())) == 2
    with pytest.raises(InputError, match="may be the source of the DataFrame"):
        tabwitness.clean(spark.read.parquet(str(out)).cache(), out=out)
    with pytest.raises(InputError, match="holds an input"):
        tabwitness.clean(out / "part-00000.parquet", out=out, spark=spark)
    small(3000).write_parquet(once := tmp_path / "once.parquet")
    tabwitness.clean(once, out=out, spark=spark)
    assert pl.read_parquet(out)["x"].null_count() == 120
    small().write_parquet(out / "part-00000.parquet")
    with pytest.raises(InputError, match="did not write"):
        tabwitness.clean(once, out=out, spark=spark)
    once.unlink()
    assert sorted(one.name for one in tmp_path.iterdir()) == [out.name, f"{out.name}.passport.json"]


def test_bad_input_is_one_sentence(spark, tmp_path):
    small().write_csv(tmp_path / "table.csv")
    small(50_000).write_parquet(path := tmp_path / "table.parquet")
    with pytest.raises(InputError, match="not all Parquet"):
        tabwitness.audit(tmp_path / "table.csv", spark=spark)
    with pytest.raises(InputError, match=r"must end with \.parquet"):
        tabwitness.clean(path, out=tmp_path / "clean.csv", spark=spark)
    with pytest.raises(InputError, match="already running"):
        tabwitness.audit(path, spark="local[1]")
    with pytest.raises(InputError, match="is not a path"):
        tabwitness.audit("s3a://bucket/table", spark=spark)
    with pytest.raises(InputError, match="no rows"):
        tabwitness.audit(spark.range(9).where("id < 0"))
    with pytest.raises(InputError, match="Arrow lacks"):
        tabwitness.audit(spark.range(9).selectExpr("make_ym_interval(id, 1)"))
    whole = path.read_bytes()
    path.write_bytes(whole[:5] + bytes(5000) + whole[5005:])
    with pytest.raises(InputError, match=r"^table\.parquet is a damaged"):
        tabwitness.audit(path, spark=spark)


def test_the_command_starts_spark_and_prints_only_its_json(address, tmp_path):
    small().write_parquet(tmp_path / "table.parquet")
    command = [sys.executable, "-m", "tabwitness", "audit", "table.parquet", "--json"]
    there, here = (
        json.loads(subprocess.check_output(command + more, cwd=tmp_path))
        for more in (["--spark", address or "local[2]"], [])
    )
    assert there == here and there["findings"][0]["count"] == 12
