import numpy as np
import polars as pl
import pytest
from probing import found
from problems import autoregressive, hours, problem

TABLE = problem(rows=3000)


def jittered(table, sd):
    random = np.random.default_rng(1)
    return table.with_columns(
        pl.col(f"x{at}") + random.normal(0, 3 * sd, table.height) for at in range(5)
    )


@pytest.mark.parametrize(
    ("copies", "words"),
    [
        (jittered(TABLE[:100], 0.001), "tiny differences"),
        (jittered(TABLE[:100], 0.02), "tiny differences"),
        (TABLE[:100].with_columns(y=1 - pl.col("y")), "one cell"),
        (TABLE[:100], "but for id"),
    ],
)
def test_planted_near_copies(copies, words):
    (finding,) = found(pl.concat([TABLE, copies]).with_row_index("id"), "near-duplicates")
    assert words in finding.message and finding.level == "warning"
    assert 92 <= finding.count <= 103 and min(finding.rows) > 3000


def test_slow_sensors_and_coarse_answers_are_not_copies():
    random = np.random.default_rng(0)
    slow = pl.DataFrame(autoregressive(random, 3000, 0.9995, 4))
    for table in (
        slow,
        slow.with_columns(hours(3000)),
        pl.DataFrame(random.integers(1, 4, (3000, 8))),
    ):
        assert not found(table.with_row_index("id"), "near-duplicates")
