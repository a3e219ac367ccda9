import numpy as np
import polars as pl
import pytest
from scipy import stats

import tabwitness
from tabwitness.errors import InputError

ARMS = {"arm": "arm", "control": "a"}


def table(size=4000, lift=0.5):
    random = np.random.default_rng(0)
    treated, member = random.integers(0, 2, (2, size))
    return pl.DataFrame(
        {
            "arm": np.array(["a", "b"])[treated],
            "member": member,
            "age": random.normal(40, 10, size).round(1),
            "opened": random.random(size) < 0.2 + 0.3 * treated,
            "spend": random.normal(treated * (0.2 + lift * member) + member),
        }
    )


def test_segments_agree_with_welch_and_the_interaction_with_a_regression():
    import statsmodels.api as sm

    rows = table(lift=0.15)
    result = tabwitness.experiment(rows, **ARMS, metric="spend", by="member")
    segments = result.to_dict()["segments"]
    assert [segment["value"] for segment in segments] == ["0", "1"]
    for member, segment in enumerate(segments):
        arms = (rows.filter(member=member, arm=arm)["spend"] for arm in "ba")
        expected = stats.ttest_ind(*arms, equal_var=False).confidence_interval()
        assert (segment["low"], segment["high"]) == pytest.approx(expected)
    treated, member = (rows["arm"] == "b").to_numpy(), rows["member"].to_numpy()
    design = np.column_stack([np.ones(len(rows)), treated, member, treated * member])
    regression = sm.OLS(rows["spend"].to_numpy(), design).fit(cov_type="HC2")
    (test,) = result.breakdown.interactions
    assert test.difference.value == pytest.approx(regression.params[3])
    assert test.p_value == pytest.approx(regression.pvalues[3], rel=0.03)


def test_only_the_column_that_matters_is_found_and_each_test_pays_for_the_other():
    result = tabwitness.experiment(table(), **ARMS, metric="spend", by=["member", "age"])
    alone = tabwitness.experiment(table(), **ARMS, metric="spend", by="member")
    member, age = result.breakdown.interactions
    assert member.significant and not age.significant
    assert member.p_value / alone.breakdown.interactions[0].p_value == pytest.approx(2)
    assert len(age.segments) == 5
    assert "differs by member" in result.to_markdown()


def test_rare_levels_are_pooled_and_missing_values_are_a_segment():
    cities = ["Oslo", "oslo", "Rome", None] * 950 + [f"town {at % 10}" for at in range(200)]
    rows = table().with_columns(city=pl.Series(cities))
    result = tabwitness.experiment(rows, **ARMS, metric="spend", by="city")
    units = {segment.value: segment.units for segment in result.segments}
    assert sorted(units.values()) == [200, 950, 950, 1900]
    assert units["(rare values)"] == 200


def test_a_column_that_the_treatment_could_have_moved_is_refused():
    data = tabwitness.load(table())
    with pytest.raises(InputError, match=r"differs between the arms.*known_at='before'"):
        tabwitness.experiment(data, **ARMS, metric="spend", by="opened")
    with pytest.raises(InputError, match="it is a metric"):
        tabwitness.experiment(data, **ARMS, metric="p90(spend)", by="spend")
    with pytest.raises(InputError, match="known only after"):
        tabwitness.experiment(
            data.declare("age", known_at="after"), **ARMS, metric="spend", by="age"
        )
    vouched = data.declare("opened", known_at="before")
    result = tabwitness.experiment(vouched, **ARMS, metric="spend", by="opened")
    assert len(result.segments) == 2
    assert "segment-balance" in {finding.check for finding in result.findings}


def test_an_id_makes_no_segments():
    rows = table().with_columns(name=pl.format("n{}", pl.int_range(pl.len())))
    with pytest.raises(InputError, match="does not make two segments"):
        tabwitness.experiment(rows, **ARMS, metric="spend", by="name")


def test_repeating_a_units_rows_does_not_narrow_its_segment():
    rows = table(600).with_row_index("user")
    once, often = (
        tabwitness.experiment(frame, **ARMS, metric="spend", by="member", group="user").segments
        for frame in (rows, pl.concat([rows] * 5))
    )
    assert [segment.low for segment in often] == pytest.approx([segment.low for segment in once])


@pytest.mark.slow
def test_ten_segments_that_do_not_differ_are_seldom_found_to():
    from tabwitness.experiments.segments import Segmentation, interactions_of
    from tabwitness.experiments.units import Metric, Units

    random, found = np.random.default_rng(0), 0
    for _ in range(1000):
        arms, codes = random.integers(0, 2, 2000), np.minimum(random.geometric(0.25, 2000), 10) - 1
        units = Units(("a", "b"), arms, (Metric.of("y", random.normal(arms + codes)),))
        found += interactions_of(units, [Segmentation("by", codes, "0123456789")])[0].significant
    assert 20 <= found <= 60


def test_the_total_beside_unadjusted_segments_is_unadjusted_too():
    rows = table()
    result = tabwitness.experiment(
        rows, **ARMS, metric="spend", by="member", covariate="member", estimator="cuped"
    )
    (section,) = (part for part in result.document().sections if part.title == "Segments")
    total = section.blocks[1].intervals[-1]
    treated, control = (rows.filter(arm=arm)["spend"].mean() for arm in "ba")
    assert total.label == "All units, unadjusted"
    assert total.value == pytest.approx(treated - control)
    assert total.value != pytest.approx(result.effects[0].estimate)


def test_of_many_tests_the_summary_has_only_the_significant_ones_in_full():
    noise = np.random.default_rng(1).normal(size=(2, 4000))
    rows = table().with_columns(x=noise[0], y=noise[1])
    result = tabwitness.experiment(rows, **ARMS, metric=["spend", "x", "y"], by=["member", "age"])
    summary = str(result)
    significant = sum(test.significant for test in result.breakdown.interactions)
    assert summary.count("All units") == significant < 6
    assert "Effect of b on spend, by member" in summary
    assert "Interaction p" in summary
    assert result._repr_html_().count("Effect of b on y, by age") == 1
