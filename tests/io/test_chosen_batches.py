"""A later pass over a text file may skip to the rows that it wants."""

import numpy as np
import polars as pl
import pytest

from tabwitness.io.opening import open_table
from tabwitness.io.options import ReadOptions
from tabwitness.io.text import file as text_file


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_chosen_batches_are_those_of_a_whole_pass(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(text_file, "BLOCK_CHARS", 300)
    notes = ["plain", '"two\nlines"', "plain\n", "one,too,many", "plain"]
    lines = ["id,note", *(f"{row},{notes[row % 5]}" for row in range(400))]
    path = tmp_path / "notes.csv"
    path.write_text("\n".join(lines) + "\n", newline=ending)
    source = open_table(path, ReadOptions())
    whole = list(source.batches())
    table = pl.concat(batch.frame for batch in whole)
    for row in range(0, table.height, 29):
        chosen = list(source.batches_with(np.array([row])))
        assert len(chosen) < len(whole) / 2
        assert any(0 <= row - batch.offset < batch.frame.height for batch in chosen)
        for batch in chosen:
            assert batch.frame.equals(table.slice(batch.offset, batch.frame.height))
