import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness.errors import InputError


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def broken(table, **options):
    findings = tabwitness.audit(table, **options).findings
    return {f.value.partition(":")[0]: f for f in findings if f.check == "broken-key"}


def linked(child, parent, **columns):
    pl.DataFrame({"shop": child, **columns}).write_csv("sales.csv")
    pl.DataFrame({"id": parent}).write_csv("shops.csv")
    tabwitness.declare("sales.csv", "shop", foreign_key="shops.csv:id")


def repoint(**reference):
    path = Path("sales.csv.passport.json")
    passport = json.loads(path.read_text())
    passport["resources"][0]["tabwitness:foreignKeys"][0]["reference"] |= reference
    path.write_text(json.dumps(passport))


def test_prices_equal_those_of_a_real_join():
    rng = np.random.default_rng(0)
    parent = pl.DataFrame({"shop": [*range(40), 3, 3, 8]})
    child = pl.DataFrame({"shop": rng.integers(0, 50, 300), "amount": rng.integers(1, 99, 300)})
    linked(child["shop"], parent["shop"], amount=child["amount"])
    found = broken("sales.csv")
    assert found.keys() == {"orphan", "repeated"}
    for fault, how in (("orphan", "semi"), ("repeated", "left")):
        joined = child.join(parent, on="shop", how=how)
        assert (found[fault].cost.as_is, found[fault].cost.corrected) == (len(joined), 300)
        assert found[fault].price.endswith(f"to {joined['amount'].sum():,}.")


def test_near_matches_get_the_parents_spelling():
    linked(["Ab", "ab", "Ab ", "42", "7.0", "zz", "XY"], ["Ab", "0042", "7", "xy", "Xy"])
    counts = {fault: finding.count for fault, finding in broken("sales.csv").items()}
    assert counts == {"case": 2, "padding": 2, "type": 1, "orphan": 1}
    cells = tabwitness.audit("sales.csv").cells.filter(check="broken-key")
    suggestions = dict(cells.select("row", "suggestion").iter_rows())
    assert suggestions == {2: "Ab", 3: "Ab", 4: "0042", 5: "7", 6: None, 7: None}


def test_missing_keys_and_codes_are_no_orphans():
    linked(["1", "2", None, "NA", "-1", "2"], ["1", "2", "NA", "NA"], amount=range(6))
    assert broken("sales.csv")["orphan"].rows == (5,)
    tabwitness.declare("sales.csv", "shop", missing=[-1])
    assert broken("sales.csv") == {}


def test_a_word_among_numbers_is_an_orphan():
    linked([*map(str, range(200)), "x17"], range(200))
    assert broken("sales.csv")["orphan"].rows == (201,)


def test_stored_types_must_agree_but_csv_has_none():
    numbers, texts = pl.DataFrame({"id": [7, 8]}), pl.DataFrame({"id": ["7", "8"]})
    data = tabwitness.load(numbers).declare("id", foreign_key=(texts, "id"))
    assert broken(data)["type"].count == 2
    texts.write_csv("texts.csv")
    assert broken(data.declare("id", foreign_key="texts.csv")) == {}


def test_a_composite_key_compares_dates_by_value():
    days = [date(2024, 3, 25), date(2024, 3, 26)]
    pl.DataFrame({"on": days, "at": ["a", "b"]}).write_parquet("visits.parquet")
    child = {"day": ["25/03/2024", "26/03/2024", "26/03/2024"], "shop": ["a", "a", "B"]}
    pl.DataFrame(child).write_csv("sales.csv")
    tabwitness.declare("sales.csv", "day", "shop", foreign_key="visits.parquet:on,at")
    cells = tabwitness.audit("sales.csv").cells.filter(check="broken-key")
    assert cells.select("row", "column", "suggestion").rows() == [
        (2, "day", None), (2, "shop", None), (3, "shop", "b"),
    ]  # fmt: skip
    tabwitness.declare("sales.csv", "shop", forget="foreign-key")
    assert broken("sales.csv") == {}


def test_the_parent_moves_with_the_passport_and_names_may_hold_colons(tmp_path):
    (tmp_path / "old/data").mkdir(parents=True)
    pl.DataFrame({"ns:id": ["a"]}).write_csv("old/C:shops.csv")
    pl.DataFrame({"shop": ["a", "b"]}).write_csv("old/data/sales.csv")
    tabwitness.declare("old/data/sales.csv", "shop", foreign_key="old/C:shops.csv:ns:id")
    shutil.move("old", "new")
    assert broken("new/data/sales.csv")["orphan"].count == 1


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("nowhere.csv:id", 'no file or table "nowhere.csv"'),
        ("shops.csv:idd", 'Did you mean "id"'),
        ("sales.csv:shop", "its own column"),
        (("shops.csv", ["id", "id"]), "1 column here and 2"),
        ((pl.DataFrame({"id": [1]}), "id"), "table in memory"),
    ],
)
def test_a_wrong_declaration_is_refused(said, message):
    linked(["a"], ["a"])
    with pytest.raises(InputError, match=message):
        tabwitness.declare("sales.csv", "shop", foreign_key=said)


@pytest.mark.parametrize(
    "reference",
    [{"path": "gone.csv"}, {"path": "private.csv"}, {"path": "header.csv"}, {"path": "a\0b"},
     {"path": "http://127.0.0.1:1/shops.csv"}, {"path": None, "table": "shops"}],
)  # fmt: skip
def test_an_unreadable_parent_fails_and_shows_none_of_its_contents(reference, tmp_path):
    linked(["a"], ["a"])
    (tmp_path / "private.csv").write_text("hunter2,user\nhunter2,me\n")
    (tmp_path / "header.csv").write_text("id,hunter2\n")
    repoint(**reference)
    assert broken("sales.csv")["unchecked"].level == "error"
    assert "hunter2" not in json.dumps(tabwitness.audit("sales.csv").to_dict())


def test_keys_that_only_the_parent_holds_are_never_shown():
    linked(["a"], ["a", "hunter2", "hunter2"])
    assert broken("sales.csv")["unused-repeated"].level == "note"
    assert "hunter2" not in json.dumps(tabwitness.audit("sales.csv").to_dict())


def test_redaction_hides_keys_and_totals(tmp_path):
    linked(["quagga", "OKAPI", "tapir"], ["okapi", "tapir", "tapir"], amount=[7001, 7002, 7003])
    report = tabwitness.audit("sales.csv", redact=True, cells="cells.csv").to_dict()
    assert sum(finding["check"] == "broken-key" for finding in report["findings"]) == 3
    text = (json.dumps(report) + (tmp_path / "cells.csv").read_text()).lower()
    assert not any(word in text for word in ("quagga", "okapi", "tapir", "21,006"))


def test_known_orphans_pass_until_they_grow(tmp_path):
    def deliver(orphans):
        shops = ["a", "b"] * ((400 - orphans) // 2) + ["z"] * orphans
        pl.DataFrame({"shop": shops}).write_csv("sales.csv")

    linked(["a"], ["a", "b"])
    deliver(20)
    tabwitness.baseline("sales.csv")
    deliver(24)
    assert broken("sales.csv") == {}
    deliver(120)
    assert "grown" in broken("sales.csv")["orphan"].price
    (tmp_path / "shops.csv").unlink()
    tabwitness.baseline("sales.csv")
    assert "unchecked" in broken("sales.csv")


def test_frictionless_opens_both_kinds_of_key():
    frictionless = pytest.importorskip("frictionless")
    linked(["a", "a"], ["a"], id=[1, 2], corrects=[None, 1])
    tabwitness.declare("sales.csv", "corrects", foreign_key="sales.csv:id")
    package = frictionless.Package("sales.csv.passport.json")
    assert package.resources[0].schema.foreign_keys[0]["fields"] == ["corrects"]
    assert package.validate().valid
    assert broken("sales.csv") == {}


def test_a_cleaned_table_keeps_the_key_and_the_parent_is_not_written_over():
    linked(["a", "b", "z"], ["a", "b"])
    Path("out").mkdir()
    for _ in range(2):
        tabwitness.clean("sales.csv", out="out/sales.parquet")
        assert broken("out/sales.parquet")["orphan"].value == "orphan:../shops.csv"
    assert broken(tabwitness.clean("sales.csv").dataset)["orphan"].count == 1
    with pytest.raises(InputError):
        tabwitness.audit("sales.csv", cells="shops.csv")
    tabwitness.declare("sales.csv", "shop", forget="foreign-key")
    tabwitness.clean("sales.csv", out="out/sales.parquet")
    assert broken("out/sales.parquet") == {}


def test_keys_of_a_database_come_from_its_schema_or_are_declared():
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript("""
            CREATE TABLE shops (id INTEGER PRIMARY KEY);
            CREATE TABLE "odd:towns" (name TEXT);
            CREATE TABLE sales (shop INTEGER REFERENCES Shops, town TEXT);
            INSERT INTO shops VALUES (1), (2);
            INSERT INTO "odd:towns" VALUES ('Rome');
            INSERT INTO sales VALUES (1, 'Rome'), (3, 'Rome'), (2, 'ROME'), (NULL, 'Rome');
        """)
    assert broken("shop.db#sales")["orphan"].rows == (2,)
    tabwitness.declare("shop.db#sales", "town", foreign_key="odd:towns:name")
    assert broken("shop.db#sales").keys() == {"orphan", "case"}
    tabwitness.clean("shop.db#sales", out="clean.parquet")
    assert broken("clean.parquet")["case"].value == "case:shop.db#odd:towns"
    pl.DataFrame({"shop": [1, 9, 9]}).write_csv("sales.csv")
    tabwitness.declare("sales.csv", "shop", foreign_key="shop.db#shops:id")
    assert broken("sales.csv")["orphan"].count == 2


@pytest.mark.parametrize(
    ("parent", "fault"), [("gone", "unchecked"), ("shops", "unchecked"), ("SHOPS(id)", "orphan")]
)
def test_a_loosely_written_schema_is_checked_or_fails_in_words(parent, fault):
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript(f"""
            CREATE TABLE shops (ID INTEGER);
            CREATE TABLE sales (shop INTEGER REFERENCES {parent});
            INSERT INTO shops VALUES (1);
            INSERT INTO sales VALUES (1), (2);
        """)
    assert broken("shop.db#sales").keys() == {fault}


@pytest.mark.parametrize(
    ("keys", "fault"), [([[1], [2]], "unchecked"), ([timedelta(1), timedelta(2)], "orphan")]
)
def test_keys_of_unusual_types(keys, fault):
    child = pl.DataFrame({"id": keys})
    assert broken(tabwitness.load(child).declare("id", foreign_key=(child[:1], "id"))).keys() == {
        fault
    }
