"""Four sources of error, each with its own remedy. More rows help with only some."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabwitness.checks.context import AuditContext
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import listing, number, percent

# A score whose margin of error is this small needs no more rows.
_TIGHT = 0.02


@dataclass(frozen=True)
class Budget:
    """One source of error: how large it is here, and what would reduce it."""

    name: str
    state: str
    remedy: str
    more_rows_help: bool

    @property
    def label(self) -> str:
        return "selection bias" if self.name == "selection" else self.name


def four_budgets(context: AuditContext, findings: Sequence[Finding]) -> list[Budget]:
    raised = {finding.check for finding in findings if finding.level is not Level.NOTE}
    return [_sampling(context), _selection(context, raised), _coverage(findings), _labels(context)]


def _sampling(context: AuditContext) -> Budget:
    last = context.ladder.steps[-1]
    half = (last.high - last.low) / 2
    state = f"The margin of error of the last {context.ladder.metric_name} is ±{number(half, 1)}."
    if half <= _TIGHT:
        return Budget("sampling noise", state, "More rows would add little.", False)
    remedy = "Four times as many rows would halve it."
    if context.ladder.honest.by_entity:
        remedy = "Four times as many entities would halve it. More rows of the same ones would not."
    elif context.study.times is not None:
        remedy = "A longer period would reduce it. More frequent rows would not."
    elif not context.count.study.whole:
        remedy = "The model was given a sample, so the whole table's margin is smaller."
    return Budget("sampling noise", state, remedy, True)


def _selection(context: AuditContext, raised: set[str]) -> Budget:
    signs = {
        "missing-pattern": "a pattern in its missing values",
        "drift": "drift over time",
        "capped": "capped values",
    }
    seen = listing(words for check, words in signs.items() if check in raised)
    state = f"The table shows {seen}." if seen else "A table cannot show which rows were left out."
    if context.passport.population:
        state += f" It covers: {context.passport.population}."
    remedy = "If the rows are not representative, more rows of the same kind will not help."
    return Budget("selection", state, remedy, False)


def _coverage(findings: Sequence[Finding]) -> Budget:
    rare = next((finding for finding in findings if finding.check == "rare-class"), None)
    if rare is None:
        return Budget(
            "coverage",
            "No rare class was found.",
            "Cases that never appear in the table cannot be checked.",
            False,
        )
    return Budget(
        "coverage",
        rare.headline,
        "Collect such rows deliberately: a random sample adds few.",
        False,
    )


def _labels(context: AuditContext) -> Budget:
    doubts = context.label_doubts
    if doubts is None:
        state = "Errors in the target cannot be estimated from this table."
        return Budget("label noise", state, "More rows would not remove them.", False)
    if not doubts.beyond_overlap:
        state = "Any errors look like ordinary overlap between classes."
        return Budget("label noise", state, "There is no sign that the labels need fixing.", False)
    state = f"About {percent(doubts.floor.value)} of the labels seem wrong."
    return Budget("label noise", state, "Better labels would help, and more rows would not.", False)
