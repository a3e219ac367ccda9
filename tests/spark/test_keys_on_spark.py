import polars as pl
import pytest

import tabwitness as tw

pytestmark = pytest.mark.spark


def test_keys_are_checked_on_every_partition(spark):
    rows = [("z" if at % 40 == 3 else "ab"[at % 2], at) for at in range(120)]
    data = tw.load(spark.createDataFrame(rows, ["shop", "amount"]))
    audit = tw.audit(data.declare("shop", foreign_key=(pl.DataFrame({"id": ["a", "b"]}), "id")))
    assert [found.rows for found in audit.findings if found.check == "broken-key"] == [(4, 44, 84)]
    assert audit.cells.filter(check="broken-key")["row"].to_list() == [4, 44, 84]
