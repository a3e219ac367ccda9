import gzip
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.columns import read_rows
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.opening import open_table
from tabwitness.io.options import ReadOptions
from tabwitness.io.parts import file as part_file
from tabwitness.io.parts import reader as parts


@pytest.fixture
def folder(tmp_path):
    def folder(files, name="sales"):
        for path, content in files.items():
            path = tmp_path / name / path
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, pl.DataFrame):
                content.write_parquet(path)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return folder


def values(table, **reading):
    evidence = load_dataset(TableSource.of(table, None), reading)
    return pl.concat(map(pl.DataFrame, read_rows(evidence, evidence.by_name))).to_dict(
        as_series=False
    )


def mismatches(table):
    return [one for one in tabwitness.audit(table).findings if one.check == "part-mismatch"]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_same_rows_give_the_same_audit(tmp_path, ending, monkeypatch):
    random = np.random.default_rng(0)
    level = random.normal(50, 5, 300).round(2)
    level[::17] = -999
    table = pl.DataFrame({"level": level, "kind": random.choice(["a", "b", "A"], 300)})
    table = pl.concat([table, table.head(20)])
    (tmp_path / "cut").mkdir()
    write = getattr(pl.DataFrame, f"write_{ending}")
    write(table, tmp_path / f"whole.{ending}")
    for at, piece in enumerate(table.iter_slices(29)):
        write(piece, tmp_path / "cut" / f"part-{at}.{ending}")
    monkeypatch.setattr(parts, "batch_rows", lambda width: 100)
    monkeypatch.setattr(parts, "_KEEP_BYTES", 5000)  # some parts are kept, and the rest reopened
    whole, cut = (tabwitness.audit(tmp_path / name) for name in (f"whole.{ending}", "cut"))
    assert whole.findings
    assert [(f.message, f.rows) for f in cut.findings] == [
        (f.message, f.rows) for f in whole.findings
    ]
    assert values(tmp_path / "cut") == values(tmp_path / f"whole.{ending}")


def test_sparks_folder(folder):
    rows = pl.DataFrame({"n": [1, 2]})
    table = folder({
        "_SUCCESS": "", "_metadata": "PAR1", "README.txt": "Sales.", "sales.audit.html": "<html>",
        "year=2024/city=S%C3%A3o Paulo/part-0.snappy.parquet": rows,
        "year=2024/city=S%C3%A3o Paulo/.part-0.snappy.parquet.crc": "crc",
        "year=2024/city=S%C3%A3o Paulo/part-1.snappy.parquet": rows.clear(),
        "year=2025/city=__HIVE_DEFAULT_PARTITION__/part-0.snappy.parquet": rows + 2,
        "year=2025/city=__HIVE_DEFAULT_PARTITION__/part-1.snappy.parquet": "",
        "_temporary/0/part-9.parquet": rows,
    })  # fmt: skip
    assert values(table) == {
        "n": [1, 2, 3, 4],
        "year": [2024, 2024, 2025, 2025],
        "city": ["São Paulo", "São Paulo", None, None],
    }
    assert not mismatches(table)
    assert values(table / "year=*5")["n"] == [3, 4]


def test_each_export_is_read_its_own_way(folder):
    table = folder({
        "1.csv": 'Unit Price,day,town\n1.234,01/13/2024,Bonn\n"2,000.5",01/02/2024,Ulm\n',
        "2.csv.gz": gzip.compress("TOWN;unit_price;Day\nKöln;1,234;13.02.24\nUlm;1.234;01.02.24\n"
                                  "Ulm;2,5;02.02.24\n".encode("utf-16")),
        "3.csv": "Unit Price;day;town\n7,125;03.04.2024;Bonn\n",
    })  # fmt: skip
    days = [(1, 13), (1, 2), (2, 13), (2, 1), (2, 2), (4, 3)]
    assert values(table) == {
        "Unit Price": [1.234, 2000.5, 1.234, 1234, 2.5, 7.125],
        "day": [date(2024, *day) for day in days],
        "town": ["Bonn", "Ulm", "Köln", "Ulm", "Ulm", "Bonn"],
    }
    (note,) = mismatches(table)
    assert note.level == "note"
    assert all(way in note.message for way in ("separator", "decimal mark", "column order"))


def test_a_mark_that_is_proved_only_late_in_a_part(folder, monkeypatch):
    monkeypatch.setattr(part_file, "_HEAD_CELLS", 1)
    table = folder({"1.csv": "n\tx\n1\t2.5\n", "2.csv": "n\tx\n" + "1\t1,234\n" * 30 + "1\t2,5\n"})
    assert values(table)["x"] == [2.5, *[1.234] * 30, 2.5]


def test_what_a_part_leaves_open_is_asked(folder):
    table = folder({"1.csv": "n,x\n1,2.5\n", "2.csv": "n;x\n2;1,234\n"})
    assert any(one.level == "question" and "2.csv" in one.message for one in mismatches(table))
    assert values(table, decimal=",")["x"] == [2.5, 1.234]
    days = {"1.csv": "13/01/2024", "2.csv": "01/13/2024", "3.csv": "02/03/2024"}
    table = folder({name: f"n,day\n1,{day}\n" for name, day in days.items()}, "days")
    with pytest.raises(InputError, match=r"3\.csv could be day first"):
        values(table)
    assert values(table, day_first=False)["day"] == [date(2024, 1, 13)] * 2 + [date(2024, 2, 3)]


def test_dates_from_another_program_are_not_swapped(folder):
    table = folder({"1.csv": "n;day\n1;13.01.2024\n", "2.csv": "n,day\n2,02/03/2024\n"})
    with pytest.raises(InputError, match=r"2\.csv could be day first"):
        values(table)
    assert values(table, day_first=False)["day"] == [date(2024, 1, 13), date(2024, 2, 3)]


def test_one_typo_does_not_make_thousands_of_a_small_part(folder):
    good = "x,y\n1.5,2.25\n2.5,3.125\n"
    table = folder({"1.csv": good, "2.csv": good, "3.csv": 'x,y\n"1,5",2.125\n'})
    assert values(table)["y"][-1] == 2.125


def test_stored_numbers_beside_decimal_commas(folder):
    table = folder({"1.parquet": pl.DataFrame({"n": [1], "x": [1.234]}), "2.csv": "n;x\n2;2,5\n"})
    assert values(table)["x"] == [1.234, 2.5]


def test_added_and_renamed_columns(folder):
    table = folder({
        "jan.csv": "id,town,price\n1,Ulm,5\n2,Bonn,6\n",
        "jul.csv": "id,town,price,tax\n3,Ulm,7,1\n",
        "jun.csv": "id,town,cost\n4,Ulm,8\n",
    })  # fmt: skip
    read = values(table)
    assert (read["price"], read["cost"]) == ([5, 6, 7, None], [None, None, None, 8])
    found = {one.columns: one for one in mismatches(table)}
    assert found["tax",].count == 3
    assert "jan.csv and jun.csv" in found["tax",].message
    assert found["price", "cost"].count == 1
    assert "jun.csv has cost where the other files have price" in found["price", "cost"].message


def test_retyped_parquet_columns_lose_no_value(folder):
    noon = datetime(2024, 1, 1, 12)
    one = {"id": [2**62 + 1], "x": pl.Series([0.1], dtype=pl.Float32), "n": [1], "at": [noon],
           "code": [7], "late": [None], "day": [noon.date()], "tags": [[1]]}  # fmt: skip
    other = {"id": pl.Series([5], dtype=pl.Int8), "x": [0.2], "n": [1.5],
             "at": [noon.replace(tzinfo=UTC)], "code": ["007"], "late": [True], "day": [noon],
             "tags": [["a"]]}  # fmt: skip
    table = folder({"1.parquet": pl.DataFrame(one), "2.parquet": pl.DataFrame(other)})
    assert values(table) == {
        "id": [2**62 + 1, 5], "x": [0.1, 0.2], "n": [1, 1.5], "at": [noon, noon],
        "code": ["7", "007"], "late": [None, True], "day": [datetime(2024, 1, 1), noon],
        "tags": ["[1]", '["a"]'],
    }  # fmt: skip
    levels = {one.columns[0]: one.level for one in mismatches(table)}
    assert (levels["at"], levels["id"]) == ("warning", "note")
    assert "code" in levels
    assert "late" not in levels


def test_a_column_that_turns_to_words_in_one_csv(folder):
    table = folder({"1.csv": "n,size\n" + "1,10\n" * 9, "2.csv": "n,size\n" + "2,large\n" * 6})
    (found,) = mismatches(table)
    assert (found.count, found.columns) == (6, ("size",))
    assert "text in 2.csv" in found.message


def test_tiny_parts_come_in_natural_order_and_one_batch(folder):
    table = folder({f"part-{at}.csv": f"n,town\n{at},Ulm\n" for at in range(210)})
    (batch,) = open_table(table, ReadOptions()).batches()
    assert batch.frame.to_series().to_list() == [str(at) for at in range(210)]


def test_long_text_ends_a_batch_early(folder, monkeypatch):
    monkeypatch.setattr(parts, "BATCH_BYTES", 2500)
    table = folder({f"{at}.csv": f"n,text\n{at},{'x' * 1000}\n" for at in range(5)})
    batches = open_table(table, ReadOptions()).batches()
    assert [(one.offset, one.frame.height) for one in batches] == [(0, 2), (2, 2), (4, 1)]


def test_headers_in_the_first_piece_only_or_in_none(folder):
    table = folder({"xaa": "n,x\n1,2\n", "xab": "3,4\n5,6\n", "xac": "7,8\n"})
    assert values(table) == {"n": [1, 3, 5, 7], "x": [2, 4, 6, 8]}
    table = folder({"k=a/part-0.csv": "1,2\n3,4\n", "k=b/part-0.csv": "5,6\n"}, "bare")
    assert values(table) == {"column_1": [1, 3, 5], "column_2": [2, 4, 6], "k": ["a", "a", "b"]}


def test_malformed_lines_name_their_file(folder):
    good = "a,b\n" + "1,2\n" * 20
    table = folder({"p2.csv": good + "1,2,3\n1,2\n", "p10.csv": "a,b\n1,2\n1,2,3\n" + "1,2\n" * 20})
    first = tabwitness.audit(table).findings[0]
    assert "lines 22 of p2.csv and 3 of p10.csv" in first.message


def test_files_that_were_not_read_are_named(folder):
    rows = "a,b\n1,2\n"
    table = folder(
        {"m1.csv": rows, "m2.csv.zip": "PK", "m3.csv": "a,b\n", "_m4.csv": rows, "logo.png": "x"}
    )
    assert [(one.level, one.headline) for one in mismatches(table)] == [
        (
            "warning",
            "These files are named like the others but were not read: _m4.csv and m2.csv.zip.",
        ),
        ("note", "No rows in m3.csv."),
    ]


def test_a_real_name_is_never_a_pattern(folder):
    table = folder(
        {"a[1].csv": "n\n1\n", "a1.csv": "n\n2\n", "b*.csv": "n\n3\n", "b2.csv": "n\n4\n"}, "[x]"
    )
    assert values(table / "a[1].csv") == {"n": [1]}
    assert values(table / "b*.csv") == {"n": [3]}
    assert values(table / "[ab][0-9].csv") == {"n": [2, 4]}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"users.csv": "id,name\n1,Al\n", "orders.csv": "id,sum\n1,2\n"}, "different tables"),
        ({"train.csv": "a\n1\n", "test.csv": "a\n2\n"}, "sets of a split"),
        ({"train/0.csv": "a\n1\n", "val/0.csv": "a\n2\n"}, "sets of a split"),
        ({"1.csv": "a\n1\n", "1.csv.gz": gzip.compress(b"a\n1\n", mtime=0)}, "the same rows"),
        ({"1.csv": "a\n1\n", "old/1.csv": "a\n1\n"}, "different depths"),
        ({"1.csv": "1,2\n3,4\n", "2.csv": "1,2,3\n4,5,6\n"}, "cannot be matched"),
        ({"k=1/0.csv": "a\n1\n", "k=2/0.csv": b"PAR1\x15\x04 cut"}, "k=2/0.csv is a damaged"),
        ({"1.csv": "", "2.csv": "\n"}, "is empty"),
        ({"1.csv": "a,b\n", "2.csv": "a,b\n"}, "no rows"),
        ({"logo.png": "x"}, "only logo.png"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_folders_that_are_not_one_table(folder, files, cause):
    with pytest.raises(InputError, match=cause):
        tabwitness.audit(folder(files))
