import numpy as np
import pytest

from tabwitness.models import quick
from tabwitness.models.features import Features
from tabwitness.models.target import Target


def test_a_weighted_model_predicts_the_tables_rates_from_raw_values():
    """The sample holds all the positives and a tenth of the negatives."""
    random = np.random.default_rng(0)
    amount = random.lognormal(10, 2, 60_000)
    amount[::4] = np.nan
    rates = np.select([np.isnan(amount), amount > 1e5], [0.1, 0.3], 0.01)
    positive = random.random(len(amount)) < rates
    kept = positive | (random.random(len(amount)) < 0.1)
    features = Features(("amount",), amount[kept, None], np.array([False]))
    target = Target("binary", 1.0 * positive[kept], ("no", "yes"))
    fitted = quick.fit(features, target, np.arange(kept.sum()), np.where(positive[kept], 1, 10.0))
    inputs = amount[:, None].copy()
    predicted = fitted.predict(inputs)[:, 1]
    for rate in (0.01, 0.1, 0.3):
        assert predicted[rates == rate].mean() == pytest.approx(rate, rel=0.2)
    assert np.array_equal(inputs[:, 0], amount, equal_nan=True)
