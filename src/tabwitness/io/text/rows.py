"""What is not data among rows of text: empty rows, the header again, spacing and null marks."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabwitness.io.source import Dialect, Line, SetAside
from tabwitness.io.text.header import Layout


def find_filler(
    frame: pl.DataFrame, lines: NDArray[np.intp], layout: Layout
) -> tuple[NDArray[np.bool_], SetAside]:
    """Which rows to keep, and the account of the rest. `lines` holds each row's line."""
    blank = rows_equal_to(frame, [""] * frame.width)
    headers = np.empty(0, np.intp)
    if layout.header and frame.width > 1:
        headers = rows_equal_to(frame, layout.labels)
    if len(layout.header_rows) > 1:
        for row in layout.header_rows:
            cells = (row.cells + [""] * frame.width)[: frame.width]
            headers = np.union1d(headers, rows_equal_to(frame, cells))
    keep = np.ones(frame.height, bool)
    keep[blank] = keep[headers] = False
    text = layout.header.text if layout.header else ""
    repeats = [Line(int(lines[at]), "repeats the header", text) for at in headers]
    return keep, SetAside.of(skipped=repeats, blank=len(blank))


def without_layout(
    frame: pl.DataFrame, quoted: pl.DataFrame | None, dialect: Dialect
) -> tuple[pl.DataFrame, dict[tuple[int, str], pl.Series]]:
    """The cells without the writer's spacing and null mark, and which ones that altered."""
    if not dialect.trimmed and not dialect.null:
        return frame, {}
    columns, altered = frame.get_columns(), {}
    for at, cells in enumerate(columns):
        if dialect.trimmed:
            bare = cells.str.strip_chars(" ")
            bare = bare if quoted is None else cells.zip_with(quoted.to_series(at), bare)
            altered[at, "trimmed of the spaces around them"] = bare.ne_missing(cells)
            cells = bare
        if dialect.null:
            altered[at, f"{dialect.null} and are now missing"] = cells.eq_missing(dialect.null)
            cells = cells.replace(dialect.null, None)
        columns[at] = cells
    return pl.DataFrame(columns), {key: cells for key, cells in altered.items() if cells.any()}


def rows_equal_to(frame: pl.DataFrame, cells: list[str]) -> NDArray[np.intp]:
    """Narrows column by column, so it usually reads only the first."""
    rows = np.arange(frame.height)
    for column, cell in zip(frame.iter_columns(), cells, strict=True):
        if not len(rows):
            break
        left = column if len(rows) == frame.height else column.gather(rows)
        if cell.strip():
            rows = rows[(left == cell).fill_null(False).to_numpy()]
            continue
        # What starts with a visible ASCII character is not blank, and needs no pattern.
        doubtful = (left < "!") | (left > "\x7f")
        blank = left.is_null().to_numpy(writable=True)
        if doubtful.any():
            places = doubtful.arg_true()
            blank[places.to_numpy()] = ~left.gather(places).str.contains(r"\S").to_numpy()
        rows = rows[blank]
    return rows
