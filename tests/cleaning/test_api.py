import numpy as np
import polars as pl
import pytest
from probing import audited, found, raised, read
from problems import autoregressive, hours

import tabwitness
from tabwitness.io.text import file as text_file
from tabwitness.scan import sample

RANDOM = np.random.default_rng(0)
HEIGHT = RANDOM.normal(68, 3, 600).round(1)
ROW = np.arange(600)
TABLE = pl.DataFrame(
    {
        "id": ROW,
        "level": np.where(ROW % 20 == 0, -999, RANDOM.normal(20, 3, 600).round(2)),
        "pulse": np.where(ROW % 50 == 1, 0, RANDOM.normal(70, 8, 600).round()).astype(int),
        "height": np.where(ROW % 10 == 3, (HEIGHT * 2.54).round(1), HEIGHT),
        "town": np.where(ROW % 40 == 5, "OSLO ", RANDOM.choice(["Oslo", "Bern", "?"], 600)),
        "same": 1,
    }
)


@pytest.fixture
def source(tmp_path):
    pl.concat([TABLE, TABLE[6:9]]).write_csv(tmp_path / "raw.csv")
    return tmp_path / "raw.csv"


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "jsonl", "tsv.gz"])
def test_by_default_only_proven_codes_change(source, tmp_path, ending):
    result = tabwitness.clean(source, out=tmp_path / f"out.{ending}")
    expected = read(source)
    for name, code in (("level", -999), ("town", "?")):
        expected[name] = [None if cell == code else cell for cell in expected[name]]
    assert read(result.out) == expected and result.removed is None
    assert (result.changes[0].count, result.changes[0].rows[:2]) == (30, (1, 21))
    assert {one.accept for one in result.left} == {
        "missing-code:pulse=0", "mixed-units:height", "spelling-variants:town", "duplicate-rows",
    }  # fmt: skip
    assert "Name to accept" in str(result) and result.to_html() and result.to_json()


def test_accepting_what_was_left_leaves_a_clean_table(source, tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK_CHARS", 3000)
    names = [one.accept for one in tabwitness.clean(source, out=tmp_path / "out.csv").left]
    result = tabwitness.clean(source, out=tmp_path / "out.csv", accept=[*names, "constant-column"])
    cleaned = pl.read_csv(result.out)
    assert cleaned["height"].to_numpy() == pytest.approx(HEIGHT, abs=0.03)
    assert (cleaned.columns, cleaned["pulse"].null_count()) == (TABLE.columns[:-1], 12)
    assert not raised(result.out)
    removed = pl.read_csv(result.removed)
    assert removed.select("id", "source_row", "removed_because").row(0) == (
        6,
        601,
        "duplicates row 7",
    )
    assert (result.rows_in, result.rows_out, removed.height) == (603, 600, 3)


def test_every_other_value_keeps_its_digits(write, tmp_path):
    path = write(
        "zip;price;day;x;^a$\n01234;1.234,50 €;13/02/2024;0,12345678901234567890;=1+1\n"
        "75001;7,00 €;01/02/2024;<0,1; padded \n10115;?;02/02/2024;9007199254740993,5;NA\n"
    )
    assert tabwitness.clean(path, out=tmp_path / "out.csv").out.read_text(encoding="utf-8") == (
        "zip,price,day,x,^a$\n01234,1234.50 €,2024-02-13,0.12345678901234567890,=1+1\n"
        '75001,7.00 €,2024-02-01,"<0,1", padded \n10115,,2024-02-02,9007199254740993.5,\n'
    )


def test_declarations_are_applied_and_not_applicable_stays(write, tmp_path):
    path = write("id,days,age\nA,3,40\nB,999,-5\nb ,7,41\nC,55,30\nC,2,30\n,1,20\n,1,21\nD,1,2,3\n")
    tabwitness.declare(path, key="id")
    tabwitness.declare(path, "days", not_applicable=999, missing=55)
    tabwitness.declare(path, "age", min=0)
    result = tabwitness.clean(path, out=tmp_path / "out.csv", accept="spelling-variants:id")
    assert result.out.read_text() == "id,days,age\nA,3,40\nB,999,\nC,,30\n,1,20\n,1,21\n"
    reasons = pl.read_csv(result.removed)["removed_because"].to_list()
    assert reasons == [
        "has the key of row 2",
        "has the key of row 4",
        "line 9, 4 fields instead of 3: D,1,2,3",
    ]
    assert "different values" in result.notices[0].message
    assert audited(result.out).table.columns[1].max == 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [("capped", "cannot fix"), ("outlier:id", "No finding"), ("mixed-unit", "Did you mean")],
)
def test_a_wrong_name_writes_nothing(source, tmp_path, name, cause):
    with pytest.raises(tabwitness.InputError, match=cause):
        tabwitness.clean(source, out=tmp_path / "out.csv", accept=name)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("sampled", [20_000, 500])
def test_a_change_of_unit_is_undone_from_its_exact_row(tmp_path, monkeypatch, sampled):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", sampled)
    truth = np.random.default_rng(0).normal(70, 6, 5000).round(1)
    table = pl.DataFrame(
        {"at": hours(5000), "mass": truth * np.where(np.arange(5000) >= 3003, 1000, 1)}
    )
    result = tabwitness.clean(table, out=tmp_path / "out.parquet", accept="mixed-units")
    assert pl.read_parquet(result.out)["mass"].to_numpy() == pytest.approx(truth)


def test_a_reading_is_corrected_against_its_reference(tmp_path):
    random, age = np.random.default_rng(0), np.linspace(0, 1, 2000)
    truth = 30 + 8 * autoregressive(random, 2000, 0.5)[:, 0]
    lab = np.where(np.arange(2000) % 4 == 0, truth, np.nan)
    pl.DataFrame(
        {"at": hours(2000), "lab": lab, "sensor": (2 + age) * truth + 9 * age}
    ).write_parquet(path := tmp_path / "raw.parquet")
    tabwitness.declare(path, "sensor", reference="lab")
    assert found(path, "drift")
    result = tabwitness.clean(path, out=tmp_path / "out.parquet", accept="drift:sensor")
    assert np.abs(pl.read_parquet(result.out)["sensor"].to_numpy() - truth).mean() < 0.15


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_leaves_the_earlier_files_and_no_others(source, tmp_path, monkeypatch, failure):
    tabwitness.clean(source, out=tmp_path / "out.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def fail(*_):
        raise failure

    monkeypatch.setattr("tabwitness.cleaning.cleaner.Cleaner.removed", lambda *_: map(fail, [0]))
    with pytest.raises((KeyboardInterrupt, tabwitness.InputError)):
        tabwitness.clean(source, out=tmp_path / "out.csv", accept="duplicate-rows")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_written_again_a_table_keeps_its_own_declarations_and_inherits_afresh(source, tmp_path):
    out = tmp_path / "out.csv"
    tabwitness.declare(source, "pulse", not_applicable=0, unit="bpm")
    tabwitness.clean(source, out=out, target="height")
    tabwitness.declare(out, "level", unit="m")
    tabwitness.declare(source, "pulse", forget="all")
    for _ in range(2):
        tabwitness.clean(source, out=out, target="level")
    result = audited(out)
    _, level, pulse, *_ = result.table.columns
    assert (level.unit, pulse.unit, pulse.min, result.dataset.passport.target) == (
        "m",
        None,
        0,
        "level",
    )


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_guess_is_not_made_permanent(write, tmp_path, ending):
    path = write("x;y;day;born\n91.545;1,5;01/02/2024;20/03/45\n12.000;2,5;05/03/2024;21/03/65\n")
    out = tabwitness.clean(path, out=tmp_path / f"out.{ending}").out
    saved = pl.read_csv(out, infer_schema=False) if ending == "csv" else pl.read_parquet(out)
    assert saved.drop("y").row(0) == ("91.545", "01/02/2024", "20/03/45")
    assert read(out) == read(path)


def test_rows_and_columns_that_only_look_expendable_stay(write, tmp_path):
    body = "".join(f"1.{n},b{n},{100 + n},{'X' * (n % 5 == 0)}\n" for n in range(1, 30))
    path = write("id,brand,sales,tick\n" + body)
    tabwitness.declare(path, key="id")
    write("mine", "out.removed.csv")
    result = tabwitness.clean(path, out=tmp_path / "out.csv", accept="constant-column")
    assert (
        result.out.read_text() == path.read_text()
        and (tmp_path / "out.removed.csv").read_text() == "mine"
    )
    assert audited(write("brand,sales\na,500\nb,600\nTotal,512\n", "brands.csv")).table.rows == 3
    with pytest.raises(tabwitness.InputError, match="did not write it"):
        tabwitness.clean(
            write("A title\n\na,b\n1,2\n3,4\n", "titled.csv"), out=tmp_path / "out.csv"
        )


def test_units_are_converted_cell_by_cell_at_the_break_and_before_bounds(tmp_path):
    truth = np.random.default_rng(0).normal(10, 1, 800).round(2)
    table = pl.DataFrame(
        {
            "at": hours(200).gather(np.arange(800) // 4),
            "price": truth * np.where(np.arange(800) >= 402, 100, 1),
        }
    )
    table.write_csv(path := tmp_path / "raw.csv")
    tabwitness.declare(path, "price", max=50)
    result = tabwitness.clean(path, out=tmp_path / "out.csv", accept="mixed-units")
    assert pl.read_csv(result.out)["price"].to_numpy() == pytest.approx(truth)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_na_stays_where_it_means_not_applicable(write, tmp_path, ending):
    path = write("id,days\n1,3\n2,NA\n3,\n4,5\n")
    tabwitness.declare(path, "days", not_applicable="NA")
    out = tabwitness.clean(path, out=tmp_path / f"out.{ending}").out
    saved = pl.read_csv(out, infer_schema=False) if ending == "csv" else pl.read_parquet(out)
    assert saved["days"].to_list() == ["3", "NA", None, "5"]


def test_the_page_may_not_take_a_tables_name(source, tmp_path):
    with pytest.raises(tabwitness.InputError, match="different files"):
        tabwitness.clean(source, out=tmp_path / "out.csv", html=tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_currency_signs_that_stay_in_a_csv_file_are_mentioned(tmp_path):
    (raw := tmp_path / "raw.csv").write_text("item,price\na,$1.50\nb,$20.25\nc,$3.75\n")
    for name, kept in (("c.csv", True), ("c.parquet", False)):
        result = tabwitness.clean(raw, out=tmp_path / name)
        assert any("signs in price" in notice.message for notice in result.notices) == kept
    assert pl.read_parquet(tmp_path / "c.parquet")["price"].to_list() == [1.5, 20.25, 3.75]
