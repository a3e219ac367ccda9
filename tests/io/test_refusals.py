import gzip
import zipfile

import numpy as np
import pytest
import xlsxwriter

from tabwitness.io import limits
from tabwitness.io.xlsx import reader as workbook


def refusal(run, *arguments):
    code, out, err = run("audit", *arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    return err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no bytes"),
        (b"\n \n", "blank"),
        (b"a,b,c\n", "no rows"),
        (b'-999,"', "quote is never closed"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (b"\x89PNG\r\n\x1a\n" + bytes(100), "binary"),
        (b"PAR1\x15\x04 cut short", "Parquet"),
        (b"PK\x03\x04 cut short", "zip archive or workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "xlsx or CSV"),
        (gzip.compress(b"a,b\n1,2\n" * 999, mtime=0)[:-12], "gzip"),
        (b"<!DOCTYPE html><html>", "web page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_not_tables(run, write, content, cause):
    assert cause in refusal(run, write(content))


def test_paths_that_are_not_files(run, tmp_path):
    assert "folder" in refusal(run, tmp_path)
    assert "folder" in refusal(run, ".")
    assert "does not exist" in refusal(run, "absent.csv")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "Bee"], 'Did you mean "bee"?'),
        (["--encoding", "klingon"], "not a known encoding"),
        (["--encoding", "ascii"], "--encoding"),
        (["--separator", "::"], "one ASCII character"),
        (["--sheet", "1"], "not a workbook"),
        (["--skip-lines", "9"], "no rows"),
        (["--time", "bee"], "neither dates nor numbers"),
        (["--passport", "absent.json"], "does not exist"),
        (["--html", "table.csv"], "never overwritten"),
        (["--html", "absent/report.html"], "does not exist"),
    ],
)
def test_wrong_options(run, write, options, cause):
    path = write("a,bee\n1,é\n2,x\n")
    assert cause in refusal(run, path, *options)
    assert path.read_text(encoding="utf-8") == "a,bee\n1,é\n2,x\n"


def test_limits(run, write, tmp_path, monkeypatch):
    assert "100,000" in refusal(run, write(("1," * limits.MAX_COLUMNS + "1\n") * 2))
    endless = gzip.compress(b"a,b\n1," + b"x" * (limits.MAX_LINE_CHARS + 1))
    assert "16,000,000 characters" in refusal(run, write(endless))
    with xlsxwriter.Workbook(tmp_path / "corner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    assert "XFD1048576" in refusal(run, "corner.xlsx")
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 1001)
    assert "unpacks to 1,001 bytes" in refusal(run, "big.xlsx")


def test_a_report_never_replaces_another_table(run, write):
    other = write("b\n2\n", "other.csv")
    assert "not an HTML report" in refusal(run, write("a\n1\n"), "--html", other)
    assert other.read_text() == "b\n2\n"
