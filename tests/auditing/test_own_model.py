import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from tabwitness import InputError, audit, declare
from tabwitness.models.folds import cross_folds

ROWS = 600


def loans(seed=0):
    random = np.random.default_rng(seed)
    income, age = random.normal(50, 10, ROWS), random.uniform(20, 70, ROWS)
    town = random.choice(["Ely", "Rye", "Wem"], ROWS)
    risk = (50 - income) / 12 + (age - 45) / 20 + (town == "Rye") + random.normal(size=ROWS)
    columns = {"income": income, "age": age, "town": town, "y": risk}
    return pd.DataFrame(columns, index=random.permutation(ROWS))


def with_classes(frame, names=("no", "yes")):
    return frame.assign(y=np.array(names)[pd.qcut(frame["y"], len(names), labels=False)])


def by_name(model, numbers=("income", "age")):
    columns = make_column_transformer((StandardScaler(), [*numbers]), (OneHotEncoder(), ["town"]))
    return make_pipeline(columns, model)


def folds_of(result):
    return cross_folds(result.dataset.ladder.study.target, np.arange(ROWS))


def auc_of(model, frame, result, method="predict_proba"):
    scores = cross_val_predict(
        model, frame.drop(columns="y"), frame["y"], cv=folds_of(result), method=method
    )
    return roc_auc_score(frame["y"], scores.reshape(ROWS, -1)[:, -1])


@pytest.mark.parametrize("kind", ["pandas", "polars", "file"])
def test_a_pipeline_scores_as_in_scikit_learn(kind, tmp_path):
    frame = with_classes(loans())
    model = by_name(LogisticRegression())
    frame.to_csv(tmp_path / "loans.csv", index=False)
    table = {"pandas": frame, "polars": pl.from_pandas(frame), "file": tmp_path / "loans.csv"}[kind]
    result = audit(table, target="y", model=model)
    assert result.ladder[-1].score == pytest.approx(auc_of(model, frame, result))
    plain = cross_val_score(model, frame.drop(columns="y"), frame["y"], scoring="roc_auc")
    assert result.ladder[-1].score == pytest.approx(plain.mean(), abs=0.02)
    name = "Pipeline(ColumnTransformer, LogisticRegression)"
    assert result.to_dict()["model"] == name and name in str(result) and name in result.to_html()


@pytest.mark.parametrize(
    ("model", "method"),
    [(KNeighborsClassifier(), "predict_proba"), (LinearSVC(), "decision_function")],
)
def test_a_bare_classifier_gets_standard_scores_and_one_hot_levels(model, method):
    frame = with_classes(loans())
    result = audit(frame, target="y", model=model)
    expected = auc_of(by_name(model), frame, result, method)
    assert result.ladder[-1].score == pytest.approx(expected, abs=1e-3)


def test_several_classes_score_the_accuracy_of_cross_val_score():
    frame, model = (
        with_classes(loans(), ["low", "mid", "top"]),
        by_name(RidgeClassifier(class_weight={"mid": 2})),
    )
    result = audit(frame, target="y", model=model)
    expected = cross_val_score(model, frame.drop(columns="y"), frame["y"], cv=folds_of(result))
    assert (result.ladder[-1].metric, result.ladder[-1].score) == (
        "accuracy",
        pytest.approx(expected.mean()),
    )


@pytest.mark.parametrize("frame", [loans(), with_classes(loans(), [1, 2, 3, 4, 5])])
def test_a_regressor_scores_r_squared_even_on_ratings(frame):
    result = audit(frame, target="y", model=LinearRegression())
    inputs, model = frame.drop(columns="y"), by_name(LinearRegression())
    expected = cross_val_score(model, inputs, frame["y"], cv=folds_of(result)).mean()
    assert result.ladder[-1].metric == "r2"
    assert result.ladder[-1].score == pytest.approx(expected, abs=0.01)


def test_a_leak_that_the_pipeline_names_is_priced_as_if_it_were_left_out():
    frame = with_classes(loans())
    frame["refund"] = 75.0 * (frame["y"] == "yes")
    model = by_name(LogisticRegression(), ["income", "age", "refund"])
    result = audit(frame, target="y", model=model)
    honest = auc_of(by_name(LogisticRegression()), frame, result)
    (leak,) = [finding for finding in result.findings if finding.check == "target-leak"]
    assert (leak.cost.as_is, leak.cost.corrected) == pytest.approx((1, honest), abs=1e-4)
    assert [step.score for step in result.ladder] == pytest.approx([1, honest], abs=1e-4)


def test_a_model_that_learns_nothing_hides_no_question():
    frame = with_classes(loans())
    frame["calls"] = 3 * (frame["y"] == "yes") + np.random.default_rng(1).normal(size=ROWS)
    quick, own = (audit(frame, target="y", model=model) for model in (None, DummyClassifier()))
    asked = [[f.columns for f in r.findings if f.check == "target-leak"] for r in (quick, own)]
    assert asked == [[("calls",)]] * 2
    assert own.branches[0].score == pytest.approx(0.5, abs=0.02) and quick.model is None


def test_removing_a_code_does_not_break_a_pipeline_without_an_imputer(tmp_path):
    frame = with_classes(loans())
    frame.iloc[::12, 0] = -9999
    passport = tmp_path / "loans.passport.json"
    declare(frame, "income", missing=[-9999], passport=passport)
    model = by_name(LogisticRegression())
    first, last = audit(frame, target="y", model=model, passport=passport).ladder
    assert last.step == "codes removed" and last.score > first.score + 0.03


def test_missing_values_are_filled_within_the_fold_unless_the_model_takes_them():
    frame = with_classes(loans()).drop(columns="town")
    frame.iloc[::7, 0] = np.nan
    result = audit(frame, target="y", model=LinearSVC(C=1e4))
    filled = make_pipeline(StandardScaler(), SimpleImputer(add_indicator=True), LinearSVC(C=1e4))
    expected = auc_of(filled, frame, result, "decision_function")
    assert result.ladder[-1].score == pytest.approx(expected, abs=1e-4)
    trees = HistGradientBoostingClassifier(max_iter=5, max_bins=20)
    result = audit(frame, target="y", model=trees)
    assert result.ladder[-1].score == pytest.approx(auc_of(trees, frame, result), abs=2e-3)


def test_a_pipeline_gets_our_encoding_only_if_it_cannot_read_the_columns():
    frame = with_classes(loans())
    scaling = audit(frame, target="y", model=make_pipeline(StandardScaler(), LogisticRegression()))
    assert "one-hot" in scaling.to_html() and scaling.ladder[-1].score > 0.75
    choosing = make_pipeline(FunctionTransformer(lambda rows: rows[["age"]]), LogisticRegression())
    result = audit(frame, target="y", model=choosing)
    assert result.ladder[-1].score == pytest.approx(auc_of(choosing, frame, result))


def test_a_model_that_memorises_entities_is_scored_on_new_ones():
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 10)
    traits = random.normal(size=(60, 3))[patient] + random.normal(0, 0.05, (ROWS, 3))
    frame = pd.DataFrame(traits, columns=[*"abc"]).assign(patient=patient, y=patient % 2)
    first, *_, last = audit(frame, target="y", group="patient", model=KNeighborsClassifier()).ladder
    assert first.score > 0.95 and last.score < 0.7


def test_seeds_are_fixed_and_nothing_of_the_users_is_changed():
    frame, folds = with_classes(loans()), KFold(2, shuffle=True)
    search = GridSearchCV(RandomForestClassifier(3), {"max_depth": [2, 3]}, cv=folds)
    model = by_name(search)
    before = pickle.dumps(model)
    first, second = (audit(frame, target="y", model=model).ladder for _ in range(2))
    assert first == second and pickle.dumps(model) == before
    assert frame.equals(with_classes(loans()))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (
            by_name(LogisticRegression(), ["wage"]),
            "Pipeline.* failed on a fold of 480 rows.*leaking",
        ),
        (LogisticRegression(C=-1), "LogisticRegression failed.*'C' parameter"),
        (LogisticRegression, "takes a scikit-learn classifier or regressor"),
        (StandardScaler(), "takes a scikit-learn classifier or regressor"),
        ("trees", "takes a scikit-learn classifier or regressor"),
        (FrozenEstimator(DummyClassifier().fit([[0], [1]], [0, 1])), "cannot be refitted"),
        (LinearRegression(), "needs a classifier"),
    ],
)
def test_a_model_that_cannot_be_used_is_an_error(model, words):
    with pytest.raises(InputError, match=words):
        audit(with_classes(loans(), ["low", "mid", "top"]), target="y", model=model)


def test_a_classifier_needs_a_target_of_classes():
    with pytest.raises(InputError, match="needs a regressor"):
        audit(loans(), target="y", model=LogisticRegression())
    with pytest.raises(InputError, match="target="):
        audit(loans(), model=LogisticRegression())


def test_a_redacted_audit_names_the_model_and_hides_the_cells_in_its_error():
    frame = with_classes(loans())
    assert (
        audit(frame, target="y", model=LinearSVC(), redact=True).to_dict()["model"] == "LinearSVC"
    )
    broken = by_name(LogisticRegression(), ["town"])
    with pytest.raises(InputError, match=r"Ely|Rye|Wem"):
        audit(frame, target="y", model=broken)
    with pytest.raises(InputError, match="failed") as caught:
        audit(frame, target="y", model=broken, redact=True)
    assert not any(town in str(caught.value) for town in ("Ely", "Rye", "Wem"))
