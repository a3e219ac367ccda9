"""Which labels are one class, and which class is positive."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import accuracy_score, cohen_kappa_score, roc_auc_score

import tabwitness
from tabwitness import InputError, evaluate
from tabwitness.calibration.api import LAST_IN_ORDER


def levels(result):
    return {one.check: str(one.level) for one in result.notices}


@pytest.mark.parametrize("labels", [["a", "A", "b", "B"], ["AA", "Aa", "aa"], ["x", "X"]])
def test_short_codes_that_differ_in_case_are_different_classes(labels):
    truth = labels * 25
    table = pl.DataFrame({"y": truth, "said": [one.lower() for one in truth]})
    result = evaluate(table, truth="y", score="said")
    assert result.metrics["accuracy"].value == pytest.approx(accuracy_score(truth, table["said"]))
    assert levels(result)["label-case"] == "question"
    assert "the accuracy is 100%" in " ".join(str(result).split())


def test_naming_the_classes_settles_their_case():
    table = pl.DataFrame({"y": list("aAbB") * 25, "said": list("aabb") * 25})
    for classes, accuracy in ((list("ab"), 1), (list("aAbB"), 0.5)):
        result = evaluate(table, truth="y", score="said", classes=classes)
        assert result.metrics["accuracy"].value == accuracy
        assert "label-case" not in levels(result)


@pytest.mark.parametrize(
    ("truth", "said", "level"),
    [
        (["Yes", "yes", "No", "no"], ["yes", "yes", "no", "no"], "note"),
        (["A", "B"], ["a", "b"], None),
        (["cat"] * 9 + ["Cat", "dog"], ["cat"] * 10 + ["dog"], "note"),
        (["Y", "y", "N", "n"], ["y", "y", "n", "n"], "question"),
        (["Polish", "polish", "wax"], ["polish", "polish", "wax"], "question"),
    ],
)
def test_words_and_habits_of_typing_are_one_class(truth, said, level):
    result = evaluate(pl.DataFrame({"y": truth * 20, "said": said * 20}), truth="y", score="said")
    assert result.metrics["accuracy"].value == 1
    assert levels(result).get("label-case") == level


def test_a_score_column_for_each_case_finds_its_class():
    names, places = list("bBaA"), np.arange(200) % 4
    scores = {f"p_{name}": 0.1 + 0.6 * (places == at) for at, name in enumerate(names)}
    table = pl.DataFrame({"y": np.array(names)[places], **scores})
    result = evaluate(table, truth="y", score=list(scores))
    assert (len(result.classes), result.metrics["accuracy"].value) == (4, 1)


def test_raters_who_each_use_both_cases_mean_different_labels():
    first, second = list("aAbB") * 25, list("aAbBAaBb") * 12 + list("aAbB")
    result = tabwitness.agreement(pl.DataFrame({"p": first, "q": second}), rater=["p", "q"])
    assert result.kappa.value == pytest.approx(cohen_kappa_score(first, second))
    assert levels(result)["label-case"] == "question"
    habits = pl.DataFrame({"p": list("ab") * 50, "q": list("AB") * 50})
    assert tabwitness.agreement(habits, rater=["p", "q"]).kappa.value == 1


def loans(rows=1500, seed=0, shift=-2.2):
    random = np.random.default_rng(seed)
    risk = random.normal(shift, 1.2, rows)
    lost = random.random(rows) < expit(risk)
    status = np.where(lost, "Charged Off", "Fully Paid")
    return pl.DataFrame({"status": status, "p": expit(2 * risk), "q": expit(-2 * risk)})


def test_the_rarer_class_is_positive_and_backward_scores_lead_the_verdict():
    table = loans()
    result = evaluate(table, truth="status", score="p")
    assert result.positive == "Charged Off"
    expected = roc_auc_score(table["status"] == "Charged Off", table["p"])
    assert result.metrics["roc_auc"].value == pytest.approx(expected)
    verdict = evaluate(table, truth="status", score="q").document().verdict
    assert verdict.startswith("The scores are reversed")
    assert 'positive="Fully Paid"' in verdict


def test_classes_of_about_one_size_do_not_swap_by_chance():
    tables = (loans(seed=seed, shift=0) for seed in range(4))
    assert {evaluate(one, truth="status", score="q").positive for one in tables} == {"Fully Paid"}


def test_calibrate_keeps_the_direction_and_refuses_backward_scores(tmp_path):
    table, out = loans(), tmp_path / "out.csv"
    with pytest.raises(InputError, match=r'is reversed.*positive="Fully Paid"'):
        tabwitness.calibrate(table, truth="status", score="q", out=out, save=tmp_path / "map.json")
    assert not list(tmp_path.iterdir())
    for score, positive in (("p", None), ("q", "Fully Paid"), ("q", LAST_IN_ORDER)):
        tabwitness.calibrate(
            table, truth="status", score=score, positive=positive, method="platt", out=out
        )
        assert pl.read_csv(out).select(pl.corr(score, "calibrated")).item() > 0.8
        assert evaluate(out, truth="status", score="calibrated").metrics["roc_auc"].value > 0.7


def test_a_lineage_that_records_no_positive_class_means_the_last_in_order(tmp_path):
    out = tmp_path / "out.csv"
    options = {"truth": "status", "score": "q", "positive": "Fully Paid", "method": "platt"}
    tabwitness.calibrate(loans(), out=out, **options)
    passport = tmp_path / "out.csv.passport.json"
    text = json.dumps(json.loads(passport.read_text()))
    assert '"positive": "Fully Paid"' in text
    passport.write_text(text.replace('"positive": "Fully Paid"', '"positive": null'))
    assert evaluate(out, truth="status", score="calibrated").positive == "Fully Paid"


def test_backward_scores_for_several_classes_are_refused(tmp_path):
    random = np.random.default_rng(0)
    logits = random.normal(size=(600, 3))
    truth = (logits + random.gumbel(size=(600, 3))).argmax(axis=1)
    table = pl.DataFrame(softmax(-logits, axis=1), schema=list("pqr")).with_columns(y=truth)
    with pytest.raises(InputError, match="are reversed"):
        tabwitness.calibrate(
            table, truth="y", score=list("pqr"), classes=[0, 1, 2], out=tmp_path / "out.csv"
        )
