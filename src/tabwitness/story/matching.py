"""Are these predictions for the rows of that table? The rows may be in any order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.dataset.columns import read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.scan.hashing import fold
from tabwitness.stats.arrays import Ints

# A fraction that went through single precision keeps this many digits.
_DIGITS = 6
# Enough to tell two tables apart, without reading every column of a wide one.
_MOST_COLUMNS = 12
# A truth such as "charged off or not" is made from a target with few classes. With many, nearly
# every column would be a function of it.
_ROWS_PER_CLASS = 5
_REMEDY = "Pass the table that the model predicted to --made-from."
_Cells = dict[str, pl.Series]


@dataclass(frozen=True, eq=False)
class Match:
    truth: str  # the part's column that the truth is, or was made from
    recoded: bool
    columns: tuple[str, ...]  # the others that agree, row for row
    certain: bool  # if not, another table with the same totals would match too
    places: Ints | None  # of each prediction's row in the part, if that can be told


def match_rows(predictions: Dataset, part: Dataset, truth: str, scores: Sequence[str]) -> Match:
    """Raises InputError unless the count, the truth and every shared id agree."""
    if predictions.rows != part.rows:
        raise InputError(
            f"{predictions.name} has {counted(predictions.rows, 'row')} and {part.name} has "
            f"{part.rows:,}, so they are not the same rows. {_REMEDY} To leave a row out of the "
            "score, keep it and leave its true value empty."
        )
    target = truth if truth in part.by_name else part.passport.target
    if target is None or target not in part.by_name:
        raise InputError(
            f"{part.name} has no column {quoted(truth)} and no declared target, so the true "
            "values cannot be compared. Give the --truth column the name that it has there."
        )
    roles = {truth, target, *scores}
    shared = [name for name in part.by_name if name in predictions.by_name and name not in roles]
    named = {*part.id_columns, *part.passport.key, part.passport.entity, part.passport.group}
    ids = [name for name in shared if name in named]
    others = sorted(
        set(shared) - named, key=lambda name: (-part.by_name[name].distinct.count, name)
    )
    others = others[:_MOST_COLUMNS]
    ours, theirs = _read(predictions, [truth, *ids, *others]), _read(part, [target, *ids, *others])
    ours[target] = ours[truth]

    def unmatched(names: Sequence[str]) -> int:
        return _unmatched(*(pl.DataFrame([side[n] for n in names]) for side in (ours, theirs)))

    for side in (ours, theirs):  # by position, since Polars reads some names as patterns
        side.update({name: side[name].alias(str(at)) for at, name in enumerate(side)})
    differs = f"{predictions.name} does not contain the rows of {part.name}"
    if ids and (count := unmatched(ids)):
        raise InputError(f"{differs}: {listing(ids)} differs in {counted(count, 'row')}. {_REMEDY}")
    # The model's inputs may have been scaled or filled, so only most of them must agree.
    same = [name for name in others if not unmatched([name])]
    if not ids and 2 * len(same) < len(others):
        changed = listing(name for name in others if name not in same)
        raise InputError(
            f"{differs}: the values of {changed} differ. {_REMEDY} If you transformed those "
            "columns, leave them out of the predictions, or keep an ID column."
        )
    keys = ids or same
    if keys and (count := unmatched(keys)):
        raise InputError(f"{differs}: {counted(count, 'row')} cannot be found there. {_REMEDY}")
    distinct = pl.DataFrame([theirs[name] for name in keys]).n_unique() if keys else 0
    places = _order(theirs, keys, part.rows)[np.argsort(_order(ours, keys, part.rows))]
    paired, count = theirs[target].gather(places), unmatched([*keys, target])
    if not count or _is_recoding(paired, ours[target]):
        aligned = bool(count) or paired.equals(ours[target])
        in_order = aligned and _is_mixed(ours[target])
        certain = in_order or _ROWS_PER_CLASS * distinct > part.rows
        found = places if in_order or distinct == part.rows else None
        return Match(target, bool(count), tuple(keys), certain, found)
    raise InputError(
        f"{differs}: its {quoted(truth)} differs from {quoted(target)} there in "
        f"{counted(count, 'row')}, and is not a recoding of it. {_REMEDY} If the rows were "
        "shuffled, keep an ID column, and keep each true value with its row."
    )


def _read(dataset: Dataset, names: Sequence[str]) -> _Cells:
    return {name: _comparable(cells) for name, cells in read_columns(dataset, names, names).items()}


def _comparable(cells: pl.Series) -> pl.Series:
    """As text that is the same for 1, 1.0 and true, and in any letter case."""
    if cells.dtype.is_nested():
        return cells.hash().cast(pl.String)
    if cells.dtype == pl.Boolean:
        cells = cells.cast(pl.Int8)
    elif cells.dtype in (pl.Date, pl.Datetime):
        cells = cells.dt.epoch("ms")
    elif cells.dtype.is_temporal():
        cells = cells.to_physical()
    elif cells.dtype.is_float() or cells.dtype.is_decimal():
        cells = cells.cast(pl.Float64).fill_nan(None)
        cells = cells.zip_with(cells == cells.round(), cells.round_sig_figs(_DIGITS))
        return cells.cast(pl.String).str.strip_suffix(".0")
    return fold(cells.cast(pl.String))


def _unmatched(ours: pl.DataFrame, theirs: pl.DataFrame) -> int:
    """How many of our rows are left over when each is paired with an equal one of theirs."""
    theirs = theirs.rename(dict(zip(theirs.columns, ours.columns, strict=True)))
    signed = pl.concat([ours.with_columns(side=1), theirs.with_columns(side=-1)])
    return int(signed.group_by(ours.columns).sum()["side"].clip(0).sum())


def _is_mixed(truth: pl.Series) -> bool:
    """Any two tables that are sorted by their truth have it in the same order."""
    return len(truth.rle()) > 2 * truth.n_unique() or truth.n_unique() > len(truth) / 2


def _order(cells: _Cells, keys: Sequence[str], rows: int) -> Ints:
    """The rows sorted by their keys. Those with equal keys stay in the table's order."""
    if not keys:
        return np.arange(rows)
    frame = pl.DataFrame([cells[name] for name in keys])
    ordered = frame.with_row_index().sort(frame.columns, maintain_order=True)
    return ordered["index"].to_numpy().astype(np.int64)


def _is_recoding(target: pl.Series, truth: pl.Series) -> bool:
    """Whether each class of the target always has one truth. An empty truth is left out."""
    pairs = pl.DataFrame({"target": target, "truth": truth}).drop_nulls("truth")
    classes = pairs["target"].n_unique()
    return _ROWS_PER_CLASS * classes <= len(pairs) and pairs.n_unique() == classes
