import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_validate

from tabwitness import InputError
from tabwitness.splitting.splitter import Splitter

X = np.random.default_rng(0).normal(size=(240, 4))
Y = (X[:, 0] > 0.5).astype(int)
GROUPS = np.arange(240) % 30
DAYS = pd.date_range("2024-01-01", periods=240)


def listed(folds):
    return [(train.tolist(), test.tolist()) for train, test in folds]


@pytest.mark.parametrize("routing", [False, True])
def test_scikit_learn_hands_it_the_groups(routing):
    given = {"params": {"groups": GROUPS}} if routing else {"groups": GROUPS}
    with sklearn.config_context(enable_metadata_routing=routing):
        found = cross_validate(
            LogisticRegression(), X, Y, cv=Splitter(), return_indices=True, **given
        )
    assert sorted(np.concatenate(found["indices"]["test"])) == [*range(240)]
    for train, test in zip(*found["indices"].values(), strict=True):
        assert not set(GROUPS[train]) & set(GROUPS[test])
        assert Y[test].mean() == pytest.approx(Y.mean(), abs=0.03)


def test_a_search_runs_by_group_and_time_on_sparse_rows():
    cv = Splitter(3, time=DAYS, gap="3d")
    search = GridSearchCV(LogisticRegression(), {"fit_intercept": [True, False]}, cv=cv)
    assert search.fit(csr_array(X), Y, groups=GROUPS).best_score_ > 0.8
    for train, test in cv.split(X, Y, GROUPS):
        assert train.max() + 3 < test.min()
        assert not set(GROUPS[train]) & set(GROUPS[test])


@pytest.mark.parametrize(
    ("time", "gap"),
    [
        (np.arange(240), 2),
        (DAYS, "2d"),
        (DAYS.date, pd.Timedelta(days=2)),
        (pd.Series(DAYS.tz_localize("UTC")), "48h"),
        ("day", "2 days"),
    ],
)
def test_by_time_it_agrees_with_scikit_learn(time, gap):
    frame = pd.DataFrame(X).assign(day=DAYS)
    ours = Splitter(3, time=time, gap=gap).split(frame)
    assert listed(ours) == listed(TimeSeriesSplit(3, gap=2).split(X))


def test_copies_stay_together_unless_told_otherwise():
    doubled = np.vstack([X, X])
    for copies in (True, False):
        folds = Splitter(copies=copies).split(doubled)
        assert any(set(train % 240) & set(test % 240) for train, test in folds) != copies


def test_texts_with_missing_values_and_a_rare_class():
    labels = pd.Series(["rare", None, *["usual"] * 238], dtype="string")
    groups = [None, float("nan"), *(f"g{one}" for one in GROUPS[2:])]
    texts = [f"text {row}" for row in range(240)]
    with pytest.warns(UserWarning, match='"rare" has 1 row'):
        assert sum(len(test) for _, test in Splitter().split(texts, labels, groups)) == 240


def test_too_few_groups_or_times_are_refused():
    with pytest.raises(InputError, match="cannot fill 5 folds"):
        listed(Splitter().split(X, Y, GROUPS % 3))
    with pytest.raises(InputError, match="10 times for 240 rows"):
        listed(Splitter(time=DAYS[:10]).split(X))


def test_rows_with_no_time_are_in_no_fold_and_it_says_so():
    with pytest.warns(UserWarning, match="1 row .* with no time"):
        folds = listed(Splitter(time=[np.nan, *range(239)]).split(X))
    assert not any(0 in train + test for train, test in folds)


def test_a_missing_value_in_a_list_of_groups_is_no_group():
    groups = [float("nan")] * 200 + [f"g{one}" for one in range(40)]
    assert [len(test) for _, test in Splitter().split(X, groups=groups)] == [48] * 5
