from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from tabwitness import InputError
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import Place, assign
from tabwitness.splitting.design import Design, embargo_size
from tabwitness.splitting.strata import Outcome
from tabwitness.splitting.ties import Ties
from tabwitness.splitting.validation import check_split

PARTS = (Place.TRAIN, Place.VALIDATION, Place.TEST)


def classes(labels):
    return Outcome("y", np.array(labels, float), tuple(map(str, range(max(labels) + 1))))


def grouped(labels):
    return {"site": np.array(labels, np.uint64) + np.uint64(1)}


@st.composite
def cases(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.sampled_from([3, 8, 40, 150, 700]))
    groups = {}
    for name in draw(st.sampled_from([(), ("site",), ("site",), ("site", "van")])):
        spread = rows * 20 if groups else draw(st.sampled_from([4, 12, rows]))
        groups[name] = (random.random(rows) ** 2 * spread).astype(np.uint64)  # 0 is no group
    times = None
    if draw(st.booleans()):
        times = random.integers(0, draw(st.sampled_from([9, 60, 5000])), rows).astype(float)
        times[random.random(rows) < 0.05] = np.nan
    outcome = classes(random.geometric(0.6, rows) - 1) if draw(st.booleans()) else None
    duplicates = random.integers(0, rows, (2, draw(st.sampled_from([0, rows // 10]))))
    design = Design(
        draw(st.sampled_from([0, 0.1, 0.3])),
        draw(st.sampled_from([0.05, 0.2, 0.5])),
        draw(st.sampled_from([None, None, 2, 5])),
        0 if times is None else draw(st.sampled_from([0, 1])),
        draw(st.integers(0, 99)),
    )
    return Ties(rows, outcome, groups, duplicates, times), design


@settings(max_examples=200)
@given(cases())
def test_no_split_loses_a_row_shares_a_group_or_copy_or_breaks_time_order(case):
    ties, design = case
    try:
        rounds = assign(ties, design)
    except InputError:
        event("refused")
        assert ties.times is not None or len(set(ties.units)) < (design.folds or 3)
        return
    assert len(rounds) == (design.folds or 1)
    for places in rounds:
        assert len(places) == ties.rows
        parts = [set(np.flatnonzero(places == part)) for part in PARTS]
        assert [*map(bool, parts)] == [True, bool(design.validation and not design.folds), True]
        parts = [part for part in parts if part]
        for one, other in combinations(parts, 2):
            for labels in ties.groups.values():
                assert {labels[row] for row in one} & {labels[row] for row in other} <= {0}
            assert not any({a, b} & one and {a, b} & other for a, b in ties.duplicates.T)
        if ties.times is None:
            assert sum(map(len, parts)) == ties.rows
        else:
            for earlier, later in pairwise(parts):
                assert ties.times[[*earlier]].max() + design.gap < ties.times[[*later]].min()
    tested = sum((places == Place.TEST).astype(int) for places in rounds)
    assert tested.max() == 1
    assert tested.min() == 1 or not design.folds or ties.times is not None
    assert "found" not in {one.outcome for one in check_split(Assigned.of(ties, rounds), design)}
    assert np.array_equal(rounds, assign(ties, design))


@given(st.lists(st.integers(1, 300), min_size=1, max_size=25), st.integers(0, 2**32))
def test_any_seed_keeps_every_class_within_one_row_of_its_share(sizes, seed):
    labels = np.repeat(np.arange(len(sizes) + 1), [*sizes, 30])
    (places,) = assign(Ties(len(labels), classes(labels)), Design(seed=seed))
    for part, share in zip(PARTS, (0.7, 0.15, 0.15), strict=True):
        counts = np.bincount(labels[places == part], minlength=len(sizes) + 1)
        assert np.abs(counts - share * np.bincount(labels)).max() < 1
        assert abs(counts.sum() - share * len(labels)) < 4


def test_a_tenth_of_1000_rows_holds_exactly_2_of_20_positives_and_at_random_often_none():
    labels = np.arange(1000) < 20
    plain, stratified = Ties(1000), Ties(1000, classes(labels.astype(int)))

    def positives(ties, seed):
        return labels[assign(ties, Design(0, 0.1, seed=seed))[0] == Place.TEST].sum()

    assert {positives(stratified, seed) for seed in range(50)} == {2}
    none = np.mean([positives(plain, seed) == 0 for seed in range(1000)])
    assert none == pytest.approx(0.119, abs=0.025)


def test_five_uneven_groups_fill_five_folds_and_not_six():
    groups = np.repeat(np.arange(5), [200, 40, 9, 3, 1])
    ties = Ties(253, classes((np.arange(253) < 4).astype(int)), grouped(groups))
    for seed in range(10):
        sizes = [(one == Place.TEST).sum() for one in assign(ties, Design(folds=5, seed=seed))]
        assert sorted(sizes) == [1, 3, 9, 40, 200]
    with pytest.raises(InputError, match="5 groups, which cannot fill 6 folds"):
        assign(ties, Design(folds=6))


@pytest.mark.parametrize("count", [30, 600, 6000])
def test_groups_are_stratified_and_a_rare_class_reaches_every_fold(count):
    random = np.random.default_rng(count)
    groups = np.repeat(np.arange(count), random.integers(2, 12, count))
    labels = np.where(groups < 5, 2, random.random(count)[groups] < 0.3)
    ties = Ties(len(groups), classes(labels), grouped(groups))
    for places in assign(ties, Design(folds=5)):
        tested = labels[places == Place.TEST]
        assert len(tested) / len(labels) == pytest.approx(0.2, abs=1 / count + 0.002)
        assert (tested == 1).mean() == pytest.approx((labels == 1).mean(), abs=4 / count + 0.002)
        assert (tested == 2).any()


def test_group_and_time_keep_the_shares_of_a_panel_and_every_row_of_short_groups():
    groups, times = np.array([*product(range(100), range(100))]).T
    (places,) = assign(Ties(10_000, None, grouped(groups), times=times * 1.0), Design())
    kept = np.bincount(places)[:3]
    assert kept / kept.sum() == pytest.approx([0.7, 0.15, 0.15], abs=0.05)
    assert kept.sum() > 10_000 / np.sqrt([0.7, 0.15, 0.15]).sum() ** 2  # the most at exact shares
    (places,) = assign(Ties(10_000, None, grouped(groups), times=np.arange(1e4)), Design())
    assert np.bincount(places).tolist() == [7000, 1500, 1500]


def test_an_embargo_takes_just_its_length_and_a_late_copy_goes():
    ties = Ties(100, duplicates=np.array([[95], [3]]), times=np.arange(100.0))
    (places,) = assign(ties, Design(gap=2))
    assert np.flatnonzero(places == Place.EMBARGO).tolist() == [68, 69, 83, 84]
    assert np.flatnonzero(places == Place.DUPLICATE).tolist() == [95]
    with pytest.raises(InputError, match=r"validation set has no rows.*shorter --gap"):
        assign(ties, Design(gap=15))


@pytest.mark.parametrize(
    ("places", "fault"),
    [
        ([0, 0, 0, 0, 2, 2, 2, 2], None),
        ([0, 0, 0, 0, 0, 0, 0, 0], "rows"),
        ([0, 2, 2, 2, 2, 2, 2, 2], "groups"),
        ([0, 0, 0, 2, 2, 2, 2, 2], "copies"),
        ([0, 0, 0, 0, 2, 2, 0, 2], "time"),
    ],
)
def test_the_check_finds_each_planted_fault(places, fault):
    ties = Ties(8, None, grouped([0, 0, 1, 2, 3, 4, 5, 6]), np.array([[3], [2]]), np.arange(8.0))
    checks = check_split(Assigned.of(ties, [np.array(places, np.int8)]), Design(0, 0.5))
    assert [one.check for one in checks if one.outcome == "found"] == [fault] * bool(fault)


@pytest.mark.parametrize(
    ("gap", "clock"), [("7", True), ("1m", True), ("-1d", True), ("2d", False)]
)
def test_an_ambiguous_embargo_is_refused(gap, clock):
    with pytest.raises(InputError, match="cannot be used"):
        embargo_size(gap, has_dates=clock)
