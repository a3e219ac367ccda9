import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import tabwitness
from tabwitness import InputError, evaluate


def calibrated(rows=2000, seed=0):
    random = np.random.default_rng(seed)
    z = 2 * random.normal(size=rows) - 1
    y = 1 * (random.random(rows) < expit(z))
    return pl.DataFrame({"y": y, "p": expit(z), "z": z, "noise": random.normal(size=rows)})


@pytest.fixture(scope="module")
def two_normals():
    """Exact probabilities for N(0, 1) against N(2, 1), with 5% positives."""
    negatives, positives = (norm.ppf((np.arange(n) + 0.5) / n) for n in (19_000, 1000))
    x = np.concatenate([negatives, positives + 2])
    z = 2 * x - 2 + np.log(0.05 / 0.95)
    y = 1 * (np.arange(len(x)) >= len(negatives))
    return pl.DataFrame({"y": y, "p": expit(z), "weighted": expit(z + np.log(12))})


def kinds(result):
    return {one.check for one in result.notices}


def test_it_is_quiet_on_good_probabilities_and_prints_json(run, tmp_path):
    calibrated().write_csv(tmp_path / "p.csv")
    code, printed, _ = run("evaluate", "p.csv", "--truth", "y", "--score", "p", "--json")
    found = json.loads(printed)
    assert (code, found["notices"], found["positive"]) == (0, [], "1")
    for name in ("accuracy", "roc_auc", "average_precision", "brier"):
        one = found["metrics"][name]
        assert one["low"] < one["value"] < one["high"]


def test_costs_give_the_threshold_and_its_class_weight(two_normals):
    result = evaluate(two_normals, truth="y", score="p", cost_fn=12)
    assert (round(result.threshold.value, 3), result.threshold.class_weight) == (0.077, 12)
    assert round(result.metrics["recall"].value, 2) == 0.78
    assert round(result.metrics["precision"].value, 2) == 0.27
    assert result.threshold.cost.value == pytest.approx(result.threshold.hindsight[1], rel=0.01)
    weighted = evaluate(two_normals, truth="y", score="weighted")
    assert weighted.metrics["recall"] == result.metrics["recall"]
    assert "class weight of 12" in weighted.notices[0].message


@pytest.mark.parametrize("told", [{"trained_weight": 12}, {"trained_share": 12 / 31}])
def test_weighting_and_resampling_are_undone(two_normals, told):
    result = evaluate(two_normals, truth="y", score="weighted", **told)
    honest = evaluate(two_normals, truth="y", score="p").metrics["brier"].value
    assert result.metrics["brier"].value == pytest.approx(honest)
    assert result.correction.brier_as_is.low > honest
    assert not result.notices


def test_a_wanted_recall_is_reached_by_the_printed_threshold(two_normals):
    result = evaluate(two_normals, truth="y", score="p", recall=0.84)
    assert round(result.metrics["precision"].value, 2) == 0.22
    positives = two_normals.filter(y=1)["p"]
    assert (positives > result.threshold.value).mean() == 0.84
    assert f"above {result.threshold.value}," in str(result)
    safer = evaluate(two_normals, truth="y", score="p", threshold=result.threshold.safer)
    assert 0.84 <= safer.metrics["recall"].low < 0.842


def test_precision_at_another_prevalence(two_normals):
    result = evaluate(two_normals, truth="y", score="p", prevalence=0.5, recall=0.5)
    assert round(result.at_prevalence.average_precision.value, 3) == 0.922
    assert result.at_prevalence.precision.value == pytest.approx(0.5 / (0.5 + norm.sf(2)), abs=1e-3)


def test_checked_rows_set_a_ceiling_and_a_score_above_it_is_flagged():
    y = np.arange(2000) % 2
    trusted = [
        1 - one if at < 26 else one if at < 240 else None for at, one in enumerate(y.tolist())
    ]
    table = pl.DataFrame({"y": y, "p": 0.01 + 0.98 * y, "trusted": trusted})
    result = evaluate(table, truth="y", score="p", checked="trusted")
    assert round(result.ceiling.scores["accuracy"], 3) == 0.892
    assert "look for target leakage" in result.notices[0].message
    assert "above-ceiling" not in kinds(
        evaluate(calibrated(), truth="y", score="p", label_noise=0.1)
    )


def test_the_ceiling_is_what_the_true_labels_score_against_noisy_ones():
    random = np.random.default_rng(0)
    true = 1 * (random.random(40_000) < 0.2)
    y = np.where(random.random(40_000) < 0.25, random.permutation(true), true)
    table = pl.DataFrame({"y": y, "p": 0.05 + 0.75 * true})
    result = evaluate(table, truth="y", score="p", label_noise=float(np.mean(y != true)))
    for name, ceiling in result.ceiling.scores.items():
        assert ceiling == pytest.approx(result.metrics[name].value, abs=0.005), name


def test_a_paired_comparison_says_when_it_cannot_tell():
    table = calibrated().with_columns(
        near=pl.col("z") + 0.02 * pl.col("noise"), far=pl.col("z") + 2 * pl.col("noise")
    )
    near = evaluate(table, truth="y", score="z", versus="near", logits=True)
    assert near.versus.better is None
    assert "z and near are not significantly different" in str(near)
    far = evaluate(table, truth="y", score="far", versus="z", logits=True)
    gap = roc_auc_score(table["y"], table["far"]) - roc_auc_score(table["y"], table["z"])
    assert far.versus.differences["roc_auc"].value == pytest.approx(gap)
    assert "z beats far" in str(far)


def test_a_weak_slice_is_named_and_even_slices_are_not():
    table = calibrated(4000).with_columns(
        shop=pl.Series(["north", "South", "east", "south "] * 1000)
    )
    assert not evaluate(table, truth="y", score="p", by=["shop", "noise"]).notices
    broken = pl.when(shop="east").then(pl.col("p").shuffle(0)).otherwise("p")
    result = evaluate(table.with_columns(p=broken), truth="y", score="p", by="shop")
    assert [(one.rows, one.worse) for one in result.slices] == [
        (2000, False), (1000, True), (1000, False),
    ]  # fmt: skip


def test_copies_of_rows_in_groups_do_not_narrow_the_interval():
    table = calibrated(300).with_row_index("patient")
    once = evaluate(table, truth="y", score="p").metrics["roc_auc"]
    again = evaluate(pl.concat([table] * 10), truth="y", score="p", group="patient")
    assert again.metrics["roc_auc"].low == pytest.approx(once.low, abs=1e-3)


def test_training_rows_are_flagged_even_after_predictions_were_added(tmp_path):
    calibrated().drop("p").write_csv(tmp_path / "all.csv")
    tabwitness.split(tmp_path / "all.csv", out=tmp_path / "parts")
    found = {}
    for part in ("train", "test"):
        file = tmp_path / "parts" / f"{part}.csv"
        table = pl.read_csv(file)
        table.with_columns(p=expit(table["z"].to_numpy())).write_csv(file)
        found[part] = "training-rows" in kinds(evaluate(file, truth="y", score="p"))
    assert found == {"train": True, "test": False}


def test_weights_from_compare_are_used_or_pointed_out(tmp_path):
    table, file = calibrated(600), tmp_path / "weighted.csv"
    tabwitness.compare(table, calibrated(1200, seed=1).filter(pl.col("z") > -1), weights=file)
    assert "unused-weights" in kinds(evaluate(file, truth="y", score="p"))
    result = evaluate(file, truth="y", score="p", weight="weight")
    assert result.classes[1].share > table["y"].mean() + 0.1


@pytest.mark.parametrize(
    ("labels", "column", "positive"),
    [
        (("no", "Yes"), "p", "Yes"),
        ((-1, 1), "p", "1"),
        ((False, True), "p", "true"),
        ((2, 10), "p", "10"),
        (("stayed", "churned"), "p_churned", "churned"),
        (("not spam", "spam"), "P(spam)", "spam"),
        (("yes", "no"), "p_no", "no"),
    ],
)
def test_the_positive_class_is_stated(labels, column, positive):
    table = calibrated(200)
    renamed = pl.DataFrame({"y": [labels[one] for one in table["y"]], column: table["p"]})
    result = evaluate(renamed, truth="y", score=column)
    assert result.positive == positive
    assert result.metrics["roc_auc"].value == pytest.approx(roc_auc_score(table["y"], table["p"]))


def test_scores_for_the_other_class_are_noticed():
    table = calibrated().with_columns(q=1 - pl.col("p"))
    assert kinds(evaluate(table, truth="y", score="q")) == {"reversed"}
    assert not evaluate(table, truth="y", score="q", positive=0).notices
    both = evaluate(table, truth="y", score=["q", "p"], positive=0, versus="q")
    assert both.versus.differences["brier"].value == pytest.approx(0)


def test_columns_are_matched_to_classes_by_name_and_a_class_may_be_absent():
    table = pl.DataFrame(
        {"y": ["cat", "Cow ", "cow", "cat"], "p_dog": 0.1, "p_cow": [0.2, 0.8, 0.7, 0.1]}
    ).with_columns(p_cat=0.9 - pl.col("p_cow"))
    result = evaluate(table, truth="y", score=["p_dog", "p_cow", "p_cat"])
    assert result.metrics["accuracy"].value == 1
    assert "absent-class" in kinds(result)


def test_predicted_labels_and_ranks_get_the_metrics_that_they_define():
    table = pl.DataFrame({"y": list("aabbcc"), "one": list("aabbcd"), "two": list("aaaacc")})
    labelled = evaluate(table, truth="y", score="one", versus="two")
    assert labelled.metrics.keys() == {"accuracy", "balanced_accuracy", "f1"}
    assert labelled.versus.differences["accuracy"].value == pytest.approx(1 / 6)
    ranked = evaluate(calibrated(), truth="y", score="z", ranks=True)
    assert ranked.metrics.keys() == {"roc_auc", "average_precision"}


def test_codes_leave_a_quantity_and_missing_values_are_counted():
    random = np.random.default_rng(0)
    p = random.uniform(5, 9, 500)
    y = np.where(np.arange(500) < 40, -999, p + random.normal(0, 0.5, 500))
    table = pl.DataFrame({"y": y, "p": [*p[:-3], None, None, None]})
    result = evaluate(table, truth="y", score="p")
    assert (result.rows, kinds(result)) == (457, {"missing-code", "no-truth", "no-score"})
    assert result.metrics["rmse"].low < 0.5 < result.metrics["rmse"].high


def test_a_file_as_a_spreadsheet_saves_it(write):
    text = "Scores\n\nsold;chance\nYES;80%\nno;12,5%\nyes;35%\nNo;40%\n;\n"
    result = evaluate(write(text), truth="sold", score="chance")
    assert result.metrics["roc_auc"].value == 0.75
    assert result.metrics["brier"].value == pytest.approx((0.04 + 0.125**2 + 0.65**2 + 0.16) / 4)


@pytest.mark.parametrize(
    "table",
    [
        {"y": [0, 0, 1, 1], "p": [0.0, 0.0, 1.0, 1.0]},
        {"y": [0, 0, 1, 1], "p": [1.0, 1.0, 0.0, 0.0]},
        {"y": [0, 0, 0], "p": [0.1, 0.2, 0.9]},
        {"y": [0, 1], "p": [0.5, 0.5]},
        {"y": [1.5, 2.5, 3.5], "p": [1.5, 2.5, 3.5]},
        {"y": [1.5, 1.5, 1.5], "p": [1.0, 2.0, 3.0]},
    ],
)
def test_degenerate_predictions_are_reported(table):
    frame = pl.DataFrame(table).with_columns(q="p", k=pl.int_range(pl.len()) % 2)
    result = evaluate(frame, truth="y", score="p", versus="q", by="k")
    assert json.loads(result.to_json())["versus"]["better"] is None
    assert "not significantly different" in result.to_html()


def test_a_perfect_score_on_few_rows_is_not_called_certain():
    table = pl.DataFrame({"y": [0] * 8 + [1] * 8, "p": np.linspace(0.1, 0.9, 16)})
    assert evaluate(table, truth="y", score="p").metrics["roc_auc"].low < 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "z"}, "logits="),
        ({"score": "P"}, 'Did you mean "p"'),
        ({"score": "y"}, "both truth= and score="),
        (
            {"score": ["p", "noise"], "logits": True, "classes": ["a", "b"]},
            "in addition to the classes",
        ),
        ({"score": "p", "positive": "yes"}, "not one of the true labels"),
        ({"score": "p", "weight": "z"}, "weight of 0 or more"),
        ({"score": "p", "recall": 90}, "such as 0.9"),
        ({"score": "p", "recall": 0.9, "threshold": 0.2}, "Pass only one"),
        ({"score": "p", "label_noise": 5}, "proportion of wrong labels"),
        ({"score": "p", "trained_share": 1.5}, "between 0 and 1"),
        ({"score": "z", "ranks": True, "cost_fn": 3}, "Calibrate the scores first"),
        ({"score": "z", "task": "regression", "recall": 0.5}, "two classes"),
    ],
)
def test_bad_requests_get_a_sentence(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(calibrated(50), truth="y", **options)


def test_a_count_that_mentions_users_is_no_group_and_a_found_group_can_be_dismissed(tmp_path):
    table, file = calibrated(), tmp_path / "p.csv"
    levels = (table["z"].rank() // 201).cast(pl.Int64)
    counts = evaluate(table.with_columns(user_complaints=levels), truth="y", score="p")
    assert counts.intervals == "treat rows as independent"
    table.with_columns(user=levels).write_csv(file)
    assert evaluate(file, truth="y", score="p").intervals == "account for 10 groups of user"
    tabwitness.declare(file, "user", dismiss="repeated-entity", reason="a rank")
    assert evaluate(file, truth="y", score="p").intervals == "treat rows as independent"


def three_classes(names, columns):
    random = np.random.default_rng(0)
    probabilities = random.dirichlet([0.5] * 3, 600)
    drawn = (probabilities.cumsum(axis=1) < random.random((600, 1))).sum(axis=1)
    table = pl.DataFrame(probabilities, schema=columns).with_columns(
        y=pl.Series(names).gather(drawn)
    )
    return table, np.mean(probabilities.argmax(axis=1) == drawn)


def test_a_class_with_a_space_finds_its_column():
    columns = ["p_very_low", "p_medium", "p_very_high"]
    table, accuracy = three_classes(["Very low", "medium", "very-high"], columns)
    assert evaluate(table, truth="y", score=columns).metrics["accuracy"].value == pytest.approx(
        accuracy
    )


def test_columns_out_of_sorted_order_are_refused_until_their_classes_are_named(tmp_path):
    names, columns = ["low", "medium", "high"], ["a", "b", "c"]
    table, accuracy = three_classes(names, columns)
    with pytest.raises(InputError, match='a for "low", b for "medium" and c for "high"'):
        tabwitness.calibrate(table, truth="y", score=columns, out=tmp_path / "out.csv")
    result = evaluate(table, truth="y", score=columns, classes=names)
    assert result.metrics["accuracy"].value == pytest.approx(accuracy)


@pytest.mark.parametrize("rare", [0.02, 0.3])
def test_a_word_among_numbered_classes_is_a_class(write, rare):
    random = np.random.default_rng(0)
    y, said = random.choice(["1", "2", "3", "4+"], (2, 500), p=[*[(1 - rare) / 3] * 3, rare])
    text = "y,said\n" + "\n".join(map(",".join, zip(y, said, strict=True)))
    result = evaluate(write(text), truth="y", score="said")
    assert (result.rows, result.metrics["accuracy"].value) == (
        500,
        pytest.approx(np.mean(y == said)),
    )


def test_many_numbered_classes_prompt_a_question():
    y = np.random.default_rng(0).integers(0, 20, 400)
    table = pl.DataFrame({"y": y, "said": np.where(np.arange(400) % 5, y, 3)})
    assert "maybe-classes" in kinds(evaluate(table, truth="y", score="said"))
    assert evaluate(table, truth="y", score="said", task="classification").task == "multiclass"


def test_a_calibrated_score_keeps_its_positive_class(tmp_path):
    table = calibrated().select(
        y=pl.col("y").replace_strict({1: "fraud", 0: "normal"}), p_fraud="p"
    )
    tabwitness.calibrate(table, truth="y", score="p_fraud", out=tmp_path / "out.csv")
    assert evaluate(tmp_path / "out.csv", truth="y", score="calibrated").positive == "fraud"


def test_deciles_are_no_groups_and_users_are():
    table = calibrated()
    deciles = table.with_columns(
        band="D" + (pl.col("p").rank() // 201).cast(pl.Int64).cast(pl.String)
    )
    assert evaluate(deciles, truth="y", score="p").intervals == "treat rows as independent"
    users = table.with_columns(user_id=(pl.int_range(2000) % 70).clip(10))
    assert evaluate(users, truth="y", score="p").intervals == "account for 60 groups of user_id"


@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("names", [("p", "p_no"), ("p_no", "p_yes")])
def test_a_second_model_is_for_the_class_in_its_own_name(names, logits):
    table = calibrated(300)
    yes, no = (table["z"], -table["z"]) if logits else (table["p"], 1 - table["p"])
    scores = {name: no if name == "p_no" else yes for name in names}
    table = table.select(y=pl.col("y").replace_strict({1: "yes", 0: "no"}), **scores)
    result = evaluate(table, truth="y", score=names[0], versus=names[1], logits=logits)
    assert result.versus.metrics["roc_auc"].value > 0.8
    assert result.versus.differences["brier"].value == pytest.approx(0)


def test_a_second_model_that_runs_backwards_is_named():
    table = calibrated().with_columns(q=1 - pl.col("p"))
    assert kinds(evaluate(table, truth="y", score="p", versus="q")) == {"reversed-versus"}


def test_a_model_does_not_beat_its_own_predicted_classes():
    table = calibrated().with_columns(said=(pl.col("p") > 0.5).cast(pl.Int64))
    assert evaluate(table, truth="y", score="p", versus="said").versus.better is None
    alone = evaluate(table, truth="y", score="said")
    assert (alone.metric, kinds(alone)) == ("accuracy", {"hard-scores"})


def stars():
    random = np.random.default_rng(0)
    y = random.integers(1, 6, 400)
    guess = y + random.normal(0, 0.8, 400)
    return pl.DataFrame({"y": y, "guess": guess, "whole": guess.round().clip(1, 5).astype(int)})


def test_the_task_does_not_depend_on_which_model_comes_first():
    one = evaluate(stars(), truth="y", score="whole", versus="guess")
    other = evaluate(stars(), truth="y", score="guess", versus="whole")
    assert one.metrics["rmse"] == other.versus.metrics["rmse"]


def test_one_class_s_probabilities_prompt_a_question_and_a_rare_count_does_not():
    table = stars().with_columns(p=pl.col("guess").rank() / 401, claims=(pl.col("y") - 3).clip(0))
    assert "maybe-classes" in kinds(evaluate(table, truth="y", score="p"))
    assert "maybe-classes" not in kinds(evaluate(table, truth="y", score="p", task="Regression"))
    assert "maybe-classes" not in kinds(evaluate(table, truth="claims", score="p"))


def test_a_word_among_numbers_is_a_checked_label_or_a_slice_and_no_quantity(write):
    table = (
        stars()
        .with_columns(
            rarely=pl.when(pl.int_range(400) < 6)
            .then(pl.lit("5+"))
            .otherwise(pl.col("y").cast(str))
        )
        .with_columns(again="rarely")
    )
    file = write(table.write_csv())
    result = evaluate(file, truth="rarely", score="whole", checked="again", by="again")
    assert (result.ceiling.checked, result.ceiling.noise.value) == (400, 0)
    assert {one.value: one.rows for one in result.slices}["5+"] == 6
    result = evaluate(file, truth="rarely", score="guess", task="regression")
    errors = (table["guess"] - table["y"])[6:]
    assert (result.rows, result.metrics["mae"].value) == (394, pytest.approx(errors.abs().mean()))
