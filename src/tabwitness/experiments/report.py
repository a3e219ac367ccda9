"""An experiment in blocks, for the terminal and the page."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from tabwitness.experiments.breakdown_report import breakdown_sections
from tabwitness.experiments.recommendation import decision_section, headline
from tabwitness.experiments.result import Answer, Effect, Experiment, effect_text
from tabwitness.experiments.sequential.report import section_of
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import (
    counted,
    estimate_text,
    listing,
    number,
    p_figure,
    supported,
)
from tabwitness.report.blocks import (
    Block,
    Document,
    Facts,
    Interval,
    Intervals,
    Item,
    Items,
    Plots,
    Section,
    Table,
)
from tabwitness.results.sections import (
    checks_section,
    item_of,
    notices_section,
)

_TITLES = {
    "plain": "Difference in means",
    "cuped": "CUPED",
    "aipw": "AIPW",
    "hybrid": "Hybrid AIPW",
}
# Green is only for a decision to ship with no open finding.
_COLOURS = {"do-not-ship": Level.ERROR, "invalid": Level.ERROR}


def describe_experiment(result: Experiment) -> Document:
    peeking = result.peeking
    aided = [effect for effect in result.effects if len(effect.answers) > 1]
    items = [_item(finding) for finding in result.found]
    sections = [
        *([section_of(peeking)] if peeking else []),
        Section("Effects", list(_effects(result)), in_terminal=True, terminal_blocks=2),
        decision_section(result),
        *breakdown_sections(result),
        Section("Findings", [Items(items)], in_terminal=True),
        notices_section(result.notices),
        Section("Each estimator", list(_estimators(result, aided)), len(aided) == 1),
        Section("Covariates", list(_balance(result))),
        checks_section(result.checks),
    ]
    summary = f"{counted(sum(result.arms.values()), 'unit')} in {len(result.arms)} arms"
    verdict = headline(result)
    if result.periods:
        verdict += " The allocation changed, so arms are compared within periods."
    level = _COLOURS.get(result.decision, result.level)
    if result.decision == "inconclusive":
        level = level or Level.QUESTION
    return Document("experiment", result.name, summary, verdict, level, sections)


def _effects(result: Experiment) -> Iterator[Block]:
    effects, rows = result.effects, []
    for effect in effects:
        scale, unit = (100, "%") if effect.kind == "proportion" else (1, "")
        level, _, _ = supported(
            scale * effect.control_level, scale * effect.low, scale * effect.high, fine=True
        )
        change = effect_text(effect, effect.estimate, effect.low, effect.high)
        relative = estimate_text(effect.relative, share=True, fine=True) if effect.relative else ""
        row = [effect.metric, effect.arm, level + unit, change, relative]
        rows.append(row + ([] if effect.p_value is None else [p_figure(effect.p_value)]))
    head = ["Metric", "Arm", "Control", "Effect (95% CI)", "Relative effect"]
    if not result.peeking:
        head.append("p")
    yield Table(head, rows, frozenset(range(2, len(head))))
    yield Facts(list(_basis(result)))
    for metric, group in groupby(effects, lambda effect: effect.metric):
        drawn = [
            _line(result.title_of(effect.arm), effect, effect, effect.significant)
            for effect in group
        ]
        caption = f"Effect on {metric}, against {result.title_of(result.control)}"
        yield from _about_zero(drawn, caption)


def _basis(result: Experiment) -> Iterator[tuple[str, str]]:
    sizes = [f"{result.title_of(name)} has {count:,}" for name, count in result.arms.items()]
    yield "Arms", listing([f"{sizes[0]} units (control)", *sizes[1:]], 8)
    if result.unit:
        text = f"one per {listing(result.unit)}, from {result.rows:,} rows; means are per row"
        yield "Units", text
    text = listing(dict.fromkeys(_TITLES[effect.estimator] for effect in result.effects))
    if result.periods:
        text += f" within {result.periods} periods"
    worths = [a.worth for e in result.effects for a in e.answers if a.estimator == e.estimator]
    if known := [worth for worth in worths if worth is not None]:
        text += f", {_worth(min(known), max(known))}"
    if len(result.effects) == 1:
        (effect,) = result.effects
        scale, unit = (100, " pp") if effect.kind == "proportion" else (1, "")
        text += f"; standard error {number(scale * effect.standard_error)}{unit}"
    yield "Estimator", text
    if moved := [balance.column for balance in result.balance if not balance.used]:
        yield "Not adjusted for", f"{listing(moved)}, which the treatment seems to have changed"
    if result.peeking:
        text = (
            "95% confidence intervals, widened for sequential testing and for the number of effects"
        )
        yield "Intervals", text
    elif len(result.effects) > 1:
        family = f"{len(result.effects)} effects"
        if any(criterion.aim.margin for criterion in result.ruling.criteria):
            family = "goals and guardrails separately"
        yield "Intervals", f"95% confidence intervals; p-values are Holm-adjusted for {family}"


def _worth(least: float, most: float) -> str:
    low, high = round(100 * least), round(100 * most)
    if high <= 0:
        return "with no variance reduction"
    up_to = "up to " if low < high else ""
    return f"equivalent to {up_to}{high:,}% more units"


def _estimators(result: Experiment, effects: Sequence[Effect]) -> Iterator[Block]:
    def label(effect: Effect, answer: Answer) -> str:
        text = _TITLES[answer.estimator]
        if answer.estimator == effect.estimator:
            text += " (used for the decision)"
        if answer.worth is not None:
            return f"{text}, {_worth(answer.worth, answer.worth)}"
        confounded = result.observational and answer.estimator == "plain"
        return f"{text}, confounded" if confounded else text

    for effect in effects:
        drawn = [
            _line(label(effect, answer), effect, answer, answer.estimator == effect.estimator)
            for answer in effect.answers
        ]
        yield from _about_zero(drawn, f"Effect of {result.title_of(effect.arm)} on {effect.metric}")
        if weights := effect.answers[-1].weights:
            parts = (f"{name} {weight:z.2f}" for name, weight in weights.items())
            yield Facts([("Hybrid weights", listing(parts, 12))])


def _balance(result: Experiment) -> Iterator[Block]:
    yield Plots(result.plots)
    rows = [
        (
            balance.column if balance.used else f"{balance.column} (not used)",
            f"{balance.difference:.2f}",
            p_figure(balance.p_value) if balance.weighted is None else f"{balance.weighted:.2f}",
        )
        for balance in result.balance
    ]
    last = "After weighting" if result.observational else "p, adjusted"
    head = ("Covariate", "Largest difference, in standard deviations", last)
    yield Table(head, rows, frozenset([1, 2]))


def _item(finding: Finding) -> Item:
    rows = listing(map(str, finding.rows[:5]))
    return item_of(finding, f"For example, rows {rows}." if len(finding.rows) > 1 else "")


def _line(label: str, effect: Effect, found: Effect | Answer, strong: bool) -> Interval:
    figures = found.estimate, found.low, found.high
    return Interval(label, *figures, effect_text(effect, *figures), strong)


def _about_zero(drawn: Sequence[Interval], caption: str) -> Iterator[Intervals]:
    if all(math.isfinite(line.high - line.low) for line in drawn):
        yield Intervals.around(drawn, 0, caption)
