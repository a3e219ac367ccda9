import numpy as np
import polars as pl

import tabwitness
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset import columns
from tabwitness.dataset.source import TableSource


def test_only_the_columns_asked_for_are_typed(monkeypatch):
    table = pl.DataFrame({"a": ["1", "2", "3"], "b": ["4", "5", "6"], "c": ["7", "8", "9"]})
    dataset, typed, convert = (
        load_dataset(TableSource.of(table, None), {}),
        [],
        columns.convert_cells,
    )

    def spy(cells, format):
        typed.append(cells.to_list())
        return convert(cells, format)

    monkeypatch.setattr(columns, "convert_cells", spy)
    assert columns.read_columns(dataset, ["b"])["b"].cast(int).to_list() == [4, 5, 6]
    assert typed == [["4", "5", "6"]]


def test_jobs_say_the_same_of_a_code_and_of_a_line_that_does_not_fit(tmp_path):
    values = np.random.default_rng(0).normal(50, 5, (300, 2)).round(2)
    values[::15, 0] = -999
    lines = ["x,y", *(f"{x},{y}" for x, y in values)]
    lines.insert(100, "1,2,3,4")
    path = tmp_path / "table.csv"
    path.write_text("\n".join(lines))
    for result in (
        tabwitness.estimate(path, column="x"),
        tabwitness.correlate(path, "x", "y"),
        tabwitness.split(path),
        tabwitness.impute(path, out=tmp_path / "filled.csv"),
    ):
        assert "Treated as missing: -999 in x (20 rows)." in result.to_json()
        assert "1 line that did not fit the header, starting with line 101" in result.to_json()
