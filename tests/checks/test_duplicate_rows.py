import numpy as np
import polars as pl
import pytest
from probing import found

import tabwitness


def people(rows):
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "town": random.choice(["Oslo", "Bern", "Riga"], rows),
            "height": random.normal(170, 9, rows).round(1),
            "income": random.lognormal(10, 1, rows).round(2),
        }
    )


@pytest.mark.parametrize("rows", [30, 30_000])
def test_copies_exact_and_after_normalising(rows):
    table = people(rows)
    shouted = table[10:13].with_columns(pl.col("town").str.to_uppercase() + " ")
    exact, loose = found(pl.concat([table, table[:5], shouted]), "duplicate-rows")
    assert (exact.level, exact.count, exact.rows[0]) == ("warning", 5, rows + 1)
    assert (loose.level, loose.count, loose.rows[0]) == ("warning", 3, rows + 6)
    assert f"Row {rows + 1:,} repeats row 1." in exact.evidence


def test_a_repeated_id_is_not_chance_however_coarse_the_rest():
    table = pl.DataFrame({"id": [*range(500), 7, 8], "flag": [0, 1] * 250 + [1, 0]})
    assert found(table, "duplicate-rows")[0].level == "warning"


def test_a_table_pasted_twice():
    (finding,) = found(pl.concat([people(200)] * 2), "duplicate-rows")
    assert (finding.level, finding.cost.corrected) == ("warning", 200)


@pytest.mark.parametrize("agreement", [0, 0.95])
def test_coarse_columns_repeat_by_chance_even_when_they_go_together(agreement):
    random = np.random.default_rng(0)
    mood = random.normal(size=(800, 1))
    answers = agreement * mood + np.sqrt(1 - agreement**2) * random.normal(size=(800, 8))
    table = pl.DataFrame(answers.round().clip(-2, 2))
    (finding,) = found(table, "duplicate-rows")
    assert (finding.level, finding.count) == ("note", table.height - table.n_unique())


def test_swapped_cells_and_different_strays_are_not_copies():
    assert not found({"a": [1, 2], "b": [2, 1]}, "duplicate-rows")
    assert not found({"a": [*map(str, range(20, 50)), "x1", "x2"]}, "duplicate-rows")


@pytest.mark.parametrize(
    ("counter", "check"), [("index", "duplicate-rows"), ("order_id", "near-duplicates")]
)
def test_an_exports_row_numbers_hide_no_duplicate(counter, check):
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(300, 4)))
    table = pl.concat([table, table[:13]]).with_row_index(counter)
    findings = tabwitness.audit(table).findings
    assert [(finding.check, finding.count) for finding in findings] == [(check, 13)]
    assert tabwitness.clean(table, accept=check).frame.height == 300


def test_numbered_rows_that_agree_by_chance_are_never_removed():
    answers = pl.DataFrame(np.random.default_rng(0).integers(4, size=(300, 3))).with_row_index()
    assert tabwitness.clean(answers, accept="duplicate-rows").frame.height == 300
