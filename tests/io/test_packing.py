import bz2
import gzip
import io
import lzma
import os
import sys
import tarfile
import tempfile
import threading
import zipfile

import polars as pl
import pyarrow as pa
import pytest

import tabwitness
from tabwitness.errors import InputError
from tabwitness.io import packing
from tabwitness.io.opening import open_table
from tabwitness.io.options import ReadOptions
from tabwitness.io.text import file as text_file

TABLE = b"id,amount\n1,2.5\n2,3.5\n3,4.5\n"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


PACKERS = [
    gzip.compress,
    bz2.compress,
    lzma.compress,
    lambda content: pa.compress(content, "zstd", asbytes=True),
    lambda content: zipped({"t.csv": content}),
]


def rows_of(path, **keywords):
    return tabwitness.audit(path, **keywords).table.rows


def test_an_archives_clutter_is_passed_over(write):
    members = {
        "d/": "",
        "d/t.csv": TABLE,
        "__MACOSX/d/._t.csv": "x",
        ".DS_Store": "x",
        "README.txt": "x",
    }
    assert rows_of(write(zipped(members))) == 3


def test_one_of_several_tables_is_picked_and_remembered(write):
    path = write(zipped({"d/a.csv": TABLE, "d/b.csv": TABLE + b"4,5.5\n"}))
    with pytest.raises(InputError, match=r'"d/a.csv" and "d/b.csv". Pick one with member='):
        rows_of(path)
    with pytest.raises(InputError, match="has no file"):
        rows_of(path, member="c.csv")
    tabwitness.passport(path, member="b.csv")
    assert rows_of(path) == 4


def test_a_members_name_is_never_a_path_and_no_copy_stays(run, write, tmp_path, monkeypatch):
    scratch, parquet = tmp_path / "deep" / "scratch", io.BytesIO()
    scratch.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    pl.read_csv(TABLE).write_parquet(parquet)
    path = write(zipped({"../../t.parquet": parquet.getvalue()}))
    assert run("audit", path, "--json")[0] == 0
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


@pytest.mark.parametrize("pack", PACKERS)
def test_limits_and_damage(write, monkeypatch, pack):
    whole = pack(TABLE + b"4,5\n" * 5000)
    with pytest.raises(InputError, match="damaged or incomplete"):
        rows_of(write(whole[:-9]))
    monkeypatch.setattr(packing, "UNQUESTIONED_BYTES", 10_000)
    monkeypatch.setattr(packing, "MAX_PACKING_RATIO", 2)
    for content in (whole, gzip.compress(whole)):
        with pytest.raises(InputError, match="unpacks to more than 10,000 bytes"):
            rows_of(write(content))


@pytest.mark.parametrize("pack", PACKERS)
def test_another_encoding_inside(write, pack):
    path = write(pack(("Größe,n\n" + "für Übergrößen,1\n" * 20_000).encode("cp1252")))
    source = open_table(path, ReadOptions())
    assert source.names == ("Größe", "n")
    assert sum(batch.frame.height for batch in source.batches()) == 20_000


def tar():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tar(), "tar archive"),
        (gzip.compress(gzip.compress(gzip.compress(TABLE))), "two layers deep"),
        (gzip.compress(b"X\n\0\0\0\3\0\4"), "R data file"),
        (zipped({}), "no table"),
        (zipped({"word/document.xml": ""}), "Word"),
        (gzip.compress(b"SQLite format 3\0"), "database inside an archive"),
        (b"%PDF-1.7\n", "PDF"),
        (b"ARROW1\0\0 cut short", "Arrow file"),
        (b'{"a":{"0":1,"1":2},"b":{"0":3,"1":4}}', 'orient="columns"'),
        (b'{"columns":["a"],"index":[0],"data":[[1]]}', 'orient="split"'),
        (b'{\n "count": 1,\n "results": [\n  {"a": 1}\n ]\n}', 'under "results"'),
        (b'{\n "a": 1\n}\n{\n "a": 2\n}\n', "jq -c"),
        (b"[[1,2],[3,4]]", "no objects"),
        (b'[{"a":1},\n{"a":2},\n{"a"', "line 3, after element 2"),
        (b'[{"a":1},{"a":2}', "is missing"),
        (b'[{"a":1}]\n[{"a":2}]', "unexpected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_gets_its_true_reason(write, content, cause):
    with pytest.raises(InputError, match=cause):
        rows_of(write(content))


@pytest.mark.parametrize("start", ["BZh9", "ORC", "FEA1", "PARE", "[1]", "{x}", "[[a]]", "Obj"])
def test_a_header_that_starts_like_a_signature(write, start):
    assert rows_of(write(f"{start},b\n1,2\n3,4\n")) == 2


@pytest.mark.parametrize("piece", [1, 2, 3, 7, 1000])
def test_a_json_array_keeps_what_json_lines_keeps(write, monkeypatch, piece):
    rows = [
        '{"a": 1.10, "b": [1, {"c": "]"}]}',
        "1234.5e+10",
        '{"a": 12345678901234567890}',
        '{"a": 1, "a": 2}',
    ]
    (lines,) = open_table(write("\n".join(rows)), ReadOptions()).batches()
    monkeypatch.setattr(text_file, "_HEAD_CHARS", piece)
    path = write("[" + ",\n".join(rows) + "]\n")
    (array,) = open_table(path, ReadOptions(format="json")).batches()
    assert array.frame.equals(lines.frame)
    assert (array.aside, array.aside.malformed) == (lines.aside, 2)


@pytest.mark.parametrize("empty", ["\n", " \r\n", ",\n"])
def test_long_runs_of_empty_lines_are_counted_unless_quoted(write, empty):
    run = empty * 20_000
    text = (
        "id,note\n" + "".join(f"{n},x\n" for n in range(5)) + f'{run}5,x\n6,y,z\n{run}7,"a{run}b"\n'
    )
    (batch,) = open_table(
        write(text.replace(f"a{run}b", "a" + "\n" * 20_000 + "b")), ReadOptions()
    ).batches()
    assert (batch.frame.height, batch.aside.blank) == (7, 40_000)
    assert [line.number for line in batch.aside.malformed_lines] == [20_008]
    assert len(batch.frame[-1, 1]) == 20_002


def test_standard_input(run, write, tmp_path, monkeypatch):
    def piped(*arguments, content=TABLE):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return run(*arguments)

    assert piped("audit", "-", content=gzip.compress(TABLE))[0] == 0
    assert (tmp_path / "stdin.audit.html").exists()
    assert "Nothing came through" in piped("audit", "-", content=b"")[2]
    assert piped("declare", "-", "amount", "--missing=4.5", "--passport", "p.json")[0] == 0
    assert piped("clean", "-", "--out", "clean.csv", "--passport", "p.json")[0] == 0
    assert (tmp_path / "clean.csv").read_text() == "id,amount\n1,2.5\n2,3.5\n3,\n"
    assert ".tabwitness-" not in (tmp_path / "clean.csv.passport.json").read_text()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(TABLE,), daemon=True).start()
    assert rows_of(pipe) == 3
