import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwitness.scan import spilled
from tabwitness.scan.spilled import Spilled, Spool

CHUNKS = st.lists(st.lists(st.integers(0, 9), max_size=20), max_size=6)


@pytest.fixture(autouse=True)
def on_disk_in_small_pieces(monkeypatch):
    monkeypatch.setattr(spilled, "PIECE_ROWS", 7)
    monkeypatch.setattr(spilled, "MEMORY_BYTES", 16)


@given(CHUNKS, st.randoms())
def test_it_reads_like_the_array_that_was_appended(chunks, random):
    array, values = Spilled(Spool(), np.float64), [one for chunk in chunks for one in chunk]
    for chunk in chunks:
        array.append(np.array(chunk, np.float64))
    span = slice(random.randint(0, 130), random.randint(0, 130))
    assert array[span].tolist() == values[span]
    assert [one for _, piece in array.pieces() for one in piece] == values
