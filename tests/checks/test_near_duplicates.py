import numpy as np
import polars as pl
import pytest
from probing import found
from problems import autoregressive, hours, problem

TABLE = problem(rows=3000)


def jittered(table, sd):
    random = np.random.default_rng(1)
    return table.with_columns(
        pl.col(f"x{at}") + random.normal(0, 3 * sd, table.height) for at in range(5)
    )


@pytest.mark.parametrize(
    ("copies", "words"),
    [
        (jittered(TABLE[:100], 0.001), "tiny differences"),
        (jittered(TABLE[:100], 0.02), "tiny differences"),
        (TABLE[:100].with_columns(y=1 - pl.col("y")), "one cell"),
        (TABLE[:100], "except for id"),
    ],
)
def test_planted_near_copies(copies, words):
    (finding,) = found(pl.concat([TABLE, copies]).with_row_index("id"), "near-duplicates")
    assert words in finding.message and finding.level == "warning"
    assert 92 <= finding.count <= 103 and min(finding.rows) > 3000


def test_slow_sensors_and_coarse_answers_are_not_copies():
    random = np.random.default_rng(0)
    slow = pl.DataFrame(autoregressive(random, 3000, 0.9995, 4))
    for table in (
        slow,
        slow.with_columns(hours(3000)),
        pl.DataFrame(random.integers(1, 4, (3000, 8))),
    ):
        assert not found(table.with_row_index("id"), "near-duplicates")


def test_visits_that_share_a_subjects_traits_are_not_noisy_duplicates():
    random = np.random.default_rng(0)
    subject = np.repeat(np.arange(150), 8)
    traits = {name: random.normal(60, 12, 150).round()[subject] for name in ("age", "cm", "kg")}
    # Each subject's doses come within hours, and the subjects are months apart.
    hour = random.uniform(0, 5000, 150)[subject] + random.uniform(0, 48, len(subject))
    table = pl.DataFrame({"subject": subject, "hour": hour.round(2), **traits})
    assert not found(table, "near-duplicates")


def addresses(kind, rows=6000):
    random = np.random.default_rng(0)
    zips = pl.Series(random.integers(0, 30_000, rows))
    words = ["".join(one) for one in random.choice([*"abcdefgh"], (8000, 7))]
    columns = {
        "padded": {"zip": zips.cast(pl.String).str.zfill(5)},
        "with its state": {"zip": zips, "state": zips // 2000},
        "price": {"price": random.normal(300, 80, rows).round(2)},
        "word": {"surname": random.choice(words, rows)},
    }[kind]
    return pl.DataFrame(columns).with_columns(country=pl.lit("US"))


@pytest.mark.parametrize("kind", ["padded", "with its state", "price", "word"])
def test_one_column_that_repeats_at_the_chance_rate_makes_no_copies(kind):
    assert not found(addresses(kind).with_row_index("id"), "near-duplicates")
    assert {one.level for one in found(addresses(kind), "duplicate-rows")} == {"note"}


@pytest.mark.parametrize("copies", [150, 3000])
@pytest.mark.parametrize("kind", ["order", "address", "reading"])
def test_one_column_that_chance_would_not_repeat_so_still_shows_copies(kind, copies):
    random = np.random.default_rng(0)
    values = {
        "order": random.permutation(3000),
        "address": ["".join(one) + "@mail" for one in random.choice([*"abcdefgh"], (3000, 14))],
        "reading": random.normal(size=3000),
    }[kind]
    table = pl.DataFrame({"value": values}).with_columns(country=pl.lit("US"))
    (finding,) = found(pl.concat([table, table[:copies]]), "duplicate-rows")
    assert (finding.level, finding.count) == ("warning", copies)


def test_rows_of_a_panel_that_are_empty_but_for_their_series_are_no_copies():
    random = np.random.default_rng(0)
    shop, week = np.divmod(np.arange(30 * 150), 150)
    closed = (shop < 6) & (week < 60)
    measures = {
        name: pl.Series(np.where(closed, np.nan, random.gamma(9, 9, len(shop)).round(1))).fill_nan(
            None
        )
        for name in ("sold", "takings", "stock", "visits", "returns")
    }
    days = np.datetime64("2021-01-04") + 7 * week
    table = {"shop": [f"shop {n}" for n in shop], "day": days, "age": week / 52, **measures}
    assert not found(table, "near-duplicates")


def test_visits_to_one_place_are_not_noisy_copies():
    random = np.random.default_rng(0)
    place = random.integers(0, 200, 2000)
    table = {name: random.normal(50, 5, 200)[place] for name in ("x", "y", "floor_area")}
    table["result"] = random.choice(["pass", "fail"], 2000)
    table["day"] = np.datetime64("2015-01-01") + random.integers(0, 2500, 2000)
    assert not [f for f in found(table, "near-duplicates") if "tiny" in f.headline]


def test_columns_that_follow_from_each_other_make_no_noisy_copies():
    random = np.random.default_rng(0)
    price, quantity = random.uniform(10, 100, 3000).round(2), random.integers(1, 11, 3000)
    tax = (0.05 * price * quantity).round(2)
    table = {"price": price, "quantity": quantity, "tax": tax, "total": price * quantity + tax}
    assert not [f for f in found(table, "near-duplicates") if "tiny" in f.headline]
