import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import chisquare
from statsmodels.stats.multitest import multipletests

import tabwitness
from tabwitness import InputError, experiment

ASKED = {"arm": "page", "control": "old", "metric": "spend"}


def sound(units=2000, seed=0):
    random = np.random.default_rng(seed)
    before, new = random.normal(size=units), random.permutation(units) % 2
    return pl.DataFrame(
        {
            "user_id": np.arange(units),
            "page": np.array(["old", "new"])[new],
            "before": before,
            "town": random.choice(["north", "south", "west"], units),
            "spend": 20 + new + 3 * before + 2 * random.normal(size=units),
            "bought": random.random(units) < 0.2,
        }
    )


def found(result):
    return {one.check: one for one in result.findings}


def test_a_sound_experiment_has_no_findings_and_prints_json(run, tmp_path):
    sound().write_csv(tmp_path / "ab.csv")
    code, printed, _ = run(
        "experiment", "ab.csv", "--arm", "page", "--control", "OLD", "--metric", "spend",
        "--covariate", "before", "--covariate", "town", "--json", "--fail-on", "question",
    )  # fmt: skip
    content = json.loads(printed)
    (effect,) = content["effects"]
    assert (code, content["findings"], content["notices"]) == (0, [], [])
    assert (effect["arm"], effect["estimator"]) == ("new", "aipw")
    assert effect["low"] < 1 < effect["high"]
    # The covariate leaves 4 of a variance of 13.
    assert effect["answers"][-1]["worth"] == pytest.approx(13 / 4 - 1, abs=0.3)


def test_p_values_allow_for_the_number_of_effects():
    table = sound().with_columns(
        page=pl.when(pl.col("user_id") % 3 == 0).then(pl.lit("third")).otherwise("page")
    )
    asked = ASKED | {"metric": ["spend", "bought"]}
    together = experiment(table, **asked).effects
    alone = [
        experiment(
            table.filter(pl.col("page").is_in(["old", one.arm])), **ASKED | {"metric": one.metric}
        )
        for one in together
    ]
    raw = [one.effects[0].p_value for one in alone]
    assert [one.p_value for one in together] == pytest.approx(multipletests(raw, method="holm")[1])
    assert all(one.simultaneous.low < one.low for one in together)


@pytest.mark.parametrize("group", ["user_id", None])
def test_rows_that_repeat_a_unit_are_clustered(group):
    random = np.random.default_rng(0)
    table = sound(300)[np.repeat(np.arange(300), random.integers(1, 9, 300))]
    table = table.with_columns(pl.col("spend") + random.normal(size=len(table))).sample(
        fraction=1, shuffle=True, seed=0
    )
    result = experiment(table, **ASKED, group=group)
    fit = sm.OLS(
        table["spend"].to_numpy(), sm.add_constant(1.0 * (table["page"] == "new").to_numpy())
    )
    fit = fit.fit(cov_type="cluster", cov_kwds={"groups": table["user_id"].to_numpy()})
    assert (result.unit, result.arms) == (("user_id",), {"old": 150, "new": 150})
    assert result.effects[0].estimate == pytest.approx(fit.params[1])
    assert result.effects[0].standard_error == pytest.approx(fit.bse[1], rel=0.01)


def test_a_group_that_spans_the_arms_is_not_the_unit():
    table = sound().with_columns(site=pl.col("user_id") // 40)
    result = experiment(table, **ASKED, group="site")
    assert result.effects == experiment(table.drop("site"), **ASKED).effects
    assert [one.check for one in result.notices] == ["not-the-unit"]


def test_a_few_units_in_two_arms_are_found_and_kept_in_their_first():
    table = sound()
    again = table.head(30).with_columns(pl.col("page").replace({"old": "new", "new": "old"}))
    result = experiment(pl.concat([table, again]), **ASKED)
    assert (found(result)["contamination"].count, result.arms["old"]) == (30, 1000)
    rest = experiment(table.slice(30), **ASKED).effects[0].estimate
    assert found(result)["contamination"].cost.corrected == pytest.approx(rest)


@pytest.mark.parametrize(
    ("allocation", "level"),
    [((), "question"), ("50,50", "error"), (["new=2", "old=1"], None), ((1, 2), None)],
)
def test_the_arms_sizes_are_held_against_the_allocation(allocation, level):
    table = sound().filter((pl.col("page") == "new") | (pl.col("user_id") % 2 == 0))
    result = experiment(table, **ASKED, allocation=allocation)
    assert [one.level for one in result.findings] == [level] * bool(level)
    assert (result.decision == "invalid") == (level == "error")


def test_the_sample_ratios_p_value_is_pearsons():
    table = pl.DataFrame({"page": ["old"] * 455 + ["new"] * 545, "spend": np.arange(1000) % 7})
    expected = f"p = {chisquare([455, 545]).pvalue:.2g}"
    assert expected in found(experiment(table, **ASKED))["sample-ratio"].message


def with_clicks(units=2000, shift=1.0):
    """The new page adds `shift` to the clicks, and adjusting for them takes 3 times that away."""
    return sound(units).with_columns(clicks=pl.col("before") + shift * (pl.col("page") == "new"))


@pytest.mark.parametrize("estimator", [None, "cuped"])
def test_a_covariate_that_the_treatment_moved_is_not_adjusted_for(estimator):
    table, asked = with_clicks(), ASKED | {"estimator": estimator}
    result = experiment(table, **asked, covariate=["clicks", "town"])
    assert result.effects == experiment(table, **asked, covariate="town").effects
    assert result.effects[0].low < 1 < result.effects[0].high
    assert [one.used for one in result.balance] == [False, True]
    (finding,) = result.findings
    assert finding.columns == ("clicks",) and "are not adjusted" in finding.message
    assert (finding.cost.as_is, finding.cost.corrected) == pytest.approx((-2, 1), abs=0.3)


def test_a_doubtful_covariate_is_priced_and_still_used():
    table = sound()
    gap = table.group_by("page").agg(pl.col("before").mean()).sort("page")["before"].diff()[1]
    result = experiment(with_clicks(shift=gap + 0.15), **ASKED, covariate="clicks")
    assert 1e-4 < result.balance[0].p_value < 0.01 and result.effects[0].estimator == "aipw"
    cost, answers = result.findings[0].cost, result.effects[0].answers
    assert (cost.corrected, cost.as_is) == pytest.approx([one.estimate for one in answers[:2]])


def test_a_declaration_outranks_a_covariates_imbalance(tmp_path):
    file = tmp_path / "ab.csv"
    with_clicks().write_csv(file)
    tabwitness.declare(file, "clicks", dismiss="covariate-balance", reason="seen")
    assert "Not adjusted for" in str(experiment(file, **ASKED, covariate="clicks"))
    tabwitness.declare(file, "clicks", known_at="before")
    assert experiment(file, **ASKED, covariate="clicks").effects[0].high < -1
    tabwitness.declare(file, "clicks", known_at="after")
    result = experiment(file, **ASKED, covariate="clicks")
    assert found(result).keys() == {"post-assignment"}
    assert result.effects == experiment(file, **ASKED).effects


def test_outcomes_missing_in_one_arm_get_bounds_that_hold_the_truth():
    table = sound(6000)
    lost = (pl.col("page") == "new") & (pl.col("spend") < 17)
    result = experiment(table.with_columns(spend=pl.when(~lost).then("spend")), **ASKED)
    low, high = found(result)["missing-pattern"].price.split("from ")[1].split(",")[0].split(" to ")
    assert float(low) < 1.2 < result.effects[0].low < float(high)
    evenly = table.with_columns(spend=pl.when(pl.col("user_id") % 5 > 0).then("spend"))
    assert not experiment(evenly, **ASKED).findings


def test_one_extreme_unit_is_priced_once_and_can_be_dismissed(tmp_path):
    table, file = sound(), tmp_path / "ab.csv"
    table[17, "spend"] = 5000
    table.write_csv(file)
    (finding,) = experiment(file, **ASKED).findings
    rest = experiment(table.filter(pl.col("user_id") != 17), **ASKED).effects[0].estimate
    assert (finding.check, finding.rows) == ("influential-row", (18,))
    assert finding.cost.corrected == pytest.approx(rest)
    tabwitness.declare(file, "spend", dismiss="influential-row", reason="a real order")
    assert "influential-row" not in found(experiment(file, **ASKED))


def test_the_hybrid_is_the_headline_even_where_it_looks_worse():
    table = sound()
    guess = (50 + 9 * table["before"]).scatter(range(0, 2000, 50), None).scatter(1, 1e12)
    table = table.with_columns(llm_old=guess, llm_new=guess + 3, junk=table["spend"].shuffle(0))
    (good,) = experiment(table, **ASKED, prediction="llm").effects
    assert good.answers[-1].worth > 0.5
    assert sum(good.answers[-1].weights.values()) == pytest.approx(1)
    junk = [experiment(table, **ASKED, prediction="junk", seed=n).effects[0] for n in range(4)]
    assert {effect.estimator for effect in junk} == {"hybrid"}
    assert any(effect.standard_error > effect.answers[0].standard_error for effect in junk)
    few = experiment(table.head(30), **ASKED, prediction=["llm", "junk"])
    assert few.effects[0].estimator == "plain"


def test_aipw_finds_a_bend_that_cuped_misses():
    table = sound().with_columns(spend=pl.col("spend") + 5 * pl.col("before").abs())
    answers = experiment(table, **ASKED, covariate="before").effects[0].answers
    errors = {one.estimator: one.standard_error for one in answers}
    assert errors["aipw"] < 0.7 * errors["cuped"]


@pytest.mark.parametrize(("pull", "poor"), [(1, False), (6, True)])
def test_observational_data_is_adjusted_and_shows_its_overlap(pull, poor):
    table = sound().with_columns(spend=pl.col("spend") - (pl.col("page") == "new"))
    chosen = np.random.default_rng(1).random(2000) < expit(pull * table["before"].to_numpy())
    table = table.with_columns(page=pl.Series(np.where(chosen, "new", "old")))
    result = experiment(table, **ASKED, covariate="before", observational=True)
    (effect,) = result.effects
    assert effect.low < 0 < effect.high < effect.answers[0].low
    assert ("overlap" in found(result), "Overlap" in result.to_html()) == (poor, True)


def test_a_file_as_people_type_it(write):
    text = "Test 4\n\nGruppe;Kauf\nA;yes\nb;No\n a;no\nB ;YES\nA;no\nB;yes\n;\n"
    (effect,) = experiment(write(text), arm="Gruppe", control="a", metric="Kauf").effects
    assert (effect.kind, effect.estimate) == ("proportion", pytest.approx(1 / 3))


def test_no_events_is_not_certainty_and_minus_one_is_an_arm():
    table = pl.DataFrame({"arm": [-1, 1] * 100, "sold": 0, "x": np.arange(200) % 7})
    (effect,) = experiment(table, arm="arm", control=-1, metric="sold", covariate="x").effects
    assert (effect.p_value, effect.relative) == (1, None)
    assert effect.high > 0.02


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": "olde"}, 'Did you mean "old"'),
        ({"arm": "before"}, "too many values"),
        ({"metric": "town"}, "not a number"),
        ({"metric": "spend/visits"}, 'no column "visits"'),
        ({"metric": "spend/before"}, "cannot be the denominator"),
        ({"covariate": "spend"}, "named twice"),
        ({"prediction": "llm"}, '"llm_old" and "llm_new"'),
        ({"allocation": "1,1,1"}, "each of 2 arms"),
        ({"estimator": "cuped"}, "needs covariate="),
        ({"observational": True}, "with covariate="),
        ({"looks": 4}, "planned="),
    ],
)
def test_bad_requests_get_a_sentence(options, message):
    with pytest.raises(InputError, match=message):
        experiment(sound(300), **ASKED | options)


def test_cookie_cats(public):
    result = experiment(
        public / "cookie_cats.csv", arm="version", control="gate_30", metric="retention_7"
    )
    (effect,) = result.effects
    figures = [round(one, 5) for one in (effect.estimate, effect.low, effect.high)]
    assert (figures, round(effect.p_value, 4)) == ([-0.0082, -0.01328, -0.00312], 0.0016)
    assert "p = 0.0086" in str(result)
    assert "49,854" in str(result)


def test_lalonde(public):
    (effect,) = experiment(
        public / "lalonde_nsw.csv", arm="treat", control=0, metric="re78"
    ).effects
    assert (round(effect.estimate), round(effect.standard_error)) == (1794, 671)


def test_hillstrom(public):
    result = experiment(
        public / "hillstrom.csv", arm="segment", control="No E-Mail", metric="visit",
        covariate=["recency", "history", "newbie", "channel"],
    )  # fmt: skip
    assert [round(one.estimate, 2) for one in result.effects] == [0.08, 0.05]
    assert not result.findings


def test_an_unfinished_test_has_no_p_value_and_a_finished_one_ends_at_its_plan():
    early = experiment(sound(300), **ASKED, planned=2000)
    assert (early.peeking.verdict, early.effects[0].p_value) == ("go on", None)
    assert early.effects[0].low < experiment(sound(300), **ASKED).effects[0].low
    assert "p = " not in str(early)
    late = experiment(sound(), **ASKED, covariate="before", planned=1500)
    on_time = experiment(sound().head(1500), **ASKED, covariate="before", planned=1500)
    assert late.effects[0].estimate == pytest.approx(on_time.effects[0].estimate)


@pytest.mark.parametrize("control", [None, "NONE"])
def test_a_voucher_that_the_treatment_hands_out_is_not_the_unit(control):
    code = "S" + (pl.col("user_id") % 12).cast(pl.String)
    table = sound().with_columns(
        promo_code=pl.when(page="new").then(code).otherwise(pl.lit(control))
    )
    assert experiment(table, **ASKED).effects == experiment(sound(), **ASKED).effects


def test_guests_who_share_an_id_are_each_a_unit():
    guests = sound().with_columns(
        user_id=pl.when(pl.col("user_id") % 5 == 0).then(-1).otherwise("user_id")
    )
    result = experiment(guests, **ASKED, group="user_id")
    assert result.effects == experiment(sound(), **ASKED).effects


def test_a_price_of_999_stays_in_the_revenue():
    random, table = np.random.default_rng(0), sound()
    spend = random.lognormal(3.5, 0.6, 2000).round(2) * (random.random(2000) < 0.2)
    spend[::50] = 999
    new = table["page"].to_numpy() == "new"
    (effect,) = experiment(table.with_columns(spend=spend), **ASKED).effects
    assert effect.estimate == pytest.approx(spend[new].mean() - spend[~new].mean())


@pytest.mark.parametrize("arms", [("placebo", "10", "20", "40"), ("0%", "5%"), ("$7.99", "$9.99")])
def test_arms_are_read_as_they_are_written(write, arms):
    text = "dose,y\n" + "\n".join(f"{arms[at % len(arms)]},{at % 7}" for at in range(200))
    assert tuple(experiment(write(text), arm="dose", control=arms[0], metric="y").arms) == arms


def test_versions_that_are_one_number_are_not_merged(write):
    text = "v,y\n" + "\n".join(f"{('1.0', '1.1', '1.10')[at % 3]},{at % 7}" for at in range(60))
    with pytest.raises(InputError, match="may be two different arms"):
        experiment(write(text), arm="v", control="1.0", metric="y")


def test_a_prediction_that_saw_the_arm_is_not_used():
    table = sound().with_columns(told=pl.col("before") + (pl.col("page") == "new"))
    result = experiment(table, **ASKED, prediction="told")
    assert found(result).keys() == {"post-assignment"}
    assert result.effects == experiment(table, **ASKED).effects


def test_a_finished_test_takes_its_first_units_by_time_however_the_file_is_sorted():
    table = sound().with_columns(
        day=pl.date(2024, 1, 1) + pl.duration(days=pl.col("user_id") // 150)
    )
    by_arm = experiment(table.sort("day", "page"), **ASKED, planned=1000, time="day")
    assert sum(by_arm.arms.values()) == 1000
    assert abs(by_arm.arms["old"] - 500) < 35
    with pytest.raises(InputError, match="time="):
        experiment(table.sort("before"), **ASKED, planned=1000)
