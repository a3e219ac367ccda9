import numpy as np
import polars as pl
import pytest
from probing import audited
from problems import hours, problem, subjects
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

from tabwitness.scan import sample


@pytest.mark.parametrize(
    ("kind", "metric", "baseline"),
    [("binary", "roc_auc", 0.5), ("multiclass", "accuracy", 0.35), ("regression", "r2", 0)],
)
def test_a_clean_problem_has_one_step(kind, metric, baseline):
    result = audited(problem(kind), target="y")
    (step,) = result.ladder
    assert (step.step, step.metric, result.branches) == ("as is", metric, ())
    assert step.baseline == pytest.approx(baseline, abs=0.03)
    assert step.baseline + 0.2 < step.low < step.score < step.high
    assert not result.fails("question")
    assert [one.name for one in result.budgets] == [
        "sampling noise",
        "selection",
        "coverage",
        "label noise",
    ]


def test_the_quick_model_is_close_to_a_full_one():
    table = problem(rows=2000)
    model = HistGradientBoostingClassifier(random_state=0)
    with threadpool_limits(1):  # its threads spin on a busy machine
        full = cross_val_score(model, table[:, :5], table["y"], scoring="roc_auc")
    assert audited(table, target="y").ladder[0].score == pytest.approx(full.mean(), abs=0.015)


def test_every_repair_in_turn_leaves_nothing_of_a_score_that_was_never_there():
    who, table = subjects(80, 10)
    random = np.random.default_rng(1)
    table = table.with_columns(
        subject=who,
        paid=pl.when(pl.col("y") == 1).then(pl.Series(random.uniform(5, 50, 800).round(2))),
        x0=pl.when(pl.Series(random.random(800) < 0.05)).then(-999).otherwise("x0"),
    )[random.permutation(800)].with_columns(hours(800))
    ladder = audited(pl.concat([table, table[:60]]).sort("at"), target="y").ladder
    assert [step.step for step in ladder] == [
        "as is",
        "codes removed",
        "copies removed",
        "leaking columns dropped",
        "split by entity",
        "split by time",
    ]
    assert ladder[0].score > 0.99 and ladder[3].score > 0.9
    assert ladder[-1].low < 0.5 < ladder[-1].high


def test_wide_noise_scores_as_noise_because_columns_are_chosen_inside_each_fold():
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(80, 600)).round(3)).with_columns(y=np.arange(80) % 2)
    result = audited(table, target="y")
    assert result.ladder[0].low < 0.5 and not result.fails("warning")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda t: t.with_columns(y=None), "fewer than two"),
        (lambda t: t.with_columns(y=hours(800)), "dates"),
        (lambda t: t.with_columns(y=pl.format("note {}", "x0")), "text with more than"),
        (lambda t: t.with_columns(y=pl.concat_list("x0")), "lists"),
        (lambda t: t[:12], "30 are needed"),
    ],
)
def test_no_ladder_comes_with_a_reason(change, reason):
    result = audited(change(problem()), target="y")
    assert (result.ladder, result.branches) == ((), ()) and reason in str(result)
    assert {check.check: check.outcome for check in result.checks}["target-leak"] == "skipped"


def test_the_last_score_is_not_called_honest_while_a_column_may_leak():
    table = problem().with_columns(
        day=pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(pl.len()))
    )
    assert "split by time (day): the honest score" in str(audited(table, target="y"))
    noise = np.random.default_rng(0).normal(0, 0.35, table.height)
    result = audited(table.with_columns(late=pl.col("y") + noise), target="y")
    assert [step.label for step in result.branches] == ["without late"]
    assert "the honest score" not in str(result)


def test_empty_targets_a_lone_class_and_odd_columns_do_not_stop_it():
    table = problem("multiclass").with_columns(
        text=pl.format("note {}", "x0"), nested=pl.concat_list("x1")
    )
    labels = table["y"].scatter(list(range(50)), None).scatter([60], "unique")
    result = audited(table.with_columns(labels), target="y")
    assert result.ladder[0].rows == 750
    assert (
        "50 rows with a missing target" in result.to_html()
        and "cannot be in both" in result.to_html()
    )


def test_spellings_of_a_label_are_one_class():
    table = problem().with_columns(y=pl.col("y").replace_strict({0: "no", 1: "yes"}))
    shouted = table.with_columns(
        y=pl.when(pl.int_range(800) % 9 == 0).then(pl.col("y").str.to_uppercase()).otherwise("y")
    )
    assert audited(shouted, target="y").ladder == audited(table, target="y").ladder


def test_a_large_tables_sample_keeps_whole_entities_and_rare_classes(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 3000)
    who, table = subjects(6000, 5)
    rare = np.random.default_rng(0).random(30_000) < 0.005
    result = audited(table.with_columns(subject=who, y=rare), target="y")
    study = result.dataset.count.study
    assert len(study.rows) >= 3000 and rare[study.rows].sum() == rare.sum()
    assert np.mean(np.bincount(who[study.rows])[who[study.rows]] == 5) > 0.94
    assert study.weights.sum() == pytest.approx(30_000, rel=0.1)
    assert np.average(rare[study.rows], weights=study.weights) == pytest.approx(
        rare.mean(), rel=0.1
    )
    assert next(f.count for f in result.findings if f.check == "rare-class") == rare.sum()
