"""The story in blocks, for someone who was not there."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tabwitness.checks.catalog import BY_NAME
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.target import METRIC_NAMES
from tabwitness.passports.account import DROPPED_AS_LATE, Fault
from tabwitness.passports.lineage import ancestry
from tabwitness.passports.model import Snapshot, Step
from tabwitness.phrasing import counted, listing, percent
from tabwitness.report.blocks import (
    Block,
    Command,
    Document,
    Facts,
    Intervals,
    Items,
    Paragraph,
    Section,
    Table,
)
from tabwitness.results.sections import item_of
from tabwitness.shell import shell_command
from tabwitness.story.result import Story
from tabwitness.story.review import LEAK

_PARTS = {"train": "training", "validation": "validation", "test": "test"}


class Score(NamedTuple):
    truth: str
    rows: int  # that were evaluated
    text: str
    meaning: str  # of the metric
    chart: Intervals


def refusal(story: Story) -> str | None:
    """The recommendation, if something stands against the score."""
    if not story.objections:
        return None
    first = story.objections[0]
    is_question = first.level is Level.QUESTION
    reason = first.headline
    if first.check == LEAK:
        names, single = _names(first.columns), len(first.columns) == 1
        reason = f"{names} {'reveals' if single else 'reveal'} the outcome (target leakage)."
        if is_question:
            reason = (
                f"Someone must confirm that {names} {'is' if single else 'are'} known before the "
                "outcome."
            )
    return f"Do not rely on this score{' yet' if is_question else ''}. {reason}"


def describe_story(story: Story, scored: Document, score: Score) -> Document:
    """`scored` is the evaluation's own report, with the recommendation as its verdict."""
    details = scored.sections
    if story.objections:  # the terminal then shows no figure that could be taken for a result
        details = [replace(section, in_terminal=False) for section in details]
    objections = Items([item_of(finding) for finding in story.objections])
    sections = [
        Section("Summary", [Facts(list(_in_short(story, score)))], in_terminal=True),
        Section("Why the score is not reliable", [objections], in_terminal=True),
        Section("Problems found in the data", list(_faults(story))),
        Section("Changes made to the data", list(_repairs(story))),
        Section("How the rows were split", list(_split(story))),
        Section("The score against its baseline", [score.chart]),
        Section("Open issues", list(_open(story))),
        *details,
        Section("Data lineage", list(_trail(story))),
    ]
    refused = any(finding.level is not Level.QUESTION for finding in story.objections)
    raw = _name(story.steps[0].inputs[0]) if story.steps and story.steps[0].inputs else story.name
    return replace(
        scored,
        title=f"Predicting {score.truth}",
        summary=f"from {raw} to {scored.title}",
        level=Level.ERROR if refused else scored.level,
        detail="",
        sections=sections,
    )


def _name(table: Snapshot) -> str:
    return (table.path or "a table in memory").rpartition("/")[2]


def _names(columns: Sequence[str], most: int = 3) -> str:
    """A long name keeps both its ends, since two such names often differ only at the last."""
    return listing((n if len(n) <= 40 else f"{n[:26]}…{n[-12:]}" for n in columns), most)


def _recorded(story: Story) -> list[Fault]:
    """With the columns that were declared to leak, which `clean` drops without a finding."""
    accounts = [step.account for step in story.steps if step.account]
    faults = [fault for account in accounts for fault in account.faults or []]
    known = {name for fault in faults if fault.check == LEAK for name in fault.columns}
    declared = [
        Fault(check=LEAK, level=str(Level.ERROR), columns=change.columns, count=0, fixed=True)
        for account in accounts
        for change in account.changes or []
        if change.action == DROPPED_AS_LATE and not known.issuperset(change.columns)
    ]
    return [*declared, *faults]


def _in_short(story: Story, score: Score) -> Iterator[tuple[str, str]]:
    faults = _recorded(story)
    if fixed := [fault for fault in faults if fault.fixed]:
        text = f"{counted(len(fixed), 'problem')} fixed before the model was trained."
        if leaks := {name for fault in fixed if fault.check == LEAK for name in fault.columns}:
            text += f" Dropped {counted(len(leaks), 'column')} with target leakage."
        yield "Data", text
    part = f", the {_PARTS[story.part]} set" if story.part else ""
    some = "The" if score.rows == story.rows else f"{score.rows:,} of the"
    yield "Scored on", f"{some} {counted(story.rows, 'row')} of {story.name}{part}."
    yield "Unreliable score" if story.objections else "Score", score.text
    if not story.objections:
        yield "How to read it", score.meaning
    if story.trusted:
        yield "Assumed", f"Declared as known before the outcome: {_names(story.trusted)}."
    yield from (("Keep in mind", finding.message) for finding in story.cautions)
    found = [*story.objections, *story.cautions, *story.remaining]
    asked = sum(finding.level is Level.QUESTION for finding in found)
    counts = {"finding": len(found) - asked, "unanswered question": asked}
    text = listing(counted(count, noun) for noun, count in counts.items() if count) or "None"
    yield (
        "Open issues",
        f"{text}."
        if story.objections
        else f"{text}. No remaining target leakage was found, though weak leakage can be missed.",
    )


def _fault_text(fault: Fault) -> str:
    check = BY_NAME.get(fault.check)
    text = check.redacted.replace("{count}", f"{fault.count:,}") if check else fault.check
    if fault.check == LEAK:
        text = "Target leakage: the column reveals the outcome"
    if fault.cost:
        metric, before, after = fault.cost
        title = METRIC_NAMES.get(metric, metric)
        text += f". The reference model's {title} is {before:.2f} with it and {after:.2f} without"
    return f"{text}."


def _outcome(fault: Fault, dropped: set[str]) -> str:
    if fault.fixed:
        return "fixed"
    return "column dropped" if fault.columns and dropped >= set(fault.columns) else "not fixed"


def _faults(story: Story) -> Iterator[Block]:
    changes = [
        change for step in story.steps if step.account for change in step.account.changes or []
    ]
    dropped = {name for change in changes if change.unit == "column" for name in change.columns}
    faults = sorted(_recorded(story), key=lambda fault: (not fault.fixed, fault.check != LEAK))
    rows = [
        (_fault_text(fault), _names(fault.columns), _outcome(fault, dropped))
        for fault in faults
        if fault.fixed or fault.level != Level.QUESTION  # a question is not yet a problem
    ]
    yield Table(("Problem", "Columns", "Outcome"), rows, wraps=True)
    cleanings = [step for step in story.steps if step.command == "clean"]
    if not cleanings:
        yield Paragraph(
            "The table was not processed by tabwitness clean, so no problems are on record."
        )
    elif not all(step.account for step in cleanings):
        yield Paragraph("An earlier version cleaned the table, and kept no record of its problems.")
    elif not rows:
        beyond = ", apart from those that the changes below fix" if changes else ""
        yield Paragraph(f"Cleaning found no problems{beyond}.")
    if omitted := sum(step.account.omitted or 0 for step in cleanings if step.account):
        yield Paragraph(f"{omitted:,} more problems and changes are not on record.", quiet=True)


def _repairs(story: Story) -> Iterator[Block]:
    rows = []
    for step in story.steps:
        if step.account is None and step.command not in ("split", "save") and step.inputs:
            size = f"{counted(step.inputs[0].rows, 'row')} in, {step.output.rows:,} out"
            rows.append((step.command, size, "no details are on record", ""))
        for change in (step.account and step.account.changes) or []:
            how = change.action + _fitted_on(step, story)
            size = counted(change.count, change.unit)
            rows.append((step.command, size, how, _names(change.columns)))
    yield Table(("Step", "Changed", "How", "Columns"), rows, wraps=True)
    yield Paragraph("" if rows else "No value was changed.")


def _fitted_on(step: Step, story: Story) -> str:
    place = step.fitted_on
    if step.command != "impute" or place is None or not 0 <= place < len(step.inputs):
        return ""
    table = step.inputs[place]
    splits = [made for made in ancestry(table, story.lineage) if made.command == "split"]
    return f", fitted on the {splits[0].part} rows" if splits else ", fitted on all rows"


def _split(story: Story) -> Iterator[Block]:
    splits = [step for step in story.steps if step.command == "split" and step.inputs]
    for step in splits:
        whole, account = step.inputs[0].rows, step.account
        yield Paragraph((account and account.summary) or "The method is not on record.")
        parts = (account and account.parts) or {step.part or "": step.output.rows}
        rows = [
            (name, f"{rows:,}", percent(rows / max(whole, 1)), "yes" if name == step.part else "")
            for name, rows in parts.items()
        ]
        yield Table(("Set", "Rows", "Percent", "Scored here"), rows, frozenset({1, 2}))
    if not splits:
        yield Paragraph("No split is on record.")


def _open(story: Story) -> Iterator[Block]:
    if story.objections:
        yield Paragraph("First resolve the reasons why the score is not reliable, listed above.")
    alike: dict[tuple[str, Level], list[Finding]] = {}
    for finding in (*story.cautions, *story.remaining):
        alike.setdefault((finding.check, finding.level), []).append(finding)
    rows = [(_kind(first), _with_others(first, others)) for first, *others in alike.values()]
    yield Table(("Status", "Issue"), rows)
    text = f"For the evidence on an issue in the data, run tabwitness audit on {story.examined}."
    yield Paragraph(text if rows else f"An audit of {story.examined} finds nothing else.", True)


def _with_others(first: Finding, others: Sequence[Finding]) -> str:
    names = [*dict.fromkeys(finding.columns[0] for finding in others if finding.columns)]
    where = f", in {_names(names)}" if names else ""
    return f"{first.message} {len(others):,} more of this kind{where}." if others else first.message


def _kind(finding: Finding) -> str:
    return "question" if finding.level is Level.QUESTION else "not fixed"


def _digest(table: Snapshot) -> str:
    return table.hash.removeprefix("sha256:")[:12] if table.hash and table.path else ""


def _trail(story: Story) -> Iterator[Block]:
    tables = [("raw", table) for step in story.steps[:1] for table in step.inputs[:1]]
    tables += [(step.command, step.output) for step in story.steps]
    rows = [
        (
            step,
            _name(table),
            f"{table.rows:,}",
            _digest(table),
        )
        for step, table in tables
    ]
    yield Table(("Step", "Table", "Rows", "SHA-256"), rows, frozenset({2}))
    match = story.match
    truth = f"a recoding of {match.truth}" if match.recoded else match.truth
    agreed = listing(["the number of rows", truth, *match.columns])
    yield Paragraph(
        f"The predictions match {story.name} on {agreed}. The model was trained outside "
        "tabwitness, so its inputs are not on record.",
        quiet=True,
    )
    if story.passport and (file := story.passport.name.removesuffix(".passport.json")):
        yield Command(shell_command(["tabwitness", "verify", str(story.passport.with_name(file))]))
