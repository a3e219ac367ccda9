"""What every result promises, tried on one of each kind."""

import json
import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from junitparser import JUnitXml
from sklearn.linear_model import LogisticRegression

import tabwitness as tw
from tabwitness import Level

ROWS = 240


@pytest.fixture
def table(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, ROWS)).round(3)
    y = (x + noise > 0).astype(int)
    frame = pl.DataFrame(
        {
            "x": x,
            "z": pl.Series(x + random.normal(size=ROWS)).round(3).scatter(range(0, ROWS, 9), None),
            "y": y,
            "p": (1 / (1 + np.exp(-x))).round(4),
            "coin": random.integers(0, 2, ROWS),
            "arm": random.permutation(["old", "new"] * (ROWS // 2)),
        }
    )
    monkeypatch.chdir(tmp_path)
    frame.write_csv("t.csv")
    frame.with_columns(pl.col("x") + 3).write_csv("moved.csv")
    frame.with_columns(frame["x"].clone().scatter(range(0, ROWS, 8), -9999)).write_csv("coded.csv")
    return frame


def verified_after_an_edit(table):
    tw.passport("t.csv")
    table.head(100).write_csv("t.csv")
    return tw.verify("t.csv")


def replayed(_):
    tw.clean("coded.csv", out="c.csv")
    return tw.replay("c.csv")


def flipped(table):
    return tw.augmentation(
        table.select("x", "p").to_numpy(),
        lambda rows, strength, random: np.array([0, 1]) - rows,
        target=table["y"].to_numpy(),
        estimator=LogisticRegression(),
    )


def dry_run(_):
    return tw.predict_arms(
        "t.csv", endpoint="http://127.0.0.1:9/v1", model="m", arm="arm", metric="y", out="o.csv",
        template="Given {x} and {arm}, what is y?", dry_run=True,
    )  # fmt: skip


AB = {"arm": "arm", "control": "old", "metric": "y"}
# The type, how to get one, a column of its table, and a finding that it must have.
RESULTS = [
    ("Audit", lambda _: tw.audit("coded.csv"), "message", "missing-code"),
    ("Redacted", lambda _: tw.audit("coded.csv", redact=True), "message", "missing-code"),
    ("Comparison", lambda _: tw.compare("t.csv", "moved.csv"), "message", "drift"),
    ("Cleaning", lambda _: tw.clean("coded.csv", out="c.csv"), "action", None),
    ("Split", lambda _: tw.split("t.csv", out="parts", group="arm", folds=2), "role", "groups"),
    ("Imputation", lambda _: tw.impute("t.csv", out="i.csv"), "method", "no-target"),
    ("Estimation", lambda _: tw.estimate("coded.csv", column="x"), "low", "missing-code"),
    ("Evaluation", lambda _: tw.evaluate("t.csv", truth="coin", score="p"), "low", "no-skill"),
    (
        "Calibration",
        lambda _: tw.calibrate("t.csv", truth="y", score="p", out="c.csv"),
        "brier",
        None,
    ),
    (
        "Relevance",
        lambda t: tw.features(t.select("x", "z", "coin"), target="coin"),
        "p_value",
        "no-signal",
    ),
    ("Attended", lambda t: tw.attention(t.select("x", "p"), target="p"), "prediction", None),
    ("Agreement", lambda _: tw.agreement("t.csv", rater=["y", "coin"]), "low", "low-agreement"),
    (
        "Experiment",
        lambda _: tw.experiment("t.csv", **AB, allocation="old=9,new=1"),
        "estimate",
        "sample-ratio",
    ),
    ("ArmPredictions", dry_run, "arm", None),
    (
        "Correlation",
        lambda _: tw.correlate("coded.csv", "x", "z", given="arm"),
        "r",
        "missing-code",
    ),
    ("Embedding", lambda _: tw.embed("t.csv", out="e.csv"), "recovered", None),
    ("Clustering", lambda _: tw.cluster("t.csv", out="k.csv", clusters=2), "stability", None),
    ("SavedPassport", lambda _: tw.passport("t.csv"), "type", None),
    ("Dictionary", lambda _: tw.dictionary("coded.csv"), "questions", "missing-code"),
    ("Verification", verified_after_an_edit, "same", "differs"),
    ("Replay", replayed, "same", None),
    ("Sizing", lambda _: tw.plan("test-set", margin=0.01, rows=100), "margin", "too-few-rows"),
    ("RareClass", lambda _: tw.plan("rare-class", share=0.01, rows=20), "chance", "too-few-rows"),
    (
        "LearningCurve",
        lambda _: tw.plan("learning-curve", "t.csv", target="coin", error=0.01),
        "error",
        "out-of-reach",
    ),
    (
        "ExperimentPlan",
        lambda _: tw.plan("experiment", baseline=0.1, effect=0.01, units=500),
        "power",
        "low-power",
    ),
    ("AATest", lambda _: tw.plan("aa", "t.csv", metric="x", runs=200), "rate", None),
    ("Augmentation", flipped, "gain", "changed-labels"),
]


@pytest.mark.parametrize(("kind", "run", "column", "check"), RESULTS, ids=[r[0] for r in RESULTS])
def test_every_result_has_findings_a_gate_and_a_table(table, kind, run, column, check):
    result = run(table)
    assert type(result) is getattr(tw, kind)
    findings = result.findings
    assert isinstance(findings, tuple) and all(isinstance(f, tw.Finding) for f in findings)
    assert check is None or check in [finding.check for finding in findings]
    ranks = [finding.level.rank for finding in findings]
    assert ranks == sorted(ranks)
    for level in Level:
        assert result.fails(str(level)) == (min(ranks, default=9) <= level.rank)
    # A verdict in a warning's colour is one that a gate can catch.
    assert result.fails("question") == (result.document().level is not None)

    content = json.loads(result.to_json())
    messages = [finding.message for finding in findings]
    assert [finding["message"] for finding in content["findings"]] == messages
    assert result.findings_to_polars()["message"].to_list() == messages
    if kind not in ("Cleaning", "Imputation", "Comparison"):  # theirs are sentences
        assert all({*told} == {"kind", "level", "message"} for told in content.get("notices", ()))

    [suite] = JUnitXml.fromstring(result.to_junit("question").encode())
    assert suite.tests > 0 and (suite.failures > 0) == result.fails("question")
    assert result.to_markdown().count("\n## tabwitness ") == 1

    frame = result.to_polars()
    assert not {pl.Null, pl.Object} & set(frame.dtypes)
    assert frame[column].count() > 0 or kind == "ArmPredictions"  # a dry run predicts nothing


def test_a_table_holds_the_figures_of_its_result(table):
    result = tw.evaluate(table, truth="y", score="p")
    auc = result.metrics["roc_auc"]
    row = result.to_polars().row(by_predicate=pl.col("metric") == "roc_auc")
    assert row == ("roc_auc", auc.value, auc.low, auc.high, 0.5)
    assert "no-skill" not in [finding.check for finding in result.findings]


def test_an_experiments_warnings_close_the_gate_and_its_notes_do_not(table):
    whole = tw.experiment(table, **AB)
    assert replace(whole, notices=(tw.Finding("any", Level.NOTE, "A remark."),)).findings == ()
    unassigned = table.with_columns(table["arm"].clone().scatter(range(30), None))
    result = tw.experiment(unassigned, **AB)
    assert "no-arm" in [finding.check for finding in result.findings]
    assert result.fails("warning")


def test_a_result_sent_to_another_process_can_still_describe_itself():
    result = tw.plan("test-set", margin=0.01)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
