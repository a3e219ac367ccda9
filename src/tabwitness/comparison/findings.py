"""What a comparison remarks on, beside what its checks found."""

from tabwitness.checks.reading_findings import reading_notices
from tabwitness.comparison.pair import SIDES
from tabwitness.comparison.result import Comparison
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, percent


def notices_of(result: Comparison) -> tuple[Finding, ...]:
    """What was done to the tables, and what was suspected in them and left alone."""
    pair, notices = result.pair, []
    codes: dict[str, dict[str, None]] = {}
    flagged: dict[str, dict[str, None]] = {}
    for match in pair.matches:
        for suspect in (suspect for side in match.sides for suspect in side.suspects):
            if suspect.watch in match.codes:
                codes.setdefault(suspect.shown, {})[match.name] = None
            elif suspect.level.reaches(Level.WARNING) and suspect.check != "spelling-variants":
                flagged.setdefault(suspect.check, {})[match.name] = None
    for opening, found in (
        ("Treated as missing in both tables", codes),
        ("Flagged values that were kept in the comparison (run audit for details)", flagged),
    ):
        told = [f"{what} in {listing(names, 3)}" for what, names in found.items()]
        if told:
            more = "; and more" if len(told) > 6 else ""
            notices.append(f"{opening}: {'; '.join(told[:6])}{more}.")
    for name, side in zip(SIDES, pair.sides, strict=True):
        notices += [
            f"In {name}: {finding.message}"
            for finding in reading_notices(side)
            if finding.check != "uncertain-reading"
        ]
        if strays := sum(column.count.strays.count for column in side.columns):
            notices.append(
                f"Read {counted(strays, 'cell')} of the wrong type in {name} as missing."
            )
    if any(match.name != match.current.name for match in pair.matches) and not all(
        side.source.dialect.header for side in pair.sides
    ):
        notices.append("One table has no header, so columns were matched by position.")
    if result.dismissed:
        notices.append(f"A passport dismisses {counted(len(result.dismissed), 'finding')}.")
    if result.weights_file and result.joint:
        notices.append(
            f"Wrote weights to {result.weights_file}: {pair.rows[0]:,} rows, with an effective "
            f"sample size of {result.joint.effective_rows:,.0f}."
        )
    if result.novel_file and result.joint:
        share = percent(result.joint.novel_share)
        notices.append(
            f"Wrote the novel rows ({share} of the current table) to {result.novel_file}."
        )
    return tuple(Finding("compare", Level.NOTE, text) for text in notices)
