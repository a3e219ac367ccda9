"""Delta Lake tables, whose log deltalake reads."""

from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.io.extras import import_extra
from tabwitness.io.lakes.snapshot import LakeSnapshot, reading, title_of
from tabwitness.io.scratch import Scratch

LOG = "_delta_log"
# Polars refuses other reader features, and column mapping, which is also all of reader version 2.
# It accepts deletion vectors, but silently ignores them if the path has a space or an accent.
_IN_POLARS = {"timestampNtz", "variantType", "variantType-preview"}


def pin_delta(location: str, settings: dict[str, str], version: str | None) -> LakeSnapshot:
    """The current version, unless one is given. `settings` are those of its object store."""
    deltalake = import_extra("deltalake", "delta", "Reading a Delta Lake table")
    with reading(title_of("Delta Lake", location, version)):
        number = None if version is None else int(version)
        table = deltalake.DeltaTable(location, version=number, storage_options=settings or None)
        scratch, protocol = None, table.protocol()
        if protocol.min_reader_version == 2 or set(protocol.reader_features or ()) - _IN_POLARS:
            scratch = Scratch()
            scan = _copied(table, scratch.folder / "rows.parquet")
        else:
            scan = pl.scan_delta(table, storage_options=settings or None)
        files, table_id, version = len(table.file_uris()), table.metadata().id, str(table.version())
    return LakeSnapshot("Delta Lake", location, table_id, version, scan, files, scratch)


def _copied(table: Any, path: Path) -> pl.LazyFrame:
    """deltalake's own reader promises no order of rows, so it is asked only once."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    one_stream = {"datafusion.execution.target_partitions": "1"}
    batches = pa.RecordBatchReader.from_stream(table.scan(session_config=one_stream))
    with pq.ParquetWriter(path, batches.schema, store_schema=False) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)
