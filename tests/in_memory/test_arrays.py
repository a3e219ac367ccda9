import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import tabwitness as tw

RANDOM = np.random.default_rng(0)
P = RANDOM.random(300)
Y = (RANDOM.random(300) < P**2).astype(int)
INDEX = RANDOM.permutation(300)


@pytest.mark.parametrize("kind", [np.array, list, tuple, pd.Series, pl.Series])
def test_any_sequence_will_do(kind):
    result = tw.evaluate(truth=kind(Y), score=kind(P))
    assert result.metrics["roc_auc"].value == pytest.approx(roc_auc_score(Y, P))


def test_every_role_gives_what_its_column_would():
    table = pl.DataFrame({
        "truth": Y, "score": P, "versus": P**3, "group": INDEX // 5, "weight": 1 + INDEX % 3,
        "time": INDEX, "by": np.where(INDEX % 2, "north", "south"),
    })  # fmt: skip
    of_arrays = tw.evaluate(**{column.name: column.to_numpy() for column in table})
    assert of_arrays.to_dict() == tw.evaluate(table, **{c: c for c in table.columns}).to_dict()


@pytest.mark.parametrize("classes", [[0, 1, 2], [1, 2, 3], ["a", "b", "c"], [False, True]])
def test_a_matrix_has_a_column_for_each_class_in_sorted_order(classes):
    random = np.random.default_rng(1)
    scores = random.dirichlet([1] * len(classes), 300)
    truth = [classes[random.choice(len(classes), p=row)] for row in scores]
    result = tw.evaluate(truth=truth, score=scores)
    assert result.metrics["log_loss"].value == pytest.approx(log_loss(truth, scores))


def test_predicted_classes_and_several_slices():
    truth = np.array(["no", "yes"])[Y].tolist()
    result = tw.evaluate(truth=truth, score=truth, by={"odd": INDEX % 2, "late": INDEX > 99})
    assert result.metrics["accuracy"].value == 1
    assert "late" in result.to_json()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"score": P[:-1]}, "score has 299 rows, and truth has 300"),
        ({"truth": pd.Series(Y, INDEX), "score": pd.Series(P)}, "different pandas indexes"),
        ({"truth": np.c_[Y, Y]}, r"shape \(300, 2\)"),
        ({"score": "p"}, "no table was given"),
        ({"score": 0.5}, "a column's name or an array"),
        ({"score": [[0.5, 0.5], [1.0]]}, "differ in length"),
    ],
)
def test_arrays_that_do_not_line_up_are_refused(given, message):
    for job in (tw.evaluate, tw.calibrate):
        with pytest.raises(tw.InputError, match=message):
            job(**{"truth": Y, "score": P} | given)


def test_calibrate_keeps_the_index_and_applies_to_new_scores():
    own = tw.calibrate(truth=pd.Series(Y, INDEX, name="sold"), score=P)
    assert own.frame.columns.tolist() == ["sold", "score", "calibrated"]
    assert own.frame.index.tolist() == INDEX.tolist()
    new = pd.Series([0.2, 0.5, 0.9], ["a", "b", "c"])
    applied = tw.calibrate(truth=Y, score=P, apply_to=new).frame["calibrated"]
    assert applied.to_dict() == pytest.approx((new**2).to_dict(), abs=0.1)
    again = tw.calibrate(score=new, calibrator=own.calibrator).frame["calibrated"]
    assert again.tolist() == pytest.approx(applied.tolist())
    with pytest.raises(tw.InputError, match="would be inflated"):
        tw.calibrate(truth=Y, score=P, apply_to=P)


def test_labels_may_be_numbers_and_series_may_share_a_name():
    frame = pd.DataFrame({0: Y, 1: P})
    result = tw.evaluate(tw.load(frame, target=0), truth=0, score=1)
    assert result.metrics["roc_auc"].value == pytest.approx(roc_auc_score(Y, P))
    named = tw.calibrate(truth=pd.Series(Y, name="y"), score=pd.Series(P, name="y"))
    assert named.frame.columns.tolist() == ["y", "score", "calibrated"]
