"""Passports, lineage and outputs of a table that is made of several files."""

import hashlib
import shutil
from pathlib import Path

import frictionless
import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness.errors import InputError


@pytest.fixture
def sales(tmp_path):
    random, folder = np.random.default_rng(0), tmp_path / "sales"
    folder.mkdir()
    for month in (1, 2, 10):
        table = {"id": np.arange(40) + 100 * month, "price": random.normal(50, 5, 40).round(2)}
        pl.DataFrame(table).write_csv(folder / f"2024-{month}.csv")
    return folder


def test_the_hash_is_of_the_list_of_parts(sales):
    lines = "".join(
        f"{hashlib.sha256((sales / name).read_bytes()).hexdigest()}  {name}\n"
        for name in ("2024-1.csv", "2024-2.csv", "2024-10.csv")
    )
    tabwitness.passport(sales / "2024-*.csv")
    tabwitness.audit(sales, html=sales / "report.html")
    assert tabwitness.audit(sales).table.sha256 == hashlib.sha256(lines.encode()).hexdigest()


@pytest.mark.parametrize("pattern", ["", "2024-*.csv"])
def test_verify_names_the_files_that_differ(sales, pattern):
    table = sales / pattern
    saved = tabwitness.declare(table, "price", unit="EUR")
    assert saved.path == (
        sales / "2024-%2A.csv.passport.json" if pattern else sales.with_suffix(".passport.json")
    )
    assert tabwitness.verify(table).ok
    (sales / "2024-2.csv").rename(sales / "2024-3.csv")
    (sales / "2024-1.csv").write_text("id,price\n1,2.5\n")
    tabwitness.declare(table, "price", min=0)
    details = {
        one.subject: one.detail for one in tabwitness.verify(table).comparisons if not one.same
    }
    assert details["files"] == "changed 2024-1.csv; lost 2024-2.csv; gained 2024-3.csv"
    assert tabwitness.passport(table).passport.table.fields_by_name()["price"].unit == "EUR"
    assert tabwitness.verify(table).ok


def test_frictionless_reads_the_passport(sales, monkeypatch):
    monkeypatch.chdir(sales.parent)
    path = tabwitness.passport("sales").path
    assert frictionless.Package(str(path)).validate().valid
    assert len(frictionless.Package(str(path)).resources[0].read_rows()) == 120
    (sales / "2024-11.csv").write_text("price;id\n2,5;7\n")
    package = frictionless.Package(str(tabwitness.passport("sales").path))
    assert package.validate().valid
    assert [len(one.read_rows()) for one in package.resources[1:]] == [40, 40, 40, 1]


def test_a_stored_passport_of_parts_opens(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "format_1", tmp_path / "copy")
    assert tabwitness.verify(folder / "months").ok
    saved = tabwitness.passport(folder / "months").passport
    assert saved.table.fields_by_name()["level"].unit == "cm"


@pytest.mark.parametrize("pattern", ["", "*.csv"])
def test_lineage_leads_back_to_the_parts(sales, tmp_path, pattern):
    first = pl.read_csv(sales / "2024-1.csv")["price"][0]
    tabwitness.declare(sales / pattern, "price", missing=[first])
    out = tmp_path / "clean.csv"
    tabwitness.clean(sales / pattern, out=out)
    assert pl.read_csv(out)["price"][0] is None
    assert tabwitness.verify(out).ok
    assert tabwitness.replay(out).ok
    with pytest.raises(InputError, match="would become a part"):
        tabwitness.clean(out, out=sales / "again.csv")
    (sales / "2024-2.csv").unlink()
    assert not tabwitness.verify(out).ok
    with pytest.raises(InputError, match="has changed"):
        tabwitness.replay(out)


def test_nothing_is_written_among_the_parts(sales, tmp_path):
    (tmp_path / "link.csv").symlink_to(sales / "2024-1.csv")
    before = sorted(sales.rglob("*"))
    for attempt in (
        lambda: tabwitness.clean(sales, out=sales / "2024-1.csv"),
        lambda: tabwitness.clean(sales, out=tmp_path / "link.csv"),
        lambda: tabwitness.clean(sales, out=sales / "all.parquet"),
        lambda: tabwitness.clean(sales / "2024-*.csv", out=sales / "2024-all.csv"),
        lambda: tabwitness.split(sales, out=sales / "split"),
        lambda: tabwitness.audit(sales, html=sales / "report.csv"),
        lambda: tabwitness.passport(sales, passport=sales / "passport.csv"),
    ):
        with pytest.raises(InputError, match="a part of the input"):
            attempt()
    assert sorted(sales.rglob("*")) == before
    tabwitness.clean(sales / "2024-*.csv", out=sales / "all.csv")
    with pytest.raises(InputError, match="made from"):
        tabwitness.audit(sales)


def test_a_split_is_not_joined_even_when_renamed(sales, tmp_path):
    out = tmp_path / "split"
    tabwitness.split(sales, out=out)
    for path in list(out.iterdir()):
        stem, _, ending = path.name.partition(".")
        path.rename(out / f"{len(stem)}.{ending}")
    with pytest.raises(InputError, match="sets of a split"):
        tabwitness.audit(out)


def test_other_commands_tell_of_a_mismatch(sales, run):
    (sales / "2024-11.csv").write_text("id,price,tax\n7,50.5,1\n")
    for command in (("estimate", "--column", "price"), ("clean", "--out", "all.csv")):
        code, out, _ = run(command[0], "sales", *command[1:])
        assert code == 0
        assert "tax is not in 3 of 4 files" in out


@pytest.mark.parametrize(
    ("table", "report"),
    [("sales/", "sales"), ("sales/*.csv", "sales"), ("sales/2024-?.csv", "sales-2024")],
)
def test_the_report_is_named_after_the_folder(sales, run, table, report):
    assert run("audit", table)[0] == 0
    assert "2024-2.csv" in sales.with_name(f"{report}.audit.html").read_text()


def test_a_file_that_was_downloaded_twice_is_refused(tmp_path):
    text = "n,x\n" + "".join(f"{at},{at % 7}\n" for at in range(1000))
    for name in ("sales.csv", "sales (1).csv"):
        (tmp_path / name).write_text(text)
    with pytest.raises(tabwitness.InputError, match="identical files"):
        tabwitness.audit(tmp_path)
