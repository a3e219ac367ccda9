"""Results come back in the caller's kind of frame."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import tabwitness as tw

ROWS = 120
AGES = np.where(np.arange(ROWS) % 10 == 3, -999, 20 + np.arange(ROWS) * 7 % 50)
SHUFFLED = np.random.default_rng(0).permutation(ROWS)
INDEXES = {
    "range": pd.RangeIndex(ROWS),
    "shuffled": pd.Index(SHUFFLED),
    "repeated": pd.Index(SHUFFLED // 3),
    "text": pd.Index([f"r{at}" for at in SHUFFLED]),
    "named": pd.Index(SHUFFLED, name="row_id"),
    "levels": pd.MultiIndex.from_arrays([SHUFFLED % 40, SHUFFLED], names=["shop", None]),
}


def varied(index=None):
    random = np.random.default_rng(1)
    columns = {
        "age": AGES.astype("int32"),
        7: random.normal(size=ROWS).astype("float32"),
        " count ": pd.array(random.integers(0, 9, ROWS), "UInt8"),
        "band": pd.Categorical(random.choice([3, 1, 2], ROWS), [3, 2, 1, 0], ordered=True),
        "note": pd.array(random.choice(["a", "b"], ROWS), pd.ArrowDtype(pa.string())),
        "mixed": np.array([1, "x", 2.5, Decimal(2)] * (ROWS // 4), object),
        "month": pd.PeriodIndex.from_ordinals(random.integers(0, 30, ROWS), freq="M"),
    }
    return pd.DataFrame(columns, index)


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_clean_changes_only_the_codes(index):
    frame = varied(index)
    result = tw.clean(frame)
    assert_frame_equal(result.frame, frame.assign(age=frame["age"].astype("Int32").mask(AGES < 0)))
    assert_frame_equal(frame, varied(index))
    assert [change.check for change in result.changes] == ["missing-code"]
    assert "Wrote" not in str(result)
    assert result.to_dict()["out"] is None


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_parts_are_the_callers_rows(index):
    frame = varied(index)
    parts = tw.split(frame, folds=2)
    assert list(parts.frames) == ["train_1", "test_1", "train_2", "test_2"]
    for name, part in parts.frames.items():
        assert_frame_equal(part, frame.iloc[parts.rows_of(name)])
    assert_frame_equal(parts.datasets["test_2"].frame, parts.frames["test_2"])
    with pytest.raises(tw.InputError, match="several tables"):
        _ = parts.frame


@pytest.mark.parametrize(
    ("before", "after"),
    [("int16", "Int16"), ("Int64", "Int64"), ("float32", "float32"), ("object", "object"),
     ("int64[pyarrow]", "int64[pyarrow]"), ("category", "category"),
     ("Sparse[int]", "Int64")],
)  # fmt: skip
def test_a_code_leaves_the_dtype_or_makes_it_nullable(before, after):
    frame = pd.DataFrame({"age": pd.Series(AGES).astype(before), "n": SHUFFLED})
    age = tw.clean(tw.load(frame).declare("age", missing=-999)).frame["age"]
    assert str(age.dtype) == after
    assert age.isna().tolist() == (AGES < 0).tolist()
    assert age.dropna().tolist() == AGES[AGES > 0].tolist()


def test_a_code_in_the_index_and_in_mixed_objects_is_emptied():
    mixed = [int(age) if at % 2 else str(age) for at, age in enumerate(AGES)]
    frame = pd.DataFrame({"mixed": mixed, "n": SHUFFLED}, pd.Index(AGES, name="age"))
    cleaned = tw.clean(tw.load(frame).declare(missing=-999)).frame
    assert (cleaned.index.name, cleaned.index.isna().tolist()) == ("age", (AGES < 0).tolist())
    assert cleaned["mixed"].tolist() == [None if cell == -999 else cell for cell in mixed]


def test_removed_rows_keep_their_labels():
    frame = varied(INDEXES["shuffled"])
    frame = pd.concat([frame, frame.iloc[:20].set_axis(range(500, 520))])
    result = tw.clean(frame, accept="duplicate-rows")
    assert result.frame.index.tolist() == SHUFFLED.tolist()
    assert result.records["removed"].index.tolist() == list(range(500, 520))
    assert result.records["removed"]["removed_because"].iloc[0].endswith("row 1")


def with_missing():
    frame = varied(INDEXES["repeated"]).drop(columns=["mixed", "month"])
    frame["age"] = frame["age"].astype("Int32").mask(AGES < 0)
    frame["flag"] = pd.array(SHUFFLED % 2 == 0, "boolean")
    frame.iloc[5, 1:] = None
    return frame


def test_draws_keep_dtypes_and_known_cells():
    frame = with_missing()
    result = tw.impute(frame, draws=2)
    assert list(result.frames) == ["draw-1", "draw-2"]
    for draw in result.frames.values():
        assert not draw.isna().any(axis=None)
        assert_frame_equal(draw.mask(frame.isna().to_numpy()), frame)
    assert_frame_equal(result.frame, result.frames["draw-1"])
    assert not result.frames["draw-2"].equals(result.frame)
    assert len(result.records["filled"]) == frame.isna().sum().sum()


def test_fills_in_memory_are_those_of_a_file(tmp_path):
    pl.from_pandas(with_missing().rename(columns=str)).write_csv(raw := tmp_path / "raw.csv")
    kept, saved = tw.impute(raw, draws=2), tw.impute(raw, draws=2, out=tmp_path / "a.parquet")
    assert kept.frames["draw-2"].equals(pl.read_parquet(saved.files[1]))
    assert kept.records["filled"].equals(pl.read_parquet(saved.record))


def test_impute_fills_an_enum():
    kinds = pl.Series([None, "b", "a", "b"] * 30, dtype=pl.Enum(["b", "a"]))
    filled = tw.impute(pl.DataFrame({"kind": kinds, "n": SHUFFLED})).frame["kind"]
    assert (filled.dtype, filled.null_count()) == (kinds.dtype, 0)


def test_added_columns_fit_labels_of_two_levels():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2)), INDEXES["repeated"])
    frame.columns = pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["x", "y"])
    clustered = tw.cluster(frame, clusters=2)
    assert_frame_equal(clustered.frame.iloc[:, :2], frame, check_column_type=False)
    assert clustered.frame["cluster"].tolist() == clustered.labels.tolist()
    assert tw.embed(frame, method="projection").frame.shape == (ROWS, 4)


def test_polars_and_arrow_keep_their_types():
    frame = pl.DataFrame({"^a.*$": AGES, " kind": ["a", "b"] * 60, "n": SHUFFLED})
    frame = frame.cast({" kind": pl.Enum(["b", "a", "z"]), "n": pl.UInt8})
    emptied = [None if age < 0 else age for age in AGES]
    cleaned = tw.clean(tw.load(frame.lazy()).declare(missing=-999)).frame
    assert (cleaned.schema, cleaned.to_series(0).to_list()) == (frame.schema, emptied)
    table = pa.table({"age": pa.array(AGES, pa.int16()), "id": [f"c{at}" for at in SHUFFLED]})
    cleaned = tw.clean(table).frame
    assert (cleaned.schema, cleaned["age"].to_pylist()) == (table.schema, emptied)
    assert tw.split(table).frames["test"].schema == table.schema


def test_a_file_gives_polars_with_or_without_out(tmp_path):
    pl.DataFrame({"age": AGES, "n": SHUFFLED}).write_csv(raw := tmp_path / "raw.csv")
    kept, saved = tw.clean(raw), tw.clean(raw, out=tmp_path / "clean.csv")
    assert kept.frame.equals(saved.frame)
    assert (kept.frame["age"].dtype, kept.frame["age"].null_count()) == (pl.Int64, 12)
    kept, saved = tw.split(raw), tw.split(raw, out=tmp_path / "parts")
    assert kept.frames["test"].equals(saved.frames["test"])
    assert kept.frames["test"]["n"].to_list() == SHUFFLED[kept.rows_of("test")].tolist()


def test_a_frame_that_is_saved_comes_back_too(tmp_path):
    frame = varied(INDEXES["shuffled"])
    saved = tw.clean(frame, out=tmp_path / "clean.csv")
    assert_frame_equal(saved.frame, tw.clean(frame).frame)
    assert any("index" in change.action for change in saved.changes)
    parts = tw.split(frame, out=tmp_path / "parts")
    assert_frame_equal(parts.frames["test"], frame.iloc[parts.rows_of("test")])


def test_later_edits_to_either_frame_reach_no_result():
    frame = varied()
    parts, cleaned = tw.split(frame), tw.clean(frame)
    frame.iloc[:, 0] = 1
    cleaned.frame.iloc[:, 0] = 2
    assert parts.frames["test"]["age"].tolist() == AGES[parts.rows_of("test")].tolist()
    assert cleaned.dataset.frame["age"].max() == AGES.max()
    assert pickle.loads(pickle.dumps(parts)).rows_of("test").size


def test_the_imputer_keeps_dtypes_in_a_frame_and_values_in_an_array():
    from sklearn.base import clone

    frame = with_missing().rename(columns=str)
    imputer = clone(tw.Imputer().set_output(transform="pandas")).fit(frame)
    filled = imputer.transform(frame)
    assert not filled.isna().any(axis=None)
    assert_frame_equal(filled.mask(frame.isna().to_numpy()), frame)
    row = imputer.set_output(transform="default").transform(frame)[5]
    assert [type(cell) for cell in row] == [int, float, int, int, str, bool]
    polars = pl.from_pandas(frame.drop(columns="band")).cast({"note": pl.Enum(["b", "a"])})
    filled = tw.Imputer().set_output(transform="polars").fit_transform(polars)
    assert (filled.schema, filled.null_count().sum_horizontal().item()) == (polars.schema, 0)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_finding_takes_all_its_rows(kind):
    frame = kind(pd.DataFrame({"age": AGES, "n": SHUFFLED}, SHUFFLED))
    taken = tw.audit(frame).findings[0].take(frame)
    assert type(taken) is type(frame)
    assert np.asarray(taken["n"]).tolist() == SHUFFLED[AGES < 0].tolist()


def test_a_finding_says_when_it_has_only_examples():
    frame = varied().drop(columns="age")
    frame = pd.concat([frame, frame.iloc[:20]], ignore_index=True)
    finding = next(found for found in tw.audit(frame).findings if found.check == "duplicate-rows")
    with pytest.warns(UserWarning, match="count of 20, but stores only 10"):
        assert finding.take(frame).index.tolist() == list(range(120, 130))
    with pytest.raises(tw.InputError, match="Pass the table that it was found in"):
        finding.take(frame.head())
