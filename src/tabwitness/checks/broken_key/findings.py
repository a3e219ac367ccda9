"""A measured link in words, priced by what a join would do.

Of the parent's cells, only the spelling of a key that the child holds too is ever shown. A
passport chooses the parent, and must not be able to bring another file's contents into a report.
"""

from tabwitness.checks.broken_key.link import Example, Link
from tabwitness.checks.broken_key.matching import KeyCells, Match
from tabwitness.checks.pricing import rows_phrase
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, counted, listing, printable, quoted

JOINED, MATCHED = "joined rows", "matched rows"
_NEAR = {
    Match.CASE: "letter case",
    Match.PADDING: "padding (spaces or leading zeros)",
    Match.TYPE: "type",
}
_LABELS = {
    Match.ONE: "one match",
    Match.MISSING: "missing key",
    Match.ORPHAN: "no match",
    Match.REPEATED: "several matches",
    Match.CASE: "case differs",
    Match.PADDING: "padding differs",
    Match.TYPE: "type differs",
}


def link_findings(link: Link) -> list[Finding]:
    faults = (Match.ORPHAN, Match.REPEATED, *_NEAR)
    findings = [_finding(link, match) for match in faults if link.count(match)]
    if link.repeated_keys and not link.count(Match.REPEATED):
        findings.append(
            Finding(
                "broken-key",
                Level.NOTE,
                _repeats(link),
                link.columns,
                _advice(link, Match.REPEATED),
                price="No row of this table refers to them, so a join does not duplicate any "
                "rows yet.",
                cost=Cost(JOINED, link.rows, link.rows),
                value=f"unused-repeated:{link.parent}",
            )
        )
    return findings


def _finding(link: Link, match: Match) -> Finding:
    count = link.count(match)
    joined = link.rows - count + int(link.tally.joined_rows[match])
    measure = {Match.ORPHAN: "rows", Match.REPEATED: JOINED}.get(match, MATCHED)
    return Finding(
        "broken-key",
        # Some tools convert a key's type as they join, and others refuse or match nothing.
        Level.WARNING if match is Match.TYPE else Level.ERROR,
        _headline(link, match),
        link.columns,
        _advice(link, match),
        count,
        _price(link, match, joined),
        Cost(measure, joined, link.rows),
        f"{match.name.lower()}:{link.parent}",
        (_examples(link, match),),
        tuple(example.row for example in link.tally.examples[match]),
        exhibit=Exhibit(locator=KeyCells(link.matcher, match), parts=_rows_by_match(link, match)),
    )


def _rows_by_match(link: Link, flagged: Match) -> tuple[tuple[str, int, bool], ...]:
    present = filter(link.count, Match)
    return tuple((_LABELS[match], link.count(match), match is flagged) for match in present)


def _target(link: Link) -> str:
    return printable(f"{link.parent} ({', '.join(link.parent_columns)})")


def _repeats(link: Link) -> str:
    keys = counted(link.repeated_keys, "key repeats", "keys repeat")
    return f"{listing(link.columns)}: {keys} in {_target(link)}."


def _headline(link: Link, match: Match) -> str:
    if match is Match.REPEATED:
        return _repeats(link)
    subject = f"{listing(link.columns)}: the key in {rows_phrase(link.count(match), link.rows)}"
    if match is Match.ORPHAN:
        return f"{subject} has no match in {_target(link)}, so these rows are orphans."
    return f"{subject} differs from that in {_target(link)} only by {_NEAR[match]}."


def _price(link: Link, match: Match, joined: int) -> str:
    """This fault's own effect, as if the link had no other."""
    tally = link.tally
    if match is Match.REPEATED:
        rows = rows_phrase(link.count(match), link.rows)
        price = f"A join multiplies {rows}, which adds {counted(joined - link.rows, 'row')}"
    else:
        join = "A join that does not convert types" if match is Match.TYPE else "An inner join"
        price = f"{join} loses {counted(link.count(match), 'row')}"
    total, change = float(tally.totals.sum()), tally.joined_totals[match] - tally.totals[match]
    if link.amount and change:
        before, after = map(link.amount.with_unit, contrast(total, total + float(change)))
        price += f", and the total of {link.amount.name} goes from {before} to {after}"
    if match is Match.ORPHAN and (missing := link.count(Match.MISSING)):
        return f"{price}. It also loses {counted(missing, 'row')} with a missing key."
    return f"{price}."


def _advice(link: Link, match: Match) -> str:
    parent = printable(link.parent)
    if match is Match.ORPHAN:
        return f"Add these keys to {parent} or correct them. Until then, use a left join."
    if match is Match.REPEATED:
        return f"Keep one row for each key in {parent}, or join on more columns."
    if match is Match.TYPE:
        return "Give the key the same type in both tables before joining."
    return f"Spell these keys as {parent} does. --cells lists each with that spelling."


def _examples(link: Link, match: Match) -> str:
    examples = dict.fromkeys(_example(example, match) for example in link.tally.examples[match])
    return f"For example: {'; '.join(list(examples)[:4])}."


def _example(example: Example, match: Match) -> str:
    key = ", ".join(map(quoted, example.key))
    if match is Match.ORPHAN:
        return key
    if match is Match.REPEATED:
        return f"{key} is in {example.parent_rows:,} rows of the parent"
    if example.spelling is None:
        return f"{key} has several spellings in the parent"
    if example.spelling == example.key:
        return f"{key} is a number in one table and text in the other"
    return f"{key} is {', '.join(map(quoted, example.spelling))} in the parent"
