from datetime import date, datetime, time

import pytest
from probing import audited, cells, found, raised, read

from tabwitness.io.text import file as text_file


@pytest.fixture
def column(write):
    def column(*texts):
        return write("id\tx\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(texts)))

    return column


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1 234,5", "12,25", "3"], [1234.5, 12.25, 3]),
        (["1,234.5", "2,000", "1,000,000"], [1234.5, 2000, 1e6]),
        (["1.234,5", "2.000", "0,125"], [1234.5, 2000, 0.125]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234.567", "2.000"], [1234567, 2000]),
        (["1'234.5", "1\u00a0000"], [1234.5, 1000]),
        (["-.30", "+2.", "1e3", "−4"], [-0.3, 2, 1000, -4]),
        (["１，２３４．５", "７"], [1234.5, 7]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["$5", "-$1,200", "($3)"], [5, -1200, -3]),
        (["(3)", "4"], [-3, 4]),
        (["5,50 €", "1.200,00 €"], [5.5, 1200]),
        ([" 5 ", "NA", "NaN", "null", ""], [5, None, None, None, None]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["01234", "75001"], ["01234", "75001"]),
        (["123456789012345678901", "1"], ["123456789012345678901", "1"]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
    ],
)
def test_numbers_and_their_look_alikes(column, texts, values):
    path = column(*texts)
    assert read(path)["x"] == values
    assert not raised(path)


def test_a_doubtful_comma_is_a_question_that_an_option_answers(column):
    path = column("1,234", "5,678", "12")
    assert [f.level for f in found(path, "mixed-types")] == ["question"]
    assert read(path, decimal=",")["x"] == [1.234, 5.678, 12]
    assert read(path, decimal=".")["x"] == [1234, 5678, 12]
    assert not found(path, "mixed-types", decimal=".")


@pytest.mark.parametrize(
    ("last", "kind", "top"), [("1.5", "number", 20999), ("-1e0", "number", 20999)]
)
def test_the_last_row_decides_the_type(column, monkeypatch, last, kind, top):
    monkeypatch.setattr(text_file, "BLOCK_CHARS", 50_000)
    profile = audited(column(*range(21_000), last)).table.columns[1]
    assert (profile.type, profile.max, profile.missing, profile.distinct) == (kind, top, 0, 21_001)


def test_tokens_among_numbers_are_each_reported(column):
    result = audited(
        column(*(f"{n}.5" for n in range(20)), "?", "?", "***", "<0.1", "<0.1", "<0.1")
    )
    assert (result.table.columns[1].type, result.table.columns[1].mean) == ("number", 10)
    by_value = {f.value: f for f in result.findings}
    assert (by_value["?"].count, by_value["***"].count, by_value[None].count) == (2, 1, 3)
    assert '"<0.1" (3)' in by_value[None].message


def test_a_scale_with_an_open_top_is_text(column):
    assert read(column(*["0", "1", "2", "3+"] * 6))["x"][:4] == ["0", "1", "2", "3+"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2024-03-25", date(2024, 3, 25)),
        ("2024/3/25", date(2024, 3, 25)),
        ("25.03.2024", date(2024, 3, 25)),
        ("3/25/24", date(2024, 3, 25)),
        ("25-Mar-64", date(1964, 3, 25)),
        ("25 MARCH 2024", date(2024, 3, 25)),
        ("March 25, 2024", date(2024, 3, 25)),
        ("2024-03", date(2024, 3, 1)),
        ("MAR-2024", date(2024, 3, 1)),
        ("march 2024", date(2024, 3, 1)),
        ("2024 Mar", date(2024, 3, 1)),
        ("2024-MAR", date(2024, 3, 1)),
        ("2024-03-25T10:30:05.25", datetime(2024, 3, 25, 10, 30, 5, 250000)),
        ("2024-03-25 10:30:00+02:00", datetime(2024, 3, 25, 8, 30)),
        ("3/25/2024 1:30 PM", datetime(2024, 3, 25, 13, 30)),
        ("18.00.00", time(18)),
        ("7:05", time(7, 5)),
    ],
)
def test_dates_and_times(column, text, value):
    assert read(column(text, text))["x"] == [value, value]


@pytest.mark.parametrize("order", [1, -1])
def test_one_row_settles_day_and_month_for_all(column, order):
    path = column(*["01/02/2024", "13/02/2024"][::order])
    assert read(path)["x"] == [date(2024, 2, 1), date(2024, 2, 13)][::order]
    assert not raised(path)


@pytest.mark.parametrize("layout", ["01/{month:02}/{year}", "{month:02}/01/{year}"])
def test_regular_spacing_settles_them(column, layout):
    months = [(year, month) for year in (2022, 2023) for month in range(1, 13)]
    path = column(*(layout.format(year=year, month=month) for year, month in months))
    assert read(path)["x"] == [date(year, month, 1) for year, month in months]
    assert not raised(path)


def test_otherwise_they_are_a_question(column):
    (question,) = raised(column("01/02/2024", "05/03/2024", "04/11/2024"))
    assert (question.check, question.level) == ("mixed-types", "question")
    assert question.fix.endswith("x --day-first")


def test_dates_in_both_orders_are_never_swapped_silently(column):
    result = audited(column(*(f"{day}/02/2024" for day in range(13, 28)), "02/28/2024"))
    assert cells(result)["x"][-1] is None
    assert '"02/28/2024"' in result.findings[0].message


def test_one_mistyped_comma_does_not_multiply_a_column(column):
    path = column(*(f"{n}.125" for n in range(1, 100)), "1,5")
    assert read(path)["x"][:2] == [1.125, 2.125]
    assert [finding.level for finding in found(path, "mixed-types")] == ["question"]


def test_a_two_digit_year_may_come_first(column):
    days = [date(2024, 3, day) for day in range(1, 21)]
    for layout in ("%y-%m-%d", "%d-%m-%y", "%m/%d/%y"):
        assert read(column(*(day.strftime(layout) for day in days)))["x"] == days


@pytest.mark.parametrize("text", ["192.168.100.20{}", "1234567890123456{}.0"])
def test_addresses_and_long_ids_stay_text(column, text):
    texts = [text.format(n) for n in range(5)]
    assert read(column(*texts))["x"] == texts
