from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from probing import audited, found

import tabwitness
from tabwitness.checks.mixed_formats.shapes import shapes_of

CHECK = "mixed-formats"
NUMBERS = np.random.default_rng(0).choice(np.arange(1_000, 10_000), 200, replace=False).tolist()
DAYS = [date(2023, 1, 1) + timedelta(day) for day in range(200)]
COLUMNS = {
    "order": [f"AB-{number}" for number in NUMBERS],
    "contact": [f"555-201-{number}" for number in NUMBERS],
    "departs": [f"{number % 12 + 1}:{number % 59:02} a.m." for number in NUMBERS],
    "email": [f"user{number}@example.com" for number in NUMBERS],
    "zip": [f"7{number}" for number in NUMBERS],
    "state": ["NY", "CA", "TX", "WA", "OR", "FL", "OH", "GA", "NJ", "NM"] * 20,
    "day": [f"{day:%d/%m/%Y}" for day in DAYS],
    "price": list(map(str, NUMBERS)),
}


def saved(tmp_path, **columns):
    pl.DataFrame(columns).write_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


@pytest.mark.parametrize(
    ("name", "cell", "level", "meant"),
    [
        ("order", "AB 0123", "warning", "AB-0123"),
        ("order", "AB-12", "question", None),
        ("contact", "(555) 777 0100", "warning", "555-777-0100"),
        ("contact", "555-0100", "warning", None),
        ("departs", "Thu 22:15", "warning", "10:15 p.m."),
        ("departs", "11:45aDec 1", "warning", "11:45 a.m."),
        ("departs", "12:30", "warning", None),
        ("email", "ann @example.com", "warning", "ann@example.com"),
        ("email", "ann.example.com", "warning", None),
        ("zip", "71234-5678", "question", None),
        ("state", "California", "question", None),
        ("day", "05/072018", "warning", "2018-07-05"),
        ("day", "22/01//2015", "warning", "2015-01-22"),
        ("day", "March 3rd, 2023", "warning", "2023-03-03"),
        ("day", "31/02/2023", "warning", None),
        ("day", "01/07/015", "warning", None),
        ("day", "2023-09-01", "warning", "2023-09-01"),
        ("day", "03/25/2023", "warning", None),
        ("day", "45000", "warning", "2023-03-15"),
        ("price", "2100 - 2850", "warning", None),
        ("price", "5,000+", "warning", None),
        ("price", "2800_", "warning", "2800"),
    ],
)
def test_a_cell_in_another_format_is_told_once(tmp_path, name, cell, level, meant):
    cells = audited(saved(tmp_path, **{name: [*COLUMNS[name], cell]})).cells
    told = cells.filter(pl.col("check") != "outlier", value=cell)
    assert told.select("row", "check", "level", "suggestion").rows() == [(201, CHECK, level, meant)]


def test_columns_in_one_format_are_quiet_and_their_shapes_are_known(tmp_path):
    result = audited(saved(tmp_path, **COLUMNS))
    assert CHECK not in {finding.check for finding in result.findings}
    kinds = [shape.kind for shape in shapes_of(result.dataset.screening.view)]
    assert kinds == ["code", "phone", "time", "email", "postcode", "abbreviation"]


def test_rightful_variety_is_quiet(tmp_path):
    path = saved(
        tmp_path,
        counter=[f"P{number}" for number in range(1, 201)],
        digest=[f"{number * 2654435761:x}" for number in NUMBERS],
        address=[f"{number} {'Old ' if number % 9 else ''}Mill Road" for number in NUMBERS],
        product=[*COLUMNS["order"][1:], "Other"],
        stamp=[f"{day} 10:30" if day.day > 1 else str(day) for day in DAYS],
    )
    assert [finding.level for finding in found(path, CHECK)] in ([], ["note"])


def test_phones_in_many_layouts_are_unified():
    layouts = ["555-201-{}", "555-201-{}", "(555) 201-{}", "555.201.{}", "555201{}"]
    phones = [layouts[at % 5].format(number) for at, number in enumerate(NUMBERS)]
    cleaned = tabwitness.clean(pl.DataFrame({"contact": phones}), accept=[CHECK])
    assert cleaned.frame["contact"].to_list() == COLUMNS["contact"]


def test_words_among_dates_are_of_another_type(tmp_path):
    path = saved(tmp_path, day=[*COLUMNS["day"], "pending", "12/05.2015"])
    rows = {finding.check: finding.rows for finding in audited(path).findings}
    assert (rows["mixed-types"], rows[CHECK]) == ((201,), (202,))


def test_a_misfit_outside_the_sample():
    orders = [f"AB-{number:06}" for number in range(60_000)]
    orders[41_234] = "AB041234"
    assert [finding.rows for finding in found({"order": orders}, CHECK)] == [(41_235,)]


def test_a_stray_that_its_row_explains_is_only_a_typo(tmp_path):
    shops = [f"Shop {number}" for number in NUMBERS[:20]] * 10
    codes = COLUMNS["zip"][:20] * 10
    codes[50] = codes[50][:4] + "x"
    cells = audited(saved(tmp_path, shop=shops, zip=codes, price=NUMBERS)).cells
    assert cells.filter(column="zip").select("row", "check").rows() == [(51, "typos")]


def test_a_quantity_among_a_few_words_has_shifted():
    ratings = ["PG-13", "TV-MA", "R", "TV-14"] * 250
    ratings[10], ratings[20], ratings[30] = "74 min", "2017", "12A"
    (finding,) = found({"rating": ratings}, CHECK)
    assert (finding.level, finding.rows) == ("question", (11, 21))
    assert not found({"doors": ["two", "four", "more", "5"] * 250}, CHECK)
