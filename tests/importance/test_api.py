import json

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

import tabwitness
from tabwitness import InputError


def patients(rows=400, seed=0):
    random = np.random.default_rng(seed)
    dose, noise, error = random.normal(size=(3, rows))
    ward = random.choice(["east", "west", "north"], rows)
    risk = 2 * dose + 2 * (ward == "east") + error
    outcome = np.where(risk > 1, "ill", "well")
    return pl.DataFrame({"dose": dose, "ward": ward, "noise": noise, "outcome": outcome})


def test_the_command_finds_signal_and_says_what_it_left_out(run, tmp_path):
    table = patients().with_columns(
        patient_id=pl.int_range(400), site=pl.lit("a"), bill=pl.col("outcome") == "ill"
    )
    table.write_csv(tmp_path / "t.csv")
    run("declare", "t.csv", "bill", "--known-at", "after")
    code, out, _ = run("features", "t.csv", "--target", "outcome", "--json", "--html", "t.html")
    found = json.loads(out)
    assert code == 0 and "<svg" in (tmp_path / "t.html").read_text(encoding="utf-8")
    passed = [(one["name"], one["p_value"] < 0.05) for one in found["features"]]
    assert passed == [("dose", True), ("ward", True), ("noise", False)]
    assert found["features"][0]["p_value"] == 3 * found["features"][0]["unadjusted_p_value"]
    reasons = {one["name"]: one["reason"] for one in found["left_out"]}
    assert reasons == {"patient_id": "an id", "site": "constant", "bill": "known only afterwards"}


def test_copies_of_a_column_are_named_as_stand_ins():
    table = patients().drop("ward").with_columns(grams=1000 * pl.col("dose"))
    result = tabwitness.features(table, target="outcome")
    assert result.significant == ()
    assert [one.columns for one in result.stand_ins if one.significant] == [("dose", "grams")]
    assert "neither is significant alone" in " ".join(str(result).split())


def test_a_strong_rare_trait_is_found():
    random = np.random.default_rng(0)
    trait = np.arange(1000) % 40 == 0
    outcome = random.random(1000) < np.where(trait, 0.9, 0.1)
    table = pl.DataFrame({"trait": trait, "noise": random.lognormal(size=1000), "y": outcome})
    assert tabwitness.features(table, target="y").significant == ("trait",)


def test_groups_and_time_are_kept_apart():
    table = patients(600).with_columns(home=pl.int_range(600) // 5, day=pl.int_range(600) // 2)
    result = tabwitness.features(table, target="outcome", group="home", time="day", ignore="ward")
    assert (result.group, result.time, result.significant) == (("home",), ("day",), ("dose",))
    assert [one.name for one in result.left_out] == ["ward", "home"]


@pytest.mark.parametrize("kind", ["pandas", "polars"])
def test_a_pipeline_gets_its_own_kind_of_frame(kind):
    from sklearn import compose, linear_model, pipeline, preprocessing

    train, test = (patients(seed=seed).with_columns(spare=pl.col("noise") ** 2) for seed in (1, 2))
    if kind == "pandas":
        train, test = train.to_pandas(), test.to_pandas().set_axis(range(400, 0, -1))
    encoder = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["ward"]), remainder="passthrough"
    )
    model = pipeline.make_pipeline(encoder, linear_model.LogisticRegression())
    model.fit(train[["noise", "ward", "dose"]], train["outcome"])
    result = tabwitness.features(test, target="outcome", model=model)
    assert result.significant == ("dose", "ward") and result.tested_rows == 400
    assert result.score.value > 0.9
    assert [(one.name, one.reason) for one in result.left_out] == [
        ("spare", "not read by the model")
    ]


def test_a_model_fitted_on_an_array_that_only_gives_labels():
    from sklearn.linear_model import RidgeClassifier

    inputs = np.random.default_rng(0).normal(size=(600, 2))
    labels = np.digitize(inputs[:, 1], [-0.5, 0.5])
    model = RidgeClassifier().fit(inputs[:300], labels[:300])
    table = pl.DataFrame({"b": inputs[300:, 1], "a": inputs[300:, 0], "y": labels[300:]})
    result = tabwitness.features(table, target="y", model=model, column=["a", "b"])
    assert (result.task, result.significant) == ("multiclass", ("b",))
    with pytest.raises(InputError, match="uses 2 columns, not 1"):
        tabwitness.features(table.drop("a"), target="y", model=model)
    with pytest.raises(InputError, match="the model's classes are 0, 1 and 2"):
        tabwitness.features(table.with_columns(pl.col("y") + 1), target="y", model=model)


class Doubler:
    def predict(self, table):
        return 2 * table["dose"].to_numpy()


def test_training_rows_are_pointed_out(tmp_path):
    table = patients().select("dose", "ward", y=2 * pl.col("dose") + pl.col("noise"))
    table.write_csv(tmp_path / "t.csv")
    tabwitness.split(tmp_path / "t.csv", out=tmp_path / "parts")
    for part, warned in (("train", True), ("test", False)):
        result = tabwitness.features(tmp_path / f"parts/{part}.csv", target="y", model=Doubler())
        assert ("training-rows" in [one.check for one in result.notices]) == warned
        assert result.significant == ("dose",) and result["ward"].p_value == 1


def test_selection_is_reported():
    table = patients(100).with_columns(day=pl.int_range(100))
    result = tabwitness.features(table, target="outcome", time="day", select=1, subsets=19)
    found = result.to_dict()["selection"]
    assert found["columns"] == ["dose"] and found["beats_chance"] and not found["beats_random"]
    assert "not significantly better than" in " ".join(str(result).split())
    assert "Random subsets" in result.to_html()


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (patients(10), {}, "30 are needed"),
        (patients(50).with_columns(outcome=1), {}, "fewer than two different values"),
        (patients(50).select("outcome"), {}, "No column is left"),
        (patients(50), {"select": 3}, "less than the number of features"),
        (patients(50), {"ignore": "doze"}, 'Did you mean "dose"'),
        (patients(50), {"mask": "zero"}, "mask= must be"),
        (patients(50), {"model": object()}, "predict_proba or predict"),
        (patients(50).drop("dose"), {"model": Doubler()}, "The model failed"),
        (patients(50), {"model": Doubler()}, "not one of the target's classes"),
    ],
)
def test_bad_input_names_its_cause(table, options, cause):
    with pytest.raises(InputError, match=cause):
        tabwitness.features(table, target="outcome", **options)


def test_a_column_cannot_be_both_wanted_and_ignored():
    with pytest.raises(InputError, match='"dose" is named twice'):
        tabwitness.features(patients(), target="outcome", column=["dose", "ward"], ignore="dose")


@pytest.mark.parametrize(("positives", "cause"), [(1, "all but 1 of 120"), (8, "one value in all")])
def test_a_target_that_the_held_out_rows_cannot_test_gets_a_sentence(positives, cause):
    noise = np.random.default_rng(0).normal(size=120)
    table = pl.DataFrame({"t": np.arange(120), "x": noise, "y": np.arange(120) < positives})
    with pytest.raises(InputError, match=cause):
        tabwitness.features(table, target="y", time="t")


def test_a_loaded_dataset_feeds_the_model_as_its_frame_does():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(200, 2)), ["a", "b"]).with_columns(
        y=pl.col("a") + random.normal(size=200)
    )
    model = LinearRegression().fit(frame.drop("y"), frame["y"])
    found = [
        tabwitness.features(table, target="y", model=model)
        for table in (frame, tabwitness.load(frame))
    ]
    assert found[0].to_polars().equals(found[1].to_polars())
