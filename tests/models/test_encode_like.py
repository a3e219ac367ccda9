import numpy as np
import polars as pl

from tabwitness.models.features import encode, encode_like


def test_other_rows_get_the_features_and_codes_that_were_learnt():
    learnt = pl.DataFrame(
        {
            "kind": ["b", "b", "b", "a", "a", "rare"],
            "constant": [1.0] * 6,
            "empty": pl.Series([None] * 6, dtype=pl.String),
            "name": ["u", "v", "w", "x", "y", None],
        }
    ).to_dict()
    other = pl.DataFrame(
        {
            "kind": ["a", "a", "new", None],
            "constant": [1.0, 2.0, 3.0, 4.0],
            "empty": ["p", "p", "q", "q"],
            "name": ["z", "z", "z", None],
        }
    ).to_dict()
    assert encode(learnt, 6).sources == ("kind", "name")
    np.testing.assert_array_equal(encode_like(learnt, learnt), encode(learnt, 6).matrix)
    np.testing.assert_array_equal(encode_like(learnt, other), [[1, 1], [1, 1], [2, 1], [np.nan, 0]])
