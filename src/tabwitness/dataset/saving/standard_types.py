"""Keeps Data Package readers, such as Frictionless, from getting other values than we read.

The standard cannot say everything: the century of a two-digit year, day-first dates in several
layouts, or negatives in brackets. Such a column gets the standard's type `any`, so that other
readers hand over its cells as they stand.
"""

from itertools import islice

import polars as pl

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.io.types.cells import convert_cells
from tabwitness.passports.model import Field, Passport, texts_of
from tabwitness.scan.column_count import without_codes

# Those that strptime gives for %y.
_TWO_DIGIT_YEARS = (1969, 2068)
_ISO_START = r"^\s*(\d{4}-\d\d-\d\d|\d\d?:\d\d)"
# What `bareNumber: false` lets a reader strip.
_AROUND_A_NUMBER = r"^[^-\d]*|\D*$"


def with_standard_types(passport: Passport, dataset: Dataset) -> Passport:
    """`passport` must just have been recorded from `evidence`."""
    table = passport.table
    if table.path is None:  # other tools have no rows to read through it
        return passport
    fields = table.table_schema.fields
    misread = _misread(fields, dataset)
    if table.format == "parquet":  # Frictionless takes neither its arrays nor its bytes for JSON
        misread |= {field.name for field in fields if field.type in ("array", "object")}
    fields = [
        field.model_copy(update={"standard_type": _standard_type(field, misread)})
        for field in fields
    ]
    schema, dialect = table.table_schema.model_copy(update={"fields": fields}), table.dialect
    if dialect and dataset.survey.aside.blank:
        dialect = dialect | {"skipBlankRows": True}
    return passport.with_table(
        table.model_copy(update={"table_schema": schema, "dialect": dialect})
    )


def _standard_type(field: Field, misread: set[str]) -> str | None:
    if field.name in misread:
        return "any"
    # Frictionless takes no thousands separator in an integer.
    return "number" if field.type == "integer" and field.group_char else None


def _misread(fields: list[Field], dataset: Dataset) -> set[str]:
    """Every row is read where a reader could go wrong in silence. Elsewhere it would complain."""
    quiet = any(
        field.bare_number is False or field.format == "any" or "%y" in (field.format or "")
        for field in fields
    )
    misread, in_json = set(), dataset.source.dialect.format in ("jsonl", "json")
    if dataset.source.dialect.format == "csv":
        fields = [field for field in fields if _has_spellings(field, dataset.by_name[field.name])]
    for raw in islice(dataset.batches, None if quiet else 1) if fields else ():
        for field in fields:
            column = dataset.by_name[field.name]
            cells = raw.frame.to_series(column.screened.index)
            if not _reads_alike(field, cells, column) or (in_json and _is_nested(field, cells)):
                misread.add(field.name)
    return misread


def _has_spellings(field: Field, column: DatasetColumn) -> bool:
    """Whether its text could be read in two ways. Numbers that were written as plain cannot."""
    if field.type in ("integer", "number"):
        return not column.screened.survey.tally.native
    return field.format == "any" or "%y" in (field.format or "")


def _is_nested(field: Field, cells: pl.Series) -> bool:
    """Lists and objects that we look at as JSON text."""
    as_text = field.type == "string" and cells.dtype == pl.String
    return as_text and cells.str.contains(r"^[\[{]").any()


def _reads_alike(field: Field, cells: pl.Series, column: DatasetColumn) -> bool:
    def ours() -> pl.Series:
        typed = convert_cells(cells, column.screened.format).values
        return without_codes(typed, column.plan.missing)

    if cells.dtype != pl.String:
        return cells.dtype != pl.Duration
    if field.type in ("integer", "number"):
        texts = cells.str.strip_chars()
        if field.bare_number is False:
            texts = texts.str.replace_all(_AROUND_A_NUMBER, "")
        if field.group_char:
            texts = texts.str.replace_all(field.group_char, "", literal=True)
        if field.decimal_char:
            texts = texts.str.replace_all(field.decimal_char, ".", literal=True)
        theirs = texts.cast(pl.Float64, strict=False).fill_nan(None)
        differing = cells.filter(
            ~(theirs.eq_missing(ours().cast(pl.Float64)) | theirs.is_infinite())
        )
        return differing.str.strip_chars().is_in(texts_of(field.missing_values)).all()
    if field.format == "any":  # each reader guesses in its own way
        return cells.filter(ours().is_not_null()).str.contains(_ISO_START).all()
    if "%y" in (field.format or ""):
        return ours().dt.year().is_between(*_TWO_DIGIT_YEARS).all()
    return True
