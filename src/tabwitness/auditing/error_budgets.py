"""Four sources of error, each with its own remedy. More rows help with only some."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabwitness.checks.context import AuditContext
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import listing, number, percent

# A score that is known to within this needs no more rows.
_TIGHT = 0.02


@dataclass(frozen=True)
class Budget:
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
    state = f"The last step's {context.ladder.metric_name} is known to ±{number(half, 1)}."
    if half <= _TIGHT:
        return Budget("sampling noise", state, "More rows would add little.", False)
    remedy = "Four times the rows would halve that."
    if context.ladder.honest.by_entity:
        remedy = "Four times the entities would halve that. More rows of the same ones would not."
    elif context.study.times is not None:
        remedy = "A longer period would narrow that. Closer readings would not."
    elif not context.count.study.whole:
        remedy = "The table has more rows than the model was given, so its own noise is smaller."
    return Budget("sampling noise", state, remedy, True)


def _selection(context: AuditContext, raised: set[str]) -> Budget:
    signs = {
        "missing-pattern": "gaps that are not random",
        "drift": "change over time",
        "capped": "cut-off values",
    }
    seen = listing(words for check, words in signs.items() if check in raised)
    state = f"The table shows {seen}." if seen else "The table cannot show what was left out of it."
    if context.passport.population:
        state += f" It covers: {context.passport.population}."
    return Budget(
        "selection", state, "It takes a better way of choosing rows, and not more of them.", False
    )


def _coverage(findings: Sequence[Finding]) -> Budget:
    rare = next((finding for finding in findings if finding.check == "rare-class"), None)
    if rare is None:
        return Budget(
            "coverage",
            "No rare class was seen.",
            "Only kinds of row that never got in could be lacking.",
            False,
        )
    return Budget(
        "coverage", rare.headline, "Collect such rows on purpose: random ones add few.", False
    )


def _labels(context: AuditContext) -> Budget:
    doubts, remedy = context.label_doubts, "It takes better labelling, and not more rows."
    if doubts is None:
        return Budget(
            "label noise",
            "Error in a measured target cannot be seen from the table.",
            remedy,
            False,
        )
    if not doubts.beyond_overlap:
        state = "Any errors look like ordinary overlap between classes."
        return Budget("label noise", state, "Nothing here calls for new labels.", False)
    state = f"About {percent(doubts.floor.value)} of labels seem wrong."
    return Budget("label noise", state, remedy, False)
