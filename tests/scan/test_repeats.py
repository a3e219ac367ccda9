from collections import Counter
from itertools import accumulate, chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwitness.scan import spilled
from tabwitness.scan.pieces import by_hash
from tabwitness.scan.repeats import first_group
from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.spread import LocalSpread

CHUNKS = st.lists(st.lists(st.integers(0, 19), min_size=1, max_size=20), min_size=1, max_size=6)


@pytest.fixture(autouse=True)
def on_disk_in_small_pieces(monkeypatch):
    monkeypatch.setattr(spilled, "PIECE_ROWS", 7)
    monkeypatch.setattr(spilled, "MEMORY_BYTES", 16)


def keys_of(chunks):
    """A row's `folded` hash is half its `exact` one, so it is the looser."""
    ends = [0, *accumulate(map(len, chunks))]
    batches = [
        {
            "span": np.array(ends[at : at + 2]),
            "stretch": np.zeros(len(chunk), np.uint8),
            "exact": np.array(chunk, np.uint64),
            "folded": np.array(chunk, np.uint64) // 2,
        }
        for at, chunk in enumerate(chunks)
    ]
    return RowKeys(LocalSpread(lambda: batches).kept(), ends[-1]), [*chain(*chunks)]


def pairs_in(cells):
    return [(at, cells.index(one)) for at, one in enumerate(cells) if one in cells[:at]]


def assert_finds(repeats, pairs):
    assert list(zip(*repeats.listed, strict=True)) == pairs
    assert repeats.tally.duplicates.count == repeats.tally.duplicates.spread.sum() == len(pairs)
    assert repeats.tally.duplicates.rows == tuple(copy + 1 for copy, _ in pairs[:10])
    assert repeats.tally.original == (pairs[0][1] + 1 if pairs else 0)
    assert repeats.among(np.arange(0, 200, 3)).tolist() == [at for at, _ in pairs if not at % 3]


@given(CHUNKS)
def test_repeats_equal_brute_force(chunks):
    keys, cells = keys_of(chunks)
    assert_finds(keys.exact, pairs_in(cells))
    assert keys.exact.tally.pairs == sum(cells[:at].count(one) for at, one in enumerate(cells))


@given(CHUNKS)
def test_a_looser_hash_gives_only_the_further_repeats(chunks):
    keys, cells = keys_of(chunks)
    further = [
        (a, b) for a, b in pairs_in([one // 2 for one in cells]) if cells[a] not in cells[:a]
    ]
    assert_finds(keys.repeats("exact", "folded").then("folded"), further)


@given(CHUNKS)
def test_a_missing_value_is_in_no_group(chunks):
    keys, cells = keys_of(chunks)
    groups, named = keys.named_repeats("exact"), [one for one in pairs_in(cells) if cells[one[0]]]
    assert_finds(groups, named)
    assert groups.tally.sizes == Counter(Counter(filter(None, cells)).values())
    earliest = cells[named[0][0]] if named else None
    assert first_group(groups) == [at + 1 for at, one in enumerate(cells) if one == earliest][:10]


def test_one_hash_in_every_row_sends_one_row_of_each_piece(monkeypatch):
    sizes = []

    def watched(*given):
        return by_hash(*given).map(lambda one: sizes.append(len(one["rows"])) or one)

    monkeypatch.setattr("tabwitness.scan.repeats.by_hash", watched)
    assert keys_of([[5] * 7] * 4)[0].exact.tally.duplicates.count == 27
    assert sizes == [4]
