"""Frictionless and Croissant loaders get the values that we read, or none."""

import json
from datetime import date

import frictionless
import pandas as pd
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError
from tabwitness.passports.files import load_passport

DAYS = range(1, 29)


def text_of(cells, separator=","):
    return f"k{separator}v\n" + "".join(f"r{at}{separator}{one}\n" for at, one in enumerate(cells))


def through_frictionless(path):
    rows = frictionless.Package(str(tabwitness.passport(path).path)).resources[0].read_rows()
    assert all(row.valid for row in rows)
    return [row["v"] for row in rows]


@pytest.mark.parametrize(
    ("text", "reason", "first"),
    [
        (text_of(f"{day:02}/03/2024" for day in DAYS), "not an ISO date", date(2024, 3, 1)),
        (text_of(f"{day:05}" for day in DAYS), "would not be read as text", "00001"),
        (text_of((f"{day},5" for day in DAYS), ";"), "separator", 1.5),
        (text_of(f'"1,{day:03}.50"' for day in DAYS), "not a plain number", 1001.5),
        (text_of([*range(20, 70), -999, -999, -999]), "read as a real value", 20),
        (text_of(["NA", "DE", "FR", "US"] * 7), "read as a missing value", "NA"),
        ("Our report\n" + text_of(DAYS), "first line", 1),
        (text_of(DAYS) + "Source: the station\n", "not rows of the table", 1),
    ],
)
def test_croissant_refuses_what_loaders_misread_and_its_advice_works(
    write, tmp_path, text, reason, first
):
    path, out = write(text), tmp_path / "croissant.json"
    with pytest.raises(InputError, match=f"{reason}.*tabwitness clean"):
        tabwitness.passport(path, croissant=out)
    assert list(tmp_path.iterdir()) == [path]
    cleaned = tabwitness.clean(path, out=tmp_path / "table.clean.parquet").out
    tabwitness.passport(cleaned, croissant=out)
    assert out.exists() and pd.read_parquet(cleaned)["v"][0] == first


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_croissant_describes_a_plain_file(tmp_path, name):
    frame = pl.DataFrame(
        {
            "word": ["x, y", "12", None, "z"] * 7,
            "level": [None, *(day / 4 for day in DAYS[1:])],
            "day": [date(2024, 3, day) for day in DAYS],
        }
    )
    writers = {"a.csv": frame.write_csv, "a.jsonl": frame.write_ndjson}
    writers.get(name, frame.write_parquet)(tmp_path / name)
    tabwitness.passport(tmp_path / name, croissant=tmp_path / "c.json")
    fields = json.loads((tmp_path / "c.json").read_text())["recordSet"][0]["field"]
    assert [field["dataType"] for field in fields] == ["sc:Text", "sc:Float", "sc:Date"]


def test_croissant_after_cleaning_is_never_a_dead_end(write, tmp_path):
    cleaned = tabwitness.clean(write(text_of([*range(99), "1x9"])), out=tmp_path / "a.parquet").out
    with pytest.raises(InputError, match=r"1x9.*--type string"):
        tabwitness.passport(cleaned, croissant=tmp_path / "c.json")
    tabwitness.declare(cleaned, "v", type="string")
    tabwitness.passport(cleaned, croissant=tmp_path / "c.json")
    assert (tmp_path / "c.json").exists()


@pytest.mark.parametrize("cells", [[[1, 2], [3]], [2**60 + 1, 2**60 + 2]])
def test_croissant_refuses_values_that_no_format_carries(tmp_path, cells):
    pl.DataFrame({"v": cells}).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="as text"):
        tabwitness.passport(tmp_path / "a.parquet", croissant=tmp_path / "c.json")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"{day:02}/03/{40 + day}" for day in DAYS], "date"),
        ([f"{day:02}/03/2024" if day % 2 else f"2024-03-{day:02}" for day in DAYS], "date"),
        ([f"(${day}.50)" if day % 2 else f"${day}.25" for day in DAYS], "number"),
    ],
)
def test_what_the_standard_cannot_say_is_handed_over_as_it_stands(write, cells, kind):
    path = write(text_of(cells))
    assert through_frictionless(path) == cells
    saved = tabwitness.declare(path, "v", min="1900-01-01" if kind == "date" else -99)
    field = load_passport(saved.path).table.table_schema.fields[1]
    assert field.type == kind and field.constraints.minimum is not None
    assert tabwitness.verify(path).ok and frictionless.validate(str(saved.path)).valid


def test_a_type_edited_by_hand_outranks_the_hidden_one(write):
    saved = tabwitness.passport(write(text_of(f"{day:02}/03/{40 + day}" for day in DAYS)))
    saved.path.write_text(saved.path.read_text().replace('"type": "any"', '"type": "string"'))
    assert load_passport(saved.path).table.table_schema.fields[1].type == "string"


def test_what_the_standard_can_say_keeps_its_type(write):
    recent = write(text_of(f"{day:02}/03/{day:02}" for day in DAYS) + ",\n\n", "recent.csv")
    tabwitness.declare(recent, day_first=True)
    assert through_frictionless(recent) == [date(2000 + day, 3, day) for day in DAYS]
    counts = write(text_of(f'"1,{day:03},000"' for day in DAYS), "counts.csv")
    assert through_frictionless(counts) == [1_000_000 + 1000 * day for day in DAYS]


def test_lists(tmp_path):
    lists = [[day, day + 1] for day in DAYS]
    pl.DataFrame({"k": DAYS, "v": lists}).write_parquet(tmp_path / "a.parquet")
    package = frictionless.Package(str(tabwitness.passport(tmp_path / "a.parquet").path))
    assert [list(row["v"]) for row in package.resources[0].read_rows()] == lists


def test_a_passport_away_from_its_table_says_that_frictionless_needs_trust(write, tmp_path):
    (tmp_path / "notes").mkdir()
    path = write(text_of(DAYS))
    assert "--trusted" not in str(tabwitness.passport(path))
    saved = tabwitness.passport(path, passport=tmp_path / "notes" / "a.json")
    assert "--trusted" in str(saved) and not frictionless.validate(str(saved.path)).valid
    with frictionless.system.use_context(trusted=True):
        rows = frictionless.Package(str(saved.path)).resources[0].read_rows()
    assert [row["v"] for row in rows] == list(DAYS)
