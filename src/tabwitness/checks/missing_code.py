"""Values that stand for "no value"."""

from collections.abc import Iterator

from tabwitness.checks.check import Changes, Check, Repairer
from tabwitness.checks.pricing import finding_of, price_of_change, rows_phrase
from tabwitness.checks.quantities.screening import suspect_quantity_codes
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.repairs import Empty
from tabwitness.dataset.screening.declared import LEARNT_CODE
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.sentinels.date_codes import is_open_ended
from tabwitness.dataset.sentinels.text_codes import may_mean_zero
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import percent
from tabwitness.scan.column_count import Hits

VERDICTS = {
    Level.ERROR: "is a missing-value code",
    Level.WARNING: "is probably a missing-value code",
    Level.QUESTION: "may be a missing-value code",
    Level.NOTE: "is a declared missing-value code",
}
_ADVICE = {
    Level.ERROR: (
        "The statistics here already exclude it. Declare it as missing to record that "
        "in the passport."
    ),
    Level.WARNING: "The statistics here still include it. If it means missing, declare it.",
    Level.QUESTION: "Check with the data owner. If it means missing, declare it.",
    Level.NOTE: "Nothing to do: it is excluded from all statistics.",
}
_ADVICE_ON_OPEN_ENDS = (
    "Declare it as not applicable, which keeps it in written tables and excludes it from the "
    "statistics."
)
_ADVICE_ON_NIL = (
    "The statistics exclude it. If it means zero, write 0 in the source. Otherwise declare it as "
    "missing."
)


def find_missing_codes(dataset: Dataset) -> Iterator[Finding]:
    for column, suspect, hits in dataset.flagged("missing-code"):
        cost, price = _price(column, suspect, hits, dataset.rows)
        verdict, advice, fact = VERDICTS[suspect.level], _ADVICE[suspect.level], "missing"
        if _may_be_nil(column, suspect):
            verdict, advice = "may be a missing-value code, or zero", _ADVICE_ON_NIL
        elif is_open_ended(suspect) and not suspect.declared:
            verdict = "is a placeholder for an open start or end date"
            advice, fact = _ADVICE_ON_OPEN_ENDS, "not_applicable"
        elif LEARNT_CODE in suspect.reasons:
            verdict = "is a missing-value code, as in the baseline"
        declaration = {} if suspect.declared else {fact: [suspect.value]}
        rows = rows_phrase(hits.count, dataset.rows)
        headline = f"{column.name}: {suspect.shown} in {rows} {verdict}."
        shown = Exhibit(suspect.watch, spread=tuple(hits.spread.tolist()))
        yield finding_of(
            dataset, suspect, headline, advice, price, cost, declaration, exhibit=shown
        )


def _may_be_nil(column: DatasetColumn, code: Suspect) -> bool:
    kept = code.watch not in column.plan.missing
    return kept and isinstance(code.value, str) and may_mean_zero(column.screened, code.value)


def _price(column: DatasetColumn, code: Suspect, hits: Hits, rows: int) -> tuple[Cost | None, str]:
    removed = code.watch in column.plan.missing
    if _may_be_nil(column, code):
        known = column.count.moments
        as_zero = known.mean * known.count / (known.count + hits.count)
        means = (
            f"{column.measure(known.mean)} without it and {column.measure(as_zero)} if it is zero"
        )
        return Cost("mean", known.mean, as_zero), f"The mean is {means}."
    if code.watch.texts:
        coded = sum(column.count.hits[watch].count for watch in column.plan.missing)
        plain = (column.count.missing.count - coded) / rows
        cost = Cost("share missing", plain, plain + hits.count / rows)
        seeming, real = percent(plain), percent(cost.corrected)
        instead = f", instead of {seeming}" if seeming != real else ""
        return cost, f"Including it, {real} of the column is missing{instead}."
    if not removed:
        alone = sum(suspect.check == code.check for suspect in column.suspects) == 1
        wording = ("with it", "without") if alone else (f"with {code.shown}", "without")
        return price_of_change(column, column.count.moments, hits.outside, wording)
    numeric = [w for w in column.plan.missing if not w.texts and column.count.hits[w].count]
    wording = ("with it" if len(numeric) == 1 else "with its codes", "without")
    return price_of_change(column, column.with_codes, column.count.moments, wording)


def _empty(finding: Finding, column: DatasetColumn, dataset: Dataset) -> Changes:
    code = next(code for code in column.suspects if code.watch == finding.exhibit.watch)
    yield f"{code.shown} set to missing", Empty(code.watch)


MISSING_CODE = Check(
    "missing-code",
    find_missing_codes,
    "No number, word or date looks like a missing-value code.",
    redacted="A value in {count} of the rows looks like a missing-value code",
    redacted_advice="If it is one, declare it as missing.",
    redacted_cases={
        "note": ("A value in {count} of the rows is a declared missing-value code", "")
    },
    doubt="may be a missing-value code",
    rule=suspect_quantity_codes,
    compared=True,
    repairer=Repairer(
        cells=_empty,
        # Proven and declared codes are emptied in any case.
        settled=lambda finding, *_: finding.level in (Level.ERROR, Level.NOTE),
        by_value=True,
    ),
)
