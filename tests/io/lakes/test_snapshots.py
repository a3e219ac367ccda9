import json
import shutil
import struct
import sys
import uuid
import zlib
from datetime import date
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lakes import save_delta, save_iceberg
from polars.testing import assert_frame_equal

import tabwitness
from tabwitness import InputError

SALES = pl.DataFrame(
    {
        "id": range(40),
        "shop": ["007", "a b/c", "Zürich%20", None] * 10,
        "day": [date(2024, 1, 1 + row % 2) for row in range(40)],
        "amount": [row * 1.5 for row in range(40)],
    }
)
LATER = SALES.with_columns(pl.col("id") + 100)


def assert_holds(table, expected):
    assert_frame_equal(tabwitness.clean(table).frame.sort("id"), expected)


@pytest.fixture(params=["delta", "iceberg"])
def lake(request, tmp_path):
    """A table's folder, and a function that overwrites its rows."""
    folder = tmp_path / "sales"
    if request.param == "delta":
        save_delta(SALES, folder)
        return folder, lambda frame: save_delta(frame, folder, mode="overwrite")
    table = save_iceberg(SALES, folder)
    return folder, lambda frame: table.overwrite(frame.to_arrow())


def test_overwritten_rows_do_not_come_back(lake):
    folder, overwrite = lake
    overwrite(LATER)
    assert_holds(folder, LATER)


def test_a_commit_between_passes_is_not_seen(lake):
    folder, overwrite = lake
    loaded = tabwitness.load(folder)
    overwrite(LATER.head(7))
    assert_holds(loaded, SALES)


def test_delta_partitions_keep_their_values_and_types(tmp_path):
    table = save_delta(SALES, tmp_path / "sales", partition_by=["shop", "day"])
    table.delete("id < 5")
    table.update({"amount": "0.25"}, predicate="id = 9")
    amount = pl.when(id=9).then(0.25).otherwise("amount").alias("amount")
    assert_holds(tmp_path / "sales", SALES.with_columns(amount)[5:])


@pytest.mark.parametrize("name", ["sales", "sales in Zürich"])
def test_delta_deletion_vectors_are_applied(tmp_path, name):
    """The vector is written as the protocol lays it out, so the data file keeps every row."""
    roaring, folder = pytest.importorskip("pyroaring"), tmp_path / name
    save_delta(SALES, folder, configuration={"delta.enableDeletionVectors": "true"})
    log = (folder / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    add = next(action["add"] for action in map(json.loads, log) if "add" in action)
    bitmap = struct.pack("<iqi", 1681511377, 1, 0) + roaring.BitMap([0, 3, 39]).serialize()
    framed = struct.pack(">bi", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (folder / f"deletion_vector_{uuid.UUID(int=0)}.bin").write_bytes(framed)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1}
    vector |= {"sizeInBytes": len(bitmap), "cardinality": 3}
    actions = [
        {"remove": {"path": add["path"], "dataChange": True}},
        {"add": add | {"deletionVector": vector}},
    ]
    (folder / "_delta_log" / f"{1:020}.json").write_text("\n".join(map(json.dumps, actions)))
    assert_holds(folder, SALES.filter(~pl.col("id").is_in([0, 3, 39])))


def test_delta_column_mapping_gives_the_logical_names(tmp_path):
    mapped = {"delta.columnMapping.mode": "name"}
    save_delta(SALES, tmp_path / "sales", configuration=mapped, partition_by=["day"])
    assert_holds(tmp_path / "sales", SALES)


def test_iceberg_partitions_deletes_and_renames(tmp_path):
    table = save_iceberg(SALES, tmp_path / "sales")
    with table.update_spec() as spec:
        spec.add_identity("day")
    table.append(LATER.to_arrow())
    table.delete("id < 5")
    with table.update_schema() as schema:
        schema.rename_column("amount", "price")
    assert_holds(tmp_path / "sales", pl.concat([SALES[5:], LATER]).rename({"amount": "price"}))


def add_delete_file(table, rows, content, field_ids, **more):
    """PyIceberg deletes by rewriting, where Spark and Flink add such a file."""
    from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
    from pyiceberg.typedef import Record

    path, rows = f"{table.location()}/data/deletes.parquet", rows.to_arrow()
    file = Path(path.removeprefix("file://"))
    numbered = zip(rows.schema, field_ids, strict=True)
    fields = [field.with_metadata({"PARQUET:field_id": str(id)}) for field, id in numbered]
    pq.write_table(rows.cast(pa.schema(fields)), file)
    entry = DataFile.from_args(
        content=DataFileContent[content], file_path=path, file_format=FileFormat.PARQUET,
        partition=Record(), record_count=len(rows), file_size_in_bytes=file.stat().st_size, **more,
    )  # fmt: skip
    with table.transaction() as commit, commit.update_snapshot().fast_append() as append:
        append.append_data_file(entry)


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_iceberg_position_deletes_are_applied(tmp_path, scheme):
    table = save_iceberg(SALES, f"{scheme}{tmp_path}/sales in Zürich")
    (task,) = table.scan().plan_files()
    deleted = pl.DataFrame({"file_path": task.file.file_path, "pos": range(5)})
    add_delete_file(table, deleted, "POSITION_DELETES", [2147483546, 2147483545])
    assert_holds(tmp_path / "sales in Zürich", SALES[5:])


def test_iceberg_equality_deletes_are_refused(tmp_path):
    table = save_iceberg(SALES, tmp_path / "sales")
    add_delete_file(table, SALES[:5, ["id"]], "EQUALITY_DELETES", [1], equality_ids=[1])
    with pytest.raises(InputError, match=r"cannot be read.*equality deletes"):
        tabwitness.audit(tmp_path / "sales")


def test_rival_iceberg_metadata_is_settled_by_naming_one(tmp_path):
    save_iceberg(SALES, tmp_path / "sales").append(LATER.to_arrow())
    again = save_iceberg(SALES.head(9), tmp_path / "sales")
    with pytest.raises(InputError, match="only its catalog knows"):
        tabwitness.audit(tmp_path / "sales")
    assert_holds(again.metadata_location, SALES.head(9))


def test_a_moved_iceberg_table_says_where_it_was(tmp_path):
    save_iceberg(SALES, tmp_path / "sales")
    with pytest.raises(InputError, match=r"moved or copied from .*sales"):
        tabwitness.audit(shutil.move(tmp_path / "sales", tmp_path / "moved"))


def test_a_lost_data_file_writes_nothing(lake, tmp_path):
    next(lake[0].rglob("*.parquet")).unlink()
    with pytest.raises(InputError, match="lacks a file that its log names"):
        tabwitness.clean(lake[0], out=tmp_path / "clean.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["sales"]


def test_no_output_goes_into_the_table(lake):
    with pytest.raises(InputError, match="input"):
        tabwitness.clean(lake[0], out=lake[0] / "clean.parquet")


def test_a_missing_library_is_named(lake, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    monkeypatch.setitem(sys.modules, "pyiceberg.table", None)
    with pytest.raises(InputError, match=r'pip install "\.\[(delta|iceberg)\]"'):
        tabwitness.audit(lake[0])


def test_the_lineage_has_the_version_for_verify_and_replay(lake, run, tmp_path):
    assert run("declare", "sales", "amount", "--unit", "EUR")[0] == 0
    assert (tmp_path / "sales.passport.json").exists()
    assert run("clean", "sales", "--out", "clean.csv")[0] == 0
    (resource,) = json.loads((tmp_path / "clean.csv.passport.json").read_text())["resources"]
    version = resource["tabwitness:lineage"][0]["inputs"][0]["origin"]["version"]
    assert run("audit", "sales")[0] == 0
    assert f"version {version}" in (tmp_path / "sales.audit.html").read_text(encoding="utf-8")
    assert run("verify", "sales")[0] == run("verify", "clean.csv", "--strict")[0] == 0

    lake[1](LATER)
    assert run("verify", "sales")[0] == 1
    code, out, _ = run("verify", "clean.csv")
    assert code == 1 and version in out and "is now at version" in " ".join(out.split())
    assert run("replay", "clean.csv")[0] == 0


def test_replay_refuses_a_version_that_is_gone(tmp_path):
    folder, out = tmp_path / "sales", tmp_path / "clean.csv"
    save_delta(SALES, folder)
    tabwitness.clean(folder, out=out)
    save_delta(LATER, folder, mode="overwrite").vacuum(0, False, enforce_retention_duration=False)
    with pytest.raises(InputError, match="vacuumed"):
        tabwitness.replay(out)
    shutil.rmtree(folder)
    save_delta(SALES, folder)  # another table, whose version is 0 too
    assert not tabwitness.verify(out).ok
    with pytest.raises(InputError, match="has changed"):
        tabwitness.replay(out)
