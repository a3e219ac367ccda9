"""Counts the rows that break a relation, and picks the cell that is likeliest to be wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwitness.checks.inconsistent_columns.operands import Operand
from tabwitness.checks.inconsistent_columns.relations import DatePart, Order, Relation, Sum
from tabwitness.io.merging import merged
from tabwitness.scan.typed import TypedBatch, finite
from tabwitness.scan.wrong_cells import Located, Locator, WrongCells
from tabwitness.stats.arrays import Floats, Ints, Mask

# Points for the view that a cell is the wrong one. Each is roughly a factor of three in the odds.
_IS_RESULT = 0.5  # it is the total, the product or the later date
_UNUSUAL = 2  # it is outside its column's usual values
_IMPOSSIBLE = -3  # the value that would put it right is outside them
_SLIP = 2  # it is that value with a wrong sign or decimal point, or a zero in its place
_ON_GRID = 1.25  # that value comes out as round as the column is, which chance seldom does
_SHARED = 3  # for each other equation that it breaks, and against for each that it keeps
# A value is suggested if its cell leads the next by this much.
_CLEAR_LEAD = 1.5
# In a column with no more values than this, any other value is unusual.
_FEW_VALUES = 30
# Elsewhere the usual values are all but the rarest at each end, and this share of their range more.
_RAREST, _MARGIN = 0.001, 0.15
_KEPT_ROWS = 200


@dataclass(frozen=True)
class Usual:
    """An operand's values in the rows that keep the relation."""

    low: float
    high: float
    values: tuple[float, ...]  # where there are few

    @classmethod
    def of(cls, values: Floats) -> "Usual":
        distinct = np.unique(finite(values))
        if not len(distinct):
            return cls(-np.inf, np.inf, ())
        low, high = np.quantile(finite(values), [_RAREST, 1 - _RAREST]).tolist()
        margin = (high - low) * _MARGIN
        few = len(distinct) <= min(_FEW_VALUES, len(values) / 10)
        lowest = max(low - margin, low / 2) if low >= 0 else low - margin
        return cls(lowest, high + margin, tuple(distinct.tolist()) if few else ())

    def has(self, values: Floats) -> Mask:
        if self.values:
            return np.isin(values, self.values)
        return (values >= self.low) & (values <= self.high)


class BrokenRow(NamedTuple):
    row: int  # counted from 1
    error: float
    values: tuple[float, ...]


@dataclass(frozen=True)
class Breaks:
    located: Located
    tested: int
    first: tuple[BrokenRow, ...]
    over: int  # rows with a positive error
    # The first two are an order's margins. The last is what the result gains if it is recomputed.
    margins: float
    broken_margins: float
    gain: float

    def merge(self, other: "Breaks") -> "Breaks":
        return merged(self, other, first=tuple(sorted(self.first + other.first)[:_KEPT_ROWS]))


@dataclass(frozen=True)
class BrokenRelation(Locator):
    relation: Relation
    usual: tuple[Usual, ...] = field(compare=False)
    # The relations that share a column with it. An earlier one keeps the rows that break both.
    earlier: tuple[Relation, ...] = ()
    later: tuple[Relation, ...] = ()
    suggests: bool = True

    def locate(self, batch: TypedBatch) -> Iterator[WrongCells]:
        values = [operand.read(batch) for operand in self.relation.operands]
        with np.errstate(all="ignore"):
            rows = self._own_rows(batch, self.relation.errors(values))
            return iter(self._blamed(batch, rows, [column[rows] for column in values]))

    def summarize(self, batch: TypedBatch) -> Breaks:
        relation = self.relation
        values = [operand.read(batch) for operand in relation.operands]
        errors = relation.errors(values)
        rows, tested = self._own_rows(batch, errors), np.isfinite(errors)
        broken = [column[rows] for column in values]
        margins = relation.margins(values) if isinstance(relation, Order) else errors
        first = (
            BrokenRow(batch.offset + row + 1, errors[row], tuple(column[row] for column in values))
            for row in rows[:_KEPT_ROWS].tolist()
        )
        return Breaks(
            Located.of(self._blamed(batch, rows, broken), batch),
            int(np.count_nonzero(tested)),
            tuple(first),
            int(np.sum(errors[rows] > 0)),
            float(margins.sum(where=tested)),
            float(margins[rows].sum()),
            float(np.nansum(relation.implied(broken, 0) - broken[0])),
        )

    def _own_rows(self, batch: TypedBatch, errors: Floats) -> Ints:
        rows = np.flatnonzero(np.abs(errors) > 0)
        rows = rows[np.isfinite(errors[rows])]
        for other in self.earlier:
            if len(rows):
                rows = rows[~(np.abs(_errors(other, batch, rows)) > 0)]
        return rows

    def _blamed(self, batch: TypedBatch, rows: Ints, values: list[Floats]) -> list[WrongCells]:
        if not len(rows):
            return []
        relation = self.relation
        implied = [
            _rounded(relation.implied(values, at), operand)
            for at, operand in enumerate(relation.operands)
        ]
        points = np.array([self._points(values, at, new) for at, new in enumerate(implied)])
        for other in (*self.earlier, *self.later):
            errors = _errors(other, batch, rows)
            # To keep an order says little for a cell.
            kept = 0 if isinstance(other, Order) else -_SHARED
            shared = [operand in other.operands for operand in relation.operands]
            points[shared] += np.select([np.abs(errors) > 0, errors == 0], [_SHARED, kept], 0)
        runner_up, best = np.sort(points, axis=0)[-2:]
        clear = (best - runner_up >= _CLEAR_LEAD) & (best > 0) & self.suggests
        blamed, found = points.argmax(axis=0), []
        for at in np.unique(blamed).tolist():
            own, operand = blamed == at, relation.operands[at]
            suggestions = _cells(np.where(clear, implied[at], np.nan)[own], operand, relation)
            found.append(WrongCells(operand.index, rows[own], suggestions))
        return found

    def _points(self, values: Sequence[Floats], at: int, new: Floats) -> Floats:
        relation, old, usual = self.relation, values[at], self.usual[at]
        points = np.where(usual.has(old), 0.0, _UNUSUAL) + (0 if at else _IS_RESULT)
        if isinstance(relation, DatePart):
            return points + (0 if at else _CLEAR_LEAD)
        if isinstance(relation, Order):
            return points
        fixed = relation.errors([*values[:at], new, *values[at + 1 :]]) == 0
        decades = np.log10(np.abs(old / new))
        slip = (old == 0) & ~usual.has(old) | (np.abs(decades - decades.round()) < 1e-3)
        slip &= (old * new <= 0) | (np.abs(decades) > 0.5)
        points += np.where(slip, _SLIP, 0) + np.where(fixed & usual.has(new), 0, _IMPOSSIBLE)
        beside = [*values[:at], new + relation.operands[at].step / 10, *values[at + 1 :]]
        points += np.where(fixed & (relation.errors(beside) != 0), _ON_GRID, 0)
        return np.where(np.isnan(old), -np.inf, points)


def _errors(relation: Relation, batch: TypedBatch, rows: Ints) -> Floats:
    return relation.errors([operand.read(batch, rows) for operand in relation.operands])


def _rounded(values: Floats, operand: Operand) -> Floats:
    step = 86_400 if operand.kind == "date" else operand.step
    if step >= 1:
        return np.round(values / step) * step
    return values.round(round(-np.log10(step))) if step else values


def _cells(values: Floats, operand: Operand, relation: Relation) -> pl.Series | None:
    """As the column writes them. None where the relation gives only a range of values."""
    cells = pl.Series(np.where(np.isfinite(values), values + 0.0, np.nan), nan_to_null=True)
    if operand.labels:
        return pl.Series(operand.labels).gather(cells.cast(pl.Int64))
    if isinstance(relation, Sum) and relation.unit:
        if relation.unit != "days" or relation.operands[1].kind != "date" or operand.spelling:
            return None
        if operand.kind == "date":
            return (cells // 86_400).cast(pl.Int32, strict=False).cast(pl.Date)
    if not operand.is_number:
        return None
    return cells.cast(pl.Int64, strict=False) if operand.step >= 1 else cells
