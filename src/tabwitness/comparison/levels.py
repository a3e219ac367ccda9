"""The categories of a text column in both tables: how each is spelled, and which are one-sided."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from tabwitness.checks.pricing import rows_phrase
from tabwitness.comparison.matching import Match
from tabwitness.comparison.pair import Pair
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.report.blocks import Bar, Bars

# Where there are more values than this share of the cells, they are names or free text.
_FREE_TEXT, _FEW_LEVELS = 0.5, 20
# The chance, over all of a table's categories, of calling an accident of sampling new or lost.
_BY_CHANCE = 0.002


@dataclass(frozen=True)
class Levels:
    """For each side, the count of each spelling, under its unified form."""

    spellings: tuple[dict[str, Counter[str]], ...]
    exact: bool  # else they are the samples'

    @classmethod
    def of(cls, match: Match) -> "Levels":
        sides = []
        for column in match.sides:
            counts = column.screened.levels
            unified = match.aligned(pl.Series(list(counts), dtype=pl.String))
            groups: dict[str, Counter[str]] = {}
            for (spelling, count), level in zip(counts.items(), unified, strict=True):
                if level is not None:
                    groups.setdefault(level, Counter())[spelling] = count
            sides.append(groups)
        return cls(tuple(sides), all(c.screened.survey.levels is not None for c in match.sides))

    def filled(self, side: int) -> int:
        return sum(group.total() for group in self.spellings[side].values())

    @property
    def is_category(self) -> bool:
        count = len(self.spellings[0].keys() | self.spellings[1].keys())
        return self.exact and count <= max(_FEW_LEVELS, _FREE_TEXT * max(map(self.filled, (0, 1))))

    def written(self, level: str) -> str:
        group = self.spellings[0].get(level) or self.spellings[1].get(level) or Counter([level])
        return min(group, key=lambda spelling: (-group[spelling], spelling))

    def only_in(self, side: int) -> dict[str, int]:
        """Commonest first."""
        own, other = self.spellings[side], self.spellings[1 - side]
        counts = {level: group.total() for level, group in own.items() if level not in other}
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def beyond_chance(self, side: int, columns: int) -> dict[str, int]:
        """Categories too common to have fallen on this side alone in a random split."""
        own, other = self.filled(side), self.filled(1 - side)
        if not own or not other:
            return {}
        tries = columns * (len(self.spellings[0]) + len(self.spellings[1]))
        fewest = math.log(_BY_CHANCE / tries) / math.log(own / (own + other))
        return {level: count for level, count in self.only_in(side).items() if count >= fewest}


def find_spellings(pair: Pair, columns: dict[str, Levels]) -> Iterator[Finding]:
    if not columns:
        raise NotApplicable("The tables share no text column.")
    for name, levels in columns.items():
        before, after = levels.spellings
        changes = sorted(
            (-count, spelling, level)
            for level, group in after.items()
            if level in before
            for spelling, count in group.items()
            if spelling not in before[level]
        )
        if not changes:
            continue
        count = -sum(change[0] for change in changes)
        pairs = [f"{quoted(new)} for {quoted(levels.written(old))}" for _, new, old in changes[:6]]
        bars = []
        for fewer, new, old in changes[:3]:
            bars.append(Bar(f"reference {quoted(levels.written(old))}", before[old].total()))
            bars.append(Bar(f"current {quoted(new)}", -fewer, True))
        stop = all(new.strip() == levels.written(old).strip() + "." for _, new, old in changes)
        how = "adds a trailing full stop" if stop else f"respells {counted(len(changes), 'value')}"
        rows = pair.rows[1] if levels.exact else len(pair.sampled_rows[1])
        yield Finding(
            "spelling-variants",
            Level.WARNING if levels.is_category or count > _FREE_TEXT * rows else Level.NOTE,
            f"{name}: the current table {how}: {listing(pairs[:2])}.",
            (name,),
            "Use one spelling in both tables before joining, encoding or scoring.",
            count,
            f"{rows_phrase(count, rows)}{'' if levels.exact else ' of a sample'} would match "
            "nothing in the reference. They were unified for this comparison.",
            Cost("rows that match no spelling", count, 0),
            evidence=(f"The current table has {listing(pairs, 6)}.",) if len(pairs) > 2 else (),
            exhibit=Exhibit(charts=(Bars(bars, "Rows"),)),
        )
