import json
import shutil

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness.auditing.examples import sales
from tabwitness.errors import InputError


def customers(rows=800):
    random = np.random.default_rng(7)
    usage = random.normal(size=rows)
    left = random.random(rows) < 1 / (1 + np.exp(1 - 1.5 * usage))
    age = random.integers(20, 70, rows)
    age[::40] = -999
    return pl.DataFrame(
        {
            "customer_id": random.permutation(rows) + 50_000,
            "usage": usage.round(4),
            "age": age,
            "exit_fee": np.where(left, random.uniform(20, 90, rows), 0).round(2),
            "left": np.where(left, "yes", "no"),
        }
    )


def predicted(rows):
    return rows.with_columns(p=1 / (1 + (1 - 1.5 * pl.col("usage")).exp()))


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    customers().write_csv(folder / "raw.csv")
    tabwitness.declare(folder / "raw.csv", "usage", known_at="before")
    tabwitness.clean(folder / "raw.csv", target="left", accept="target-leak", out=folder / "c.csv")
    tabwitness.split(folder / "c.csv", out=folder / "parts", validation=0.25, test=0.25)
    return folder


@pytest.fixture
def job(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def part(name="test"):
    return predicted(pl.read_csv(f"parts/{name}.csv"))


def judge(rows, name="test", truth="left"):
    rows.write_csv("p.csv")
    return tabwitness.evaluate("p.csv", truth=truth, score="p", made_from=f"parts/{name}.csv")


def objections(result):
    return [finding.check for finding in result.story.objections]


def test_shuffled_predictions_verify_back_to_the_raw_bytes(job):
    rows = part().select("customer_id", "left", "p").sort("p")
    judge(rows)
    result = judge(rows)  # a second run replaces the tie
    assert not objections(result)
    assert result.document().verdict == result.recommendation
    assert "beats its baseline" in result.recommendation
    page = result.to_html()
    titles = ["found in the data", "made to the data", "were split", "its baseline", "Open issues"]
    places = [page.index(f"{title}</h2>") for title in titles]
    assert places == sorted(places)
    assert "exit_fee" in page and "-999 set to missing" in page
    checked = tabwitness.verify("p.csv", strict=True)
    assert checked.ok
    assert checked.comparisons[-1].detail == "clean → split → evaluate"
    replayed = tabwitness.replay("p.csv")
    assert replayed.ok and "cannot be run again" in replayed.explanation
    with pytest.raises(InputError, match="cannot be rebuilt"):
        tabwitness.replay("p.csv", out="again.csv")
    customers(799).write_csv("raw.csv")
    assert not tabwitness.verify("p.csv").ok


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (lambda: part().head(100), "has 100 rows"),
        (lambda: part("validation"), "customer_id differs in 200 rows"),
        (lambda: part("validation").drop("customer_id"), "the values of usage"),
        (lambda: part().with_columns(pl.col("left").reverse()), "is not a recoding"),
    ],
)
def test_other_rows_are_refused_and_nothing_is_tied(job, rows, message):
    with pytest.raises(InputError, match=message):
        judge(rows())
    assert not (job / "p.csv.passport.json").exists()


def test_totals_alone_are_said_to_prove_little(job):
    def doubted(rows):
        return "unmatched-rows" in [finding.check for finding in judge(rows).story.cautions]

    assert doubted(part().select("left", "p").sort("p"))
    assert not doubted(part().select("left", "p"))


def test_the_truth_may_be_a_recoding_of_the_target(job):
    rows = part().select("customer_id", "p", gone=(pl.col("left") == "yes").cast(int)).sort("p")
    assert judge(rows, truth="gone").story.match.recoded


def test_training_rows_are_not_recommended(job):
    result = judge(part("train"), "train")
    assert result.recommendation.startswith("Do not rely on this score. train.csv is the training")
    assert result.fails("error")


def test_a_changed_part_is_not_recommended(job):
    part().drop("p").with_columns(pl.col("usage") * 2).write_csv("parts/test.csv")
    assert "test.csv was changed after split wrote it" in judge(part()).recommendation
    assert not tabwitness.verify("p.csv").ok


def test_a_leak_that_is_still_in_the_part_is_not_recommended(job):
    tabwitness.split("raw.csv", target="left", out="leaky")
    rows = predicted(pl.read_csv("leaky/test.csv")).select("customer_id", "left", "p")
    result = tabwitness.evaluate(
        rows, truth="left", score="p", cost_fp=1, cost_fn=3, made_from="leaky/test.csv"
    )
    assert result.recommendation.startswith("Do not rely on this score. exit_fee reveals")
    assert result.to_dict()["recommendation"] == result.recommendation


def test_a_dropped_leak_that_came_back_is_not_recommended(job):
    rows = part().join(customers().select("customer_id", "exit_fee"), on="customer_id")
    assert objections(judge(rows)) == ["target-leak"]


def test_an_answer_that_was_given_after_the_split_counts(job):
    tabwitness.declare("raw.csv", "usage", known_at="after")
    assert objections(judge(part())) == ["target-leak"]


def test_an_open_question_on_a_leak_waits_for_its_answer(job):
    customers().drop("exit_fee").write_csv("other.csv")
    tabwitness.split("other.csv", target="left", out="parts2")
    predicted(pl.read_csv("parts2/test.csv")).write_csv("p.csv")
    asked = {"truth": "left", "score": "p", "made_from": "parts2/test.csv"}
    assert "yet. Someone must confirm" in tabwitness.evaluate("p.csv", **asked).recommendation
    tabwitness.declare("other.csv", "usage", known_at="before")
    assert not objections(tabwitness.evaluate("p.csv", **asked))


def test_a_score_that_the_columns_cannot_explain_is_questioned(job):
    rows = part().with_columns(p=(pl.col("left") == "yes") * 0.9 + pl.col("p") / 10)
    assert objections(judge(rows)) == ["too-good"]


def test_a_lineage_without_accounts_is_told_and_replayed(job):
    path = job / "parts/test.csv.passport.json"
    passport = json.loads(path.read_text())
    accounts = [step.pop("account") for step in passport["resources"][0]["tabwitness:lineage"]]
    assert len(json.dumps(accounts)) < 1000
    path.write_text(json.dumps(passport))
    assert "kept no record of its problems" in judge(part()).to_html()
    assert tabwitness.replay("p.csv").ok


def test_calibrated_predictions_keep_their_own_steps(job):
    part().write_csv("scored.csv")
    part("validation").write_csv("fit.csv")
    tabwitness.calibrate("fit.csv", truth="left", score="p", apply_to="scored.csv", out="cal.csv")
    tabwitness.evaluate("cal.csv", truth="left", score="p", made_from="parts/test.csv")
    assert tabwitness.verify("cal.csv").ok
    assert [step.command for step in tabwitness.replay("cal.csv").steps][-1] == "calibrate"


@pytest.mark.parametrize("kind", ["frames", "datasets"])
def test_a_part_in_memory_brings_its_lineage(kind):
    table = tabwitness.load(customers().to_pandas()).declare("usage", known_at="before")
    cleaned = tabwitness.clean(table, target="left", accept="target-leak")
    parts = tabwitness.split(cleaned.dataset)
    test = parts.frames["test"]
    scores = 1 / (1 + np.exp(1 - 1.5 * test["usage"]))
    result = tabwitness.evaluate(
        truth=test["left"], score=scores, made_from=getattr(parts, kind)["test"]
    )
    assert [step.command for step in result.story.steps] == ["clean", "split"]
    assert not objections(result)
    copied = tabwitness.evaluate(truth=test["left"], score=scores, made_from=test.copy())
    assert "not-held-out" in objections(copied)


def test_the_test_set_is_not_used_up_by_calibration(job):
    step = judge(part().with_columns(pl.col("p").sqrt())).next_step.command
    assert "calibrate('VALIDATION_FILE'" in step and "apply_to='p.csv'" in step
    tabwitness.calibrate("p.csv", truth="left", score="p", out="own.csv")
    result = tabwitness.evaluate(
        "own.csv", truth="left", score="calibrated", made_from="parts/test.csv"
    )
    assert objections(result) == ["fitted-on-test"]
    assert result.next_step is None


@pytest.mark.parametrize(("ignore", "expected"), [((), []), ("time", ["time-leak"])])
def test_only_a_split_by_time_settles_the_warning_against_a_random_split(job, ignore, expected):
    sales.tables()["sales"].write_csv("sales.csv")
    tabwitness.declare("sales.csv", task="forecast")
    tabwitness.split("sales.csv", target="units", out="by", ignore=ignore)
    rows = pl.read_csv("by/test.csv")
    noise = np.random.default_rng(0).normal(1, 0.3, len(rows))
    rows = rows.with_columns(p=pl.col("units") * noise)
    result = tabwitness.evaluate(rows, truth="units", score="p", made_from="by/test.csv")
    assert objections(result) == expected


def test_a_forecast_takes_its_history_from_the_table_that_was_split(job):
    random = np.random.default_rng(3)
    months = pl.date_range(pl.date(2015, 1, 1), pl.date(2022, 12, 1), "1mo", eager=True)
    season = 1 + 0.05 * np.sin(np.arange(96) * np.pi / 6)
    series = [
        pl.DataFrame({"month": months, "units": size * season * random.normal(1, 0.01, 96)})
        .with_columns(shop_id=pl.lit(f"S{shop:03}"), town=pl.lit(f"Town {chr(65 + shop)}"))
        for shop, size in enumerate(random.uniform(100, 5000, 20))
    ]  # fmt: skip
    pl.concat(series).write_csv("shops.csv")
    tabwitness.split("shops.csv", target="units", time="month", out="by")
    rows = pl.read_csv("by/test.csv")
    rows.with_columns(p=pl.col("units") * random.normal(1, 0.01, len(rows))).write_csv("p.csv")
    options = {"truth": "units", "score": "p", "horizon": 12}
    told = tabwitness.evaluate("p.csv", history=["by/train.csv", "by/validation.csv"], **options)
    result = tabwitness.evaluate("p.csv", made_from="by/test.csv", **options)
    assert result.forecast.rows == len(rows)
    assert result.forecast.scores[0].mase == pytest.approx(told.forecast.scores[0].mase)
    assert not objections(result)  # neither the series' ID nor its name is a leak


def test_a_declared_leak_is_among_the_problems_that_were_fixed(job):
    tabwitness.declare("raw.csv", "exit_fee", known_at="after")
    tabwitness.clean("raw.csv", target="left", out="c.csv")
    tabwitness.split("c.csv", out="parts")
    assert "Dropped 1 column with target leakage" in judge(part()).to_html()


def test_miscalibration_is_an_open_issue_and_calibrate_leads_back_to_evaluate(job):
    page = judge(part().with_columns(p=pl.col("p") ** 0.2)).to_html()
    assert "1 finding. No remaining" in page
    part("validation").with_columns(p=pl.col("p") ** 0.2).write_csv("v.csv")
    options = {"truth": "left", "score": "p", "out": "cal.csv"}
    names = {"tabwitness": tabwitness}
    exec(tabwitness.calibrate("v.csv", apply_to="p.csv", **options).next_step.command, names)
    assert tuple(names["result"].scores) == ("calibrated",)
    part().select("p").write_csv("new.csv")
    assert tabwitness.calibrate("v.csv", apply_to="new.csv", **options).next_step is None
