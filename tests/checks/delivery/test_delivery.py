import json
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError
from scipy.stats import chi2_contingency

import tabwitness
from tabwitness.checks.delivery.check import compare_delivery
from tabwitness.checks.delivery.profile import survey_delivery
from tabwitness.passports.deliveries import Delivery

DAY = pl.col("at").dt.day()


def month(number, year=2023):
    """Hourly orders, with a rising id, a month column and a seasonal temperature."""
    random = np.random.default_rng([year, number])
    start = datetime(year, number, 1)
    at = pl.datetime_range(
        start, pl.Series([start]).dt.offset_by("1mo")[0], "1h", closed="left", eager=True
    )
    rows, day = len(at), at.dt.ordinal_day().to_numpy()
    weather = np.repeat(random.normal(0, 3, rows // 72 + 1), 72)[:rows]
    season = 10 - 12 * np.cos(day / 365 * 2 * np.pi)
    return pl.DataFrame(
        {
            "at": at,
            "serial": number * 1000 + np.arange(rows),
            "month": at.dt.strftime("%B"),
            "temperature": (season + weather + random.normal(0, 2, rows)).round(1),
            "weight": random.normal(150, 25, rows).round(1),
            "price": random.lognormal(2, 0.5, rows).round(2),
            "toll": np.where(random.random(rows) < 0.07, random.uniform(1, 9, rows).round(2), 0),
            "region": random.choice(["north", "south", "east"], rows, p=[0.5, 0.3, 0.2]),
            "channel": random.choice(["web", "shop"], rows),
        }
    )


def profiles(*frames):
    good = []
    for place, frame in enumerate(frames):
        delivery = survey_delivery(tabwitness.load(frame), good).delivery
        good.append(delivery.model_copy(update={"name": f"good {place}"}))
    return good


def found(frame, good):
    return list(compare_delivery(survey_delivery(tabwitness.load(frame), good), good))


def warnings(frame, good):
    findings = found(frame, good)
    return [(each.value, *each.columns) for each in findings if each.level == "warning"]


def changed(**columns):
    return lambda frame: frame.with_columns(**columns)


@pytest.fixture(scope="module")
def spring():
    return profiles(month(2), month(3), month(4))


DAY_END = pl.col("at").dt.hour() == 23
EVERY_FIFTH = pl.int_range(pl.len()) % 5 == 0
FAULTS = [
    (lambda rows: rows.sample(fraction=0.1, seed=0).sort("at"), ("volume",)),
    (lambda rows: pl.concat([rows, rows]), ("volume",)),
    (lambda rows: rows.filter(DAY <= 9), ("cut-short",)),
    (lambda rows: rows.filter(DAY <= 28), ("cut-short",)),
    (lambda rows: rows.filter(DAY > 12), ("hole",)),
    (lambda rows: rows.filter(~DAY.is_between(14, 16)), ("hole",)),
    (lambda rows: month(4).reverse(), ("sent-twice",)),
    (lambda rows: month(4, 2022), ("stale",)),
    (lambda rows: pl.concat([month(4).filter(DAY > 20), rows]), ("overlap",)),
    (changed(price=pl.when(~EVERY_FIFTH).then("price")), ("missing", "price")),
    (changed(price=pl.lit(None, pl.Float64)), ("died", "price")),
    (changed(toll=0.0), ("died", "toll")),
    (changed(price=pl.col("price").round()), ("coarser", "price")),
    (
        changed(price=pl.when(DAY_END).then(-pl.col("price")).otherwise("price")),
        ("negative", "price"),
    ),
    (
        changed(serial=pl.when(pl.int_range(pl.len()) % 60 > 0).then("serial")),
        ("missing", "serial"),
    ),
    (changed(weight=151.5), ("constant", "weight")),
    (changed(price=pl.col("price") * 100), ("unit", "price")),
    (changed(price=pl.col("price") / 1000), ("unit", "price")),
    (changed(weight=pl.col("weight") / 2.20462), ("unit", "weight")),
    (changed(temperature=pl.col("temperature") * 1.8 + 32), ("unit", "temperature")),
    (changed(weight=pl.col("weight") + 50), ("drift", "weight")),
    (changed(weight="price", price="weight"), ("swapped", "weight", "price")),
    (changed(region="channel", channel="region"), ("swapped", "region", "channel")),
    (changed(region=pl.col("region").replace("east", "north")), ("lost-category", "region")),
    (changed(region=pl.col("region").replace("east", "E")), ("lost-category", "region")),
    (
        changed(region=pl.when(EVERY_FIFTH).then(pl.lit("none")).otherwise("region")),
        ("new-category", "region"),
    ),
    (
        lambda rows: rows.with_columns(pl.when(~EVERY_FIFTH).then(pl.col("weight", "price"))),
        ("missing", "weight", "price"),
    ),
]


@pytest.mark.parametrize(("plant", "expected"), FAULTS)
def test_a_fault_is_one_warning(spring, plant, expected):
    faulty = plant(month(5))
    assert warnings(faulty, spring) == [expected]
    assert warnings(faulty, spring[-1:]) == [expected]


def test_a_year_of_seasons_passes():
    months = [month(number) for number in range(1, 13)]
    good = profiles(*months)
    for place in range(1, 12):
        arrival = survey_delivery(tabwitness.load(months[place]), good)
        for baseline in (good[:place], good[place - 1 : place], good[:1]):
            assert not [f for f in compare_delivery(arrival, baseline) if f.level == "warning"]


def test_a_skipped_month_is_a_question(spring):
    (finding,) = (each for each in found(month(6), spring) if not each.columns)
    assert (finding.value, finding.level, finding.count) == ("skipped", "question", 31)


def test_a_rare_new_category_and_stray_dates_pass(spring):
    first = pl.int_range(pl.len()) < 4
    rows = month(5).with_columns(
        region=pl.when(first).then(pl.lit("west")).otherwise("region"),
        at=pl.when(first).then(datetime(2021, 3, 3)).otherwise("at"),
    )
    assert warnings(rows, spring) == []


def test_weekends_and_a_holiday_are_no_hole():
    def working(number):
        return month(number).filter(pl.col("at").dt.weekday() < 6)

    good = profiles(working(4))
    assert warnings(working(5).filter(DAY != 29), good) == []
    assert warnings(working(5).filter(~DAY.is_between(9, 11)), good) == [("hole",)]


def test_snapshots_may_grow_and_may_not_shrink_or_stall():
    snapshots = [pl.concat(map(month, range(1, last))) for last in (4, 5, 6)]
    good = profiles(*snapshots[:2])
    assert warnings(snapshots[2], good) == warnings(snapshots[2], good[1:]) == []
    assert warnings(snapshots[2].sample(fraction=0.73, seed=0).sort("at"), good) == [("volume",)]
    assert warnings(snapshots[1].head(-48), good) == [("stale",)]


def test_a_table_with_no_clock():
    def plain(number):
        return month(number).drop("at", "month", "temperature")

    good = profiles(plain(1))
    assert warnings(plain(2), good) == []
    assert warnings(plain(2).head(350), good) == [("volume",)]


def test_a_date_of_birth_is_no_period():
    def people(seed):
        random = np.random.default_rng(seed)
        born = [date(1950, 1, 1) + timedelta(int(days)) for days in random.integers(0, 20_000, 500)]
        return pl.DataFrame({"born": born, "height": random.normal(170, 9, 500).round(1)})

    good = profiles(people(0), people(1), people(2))
    for seed in range(3, 7):
        assert warnings(people(seed), good) == warnings(people(seed), good[:1]) == []


def test_daily_deliveries_with_one_date_each():
    def day(number):
        return month(number).select("price", "weight", day=date(2023, 5, number)).head(600)

    good = profiles(day(1), day(2))
    assert warnings(day(3), good) == []
    assert warnings(day(3).with_columns(day=date(2023, 5, 2)), good) == [("stale",)]


def test_dispersion_is_chi_squared_for_each_degree_of_freedom():
    wet = np.random.default_rng(0).random(600) < np.repeat([0.1, 0.7, 0.2], 200)
    (delivery,) = profiles(pl.DataFrame({"sky": np.where(wet, "wet", "dry")}))
    counts = wet.reshape(6, 100).sum(axis=1)
    test = chi2_contingency([counts, 100 - counts])
    assert delivery.columns["sky"].dispersion == pytest.approx(test.statistic / test.dof, rel=0.03)


def test_a_profile_is_stored_whole_and_names_nobody():
    rows = month(1).with_columns(name=pl.format("person {}", "serial"))
    (delivery,) = profiles(rows)
    stored = delivery.model_dump_json()
    assert Delivery.model_validate(json.loads(stored)) == delivery
    assert "person" not in stored
    assert delivery.columns["price"].mean == pytest.approx(rows["price"].mean(), rel=1e-3)


@pytest.mark.parametrize("line", ["missing=2", "mean=nan", "quantiles=3,2", "swing=x", "zeros"])
def test_a_damaged_profile_is_refused(line):
    with pytest.raises(ValidationError):
        Delivery.model_validate({"name": "a", "rows": 1, "columns": {"x": line}})


def test_the_audit_gates_on_a_stored_baseline_and_redacts(tmp_path):
    files = [tmp_path / f"{number}.csv" for number in (4, 5)]
    passport, good = tmp_path / "orders.passport.json", month(4)
    good.write_csv(files[0])
    tabwitness.baseline(files[0], passport=passport)

    def told(file, **options):
        audit = tabwitness.audit(file, passport=passport, **options)
        return [finding for finding in audit.findings if finding.check == "delivery"]

    assert [(found.value, found.level) for found in told(files[0])] == [("unchanged", "question")]
    good.write_csv(files[1])
    assert [finding.value for finding in told(files[1])] == ["sent-twice"]
    month(5).filter(DAY <= 9, pl.col("region") != "east").write_csv(files[1])
    assert "stops at 2023-05-09, so it is missing 22 of 31 days" in " ".join(
        finding.message for finding in told(files[1])
    )
    redacted = json.dumps([finding.to_dict() for finding in told(files[1], redact=True)])
    assert "22 of the expected time steps" in redacted
    assert "east" not in redacted
    assert "2023" not in redacted


def test_a_declared_code_is_missing_and_in_no_quantile(tmp_path):
    file = tmp_path / "orders.csv"
    month(1).with_columns(price=pl.when(EVERY_FIFTH).then(-200).otherwise("price")).write_csv(file)
    tabwitness.declare(file, "price", missing=[-200])
    price = survey_delivery(tabwitness.load(file), []).delivery.columns["price"]
    assert price.missing == pytest.approx(0.2, abs=0.01)
    assert price.quantiles[0] > 0


def test_rain_may_take_the_place_of_snow():
    def weather(number, falling):
        rows = month(number).select("at", "weight", rain=0.0, snow=0.0)
        return rows.with_columns(pl.when(DAY == 9).then("weight").otherwise(0).alias(falling))

    assert warnings(weather(4, "rain"), profiles(weather(3, "snow"))) == []
