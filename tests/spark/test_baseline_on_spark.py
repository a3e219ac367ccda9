import numpy as np
import polars as pl
import pytest

import tabwitness as tw

pytestmark = pytest.mark.spark


def test_spark_learns_the_same_baseline(spark, tmp_path):
    files = [tmp_path / f"{seed}.parquet" for seed in (1, 2)]
    for seed, file in enumerate(files):
        random = np.random.default_rng(seed)
        columns = {"kind": random.choice(["a", "b"], 300), "kg": random.normal(9, 1, 300)}
        pl.DataFrame(columns).write_parquet(file)
    here = tw.baseline(*files, passport=tmp_path / "here.json")
    there = tw.baseline(*files, passport=tmp_path / "there.json", spark=spark)
    assert there.passport.table.baseline == here.passport.table.baseline
    assert there.rules == here.rules
