from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwitness.scan import spilled
from tabwitness.scan.row_keys import find_repeats, first_group, group_sizes, pairs_among
from tabwitness.scan.spilled import Spilled, Spool

CHUNKS = st.lists(st.lists(st.integers(0, 9), max_size=20), max_size=6)


@pytest.fixture(autouse=True)
def on_disk_in_small_pieces(monkeypatch):
    monkeypatch.setattr(spilled, "PIECE_ROWS", 7)
    monkeypatch.setattr(spilled, "MEMORY_BYTES", 16)


def filled(chunks, kind):
    array = Spilled(Spool(), kind)
    for chunk in chunks:
        if any(chunk):
            array.append(np.array(chunk, kind))
        else:
            array.pad(len(array) + len(chunk))
    return array, np.array([one for chunk in chunks for one in chunk], kind)


@given(CHUNKS, st.sampled_from([np.bool_, np.float64]), st.randoms())
def test_it_reads_like_the_array_that_was_appended(chunks, kind, random):
    array, values = filled(chunks, kind)
    span = slice(random.randint(0, 130), random.randint(0, 130))
    rows = np.array([random.randrange(len(values)) for _ in values], np.int64)
    assert array[span].tolist() == values[span].tolist()
    assert array[rows].tolist() == values[rows].tolist()
    assert [one for _, piece in array.pieces() for one in piece] == values.tolist()


@given(CHUNKS, st.booleans())
def test_repeats_and_groups_equal_brute_force(chunks, gaps):
    array, values = filled(chunks, np.uint64)
    cells = values.tolist()
    pairs = [(at, cells.index(one)) for at, one in enumerate(cells) if one in cells[:at]]
    named = [pair for pair in pairs if cells[pair[0]]]
    copies, originals = find_repeats(array, gaps=gaps)
    assert list(zip(copies, originals, strict=True)) == (pairs if gaps else named)
    assert pairs_among(originals) == sum(cells[:at].count(cells[at]) for at in copies)
    assert sorted(group_sizes(array)) == sorted(Counter(filter(None, cells)).values())
    earliest = cells[named[0][0]] if named else None
    assert first_group(array, 3) == [at for at, one in enumerate(cells) if one == earliest][:3]
