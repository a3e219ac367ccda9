import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness.scan import spilled
from tabwitness.splitting import running
from tabwitness.splitting.buckets import shuffle

pytestmark = pytest.mark.spark


def test_a_table_in_buckets_gets_the_sets_that_it_gets_without_spark(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "MOST_AT_ONCE", 1000)
    monkeypatch.setattr(shuffle, "BUCKET_ROWS", 3000)
    monkeypatch.setattr(spilled, "PIECE_ROWS", 5000)
    frame = spark.range(9000, numPartitions=2).selectExpr(
        "pmod(hash(id), 4000) as shop", "concat('class ', id % 3) as y", "randn(0) as x"
    )
    roles = {"target": "y", "group": "shop", "validation": 0}
    there = tabwitness.split(frame, out=tmp_path / "sets", **roles)
    here = tabwitness.split(frame.toArrow(), **roles)
    assert np.array_equal(there.rows_of("test"), here.rows_of("test"))
    assert pl.read_parquet(there.files["test"]).equals(pl.DataFrame(here.frames["test"]))
    assert [part.groups for part in there.parts] == [part.groups for part in here.parts]
    # A shorter table is assigned at once, in one task.
    monkeypatch.undo()
    there = tabwitness.split(frame, out=tmp_path / "at once", validation=0)
    here = tabwitness.split(frame.toArrow(), validation=0)
    assert np.array_equal(there.rows_of("test"), here.rows_of("test"))
    assert pl.read_parquet(there.files["test"]).equals(pl.DataFrame(here.frames["test"]))
