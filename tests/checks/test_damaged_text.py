from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import polars as pl
import pytest
from probing import audited, found

import tabwitness

CHECK = "damaged-text"
CITIES = ["Lima", "Oslo", "São Paulo", "Zürich"] * 5
DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(300)]


def saved(tmp_path, **columns):
    pl.DataFrame(columns).write_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


def suggested(table):
    cells = audited(table).cells.filter(check=CHECK)
    return dict(cells.select("value", "suggestion").iter_rows())


def exchanged(day):
    return date(day.year, day.day, day.month) if day.day <= 12 else day


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("Málaga".encode().decode("latin-1"), "Málaga"),
        ("King’s Lynn".encode().decode("cp1252"), "King’s Lynn"),
        ("Orléans".encode().decode("mac-roman"), "Orléans"),
        ("北京市".encode().decode("latin-1"), "北京市"),
        (r"M\xc3\xa1laga", "Málaga"),
        (r"\\xc2\\xa0Quito", "Quito"),
        (r"M\u00e1laga", "Málaga"),
        ("M<U+00E1>laga", "Málaga"),
        ("Quito_x000D_", "Quito"),
        ("Trinidad &amp;amp; Tobago", "Trinidad & Tobago"),
        ("King&#39;s Lynn", "King's Lynn"),
        ("M\ufffdlaga", None),
        ("M?laga", None),
    ],
)
def test_damaged_characters(cell, meant):
    assert suggested({"city": [*CITIES, cell]}) == {cell: meant}


def test_text_that_only_looks_damaged():
    cells = [
        "SÃO PAULO", "IRMÃ DULCE", "Who? Me", "R&D; sales", "https://a.example/p?id=1&amp;b=2",
        r'{"city": "M\u00e1laga"}', "<p>A &amp; B</p>", r"C:\x86\bin", "«café»", "√x", "Россия",
    ]  # fmt: skip
    assert not found({"note": cells * 2}, CHECK)


def test_damage_outside_the_sample_of_a_column_of_unique_values():
    names = [f"Customer {number:x}" for number in range(60_000)]
    names[41_234] = "JosÃ©"
    (finding,) = found({"name": names}, CHECK)
    assert (finding.count, finding.rows) == (1, (41_235,))


def test_a_damaged_number_is_told_once_and_restored(tmp_path):
    path = saved(tmp_path, amount=[*map(str, range(100, 150)), r"\xc2\xa0125", "pending"])
    assert [finding.rows for finding in found(path, "mixed-types")] == [(52,)]
    cleaned = tabwitness.clean(path, accept=[CHECK, "mixed-types"]).frame
    assert cleaned["amount"].cast(pl.Int64).to_list()[-2:] == [125, None]


def test_postcodes_that_lost_their_zeros(tmp_path):
    codes = [f"{code:05}" for code in np.random.default_rng(0).integers(1_000, 99_999, 200)]
    numbers = [int(code) for code in codes]
    path = saved(tmp_path, zip=numbers, salary=numbers[::-1], zip_population=sorted(numbers))
    (finding,) = found(path, CHECK)
    assert (finding.columns, finding.level) == (("zip",), "warning")
    tabwitness.clean(path, accept=[CHECK], out=tmp_path / "clean.csv")
    assert pl.read_csv(tmp_path / "clean.csv", infer_schema=False)["zip"].to_list() == codes
    assert not found(saved(tmp_path, zip=codes), CHECK)


def test_codes_of_which_only_some_kept_their_zeros(tmp_path):
    codes = [f"{code:06}" for code in range(50_000, 150_000, 1_000)]
    assert suggested(saved(tmp_path, item=[*codes, "51234"])) == {"51234": "051234"}


def test_ids_in_scientific_notation(tmp_path):
    ids = np.random.default_rng(0).integers(2e11, 3e11, 100).tolist()
    cells = [f"{chip:.5E}" if at % 5 == 0 else str(chip) for at, chip in enumerate(ids)]
    (finding,) = found(saved(tmp_path, chip=cells), CHECK)
    assert (finding.count, finding.rows[:2], finding.level) == (20, (1, 6), "warning")
    assert found(saved(tmp_path, order_id=[f"{chip:.5E}" for chip in ids]), CHECK)[0].count == 100


def test_amounts_in_scientific_notation_are_no_ids(tmp_path):
    amounts = np.random.default_rng(0).lognormal(24, 2, 100)
    cells = [f"{gdp:.5E}" if gdp >= 1e11 else f"{gdp:.0f}" for gdp in amounts]
    assert not found(saved(tmp_path, gdp=cells), CHECK)


def test_ids_cut_to_fifteen_digits():
    cards = np.random.default_rng(0).integers(4e15, 5e15, 50)
    assert found({"card": cards // 10 * 10}, CHECK)[0].count == 50
    assert not found({"card": cards, "microseconds": cards // 1000 * 1000}, CHECK)


def test_names_and_ranges_that_became_dates():
    genes = [f"ABC{number}" for number in range(30)]
    assert suggested({"gene": [*genes, "2-Sep"]}) == {"2-Sep": None}
    bands = ["0-4", "9-May", "Oct-14", "15-19", "20-24"] * 5
    assert suggested({"age": bands}) == {"9-May": "5-9", "Oct-14": "10-14"}
    assert not found({"month": ["Jan-19", "Feb-19", "Mar-19", "Total"] * 5}, CHECK)


def test_a_workbook_with_half_its_dates_swapped(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["date", "visitors"])
    for at in np.random.default_rng(0).permutation(300).tolist():
        day = DAYS[at]
        stored = datetime(day.year, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}"
        book.active.append([stored, at % 7])
    book.save(tmp_path / "days.xlsx")
    result = audited(tmp_path / "days.xlsx")
    (finding,) = (f for f in result.findings if f.check in (CHECK, "mixed-formats"))
    assert (finding.check, finding.count) == (CHECK, 110)
    assert suggested(tmp_path / "days.xlsx")["2024-02-01"] == "2024-01-02"


def test_swapped_dates_that_show_in_their_order_or_their_period():
    cleaned = tabwitness.clean(pl.DataFrame({"day": map(exchanged, DAYS)}), accept=[CHECK])
    assert cleaned.frame["day"].to_list() == DAYS
    quarter = [DAYS[at] for at in np.random.default_rng(0).permutation(90)]
    assert found({"day": list(map(exchanged, quarter))}, CHECK)[0].count == 33
    assert not found({"day": DAYS[:90], "other": quarter}, CHECK)


def test_a_damaged_cell_is_not_also_a_typo():
    cities = ["Montréal", "Winnipeg", "Vancouver"] * 60 + ["Montr?al", "Montr\ufffdal", "MontrÃ©al"]
    assert audited({"city": cities}).cells.drop_nulls("column")["check"].to_list() == [CHECK] * 3


def test_lost_zeros_beside_a_stray_in_another_format(tmp_path):
    codes = [*map(str, range(1_000, 21_000, 200)), "12345*"]
    cells = audited(saved(tmp_path, fips=codes)).cells.filter(column="fips")
    assert dict(cells["check"].value_counts().iter_rows()) == {CHECK: 45, "mixed-formats": 1}


def test_bands_that_became_dates_beside_open_ended_ones():
    bands = ["5-Jan", "25-Jun", "26-100", "500-1000", "More than 1000", "<1"]
    cells = audited({"staff": bands * 20}).cells.filter(check="damaged-text")
    assert set(cells.select("value", "suggestion").rows()) == {("5-Jan", "1-5"), ("25-Jun", "6-25")}
