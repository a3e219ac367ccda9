import pytest
from probing import found


@pytest.mark.parametrize(
    "variant",
    [
        "SÃO PAULO",
        " São Paulo",
        "São  Paulo",
        "Sa\u0303o Paulo",
        "São\u00a0Paulo",
        "São Paulo\u200b",
    ],
)
def test_a_second_spelling(variant):
    (finding,) = found({"city": ["São Paulo", "Lima"] * 10 + [variant] * 2}, "spelling-variants")
    assert (finding.level, finding.rows) == ("warning", (21, 22))
    assert (finding.cost.as_is, finding.cost.corrected) == (3, 2)


def test_other_words_are_not_variants():
    assert not found({"x": ["resume", "résumé", "A-1", "A1"] * 5}, "spelling-variants")


def test_case_may_be_the_meaning_of_a_short_code():
    assert found({"gene": ["AA", "Aa", "aa"] * 9}, "spelling-variants")[0].level == "question"


@pytest.mark.parametrize(
    "spellings", [("E-Commerce", "Ecommerce"), ("Seed/Angel", "Seed / Angel"), ("USA", "U.S.A.")]
)
def test_variants_in_punctuation(spellings):
    cells = [spellings[0], "Other"] * 10 + [spellings[1]]
    (finding,) = found({"sector": cells}, "spelling-variants")
    assert (finding.level, finding.rows) == ("warning", (21,))


def test_marks_that_carry_the_meaning():
    cells = [
        "C",
        "C++",
        "C#",
        "size 1.5",
        "size 15",
        "grade A+",
        "grade A-",
        "grade A",
        "A/B",
        "AB",
    ]
    assert not found({"x": cells * 3}, "spelling-variants")


@pytest.mark.parametrize(("ending", "level"), [("", "warning"), (", as we were told" * 4, "note")])
def test_names_are_split_by_their_variants_but_sentences_are_not(ending, level):
    names = [f"Trading house {number}{ending}" for number in range(200)]
    cells = names + [name.upper() for name in names[:10]]
    assert found({"firm": cells}, "spelling-variants")[0].level == level


def test_abbreviations_beside_their_words():
    (finding,) = found({"sex": ["Male", "Female"] * 10 + ["M", "F"]}, "spelling-variants")
    assert (finding.level, finding.rows) == ("warning", (21, 22))
    unrelated = {"element": ["C", "Ca", "N", "Na"] * 3, "mode": ["Car", "Cargo", "Bus", "Rail"] * 3}
    assert not found(unrelated, "spelling-variants")


def test_a_rare_case_among_symbols_of_both_cases_is_a_question():
    units = ["s", "m", "kg", "J", "K"] * 10 + ["S"]
    assert found({"unit": units}, "spelling-variants")[0].level == "question"
