"""How the file was read."""

from tabwitness.dataset.dataset import Dataset
from tabwitness.io.packing import PACKINGS
from tabwitness.phrasing import counted, listing, quoted, shortened
from tabwitness.report.blocks import Block, Facts, Paragraph, Table

_FORMATS = {
    "csv": "Delimited text", "xlsx": "Excel workbook", "parquet": "Parquet",
    "jsonl": "JSON Lines", "frame": "A table in memory",
    "json": "JSON array", "xls": "Excel 97-2003 workbook", "ods": "OpenDocument spreadsheet",
    "arrow": "Arrow IPC (Feather)", "dta": "Stata", "sav": "SPSS", "por": "SPSS portable",
    "database": "A table in a database", "sas7bdat": "SAS", "xpt": "SAS transport",
}  # fmt: skip
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces"}
_LAYOUT_WORDS = {
    "%Y": "YYYY", "%y": "YY", "%m": "MM", "%d": "DD", "%B": "Month", "%H": "hh", "%I": "hh",
    "%M": "mm", "%S": "ss", "%.f": "", "%p": "AM", "%#z": "±zone",
}  # fmt: skip
_SHOWN_COLUMNS = 40
_SHOWN_LINES = 10


def describe_reading(dataset: Dataset) -> list[Block]:
    aside, columns = dataset.survey.aside, dataset.columns[:_SHOWN_COLUMNS]
    facts = [("Format", _format(dataset)), *_files(dataset), *_spellings(dataset)]
    meanings = dataset.source.meanings
    if told := [
        f"{column.name} ({shortened(meanings[column.screened.index])})"
        for column in columns
        if column.screened.index in meanings
    ]:
        facts.append(("Descriptions", listing(told, 8)))
    left_out = [
        counted(count, noun)
        for count, noun in (
            (aside.blank, "empty row"),
            (len(dataset.source.names) - len(dataset.columns), "unnamed empty column"),
            (aside.skipped, "title, comment or footnote line"),
            (aside.malformed, "malformed row"),
        )
        if count
    ]
    facts.append(("Left out", listing(left_out) or "Nothing"))
    sampled = len(dataset.survey.sample.rows)
    checked = f"All {counted(dataset.rows, 'row')}"
    if sampled < dataset.rows:
        checked += f", for the problems that a random sample of {sampled:,} pointed to"
    facts.append(("Counted", checked))
    if dataset.sha256:
        facts.append(("SHA-256", dataset.sha256))
    rows = [
        (str(row + 1), *(shortened(cells[column.screened.index] or "") for column in columns))
        for row, cells in sorted(dataset.survey.first_rows.items())
    ]
    some = f" (first {len(columns)} columns)" if len(columns) < len(dataset.columns) else ""
    blocks: list[Block] = [
        Facts(facts),
        Paragraph(
            f"The first rows, as they are in the source{some}. Rows are counted from 1, without "
            "the header.",
            quiet=True,
        ),
        Table(("Row", *(shortened(column.name) for column in columns)), rows, verbatim=True),
    ]
    if aside.skipped_lines:
        lines = [
            (line.place, line.reason, line.text) for line in aside.skipped_lines[:_SHOWN_LINES]
        ]
        blocks.append(Table(("Line", "Left out because", "Text"), lines, verbatim=True))
    return blocks


def _files(dataset: Dataset) -> list[tuple[str, str]]:
    if (parts := dataset.source.parts) is None:
        return []
    read = [part.name for part in parts.read]
    keys = sorted({at for part in parts.read for at in part.from_folders})
    facts = {
        "Files": f"{len(read):,}, in this order: {listing(read, 6)}",
        "Columns from folder names": listing(dataset.source.names[at] for at in keys),
        "Files with no rows": listing(parts.empty),
        "Files not read": listing(parts.passed_over),
    }
    return [(name, text) for name, text in facts.items() if text]


def _format(dataset: Dataset) -> str:
    dialect = dataset.source.dialect
    parts = [_FORMATS[dialect.format]]
    if dialect.snapshot:
        parts.append(f"from {dialect.snapshot}")
    if dialect.separator:
        parts.append(
            f"separated by {_SEPARATORS.get(dialect.separator, quoted(dialect.separator))}"
        )
    if dialect.sheet is not None:
        sheet, others = f"sheet {quoted(dialect.sheet)}", listing(map(quoted, dialect.other_sheets))
        parts.append(f"{sheet} (not {others})" if others else sheet)
    if dialect.encoding:
        parts.append(f"in {dialect.encoding}")
    if dialect.compression:
        parts.append(f"compressed with {PACKINGS[dialect.compression]}")
    if dialect.member:
        parts.append(f"as {quoted(dialect.member)}")
    if dialect.has_header_line:
        parts.append(f"header on line {dialect.header_line}" if dialect.header else "no header")
    if dialect.ragged:
        parts.append("short rows padded with missing values")
    return ", ".join(parts)


def _spellings(dataset: Dataset) -> list[tuple[str, str]]:
    commas, dates = [], []
    for column in dataset.columns:
        format, numbers = column.screened.format, column.screened.survey.tally.numbers
        if format.decimal == "," and not numbers.is_plain(","):
            commas.append(column.name)
        if layout := format.layout:
            for code, word in _LAYOUT_WORDS.items():
                layout = layout.replace(code, word)
            dates.append(f"{column.name} as {layout}")
    facts = [("Numbers", f"Decimal commas in {listing(commas)}")] if commas else []
    return [*facts, ("Dates", listing(dates))] if dates else facts
