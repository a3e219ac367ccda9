"""The cells of a table of ratings, as they were written.

Typed rows would not do: the id A7 among numbers is a stray, and the label -1 may look like a code.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.columns import read_batches
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.findings import Finding
from tabwitness.io.stored import is_stored, text_of
from tabwitness.io.types.placeholders import CERTAIN_WORDS, NULL_WORDS
from tabwitness.levels import Level
from tabwitness.models.labels import plain_number
from tabwitness.phrasing import listing, quoted


@dataclass(frozen=True)
class RatingCells:
    frame: pl.DataFrame  # item, rater and label as text, null for missing values
    heads: tuple[str, str]  # of the consensus table's first two columns
    item_type: pl.DataType | None  # None where the source has only text
    label_type: pl.DataType | None
    notices: tuple[Finding, ...]


def read_rating_cells(
    dataset: Dataset, item: str | None, raters: Sequence[str], label: str | None
) -> RatingCells:
    """Without `label`, each of `raters` is a column of labels. Without `item`, rows are items."""
    labelled = [dataset.by_name[name] for name in ([label] if label else raters)]
    ids = [dataset.by_name[name] for name in (item, label and raters[0]) if name]
    missing = {column.name: _declared(column, dataset) for column in (*ids, *labelled)}
    for column in ids:
        missing[column.name] |= {word for word in _proven(column) if word.lower() in CERTAIN_WORDS}
    # A word that is missing for one rater is missing for all, however few labels another used.
    words = set().union(*map(_proven, labelled))
    coded: Counter[str] = Counter()
    parts, types, start = [], {}, 1
    for batch in read_batches(dataset, missing):
        cells = {}
        for column in (*ids, *labelled):
            raw, is_id = batch[column.name].raw, any(column is c for c in ids)
            raw = text_of(raw) if is_stored(raw.dtype) else raw
            types[column.name] = raw.dtype
            text = _text(raw, column, is_id)
            is_missing = _is_among(text, missing[column.name] | (set() if is_id else words))
            coded.update(dict(text.filter(is_missing).str.strip_chars().value_counts().iter_rows()))
            cells[column.name] = text.set(is_missing, None)
        rows = pl.int_range(start, start := start + len(text), eager=True)
        items = cells[item] if item else rows.cast(pl.String)
        for column in labelled:
            rater = cells[raters[0]] if label else pl.repeat(column.name, len(items), eager=True)
            part = pl.DataFrame({"item": items, "rater": rater, "label": cells[column.name]})
            # A wide table may be mostly empty. The first rater's nulls stay, to keep every item.
            parts.append(part if column is labelled[0] else part.drop_nulls("label"))
    text_only = not dataset.source.dialect.is_typed
    label_types = {types[column.name] for column in labelled}
    return RatingCells(
        pl.concat(parts),
        (item or "row", label or "label"),
        None if text_only or not item else types[item],
        None if text_only or len(label_types) > 1 else label_types.pop(),
        tuple(_notices(dataset, coded)),
    )


def _text(raw: pl.Series, column: DatasetColumn, is_id: bool) -> pl.Series:
    if raw.dtype.is_nested() or raw.dtype in (pl.Object, pl.Binary, pl.Duration):
        raw = pl.Series([None if cell is None else str(cell) for cell in raw.to_list()])
    text = (raw.fill_nan(None) if raw.dtype.is_float() else raw).cast(pl.String).alias("cell")
    stripped = text.str.strip_chars()
    if not is_id and column.screened.is_numeric and column.screened.format.decimal == ",":
        text = stripped.str.replace(r"^([+-]?\d+),(\d+)$", "${1}.${2}")
    # A label keeps its spaces, so that the result can say which spellings it merged.
    return (stripped if is_id else text).set((stripped == "").fill_null(False), None)


def _is_among(text: pl.Series, codes: set[str]) -> pl.Series:
    """-9 also matches -9.0."""
    spellings = text.drop_nulls().unique().to_list() if codes else []
    found = [spelling for spelling in spellings if plain_number(spelling.strip()) in codes]
    return text.is_in(found).fill_null(False)


def _declared(column: DatasetColumn, dataset: Dataset) -> set[str]:
    codes = (*column.screened.declared.declared_missing, *dataset.passport.table_missing)
    return {plain_number(code.strip()) for code in codes}


def _proven(column: DatasetColumn) -> set[str]:
    """Words and marks that are surely missing values. Placeholders are never numbers."""
    words = set(column.screened.survey.tally.placeholders)
    proven = {text for watch in column.plan.missing for text in watch.texts}
    if column.type != "string":
        proven |= {word for word in words if word.lower() in NULL_WORDS}
    declared = set(column.screened.declared.declared_missing)
    return (words & proven) - declared


def _notices(dataset: Dataset, coded: Counter[str]) -> Iterator[Finding]:
    yield from reading_notices(dataset)
    if coded:
        ranked = sorted(coded, key=lambda word: (-coded[word], word))
        words = listing(f"{quoted(word)} ({coded[word]:,})" for word in ranked)
        yield Finding("missing-code", Level.NOTE, f"Read as missing values: {words}.")
