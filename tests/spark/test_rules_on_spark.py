import pytest

import tabwitness as tw

pytestmark = pytest.mark.spark


def test_rules_are_checked_on_every_partition(spark):
    rows = [(at, at + (-1 if at % 40 == 3 else 1), f"A{at % 100}") for at in range(120)]
    data = tw.load(spark.createDataFrame(rows, ["due", "paid in", "code"]))
    data = data.declare(rule='"paid in" >= due').declare("code", pattern="A[1-9][0-9]?")
    findings = [found for found in tw.audit(data).findings if found.check == "broken-rule"]
    assert [finding.rows for finding in findings] == [(4, 44, 84), (1, 101)]
