import json
import shlex
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness.auditing.related.columns import key_columns, referring_columns
from tabwitness.auditing.related.proposal import propose_links


def proposed(**tables):
    datasets = {name: tabwitness.load(pl.DataFrame(columns)) for name, columns in tables.items()}
    referring = [c for name, own in datasets.items() for c in referring_columns(name, own)]
    keys = [key for name, own in datasets.items() for key in key_columns(name, name, own, ())]
    found = propose_links(referring, keys, {name: name for name in tables})
    return {f"{p.child.table}.{p.child.name} {p.parent.table}.{p.parent.name}" for p in found}


def draws(values, rows, seed=0):
    return np.random.default_rng(seed).choice(list(values), rows).tolist()


def ids(count, start=1):
    return list(range(start, start + count))


def test_counters_and_small_numbers_are_no_links():
    assert proposed(
        customers={"id": ids(100), "age": draws(range(18, 90), 100), "row_id": ids(100)},
        ratings={"id": ids(100), "stars": draws(range(1, 6), 100), "row_id": ids(100)},
        orders={
            "id": ids(400),
            "customer_id": draws(ids(100), 400),
            "store_id": draws(ids(12), 400),
            "rating": draws(range(1, 6), 400),
            "percent": draws(ids(100), 400, seed=1),
            "customers": draws(ids(100), 400, seed=2),
        },
    ) == {"orders.customer_id customers.id"}


def test_camel_case_a_self_reference_and_a_table_of_pairs():
    assert proposed(
        Employees={"EmployeeID": ids(9), "ReportsTo": [None, 1, 1, 2, 2, 2, 3, 3, 3]},
        Categories={"CategoryID": ids(8), "Rank": ids(8)[::-1]},
        Skills={"EmployeeID": draws(ids(9), 40), "CategoryID": draws(ids(8), 40)},
    ) == {
        "Employees.ReportsTo Employees.EmployeeID",
        "Skills.EmployeeID Employees.EmployeeID",
        "Skills.CategoryID Categories.CategoryID",
    }


def test_text_codes_need_no_name_unless_chance_explains_them():
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    codes = sorted({"".join(draws(letters, 3, seed)) for seed in range(300)})
    assert proposed(
        ports={"locode": codes},
        aisles={"letter": list(letters[:20])},
        trips={"start": draws(codes[:30], 200), "grade": draws("ABC", 200)},
    ) == {"trips.start ports.locode"}


def test_scattered_numbers_need_no_name_but_round_ones_do():
    accounts = np.random.default_rng(0).choice(10**6, 200, replace=False).tolist()
    assert proposed(
        accounts={"number": accounts},
        departments={"id": list(range(10, 310, 10))},
        transfers={"payee": draws(accounts, 500), "discount": draws(range(10, 200, 10), 500)},
    ) == {"transfers.payee accounts.number"}


def test_an_id_that_spans_just_one_counter_links_to_it():
    tables = {"users": {"id": ids(300)}, "sales": {"buyer_id": draws(ids(300), 2000)}}
    assert proposed(**tables) == {"sales.buyer_id users.id"}
    assert proposed(**tables, shops={"id": ids(300)}) == set()


def test_one_to_one_points_at_the_table_that_the_key_names():
    assert proposed(
        profiles={"user_id": ids(50)}, users={"user_id": ids(50)}, visits={"user_id": [1, 2] * 20}
    ) == {"profiles.user_id users.user_id", "visits.user_id users.user_id"}


CUSTOMERS = pl.DataFrame({"id": ids(40), "city": draws(["Oslo", "Lima", "Pune"], 40)})
ORDERS = pl.DataFrame(
    {
        "id": ids(200),
        "customer_id": [*draws(ids(40), 197), 4711, 4711, 4712],
        "amount": np.random.default_rng(0).uniform(5, 50, 200).round(2),
    }
)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CUSTOMERS.write_csv("customers.csv")
    ORDERS.write_csv("orders.csv")
    return "customers.csv", "orders.csv"


def broken(result):
    return [
        (f["table"], f["level"], f["count"])
        for f in result["findings"]
        if f["check"] == "broken-key"
    ]


def test_a_proposal_warns_until_its_command_records_it(run, files):
    result = json.loads(run("audit", *files, "--json")[1])
    (link,) = result["links"]
    assert (link["source"], link["rows"], link["orphans"]) == ("proposed", 200, 3)
    assert broken(result) == [("orders", "warning", 3)]
    assert result["tables"]["orders"]["table"]["rows"] == 200
    assert run(*shlex.split(link["command"])[1:])[0] == 0
    code, output, _ = run("audit", *files, "--json", "--fail-on", "error")
    result = json.loads(output)
    assert code == 1 and broken(result) == [("orders", "error", 3)]
    assert [link["source"] for link in result["links"]] == ["passport"]


def test_frames_record_a_proposal_in_python():
    tables = {"customers": CUSTOMERS, "orders": ORDERS}
    names = {"tabwitness": tabwitness, **tables}
    exec(tabwitness.audit(tables).links[0].command, names)
    (link,) = tabwitness.audit({name: names[name] for name in tables}).links
    assert (link.parent, link.source, link.level) == ("customers", "passport", "error")


@pytest.mark.parametrize("redact", [False, True])
def test_every_output_covers_all_tables(run, files, tmp_path, redact):
    flags = ["--html", "r.html", "--cells", "c.csv", "--markdown", "r.md", "--junit", "r.xml"]
    code, output, _ = run("audit", *files, *flags, *(["--redact"] if redact else []))
    assert code == 0 and "orders.customer_id" in output
    cells = pl.read_csv("c.csv").filter(check="broken-key")
    assert cells.select("table", "row").rows() == [("orders", row) for row in (198, 199, 200)]
    assert ElementTree.parse("r.xml").find(".//testcase[@name='broken-key']/failure") is not None
    assert "customer_id → customers.id" in (tmp_path / "r.html").read_text(encoding="utf-8")
    for name in ("r.html", "c.csv", "r.md"):
        assert ("4711" in (tmp_path / name).read_text(encoding="utf-8")) is not redact


def test_parts_and_options_for_one_table_are_refused(run, files):
    for year in (2023, 2024):
        ORDERS.write_csv(f"orders-{year}.csv")
    code, _, error = run("audit", "orders-2023.csv", "orders-2024.csv")
    assert code == 2 and "parts of one table" in error and "orders-*.csv" in error
    code, _, error = run("audit", *files, "--target", "amount")
    assert code == 2 and "--target can apply to only one table" in error
    result = tabwitness.audit("orders-2023.csv", "orders-2024.csv", "customers.csv")
    assert {link.parent for link in result.links} == {"customers"}
    assert "table-parts" in [finding.check for finding in result.findings]


def test_a_database_gives_its_declared_keys_and_the_rest_are_proposed(run, tmp_path):
    path = tmp_path / "shop.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            """
            CREATE TABLE people (id INTEGER PRIMARY KEY, city TEXT);
            CREATE TABLE orders (id INTEGER PRIMARY KEY, who REFERENCES people (ID), amount REAL);
            CREATE TABLE refunds (order_id INTEGER, coupon REFERENCES coupons);
            CREATE TABLE coupons (id INTEGER PRIMARY KEY);
            CREATE VIEW everyone AS SELECT * FROM people;
            INSERT INTO refunds (order_id) VALUES (3), (9), (9), (500);
            """
        )
        database.executemany("INSERT INTO people VALUES (?, ?)", CUSTOMERS.rows())
        database.executemany("INSERT INTO orders VALUES (?, ?, ?)", ORDERS.rows())
    result = tabwitness.audit(path).to_dict()
    assert list(result["tables"]) == ["orders", "people", "refunds"]
    assert broken(result) == [("orders", "error", 3), ("refunds", "warning", 1)]
    assert [link["source"] for link in result["links"]] == ["schema", "proposed"]
    assert [f["table"] for f in result["findings"] if f["check"] == "empty-table"] == ["coupons"]
    assert run(*shlex.split(result["links"][1]["command"])[1:])[0] == 0
    assert [link.source for link in tabwitness.audit(path).links] == ["schema", "passport"]
    with pytest.raises(tabwitness.InputError, match="only one table"):
        tabwitness.audit(path, target="amount")


def test_names_stay_text_in_the_picture():
    page = tabwitness.audit({"<b>&": CUSTOMERS, "orders": ORDERS}).to_html()
    picture = ElementTree.fromstring(page[page.index("<svg") : page.index("</svg>") + 6])
    assert "<b>&" in [text.text for text in picture.iter("text")]


def test_frames_without_names_are_linked_by_their_values():
    (link,) = tabwitness.audit(CUSTOMERS, ORDERS).links
    assert (link.table, link.columns, link.parent) == ("table2", ("customer_id",), "table1")


def test_a_column_that_is_unique_by_accident_is_no_parent():
    assert not proposed(
        shops={"id": ids(8), "area_code": [3, 9, 14, 20, 31, 40, 47, 52]},
        staff={"id": ids(90), "area_code": draws([3, 9, 14, 20, 31, 40], 90)},
    )


def test_a_shared_measure_and_a_manager_from_elsewhere_are_no_links():
    assert not proposed(
        climate={"year": ids(140, start=1880)},
        stores={"id": ids(50), "manager_id": [9, *draws(ids(40), 49)], "year": [2001, 2005] * 25},
    )


@pytest.mark.servers
def test_a_whole_database_by_url_shows_no_password(run, postgres, tmp_path):
    postgres.run("CREATE DATABASE related")
    with closing(postgres.connect("related")) as database:
        database.execute(
            "CREATE TABLE people AS SELECT generate_series(1, 30) AS id;"
            "CREATE TABLE pets AS SELECT n AS id, n % 31 + 1 AS people_id "
            "FROM generate_series(1, 62) AS n"
        )
    url = postgres.url().removesuffix("shop") + "related"
    code, output, error = run("audit", url, "--json", "--html", "r.html")
    assert code == 0 and broken(json.loads(output)) == [("pets", "warning", 2)]
    assert "hunter2" not in output + error + (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_links_show_every_row_that_a_join_loses():
    shops = pl.DataFrame({"shop_id": ["AB", "CD", "EF"], "city": ["Oslo", "Lima", "Pune"]})
    keys = [*draws(shops["shop_id"], 90), *["ab"] * 5, *["ZZ"] * 3, None, None]
    sales = pl.DataFrame({"id": ids(100), "shop_id": keys})
    result = tabwitness.audit({"shops": shops, "sales": sales})
    assert sales.join(shops, on="shop_id").height == 100 - 3 - 5 - 2
    assert [(link.orphans, link.near_matches) for link in result.links] == [(3, 5)]
    assert "8 (8%)" in str(result)
    orphans = next(found for found in result.findings if found.value == "orphan:shops")
    assert orphans.price.endswith("It also loses 2 rows with a missing key.")


def test_a_composite_key_hides_no_other_link_and_views_are_named(tmp_path):
    path = tmp_path / "shop.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            """
            CREATE TABLE shops (id INTEGER PRIMARY KEY, city TEXT);
            CREATE TABLE tills (shop_id INTEGER, till INTEGER, PRIMARY KEY (shop_id, till));
            CREATE TABLE sales (shop_id, till, FOREIGN KEY (shop_id, till) REFERENCES tills);
            CREATE VIEW cities AS SELECT city FROM shops;
            INSERT INTO shops VALUES (1, 'Oslo'), (2, 'Lima'), (3, 'Pune');
            INSERT INTO tills VALUES (1, 1), (1, 2), (2, 1), (3, 1);
            INSERT INTO sales VALUES (1, 1), (1, 2), (2, 1), (3, 1), (3, 1);
            """
        )
    result = tabwitness.audit(path)
    assert {link.parent for link in result.links if link.table == "sales"} == {"tills", "shops"}
    assert "Views were not checked: cities." in " ".join(str(result).split())
