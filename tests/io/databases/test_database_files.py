import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import polars as pl
import pytest

import tabwitness
from tabwitness.errors import InputError
from tabwitness.io.databases.database import ForeignKey
from tabwitness.io.databases.opening import database_of

SHOP = [
    "CREATE TABLE people (id INTEGER PRIMARY KEY, age INTEGER)",
    'CREATE TABLE "odd ""one" (n INTEGER, person INTEGER REFERENCES people (id), '
    "PRIMARY KEY (person, n))",
    "INSERT INTO people VALUES "
    + ", ".join(f"({n}, {20 + n * 7 % 50 if n % 20 else -999})" for n in range(1, 201)),
    'INSERT INTO "odd ""one" VALUES (1, 2), (2, 2)',
]


def connect(kind, path):
    if kind == "sqlite":
        return closing(sqlite3.connect(path, isolation_level=None))
    return closing(pytest.importorskip("duckdb").connect(path))


def make(kind, path, *statements):
    with connect(kind, path) as connection:
        for statement in statements:
            connection.execute(statement)
    return path


@pytest.fixture(params=["sqlite", "duckdb"])
def kind(request):
    return request.param


@pytest.fixture
def shop(kind, tmp_path):
    return make(kind, tmp_path / "shop.db", *SHOP)


def test_keys_come_from_the_schema(shop):
    odd, people = database_of(shop).tables()
    assert (people.name, people.primary_key, people.foreign_keys) == ("people", ("id",), ())
    assert odd.primary_key == ("person", "n")
    assert odd.foreign_keys == (ForeignKey(("person",), "people", ("id",)),)
    saved = tabwitness.passport(shop, table='odd "one')
    assert saved.passport.table.key == ["person", "n"]


def test_a_table_is_chosen_by_name(shop, run):
    assert tabwitness.load(f"{shop}#PEOPLE").rows == 200
    assert 'Did you mean "people"?' in run("audit", shop, "--table", "peeple")[2]
    code, _, said = run("passport", shop)
    assert code == 2
    assert "has 2 tables" in said
    assert "Pass only one" in run("audit", shop, "--table", "people", "--query", "SELECT 1")[2]


def test_every_command_and_the_lineage(kind, shop, run, tmp_path):
    chosen, before = ["shop.db", "--table", "people"], shop.read_bytes()
    assert "declare shop.db age --table people" in run("audit", *chosen, "--json")[1]
    run("audit", *chosen)
    assert (tmp_path / "shop.people.audit.html").exists()
    assert run("declare", *chosen, "age", "--missing=-999")[0] == 0
    assert (tmp_path / "shop.db.people.passport.json").exists()
    for command in (["baseline"], ["verify"], ["split", "--out", "parts"]):
        assert run(*command, *chosen)[0] == 0
    assert run("clean", *chosen, "--out", "clean.csv")[0] == 0
    assert (
        "another table"
        in run("split", "shop.db", "--query", "SELECT * FROM people", "--out", "parts")[2]
    )
    assert shop.read_bytes() == before
    make(kind, shop, "CREATE TABLE other (n INTEGER)")
    assert [run(command, "clean.csv")[0] for command in ("verify", "replay")] == [0, 0]
    make(kind, shop, "INSERT INTO people VALUES (201, 30)")
    assert [run(command, "clean.csv")[0] for command in ("verify", "replay")] == [1, 2]
    assert run("verify", *chosen)[0] == 1


def test_two_tables_of_one_database_are_compared(shop, run):
    assert run("compare", "shop.db#people", "shop.db", "--query", "SELECT * FROM people")[0] == 0


def test_the_database_is_never_written_over(kind, tmp_path):
    shop = make(kind, tmp_path / "shop.parquet", *SHOP)
    with pytest.raises(InputError, match="never overwritten"):
        tabwitness.clean(shop, table="people", out=shop)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM people",
        "WITH x AS (SELECT 1) DELETE FROM people RETURNING id",
        "SELECT 1; DELETE FROM people",
        "ATTACH 'new.db' AS new",
        "VACUUM INTO 'new.db'",
        "COPY people TO 'new.db'",
        "SELECT * FROM read_csv('private.csv')",
        "SELECT * FROM 'private.csv'",
    ],
)
def test_a_query_only_reads_the_database(shop, run, tmp_path, query):
    (tmp_path / "private.csv").write_text("a\n1\n")
    tabwitness.clean(shop, query="SELECT * FROM people; -- all", out="clean.csv")
    passport = tmp_path / "clean.csv.passport.json"
    edited = passport.read_text().replace('"SELECT * FROM people; -- all"', json.dumps(query))
    passport.write_text(edited)
    before = shop.read_bytes()
    for command in (["audit", shop, "--query", query], ["replay", "clean.csv"]):
        code, _, said = run(*command)
        assert code == 2
        assert any(cause in said for cause in ("one SELECT", "reaches outside", "no such table"))
    assert shop.read_bytes() == before
    assert not (tmp_path / "new.db").exists()


def test_a_loaded_table_is_one_snapshot(kind, shop):
    data = tabwitness.load(shop, table_name="people")
    make(kind, shop, "INSERT INTO people VALUES (201, 30)")
    assert data.frame.height == 200


def test_a_connection_is_read_and_left_as_it_was(kind, shop):
    with connect(kind, shop) as connection:
        assert tabwitness.audit(connection, table="people").findings[0].count == 10
        with pytest.raises(InputError, match="one SELECT"):
            tabwitness.audit(connection, query="WITH x AS (SELECT 1) DELETE FROM people")
        connection.execute("INSERT INTO people VALUES (201, 30)")
        assert tabwitness.load(connection, table_name="people").rows == 201
        if kind == "duckdb":
            assert tabwitness.load(connection.table("people").filter("id <= 5")).rows == 5


def test_sqlalchemy_and_other_drivers(tmp_path):
    shop = make("sqlite", tmp_path / "shop.db", *SHOP)
    engine = pytest.importorskip("sqlalchemy").create_engine(f"sqlite:///{shop}")
    with engine.connect() as connection, connect("sqlite", shop) as plain:

        class Unknown:
            def cursor(self):
                return plain.cursor()

        for place in (engine, connection, f"sqlite:///{shop}", Unknown()):
            assert tabwitness.load(place, table_name="people").rows == 200
        with pytest.raises(InputError, match="DELETE"):
            tabwitness.load(Unknown(), query="WITH x AS (SELECT 1) DELETE FROM people")
    engine.dispose()


def test_sqlites_late_odd_cells_keep_their_values(tmp_path):
    path = make(
        "sqlite",
        tmp_path / "loose.db",
        "CREATE TABLE t (n INTEGER, price NUMERIC, big, ok BOOLEAN, level BOOLEAN)",
        "INSERT INTO t VALUES "
        + ", ".join(f"({n}, {n}, {2**53 + n}, {n % 2}, {n % 2})" for n in range(300)),
        "INSERT INTO t VALUES ('twelve', 0.5, 0.5, NULL, 2)",
    )
    tabwitness.clean(path, out=tmp_path / "clean.jsonl")
    rows = list(map(json.loads, (tmp_path / "clean.jsonl").read_text().splitlines()))
    assert [*rows[1].values()] == [1, 1, 2**53 + 1, True, 1]
    assert [*rows[-1].values()] == ["twelve", 0.5, 0.5, None, 2]
    blobs = tabwitness.load(path, query="SELECT x'00ff', x'01' UNION ALL SELECT NULL, 'a'").frame
    assert blobs.rows() == [(b"\x00\xff", "\\x01"), (None, "a")]


def test_duckdbs_types_keep_their_values(tmp_path):
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    path = make(
        "duckdb",
        tmp_path / "typed.db",
        f"""CREATE TABLE t AS SELECT 1.10::DECIMAL(9, 2) a, '{uuid}'::UUID b, '{{"k": 1}}'::JSON c,
        'low'::ENUM('low', 'high') d, INTERVAL 1 MONTH e, 'infinity'::DATE f, [1, 2] g,
        '2024-01-01 01:00+01'::TIMESTAMPTZ h""",
    )
    tabwitness.clean(path, out=tmp_path / "clean.parquet")
    written = pl.read_parquet(tmp_path / "clean.parquet")
    midnight = datetime(2024, 1, 1, tzinfo=UTC)
    values = (Decimal("1.10"), uuid, '{"k": 1}', "low", "1 month", "infinity", [1, 2], midnight)
    assert written.rows() == [values]
    assert written["a"].dtype == pl.Decimal(9, 2)


def test_a_damaged_file_and_an_empty_table(shop, run):
    assert "has no rows" in run("audit", shop, "--query", "SELECT * FROM people LIMIT 0")[2]
    shop.write_bytes(shop.read_bytes()[:200])
    code, _, said = run("audit", shop, "--table", "people")
    assert (code, "could not be read" in said) == (2, True)
