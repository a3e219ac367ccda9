from collections import Counter

import numpy as np
import polars as pl
import pytest
from probing import audited, found

import tabwitness

CITIES = ["Birmingham", "Leeds", "Bristol", "Glasgow"] * 30


def suggested(table, check="typos"):
    cells = audited(table).cells.filter(check=check)
    return dict(zip(cells["value"], cells["suggestion"], strict=True))


@pytest.mark.parametrize(
    ("typo", "meant"),
    [
        ("Birmingam", "Birmingham"),
        ("Brimingham", "Birmingham"),
        ("Burmingam", "Birmingham"),
        ("Bristoll", "Bristol"),
        ("Glagow", "Glasgow"),
    ],
)
def test_a_rare_near_spelling(typo, meant):
    table = {"city": [*CITIES, typo]}
    (finding,) = found(table, "typos")
    assert (finding.level, finding.rows, finding.count) == ("warning", (121,), 1)
    assert (finding.cost.as_is, finding.cost.corrected) == (5, 4)
    assert suggested(table) == {typo: meant}


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("Iran", "Iraq"),
        ("Australia", "Austria"),
        ("Nigeria", "Niger"),
        ("Female", "Male"),
        ("Galaxy S21", "Galaxy S22"),
        ("Vitamin A", "Vitamin D"),
        ("Stage II", "Stage III"),
        ("Satisfied", "Unsatisfied"),
        ("Typical angina", "Atypical angina"),
        ("Hypertension", "Hypotension"),
        ("Northeastern", "Southeastern"),
        ("3 years", "1 year"),
        ("AB-1001", "AB-1010"),
    ],
)
def test_innocent_neighbours(common, rare):
    assert not found({"kind": [common] * 90 + ["Unrelated"] * 40 + [rare]}, "typos")


def test_a_spelling_that_could_be_a_word_is_a_question_and_real_if_it_recurs():
    usual = ["Ireland"] * 90 + ["France"] * 40
    assert found({"country": [*usual, "Iceland"]}, "typos")[0].level == "question"
    assert not found({"country": usual + ["Iceland"] * 5}, "typos")


def test_a_rare_value_with_a_code_of_its_own_is_real():
    countries = ["Zambia"] * 40 + ["Kenya"] * 40 + ["Ghana"] * 40 + ["Gambia"]
    codes = ["ZMB"] * 40 + ["KEN"] * 40 + ["GHA"] * 40
    assert not found({"country": countries, "iso": [*codes, "GMB"]}, "typos")
    assert suggested({"country": countries, "iso": [*codes, "ZMB"]}) == {"Gambia": "Zambia"}


def test_peoples_names_differ_by_a_letter():
    names = ["Katherine"] * 60 + ["Michael"] * 60 + ["Katharine", "Micheal"]
    assert not found({"first_name": names}, "typos")
    assert found({"product_family": names}, "typos")


def test_real_neighbours_explain_their_own_kind_alone():
    places = ["Denton", "Benton", "Milton", "Hilton", "Dayton"] * 30 + ["Payton", "Dyaton"]
    places += [f"{start}{end}" for start in ("Ash", "Elm", "Oak") for end in ("ford", "ville")]
    assert suggested({"place": places}) == {"Dyaton": "Dayton"}


def test_numbers_in_the_text_are_kept():
    sizes = [f"{count} patients" for count in range(60)]
    assert suggested({"size": [*sizes, "125 patiants"]}) == {"125 patiants": "125 patients"}


def test_the_first_word_of_distinct_texts():
    makes = ("toyota", "volkswagen", "renault")
    cars = [f"{make} {a}{b}" for make in makes for a in "klmnp" for b in ("ara", "ino", "ex")]
    assert suggested({"car": [*cars, "vokswagen polo"]}) == {"vokswagen polo": "volkswagen polo"}


def clinics():
    clinic = np.arange(400) % 20
    return {
        "clinic_id": (500 + clinic).tolist(),
        "state": [("AL", "AK", "AZ", "TX")[at % 4] for at in clinic],
        "zip": [str(35_000 + 37 * at) for at in clinic],
    }


def test_the_row_says_which_short_code_was_meant():
    table = clinics()
    table["state"][101] = "AX"
    assert suggested(table) == {"AX": "AK"}
    assert not found(table, "inconsistent-columns")


def test_a_letter_among_the_digits_of_a_number(tmp_path):
    table = clinics()
    table["zip"][101] = "35O37"
    pl.DataFrame(table).write_csv(tmp_path / "clinics.csv")
    assert suggested(tmp_path / "clinics.csv") == {"35O37": "35037"}


def test_a_spelling_that_another_column_explains():
    measures = [f"care-{letter * 3}" for letter in "bcdfghjklm"]
    rows = [
        (clinic, state, measure, f"{state}_{measure}")
        for clinic, state in enumerate(["al"] * 19 + ["ak"])
        for measure in measures
    ]
    table = pl.DataFrame(rows, ["clinic_id", "state", "measure", "average"], orient="row")
    assert not found(table, "typos") + found(table, "inconsistent-columns")


def test_one_typo_among_more_rows_than_the_sample():
    cities = CITIES * 500
    cities[40_001] = "Leesd"
    assert found({"city": cities}, "typos")[0].rows == (40_002,)


def test_clean_corrects_typos_only_when_asked():
    table = pl.DataFrame({"city": [*CITIES, "Glagow"], "visits": range(121)})
    assert tabwitness.clean(table).frame["city"][-1] == "Glagow"
    assert tabwitness.clean(table, accept=["typos"]).frame["city"].to_list() == [*CITIES, "Glasgow"]


def test_redaction_shows_no_spelling():
    result = audited({"city": [*CITIES, "Glagow"]}, redact=True)
    assert "typos" in [finding.check for finding in result.findings]
    assert "Glagow" not in result.to_json() + result.to_html() + str(result)


def test_rarer_words_that_recur_are_no_typos():
    counts = {"Maria": 400, "Daniel": 300, "Mario": 25, "Marie": 20, "Daniela": 15}
    counts |= dict.fromkeys(["John", "Christopher", "Steven", "Olga", "Yusuf", "Ingrid"], 200)
    assert not found({"who": list(Counter(counts).elements())}, "typos")
