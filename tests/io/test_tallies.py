import re
from collections import Counter

import numpy as np
import polars as pl
import pytest

from tabwitness.io.types.cells import MAX_LEVELS, cells_of
from tabwitness.io.types.formats import ColumnFormat
from tabwitness.io.types.spelling import spelling_of
from tabwitness.scan import sample
from tabwitness.scan.sample import Sample, lottery


def spelt_numbers(count):
    random = np.random.default_rng(0)

    def digits(fewest, most):
        return "".join(map(str, random.integers(0, 10, random.integers(fewest, most + 1))))

    return [
        random.choice(["", "", "-", "+"])
        + digits(1, random.choice([3, 12]))
        + random.choice(["", "." + digits(0, 5), "." + digits(3, 3)])
        + random.choice(["", "", "", "e1", "E-2"])
        for _ in range(count)
    ]


def test_the_bytes_give_what_the_text_does():
    texts = [*spelt_numbers(500), "inf", ".5", "7"]
    spelling = spelling_of(pl.Series(texts))
    assert spelling.has_point.tolist() == ["." in text for text in texts]
    assert spelling.places.tolist() == [len(text.partition(".")[2]) for text in texts]
    assert spelling.has_letter.tolist() == [bool(re.search("[a-zE]", text)) for text in texts]


def test_doubtful_points_are_those_that_the_pattern_finds():
    texts = spelt_numbers(1500)
    doubtful = [text for text in texts if re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}", text)]
    point = cells_of(pl.Series(texts)).tally().numbers.point
    assert point.either == len(doubtful) > 50
    assert point.round == sum(text.endswith("0") for text in doubtful)
    assert point.proofs == sum("." in text for text in texts) - len(doubtful)
    assert point.alike == sum(bool(re.fullmatch(r"[-+]?0\....", text)) for text in texts)


def test_words_too_many_to_list_are_still_tallied_exactly():
    ids = [f"u{at:06}" for at in range(2 * MAX_LEVELS)]
    tally = cells_of(pl.Series([*ids, *["n/a", "a", "true", " ", "12", None] * 7])).tally()
    assert tally.placeholders == Counter({"n/a": 7})
    assert (tally.words, tally.booleans, tally.blanks) == (len(ids) + 7, 7, 7)
    assert tally.some_words == {"a", *ids[:3]}


@pytest.mark.parametrize(
    ("last", "stamp"),
    [
        ("2020-01-01T10:00:00Z", "2020-01-01 10:00:00"),
        ("2020-01-01T10:00:00+02:00", "2020-01-01 08:00:00"),
        ("2020-01-01T10:00:00.5Z", "2020-01-01 10:00:00.500000"),
        (" 2020-01-01 ", "2020-01-01 00:00:00"),
        ("2020-02-30T10:00:00Z", "None"),
    ],
)
def test_the_first_cell_does_not_speak_for_the_last(last, stamp):
    cells = cells_of(pl.Series([None, *["2019-05-06T07:08:09Z"] * 100, last]))
    values = cells.convert(ColumnFormat("datetime")).values
    assert (str(values[1]), str(values[-1])) == ("2019-05-06 07:08:09", stamp)


@pytest.mark.parametrize("size", [1, 100, 20_000])
def test_later_batches_leave_out_no_row_of_the_sample(size, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", size)
    rows = np.arange(300_000)
    total, *parts = (Sample.by_lottery(part, [pl.Series(part)]) for part in np.split(rows, 30))
    for part in parts:
        total = total.merge(part)
    assert total.column(0).to_list() == sorted(np.argsort(lottery(rows))[:size])
