"""Values that stand for "this or beyond"."""

from collections.abc import Iterator

from tabwitness.auditing.evidence import ColumnEvidence, Evidence
from tabwitness.auditing.finding import Cost, Exhibit, Finding, NotApplicable
from tabwitness.auditing.pricing import rows_phrase
from tabwitness.levels import Level
from tabwitness.scan.column_count import Hits
from tabwitness.screening.suspect import Suspect

VERDICTS = {
    Level.WARNING: "is probably cut off",
    Level.QUESTION: "may be cut off",
    Level.NOTE: "is declared to be cut off",
}


def find_caps(evidence: Evidence) -> Iterator[Finding]:
    if not any(column.screened.is_numeric for column in evidence.columns):
        raise NotApplicable("The table has no number column.")
    for column, suspect, hits in evidence.accused("capped"):
        if suspect.value is None:
            yield _replaced(column, suspect, hits, evidence)
            continue
        moments = column.count.moments
        top = hits.inside.mean >= moments.mean
        declaration = {} if suspect.declared else {"cap": [suspect.value]}
        meaning = f"{suspect.shown} or {'more' if top else 'less'}"
        advice = f'Read it as "{meaning}": use ranks, or a model for censored values.'
        if declaration:
            advice += " Record the limit below or, if it means missing, use --missing instead."
        yield Finding(
            "capped",
            suspect.level,
            (column.name,),
            f"{column.name} {VERDICTS[suspect.level]} at {column.with_unit(suspect.shown)}, where "
            f"{rows_phrase(hits.count, evidence.rows)} pile up.",
            advice,
            hits.count,
            f"{'If so, its' if declaration else 'Its'} mean of {column.measure(moments.mean)} is "
            "only "
            f"{'a lower' if top else 'an upper'} bound.",
            Cost("values known exactly", moments.count, moments.count - hits.count),
            suspect.value,
            suspect.reasons,
            hits.rows,
            command=evidence.suggester.declare([column.name], **declaration)
            if declaration
            else None,
            declaration=declaration,
            exhibit=Exhibit(suspect.watch),
        )


def _replaced(column: ColumnEvidence, suspect: Suspect, hits: Hits, evidence: Evidence) -> Finding:
    known = column.count.moments.count
    declaration = {"dismiss": "capped", "reason": "checked: the values are real"}
    return Finding(
        "capped",
        suspect.level,
        (column.name,),
        f"{column.name} may be top-coded: {rows_phrase(hits.count, evidence.rows)} bunch at "
        f"{column.measure(hits.inside.low)} and above, apart from the rest.",
        'Ask whoever made the table. If so, read them as "high" and use medians; if not, say so.',
        hits.count,
        "If so, its spread and its top quantiles are wrong.",
        Cost("values known exactly", known, known - hits.count),
        evidence=suspect.reasons,
        rows=hits.rows,
        command=evidence.suggester.declare([column.name], **declaration),
        declaration=declaration,
        exhibit=Exhibit(suspect.watch),
    )
