import json
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from probing import audited, found
from problems import problem
from sklearn.linear_model import LogisticRegression

import tabwitness
from tabwitness.checks.context import AuditContext
from tabwitness.checks.honest_score import problem as studying
from tabwitness.models.pairs import promising_pairs

ROWS = 800


def noise(seed):
    return np.random.default_rng(100 + seed).normal(size=ROWS)


def wide(kind="binary", columns=20):
    """The honest columns reach an AUC of about 0.75."""
    idle = {f"idle {at}": noise(100 + at).round(3) for at in range(columns)}
    return problem(kind, noise=3).with_columns(**idle)


def outcome(table):
    ranks = table["y"].rank("dense").to_numpy().astype(float)
    return (ranks - ranks.mean()) / ranks.std()


def with_group(table, spread=0.45):
    return table.with_columns(
        **{name: outcome(table) + spread * noise(at) for at, name in enumerate("abcde")}
    )


def leaks(table):
    return found(table, "target-leak", target="y")


def test_columns_that_cover_for_one_another_are_one_finding():
    result = audited(with_group(wide()), target="y")
    (leak,) = [finding for finding in result.findings if finding.check == "target-leak"]
    assert (set(leak.columns), leak.level) == (set("abcde"), "warning")
    assert "It falls most at step 5" in " ".join(leak.evidence)
    assert leak.cost.as_is > 0.99 > 0.8 > leak.cost.corrected == result.ladder[-1].score
    assert not result.too_good and "The honest score" in result.to_html()


@pytest.mark.parametrize("kind", ["multiclass", "regression"])
def test_groups_are_found_for_any_kind_of_target(kind):
    (leak,) = leaks(with_group(wide(kind), 0.6))
    assert set(leak.columns) == set("abcde")


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
def test_many_honest_columns_draw_nothing(kind):
    assert not leaks(wide(kind))


@pytest.mark.parametrize("form", ["difference", "ratio", "order"])
def test_a_leak_that_shows_only_against_another_column(form):
    table, due = wide(), np.exp(8 + noise(0)).round(2)
    signal = outcome(table) + 0.3 * noise(1)
    paid = {
        "difference": due + 10 * signal,
        "ratio": due * np.exp(0.02 * signal),
        "order": due + outcome(table) * np.exp(noise(2)),
    }[form]
    (leak,) = leaks(table.with_columns(due=due, paid=paid))
    assert (set(leak.columns), leak.level) == ({"due", "paid"}, "warning")


def test_a_pair_is_not_lost_among_hundreds_of_columns():
    table = wide(columns=400)
    table = table.with_columns(due=100 * noise(0), paid=100 * noise(0) + outcome(table) + noise(1))
    assert {"due", "paid"} <= {name for leak in leaks(table) for name in leak.columns}


def test_pairs_are_ranked_as_trying_each_would():
    values = np.column_stack([noise(at) for at in range(6)]) + 5 * noise(9)[:, None]
    y = values[:, 1] - values[:, 4] + 0.5 * values[:, 2] - 0.5 * values[:, 0] + noise(7)
    values[::9, 4] = np.nan

    def r_squared(pair):
        difference = values[:, pair[0]] - values[:, pair[1]]
        known = ~np.isnan(difference)
        return np.corrcoef(difference[known], y[known])[0, 1] ** 2

    best = max(((a, b) for b in range(6) for a in range(b)), key=r_squared)
    assert next(promising_pairs(values, y[:, None], np.ones(ROWS))) == best == (1, 4)


@pytest.mark.parametrize("tells", [True, False])
def test_a_later_date_is_a_leak_only_if_it_predicts(tells):
    table = wide()
    opened = np.datetime64("2021-01-01") + np.random.default_rng(0).integers(0, 1500, ROWS)
    days = 200 + 30 * noise(0) + (12 * outcome(table) if tells else 0)
    table = table.with_columns(opened=opened, closed=opened + days.astype(int))
    named = [leak.columns for leak in found(table, "target-leak", target="y", time="opened")]
    assert named == ([("closed",)] if tells else [])


def test_follow_up_time_is_asked_about():
    table = wide()
    early = outcome(table) + 2 * noise(0) > 1
    days = np.where(early, np.random.default_rng(0).integers(1, 365, ROWS), 365)
    (leak,) = leaks(table.with_columns(days=days))
    assert leak.columns == ("days",) and "follow-up time" in leak.message


def test_one_level_that_decides_the_class():
    table, random = wide(), np.random.default_rng(0)
    marked = (table["y"].to_numpy() == 1) & (random.random(ROWS) < 0.25)
    status = np.where(marked, "closed", random.choice(list("pqrst"), ROWS))
    (leak,) = leaks(table.with_columns(status=status))
    assert leak.columns == ("status",) and 'status is "closed"' in leak.message


def test_a_weaker_group_does_not_hide_behind_a_named_leak():
    table = with_group(wide(), 1.2).with_columns(copy=pl.col("y") + 5)
    assert [set(leak.columns) for leak in leaks(table)] == [{"copy"}, set("abcde")]


def test_a_strong_honest_column_is_not_swept_into_the_warning():
    table = wide()
    table = table.with_columns(
        score=outcome(table) + 0.1 * noise(0), fair=outcome(table) + noise(1)
    )
    warned = [leak.columns for leak in leaks(table) if leak.level == "warning"]
    assert warned == [("score",)]


@pytest.mark.parametrize(("name", "named"), [("paid_fee", True), ("region", False)])
def test_a_column_between_two_leaks_joins_them_if_named_alike(name, named):
    table = wide()
    first, second = (outcome(table) + 0.2 * noise(seed) for seed in (0, 1))
    (leak,) = leaks(table.with_columns(**{"paid_sum": first, name: noise(2), "paid_last": second}))
    assert set(leak.columns) == {"paid_sum", "paid_last", *([name] if named else [])}


@pytest.mark.parametrize("values", [(1, 0), ("Y", "N"), ("settled", "none due")])
def test_a_rare_flag_gives_the_outcome_away_however_it_is_spelt(values):
    table = wide()
    raised = noise(0) > 1
    (leak,) = leaks(table.with_columns(flag=np.where(raised & (outcome(table) > 0), *values)))
    assert (leak.columns, leak.level) == (("flag",), "warning")
    assert not leaks(table.with_columns(flag=np.where(noise(0) > 1.3, *values)))


def test_a_glance_fits_one_fold_of_a_large_sample_and_the_full_run_reuses_it(monkeypatch):
    fitting = Mock(wraps=studying.fit_and_predict)
    monkeypatch.setattr(studying, "fit_and_predict", fitting)
    x, error = np.random.default_rng(0).normal(size=(2, 9000))
    table = pl.DataFrame({"x": x, "y": x + error > 0})
    study = AuditContext.of(tabwitness.load(table, target="y")).study
    glanced = study.glance(study.cleaned)
    assert (len(glanced.rows), fitting.call_count) == (3000, 1)
    whole = study.run(study.cleaned)
    assert (len(whole.rows), fitting.call_count) == (9000, 3)
    assert glanced.score == whole.on(glanced.rows).score == pytest.approx(5 / 6, abs=0.02)


def easy():
    table = problem()
    return table.select("y", **{f"m{at}": outcome(table) + 0.7 * noise(at) for at in range(6)})


@pytest.mark.parametrize("redact", [False, True])
def test_a_near_perfect_score_is_not_called_honest(redact):
    result = tabwitness.audit(easy(), target="y", redact=redact)
    (asked,) = [finding for finding in result.findings if finding.check == "target-leak"]
    assert asked.level == "question" and result.to_dict()["too_good"] == list(asked.columns)
    for text in (str(result), result.to_html(), json.dumps(result.to_dict())):
        assert "honest" not in text.lower() and "No column shows signs" not in text
        assert "tabwitness.split" not in text


def test_an_answer_makes_an_easy_score_honest():
    data = tabwitness.load(easy(), target="y")
    result = tabwitness.audit(data.declare(*easy().columns[1:], known_at="before"))
    assert not result.too_good and "target-leak" not in [one.check for one in result.findings]


def test_a_group_can_be_answered_cleaned_and_scored_with_another_model(tmp_path):
    with_group(wide()).write_csv(path := tmp_path / "table.csv")
    cleaned = tabwitness.clean(path, target="y", accept=["target-leak"])
    assert cleaned.frame.columns == wide().columns
    own = tabwitness.audit(path, target="y", model=LogisticRegression())
    assert set(own.ladder[-1].columns) == set("abcde") and own.ladder[-1].score < 0.85
    tabwitness.declare(path, "a", "b", known_at="after")
    assert {frozenset(leak.columns) for leak in leaks(path)} == set(
        map(frozenset, ["a", "b", "cde"])
    )


def test_a_dismissed_group_stays_in_the_score(tmp_path):
    with_group(wide()).write_csv(path := tmp_path / "table.csv")
    (group,) = leaks(path)
    tabwitness.declare(path, *group.columns, dismiss="target-leak", reason="Measured first.")
    result = audited(path, target="y")
    assert len(result.ladder) == 1 and not result.too_good and not leaks(path)
