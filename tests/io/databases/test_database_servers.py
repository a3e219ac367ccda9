import gc
import socket
import threading
from contextlib import closing, suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from urllib.parse import quote

import polars as pl
import pytest
from database_servers import PASSWORD

import tabwitness
from tabwitness.errors import InputError
from tabwitness.io.databases import postgres as reader
from tabwitness.io.databases.database import ForeignKey
from tabwitness.io.databases.opening import database_of, database_table
from tabwitness.io.options import ReadOptions
from tabwitness.io.stored import as_text

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module", params=["postgres", "mariadb"])
def server(request):
    server = request.getfixturevalue(request.param)
    people = ", ".join(f"({n}, {20 + n * 7 % 50 if n % 20 else -999})" for n in range(1, 201))
    server.run(
        "CREATE TABLE people (id INTEGER PRIMARY KEY, age INTEGER)",
        "CREATE TABLE visits (n INTEGER, person INTEGER, PRIMARY KEY (person, n), "
        "FOREIGN KEY (person) REFERENCES people (id))",
        f"INSERT INTO people VALUES {people}",
    )
    return server


def test_keys_come_from_the_schema(server):
    visits = database_of(server.url()).find("visits")
    assert visits.primary_key == ("person", "n")
    assert visits.foreign_keys == (ForeignKey(("person",), "people", ("id",)),)


@pytest.mark.parametrize("where", ["user", "raw", "query", "variable"])
def test_the_password_is_shown_and_stored_nowhere(server, run, tmp_path, monkeypatch, where):
    url = {
        "user": server.url(),
        "raw": server.url(None).replace("ana", "ana:" + PASSWORD.replace("%", "%25")),
        "query": f"{server.url(None)}?password={quote(PASSWORD, safe='')}",
        "variable": server.url(None),
    }[where]
    for variable in ("PGPASSWORD", "MYSQL_PWD"):
        monkeypatch.setenv(variable, PASSWORD if where == "variable" else "wrong")
    chosen = [url, "--table", "people"]
    outcomes = [
        run("audit", *chosen, "--markdown", "audit.md", "--junit", "audit.xml"),
        run("baseline", *chosen),
        run("verify", *chosen, "--json"),
        run("clean", *chosen, "--out", "clean.csv", "--json"),
        run("replay", "clean.csv", "--source", url),
    ]
    assert [code for code, *_ in outcomes] == [0] * 5
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert {"shop.people.audit.html", "shop.people.passport.json"} <= written.keys()
    assert "hunter2" not in repr((outcomes, written))


def test_a_lineage_contacts_no_host_automatically(server, run, tmp_path):
    tabwitness.clean(server.url(), table="people", out="clean.csv")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        passport, port = tmp_path / "clean.csv.passport.json", listener.getsockname()[1]
        passport.write_text(passport.read_text().replace(f":{server.port}/", f":{port}/"))
        assert "not checked" in run("verify", "clean.csv")[1]
        assert "--source" in run("replay", "clean.csv")[2]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_wrong_password_and_a_missing_table(server, run):
    code, _, said = run("audit", server.url("hunter2-wrong"), "--table", "people")
    assert (code, "did not accept the user name and password" in said) == (2, True)
    assert "hunter2" not in said
    code, _, said = run("audit", server.url(), "--table", "people; DROP TABLE visits")
    assert (code, "has no table" in said) == (2, True)
    code, _, said = run("audit", server.url() + "s", "--table", "people")
    assert (code, "cannot be opened" in said) == (2, True)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_dropped_connection_leaves_nothing(server, run, tmp_path):
    def relay(source, target, most):
        with suppress(OSError):
            while most > 0 and (content := source.recv(65536)):
                target.sendall(content)
                most -= len(content)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def cut_short():
        with (
            listener.accept()[0] as client,
            socket.create_connection(("127.0.0.1", server.port)) as real,
        ):
            threading.Thread(target=relay, args=(client, real, 10**9), daemon=True).start()
            relay(real, client, 100_000)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=cut_short, daemon=True).start()
        url = server._replace(port=listener.getsockname()[1]).url()
        query = "SELECT a.id, b.age FROM people a, people b"
        code, _, said = run("clean", url, "--query", query, "--out", "clean.csv")
    assert (code, "was lost, so nothing was written" in said) == (2, True)
    assert not list(tmp_path.iterdir())
    gc.collect()  # a driver may complain only now


def test_a_query_only_reads_the_database(server, tmp_path):
    private, written = tmp_path / "private.txt", tmp_path / "written.txt"
    private.write_text("private")
    if server.scheme == "mysql":
        server.run("CREATE FUNCTION wipe() RETURNS INT BEGIN DELETE FROM people; RETURN 1; END")
        own = [f"SELECT LOAD_FILE('{private}')", f"SELECT 1 INTO OUTFILE '{written}'"]
        own += ["/*! DELETE FROM people WHERE 1 IN */ (SELECT 1)"]
    else:
        server.run(
            "CREATE FUNCTION wipe() RETURNS INT AS 'DELETE FROM people; SELECT 1' LANGUAGE sql"
        )
        own = [f"SELECT pg_read_file('{private}')", f"SELECT lo_export(1, '{written}')"]
        own += [f"SELECT 1) TO '{written}' --", "SELECT * INTO copied FROM people"]
        own += ["WITH gone AS (DELETE FROM people RETURNING id) SELECT * FROM gone"]
    for query in ["DELETE FROM people", "SELECT 1; DELETE FROM people", "SELECT wipe()", *own]:
        with pytest.raises(InputError, match=r"one SELECT|was not run|syntax|not allowed"):
            tabwitness.load(server.url(), query=query)
    assert server.run("SELECT count(*) FROM people") == [(200,)]
    assert not written.exists()


def test_a_connection_is_read_only_while_it_is_read(server):
    server.run("CREATE SEQUENCE counter")
    counter = "counter" if server.scheme == "mysql" else "'counter'"
    with closing(server.connect()) as connection:
        assert tabwitness.load(connection, table_name="people").rows == 200
        with pytest.raises(InputError, match="one SELECT"):
            tabwitness.load(connection, query=f"SELECT nextval({counter})")
        cursor = connection.cursor()
        cursor.execute(f"SELECT nextval({counter})")
        assert cursor.fetchone() == (1,)


def cleaned(url, table, folder):
    tabwitness.clean(url, table=table, out=folder / "clean.parquet")
    return pl.read_parquet(folder / "clean.parquet")


@pytest.mark.parametrize("chunk_bytes", [1, 10**6])
def test_postgresqls_types_keep_their_values(postgres, tmp_path, monkeypatch, chunk_bytes):
    monkeypatch.setattr(reader, "_CHUNK_BYTES", chunk_bytes)
    uuid, midnight = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", datetime(2024, 1, 1, tzinfo=UTC)
    long = "1234567890123456789.123456789"
    columns = {
        "numeric(9, 2)": ("1.10", "-3", Decimal("1.10"), Decimal(-3)),
        "numeric": (long, "0.5", Decimal(long), Decimal("0.5")),
        "decimal": ("1.5", "NaN", 1.5, None),
        "date": ("2024-02-29", "infinity", "2024-02-29", "infinity"),
        "timestamptz": ("2024-01-01 01:00+01", None, midnight, None),
        "time": ("18:00:00.5", "01:02", time(18, 0, 0, 500_000), time(1, 2)),
        "boolean": ("yes", None, True, None),
        "uuid": (uuid, None, uuid, None),
        "jsonb": ('{"k": [1]}', "{}", '{"k": [1]}', "{}"),
        "mood": ("low", "high", "low", "high"),
        "bytea": ("\\x00ff", None, b"\x00\xff", None),
        "float8": ("0.1", "1e-300", 0.1, 1e-300),
        "text": ('a,"b"\nc', "\\.", 'a,"b"\nc', "\\."),
    }
    table = '"My Schema"."Odd ""1"" 100%"'
    postgres.run(
        'DROP SCHEMA IF EXISTS "My Schema" CASCADE; DROP TYPE IF EXISTS mood',
        "CREATE SCHEMA \"My Schema\"; CREATE TYPE mood AS ENUM ('low', 'high')",
        f"CREATE TABLE {table} ({', '.join(f'c{at} {kind}' for at, kind in enumerate(columns))})",
    )
    first, second, *wanted = zip(*columns.values(), strict=True)
    for row in (first, second):
        cells = ", ".join("NULL" if cell is None else f"'{cell}'" for cell in row)
        postgres.run(f"INSERT INTO {table} VALUES ({cells})")
    written = cleaned(postgres.url(), 'My Schema.Odd "1" 100%', tmp_path)
    assert written.rows() == wanted
    assert written["c0"].dtype == pl.Decimal(9, 2)
    lone = tabwitness.load(postgres.url(), query="VALUES (''), (NULL), ('x')").frame
    assert lone.to_series().to_list() == ["", None, "x"]


def test_mysqls_types_keep_their_values(mariadb, tmp_path):
    mariadb.run(
        "SET sql_mode = ''",
        "CREATE TABLE `odd ``1%` (a DECIMAL(30, 2), b DATE, c DATE, d BOOLEAN, e ENUM('x', 'y'), "
        "f JSON, g TIME, h TIME, i BIGINT UNSIGNED, j BIT(4))",
        "INSERT INTO `odd ``1%` VALUES "
        "(1.10, '2024-02-29', '2024-02-29', 1, 'x', '{}', '18:00', '30:00', 1, 5), "
        f"(NULL, NULL, '0000-00-00', 0, 'y', '[1]', NULL, '01:00', {2**64 - 1}, 0)",
    )
    day, hour = date(2024, 2, 29), timedelta(hours=1)
    assert cleaned(mariadb.url(), "odd `1%", tmp_path).rows() == [
        (Decimal("1.10"), day, day, True, "x", "{}", time(18), 30 * hour, 1, 5),
        (None, None, None, False, "y", "[1]", None, hour, 2**64 - 1, 0),
    ]
    # The zero date arrives as it is spelt, and clean accounts for emptying it.
    [batch] = database_table(mariadb.url(), "odd `1%").open(ReadOptions()).batches()
    assert as_text(batch.frame.to_series(2)).to_list() == ["2024-02-29", "0000-00-00"]
    changes = tabwitness.clean(mariadb.url(), table="odd `1%").changes
    assert [change.count for change in changes if change.columns == ("c",)] == [1]
