"""What every command must say about a table that is made of unlike files."""

from tabwitness.auditing.checks.part_mismatch import CHECK, find_part_mismatches
from tabwitness.auditing.evidence import Evidence
from tabwitness.levels import Level
from tabwitness.report.notice import Notice
from tabwitness.screening.planning import dismissal_of

# The audit has the rest.
_MOST_NOTICES = 3


def part_notices(evidence: Evidence) -> list[Notice]:
    found = find_part_mismatches(evidence) if evidence.source.parts else ()
    return [
        Notice(CHECK, one.level, one.message)
        for one in found
        if one.level is not Level.NOTE
        and not dismissal_of(evidence.passport, CHECK, one.columns, one.value, one.span)
    ][:_MOST_NOTICES]
