"""A cell's hash and its folded text do not depend on the cells beside it."""

import polars as pl
import pytest

from tabwitness.scan.hashing import MISSING_HASH, fold, hash_cells

_FOLDED = {
    "plain text": "plain text",
    "Capital": "capital",
    "stop.": "stop",
    "a. b": "a. b",
    " before": "before",
    "after. ": "after",
    "two  spaces": "two spaces",
    "a\ttab": "a tab",
    "ＷＩＤＥ\u200b": "wide",
    "": "",
    None: None,
}


@pytest.mark.parametrize("text", _FOLDED)
def test_folding(text):
    assert fold(pl.Series([text], dtype=pl.String))[0] == _FOLDED[text]
    assert fold(pl.Series(["a", text, "b"])).to_list() == ["a", _FOLDED[text], "b"]


def test_texts_of_every_length_hash_as_they_do_alone():
    texts = ["é123456789abcdefghijklmnopq"[:length] for length in range(27)]
    hashes = hash_cells(pl.Series([*texts, None])).tolist()
    assert hashes == [*(hash_cells(pl.Series([text]))[0] for text in texts), MISSING_HASH]
    assert len(set(hashes)) == len(hashes)
