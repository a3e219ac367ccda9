"""A passport that is made while its table is written must be the one that a fresh scan makes."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from odd_tables import odd_tables

import tabwitness
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.rows import rows_for
from tabwitness.dataset.saving import describing
from tabwitness.dataset.saving.tables import save_table
from tabwitness.dataset.source import TableSource
from tabwitness.io.text.file import TextFile
from tabwitness.io.writing import EXTENSIONS
from tabwitness.passports.files import beside

ROWS = 120
DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(ROWS)]
MASS = np.random.default_rng(0).normal(50, 5, ROWS).round(2).astype(str).tolist()


def but_last(cells, *last):
    return [*cells[: ROWS - len(last)], *last]


def passports(table, folder, extension, choose):
    """Of the rows that `choose` picks: made on the way, and by a fresh scan of the same bytes."""
    source = TableSource.of(table, None)
    like, found = load_dataset(source, {}), []
    whole = pl.concat(rows.frame() for rows in rows_for(like, folder / f"part{extension}"))
    frames = list(choose(whole).iter_slices(40)) or [whole.clear()]
    for way in ("written", "scanned"):
        (folder / way).mkdir()
        out = folder / way / f"part{extension}"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(describing, "batch_rows", lambda width: 80)
            if way == "scanned":
                patch.setattr(describing.ReadBack, "of", lambda *_: None)
            save_table(frames, out, inputs=[source], command="pick", options={}, like=like)
        found.append(beside(out).read_text())
    return found


@settings(max_examples=30)
@given(st.data(), st.sampled_from(EXTENSIONS))
def test_any_table_in_any_format(tmp_path_factory, data, extension):
    drawn = data.draw(odd_tables(tmp_path_factory, "measure"))

    def some(frame):
        return frame.filter(pl.Series(drawn.random.random(frame.height) < 0.7))

    try:
        written, scanned = passports(drawn.table, drawn.folder, extension, some)
    except tabwitness.InputError:  # such as lists for a CSV file
        return
    assert written == scanned


PARTS = {
    "the only word": {"mass": but_last(MASS, "trace"), "day": DAYS},
    "the only fraction": {"count": but_last([str(at % 7) for at in range(ROWS)], "2.5")},
    "the only time of day": {"at": but_last(list(map(str, DAYS)), "2024-06-01 10:30:00")},
    "codes": {"mass": but_last(MASS, *["-999", "-999.0"] * 6), "note": ["a", "?", "b"] * 40},
    "a code in words": {"mass": but_last(MASS, *["?"] * 9), "day": DAYS},
    "names like patterns": {"^x$": MASS, "*": DAYS, "^.*$": ["a", "b"] * 60},
    "signs": {"price": [f"${cell}" for cell in MASS], "mass": MASS},
    "commas in doubt": {"size": ["1,234", "2,345", "7"] * 40, "mass": MASS},
    "series": {"day": DAYS[:60] * 2, "shop": ["a"] * 60 + ["b"] * 60, "mass": MASS},
    "a clock in parts": {"year": [2024] * ROWS, "month": [day.month for day in DAYS]}
    | {"day": [day.day for day in DAYS]},
}


@pytest.mark.parametrize("extension", [".csv", ".parquet"])
@pytest.mark.parametrize("rows", [ROWS, ROWS - 10])
@pytest.mark.parametrize("case", PARTS)
def test_a_part_may_read_unlike_its_whole(tmp_path, case, rows, extension):
    pl.DataFrame(PARTS[case]).write_csv(table := tmp_path / "whole.csv")
    written, scanned = passports(table, tmp_path, extension, lambda frame: frame.head(rows))
    assert written == scanned


@pytest.mark.parametrize(
    "odd",
    [
        (None, None),
        ("  ", None),
        ("note", "mass"),
        ("# a remark", None),
        ("x,y\n" * 6 + "x", "1.5"),
        ("two\r\nlines", "1.5"),
        ('a \\"b\\"', "1.5"),
        ("a", "nan"),
        ("a", " 1.5"),
    ],
)
@pytest.mark.parametrize("at", [50, ROWS])
def test_a_late_row_that_the_reader_takes_for_something_else(tmp_path, odd, at):
    pl.DataFrame({"note": ["a", "b"] * 60, "mass": MASS}).write_csv(table := tmp_path / "whole.csv")

    def with_it(frame):
        return pl.concat([frame[:at], pl.DataFrame([odd], frame.schema, orient="row"), frame[at:]])

    written, scanned = passports(table, tmp_path, ".csv", with_it)
    assert written == scanned


def test_the_rows_of_a_plain_part_are_not_read_back(tmp_path, monkeypatch):
    pl.DataFrame({"day": DAYS, "mass": MASS}).write_csv(table := tmp_path / "whole.csv")
    read, batches = [], describing.Described.open

    def watched(written, options):
        opened = batches(written, options)
        read.append(written.name)
        monkeypatch.setattr(TextFile, "blocks", None)
        return opened

    monkeypatch.setattr(describing.Described, "open", watched)
    tabwitness.clean(table, out=tmp_path / "clean.csv")
    assert read == ["clean.csv"]
    observed = TableSource.of(tmp_path / "clean.csv", None).passport.table.observed
    assert (observed.rows, observed.start, observed.end) == (ROWS, "2024-01-01", "2024-04-29")
