"""Frames as a Parquet file."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tabwitness.io.arrow import ArrowSchema
from tabwitness.io.slots import slot

_LABEL = "tabwitness:part"


def write_parquet(
    frames: Iterator[pl.DataFrame], draft: Path, label: str | None, types: ArrowSchema | None
) -> None:
    """A column that still has the type that it was read as gets its Arrow type back."""
    first = next(frames)
    frames = chain([first], frames)
    if types is None:
        return _write_with_polars(frames, draft, first.columns, label)
    schema = as_arrow(first.clear(), types, label).schema
    with pq.ParquetWriter(draft, schema, compression="zstd") as writer:
        for frame in frames:
            if frame.height:
                writer.write_table(as_arrow(frame, types, label))
    return None


def as_arrow(frame: pl.DataFrame, types: ArrowSchema | None, label: str | None = None) -> pa.Table:
    if types is None:
        return frame.to_arrow()
    columns = types.columns
    kept = {
        n: columns[n] for n, t in frame.schema.items() if n in columns and columns[n].dtype == t
    }
    fields = [
        kept[name].field.with_name(name).with_nullable(True) if name in kept else own
        for name, own in zip(frame.columns, frame.clear().to_arrow().schema, strict=True)
    ]
    labelled = _still_true(types.metadata, set(kept)) | ({_LABEL.encode(): label} if label else {})
    schema = pa.schema(fields, labelled)
    if not frame.height:
        return pa.Table.from_batches([], schema)
    arrays = [
        kept[column.name].restored(column) if column.name in kept else column.rechunk().to_arrow()
        for column in frame
    ]
    return pa.Table.from_arrays(arrays, schema=schema)


def _still_true(metadata: Mapping[bytes, bytes], kept: set[str]) -> dict[bytes, bytes]:
    """What pandas and GeoParquet say of the columns that are kept.

    The rest may describe the old rows or columns. Spark, for one, would not see an added column.
    """
    true = {}
    with suppress(ValueError, KeyError, TypeError):
        pandas = json.loads(metadata[b"pandas"])
        pandas["columns"] = [entry for entry in pandas["columns"] if entry["field_name"] in kept]
        named = {entry["field_name"] for entry in pandas["columns"]}
        pandas["index_columns"] = [n for n in pandas["index_columns"] if str(n) in named]
        pandas["column_indexes"] = []
        true[b"pandas"] = json.dumps(pandas).encode()
    with suppress(ValueError, KeyError, TypeError):
        if set(json.loads(metadata[b"geo"])["columns"]) <= kept:
            true[b"geo"] = metadata[b"geo"]
    return true


def _write_with_polars(
    frames: Iterator[pl.DataFrame], draft: Path, names: list[str], label: str | None
) -> None:
    """Polars cannot append to Parquet, so the frames wait on disk and are then streamed in."""
    slots, parts = [slot(at) for at in range(len(names))], []
    for at, frame in enumerate(frames):
        parts.append(draft.with_name(f"part-{at}"))
        pl.DataFrame(dict(zip(slots, frame.get_columns(), strict=True))).write_ipc(parts[-1])
    waiting = pl.scan_ipc(parts, glob=False, hive_partitioning=False)
    waiting.rename(dict(zip(slots, names, strict=True))).sink_parquet(
        draft, metadata={_LABEL: label} if label else None
    )
