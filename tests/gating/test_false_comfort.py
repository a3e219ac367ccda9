"""Where the gate meets clocks, databases, keys and dismissals."""

import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest

import tabwitness as tw


def one_day(orders, day, spelling):
    return orders(day, 200).with_columns(day=pl.lit(spelling.format(day)))


def execute(file, script):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)


def test_a_daily_file_in_the_other_date_order_fails(orders, path):
    tw.baseline(*(one_day(orders, d, "{:02}/03/2024") for d in (4, 5)), passport=path)

    def told(table):
        findings = tw.audit(table, passport=path).findings
        return [(found.value, found.level) for found in findings if found.check == "delivery"]

    assert told(one_day(orders, 6, "{:02}/03/2024")) == []
    assert told(one_day(orders, 6, "03/{:02}/2024")) == [("date-order", "warning")]
    assert told(one_day(orders, 8, "{:02}/03/2024")) == [("skipped", "question")]


def test_baseline_tells_what_it_guessed_about_the_clock(orders, path):
    def notices(table, **options):
        learnt = tw.baseline(table, passport=path, afresh=True, **options)
        return [notice.check for notice in learnt.notices]

    assert notices(orders(1)) == []
    assert notices(orders(1).drop("day")) == ["no-clock"]
    assert notices(one_day(orders, 4, "03/{:02}/2024")) == ["date-order"]
    assert notices(one_day(orders, 4, "03/{:02}/2024"), day_first=False) == []
    two_dates = orders(1).with_columns(sent=pl.lit("2024-02-01"))
    assert notices(two_dates) == ["chosen-clock"]
    assert notices(two_dates, time="day") == []


def test_a_small_tolerance_is_told_as_a_count(path):
    codes = pl.DataFrame({"sku": [f"AB-{n * 7 % 9000 + 1000}" for n in range(16_000)]})
    assert "(allows 1 exception in 2,000 rows)" in " ".join(
        str(tw.baseline(codes, passport=path)).split()
    )


@pytest.mark.parametrize(("events", "expected"), [(12, set()), (300, {"duplicate-columns"})])
def test_only_sparse_columns_may_happen_to_be_equal(orders, path, objections, events, expected):
    flags = (np.arange(600) % (600 // events) == 1).astype(int)
    tw.baseline(orders(1).with_columns(late=flags, paid=np.roll(flags, 1)), passport=path)
    assert objections(orders(2).with_columns(late=flags, paid=flags)) == expected


def test_the_whole_comparison_cannot_be_dismissed(orders, path, objections, tmp_path):
    orders(1).write_csv(file := tmp_path / "january.csv")
    tw.baseline(file, passport=path)
    with pytest.raises(tw.InputError, match="every later delivery"):
        tw.declare(file, dismiss="delivery", reason="once", passport=path)
    assert objections(orders(2, 200)) == {"delivery"}
    tw.declare(file, dismiss="delivery", value="volume", reason="it varies", passport=path)
    assert objections(orders(2, 300)) == set()


def test_a_comparison_with_null_is_refused(orders):
    with pytest.raises(tw.InputError, match="IS NOT NULL"):
        tw.load(orders(1)).declare(rule="amount > 0 AND region <> null")


def test_an_emptied_table_with_a_baseline_fails_its_database(tmp_path):
    file = tmp_path / "shop.db"
    execute(file, "CREATE TABLE a (x); CREATE TABLE b (y); INSERT INTO a VALUES (1), (2), (5);")
    assert not tw.audit(file).fails("warning")
    execute(file, "INSERT INTO b VALUES (7), (9), (8)")
    tw.baseline(file, table="b")
    execute(file, "DELETE FROM b")
    assert tw.audit(file).fails("error")


def test_an_empty_parent_breaks_only_a_key_that_is_filled(tmp_path):
    file = tmp_path / "shop.db"
    execute(
        file,
        "CREATE TABLE coupons (id INTEGER PRIMARY KEY);"
        "CREATE TABLE sales (amount INT, coupon INT REFERENCES coupons (id));"
        "INSERT INTO sales VALUES (5, NULL), (8, NULL);",
    )
    assert not tw.audit(file, table="sales").fails("warning")
    execute(file, "INSERT INTO sales VALUES (3, 1)")
    assert tw.audit(file, table="sales").fails("error")


def test_an_emptied_parent_file_is_named_as_such(tmp_path):
    child, parent = tmp_path / "sales.csv", tmp_path / "shops.csv"
    child.write_text("amount,shop\n5,1\n8,2\n")
    parent.write_text("id,size\n1,30\n2,40\n")
    tw.declare(child, "shop", foreign_key=f"{parent}:id")
    parent.write_text("id,size\n")
    assert "It has no rows" in tw.audit(child).findings[0].message
    child.write_text("amount,shop\n5,\n8,\n")
    assert "broken-key" not in [finding.check for finding in tw.audit(child).findings]


@pytest.mark.parametrize("redact", [False, True])
def test_accepting_a_delivery_that_would_fail_asks_about_it(orders, path, redact):
    def questions(table):
        notices = tw.baseline(table, passport=path, redact=redact).notices
        return [notice.message for notice in notices if notice.check == "unusual-delivery"]

    assert questions(orders(2)) == questions(orders(3)) == []
    assert questions(orders(1)) == []  # an old delivery, added late
    [question] = questions(orders(4).with_columns(pl.col("weight") * 1000))
    assert "weight" in question and "unit" in question
    assert ("1,000" in question) is not redact


def declare_positive_amounts(table, path, **options):
    tw.declare(table, rule="amount > 0", passport=path, **options)


def with_amounts(table, rows, value):
    return table.with_columns(
        amount=pl.when(pl.int_range(pl.len()) < rows).then(value).otherwise("amount")
    )


def rule_levels(table, path):
    findings = tw.audit(table, passport=path).findings
    return [(found.level, found.count) for found in findings if found.check == "broken-rule"]


def test_accepting_a_delivery_does_not_relax_a_declared_rule(orders, path):
    tw.baseline(orders(1), passport=path)
    declare_positive_amounts(orders(1), path)
    accepted = tw.baseline(with_amounts(orders(2), 12, -1.0), passport=path)
    assert "broken-rule" in [notice.check for notice in accepted.notices]
    assert rule_levels(with_amounts(orders(3), 12, -1.0), path) == [("error", 12)]
    declare_positive_amounts(orders(1), path, mostly=0.95)
    assert rule_levels(with_amounts(orders(3), 12, -1.0), path) == [("note", 12)]


def test_new_missing_values_do_not_slip_past_a_declared_rule(orders, path):
    tw.baseline(orders(1), passport=path)
    declare_positive_amounts(orders(1), path)
    assert rule_levels(orders(2), path) == []
    assert rule_levels(with_amounts(orders(2), 1, None), path) == [("note", 1)]
    assert rule_levels(with_amounts(orders(2), 12, None), path) == [("warning", 12)]
    tw.baseline(with_amounts(orders(2), 12, None), passport=path)
    assert rule_levels(with_amounts(orders(3), 12, None), path) == []


def test_only_a_new_delivery_that_passes_is_offered_to_the_baseline(orders, path, tmp_path):
    def offered(table):
        table.write_csv(tmp_path / "new.csv")
        step = tw.audit(tmp_path / "new.csv", passport=path).next_step
        return bool(step) and "baseline(" in step.command and path.name in step.command

    tw.baseline(orders(1), passport=path)
    assert not offered(orders(2).drop("weight"))
    assert offered(orders(2))
    tw.baseline(tmp_path / "new.csv", passport=path)
    assert not offered(orders(2))


def test_late_rows_of_an_unseen_month_are_not_called_missing_days(path):
    def days(first, stop):
        dates = np.repeat(np.arange(first, stop, dtype="datetime64[D]"), 25)
        amounts = np.random.default_rng(len(dates)).normal(100, 10, len(dates))
        return pl.DataFrame({"day": dates, "amount": amounts})

    def price(table):
        findings = tw.audit(table, passport=path).findings
        return next(found.price for found in findings if found.value == "hole")

    tw.baseline(days("2024-01-01", "2024-02-01"), days("2024-02-01", "2024-03-01"), passport=path)
    assert "includes 2 days of the previous period" in price(days("2024-03-30", "2024-05-01"))
    assert "too low" in price(days("2024-03-08", "2024-04-01"))


def test_rules_that_one_renamed_column_stops_are_one_finding(orders, path):
    tw.baseline(orders(1), passport=path)
    tw.declare(orders(1), rule=["region <> 'east'", "region <> 'mars'"], passport=path)
    findings = tw.audit(orders(2).rename({"region": "area"}), passport=path).findings
    (found,) = [found for found in findings if found.check == "broken-rule"]
    assert found.level == "error" and "rule-" in found.price and "values-" in found.price
