"""Parquet, JSON and frames: a stored value is read as it is, and written back as it was."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal
from probing import found, read
from xlsxwriter import Workbook

import tabwitness


def parquet(path, columns, **options):
    pq.write_table(pa.table(columns), path, **options)
    return path


def test_a_stored_decimal_is_not_parsed_again_beside_decimal_commas(tmp_path):
    amounts = pa.array(map(Decimal, ["1.125", "2.375", "9.500"]), pa.decimal128(10, 3))
    path = parquet(tmp_path / "t.parquet", {"x": amounts, "text": ["1,5", "2,25", "0,75"]})
    assert read(path) == {"x": [1.125, 2.375, 9.5], "text": [1.5, 2.25, 0.75]}


def test_nor_is_a_json_number(write):
    cells = [1.125, 2.375, "2,5", "3,5", "0,25"]
    path = write("".join(json.dumps({"x": one}) + "\n" for one in cells), "t.jsonl")
    assert read(path)["x"] == [1.125, 2.375, 2.5, 3.5, 0.25]


def test_nor_a_number_in_one_part_beside_text_in_another(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    parquet(folder / "1.parquet", {"k": ["a", "b"], "x": [1.125, 2.375]})
    (folder / "2.csv").write_text("k;x\nc;2,5\nd;1.000,25\n")
    assert read(folder)["x"] == [1.125, 2.375, 2.5, 1000.25]


def test_sparks_timestamps_reach_the_ends_of_the_calendar(tmp_path):
    stamps = [datetime(2024, 1, 1 + at % 28, at % 24) for at in range(90)]
    stamps += [datetime(9999, 12, 31)] * 6 + [datetime(1, 1, 1)] * 4
    columns = {"n": list(range(100)), "until": pa.array(stamps, pa.timestamp("us"))}
    path = parquet(tmp_path / "t.parquet", columns, use_deprecated_int96_timestamps=True)
    assert read(path)["until"] == stamps
    assert sorted(one.count for one in found(path, "missing-code")) == [4, 6]
    out = tabwitness.clean(path, out=tmp_path / "out.parquet").out
    assert pq.read_table(out)["until"].to_pylist() == stamps


def test_a_half_hour_offset_and_256_bit_decimals_are_read(tmp_path):
    columns = {
        "t": pa.array([0, 60_000], pa.timestamp("ms", "+05:30")),
        "v": pa.array([Decimal("1.5"), Decimal("2.25")], pa.decimal256(76, 2)),
    }
    expected = {"t": [datetime(1970, 1, 1), datetime(1970, 1, 1, 0, 1)], "v": [1.5, 2.25]}
    assert read(parquet(tmp_path / "t.parquet", columns)) == expected == read(pa.table(columns))


def test_a_type_that_cannot_be_read_is_named():
    months = pa.array([pa.MonthDayNano([1, 0, 0])])
    with pytest.raises(tabwitness.InputError, match='"wait" has the unsupported Arrow'):
        tabwitness.audit(pa.table({"wait": months}))


def copied_rows():
    frame = pd.DataFrame(
        {"a": [f"name {n}" for n in range(60)], "b": [n * 1.37 for n in range(60)]}
    )
    return pd.concat([frame, frame.head(27)], ignore_index=True).sample(frac=1, random_state=0)


def test_a_shuffled_pandas_index_hides_no_duplicates(tmp_path):
    copied_rows().to_parquet(path := tmp_path / "t.parquet")
    assert [one.count for one in found(path, "duplicate-rows")] == [27]
    result = tabwitness.split(path, out=tmp_path / "parts")
    names = [set(pd.read_parquet(file)["a"]) for file in result.files.values()]
    assert sum(map(len, names)) == 60
    assert [(one.columns, one.unit) for one in result.changes] == [
        (("__index_level_0__",), "column")
    ]


@pytest.mark.parametrize(
    "index",
    [pd.Index(["u", "v"]), pd.Index([7, 3], name="id"), pd.RangeIndex(5, 9, 2, name="id")],
)
def test_any_other_saved_index_is_read_as_the_frames_is(tmp_path, index):
    frame = pd.DataFrame({"x": [1.5, 2.5]}, index=index)
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert read(path) == read(frame)


def test_pandas_gets_its_own_types_back(tmp_path):
    frame = pd.DataFrame({
        "n": pd.array([1, None, 3], "Int16"),
        "size": pd.Categorical(["low", "high", "low"], ["low", "mid", "high"], ordered=True),
        "code": ["1", "02", ""],
        "when": pd.to_datetime(["2024-01-01"] * 3).tz_localize("Asia/Kolkata"),
    })  # fmt: skip
    frame.to_parquet(path := tmp_path / "t.parquet")
    out = tabwitness.clean(path, out=tmp_path / "out.parquet").out
    pd.testing.assert_frame_equal(pd.read_parquet(out), frame)
    direct = tabwitness.clean(frame, out=tmp_path / "direct.parquet").out
    assert pq.read_table(direct).equals(pq.read_table(path))


def test_a_pandas_column_of_mixed_objects_keeps_each_type(tmp_path):
    cells = [1, "1", 2.5, True, None, {"a": [1]}]
    frame = pd.DataFrame({"n": range(6), "x": pd.Series(cells, dtype=object)})
    out = tabwitness.clean(frame, out=tmp_path / "out.jsonl").out
    assert repr([json.loads(line)["x"] for line in out.read_text().splitlines()]) == repr(cells)


@pytest.mark.parametrize("wide", [{}, {"huge": pl.Series([2**100, 1, 2], dtype=pl.Int128)}])
def test_polars_gets_its_own_types_back(tmp_path, wide):
    frame = pl.DataFrame({
        "level": pl.Series(["2", "1", "2"], dtype=pl.Enum(["2", "1", "3"])),
        "kind": pl.Series(["1", "1", "07"], dtype=pl.Categorical),
        "at": [datetime(2024, 1, day, tzinfo=UTC) for day in (1, 2, 3)],
        **wide,
    })  # fmt: skip
    frame.write_parquet(path := tmp_path / "t.parquet")
    for source in (frame, path):
        assert_frame_equal(
            pl.read_parquet(tabwitness.clean(source, out=tmp_path / "o.parquet").out), frame
        )


def test_json_values_keep_their_spelling(write, tmp_path):
    text = '{"n":1.10,"o":{"big": 12345678901234567890123, "s": "\\ud800"},"e":1E2}\n{"n":2}\n'
    result = tabwitness.clean(write(text, "t.jsonl"), out=tmp_path / "out.jsonl")
    assert (result.out.read_text(), result.changes) == (text, ())


def test_fills_take_the_spelling_of_the_text_around_them(tmp_path):
    texts = [None if at % 10 == 3 else f"{at % 7},25" for at in range(80)]
    path = parquet(tmp_path / "t.parquet", {"g": [at % 7 for at in range(80)], "x": texts})
    tabwitness.impute(path, out=tmp_path / "out.parquet")
    filled = pq.read_table(tmp_path / "out.parquet")["x"].to_pylist()
    assert all(
        new == old or (old is None and "," in new) for old, new in zip(texts, filled, strict=True)
    )
    assert all(0 < value < 7 for value in read(tmp_path / "out.parquet")["x"])


@pytest.mark.parametrize(
    ("cells", "ending"),
    [(["a", "b"], ".csv"), ([1, 2], ".csv"), (["1.1", "1.10"], ".jsonl"), ([[1], [2]], ".jsonl")],
)
def test_parts_are_csv_only_where_that_loses_nothing(write, tmp_path, cells, ending):
    lines = (json.dumps({"n": at, "x": cells[at % 2]}) + "\n" for at in range(40))
    result = tabwitness.split(write("".join(lines), "t.jsonl"), out=tmp_path / "parts")
    assert {file.suffix for file in result.files.values()} == {ending}
    assert tabwitness.replay(result.files["test"]).ok


def test_merged_cells_and_formulas_are_listed_when_written(tmp_path):
    with Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["region", "units", " double "])
        sheet.merge_range(1, 0, 4, 0, "north")
        for row in range(1, 5):
            sheet.write_number(row, 1, row)
            sheet.write_formula(row, 2, f"=2*B{row + 1}", value=2 * row)
    changes = tabwitness.clean(path, out=tmp_path / "out.xlsx").changes
    assert {(one.columns[0], one.unit, one.rows) for one in changes} == {
        ("double", "name", ()),
        ("region", "cell", (2, 3, 4)),
        ("double", "cell", (1, 2, 3, 4)),
    }


def test_parts_with_decimals_of_different_widths_keep_every_cent(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    amounts = [Decimal("778351147462454.38"), Decimal("1.05")]
    for width, amount in zip((20, 22), amounts, strict=True):
        parquet(folder / f"{width}.parquet", {"x": pa.array([amount], pa.decimal128(width, 2))})
    out = tabwitness.clean(folder, out=tmp_path / "out.parquet").out
    assert pq.read_table(out)["x"].to_pylist() == amounts


def test_saved_pandas_periods_are_months_and_stay_periods(tmp_path):
    frame = pd.DataFrame(
        {"p": pd.PeriodIndex(["2020-01", None, "2020-03"], freq="M"), "n": range(3)}
    )
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert read(path) == read(frame)
    out = tabwitness.clean(path, out=tmp_path / "out.parquet").out
    pd.testing.assert_frame_equal(pd.read_parquet(out), frame)


def test_a_list_is_refused_for_a_workbook(tmp_path):
    with pytest.raises(tabwitness.InputError, match="holds List values"):
        tabwitness.clean(pl.DataFrame({"x": [[1], [2]]}), out=tmp_path / "out.xlsx")


def test_times_of_several_zones_in_one_column_keep_each_their_own(tmp_path):
    cells = [datetime(2024, 1, 1, 10), datetime.fromisoformat("2024-01-01 10:00+09:00")]
    out = tabwitness.clean(pd.DataFrame({"t": cells}, dtype=object), out=tmp_path / "o.jsonl").out
    assert [json.loads(line)["t"] for line in out.read_text().splitlines()] == [*map(str, cells)]


def test_a_json_key_that_is_given_twice_is_reported(write):
    path = write('{"a": 1, "b": {"a": 2}}\n{"a": 1, "a": 2}\n', "t.jsonl")
    assert [one.lines for one in found(path, "malformed-rows")] == [(2,)]


def test_zip_codes_in_a_conditional_format_keep_their_zeros(tmp_path):
    with Workbook(path := tmp_path / "t.xlsx") as book:
        sheet, style = (
            book.add_worksheet(),
            book.add_format({"num_format": r"[<=99999]00000;00000\-0000"}),
        )
        sheet.write_row(0, 0, ["zip", "n"])
        sheet.write_column(1, 0, [2134, 21341234], style)
        sheet.write_column(1, 1, [1, 2])
    assert read(path)["zip"] == ["02134", "02134-1234"]
