"""Columns that were lost, gained, renamed or retyped."""

from collections.abc import Iterator

from tabwitness.comparison.matching import Match
from tabwitness.comparison.pair import Pair
from tabwitness.findings import Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.report.blocks import Bar, Bars

_CHECK = "passport-mismatch"


def find_schema_changes(pair: Pair) -> Iterator[Finding]:
    lost, new = (
        [name for name in dataset.by_name if name not in matched]
        for side, dataset in enumerate(pair.sides)
        for matched in [{match.sides[side].name for match in pair.matches}]
    )
    if (target := pair.sides[0].passport.target) in lost:
        lost.remove(target)
        headline = f"The current table lacks the target, {target}."
        yield _columns(
            pair,
            [target],
            headline,
            "Without it, the inflation of a model's score cannot be measured.",
            Level.NOTE,
        )
    if lost:
        headline = f"The current table lacks {counted(len(lost), 'column')}: {listing(lost)}."
        yield _columns(pair, lost, headline, "Code written for the reference may fail.")
    if new:
        headline = f"The current table has {counted(len(new), 'new column')}: {listing(new)}."
        yield _columns(
            pair, new, headline, "New columns have nothing to be compared with in the reference."
        )
    renamed = [match for match in pair.matches if match.name != match.current.name]
    if renamed and all(side.source.dialect.header for side in pair.sides):
        changes = listing(f"{quoted(m.name)} is now {quoted(m.current.name)}" for m in renamed)
        headline = f"Column names are spelled differently: {changes}."
        yield _columns(
            pair, [m.name for m in renamed], headline, "They were matched and compared anyway."
        )
    for match in pair.matches:
        types = {side.type for side in match.sides} - {"any"}
        if match.dtype is None or (len(types) == 2 and "boolean" in types):
            yield _retyped(match, pair)


def _columns(
    pair: Pair, names: list[str], headline: str, price: str, level: Level = Level.WARNING
) -> Finding:
    matched = len(pair.matches)
    bars = [
        Bar("in both", matched),
        Bar("reference only", len(pair.sides[0].columns) - matched, True),
        Bar("current only", len(pair.sides[1].columns) - matched, True),
    ]
    return Finding(
        _CHECK,
        level,
        headline,
        tuple(names),
        "Export both tables with the same columns and names.",
        len(names),
        price,
        exhibit=Exhibit(charts=(Bars(bars, "Columns"),)),
    )


def _retyped(match: Match, pair: Pair) -> Finding:
    before, after = (side.type for side in match.sides)
    seen = [
        listing(quoted(str(cell), 20) for cell in cells.unique(maintain_order=True).head(3))
        for cells in (side.screened.sampled.drop_nulls() for side in match.sides)
    ]
    bars = [
        Bar(f"reference: {before}", match.reference.screened.survey.filled),
        Bar(f"current: {after}", match.current.screened.survey.filled, True),
    ]
    return Finding(
        _CHECK,
        Level.WARNING if match.dtype is None else Level.NOTE,
        f"{match.name} was {before} in the reference, and is {after} in the current table.",
        (match.name,),
        "Write the column the same way in both, or declare its type and missing-value codes.",
        pair.rows[1],
        "Its values were not compared." if match.dtype is None else "True was compared as 1.",
        evidence=(f"The reference holds {seen[0]}.", f"The current table holds {seen[1]}."),
        exhibit=Exhibit(charts=(Bars(bars, "Non-missing cells"),)),
    )
