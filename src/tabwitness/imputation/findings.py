"""What `impute` says of the cells that it read, and of the fills that it made."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tabwitness.checks.reading_findings import kept_values, reading_notices
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.doubts import open_doubts
from tabwitness.dataset.saving.siblings import sibling, was_written_by
from tabwitness.findings import Finding
from tabwitness.imputation.layout import SPARSE
from tabwitness.imputation.missingness import InformativeColumn
from tabwitness.imputation.reading import Plan
from tabwitness.imputation.result import FilledColumn
from tabwitness.imputation.store import Store
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, number, percent, quoted

INFORMATIVE, STALE = "informative-missingness", "stale-files"
# One yes or no that scores this well was more likely settled by the outcome than before it.
_TOO_GOOD = 0.9


def method_notices(plan: Plan, targeted: bool) -> Iterator[Finding]:
    if plan.shape.ordered:
        order = listing(plan.time_columns) or "the file's order"
        within = f" within each {plan.group}" if plan.group else ""
        back = ". Only earlier rows are used, as this is a forecast" if plan.forecast else ""
        text = f"Neighbouring rows are found by {order}{within}{back}."
        yield Finding("neighbours", Level.NOTE, text)
    if not targeted:
        text = (
            "No target was given, so every column may be used to impute the others. If you will "
            "predict a column, pass it as --target to prevent target leakage."
        )
        yield Finding("no-target", Level.NOTE, text)


def value_notices(dataset: Dataset) -> Iterator[Finding]:
    """How a table was read, and the suspicious values that were learnt from as they stand."""
    for notice in (*reading_notices(dataset, others=dataset.by_name), *kept_values(dataset)):
        yield Finding(notice.check, notice.level, f"In {dataset.name}: {notice.message}")
    asked = [
        f"{suspect.shown} in {column.name}"
        for column, suspect, _ in open_doubts(dataset, "missing-code", Level.QUESTION)
        if suspect.level is Level.QUESTION
    ]
    if asked:
        text = (
            f"In {dataset.name}, {listing(asked)} could be real or could mean missing, and was "
            "treated as real. To impute such values, declare them with --missing."
        )
        yield Finding("missing-code", Level.QUESTION, text)


def table_warnings(
    plan: Plan, learnt: Store, filled: Sequence[int], dataset: Dataset
) -> Iterator[Finding]:
    sparse = [
        plan.columns[at].name
        for at in filled
        if learnt.missing[at] >= SPARSE * (learnt.missing[at] + learnt.known[at])
    ]
    if sparse:
        text = (
            f"Most values of {listing(sparse)} are now imputed and not observed, because of "
            "--fill-sparse."
        )
        yield Finding("sparse-column", Level.WARNING, text)
    absent = [
        column.name
        for column in plan.columns
        if column.informs and column.name not in dataset.by_name
    ]
    if absent and filled:
        text = (
            f"The table lacks {listing(absent)}, which the training table has, so the imputed "
            "values may be less accurate than the scores suggest."
        )
        yield Finding("absent-column", Level.WARNING, text)


def guess_warnings(columns: Sequence[FilledColumn]) -> Iterator[Finding]:
    """A wrong category looks just like a right one, where a number is at least near."""
    poor = {
        column.name: filling.league.won.score.value
        for column in columns
        for filling in column.fillings
        if filling.cells and filling.league and filling.league.metric == "accuracy"
        if filling.league.won.score.high < 0.5
    }
    if poor:
        found = listing(f"{name} (accuracy {percent(share)})" for name, share in poor.items())
        text = (
            f"Most imputed values are likely to be wrong in {found}. If an empty cell there means "
            '"none", keep it empty with: tabwitness declare FILE COLUMN --not-applicable ""'
        )
        yield Finding("poor-fills", Level.WARNING, text)


def informative_warnings(columns: Sequence[InformativeColumn], marked: bool) -> Iterator[Finding]:
    """Columns that are missing in the same rows have the same figures, and share a warning."""
    alike: dict[InformativeColumn, list[str]] = defaultdict(list)
    for found in columns:
        alike[replace(found, column="", p_value=0.0)].append(found.column)
    for found, names in alike.items():
        yield _informative_warning(found, names, marked)


def _informative_warning(found: InformativeColumn, names: list[str], marked: bool) -> Finding:
    lacked = names[0] if len(names) == 1 else f"each of {listing(names)}"
    is_class = found.target_class is not None
    shown, scale, unit = (percent, 100, " points") if is_class else (number, 1, "")
    subject = f"the mean of {found.target}"
    if found.target_class is not None:
        subject = f"the rate of {found.target} = {quoted(found.target_class)}"
    low, high = (number(scale * end) for end in (found.difference.low, found.difference.high))
    headline = (
        f"Being missing predicts the target: {subject} is {shown(found.when_missing)} in the "
        f"{counted(found.missing, 'training row')} that lack {lacked}, and "
        f"{shown(found.when_known)} in the rest (95% confidence interval of the difference: {low} "
        f"to {high}{unit})."
    )
    price = (
        f"Missingness alone gives {found.metric} {found.score:.3f} (baseline "
        f"{0.5 if is_class else 0})."
    )
    advice = (
        "Imputation hides this signal. If it is known at prediction time, pass --mark to keep an "
        "indicator column."
    )
    if marked:
        advice = (
            "The indicator column keeps this signal. Drop it if it is not known at prediction time."
        )
    if found.score >= _TOO_GOOD:
        advice = "That looks like target leakage. If so, declare the column --known-at after."
    level = Level.NOTE if marked and found.score < _TOO_GOOD else Level.WARNING
    return Finding(
        INFORMATIVE, level, headline,
        tuple(names), count=found.missing, price=price, advice=advice,
    )  # fmt: skip


def stale_warnings(out: Path, parts: Sequence[str]) -> Iterator[Finding]:
    """`parts` are those that an earlier run may have written beside `out`, and this one did not."""
    paths = {part: sibling(out, part) for part in parts}
    if stale := [path.name for part, path in paths.items() if was_written_by("impute", part, path)]:
        yield stale_warning(stale)


def stale_warning(files: Sequence[str]) -> Finding:
    text = f"Left over from an earlier run, and not part of this result: {listing(files)}."
    return Finding(STALE, Level.WARNING, text, evidence=tuple(files))
