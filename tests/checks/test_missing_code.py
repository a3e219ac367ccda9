from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from probing import audited, found, planted, raised

import tabwitness

N = 1000


@pytest.fixture
def random():
    return np.random.default_rng(0)


def codes(table, **options):
    return {(f.columns[0], f.value): f.level for f in found(table, "missing-code", **options)}


BODIES = {
    "age": lambda r: r.integers(18, 70, N),
    "reading": lambda r: r.normal(20, 4, N).round(1),
    "signed": lambda r: r.normal(0, 5, N).round(1),
    "income": lambda r: r.lognormal(10, 0.7, N).round(),
    "count": lambda r: r.poisson(2, N),
    "scale": lambda r: r.integers(1, 6, N),
}


@pytest.mark.parametrize(
    ("body", "code", "level"),
    [
        ("age", 999, "error"),
        ("age", -1, "error"),
        ("age", 99, "warning"),
        ("age", 0, "question"),
        ("reading", -999.25, "error"),
        ("reading", -1, "warning"),
        ("reading", -273, "warning"),
        ("reading", 32767, "error"),
        ("reading", 9.96921e36, "error"),
        ("reading", 0, "warning"),
        ("reading", 1234, "question"),
        ("signed", -999, "error"),
        ("signed", -99.9, "question"),
        ("income", -1, "question"),
        ("income", 9999999, "warning"),
        ("income", 9999, "question"),
        ("count", 99, "question"),
        ("count", -9, "question"),
        ("scale", 9, "warning"),
        ("scale", 98, "question"),
    ],
)
def test_a_planted_code_is_priced(random, body, code, level):
    values = planted(BODIES[body](random), code, slice(10, N, 25))
    (finding,) = raised({"id": np.arange(N), body: values})
    assert (finding.check, finding.value, finding.level) == ("missing-code", code, level)
    assert (finding.count, finding.rows[:2]) == (40, (11, 36))
    assert finding.cost.as_is == pytest.approx(values.mean())
    assert finding.cost.corrected == pytest.approx(values[values != code].mean())


def test_only_proven_codes_leave_the_statistics(random):
    sure, unsure = (planted(BODIES["reading"](random), code, slice(50)) for code in (-999, 0))
    first, second = audited({"sure": sure, "unsure": random.permutation(unsure)}).table.columns
    assert (first.missing, first.min, first.distinct) == (50, sure[50:].min(), len(set(sure)) - 1)
    assert (second.missing, second.min) == (0, 0)


def test_several_codes_in_a_column_and_at_both_ends(random):
    values = random.integers(0, 16, N).astype(float)
    values[:62] = [97, 98, *[99] * 30, *[-999] * 30]
    asked = {("x", code): "question" for code in (97, 98, 99)}
    assert codes({"x": values}) == asked | {("x", -999): "error"}


def test_a_code_that_is_most_of_its_column(random):
    assert codes({"x": planted(BODIES["count"](random), 999, slice(950))}) == {
        ("x", 999): "warning"
    }


def test_any_number_is_proven_by_sharing_rows_with_other_columns(random):
    names = ("signed", "reading", "age")
    table = {name: planted(BODIES[name](random), -137, slice(60)) for name in names}
    assert set(codes({name: table[name] for name in names[:2]}).values()) == {"warning"}
    assert set(codes(table).values()) == {"error"}
    assert str(audited(table)).count("missing-value code") == 1


def test_a_skewed_column_shares_its_zeros_with_a_bell(random):
    table = {
        "bell": planted(random.normal(70, 10, N).round(), 0, slice(40)),
        "skewed": planted(random.lognormal(5, 0.6, N).round(), 0, slice(400)),
    }
    assert codes(table) == {("bell", 0): "warning", ("skewed", 0): "question"}


def test_missing_values_filled_with_the_mean(random):
    values = random.normal(50, 10, N).round(1)
    mean = round(values[100:].mean(), 4)
    assert codes({"x": planted(values, mean, slice(100))}) == {("x", mean): "question"}


@pytest.mark.parametrize(
    "make",
    [
        lambda r: r.normal(110, 20, N).round(),  # 99 is a reading
        lambda r: r.normal(1005, 8, N).round(),  # and so is 999
        lambda r: r.normal(4, 6, N).round(),  # and -1 and -9
        lambda r: r.integers(0, 100, N),
        lambda r: r.integers(-1, 6, N),
        lambda r: r.choice([-1, 1], N),
        lambda r: r.choice([-1, 0, 1], N),
        lambda r: r.choice([1, 2, 4, 8], N),
        lambda r: r.choice([9, 19, 29, 49, 999], N),
        lambda r: r.poisson(1.5, N),
        lambda r: r.poisson(15, N) * (r.random(N) < 0.9),
        lambda r: r.lognormal(4, 1, N).round(2) * (r.random(N) < 0.3),
        lambda r: np.log(r.choice([0.25, *range(1, 60)], N)),
    ],
)
def test_look_alikes_are_left_alone(random, make):
    assert not codes({"x": make(random)})


def test_no_number_is_inferred_in_a_class_label(random):
    table = {"y": random.choice([0, 1, 2, 99], N)}
    assert codes(table) and not codes(table, target="y")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["red", "green", "?"], {"?": "error"}),
        (["red", "green", " N/A", "NULL"], {"N/A": "error", "NULL": "error"}),
        (["red", "green", "NA"], {"NA": "error"}),
        (["M", "F", "NA"], {"NA": "error"}),
        (["red", "green", "Unknown", "-"], {"Unknown": "warning", "-": "warning"}),
        (["DE", "FR", "NA"], {}),
        (["EMEA", "APAC", "NA"], {}),
        (["Easter", "None"], {}),
        (["+", "-"], {}),
        (["Fe", "Na", "Cl"], {}),
        (["Nan", "Ann"], {}),
    ],
)
def test_words(words, expected):
    assert codes({"x": words * 10}) == {("x", word): level for word, level in expected.items()}


def test_default_dates():
    days = [date(2020, 1, 1) + timedelta(day * day) for day in range(40)]
    table = {"x": [*days, date(9999, 12, 31), date(1900, 1, 1)]}
    assert codes(table) == {("x", "9999-12-31"): "warning", ("x", "1900-01-01"): "warning"}
    assert not codes({"x": [date(1960 + year, 1, 1) for year in range(40)]})


def test_one_more_tier_is_never_proven(random):
    assert codes({"x": random.choice([5, 10, 15, 20, 25, 999], N)}) == {("x", 999): "question"}


def test_faint_codes_are_still_asked_about(random):
    assert codes({"x": planted(random.integers(18, 90, N), 0, slice(50))})
    assert codes({"x": planted(random.integers(18, 90, 300), -1, 0)})
    assert codes({"x": planted(random.poisson(3, 20 * N), -1, slice(N))})


def test_the_next_free_number_on_the_same_rows_of_several_columns():
    random = np.random.default_rng(0)
    answers, unasked = random.integers(0, 2, (3, 600)), random.random(600) < 0.3
    findings = raised(dict(zip("abc", np.where(unasked, 2, answers), strict=True)))
    assert [(f.level, f.value, f.count) for f in findings] == [("question", 2, unasked.sum())] * 3
    grade = random.integers(0, 7, 600)
    assert not raised({"grade": grade, "band": grade // 2, "tier": grade // 3})
    assert not raised(dict(zip("abc", np.where(unasked, 0, answers + 1), strict=True)))


@pytest.mark.parametrize(
    ("others", "word", "asked"),
    [
        (["agree", "disagree"], "DK/NA", True),
        (["agree", "disagree"], "Don't know; refused", True),
        (["1. Agree", "2. Disagree"], "8. Don't know", True),
        (["agree", "disagree"], "Other/unknown", False),
        (["Denmark", "Sweden"], "DK", False),
        (["EU", "APAC"], "NA/EU", False),
    ],
)
def test_a_surveys_words_for_no_answer(others, word, asked):
    answers = np.random.default_rng(0).choice([*others, word], 200)
    findings = found({"answer": answers}, "missing-code")
    assert [(f.level, f.value) for f in findings] == [("question", word)] * asked


@pytest.mark.parametrize(
    ("facts", "level"),
    [({}, "question"), ({"max": 1000}, "question"), ({"max": 120}, "error")],
)
def test_a_declared_bound_proves_a_code(random, tmp_path, facts, level):
    path = tmp_path / "t.csv"
    pl.DataFrame({"x": planted(BODIES["age"](random), 999, slice(40))}).write_csv(path)
    tabwitness.declare(path, "x", meaning="as exported", **facts)
    assert [(f.check, f.level) for f in raised(path) if f.count == 40] == [("missing-code", level)]


def test_a_declared_unit_says_what_a_column_holds(random, tmp_path):
    path = tmp_path / "t.csv"
    values = planted(BODIES["reading"](random), 999, slice(40))
    pl.DataFrame({"x": values, "y": random.permutation(values)}).write_csv(path)
    tabwitness.declare(path, "x", unit="°C")
    tabwitness.declare(path, "y", unit="EUR")
    assert codes(path) == {("x", 999): "error", ("y", 999): "question"}


def test_a_code_proven_in_one_column_is_proven_in_others_but_not_in_money(random):
    table = {"temp": planted(BODIES["reading"](random), -999, slice(40))}
    for at, name in enumerate(("x", "amount"), 1):
        table[name] = planted(random.lognormal(5, 0.7, N).round(), -999, slice(40 * at, None, 31))
    levels = {name: level for (name, _), level in codes(table).items()}
    assert levels == {"temp": "error", "x": "error", "amount": "warning"}
    assert codes({"x": table["x"]}) == {("x", -999): "warning"}


def test_the_ends_of_the_calendar_are_named_and_kept(tmp_path):
    moments = [datetime.min, datetime(2024, 5, 1, 9), datetime.max] * 4
    table = pl.DataFrame({"id": range(12), "valid_to": moments})
    findings = found(table, "missing-code")
    assert {(f.value, f.level, f.count) for f in findings} == {
        ("0001-01-01", "warning", 4),
        ("9999-12-31", "warning", 4),
    }
    kept = tabwitness.clean(table, out=tmp_path / "kept.parquet").out
    assert pl.read_parquet(kept)["valid_to"].to_list() == moments
    emptied = tabwitness.clean(table, out=tmp_path / "e.parquet", accept="missing-code").out
    assert pl.read_parquet(emptied)["valid_to"].null_count() == 8


def test_a_dash_is_priced_as_zero_where_no_cell_is_zero():
    (finding,) = raised({"id": range(40), "paid": ["10", "15", "-", "35"] * 10})
    assert (finding.level, finding.cost.as_is, finding.cost.corrected) == ("warning", 20, 15)
    assert codes({"paid": ["10", "0", "-", "30"] * 10}) == {("paid", "-"): "error"}


def test_a_word_that_the_exporter_writes_in_other_columns_is_proven():
    names = ["SMITH", "NULL", "ITO"] * 10
    assert codes({"surname": names}) == {("surname", "NULL"): "warning"}
    assert codes({"surname": names, "size": ["1", "2", "NULL"] * 10}) == {
        ("surname", "NULL"): "error"
    }


def test_an_open_end_is_no_rows_time_and_its_declaration_keeps_it(tmp_path):
    days = [date(2024, 1, 1) + timedelta(day) for day in range(60)] + [date.max] * 9
    path = tmp_path / "t.csv"
    pl.DataFrame({"id": range(69), "until": days}).write_csv(path)
    assert "to 2024-02-29" in audited(path).document().summary
    (finding,) = found(path, "missing-code")
    tabwitness.declare(path, "until", **finding.declaration)
    assert [one.level for one in found(path, "missing-code")] == ["note"]
    assert tabwitness.clean(path, out=tmp_path / "c.csv").out.read_text() == path.read_text()


def test_missing_values_filled_with_the_median_or_with_an_unrounded_mean(random):
    ages = random.gamma(9, 4, N).round()
    middle, mean = np.median(ages[300:]), round(ages[20:].mean(), 2)
    assert codes({"x": planted(ages, middle, slice(300))}) == {("x", middle): "question"}
    assert codes({"x": planted(ages, mean, slice(20))}) == {("x", mean): "question"}
    assert not codes({"x": planted(ages, 50, slice(300))})  # a popular choice
    assert not codes({"x": planted(ages, 17.5, slice(20))})


def test_a_position_of_zero_and_zero(random):
    north, east = (planted(random.uniform(-60, 60, N).round(3), 0, slice(30)) for _ in range(2))
    assert codes({"lat": north, "long": east}) == {("lat", 0): "warning", ("long", 0): "warning"}
    assert not codes({"lat": north, "long": random.permutation(east)})
    assert not codes({"gain": north, "swing": east})
    west = planted(random.normal(-74, 0.05, N).round(5), 0, slice(30))
    assert codes({"x": west}) == {("x", 0): "warning"}


def test_a_rare_zero_under_a_scale_that_starts_at_one(random):
    seats = random.choice([1, 2, 3, 4], N, p=[0.6, 0.25, 0.1, 0.05])
    assert codes({"x": planted(seats, 0, slice(5))}) == {("x", 0): "question"}
    assert not codes({"x": planted(seats, 0, slice(100))})
    assert not codes({"x": random.binomial(7, 0.55, 5 * N)})


def test_a_scale_that_starts_below_zero_is_left_alone(random):
    shares = np.array([15, 20, 50, 1, 9, 2, 1, 0.5, 0.5, 0.5, 0.5])
    assert not codes({"x": random.choice(np.arange(-2, 9), 20 * N, p=shares / shares.sum())})


def test_a_heap_of_ages_from_a_default_date(random):
    ages = random.gamma(2, 4, 3 * N).round().clip(0, 40)
    heap = planted(planted(ages, 58, slice(40)), 59, slice(40, 70))
    assert codes({"x": heap}) == {("x", 58): "question", ("x", 59): "question"}


def test_an_id_of_all_nines(random):
    ids = planted(random.integers(0, 99_999, N), 99_999, slice(700)).astype(int)
    assert codes({"x": ids}) == {("x", 99_999): "warning"}
    assert codes({"x": [f"{number:05}" for number in ids]}) == {("x", "99999"): "warning"}
    assert not codes({"x": [f"{number:04}" for number in range(9000, 10_000)] + ["0012", "A"] * 99})


def test_a_numbers_code_is_known_in_the_text_beside_it(random):
    days = planted(random.integers(1, 900, N), 99_999, slice(80))
    trade = random.choice(["Farming", "Retail", "Transport", "School"], N).tolist()
    table = {
        "days": days,
        "trade": ["QQ"] * 80 + trade[80:],
        "status": ["Retired"] * 80 + trade[80:],
        "size": trade[30:] + ["99999"] * 30,
        "sector": trade[50:] + ["IT"] * 50,
    }
    assert codes(table) == dict.fromkeys(
        [("days", 99_999), ("trade", "QQ"), ("size", "99999")], "warning"
    )


@pytest.mark.parametrize(
    ("word", "level"),
    [
        ("NOT_REPORTED", "warning"),
        ("(not set)", "warning"),
        ("U - Unknown", "warning"),
        ("Data not available", "warning"),
        ("Unknown or not applicable", "question"),
        ("Prefer not to say", "question"),
        ("Not married", None),
        ("No", None),
        ("empty", None),
    ],
)
def test_placeholders_as_people_write_them(word, level):
    assert list(codes({"x": ["red", "green", word] * 10}).values()) == ([level] if level else [])


@pytest.mark.parametrize(("word", "level"), [("x", "warning"), ("(D)", "warning"), ("T", None)])
def test_a_suppression_mark_among_numbers(word, level):
    cells = [str(7 * number) for number in range(200)] + [word] * 5
    assert list(codes({"x": cells}).values()) == ([level] if level else [])


def test_a_phrase_where_a_time_should_be():
    times = [f"{hour}.15 hrs" for hour in range(24)] * 5
    assert codes({"x": times + ["Ask at desk"] * 9}) == {("x", "Ask at desk"): "question"}
    assert not codes({"x": times + ["All day"] * 9})


def test_a_negation_beside_its_opposite_and_a_letter_among_labels_are_values():
    assert not codes({"x": ["Collected", "Not collected", "Returned"] * 10})
    assert codes({"x": ["Known", "Unknown"] * 10})
    assert not codes({"x": [*map(str, range(1, 23)), "X"] * 10})


@pytest.mark.parametrize(("name", "levels"), [("budget", ["question"]), ("refund", [])])
def test_a_pile_of_zeros_under_amounts_that_are_seldom_nil(name, levels):
    amounts = np.random.default_rng(0).lognormal(10, 1.2, 1000).round()
    amounts[::4] = 0
    assert [finding.level for finding in found({name: amounts}, "missing-code")] == levels


@pytest.mark.parametrize(("word", "level"), [("undefined", "error"), ("Undefined", "warning")])
def test_a_category_named_undefined_is_not_proven_missing(word, level):
    (finding,) = found({"meal": ["BB", "HB", "FB", "BB", word] * 40}, "missing-code")
    assert finding.level == level
