from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import tabwitness


def visits(effect, returns):
    """1,600 users arrive over 16 days, and each has a row on `returns` days in a row."""
    random = np.random.default_rng(0)
    user, age = np.divmod(np.arange(1600 * returns), returns)
    treated, day = random.integers(0, 2, 1600)[user], user // 100 + age
    return pl.DataFrame(
        {
            "user": user,
            "date": [date(2024, 3, 1) + timedelta(int(days)) for days in day],
            "arm": np.array(["a", "b"])[treated],
            "minutes": random.normal(random.normal(size=1600)[user] + treated * effect(day, age)),
        }
    )


def run(rows, **options):
    return tabwitness.experiment(
        rows, arm="arm", control="a", metric="minutes", group="user", **options
    )


def test_an_effect_that_fades_over_the_calendar_is_a_question():
    rows = visits(lambda day, age: 2 - day / 8, 1)
    result = run(rows)
    first = result.to_dict()["over_time"][0]
    means = [rows.head(200).filter(arm=arm)["minutes"].mean() for arm in "ab"]
    assert first["value"] == "2024-03-01 to 2024-03-02"
    assert first["estimate"] == pytest.approx(means[1] - means[0])
    assert "fades with time of arrival" in next(
        finding.message for finding in result.findings if finding.check == "novelty"
    )


def test_users_who_return_are_followed_from_their_own_first_day():
    result = run(visits(lambda day, age: 0.6**age, 10))
    (trend,) = result.breakdown.trends
    assert trend.significant and trend.by == "time since first exposure"
    assert trend.segments[0].value == "day 0"
    assert trend.segments[0].low < 1 < trend.segments[0].high


@pytest.mark.parametrize("returns", [1, 10])
def test_a_steady_effect_is_quiet(returns):
    result = run(visits(lambda day, age: 1, returns))
    assert not result.breakdown.trends[0].significant
    assert "novelty" not in {finding.check for finding in result.findings}


def test_a_date_that_the_treatment_could_move_is_no_clock():
    rows = visits(lambda day, age: 2 - day / 8, 1).rename({"date": "last_seen"})
    assert not run(rows).breakdown.trends
