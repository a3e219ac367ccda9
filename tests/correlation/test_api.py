import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import f_oneway
from scipy.stats.contingency import association, crosstab

from tabwitness import InputError, correlate


def drawn(rows=400, seed=0):
    random = np.random.default_rng(seed)
    z, w, a, b = random.normal(size=(4, rows))
    kind = random.choice(["red", "green", "blue"], rows)
    return pl.DataFrame({"z": z, "w": w, "a": a, "b": b, "kind": kind})


def linked(x, y, rows=400):
    table = drawn(rows)
    return table.with_columns(x=x, y=y)


Z, W, A, B = map(pl.col, "zwab")
RED = pl.col("kind") == "red"


@pytest.mark.parametrize(("method", "theirs"), [("pearson", "pearson"), ("rank", "spearman")])
def test_partial_correlations_equal_pingouins(method, theirs):
    import pingouin

    table = linked(Z + A + RED, Z - W + 0.2 * A + B + RED, 120).with_columns(
        x=pl.when(A < 1.5).then("x")
    )
    result = correlate(table, "x", "y", given=["z", "w", "kind"], method=method)
    dummies = table.to_dummies("kind", drop_first=True).to_pandas()
    covariates = ["z", "w", *(one for one in dummies if one.startswith("kind"))]
    found = pingouin.partial_corr(dummies, "x", "y", covariates, method=theirs).iloc[0].tolist()
    rows, r, interval, p_value = found
    assert (result.link.rows, result.r, result.p_value) == pytest.approx((rows, r, p_value))
    # pingouin rounds its interval, and does not widen it for ranks.
    assert [result.low, result.high] == pytest.approx(
        interval, abs=0.005 + 0.01 * (method == "rank")
    )


@pytest.mark.parametrize(
    ("x", "y", "change", "words"),
    [
        (Z + A, Z + B, "removes", "confounding"),
        (2 * Z + A, 2 * Z - A + B, "reverses", "Simpson's paradox"),
        (A + Z, Z - A + B, "reveals", "effect of both"),
        (2 * Z + A, 2 * Z + 0.5 * A + B, "weakens", "weakens the association"),
        (A, A + B, "keeps", "changes little"),
    ],
)
def test_a_sentence_says_what_conditioning_does(x, y, change, words):
    result = correlate(linked(x, y, 1000), "x", "y", given="z")
    assert result.change == change
    assert words in " ".join(str(result).split())


@pytest.mark.parametrize("cause", [Z**2, Z * W])
def test_a_curved_cause_is_removed_by_the_nonlinear_method(cause):
    table = linked(1.5 * cause + A, 1.5 * cause + B, 3000)
    result = correlate(table, "x", "y", given=["z", "w"])
    assert result.partial["pearson"].r > 0.6
    assert abs(result.partial["nonlinear"].r) < 0.12
    assert "bent-adjustment" in [one.check for one in result.notices]


def test_strata_show_opposite_links():
    table = linked(A, pl.when(RED).then(A).otherwise(-A) + B)
    result = correlate(table, "x", "y", given="kind")
    red = table.filter(RED)
    (stratum,) = [one for one in result.strata if one.value == "red"]
    assert stratum.link.r == pytest.approx(np.corrcoef(red["x"], red["y"])[0, 1])
    assert result.notices[0].check == "opposite-strata"


def test_a_curve_that_turns_is_pointed_out_and_a_line_is_not():
    assert [one.check for one in correlate(linked(A, A**2 + B), "x", "y").notices] == ["curved"]
    assert not correlate(linked(A, A + B), "x", "y").notices


def test_copies_within_groups_do_not_narrow_the_interval():
    table = linked(A, A + B, 300).with_row_index("site")
    once, again = (
        correlate(table, "x", "y"),
        correlate(pl.concat([table] * 20), "x", "y", group="site"),
    )
    assert again.high - again.low == pytest.approx(once.high - once.low, rel=0.25)


def test_every_level_of_a_subject_is_held_fixed():
    table = drawn(1500).with_columns(patient_id=pl.int_range(pl.len()) // 3)
    table = table.with_columns(
        x=A + 3 * Z.first().over("patient_id"), y=B + 3 * Z.first().over("patient_id")
    )
    within = table.select(pl.col("x", "y") - pl.col("x", "y").mean().over("patient_id"))
    result = correlate(table, "x", "y", given="patient_id")
    assert result.r == pytest.approx(np.corrcoef(within["x"], within["y"])[0, 1])
    assert result.change == "removes"


def test_categories_get_the_correlation_ratio_and_cramers_v():
    table = linked(
        0.4 * RED + A,
        pl.when(RED & (B > 0)).then(pl.lit("Red ")).otherwise(pl.col("kind").shuffle(0)),
    )
    result = correlate(table, "x", "kind")
    anova = f_oneway(*(one["x"] for one in table.partition_by("kind")))
    assert (result.signed, result.p_value) == (False, pytest.approx(anova.pvalue))
    counts = crosstab(table["kind"], table["y"].str.to_lowercase().str.strip_chars()).count
    assert correlate(table, "kind", "y").r == pytest.approx(association(counts))


def test_the_command_prints_json_and_codes_are_missing_values(run, tmp_path):
    table = linked(20 + A, 30 + B).with_columns(
        pl.when(W > 1).then(-999).otherwise(pl.col(c)).alias(c) for c in "xy"
    )
    table.write_csv(tmp_path / "t.csv")
    code, printed, _ = run("correlate", "t.csv", "x", "y", "--json")
    found, clean = json.loads(printed), table.filter(W <= 1)
    assert (code, found["r"]) == (0, pytest.approx(np.corrcoef(clean["x"], clean["y"])[0, 1]))
    assert found["low"] < 0 < found["high"] and found["p_value"] > 0.05


def test_a_perfect_link_and_dates_are_drawn():
    table = drawn(40).with_columns(day=pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(40)))
    result = correlate(table.with_columns(x=2.5 * pl.int_range(40)), "day", "x")
    assert result.r == pytest.approx(1)
    assert "2024-01-06" in result.to_html()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("x", "x"), {}, "named twice"),
        (("x", "Y"), {}, 'Did you mean "y"'),
        (("x", "y"), {"given": "a"}, "no variation is left"),
        (("x", "y"), {"method": "kendall"}, "no method"),
        (("x", "y"), {"method": "nonlinear"}, "given="),
        (("x", "one"), {}, "constant"),
    ],
)
def test_bad_requests_get_a_sentence(arguments, options, message):
    with pytest.raises(InputError, match=message):
        correlate(linked(2 * A, B, 50).with_columns(one=1), *arguments, **options)


def test_penguins(public):
    result = correlate(public / "penguins.csv", "bill_length_mm", "bill_depth_mm", given="species")
    assert result.plain["pearson"].high < 0 < result.low
    assert "negative overall" in result.document().verdict
    assert "positive given species" in result.document().verdict


def test_too_few_rows_for_curves_are_said_to_be():
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), ["x", "y", "z"])
    result = correlate(table, "x", "y", given="z", method="nonlinear")
    assert result.method == "pearson" and "fallback" in [one.check for one in result.notices]
