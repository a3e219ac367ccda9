import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from tabwitness.stats import concordance
from tabwitness.stats.dawid_skene import fit_dawid_skene
from tabwitness.stats.votes import Votes


def votes_of(grid):
    item, rater = np.nonzero(~np.isnan(grid))
    label = grid[item, rater].astype(np.int64)
    return Votes(item, rater, label, *grid.shape, int(label.max()) + 1)


def crowd(seed, items, skills, labels=4, missing=0.0):
    """A rater knows the truth with their skill's probability, and otherwise guesses."""
    random, shape = np.random.default_rng(seed), (items, len(skills))
    truth = random.integers(0, labels, items)
    grid = np.where(
        random.random(shape) < skills, truth[:, None], random.integers(0, labels, shape)
    )
    return np.where(random.random(shape) < missing, np.nan, grid), truth


@pytest.mark.parametrize("items", [600, 30_000])
def test_cohen_and_its_interval_match_other_libraries(items):
    grid, _ = crowd(1, items, [0.9, 0.6], missing=0.1)
    first, second = grid[~np.isnan(grid).any(axis=1)].T
    found = concordance.cohen_kappa(votes_of(grid)).estimate
    assert found.value == pytest.approx(cohen_kappa_score(first, second))
    theirs = inter_rater.cohens_kappa(np.histogram2d(first, second, 4)[0])
    assert found.high - found.low == pytest.approx(theirs.kappa_upp - theirs.kappa_low, rel=0.1)


def test_fleiss_matches_statsmodels():
    grid, _ = crowd(2, 80, [0.7] * 5)
    theirs = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(grid)[0])
    assert concordance.fleiss_kappa(votes_of(grid)).estimate.value == pytest.approx(theirs)


def test_fleiss_with_unequal_ratings_by_hand():
    # Agreement is (1 + 1/3 + 1) / 3; the first label's share is (1 + 2/3 + 0) / 3.
    grid = np.array([[0, 0, np.nan], [0, 0, 1], [1, 1, 1], [1, np.nan, np.nan]])
    chance = (5 / 9) ** 2 + (4 / 9) ** 2
    found = concordance.fleiss_kappa(votes_of(grid)).estimate
    assert found.value == pytest.approx((7 / 9 - chance) / (1 - chance))


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval"])
def test_alpha_matches_the_krippendorff_package(scale):
    grid, _ = crowd(3, 120, [0.7] * 5, missing=0.5)
    votes, values = votes_of(grid), np.array([0.0, 1, 4, 9])
    places = {"nominal": None, "ordinal": concordance.ordinal_places(votes), "interval": values}
    theirs = krippendorff.alpha(grid.T**2, level_of_measurement=scale)
    found = concordance.krippendorff_alpha(votes, places[scale]).estimate
    assert found.value == pytest.approx(theirs)


def test_the_interval_covers_the_true_kappa(monkeypatch):
    monkeypatch.setattr(concordance, "_DRAWS", 150)
    grids = (crowd(seed, 40, [0.8] * 4, missing=0.3)[0] for seed in range(150))
    found = [concordance.fleiss_kappa(votes_of(grid)).estimate for grid in grids]
    assert 0.9 <= np.mean([one.low <= 0.8**2 <= one.high for one in found]) < 1


def test_a_few_items_that_all_agree_do_not_prove_perfection():
    found = concordance.cohen_kappa(votes_of(np.array([[0.0, 0], [1, 1]] * 5))).estimate
    assert (found.value, found.high) == (1, 1)
    assert found.low < 0.6


def test_the_consensus_beats_the_vote_among_guessers_and_knows_how_sure_it_is():
    grid, truth = crowd(4, 1500, [0.9, 0.8, 0.7, 0, 0, 0, 0], missing=0.3)
    votes = votes_of(grid)
    posterior = fit_dawid_skene(votes).posterior
    accuracy = np.mean(posterior.argmax(axis=1) == truth)
    assert accuracy > np.mean(votes.shares().argmax(axis=1) == truth) + 0.1
    assert posterior.max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)


def test_raters_with_few_ratings_each_cost_the_consensus_nothing():
    grid, truth = crowd(5, 1500, [0.6] * 1000, labels=2, missing=0.996)
    votes = votes_of(grid)
    vote, model = votes.shares().argmax(axis=1), fit_dawid_skene(votes).posterior.argmax(axis=1)
    assert np.mean(model == truth) > np.mean(vote == truth) - 0.015
