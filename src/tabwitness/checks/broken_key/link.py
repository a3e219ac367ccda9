"""One link from a child table to a parent, measured over every row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabwitness.checks.broken_key.matching import Match, Matched, Matcher
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.roles.ids import has_id_word
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.typed import TypedBatch, as_floats
from tabwitness.stats.arrays import Floats, Ints, without_huge

# Words for what people add up.
_AMOUNT = re.compile(
    "amount|total|revenue|sales|price|cost|spend|paid|profit|quantity|qty|units|volume|weight"
    "|distance|duration"
)


class Example(NamedTuple):
    row: int  # counted from 1
    key: tuple[str, ...]
    spelling: tuple[str, ...] | None  # the parent's, if it has just one
    parent_rows: int


@dataclass(frozen=True, eq=False)
class Tally:
    """Each array has an entry for each `Match`."""

    rows: Ints
    joined_rows: Ints
    totals: Floats
    joined_totals: Floats
    examples: tuple[tuple[Example, ...], ...]

    def merge(self, other: "Tally") -> "Tally":
        pairs = zip(self.examples, other.examples, strict=True)
        return Tally(
            self.rows + other.rows,
            self.joined_rows + other.joined_rows,
            self.totals + other.totals,
            self.joined_totals + other.joined_totals,
            tuple(tuple(sorted(ours + theirs)[:EXAMPLE_ROWS]) for ours, theirs in pairs),
        )


@dataclass(frozen=True, eq=False)
class LinkProbe:
    matcher: Matcher
    amount: int | None  # the column to add up

    def summarize(self, batch: TypedBatch) -> Tally:
        matched, amounts = self.matcher.match(batch), np.zeros(batch.rows)
        if self.amount is not None:
            amounts = np.nan_to_num(without_huge(as_floats(batch.columns[self.amount])))

        def added(weights: Ints | Floats | None) -> Floats:
            return np.bincount(matched.match, weights, len(Match)).astype(np.float64)

        return Tally(
            added(None).astype(np.int64),
            added(matched.parent_rows).astype(np.int64),
            added(amounts),
            added(amounts * matched.parent_rows),
            tuple(self._examples(matched, match, batch.offset) for match in Match),
        )

    def _examples(self, matched: Matched, match: Match, offset: int) -> tuple[Example, ...]:
        examples = []
        for row in np.flatnonzero(matched.match == match)[:EXAMPLE_ROWS].tolist():
            key, meant = tuple(text[row] for text in matched.keys.texts), int(matched.parent[row])
            spelling = None if meant < 0 else tuple(t[meant] for t in self.matcher.parent.texts)
            examples.append(Example(offset + row + 1, key, spelling, int(matched.parent_rows[row])))
        return tuple(examples)


@dataclass(frozen=True, eq=False)
class Link:
    columns: tuple[str, ...]
    parent: str  # its name in messages
    parent_columns: tuple[str, ...]
    amount: DatasetColumn | None  # the child's column whose total prices a fault
    matcher: Matcher
    tally: Tally

    def count(self, *matches: Match) -> int:
        """The child's rows that match in any of these ways."""
        return sum(int(self.tally.rows[match]) for match in matches)

    @property
    def rows(self) -> int:
        return self.count(*Match)

    @property
    def repeated_keys(self) -> int:
        """The parent's, whether or not the child uses them."""
        return int((self.matcher.parent.parent_rows > 1).sum())


def measure_link(
    child: Dataset,
    columns: Sequence[str],
    parent: Dataset,
    parent_columns: Sequence[str],
    parent_name: str | None = None,
) -> Link:
    """It costs a pass over each table. Only the parent's keys are held in memory."""
    matcher = Matcher.of(child, columns, parent, parent_columns)
    amount = _amount_of(child, columns)
    (tally,) = child.probe_again([LinkProbe(matcher, amount.screened.index if amount else None)])
    name = parent_name or parent.name
    return Link(tuple(columns), name, tuple(parent_columns), amount, matcher, tally)


def _amount_of(child: Dataset, key: Sequence[str]) -> DatasetColumn | None:
    """The column that is likeliest to be added up. An amount tends to stand to the right."""
    labels = {*key, *child.id_columns, *child.time_columns, *child.passport.key}

    def signs(column: DatasetColumn) -> tuple[bool, ...]:
        return (
            column.name == child.passport.target,
            bool(_AMOUNT.search(column.name.lower())),
            bool(column.screened.declared.unit),
            column.type == "number" and column.count.moments.low >= 0,
        )

    amounts = [
        column
        for column in reversed(child.columns)
        if column.screened.is_numeric and column.count.moments.count and any(signs(column))
        if column.name not in labels and not has_id_word(column.name)
    ]
    return max(amounts, key=signs, default=None)
