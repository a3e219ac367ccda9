import math

import numpy as np
import pytest
from statsmodels.stats.power import NormalIndPower

from tabwitness.stats.power import Contrast, detectable_gain, margin_of, rows_for_margin
from tabwitness.stats.rarity import Rarity


def test_telling_90_from_91_takes_13493_rows():
    assert math.ceil(Contrast.unpaired(0.9, 0.91).rows()) == 13_493
    assert detectable_gain(13_493) == pytest.approx(0.01, rel=1e-4)
    assert detectable_gain(50) is None


def test_other_levels_and_powers_agree_with_statsmodels():
    effect = 0.05 / math.sqrt((0.7 * 0.3 + 0.75 * 0.25) / 2)
    expected = NormalIndPower().solve_power(effect, alpha=0.01, power=0.9)
    assert Contrast.unpaired(0.7, 0.75).rows(0.01, 0.9) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("gain", "disagreement"), [(0.01, 0.03), (0.01, 0.17), (0.04, 0.1)])
def test_paired_rows_give_mcnemars_test_its_power(gain, disagreement):
    contrast = Contrast.paired(gain, disagreement)
    rows = math.ceil(contrast.rows())
    cells = [(disagreement + gain) / 2, (disagreement - gain) / 2, 1 - disagreement]
    for size, expected in ((rows, 0.8), (rows // 2, contrast.power(rows // 2))):
        won, lost, _ = np.random.default_rng(0).multinomial(size, cells, 20_000).T
        assert np.mean(won - lost > 1.96 * np.sqrt(won + lost)) == pytest.approx(
            expected, abs=0.025
        )
    assert detectable_gain(rows, 0.85, disagreement) == pytest.approx(gain, rel=2e-3)


def test_a_margin_and_its_rows_are_inverses():
    assert rows_for_margin(0.9, margin_of(0.9, 1000)) == pytest.approx(1000)


def test_rows_to_see_a_class_are_the_fewest_that_do():
    assert Rarity(0.0072).rows_to_see(1, 0.95) == math.ceil(math.log(0.05) / math.log(1 - 0.0072))
    rows = Rarity(0.02, 1000).rows_to_see(3, 0.9)

    def too_few(size):
        ways = sum(math.comb(20, held) * math.comb(980, size - held) for held in range(3))
        return ways / math.comb(1000, size)

    assert too_few(rows) <= 0.1 < too_few(rows - 1)


def test_usual_counts_are_those_of_simulated_samples():
    counts = np.random.default_rng(0).binomial(500, 0.03, 100_000)
    assert Rarity(0.03).usual_counts(500) == tuple(np.quantile(counts, [0.025, 0.975]))
