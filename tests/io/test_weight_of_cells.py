"""A column is read by the weight of its cells, and what only looks like a number stays text."""

import csv
from datetime import date, time, timedelta
from random import Random

import pytest
from babel.dates import format_date
from probing import audited, cells, found, raised, read

import tabwitness


@pytest.fixture
def table(tmp_path):
    def table(separator=",", **columns):
        path = tmp_path / "table.csv"
        rows = enumerate(zip(*columns.values(), strict=True))
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, delimiter=separator)
            writer.writerows([["name", *columns], *([f"p{at}", *row] for at, row in rows)])
        return path

    return table


def salaries(count=99):
    draw = Random(0)
    return [draw.randrange(30_000, 100_000) for _ in range(count)]


def written(path, **options):
    result = tabwitness.clean(path, out=path.with_name("out.csv"), **options)
    with result.out.open(newline="", encoding="utf-8") as file:
        return result, [row["x"] for row in csv.DictReader(file)]


@pytest.mark.parametrize("typos", [["52,00"], ["52,00", "6,1000"], ["0,5"]])
def test_a_typing_error_is_an_odd_cell_and_moves_no_other(table, typos):
    path = table(x=[f"{one:,}" for one in salaries()] + typos)
    assert read(path)["x"] == salaries() + [None] * len(typos)
    odd = [one for one in found(path, "mixed-types") if one.level == "warning"]
    assert [(one.count, one.rows[0]) for one in odd] == [(len(typos), 100)]
    assert written(path)[1][-len(typos) :] == typos


def test_the_same_holds_for_points_in_a_table_of_decimal_commas(table):
    pay = [f"{one:,}".replace(",", ".") for one in salaries()]
    path = table(";", x=[*pay, "52.00"], rate=[f"{at},25" for at in range(100)])
    assert read(path)["x"] == [*salaries(), None]


def test_one_point_does_not_turn_decimal_commas_into_thousands(table):
    weights = [f"{one / 1000:.3f}".replace(".", ",") for one in salaries()]
    path = table(";", x=[*weights, "52.5"], rate=[f"{at},25" for at in range(100)])
    assert read(path)["x"] == [one / 1000 for one in salaries()] + [52.5]


def test_a_writer_that_drops_end_zeros_proves_its_decimal_comma(table):
    numbers = [one / 1000 for one in salaries(200)]
    path = table("\t", x=[str(one).replace(".", ",") for one in numbers])
    assert read(path)["x"] == numbers
    assert not found(path, "mixed-types")


def test_one_decimal_comma_among_points_is_read_and_its_respelling_listed(table):
    path = table(x=[f"{at}.25" for at in range(50)] + ["1,3"])
    result, texts = written(path)
    assert (read(path)["x"][-1], texts[-1]) == (1.3, "1.3")
    assert [(one.count, one.rows) for one in result.changes] == [(1, (51,))]
    assert "No value was changed" not in str(result)


def test_one_padded_cell_does_not_make_amounts_labels_and_keeps_its_zeros(table, tmp_path):
    path = table(x=[*range(200), "007"])
    assert read(path)["x"][-1] == 7
    out = tabwitness.clean(path, out=tmp_path / "out.jsonl").out
    assert '"x":"007"' in out.read_text()


def test_one_mistyped_date_does_not_swap_all_the_others(table):
    firsts = [date(year, month, 1) for year in range(2020, 2024) for month in range(1, 13)]
    path = table(x=[one.strftime("%m/%d/%Y") for one in firsts] + ["13/01/2024"])
    assert read(path)["x"] == [*firsts, None]


@pytest.mark.parametrize(
    "texts",
    [
        ["101,102", "103", "104,105,106", "107"],
        ["311,742", "518,227,903", "640,115", "218,774,391"],
        ["1,3", "2", "2,3", "1"],
        ["1,2,5", "2,4", "1", "3,4,5", "5,1"],
        ["10.15.17", "11.12.10", "2.27.19", "3.11.45"],
        ["447.714.105", "912.330.871", "300.518.642"],
        ["1.1", "1.10", "1.2", "1.11", "2.9"],
        ["3E6", "30E5", "1E2", "2E7"],
        ["1130", "1617,1301", "1422", "1208,1771"],
        ["2023.10", "2023.11", "2023.12", "2024.01", "2024.02", "2024.03"],
        ["9.2020", "10.2020", "11.2020", "12.2020", "1.2021", "2.2021"],
        ["2008/09", "2009/10", "2010/11", "2012/13"],
        ["+439807007", "+479912345"],
        ["2e34", "7e12", "1205"],
        ["038.9", "250.01", "414", "008.45"],
        ["02134", *map(str, range(10_000, 99_000, 800))],
    ],
)
def test_lists_versions_and_codes_stay_text(table, tmp_path, texts):
    path = table(x=texts)
    assert read(path)["x"] == texts
    result, kept = written(path)
    assert (kept, result.changes) == (texts, ())


@pytest.mark.parametrize(
    "texts",
    [
        ["7,2", "12,40", "3,9"],
        ["331,002,651", "329,064,917"],
        ["47.714.105", "9.330.871"],
        ["2-", "1", "3", "65-"],
        ["1", "3,1", "2,4", "4"],
        ["56.384 €", "7.120 €"],
    ],
)
def test_what_could_be_either_is_asked_and_never_respelt(table, texts):
    path = table(x=texts)
    assert [one.level for one in found(path, "mixed-types")] == ["question"]
    assert written(path)[1] == texts


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,5", "2,5", "3", "4,5"], [1.5, 2.5, 3, 4.5]),
        (["1,4", "1,6", "2", "1,8"], [1.4, 1.6, 2, 1.8]),
        (["1.5", "1.50", "2.25", "3.75", "4.10"], [1.5, 1.5, 2.25, 3.75, 4.1]),
        (["950", "1,020", "101,102", "2,500,000"], [950, 1020, 101102, 2500000]),
        (["05.3", "12.1", "09.9"], [5.3, 12.1, 9.9]),
        (["1E+06", "2.5E6"], [1e6, 2.5e6]),
        (["9.05.00", "18.00.00"], [time(9, 5), time(18)]),
        (["382.61", "23.42-", "1,204.50-"], [382.61, -23.42, -1204.5]),
        (["1.204,50-", "3,10 €", "7,25- €"], [-1204.5, 3.1, -7.25]),
        (["0,558", "0,301", *["12,340"] * 40], [0.558, 0.301, *[12.34] * 40]),
        (["12,-", "7.-", "3"], [12, 7, 3]),
    ],
)
def test_their_look_alikes_are_still_numbers_and_times(table, texts, values):
    path = table("\t", x=texts)
    assert read(path)["x"] == values
    assert not found(path, "mixed-types")


def test_a_sign_at_the_end_is_moved_on_the_record(table):
    result, texts = written(table(x=["382.61", "23.42-", "5.00"]))
    assert (texts, result.changes[0].rows) == (["382.61", "-23.42", "5.00"], (2,))


@pytest.mark.parametrize(
    ("locale", "pattern"),
    [
        ("de", "dd MMM y"), ("de", "d. MMMM y"), ("fr", "d MMM y"), ("es", "d 'de' MMMM 'de' y"),
        ("it", "dd-MMM-y"), ("nl", "d MMMM y"), ("sv", "d MMM y"), ("ru", "d MMMM y"),
        ("pl", "d MMMM y"), ("tr", "d MMMM y"), ("en_GB", "d MMM y"),
    ],
)  # fmt: skip
def test_month_names_in_other_languages(table, locale, pattern):
    days = [date(2024, 1, 1) + timedelta(7 * week) for week in range(52)]
    path = table(";", x=[format_date(one, pattern, locale) for one in days])
    assert read(path)["x"] == days
    assert not raised(path)


def test_months_without_a_day_and_words_that_are_no_months(table):
    path = table(x=["März 2024", "Mai 2024", "Dez 2024"], y=["Model 2020", "Set 2021", "Type 2022"])
    assert cells(audited(path)) | {"name": None} == {
        "name": None,
        "x": [date(2024, 3, 1), date(2024, 5, 1), date(2024, 12, 1)],
        "y": ["Model 2020", "Set 2021", "Type 2022"],
    }


def test_amounts_beside_decimal_points_need_no_question(table):
    path = table(x=[f"{one:,}" for one in salaries()], rate=[f"{at}.25" for at in range(99)])
    assert (read(path)["x"], found(path, "mixed-types")) == (salaries(), [])


def test_three_digit_amounts_are_no_lists_where_the_table_has_decimal_commas(table):
    path = table(";", x=["211,384", "282,886", "413", "519"], rate=["0,25"] * 4)
    assert read(path)["x"] == [211.384, 282.886, 413, 519]


def test_euro_amounts_with_a_point_are_thousands(table):
    assert read(table(x=["56.384 €", "7.120 €"]))["x"] == [56384, 7120]


def test_dates_in_both_orders_keep_their_text(table):
    texts = [f"{day}/03/2024" for day in range(10, 29)] + ["03/25/2024", "04/26/2024"]
    assert written(table(x=texts))[1] == texts


def test_nil_is_not_erased(table):
    texts = ["Nil", "1.5", "2.5", "3"] * 10
    assert written(table(x=texts))[1] == texts


def test_serial_numbers_of_dates_are_asked_about(table):
    path = table(order_date=range(45294, 45394), points=range(45294, 45494, 2))
    assert [(one.columns, "2024-01-03" in one.message) for one in found(path, "mixed-types")] == [
        (("order_date",), True)
    ]
    mixed = table(x=["2024-01-03", "2024-01-04", "45296"] * 9)
    assert [one.level for one in found(mixed, "mixed-types")] == ["warning"]


def test_spellings_that_merge_in_a_typed_format_are_listed(table, tmp_path):
    path = table(x=["250.0", "250.00", "250.01", "414.5"])
    (change,) = tabwitness.clean(path, out=tmp_path / "out.parquet").changes
    assert (change.rows, change.action) == ((2,), "stored without their trailing zeros")


def test_fills_carry_the_columns_unit_sign(table, tmp_path):
    path = table(x=["" if at % 9 == 4 else f"{40 + at % 13}%" for at in range(90)])
    with tabwitness.impute(path, out=tmp_path / "out.csv").files[0].open() as file:
        assert all(row["x"].endswith("%") for row in csv.DictReader(file))


GUESSED = {
    "day_first": (["03/02/2024", "04/07/2024", "09/01/2024", "11/05/2024"], False),
    "decimal": (["5,695", "12,340", "7,001", "31,250"], ","),
    "type": (["1", "3,1", "2,4", "4"], "number"),
}


@pytest.mark.parametrize("option", GUESSED)
def test_a_guess_stays_one_in_written_tables_until_it_is_settled(table, tmp_path, option):
    texts, answer = GUESSED[option]
    first = tabwitness.clean(table(x=texts), out=tmp_path / "first.csv").out
    assert [one.level for one in found(first, "mixed-types")] == ["question"]
    assert written(first)[1] == texts
    tabwitness.declare(first, "x", **{option: answer})
    assert not found(first, "mixed-types")
    assert written(first)[1] != texts


def test_a_training_tables_guess_yields_to_the_other_tables_proof(table, tmp_path):
    sizes = [None, *range(1, 40)]
    train = table(x=GUESSED["day_first"][0] * 10, n=sizes).rename(tmp_path / "train.csv")
    test = table(x=["04/03/2024", "11/24/2024", "03/28/2024", "12/25/2024"] * 10, n=sizes)
    result = tabwitness.impute(test, fit_on=train, target="none", out=tmp_path / "out.csv")
    assert read(result.files[0])["x"][:2] == [date(2024, 4, 3), date(2024, 11, 24)]
