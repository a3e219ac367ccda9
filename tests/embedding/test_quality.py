import numpy as np
import polars as pl
import pytest
from sklearn.metrics import r2_score

from tabwitness.embedding.colouring import best_separated
from tabwitness.embedding.model import Decoder
from tabwitness.embedding.quality import Losses, hold_out, learn
from tabwitness.models.encoder import Encoder


def test_the_decoder_takes_a_weighted_mean_and_a_vote_and_skips_missing_values():
    cells = {"n": pl.Series([10.0, 20.0, None, None]), "c": pl.Series(["b", "a", "a", "a"])}
    coding = Encoder.fit(cells)
    decoder = Decoder(coding, np.array([[0.0], [1.0], [8.0], [9.0]]), coding.codes(cells))
    rows = list(zip(*coding.decode(decoder.decode(np.array([[0.25], [8.5]]))), strict=True))
    near, far = 1 / (1 / 3 + 0.1), 1 / 1.1
    assert rows == [(pytest.approx((10 * near + 20 * far) / (near + far)), "b"), (15.0, "a")]


def test_the_score_is_r_squared_for_a_number_and_errors_saved_for_a_category():
    cells = {"n": pl.Series([1.0, 2, 3, 6, None]), "c": pl.Series(list("aaabc"))}
    coding = Encoder.fit(cells)
    decoded = np.array([[1.5, 0], [2, 0], [4, 0], [5, 1], [99, 0]])
    expected = (r2_score([1, 2, 3, 6], decoded[:4, 0]) + 0.5) / 2
    assert Losses.of(coding, coding.codes(cells), decoded).recovered() == pytest.approx(expected)


def test_units_are_held_out_whole():
    units = np.arange(200) % 20
    held = hold_out(units, 0)
    assert held.sum() == 40 and not set(units[held]) & set(units[~held])


def test_noise_is_not_recovered_unless_copies_of_a_row_are_split_up():
    random = np.random.default_rng(0)
    units = np.repeat(np.arange(60), 8)
    cells = {f"n{at}": pl.Series(random.normal(size=60)[units]) for at in range(30)}
    honest = learn(cells, units, "forest", 2, 0, trees=20)
    leaky = learn(cells, np.arange(480), "forest", 2, 0, trees=20)
    assert honest.quality.recovered.value < 0.15 < 0.5 < leaky.quality.recovered.value
    assert honest.model.rows == 480


def test_the_default_colour_is_the_category_that_the_map_separates():
    random = np.random.default_rng(0)
    side = random.integers(0, 2, 200)
    points = random.normal(size=(200, 2)) + 3 * side[:, None]
    cells = {
        "noise": pl.Series(random.integers(0, 8, 200)),
        "id": pl.Series(np.arange(200)),
        "rare": pl.Series([str(one) if at < 10 else None for at, one in enumerate(side)]),
        "side": pl.Series(side == 1),
    }
    assert best_separated(points, cells) == "side"
    assert best_separated(points, {"id": cells["id"]}) is None
