"""Where a table or a page may be written: never over an input, nor over what is not ours."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.writing import PART_NAME, extension_of
from tabwitness.options import PathLike
from tabwitness.passports.files import (
    beside,
    load_passport,
    require_file,
    require_folder_of,
    sha256_of,
    write_text,
)
from tabwitness.passports.parts import is_many, would_hold
from tabwitness.results.base import Result


def require_destination(
    out: PathLike, inputs: Sequence[TableSource], in_parts: bool = False
) -> Path:
    """Raises InputError if `save_table` would refuse this name. Ask before any long work.

    On Spark a table is written `in_parts`, as a folder.
    """
    path = Path(out).expanduser()
    if extension_of(path) != ".parquet" and in_parts:
        raise InputError(
            f"On Spark a table is written as a folder of Parquet parts, so {path.name} must end "
            "with .parquet."
        )
    for kept in (path for source in inputs for path in _ancestors(source)):
        _require_apart(kept, path, beside(path))
        if in_parts and kept.resolve().is_relative_to(path.resolve()):
            raise InputError(
                f"{path} holds an input, and inputs are never overwritten. Choose another folder."
            )
    # Spark cannot tell which files a cached or derived DataFrame came from.
    if path.exists() and any(source.spark and not source.file for source in inputs):
        raise InputError(
            f"{path} exists and may be the source of the DataFrame, so it was not overwritten. "
            "Remove it, or choose another path."
        )
    if in_parts and path.is_dir():
        _require_ours(path, inputs[0])
    else:
        require_file(path)
    return path


def optional_destination(
    out: PathLike | None, inputs: Sequence[TableSource], in_parts: bool = False
) -> Path | None:
    """None for a table that is to stay in memory. The first input holds its rows."""
    if out is None and inputs[0].spark:
        raise InputError("Rows on Spark are not returned in memory. Save them with --out.")
    return None if out is None else require_destination(out, inputs, in_parts)


def _require_ours(folder: Path, source: TableSource) -> None:
    names = [path.name for path in folder.iterdir()]
    steps = load_passport(beside(folder)).table.lineage if beside(folder).exists() else None
    if names and not (
        steps
        and all(map(PART_NAME.fullmatch, names))
        and steps[-1].output.hash == f"sha256:{sha256_of(folder, source.each)}"
    ):
        raise InputError(
            f"{folder} holds files that tabwitness did not write, so it was not overwritten. Move "
            "it, or choose another folder."
        )


def require_outside(output: Path, table: Path | None) -> None:
    """Refuses to write over a part of a folder or pattern, or to add one to it."""
    if table and is_many(table) and would_hold(table, output):
        raise InputError(
            f"{output} {'is' if output.exists() else 'would become'} a part of the input {table}, "
            "and inputs are never changed. Choose a path outside it."
        )


def _require_apart(kept: Path, path: Path, *beside_it: Path) -> None:
    require_outside(path, kept)
    for written in (path, *beside_it):
        if written.exists() and kept.exists() and written.samefile(kept):
            raise InputError(
                f"{written} is an input, and inputs are never overwritten. Choose another file."
            )


def require_own_page(html: PathLike | None, tables: list[Path], *inputs: TableSource) -> None:
    """Ask before a table is written, so that a bad name for the page leaves nothing behind."""
    if html is None:
        return
    page, places = Path(html).expanduser(), {path.resolve() for path in tables}
    if page.resolve() in places | {beside(path).resolve() for path in tables}:
        raise InputError("--out and --html must name different files.")
    _require_page(page, inputs)
    require_own_folder(page, tables)


def require_own_folder(path: Path, tables: list[Path]) -> None:
    """A report's folder must be writable, or be one that the job makes for its `tables`."""
    folder = path.resolve().parent
    if folder.is_dir() and not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written: its folder is read-only. Choose another path.")
    if not any(out.resolve().is_relative_to(folder) for out in tables):
        require_folder_of(path)


def _require_page(path: Path, inputs: Sequence[TableSource]) -> None:
    for kept in (file for source in inputs for file in source.files):
        _require_apart(kept, path)
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{path} exists and is not an HTML report, so it was not overwritten. Choose another "
            "file."
        )
    require_file(path)


def _ancestors(source: TableSource) -> Iterator[Path]:
    """The table's files, its passport, and every file that it was made from."""
    yield from source.files
    folder = source.passport_path.parent if source.passport_path else Path()
    for step in source.passport.table.lineage or []:
        yield from (folder / table.path for table in step.inputs if table.path)


def save_report(result: Result, path: PathLike, *inputs: TableSource) -> None:
    """`inputs` are all the tables that the page tells of."""
    output = Path(path).expanduser()
    _require_page(output, inputs)
    write_text(output, result.to_html(), [file for source in inputs for file in source.files])
