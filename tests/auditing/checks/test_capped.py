import numpy as np
import pytest
from probing import found, raised


@pytest.mark.parametrize(
    ("cut", "value", "level"),
    [
        (lambda x: np.minimum(x, 65), 65, "warning"),
        (lambda x: np.minimum(x.round(), 60), 60, "question"),
        (lambda x: np.maximum(x, 38), 38, "question"),
    ],
)
def test_a_pile_at_the_edge(cut, value, level):
    values = cut(np.random.default_rng(0).normal(50, 10, 2000).round(2))
    (finding,) = raised({"x": values})
    assert (finding.check, finding.value, finding.level) == ("capped", value, level)
    assert finding.count == np.sum(values == value)


@pytest.mark.parametrize(("from_the_top", "check"), [(True, "capped"), (False, "missing-code")])
def test_other_columns_tell_a_top_code_from_a_missing_code(from_the_top, check):
    random = np.random.default_rng(0)
    skill = random.normal(size=3000)
    pay = np.exp(9.3 + 0.6 * skill + random.normal(0, 0.2, 3000)).round()
    coded = pay > 45_000
    pay = np.where(
        coded if from_the_top else random.permutation(coded),
        99999,
        np.minimum(pay, 45_000 - random.integers(0, 9000, 3000)),
    )
    (finding,) = raised({"skill": skill, "pay": pay})
    assert (finding.check, finding.value) == (check, 99999)
    assert (finding.level == "question") == from_the_top


@pytest.mark.parametrize(
    "make",
    [
        lambda r: r.choice([1, 2, 3, 4, 5], 2000, p=[0.05, 0.05, 0.1, 0.1, 0.7]),
        lambda r: r.zipf(2, 2000),
        lambda r: r.beta(3, 0.8, 2000).round(2),
        lambda r: np.where(
            r.random(2000) < 0.6, r.integers(1, 9, 2000) * 10, r.integers(1, 80, 2000)
        ),
    ],
)
def test_scales_counts_and_rounding_are_not_caps(make):
    assert not found({"x": make(np.random.default_rng(0))}, "capped")
