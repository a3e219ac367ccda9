import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import average_precision_score, roc_auc_score

from tabwitness.stats.ranking import Ranking


def drawn(rows=60):
    random = np.random.default_rng(1)
    positive = random.random(rows) < 0.3
    return positive, (positive + random.normal(size=rows)).round(1), random.uniform(0.5, 2, rows)


def at_prevalence(positive, weights, share):
    return np.where(
        positive, share / weights[positive].sum(), (1 - share) / weights[~positive].sum()
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Ranking.auc, lambda y, s, w: roc_auc_score(y, s, sample_weight=w)),
        (Ranking.average_precision, lambda y, s, w: average_precision_score(y, s, sample_weight=w)),
        (
            lambda ranking: ranking.average_precision(0.02),
            lambda y, s, w: average_precision_score(
                y, s, sample_weight=w * at_prevalence(y, w, 0.02)
            ),
        ),
    ],
)
def test_a_rows_influence_is_the_slope_of_scikit_learns_score_in_its_weight(ours, theirs):
    positive, scores, weights = drawn()
    found = ours(Ranking.of(positive, scores, weights))
    base = theirs(positive, scores, weights)
    slopes = [
        (theirs(positive, scores, weights * (1 + 1e-6 * nudge)) - base) / 1e-6
        for nudge in np.eye(len(scores))
    ]
    assert found.value == pytest.approx(base)
    assert found.influence == pytest.approx(slopes, abs=1e-6)


def test_two_normals_two_apart():
    negatives = norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    scores = np.concatenate([negatives, negatives + 2])
    ranking = Ranking.of(np.arange(len(scores)) >= len(negatives), scores, np.ones(len(scores)))
    assert round(ranking.auc().value, 3) == 0.921
    assert round(ranking.average_precision().value, 3) == 0.922
    assert round(ranking.average_precision(0.005).value, 3) == 0.183
    at = np.searchsorted(ranking.recalls, [0.5, norm.cdf(1)])
    assert ranking.precisions(0.05)[at].round(2).tolist() == [0.54, 0.22]
