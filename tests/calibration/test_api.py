import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import brier_score_loss

import tabwitness
from tabwitness import Calibrator, InputError

ROLES = {"truth": "sold", "score": "p"}
QUICK = ROLES | {"method": "platt"}


def sales(rows=600, seed=0, sharpness=3):
    random = np.random.default_rng(seed)
    logits = random.normal(0, 1.5, rows)
    sold = np.where(random.random(rows) < expit(logits), "yes", "no")
    return pl.DataFrame({"sold": sold, "p": expit(sharpness * logits), "z": sharpness * logits})


def pets(rows=400):
    random = np.random.default_rng(0)
    logits = random.normal(size=(rows, 3))
    pet = np.array(["cat", "dog", "eel"])[(logits + random.gumbel(size=(rows, 3))).argmax(axis=1)]
    scores = pl.DataFrame(softmax(3 * logits + [2, 0, 0], axis=1), ["p_cat", "p_dog", "p_eel"])
    return scores.with_columns(pet=pet)


@pytest.fixture
def file(write):
    return write(sales().write_csv(), "sales.csv")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


def kinds(result):
    return {one.check for one in result.notices}


def test_the_reported_change_is_that_of_the_written_column(run, file, out):
    code, printed, _ = run(
        "calibrate", file, "--truth", "sold", "--score", "p", "--out", out, "--json"
    )
    found, written = json.loads(printed), pl.read_csv(out)
    before, after = (
        brier_score_loss(written["sold"] == "yes", written[c]) for c in ("p", "calibrated")
    )
    assert (code, found["positive"], found["out_of_fold"]) == (0, "yes", True)
    assert found["brier"]["change"]["value"] == pytest.approx(after - before)
    assert found["brier"]["change"]["high"] < 0
    assert written.drop("calibrated").equals(sales())
    assert tabwitness.verify(out).ok and tabwitness.replay(out).ok


def test_good_scores_are_left_alone_to_the_last_digit(out):
    result = tabwitness.calibrate(sales(sharpness=1), out=out, **ROLES)
    assert "Keep the original scores" in str(result) and not result.notices
    assert pl.read_csv(out)["calibrated"].equals(sales(sharpness=1)["p"])


def test_logits_give_what_their_probabilities_give(file, out):
    values = []
    for given in ({}, {"score": "z", "logits": True}):
        tabwitness.calibrate(file, out=out, **QUICK | given)
        values.append(pl.read_csv(out)["calibrated"].to_numpy())
    assert values[0] == pytest.approx(values[1], abs=1e-6)


def test_rows_with_missing_values_are_kept(out):
    rows = sales()
    rows[0, "sold"], rows[1, "p"] = None, None
    result = tabwitness.calibrate(rows, out=out, **QUICK)
    written = pl.read_csv(out)["calibrated"]
    assert written.is_null().arg_true().to_list() == [1] and len(written) == 600
    assert written[0] == pytest.approx(result.calibrator.predict_proba([rows[0, "p"]])[0, 1])
    assert kinds(result) == {"no-truth", "no-score"}


def test_a_saved_calibrator_gives_what_apply_to_gave(run, write, file, tmp_path):
    new = write(sales(50, seed=1).drop("sold").write_csv(), "new.csv")
    first, second, saved = tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "map.json"
    tabwitness.calibrate(file, out=first, apply_to=new, save=saved, **QUICK)
    assert run("calibrate", new, "--calibrator", saved, "--out", second)[0] == 0
    written = pl.read_csv(first)
    assert written.equals(pl.read_csv(second))
    assert written["calibrated"].to_numpy() == pytest.approx(expit(written["z"] / 3), abs=0.06)
    loaded = Calibrator.load(saved).predict_proba(written["p"])[:, 1]
    assert loaded.tolist() == written["calibrated"].to_list()
    assert "own-rows" in kinds(tabwitness.calibrate(file, calibrator=saved, out=tmp_path / "c.csv"))
    saved.unlink()
    assert tabwitness.replay(first).ok and tabwitness.replay(second).ok


def test_whole_scores_to_learn_from_do_not_bind_the_other_table(out):
    hard = sales().with_columns(p=pl.col("p").round().cast(pl.Int64).cast(pl.String))
    new = pl.DataFrame({"p": ["0", "1"] * 30 + ["0.5"]})
    tabwitness.calibrate(hard, apply_to=new, out=out, **QUICK)
    assert pl.read_csv(out)["calibrated"][-1] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("option", ["calibrator", "save", "apply_to"])
def test_a_lineage_cannot_name_a_path(file, out, option):
    tabwitness.calibrate(file, out=out, **QUICK)
    passport = Path(f"{out}.passport.json")
    document = json.loads(passport.read_text())
    document["resources"][0]["tabwitness:lineage"][0]["options"][option] = str(
        out.parent / "x.json"
    )
    passport.write_text(json.dumps(document))
    with pytest.raises(InputError, match=f'The lineage gives calibrate .*"{option}"'):
        tabwitness.replay(out)


@pytest.mark.parametrize(("part", "sound"), [("validation", True), ("test", False)])
def test_verify_allows_the_validation_part_and_not_the_test_part(file, out, tmp_path, part, sound):
    tabwitness.split(file, out=tmp_path / "parts")
    learnt, saved = tmp_path / "parts" / f"{part}.csv", tmp_path / "map.json"
    other = tmp_path / "parts" / ("test.csv" if sound else "validation.csv")
    for table, options in (
        (learnt, QUICK),
        (learnt, QUICK | {"apply_to": other, "save": saved}),
        (other, {"calibrator": saved}),
    ):
        result = tabwitness.calibrate(table, out=out, **options)
        assert tabwitness.verify(out).ok == sound
        assert kinds(result) == (set() if sound else {"test-rows"})


def test_each_class_gets_its_column_however_the_scores_are_ordered(out, tmp_path):
    scores, other = ["p_eel", "p_cat", "p_dog"], tmp_path / "other.csv"
    result = tabwitness.calibrate(pets(), truth="pet", score=scores, out=out)
    written = pl.read_csv(out)
    assert result.columns == ("calibrated_eel", "calibrated_cat", "calibrated_dog")
    assert written.select(result.columns).sum_horizontal().to_numpy() == pytest.approx(1)
    assert written["calibrated_cat"].mean() == pytest.approx(
        (written["pet"] == "cat").mean(), abs=0.03
    )
    renamed = pets().rename(lambda name: name.replace("p_", "q_"))
    tabwitness.calibrate(
        renamed, calibrator=result.calibrator, score=renamed.columns[:3], out=other
    )
    assert (pl.read_csv(other)["calibrated_cat"] - written["calibrated_cat"]).abs().mean() < 0.03


def test_two_columns_keep_their_classes_when_the_first_is_positive(out):
    rows = sales().with_columns(a=1 - pl.col("p"))
    tabwitness.calibrate(rows, out=out, positive="no", **QUICK | {"score": ["a", "p"]})
    written = pl.read_csv(out)
    assert written["calibrated_yes"].to_numpy() == pytest.approx(expit(written["z"] / 3), abs=0.08)


def test_absent_classes_are_named(out):
    rows = pets().filter(pl.col("pet") != "eel")
    result = tabwitness.calibrate(rows, truth="pet", score=rows.columns[:3], out=out)
    assert kinds(result) == {"absent-class"}


def test_groups_and_time_reach_the_interval(out):
    rows = sales().with_columns(shop=np.arange(600) % 50, day=np.arange(600) // 3)
    result = tabwitness.calibrate(rows, out=out, group="shop", time="day", **QUICK)
    assert "50 groups of shop and time order in day" in result.outcome.dependence


def test_the_report_has_plots_and_keeps_labels_as_text(out, tmp_path):
    rows = sales().with_columns(pl.col("sold").replace("yes", "z<b>"))
    tabwitness.calibrate(rows, out=out, html=tmp_path / "page.html", **QUICK)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "After, out of fold" in page and "platt (chosen)" in page and "z<b>" not in page


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (sales(5), {}, "at least 10 rows"),
        (sales().with_columns(sold=pl.lit("yes")), {}, "have the same class"),
        (sales(), {"score": "z"}, "logits="),
        (sales(), {"truth": "z"}, "predictions cannot be calibrated"),
        (sales().with_columns(p=None), {}, "is empty"),
        (sales().with_columns(p="sold"), {}, "predicted classes"),
        (sales(), {"truth": None}, "truth="),
        (sales(), {"method": "plat"}, 'Did you mean "platt"'),
        (sales(), {"name": "z"}, "name="),
        (sales(), {"calibrator": "map.json"}, "Remove truth="),
        (sales(), {"apply_to": sales().drop("p")}, 'In table: The table has no column "p"'),
    ],
)
def test_bad_input_gets_a_sentence_and_writes_nothing(rows, options, message, out):
    with pytest.raises(InputError, match=message):
        tabwitness.calibrate(rows, out=out, **ROLES | options)
    assert not list(out.parent.iterdir())


def test_no_file_is_lost_to_a_wrong_name(file, out, write):
    for options, message in (
        ({"save": file}, "never overwritten"),
        ({"save": write("{}", "other.json")}, "not overwritten"),
        ({"html": file}, "never overwritten"),
        ({"html": write("kept", "notes.txt")}, "not overwritten"),
        ({"apply_to_passport": file}, "Pass both"),
        ({"save": out}, "different files"),
        ({"out": file}, "never overwritten"),
        ({"apply_to": file}, "out-of-fold"),
    ):
        with pytest.raises(InputError, match=message):
            tabwitness.calibrate(file, **QUICK | {"out": out} | options)
    assert pl.read_csv(file).equals(sales()) and not out.exists()


def test_the_brier_score_as_given_is_the_one_that_evaluate_reports(file, out):
    before = tabwitness.calibrate(file, out=out, **QUICK).outcome.before
    judged = tabwitness.evaluate(file, **ROLES).metrics["brier"]
    assert (before.low, before.high) == pytest.approx((judged.low, judged.high))
