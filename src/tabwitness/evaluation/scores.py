"""One model's score columns, read and checked."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from tabwitness.dataset.columns import is_labelled, read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import require_column
from tabwitness.errors import InputError
from tabwitness.models.classes import places_among
from tabwitness.models.predictions import Form, Scores
from tabwitness.phrasing import counted, listing, number, quoted
from tabwitness.scan.column_count import without_codes
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, without_huge

Cells = Mapping[str, pl.Series]
# Single precision leaves probabilities this far out, and two decimals move each by half a per cent.
_NOISE, _ROUNDING = 1e-6, 0.005


def require_scores(dataset: Dataset, scores: Sequence[str], option: str = "--score") -> None:
    if not scores:
        raise InputError(f"Pass the column of predictions to {option}.")
    if len(set(scores)) < len(scores):
        raise InputError(f"{option} names a column twice. Pass one column for each class.")
    for name in scores:
        require_column(name, dataset.names, option)


def read_cells(dataset: Dataset, names: Sequence[str], others: Sequence[str] = ()) -> Cells:
    """One pass over the table. `names` may hold labels, so nothing in them is treated as missing.

    Nor is a word among a few whole numbers, such as 4+, treated as missing.
    """
    worded = [name for name in (*names, *others) if is_labelled(dataset.by_name[name])]
    return read_columns(dataset, [*names, *others], [*names, *worded], as_text=worded)


def as_quantity(dataset: Dataset, name: str, cells: Cells, *, verbatim: bool = False) -> pl.Series:
    """A column of `read_cells` as numbers. Words become missing, as do codes unless `verbatim`."""
    column = dataset.by_name[name]
    if is_labelled(column):  # it was read as text
        return read_columns(dataset, [name], [name] * verbatim)[name]
    plain = plain_cells(cells[name])
    return plain if verbatim else without_codes(plain, column.plan.missing)


def plain_cells(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested():
        raise InputError("A column of lists or records cannot be used as --truth or --score.")
    return cells.set(~cells.is_finite().fill_null(True), None) if cells.dtype.is_float() else cells


def read_scores(
    dataset: Dataset,
    scores: Sequence[str],
    classes: Sequence[str],
    *,
    logits: bool = False,
    ranks: bool = False,
    cells: Cells | None = None,
) -> Scores:
    """One model's columns, checked. `classes` is empty for a quantity."""
    require_scores(dataset, scores)
    cells = cells or read_columns(dataset, scores, verbatim=scores)
    names, first = tuple(scores), cells[scores[0]]
    if logits and ranks:
        raise InputError("--logits and --ranks cannot be combined. Pass only one of them.")
    if classes and len(names) == 1 and not (logits or ranks) and _holds_labels(first, classes):
        places, unknown = places_among(plain_cells(first), classes)
        if unknown:
            numbered = first.dtype.is_numeric() and any(label.isdecimal() for label in classes)
            hint = " For regression, use evaluate with --task regression." if numbered else ""
            raise InputError(
                f"{quoted(names[0])} contains {quoted(unknown[0])}, which is not one of the true "
                f"classes ({listing(map(quoted, classes))}). Pass predicted classes, or a score "
                f"column for each class.{hint}"
            )
        return Scores(names, "labels", places[:, None])
    if len(names) != max(len(classes), 1) and (len(names), len(classes)) != (1, 2):
        raise InputError(
            f"Found {counted(len(classes), 'class', 'classes')} but "
            f"{counted(len(names), 'score column')}. Pass --score once for each class, in sorted "
            "order."
        )
    if not classes:
        said = as_quantity(dataset, names[0], cells, verbatim=True)
        values = without_huge(numbers_in(said, names[0], "Pass the column of predictions."))
        return Scores(names, "quantities", values[:, None])
    values = np.column_stack(
        [numbers_in(cells[name], name, "Pass the column of scores.") for name in names]
    )
    form: Form = "logits" if logits else "ranks" if ranks else "probabilities"
    if form == "probabilities":
        signs = [dataset.by_name[name].screened.survey.tally.numbers.symbols for name in names]
        values = _as_probabilities(values / [100 if "%" in sign else 1 for sign in signs], names)
    return Scores(names, form, np.clip(values, -1e300, 1e300))


def _holds_labels(cells: pl.Series, classes: Sequence[str]) -> bool:
    if not cells.count():
        return False
    if not cells.dtype.is_numeric():
        return cells.dtype != pl.Boolean or not places_among(cells, classes)[1]
    if len(classes) > 2:
        return True
    if tuple(classes) == ("0", "1"):
        return False  # read as probabilities, the same two values mean the same
    return cells.n_unique() <= 3 and not places_among(plain_cells(cells), classes)[1]


def numbers_in(cells: pl.Series, name: str, remedy: str) -> Floats:
    if not cells.count():
        raise InputError(f"{quoted(name)} is empty. {remedy}")
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        example = quoted(str(cells.drop_nulls()[0]))
        raise InputError(f"{quoted(name)} contains {example}, which is not a number. {remedy}")
    return as_floats(cells)


def _as_probabilities(values: Floats, names: Sequence[str]) -> Floats:
    outside = (values < -_NOISE) | (values > 1 + _NOISE)
    if outside.any():
        row, at = np.argwhere(outside)[0]
        raise InputError(
            f"{quoted(names[at])} is {number(values[row, at], 6)} in row {row + 1:,}, which is "
            "not a probability. If the scores are logits, pass --logits. If they are percentages, "
            "divide them by 100."
        )
    values = np.clip(values, 0, 1)
    if len(names) == 1:
        return values
    sums = values.sum(axis=1, keepdims=True)
    wrong = np.abs(sums[:, 0] - 1) > min(0.1, _NOISE + _ROUNDING * len(names))
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"The scores sum to {number(sums[row, 0])} in row {row + 1:,}, but probabilities must "
            "sum to 1. Pass a column for every class, or --logits if they are logits."
        )
    return np.asarray(np.where(np.abs(sums - 1) > _NOISE, values / sums, values))
