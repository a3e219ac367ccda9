"""What stands against a score, and what else is still open in the rows behind it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tabwitness.checks.broken_rule.told_once import without_retold
from tabwitness.checks.catalog import ALL_RULES, CHECKS
from tabwitness.checks.context import AuditContext
from tabwitness.checks.loading import load_dataset
from tabwitness.checks.table_runner import check_table
from tabwitness.checks.target_leakage.too_good import TOO_GOOD
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import read_options
from tabwitness.dataset.locating import rehash
from tabwitness.dataset.source import TableSource
from tabwitness.findings import Finding, NotApplicable, Outcome, Skipped, most_severe_first
from tabwitness.io.options import ReadOptions
from tabwitness.levels import Level
from tabwitness.options import keywords_of
from tabwitness.passports.files import is_at_hand
from tabwitness.passports.lineage import ancestry, check_lineage, leaking_steps, part_of
from tabwitness.passports.model import Field, Snapshot, Step
from tabwitness.phrasing import listing
from tabwitness.scan.running import Progress
from tabwitness.story.matching import Match
from tabwitness.story.result import Story

LEAK = "target-leak"
# What these find inflates a score however the rows are split.
_INFLATING = (LEAK, "time-leak", "oversampling")
# Tuning may halve the reference model's error. It seldom cuts it to a third.
_TIMES_THE_ERROR = 3


def review(
    predictions: Dataset,
    part: Dataset,
    match: Match,
    skill: float | None,
    progress: Progress | None,
) -> Story:
    """`skill` is the model's AUC or R², on a scale from the baseline's 0 to 1."""
    table, folder = part.table_source.passport.table, part.table_source.passport_folder
    lineage, steps = table.lineage or [], _steps_to(part)
    known_at = _answers(part, steps, folder)
    context = _examine(part, known_at, match.truth, progress)
    findings, _, outcomes = check_table(CHECKS, context)
    findings = without_retold(findings, context)
    held = {*part.by_name, *predictions.by_name} - {match.truth}
    findings = [
        finding
        for finding in findings
        if finding.level is not Level.NOTE
        and (not finding.columns or any(name in part.by_name for name in finding.columns))
        and not _is_settled(finding, steps, part)
    ]
    leaks = [finding for finding in findings if finding.check in _INFLATING]
    flagged = {name for leak in leaks for name in leak.columns}
    objections = [
        *_about_the_rows(part, steps),
        *_fitted_on_test_rows(predictions, part),
        *leaks,
        *_known_leaks(steps, known_at, held - flagged),
    ]
    if not objections:
        objections += _too_good(context, skill)
    remaining = [finding for finding in findings if finding not in leaks]
    for outcome in outcomes:
        if outcome.outcome is Outcome.CRASHED or (
            outcome.check == LEAK and outcome.outcome in (Outcome.SKIPPED, Outcome.NOT_APPLICABLE)
        ):
            text = f"The check {outcome.check} could not be run. {outcome.reason}"
            unchecked = Finding("not-checked", Level.QUESTION, text)
            (objections if outcome.check == LEAK else remaining).append(unchecked)
    return Story(
        part.name, part_of(table), part.rows, match, tuple(steps), tuple(lineage), context.name,
        most_severe_first(objections), tuple(_about_the_match(predictions, part, match)),
        tuple(name for name in part.by_name if known_at.get(name) == "before"),
        most_severe_first(remaining),
    )  # fmt: skip


def _steps_to(part: Dataset) -> list[Step]:
    """The steps that its rows came through, earliest first."""
    lineage = part.table_source.passport.table.lineage or []
    return ancestry(lineage[-1].output, lineage)[::-1] if lineage else []


def _answers(part: Dataset, steps: Sequence[Step], folder: Path) -> dict[str, str]:
    """When each column is known. An answer may have been given since, on any table on the way."""
    paths = [folder / path for step in steps for table in step.inputs[:1] if (path := table.path)]
    tables = [TableSource.of(path, None).passport.table for path in paths if path.is_file()]
    fields = [field for table in [*tables, part.passport] for field in table.table_schema.fields]
    answers = {field.name: field.known_at for field in fields if field.known_at}
    return answers | {field.name: "after" for field in fields if field.known_at == "after"}


def _examine(
    part: Dataset, known_at: dict[str, str], target: str, progress: Progress | None
) -> AuditContext:
    """The table that was split shows more than its smallest part, so it is used if it can be."""
    source = table_before_split(part) or part.table_source
    table = source.passport.table
    fields = {field.name: field for field in table.table_schema.fields}
    for name in known_at.keys() & part.by_name.keys():
        field = fields.get(name) or Field(name=name)
        fields[name] = field.model_copy(update={"known_at": known_at[name]})
    schema = table.table_schema.model_copy(update={"fields": [*fields.values()]})
    table = table.model_copy(update={"table_schema": schema})
    source = replace(source, stored=source.passport.with_table(table), scans=None)
    roles = {"target": target, "time": part.passport.time, "group": part.passport.group}
    return AuditContext.of(load_dataset(source, {}, roles, progress, ALL_RULES))


def table_before_split(part: Dataset) -> TableSource | None:
    """None if it is gone or changed, or if the part has columns that it lacks."""
    splits = [step for step in _steps_to(part) if step.command == "split" and step.inputs]
    whole = splits[-1].inputs[0] if splits else Snapshot()
    if whole.path is None or whole.origin:
        return None
    path = Path(os.path.relpath((part.table_source.passport_folder / whole.path).resolve()))
    source = TableSource.of(path, None)
    if not is_at_hand(path) or whole.hash != f"sha256:{source.sha256()}":
        return None
    # Reading options that were typed as flags are in the step, and not in the passport.
    if any(keyword.name in splits[-1].options for keyword in keywords_of(ReadOptions)):
        return None
    opened = source.open(read_options(source.passport.table, {})).source
    return source if set(opened.names) >= set(part.by_name) else None


def _is_settled(finding: Finding, steps: Sequence[Step], part: Dataset) -> bool:
    """Whether it only warns against a random split by row, which the actual split avoided."""
    splits = [step for step in steps if step.command == "split"]
    if not splits:
        return False
    ignored = splits[-1].options.get("ignore") or []
    # Every split by time marks its parts as a forecast.
    by_time = part.passport.task == "forecast" and "time" not in ignored
    if finding.check == "time-leak":
        return by_time and finding.columns == part.time_columns
    return finding.check == "repeated-entity" and "group" not in ignored


def _about_the_rows(part: Dataset, steps: Sequence[Step]) -> Iterator[Finding]:
    table = part.table_source.passport.table
    if part_of(table) == "train":
        text = (
            f"{part.name} is the training set, so the model was scored on rows that it was "
            "trained on."
        )
        yield Finding("training-rows", Level.ERROR, text, advice="Evaluate the test set.")
    elif part_of(table) is None:
        text = f"There is no record that the rows of {part.name} were held out from training."
        advice = "Split the data with tabwitness split, and pass the test set to --made-from."
        if part.table_source.is_frame:
            advice += " A copy of a frame has no lineage, so pass the result's .datasets['test']."
        yield Finding("not-held-out", Level.WARNING, text, advice=advice)
    written = steps[-1].output if steps else None
    if written and written.path and part.sha256 and written.hash != f"sha256:{part.sha256}":
        text = f"{part.name} was changed after {steps[-1].command} wrote it."
        advice = "Run that step again, and save your predictions in a file of their own."
        yield Finding("differs", Level.ERROR, text, advice=advice)
    for link in check_lineage(table, part.table_source.passport_folder, rehash):
        if not link.same:
            text = f"The lineage check failed for {link.subject}: {link.detail.removesuffix('.')}."
            yield Finding("differs", Level.ERROR, text, advice="Run the steps again.")


def _fitted_on_test_rows(predictions: Dataset, part: Dataset) -> Iterator[Finding]:
    """A step such as `calibrate` comes after the model, so only the predictions record it."""
    own, inherited = (
        list(leaking_steps(table.table_source.passport.table.lineage or []))
        for table in (predictions, part)
    )
    for text in own:
        if text not in inherited:
            yield Finding("fitted-on-test", Level.ERROR, text)


def _known_leaks(
    steps: Sequence[Step], known_at: dict[str, str], held: set[str]
) -> Iterator[Finding]:
    """Those that a step found or a person declared, and that the model could still have read."""
    faults = [fault for step in steps if step.account for fault in step.account.faults or []]
    found = {
        name
        for fault in faults
        if fault.check == LEAK and (fault.fixed or fault.level != Level.QUESTION)
        for name in fault.columns
        if known_at.get(name) != "before"
    }
    late = {name for name, moment in known_at.items() if moment == "after"}
    if names := tuple(sorted(held & (found | late))):
        text = f"The evaluated data still has known target leakage, in {listing(names)}."
        advice = "Train the model without those columns, and leave them out of the predictions."
        yield Finding(LEAK, Level.WARNING, text, names, advice)


def _too_good(context: AuditContext, skill: float | None) -> Iterator[Finding]:
    """A near-perfect score, where a model that never saw its test rows gets nowhere near."""
    if skill is None or skill < TOO_GOOD:
        return
    try:
        honest = context.ladder.step("honest", context.ladder.honest)
    except (NotApplicable, Skipped):
        return
    if honest and honest.baseline < 1:
        reach = (honest.high - honest.baseline) / (1 - honest.baseline)
        if 1 - reach > _TIMES_THE_ERROR * (1 - TOO_GOOD):
            text = (
                "The score is nearly perfect, while the reference model reaches only "
                f"{context.ladder.metric_name} {honest.score:.2f} with the same columns."
            )
            advice = (
                "Check that the model was not trained on these rows, and that the target was not "
                "one of its inputs."
            )
            yield Finding("too-good", Level.QUESTION, text, advice=advice)


def _about_the_match(predictions: Dataset, part: Dataset, match: Match) -> Iterator[Finding]:
    if not match.certain:
        text = (
            f"Only row and class counts could be compared with {part.name}, and another set of "
            "the split may have the same counts."
        )
        advice = "Keep an ID column in the predictions file."
        yield Finding("unmatched-rows", Level.QUESTION, text, advice=advice)
    for name in (part.passport.group or part.passport.entity, part.passport.time):
        if name and name not in predictions.by_name:
            text = (
                f"The predictions have no column {name}, so the confidence intervals ignore it "
                "and may be too narrow."
            )
            advice = "Keep that column in the predictions file."
            yield Finding("lost-role", Level.WARNING, text, (name,), advice)
    if part_of(part.passport) == "validation":
        text = (
            "These rows are the validation set. If it was used to choose the model, the score is "
            "inflated."
        )
        yield Finding("validation-rows", Level.NOTE, text, advice="Report the test set's score.")
