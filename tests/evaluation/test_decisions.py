"""Costs, capacity, lift, panels and the advice that follows from them."""

import runpy
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import bootstrap, sem

import tabwitness
from tabwitness import InputError, evaluate
from tabwitness.keywords import keeping_flags


def customers(rows=2000, seed=0):
    random = np.random.default_rng(seed)
    chances = expit(-1.5 + 1.5 * random.normal(size=rows))
    truth = (random.random(rows) < chances).astype(int)
    return pl.DataFrame({"y": truth, "p": chances, "junk": random.permutation(chances)})


def judged(rows, score="p", **options):
    return evaluate(rows, truth="y", score=score, **options)


@pytest.mark.parametrize(("cost_fn", "constant"), [(2, "no one"), (8, "everyone")])
def test_the_saving_is_the_paired_difference_from_the_cheaper_constant(cost_fn, constant):
    rows = customers()
    truth, flagged = rows["y"].to_numpy(), rows["p"].to_numpy() > 1 / (1 + cost_fn)
    paid = np.where(truth, cost_fn * ~flagged, flagged)
    saved = (1 - truth if constant == "everyone" else cost_fn * truth) - paid
    result = judged(rows, cost_fn=cost_fn)
    saving = result.policy.saving
    assert (result.policy.constant, saving.value) == (constant, pytest.approx(saved.mean()))
    assert (saving.high - saving.low) / 2 == pytest.approx(1.96 * sem(saved), rel=0.03)
    assert f"for flagging {constant}, a saving of" in result.document().verdict
    assert result.recommendation.startswith("Flag the ")


def test_a_costly_miss_that_no_row_shows_is_not_ruled_out():
    rows = pl.DataFrame({"y": [0] * 20 + [0, 1] * 90, "p": [0.001] * 20 + [0.4, 0.5, 0.6] * 60})
    result = judged(rows, cost_fn=100)
    assert result.policy.saving.low < 0 < result.policy.saving.value


def test_a_model_with_skill_may_still_not_pay():
    result = judged(customers(), cost_fp=20, threshold=0.3)
    assert "a loss of" in result.document().verdict
    assert result.recommendation.startswith("Flag no one")
    assert "no-saving" in {finding.check for finding in result.findings}


def test_costs_choose_between_two_models():
    result = judged(customers(), "junk", versus="p", cost_fn=4)
    assert result.versus.cost_difference.low > 0
    assert result.recommendation.startswith("Use p: ")


def test_a_capacity_takes_the_top_rows_with_the_bootstrap_s_error():
    rows = customers()
    truth, scores = rows["y"].to_numpy(), rows["p"].to_numpy()

    def hits(truth, scores):
        return truth[np.argsort(-scores)[:500]].sum()

    capacity = judged(rows, capacity=500).capacity
    assert capacity == judged(rows, capacity=0.25).capacity
    assert (scores > capacity.threshold).sum() == 500
    assert capacity.positives.value == pytest.approx(hits(truth, scores))
    drawn = bootstrap(
        (truth, scores), hits, paired=True, n_resamples=1000, method="percentile", random_state=0
    )
    width = capacity.positives.high - capacity.positives.low
    assert width == pytest.approx(2 * 1.96 * drawn.standard_error, rel=0.1)


def test_ties_share_the_last_places_whatever_the_order_of_the_rows():
    rows = pl.DataFrame({"y": [1] * 30 + [0] * 70, "p": [0.9] * 10 + [0.5] * 40 + [0.1] * 50})
    for ordered in (rows, rows.reverse()):
        result = judged(ordered, capacity=20)
        assert (result.capacity.positives.value, result.capacity.from_ties) == (
            pytest.approx(15),
            10,
        )
        assert result.threshold.flagged == pytest.approx(0.1)
        found = [decile.gain.value * 30 for decile in result.deciles]
        assert found == pytest.approx([10, 15, 20, 25, 30, 30, 30, 30, 30, 30])


def test_deciles_equal_a_sorted_table_s_and_weights_count_as_copies():
    rows = customers().with_columns(w=pl.int_range(pl.len()) % 2 + 1)
    copies = pl.concat([rows, rows.filter(w=2)]).sort("p", descending=True)
    rates = copies["y"].to_numpy().reshape(10, -1).mean(axis=1)
    deciles = judged(rows, weight="w").deciles
    assert [decile.positive_share for decile in deciles] == pytest.approx(rates)
    assert [decile.lift for decile in deciles] == pytest.approx(rates / rates.mean())


def test_a_capacity_is_not_filled_at_a_loss_or_by_a_useless_model():
    result = judged(customers(), capacity=0.5, cost_fn=1)
    assert (result.threshold.value, result.threshold.source) == (0.5, "costs")
    assert judged(customers(), capacity=0.05, cost_fn=20).policy.constant == "no one"
    assert judged(customers(), "junk", capacity=200).recommendation.startswith("Do not ")
    assert "no-lift" in {finding.check for finding in judged(customers(), capacity=2).findings}


@pytest.mark.parametrize("capacity", [0, -3, 2.5, 2000, float("nan"), float("inf")])
def test_an_impossible_capacity_is_refused(capacity):
    with pytest.raises(InputError, match="capacity"):
        judged(customers(), capacity=capacity)


def cities(first_errors):
    """`first_errors` turns each row's step and noise into a's error, but in one huge city."""
    random = np.random.default_rng(0)
    city, step = np.divmod(np.arange(46 * 24), 24)
    size = np.append(random.lognormal(0, 1, 45), 100)[city]
    first, second = random.normal(size=(2, len(city)))
    first = np.where(size == size.max(), 1.1 * second, first_errors(step, first))
    columns = {"a": size * (20 + first), "b": size * (20 + second)}
    rows = pl.DataFrame({"city": city, "month": step, "y": 20 * size, **columns})
    return rows, judged(rows, "a", versus="b", group="city", time="month")


def test_a_model_that_wins_most_series_is_named_though_the_pooled_test_cannot_tell():
    rows, result = cities(lambda step, noise: 0.75 * noise)
    errors = rows.group_by("city").agg(((pl.col("a", "b") - pl.col("y")) ** 2).mean().sqrt())
    ratios, panel = (errors["a"] / errors["b"]).to_numpy(), result.versus.by_series
    assert (result.versus.better_pooled, result.versus.better) == (None, "first")
    assert panel.ratio.value == pytest.approx(np.exp(np.log(ratios).mean()), rel=0.01)
    assert f"a beats b in {(ratios < 1).sum()} of 46 series" in result.document().verdict


def test_one_shock_to_all_series_is_not_many_wins():
    _, result = cities(lambda step, noise: noise + 8 * (step == 5))
    assert (result.versus.by_series.losses, result.versus.better) == (46, None)


def test_the_advice_and_the_next_command_fit_the_case(tmp_path):
    file = tmp_path / "my predictions.csv"
    customers().with_columns(
        perfect=0.9 * pl.col("y") + 0.1 * pl.col("p"), high=pl.col("p").sqrt()
    ).write_csv(file)

    def words(score, **options):
        with keeping_flags():
            return shlex.split(judged(file, score, **options).next_step.command)[1:]

    assert words("p") == [
        "evaluate",
        str(file),
        "--truth",
        "y",
        "--score",
        "p",
        "--capacity",
        "0.1",
    ]
    assert words("p", cost_fn=4.0)[-4:] == ["--cost-fn", "4", "--html", "report.html"]
    assert words("high", cost_fn=4)[:-1] == [
        "calibrate", str(file), "--truth", "y", "--score", "high", "--out",
    ]  # fmt: skip
    perfect = judged(file, "perfect")
    assert "leakage" in perfect.recommendation
    assert "Label noise" not in str(perfect)
    assert perfect.next_step.command == "result = tabwitness.audit('TRAINING_FILE', target='y')"
    assert words("p", classes=["0", "1"])[6:10] == ["--class", "0", "--class", "1"]
    assert words("p", cost_fn=4, html=tmp_path / "r.html")[::2] == ["compare", "NEW_FILE"]


def test_the_next_step_in_python_is_a_call_that_runs():
    names = {"tabwitness": tabwitness, "table": customers()}
    exec(judged(names["table"], "p").next_step.command, names)
    assert names["result"].capacity.share == pytest.approx(0.1)
    assert judged(names["table"], names["table"]["p"].to_numpy()).next_step is None


@pytest.mark.slow
def test_intervals_cover_and_shared_shocks_rarely_name_a_winner():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "decisions.py"))
    random = np.random.default_rng(1)
    assert benchmark["coverage"](random, 400, 1000, 5, {}).min() > 0.92
    ours, sign_test = benchmark["verdicts"](random, 400, 46, 24, 1, 0.7, 1)
    assert ours < 0.09 < 0.4 < sign_test


def test_two_models_are_not_recommended_on_an_unfair_cost():
    rows = customers().with_columns(reverse=pl.col("junk").reverse())
    useless = judged(rows, "junk", versus="reverse", cost_fn=20, capacity=200)
    assert useless.recommendation.startswith("Use neither")
    named = rows.with_columns(pl.col("y") == 1, said=pl.col("p") > 0.1)
    named = named.with_columns(pl.col("y", "said").replace_strict({True: "yes", False: "no"}))
    assert judged(named, versus="said", cost_fn=20, capacity=200).versus.cost_difference is None
