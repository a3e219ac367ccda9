"""One table, saved in every source, gives the same findings, and `clean` keeps its values.

A saver takes the frame and a folder, and returns the table with the keywords that read it.
"""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from contextlib import closing
from datetime import date, timedelta
from xml.sax.saxutils import escape

import numpy as np
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from lakes import save_delta, save_iceberg
from polars.testing import assert_frame_equal

import tabwitness

ROWS = 300


def loans():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, ROWS)
    age[::25] = -999
    frame = pl.DataFrame(
        {
            "loan_id": np.arange(1, ROWS + 1),
            "age": age,
            "amount": rng.lognormal(7, 0.4, ROWS).round(2),
            "city": rng.choice(["Zürich", "Oslo", "Lyon"], ROWS),
            "opened": [date(2024, 1, 1) + timedelta(days=day) for day in range(ROWS)],
        }
    )
    return frame.with_columns(frame["amount"].scatter([3, 40, 41], None))


def to_file(write):
    """The file has no ending, since it is to be known by its bytes."""

    def save(frame, folder):
        write(frame, folder / "loans")
        return folder / "loans", {}

    return save


def packed(save, pack):
    def save_packed(frame, folder):
        path, keywords = save(frame, folder)
        path.write_bytes(pack(path.read_bytes()))
        return path, keywords

    return save_packed


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/loans", content)
    return buffer.getvalue()


def write_xlsx(frame, path):
    with path.open("wb") as file:
        frame.write_excel(file)


def write_xls(frame, path):
    xlwt = pytest.importorskip("xlwt")
    book, day = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    sheet = book.add_sheet("loans")
    for row, cells in enumerate([frame.columns, *frame.rows()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell, *([day] if isinstance(cell, date) else []))
    book.save(str(path))


def write_ods(frame, path):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        if isinstance(value, str):
            text = f"<text:p>{escape(value)}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        kind, key = ("date", "date-value") if isinstance(value, date) else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{key}="{value}"/>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [frame.columns, *frame.rows()]
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="loans">{rows}</table:table>')


def write_indented_json(frame, path):
    path.write_text(json.dumps(frame.to_dicts(), indent=2, default=str), encoding="utf-8")


SAVERS = {
    "delta": to_file(save_delta),
    "iceberg": to_file(save_iceberg),
    "csv": to_file(pl.DataFrame.write_csv),
    "parquet": to_file(pl.DataFrame.write_parquet),
    "xlsx": to_file(write_xlsx),
    "xls": to_file(write_xls),
    "ods": to_file(write_ods),
    "jsonl": to_file(pl.DataFrame.write_ndjson),
    "json": to_file(pl.DataFrame.write_json),
    "indented json": to_file(write_indented_json),
    "feather": to_file(lambda frame, path: frame.write_ipc(path, compression="lz4")),
    "arrow stream": to_file(pl.DataFrame.write_ipc_stream),
    "stata": to_file(pyreadstat.write_dta),
    "spss": to_file(pyreadstat.write_sav),
    "compressed spss": to_file(
        lambda frame, path: pyreadstat.write_sav(frame, path, compress=True)
    ),
    "sas transport": to_file(pyreadstat.write_xport),
}
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
}
SAVERS |= {f"csv.{name}": packed(SAVERS["csv"], pack) for name, pack in PACKERS.items()}
SAVERS |= {
    f"{inner}.{name}": packed(SAVERS[inner], PACKERS[name])
    for inner, name in [
        ("parquet", "zst"),
        ("xlsx", "zip"),
        ("json", "xz"),
        ("stata", "bz2"),
        ("csv.gz", "zip"),
    ]
}


def create_loans(cursor, frame, mark):
    cursor.execute("DROP TABLE IF EXISTS loans")
    cursor.execute(
        "CREATE TABLE loans "
        "(loan_id BIGINT, age INTEGER, amount DOUBLE PRECISION, city TEXT, opened DATE)"
    )
    rows = frame.with_columns(pl.col("opened").cast(pl.String)).rows()
    cursor.executemany(f"INSERT INTO loans VALUES ({', '.join([mark] * frame.width)})", rows)


def to_database_file(driver):
    def write(frame, path):
        with closing(pytest.importorskip(driver).connect(path)) as connection:
            connection.execute("BEGIN")
            create_loans(connection, frame, "?")
            connection.commit()

    return to_file(write)


SAVERS |= {driver: to_database_file(driver) for driver in ("sqlite3", "duckdb")}


def findings(table, **keywords):
    found = tabwitness.audit(table, **keywords).findings
    return sorted(
        (finding.check, finding.level, finding.columns, finding.count) for finding in found
    )


@pytest.fixture(scope="module")
def expected():
    found = findings(loans())
    assert ("missing-code", "error", ("age",), 12) in found
    return found


@pytest.mark.parametrize("source", SAVERS)
def test_the_same_findings_and_values(source, expected, tmp_path):
    table, keywords = SAVERS[source](loans(), tmp_path)
    assert_alike(table, keywords, expected, tmp_path)


@pytest.mark.servers
@pytest.mark.parametrize("name", ["postgres", "mariadb"])
def test_the_same_from_a_server(name, request, expected, tmp_path):
    server = request.getfixturevalue(name)
    with closing(server.connect()) as connection:
        create_loans(connection.cursor(), loans(), "%s")
    assert_alike(server.url(), {"table_name": "loans"}, expected, tmp_path)


def assert_alike(table, keywords, expected, tmp_path):
    assert findings(table, **keywords) == expected
    tabwitness.clean(table, out=tmp_path / "clean.parquet", **keywords)
    written = pl.read_parquet(tmp_path / "clean.parquet")
    if written["opened"].dtype == pl.String:  # the source has no type for dates
        written = written.with_columns(pl.col("opened").str.to_date())
    wanted = loans().with_columns(pl.col("age").replace(-999, None))
    assert_frame_equal(written.cast(wanted.schema), wanted, check_exact=True)
