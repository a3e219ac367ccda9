"""The command that each summary ends with runs as it is printed."""

import shlex

import numpy as np
import polars as pl
import pytest

import tabwitness


def loans(missing=True):
    random = np.random.default_rng(0)
    income = random.normal(50, 8, 200).round(1)
    late = (random.logistic((50 - income) / 5) > 0).astype(int)
    age = np.where(missing & (np.arange(200) % 10 == 0), -999, random.integers(20, 70, 200))
    return pl.DataFrame({"income": income, "age": age, "late": late})


def follow(run, printed, command):
    words = shlex.split(printed.splitlines()[-1])
    assert words[:2] == ["tabwitness", command]
    code, out, err = run(*words[1:])
    assert code == 0, err
    return out


def predict(test):
    return 1 / (1 + np.exp((test["income"].to_numpy() - 50) / 5))


def test_the_offered_commands_lead_from_a_raw_file_to_a_score(run, tmp_path):
    loans().write_csv(tmp_path / "my loans.csv", separator=";")
    (tmp_path / "my loans-clean.csv").write_text("mine")
    out = run("audit", "my loans.csv", "--target", "late", "--encoding", "utf-8")[1]
    assert "tabwitness clean" in (tmp_path / "my loans.audit.html").read_text()
    for command in ("clean", "split", "impute"):
        assert len(out.splitlines()) <= 24
        out = follow(run, out, command)
    assert len(out.splitlines()) <= 24
    test = pl.read_csv(shlex.split(out.splitlines()[-1])[-1])
    test.with_columns(prediction=predict(test)).write_csv("predictions.csv")
    assert "AUC" in follow(run, out, "evaluate")
    assert (tmp_path / "my loans-clean.csv").read_text() == "mine"


def test_a_caller_in_python_is_offered_python():
    names = {"tabwitness": tabwitness, "table": loans()}
    names["result"] = tabwitness.audit(names["table"], target="late")
    for function in ("clean", "split", "impute", "evaluate"):
        result = names["result"]
        assert str(result).splitlines()[-1].startswith(f"result = tabwitness.{function}(")
        if function == "evaluate":
            names["predictions"] = predict(result.frames["test"])
        exec(result.next_step.command, names)
    assert names["result"].metrics["roc_auc"].value > 0.7


def test_a_sound_table_skips_the_steps_that_it_does_not_need(run, tmp_path):
    loans(missing=False).write_csv(tmp_path / "loans.csv")
    assert "tabwitness split" not in run("audit", "loans.csv")[1]
    out = follow(run, run("audit", "loans.csv", "--target", "late")[1], "split")
    assert out.splitlines()[-1].endswith("--made-from loans-parts/test.csv")
    assert tabwitness.clean("loans-parts/train.csv").next_step is None


def test_no_target_is_guessed_for_the_fills():
    step = tabwitness.split(tabwitness.clean(loans()).dataset).next_step
    assert step.command == "result = tabwitness.impute(result, target='COLUMN')"


def test_a_redacted_audit_offers_a_command_without_values(run, tmp_path):
    loans().write_csv(tmp_path / "loans.csv")
    out = run("audit", "loans.csv", "--redact")[1]
    assert "999" not in out
    follow(run, out, "clean")


@pytest.mark.parametrize("sharpness", [1, 4])
def test_only_miscalibrated_scores_lead_to_calibrate(run, tmp_path, sharpness):
    random = np.random.default_rng(0)
    logit = random.normal(size=600)
    scored = {"y": (random.logistic(logit) > 0) * 1, "p": 1 / (1 + np.exp(-sharpness * logit))}
    pl.DataFrame(scored).write_csv(tmp_path / "scored.csv")
    out = run("evaluate", "scored.csv", "--truth", "y", "--score", "p")[1]
    if sharpness == 1:
        assert "tabwitness calibrate scored.csv" not in out
    else:
        follow(run, out, "calibrate")
