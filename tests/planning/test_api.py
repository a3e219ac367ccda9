import json

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError, plan


def test_90_per_cent_on_1000_rows():
    found = plan("test-set", rows=1000).resolution
    assert round(100 * found.margin, 2) == 1.86
    assert (round(found.interval.low, 4), round(found.interval.high, 4)) == (0.8798, 0.9171)


def test_rows_for_a_difference_on_the_command_line(run, tmp_path):
    code, out, _ = run("plan", "test-set", "--difference", 0.01, "--rows", 1000, "--html", "a.html")
    assert code == 0 and "13,493 rows for each model" in out
    assert "<svg" in (tmp_path / "a.html").read_text(encoding="utf-8")
    _, out, _ = run("plan", "test-set", "--difference", 0.01, "--disagreement", 0.04, "--json")
    assert json.loads(out)["rows_needed"] == 3138


def test_groups_multiply_the_rows():
    grouped = plan("test-set", difference=0.01, rows=600, group_size=30, correlation=0.8)
    assert round(grouped.resolution.effective_rows, 1) == 24.8
    assert grouped.rows_needed == pytest.approx(24.2 * 13_493, rel=1e-4)
    assert plan("test-set", difference=0.01, design_effect=24.2).rows_needed == grouped.rows_needed


def test_a_rare_class_is_missed(run):
    assert "39.7% of the time" in run("plan", "rare-class", "--share", 0.0072, "--rows", 128)[1]
    sample = plan("rare-class", members=20, population=1000, rows=100).sample
    assert (round(100 * sample.chance_of_none, 1), sample.stratified) == (11.9, (2, 2))


@pytest.mark.parametrize(
    ("what", "options", "words"),
    [
        ("testset", {}, 'Did you mean "test-set"'),
        ("test-set", {}, "to calculate the rows needed"),
        ("test-set", {"accuracy": 90, "rows": 5}, "Write 0.9 for 90%"),
        ("test-set", {"difference": 0}, "difference= must be"),
        ("test-set", {"difference": float("nan")}, "difference= must be"),
        ("test-set", {"difference": 0.2}, "no model can score"),
        ("test-set", {"difference": 0.02, "disagreement": 0.01}, "disagree on 0.02 to 0.18"),
        ("test-set", {"rows": 0}, "whole number"),
        ("test-set", {"rows": 9, "group_size": 3}, "must be used together"),
        ("test-set", {"rows": 9, "design_effect": 2, "correlation": 0.1}, "not both"),
        ("rare-class", {"members": 3}, "frequency of the class"),
        ("rare-class", {"members": 3, "population": 50, "at_least": 4}, "no sample can hold 4"),
        ("rare-class", {"share": 0.1, "population": 50, "rows": 60}, "more than population="),
    ],
)
def test_nonsense_is_refused(what, options, words):
    with pytest.raises(InputError, match=words):
        plan(what, **options)


def patients(rows=300):
    """The outcome is a coin toss for each patient, whose visits look alike."""
    random = np.random.default_rng(0)
    patient = np.arange(rows) // 5
    ill = random.random(rows)[patient] < 0.5
    return pl.DataFrame(
        {
            "visit_id": np.arange(rows),
            "patient": [f"p{one}" for one in patient],
            "height": random.normal(170, 10, rows)[patient] + random.normal(0, 0.01, rows),
            "bill": ill * 100 + random.random(rows),
            "ill": ill,
        }
    )


def test_the_curve_is_not_inflated_by_groups_ids_or_late_columns(run, tmp_path):
    patients().write_csv(tmp_path / "visits.csv")
    tabwitness.declare(tmp_path / "visits.csv", "bill", known_at="after")
    code, out, _ = run(
        "plan", "learning-curve", "visits.csv", "--target", "ill", "--group", "patient",
        "--error", 0.01, "--json", "--html", "curve.html",
    )  # fmt: skip
    result = json.loads(out)
    assert code == 0 and result["held_out"] == "whole groups of patient"
    assert result["points"][-1]["error"]["value"] > 0.35
    assert result["needed"]["rows"] is None
    notices = {one["kind"]: one["message"] for one in result["notices"]}
    assert (
        "bill" in notices["target-leak"] and "visit_id" in notices["ids"] and "no-skill" in notices
    )


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (patients(), {}, "There is no target"),
        (patients(1), {"target": "ill"}, "fewer than two different values"),
        (patients(60), {"target": "height"}, "needs 60 rows to train on"),
        (patients().select("ill", "visit_id"), {"target": "ill"}, "No column is left"),
        (patients(), {"target": "ill", "group": "ill"}, "named twice"),
        (patients(), {"target": "ill", "error": -1}, "above 0"),
        (patients(60), {"target": "height", "metric": "brier"}, "must be rmse"),
    ],
)
def test_a_table_with_no_curve_is_refused(table, options, words):
    with pytest.raises(InputError, match=words):
        plan("learning-curve", table, **options)


def test_a_plan_for_more_rows_than_an_integer_holds_is_still_drawn():
    result = tabwitness.plan("test-set", accuracy=0.5, difference=1e-9)
    assert f"{result.rows_needed:,} rows" in result.to_html()
