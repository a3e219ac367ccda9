import numpy as np
import polars as pl
import pytest
from scipy import stats

from tabwitness.clustering.eigengap import CLEAR, gap_scores
from tabwitness.clustering.recipe import Recipe, thinned
from tabwitness.clustering.separation import clouds_of, measure_borders
from tabwitness.clustering.stability import STABLE, best_overlaps, measure_stability
from tabwitness.clustering.traits import tally, traits_of
from tabwitness.models.encoder import Encoder


def test_overlaps_are_jaccard_indices_of_sets():
    labels, again = np.random.default_rng(0).integers(0, 3, (2, 50))
    ours, theirs = ([set(np.flatnonzero(one == at)) for at in range(3)] for one in (labels, again))
    expected = [max(len(a & b) / len(a | b) for b in theirs) for a in ours]
    assert best_overlaps(labels, again, 4) == pytest.approx([*expected, np.nan], nan_ok=True)


def test_a_circle_can_be_cut_anywhere_so_its_halves_are_unstable():
    angles = np.linspace(0, 2 * np.pi, 150, endpoint=False)
    points, recipe = np.column_stack([np.cos(angles), np.sin(angles)]), Recipe(2)
    found = measure_stability(points, recipe.run(points).labels, recipe, None, None)
    assert max(one.value for one in found.overlaps) < STABLE


def test_thinning_keeps_a_small_cluster():
    labels = np.repeat([0, 1, 2], [1000, 80, 5])
    rows = thinned(labels, 0.1, 20, np.random.default_rng(0))
    assert np.bincount(labels[np.unique(rows)]).tolist() == [100, 20, 5]


@pytest.mark.parametrize("apart", [3, 4, 5])
def test_a_border_is_the_squared_ratio_of_the_valley_to_the_peak(apart):
    half = stats.norm.ppf((np.arange(600) + 0.5) / 600)
    line = np.r_[half - apart / 2, half + apart / 2]
    density = lambda x: stats.norm.pdf(x - apart / 2) + stats.norm.pdf(x + apart / 2)  # noqa: E731
    borders = measure_borders(line[:, None], (line > 0).astype(int), 0)
    assert borders[0, 1] == pytest.approx((density(0) / density(apart / 2)) ** 2, rel=0.2)


def test_slices_join_into_clouds_and_a_far_cluster_stays_out():
    points = np.random.default_rng(0).normal(size=(900, 3))
    labels = np.digitize(points[:, 0], [-0.5, 0.5])
    points[:200, 1] += 9
    labels[:200] = 3
    assert clouds_of(measure_borders(points, labels, 0)).tolist() == [0, 0, 0, 1]


def test_a_path_has_no_gap_and_separate_pieces_have_one():
    path = 1 - np.cos(np.pi * np.arange(13) / 500)
    assert max(gap_scores(path).values()) < 1.01
    scores = gap_scores(np.sort(np.tile(path, 3))[:13])
    assert max(scores, key=scores.get) == 3
    assert scores[3] > CLEAR


def test_effect_sizes_match_scipy_and_batches_add_up():
    random, labels = np.random.default_rng(0), np.repeat([0, 1], [120, 80])
    table = pl.DataFrame(
        {
            "shifted": random.normal(2.0 * labels),
            "spread": random.normal(0, 1 + 4 * labels),
            "noise": random.normal(size=200),
            "colour": ["red"] * 30 + ["blue"] * 98 + ["red"] * 72,
            "absent": [1.0, 2.0] * 80 + [None] * 40,
        }
    )
    coding = Encoder.fit(table.to_dict())
    halves = [tally(coding, table[at::2].to_dict(), labels[at::2], 2) for at in (0, 1)]
    tallies = [a + b for a, b in zip(*halves, strict=True)]
    found = traits_of(tallies, np.bincount(labels), 1, lambda _, value: f"{value:.1f}")
    traits = {one.column: one for one in found}
    assert set(traits) == {"shifted", "spread", "colour", "absent"}
    t = stats.ttest_ind(table["shifted"][120:], table["shifted"][:120]).statistic
    assert traits["shifted"].effect == pytest.approx(t * np.sqrt(1 / 120 + 1 / 80))
    ratio = table["spread"][120:].std(0) / table["spread"][:120].std(0)
    assert traits["spread"].effect == pytest.approx(ratio)
    assert traits["colour"].text == 'colour is "red": 90% against 25%'
    assert traits["absent"].text == "absent is more often missing: 50% against 0%"
