"""Every flagged cell is listed, shown in its row, and corrected on request."""

import csv

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import Check, Finding
from tabwitness.errors import InputError
from tabwitness.io import source
from tabwitness.scan.repeats import Repeats


@pytest.fixture
def orders():
    rng = np.random.default_rng(3)
    weight = rng.normal(50, 5, 3000).round(1)
    weight[::100] = -999
    depot = rng.choice(["Harbour", "Airport", "Market"], 3000).astype(object)
    depot[7::150] = "HARBOUR"
    return pl.DataFrame({"weight": weight, "depot": depot.tolist(), "price": rng.gamma(9, 4, 3000)})


def rows_of(cells, check):
    return cells.filter(check=check)["row"].to_list()


def test_all_cells_are_listed_with_their_suggestions(orders):
    cells = tabwitness.audit(orders).cells
    assert cells.columns == ["row", "column", "value", "check", "level", "suggestion"]
    assert rows_of(cells, "missing-code") == list(range(1, 3001, 100))
    assert rows_of(cells, "spelling-variants") == list(range(8, 3001, 150))
    assert cells.row(1) == (8, "depot", "HARBOUR", "spelling-variants", "warning", "Harbour")
    assert cells["row"].is_sorted()


def test_the_list_does_not_depend_on_the_batches(orders, monkeypatch):
    whole = tabwitness.audit(orders).cells
    monkeypatch.setattr(source, "BATCH_CELLS", 1)
    assert tabwitness.audit(orders).cells.equals(whole)


def test_a_clean_table_gives_an_empty_list(orders, tmp_path):
    result = tabwitness.audit(orders.select("price"), cells=tmp_path / "cells.csv")
    assert result.cells.is_empty()
    assert (tmp_path / "cells.csv").read_text() == "row,column,value,check,level,suggestion\n"


def test_the_file_has_cells_as_they_were_written(orders, tmp_path):
    orders.write_csv(tmp_path / "orders.csv", float_precision=2)
    result = tabwitness.audit(tmp_path / "orders.csv", cells=tmp_path / "cells.parquet")
    assert pl.read_parquet(tmp_path / "cells.parquet").equals(result.cells)
    assert result.cells["value"][0] == "-999.00"
    assert f"Listed {result.cells.height} flagged cells" in str(result)
    assert {path.name for path in tmp_path.iterdir()} == {"orders.csv", "cells.parquet"}


def test_a_code_among_cells_of_another_type_is_listed_once():
    cells = [*map(str, np.random.default_rng(0).integers(1000, size=200)), "unknown", "see note"]
    listed = tabwitness.audit(pl.DataFrame({"count": cells, "size": np.arange(202) ** 0.5})).cells
    assert listed.select("value", "check").rows() == [
        ("unknown", "missing-code"),
        ("see note", "mixed-types"),
    ]


def test_a_duplicate_is_a_whole_row(orders):
    cells = tabwitness.audit(pl.concat([orders, orders[200:240]])).cells
    duplicates = cells.filter(check="duplicate-rows")
    assert duplicates["row"].to_list() == list(range(3001, 3041))
    assert duplicates["column"].is_null().all()


def test_the_page_shows_duplicates_without_listing_them_all(orders, monkeypatch):
    monkeypatch.delattr(Repeats, "listed")
    page = tabwitness.audit(pl.concat([orders, orders[200:240]])).to_html()
    assert "<mark>3001</mark>" in page


def test_a_repeated_key_and_a_required_cell_are_listed():
    ids = [*range(100), 5, None]
    data = tabwitness.load(pl.DataFrame({"id": ids, "size": range(102)})).declare(key=["id"])
    assert rows_of(tabwitness.audit(data).cells, "passport-mismatch") == [101, 102]


def test_all_the_rows_of_a_users_check_are_listed(orders):
    def find(table):
        yield Finding("dear", "warning", "Dear.", columns="price", rows=pl.col("price") > 60)

    cells = tabwitness.audit(orders, checks=[Check("dear", find)]).cells
    assert rows_of(cells, "dear") == ((orders["price"] > 60).arg_true() + 1).to_list()


def test_a_formula_stays_text_in_a_csv_file(tmp_path):
    table = pl.DataFrame({"note": ["=SUM(A1)", "-2+cmd|x", "-999", "+44 20 7946"]})

    def find(table):
        yield Finding("all", "warning", "All.", columns="note", rows=[1, 2, 3, 4])

    tabwitness.audit(table, checks=[Check("all", find)], cells=tmp_path / "cells.csv")
    with (tmp_path / "cells.csv").open() as file:
        values = [line["value"] for line in csv.DictReader(file) if line["check"] == "all"]
    assert values == ["'=SUM(A1)", "'-2+cmd|x", "-999", "+44 20 7946"]


def test_a_redacted_list_has_places_and_no_values(orders, tmp_path):
    tabwitness.audit(orders, cells=tmp_path / "cells.csv", redact=True)
    cells = pl.read_csv(tmp_path / "cells.csv")
    assert cells.height == 50
    assert cells["value"].is_null().all() and cells["suggestion"].is_null().all()


def test_the_input_is_never_overwritten(orders, tmp_path):
    orders.write_csv(tmp_path / "orders.csv")
    with pytest.raises(InputError, match="is an input"):
        tabwitness.audit(tmp_path / "orders.csv", cells=tmp_path / "orders.csv")


def test_the_page_marks_the_cell_in_its_row(orders):
    marked = orders.with_columns(pl.col("depot").str.replace("(?i)h", "<${0}>"))
    page = tabwitness.audit(marked).to_html()
    assert "<mark>&lt;H&gt;ARBOUR</mark> <ins>&lt;H&gt;arbour</ins>" in page
    assert str(orders["price"][7]) in page
