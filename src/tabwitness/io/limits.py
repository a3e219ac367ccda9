"""Sizes past which a file is refused at once, and not read until memory runs out."""

from tabwitness.errors import InputError

# Gene expression matrices, the widest tables in common use, have about 60,000 columns.
MAX_COLUMNS = 100_000
# Room for that many columns at 160 characters a cell.
MAX_LINE_CHARS = 16_000_000
# A sheet is held in memory whole. A full-height sheet of 30 columns unpacks to about half this.
MAX_WORKBOOK_BYTES = 2_000_000_000
MAX_SHEET_CELLS = 100_000_000
# Real tables pack to a fifth or a hundredth, and gzip cannot pass 1,032 to 1 on any input. A file
# that unpacks to more than this many times its size is refused, once it is past the second limit.
MAX_PACKING_RATIO = 2000
UNQUESTIONED_BYTES = 200_000_000


def require_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Check the separator, or transpose the table."
        )
