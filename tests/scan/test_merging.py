"""Batch size and merge order change no count, and no float beyond rounding."""

import dataclasses
from functools import reduce
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from probing import audited

from tabwitness.checks.loading import RULES
from tabwitness.dataset.screening.plan import screen
from tabwitness.dataset.screening.view import View
from tabwitness.io import source
from tabwitness.io.slots import slot
from tabwitness.io.source import RawBatch
from tabwitness.io.text import file as text_file
from tabwitness.io.types.formats import Known
from tabwitness.passports.model import Resource
from tabwitness.scan import count, local, sample, spilled, survey
from tabwitness.scan.row_keys import RowKeys, missing_mask_name
from tabwitness.scan.spread import LocalSpread
from tabwitness.stats import sketches
from tabwitness.stats.sketches import Distinct

ROWS = 240


def messy(seed, rows=ROWS):
    random = np.random.default_rng(seed)

    def mixed(values, others, share):
        return np.where(
            random.random(rows) < share, random.choice(others, rows), values.astype(str)
        )

    hours = np.datetime64("2024-01-01T00:00") + np.sort(random.integers(0, rows + 30, rows)) * 60
    columns = [
        mixed(hours, [""], 0.02),
        mixed(random.normal(50, 5, rows).round(2), ["-999", "?", "", "<1", "inf"], 0.1),
        mixed(random.integers(0, 40, rows), ["1.5", "1,234", "007", "NA"], 0.004),
        mixed(np.char.add(random.integers(0, 90, rows).astype(str), ",5"), ["1.200", "7%"], 0.02),
        mixed(random.choice(["north", "south"], rows), ["North", " south", "?", "12"], 0.1),
        mixed(random.choice(["01/02/2024", "03/04/2024"], rows), ["13/04/2024", "soon"], 0.005),
        np.char.add("id", random.permutation(rows).astype(str)),
    ]
    frame = pl.DataFrame({slot(at): column for at, column in enumerate(columns)})
    return pl.concat([frame[:-5], frame[20:25]])


def assert_same(one, other):
    if isinstance(one, Distinct):
        assert_same(one.hashes, other.hashes)
    elif dataclasses.is_dataclass(one):
        for field in dataclasses.fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, pl.DataFrame):
        assert one.equals(other)
    elif isinstance(one, np.ndarray):
        np.testing.assert_array_equal(one, other)
    elif isinstance(one, dict):
        assert one.keys() == other.keys()
        assert_same([one[key] for key in one], [other[key] for key in one])
    elif isinstance(one, list | tuple):
        for mine, theirs in zip(one, other, strict=True):
            assert_same(mine, theirs)
    else:
        assert one == (
            pytest.approx(other, rel=1e-9, abs=1e-9) if isinstance(one, float) else other
        )


def merged(parts, shuffler):
    """In any order, and in any grouping."""
    parts = list(parts)
    while len(parts) > 1:
        shuffler.shuffle(parts)
        parts.append(parts.pop().merge(parts.pop()))
    return parts[0]


def scanned(frame, cuts, shuffler):
    edges = [0, *sorted(cuts), frame.height]
    batches = [RawBatch(start, frame[start:end]) for start, end in pairwise(edges)]
    reading = survey.Reading([Known()] * frame.width, ",")
    # Each batch guesses its own types here, and only the tallies are kept.
    guesses = [survey.summarize(batch, reading)[0].columns for batch in batches]
    tallies = [
        merged((column.tally for column in same), shuffler) for same in zip(*guesses, strict=True)
    ]
    reading = dataclasses.replace(reading, formats=reading.decide(tallies))
    surveys, typed = zip(*(survey.summarize(batch, reading) for batch in batches), strict=True)
    first = merged(surveys, shuffler)
    plan = screen(View.of(first, dict(enumerate(frame.columns)), Resource()), RULES).plan
    counts, batches = zip(*(count.summarize(batch, plan) for batch in typed), strict=True)
    keys = RowKeys(LocalSpread(lambda: batches), frame.height)
    names = ["exact", "folded", "content", "times", "series", "entities", "stretch"]
    names += map(missing_mask_name, range(frame.width))
    return first, plan, merged(counts, shuffler), [keys.whole(name) for name in names]


@settings(max_examples=25)
@given(
    st.integers(0, 10**6),
    st.lists(st.integers(0, ROWS), min_size=1, max_size=7),
    st.randoms(),
    st.booleans(),
)
def test_any_batches_in_any_order(seed, cuts, shuffler, overflowing):
    with pytest.MonkeyPatch.context() as patch:
        if overflowing:  # every bounded summary must drop something
            patch.setattr(sample, "SAMPLE_ROWS", 100)
            patch.setattr(survey, "MAX_LEVELS", 50)
            patch.setattr(count, "_EXACT_DISTINCT", 64)
            patch.setattr(sketches, "TAIL_VALUES", 20)
            patch.setattr("tabwitness.stats.distribution.TAIL_VALUES", 20)
        frame = messy(seed)
        assert_same(scanned(frame, [], shuffler), scanned(frame, cuts, shuffler))


def test_a_file_gives_one_audit_whether_kept_or_read_again(tmp_path, monkeypatch):
    path = tmp_path / "table.csv"
    messy(1, 3000).write_csv(path)
    whole = audited(path).to_dict()
    assert len(whole["findings"]) > 5
    monkeypatch.setattr(text_file, "BLOCK_CHARS", 9000)
    assert_same(whole, audited(path).to_dict())
    monkeypatch.setattr(local, "KEEP_BYTES", 0)
    assert_same(whole, audited(path).to_dict())


@pytest.mark.parametrize(
    "layout", ["in order", "shuffled", "series", "shuffled series", "weekdays"]
)
def test_an_audit_is_the_same_with_its_row_keys_on_disk_in_small_pieces(layout, monkeypatch):
    random, rows = np.random.default_rng(0), 4000
    hours = np.sort(random.choice(rows + 150, rows, replace=False))
    hours[1000:1004] = hours[1000]
    hours = hours // 120 * 168 + hours % 120 if layout == "weekdays" else hours
    values = random.normal(50, 5, rows).round(3) * np.where(np.arange(rows) > 2500, 1000, 1)
    values[(np.arange(rows) % 700 < 330) | (hours % 24 == 4)] = np.nan
    table = pl.DataFrame(
        {
            "at": np.datetime64("2024-01-01T00:00", "ms") + hours * 3_600_000,
            "x": values,
            "y": -values,
        },
        nan_to_null=True,
    ).with_columns(z=random.normal(size=rows), user=random.integers(0, 900, rows))
    if "series" in layout:
        parts = [table, table.head(900), table.tail(40)]
        table = pl.concat(
            one.with_columns(user=at, z=pl.col("z") + at) for at, one in enumerate(parts)
        )
    table = pl.concat([table, table.sample(60, seed=0)])
    table = table.sample(fraction=1, shuffle=True, seed=0) if "shuffled" in layout else table
    roles = {"time": "at", "group": "user"} if "series" in layout else {"time": "at"}
    whole = audited(table, **roles).to_dict()
    assert {"time-gaps", "duplicate-rows", "missing-pattern"} <= {
        f["check"] for f in whole["findings"]
    }
    monkeypatch.setattr(spilled, "PIECE_ROWS", 251)
    monkeypatch.setattr(spilled, "MEMORY_BYTES", 1000)
    monkeypatch.setattr(source, "BATCH_CELLS", 1)
    assert_same(whole, audited(table, **roles).to_dict())


def test_counts_cover_all_rows_and_not_just_the_sample():
    random = np.random.default_rng(0)
    values = random.normal(100, 15, 150_000).round(4)
    rows = np.sort(random.choice(len(values), 3, replace=False))
    values[rows] = -9999
    stages = []
    result = audited(
        {"x": values, "n": np.arange(len(values)) % 70_000}, progress=lambda *at: stages.append(at)
    )
    code = result.findings[0]
    assert (code.value, code.count, code.rows) == (-9999, 3, tuple(rows + 1))
    assert code.cost.as_is == pytest.approx(values.mean())
    assert code.cost.corrected == pytest.approx(np.delete(values, rows).mean())
    assert result.table.columns[1].distinct == 70_000
    assert stages[-1] == ("Counting", 1.0)


def test_the_sample_is_spread_over_the_file():
    frame = pl.DataFrame({"c0": np.arange(100_000)})
    reading = survey.Reading([Known()], None)
    parts = (
        survey.summarize(RawBatch(at, frame[at : at + 25_000]), reading)[0]
        for at in range(0, 100_000, 25_000)
    )
    drawn = reduce(survey.Survey.merge, parts).sample
    assert drawn.column(0).to_list() == drawn.rows.tolist()
    assert np.bincount(drawn.rows // 10_000) == pytest.approx([2000] * 10, rel=0.08)
