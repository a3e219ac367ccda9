"""The one way to write a table. Its format follows the file's extension."""

import gzip
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import polars as pl

from tabwitness.errors import InputError
from tabwitness.io.json_writing import json_lines
from tabwitness.io.stored import is_stored
from tabwitness.io.xlsx.writer import write_workbook
from tabwitness.passports.files import require_file, require_folder_of
from tabwitness.phrasing import listing, quoted

if TYPE_CHECKING:
    from tabwitness.io.arrow import ArrowSchema

SEPARATORS = {".csv": ",", ".tsv": "\t", ".csv.gz": ",", ".tsv.gz": "\t"}
PART_NAME = re.compile(r"part-\d+\.parquet")
EXTENSIONS = (*SEPARATORS, ".parquet", ".xlsx", ".jsonl")


def extension_of(path: Path) -> str:
    """Raises InputError if no table can be written there, so a command can ask before it works."""
    extension = next(
        (extension for extension in EXTENSIONS if path.name.lower().endswith(extension)), None
    )
    if extension is None:
        raise InputError(
            f"The name {quoted(path.name)} does not say which format to write. "
            f"Use one of the extensions {listing(EXTENSIONS, 10)}."
        )
    require_folder_of(path)
    return extension


def part_name(at: int) -> str:
    """Of a file in a table that is written as a folder."""
    return f"part-{at:05}.parquet"


def write_table(
    frames: Iterable[pl.DataFrame] | pl.DataFrame,
    path: Path,
    label: str | None = None,
    types: "ArrowSchema | None" = None,
) -> int:
    """Write one or more frames with the same columns and types, and return the number of rows.

    One frame is held at a time. A failure leaves the old file as it was. Parquet keeps the
    `label` in its metadata, and the Arrow `types` that the columns came with.
    """
    extension, target = extension_of(path), path.resolve()
    require_file(path)
    rest = iter([frames] if isinstance(frames, pl.DataFrame) else frames)
    first = next(rest, None)
    if first is None or not first.width:
        raise InputError(f"There is nothing to write to {path.name}: the table has no columns.")
    _require_storable(first.schema, extension)
    rows = 0

    def batches() -> Iterator[pl.DataFrame]:
        nonlocal rows
        for frame in chain([first], rest):
            if frame.schema != first.schema:
                raise ValueError("Every frame must have the first one's columns and types.")
            rows += frame.height
            yield frame

    try:
        with TemporaryDirectory(prefix=".tabwitness-", dir=target.parent) as folder:
            draft = Path(folder) / "draft"
            if extension in SEPARATORS:
                _write_delimited(batches(), draft, extension)
            elif extension == ".parquet":
                from tabwitness.io.parquet_writing import write_parquet

                write_parquet(batches(), draft, label, types)
            elif extension == ".xlsx":
                write_workbook(batches(), draft, first.columns)
            else:
                with draft.open("wb") as file:
                    for frame in batches():
                        file.write(json_lines(frame).encode())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Choose another location."
        ) from None
    return rows


def _require_storable(schema: pl.Schema, extension: str) -> None:
    for name, dtype in schema.items():
        if extension != ".parquet" and (lacking := _lacking(dtype, extension)):
            raise InputError(
                f"{quoted(name)} holds {lacking.base_type()} values, which a {extension} file "
                "cannot. Write .parquet instead."
            )


def _lacking(dtype: Any, extension: str, inside: bool = False) -> Any:
    """The type in `dtype`, if any, that the format has no way to write."""
    if is_stored(dtype) or (dtype == pl.Duration and extension == ".xlsx"):
        return None
    if extension == ".jsonl" and isinstance(dtype, pl.Struct | pl.List | pl.Array):
        inner = dtype.to_schema().values() if isinstance(dtype, pl.Struct) else [dtype.inner]
        return next(filter(None, (_lacking(member, extension, True) for member in inner)), None)
    if dtype.is_nested() or dtype in (pl.Binary, pl.Duration) or (inside and dtype == pl.Decimal):
        return dtype
    return None


def _write_delimited(frames: Iterator[pl.DataFrame], draft: Path, extension: str) -> None:
    with draft.open("wb") as raw:
        # With no name and no time in its header, the same table gives the same bytes.
        packed = extension.endswith(".gz")
        with gzip.GzipFile("", "wb", 6, raw, mtime=0) if packed else nullcontext(raw) as file:
            for at, frame in enumerate(frames):
                frame.write_csv(
                    text := BytesIO(),
                    include_header=not at,
                    separator=SEPARATORS[extension],
                    # A missing value in a lone column would be a blank line, which readers skip.
                    null_value='""' if frame.width == 1 else "",
                )
                file.write(text.getbuffer())
