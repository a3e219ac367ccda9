"""The shape that a column's values share, such as AB-1234 or 7:10 a.m."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import polars as pl

from tabwitness.checks.code_names import names_fixed_width
from tabwitness.checks.text_cells import texts_of, told_texts
from tabwitness.dataset.screening.view import Column, View
from tabwitness.io.types.dates import DATE_SHAPE

Kind = Literal["code", "date", "time", "phone", "postcode", "email", "abbreviation"]

_KINDS: dict[Kind, str] = {
    "date": DATE_SHAPE,
    "time": r"(?i)^[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?[ap]\.?m\.?)?$",
    "phone": r"^(?:\+?[0-9]{1,3}[-. ]?)?\(?[0-9]{3}(?:\) ?|[-./ ])[0-9]{3}[-. ][0-9]{4}$",
}
_EMAIL = r"[^@\s,;]+@[^@\s,;.]+(?:\.[^@\s,;.]+)+"
_ABBREVIATION = "[A-Z]{2,3}"
# Fewer cells, or fewer different values, show no rule.
_FEWEST_CELLS, _FEWEST_VALUES = 20, 8
# Longer values, or values of more parts, are sentences and addresses.
_LONGEST, _MOST_TOKENS = 40, 13
# Telephone numbers are longer than this.
_LONGEST_POSTCODE = 8
# A shape is sought in so many different values, which keeps a long column as fast as a short one.
_STUDIED_VALUES = 2_000
# A run of digits has a fixed width if this share has it (counting to 99,999 gives only 0.9), and it
# is this wide. Less will do in phones and postcodes.
_FIXED_WIDTH, _FIXED_IF_KNOWN = (0.95, 4), (0.7, 3)
# By kind, the share of cells that makes a shape the rule. We know that phones, dates and times
# should have one layout. Of any other code, only the column itself can say so.
_RULING_SHARE: dict[Kind, float] = {
    "phone": 0.25, "date": 0.25, "time": 0.5, "postcode": 0.5, "email": 0.8, "abbreviation": 0.8,
    "code": 0.8,
}  # fmt: skip


@dataclass(frozen=True)
class Shape:
    column: int
    kind: Kind
    parts: tuple[str, ...]  # a pattern for each run of digits or letters, and for each mark
    example: str
    share: float  # of the sampled cells, less missing-value codes

    @property
    def pattern(self) -> str:
        return "".join(self.parts)


def shapes_of(view: View) -> Iterator[Shape]:
    """The shape of each text column that has one, whether or not any cell breaks it."""
    codes = told_texts(view)
    for column in view.columns:
        is_coded = column.format.type == "integer" and names_fixed_width(column.name)
        if column.format.type == "string" or is_coded:
            counts = _counts(column, codes.get(column.index, frozenset()), view)
            if shape := _shape_of(column, counts):
                yield shape


def _counts(column: Column, codes: frozenset[str], view: View) -> Counter[str]:
    if column.format.type == "string" and (
        len(column.levels) < _FEWEST_VALUES
        or not texts_of(column).str.contains(f"[0-9@]|^{_ABBREVIATION}$").any()
    ):
        return Counter()
    cells = view.batch.columns[column.index].drop_nulls().cast(pl.String).str.strip_chars()
    if len(cells) > _STUDIED_VALUES and cells.n_unique() > _STUDIED_VALUES:
        cells = cells.gather_every(len(cells) // _STUDIED_VALUES)
    counts = dict(cells.alias("cell").value_counts().sort("cell").iter_rows())
    return Counter({cell: count for cell, count in counts.items() if cell not in codes})


def _shape_of(column: Column, counts: Counter[str]) -> Shape | None:
    if counts.total() < _FEWEST_CELLS or len(counts) < _FEWEST_VALUES:
        return None
    values, weights = pl.Series(list(counts)), pl.Series(list(counts.values()))
    candidates: list[tuple[Kind, tuple[str, ...]]] = [("email", (_EMAIL,))]
    candidates.append(("abbreviation", (_ABBREVIATION,)))
    numbered = values.str.contains("[0-9]") & (values.str.len_chars() <= _LONGEST)
    if 2 * weights.filter(numbered).sum() > counts.total():
        candidates += _commonest_shape(column, values.filter(numbered), weights.filter(numbered))
    for kind, parts in candidates:
        fits = values.str.contains(f"^{''.join(parts)}$")
        share = int(weights.filter(fits).sum()) / counts.total()
        if share >= _RULING_SHARE[kind] and fits.sum() >= _FEWEST_VALUES:
            example = max(values.filter(fits), key=lambda value: counts[value])
            return Shape(column.index, kind, parts, example, share)
    return None


def outline(text: pl.Series) -> pl.Series:
    """Each run of letters as a, of digits as 9, and of spaces as one."""
    text = text.str.replace_all(r"\p{L}+", "a").str.replace_all("[0-9]+", "9")
    return text.str.replace_all(r"\s+", " ")


def _commonest_shape(
    column: Column, values: pl.Series, weights: pl.Series
) -> Iterator[tuple[Kind, tuple[str, ...]]]:
    outlines, totals = outline(values), Counter[str]()
    for form, weight in zip(outlines, weights, strict=True):
        totals[form] += weight
    ((commonest, _),) = totals.most_common(1)
    if len(commonest) > _MOST_TOKENS:
        return
    fitting = values.filter(outlines == commonest)
    kinds = (
        kind for kind, form in _KINDS.items() if 2 * fitting.str.contains(form).sum() > len(fitting)
    )
    kind: Kind = next(kinds, "code")
    if kind == "code" and names_fixed_width(column.name):
        kind = "postcode" if len(fitting[0]) <= _LONGEST_POSTCODE else "phone"
    runs = [fitting.str.extract_all("[0-9]+").list.get(at) for at in range(commonest.count("9"))]
    parts = []
    for token in commonest:
        if token == "9":
            parts.append(_digits(runs.pop(0).str.len_bytes(), kind))
        else:
            parts.append({"a": r"\p{L}+", " ": r"\s+"}.get(token) or pl.escape_regex(token))
    # Plain numbers among other text are a matter of type.
    if kind != "code" or "".join(parts) not in ("[0-9]+", r"[0-9]+\.[0-9]+"):
        yield kind, tuple(parts)


def _digits(widths: pl.Series, kind: Kind) -> str:
    ((usual, count),) = Counter(widths).most_common(1)
    share, narrowest = _FIXED_IF_KNOWN if kind in ("phone", "postcode") else _FIXED_WIDTH
    return f"[0-9]{{{usual}}}" if count >= share * len(widths) and usual >= narrowest else "[0-9]+"
