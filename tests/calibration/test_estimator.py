import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from tabwitness import Calibrator, InputError
from tabwitness.calibration.methods import METHODS
from tabwitness.calibration.stored import Stored, _checksum

RANDOM = np.random.default_rng(0)
LOGITS = RANDOM.normal(size=(300, 3))
TRUTH = np.array(["a", "b", "c"])[(LOGITS + RANDOM.gumbel(size=(300, 3))).argmax(axis=1)]
SCORES = softmax(3 * LOGITS, axis=1)


@pytest.fixture
def saved(tmp_path):
    Calibrator("platt").fit(SCORES[:, 0], TRUTH == "a").save(tmp_path / "map.json")
    return tmp_path / "map.json"


def test_it_works_with_scikit_learns_tools():
    briers = [
        cross_val_score(Calibrator(one), SCORES, TRUTH, cv=2, scoring="neg_brier_score").mean()
        for one in ("none", "temperature")
    ]
    assert briers[1] > briers[0] + 0.05
    calibrator = clone(Calibrator("vector", logits=True)).fit(LOGITS, TRUTH)
    assert pickle.loads(pickle.dumps(calibrator)).predict(5 * np.eye(3)).tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_calibrator_gives_the_same_digits(method, tmp_path):
    calibrator = Calibrator(method).fit(SCORES, TRUTH)
    calibrator.save(tmp_path / "map.json")
    loaded = Calibrator.load(tmp_path / "map.json")
    assert (loaded.predict_proba(SCORES) == calibrator.predict_proba(SCORES)).all()
    assert loaded.classes_.tolist() == ["a", "b", "c"]


def test_files_of_format_1_give_what_they_gave_when_they_were_saved():
    cases = json.loads((Path(__file__).parent / "format_1.json").read_text(encoding="utf-8"))
    assert len(cases) == 17
    for case in cases:
        found = Stored.from_dict(case["calibrator"]).apply(np.array(case["scores"]))
        assert found == pytest.approx(np.array(case["calibrated"]), abs=1e-9)


def test_a_frames_columns_are_found_by_name_after_loading(tmp_path):
    frame = pl.DataFrame(SCORES, ["pa", "pb", "pc"])
    calibrator = Calibrator("vector").fit(frame, TRUTH)
    calibrator.save(tmp_path / "map.json")
    for one in (calibrator, Calibrator.load(tmp_path / "map.json")):
        assert one.predict_proba(frame["pc", "pa", "pb"]) == pytest.approx(
            calibrator.predict_proba(frame)
        )
        with pytest.raises(InputError, match="must have the columns"):
            one.predict_proba(frame.rename({"pa": "x"}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "truncated"),
        (lambda text: "", "truncated"),
        (lambda text: text.replace('"platt"', '"sigmoid"'), "was changed"),
        (lambda text: text.replace("0.", "1.", 1), "was changed"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade"),
        (lambda text: "[1]", "is not a calibrator"),
    ],
)
def test_a_damaged_file_is_refused(saved, damage, message):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(InputError, match=message):
        Calibrator.load(saved)


@pytest.mark.parametrize(
    "change",
    [{"method": "magic"}, {"parts": []}, {"parts": [{"coefficients": [1.0]}]}, {"width": 3}],
)
def test_nonsense_under_a_fresh_checksum_is_refused(saved, change):
    document = json.loads(saved.read_text()) | change
    with pytest.raises(InputError, match="invalid parameters"):
        Stored.from_dict(document | {"checksum": _checksum(document)})


def test_another_layout_is_no_change(saved):
    text = json.dumps(json.loads(saved.read_text()), sort_keys=True, indent=4)
    saved.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Calibrator.load(saved).method_ == "platt"


def test_a_class_that_the_truth_lacks_must_be_named():
    rows = TRUTH != "b"
    with pytest.raises(InputError, match="name any that y lacks"):
        Calibrator().fit(SCORES[rows], TRUTH[rows])
    calibrator = Calibrator(classes=["a", "b", "c"]).fit(SCORES[rows], TRUTH[rows])
    assert 0 < calibrator.predict_proba(SCORES)[:, 1].mean() < 0.05


@pytest.mark.parametrize("scores", [LOGITS, SCORES / 2, SCORES * [1, np.nan, 1]])
def test_scores_that_are_no_probabilities_are_refused(scores):
    with pytest.raises(InputError, match=r"must contain probabilities|NaN"):
        Calibrator().fit(scores, TRUTH)


@pytest.mark.parametrize("gap", [None, np.nan])
@pytest.mark.parametrize("name", ["y", "groups", "times"])
def test_missing_values_are_refused_by_name(name, gap):
    given = {"y": TRUTH} | {name: [gap, *np.arange(299) % 3]}
    with pytest.raises(InputError, match=f"^{name} has missing values"):
        Calibrator().fit(SCORES, **given)
