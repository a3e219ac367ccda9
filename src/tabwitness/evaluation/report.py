"""An evaluation in blocks, for the terminal and the page."""

import math
from collections.abc import Iterator
from itertools import groupby

from tabwitness.evaluation.forecast import describe_forecast
from tabwitness.evaluation.lift import DECILES, scaled
from tabwitness.evaluation.metrics import KINDS, RANKED
from tabwitness.evaluation.paired import Comparison
from tabwitness.evaluation.result import Evaluation, score_text
from tabwitness.evaluation.thresholds import Threshold
from tabwitness.evaluation.verdict import beside, count_text, verdict_of
from tabwitness.evaluation.weak_slice_report import weak_slice_section
from tabwitness.phrasing import (
    counted,
    estimate_text,
    listing,
    number,
    p_text,
    percent,
)
from tabwitness.report.blocks import (
    Block,
    Document,
    Facts,
    Interval,
    Intervals,
    Paragraph,
    Plots,
    Section,
    Table,
)
from tabwitness.results.sections import (
    notices_section,
)

# A larger matrix does not fit a page, and each class's commonest mistake is listed anyway.
_MOST_IN_MATRIX = 12
_SOURCES = {
    "default": "the default",
    "given": "as given",
    "costs": "from the costs",
    "recall": "the highest that reaches the wanted recall here",
    "capacity": "the lowest that stays within the capacity",
}


def describe_evaluation(result: Evaluation) -> Document:
    table = _differences(result, result.versus) if result.versus else _scores(result)
    sections = [
        Section("The scores", [table, Facts(list(_basis(result)))], in_terminal=True),
        Section(
            "As a forecast",
            describe_forecast(result.forecast) if result.forecast else [],
            in_terminal=True,
        ),
        notices_section(result.notices),
        Section("Each model", [_scores(result)] if result.versus else []),
        Section("Plots", [Plots(result.plots)]),
        weak_slice_section(result.weak_slices),
        Section("Slices", list(_slices(result)), in_terminal=True),
        Section("Lift and gain", list(_deciles(result)), in_terminal=bool(result.capacity)),
        Section("Each class", list(_classes(result))),
    ]
    summary = f"{counted(result.rows, 'row')}, {result.task}"
    return Document("evaluate", result.name, summary, verdict_of(result), result.level, sections)


def _title(result: Evaluation, name: str) -> str:
    averaged = result.task == "multiclass" and (name in RANKED or name == "f1")
    return KINDS[name].title + " (macro)" * averaged


def _differences(result: Evaluation, versus: Comparison) -> Table:
    head = ("", listing(result.scores, 1), listing(versus.columns, 1), "Difference", "Do nothing")
    rows = []
    for name, gap in versus.differences.items():
        estimate = result.metrics[name]
        values = (estimate.value, versus.metrics[name].value, result.baselines.get(name))
        first, second, nothing = (beside(name, value, estimate) for value in values)
        rows.append((_title(result, name), first, second, score_text(name, gap), nothing))
    return Table(head, rows, frozenset(range(1, len(head))))


def _scores(result: Evaluation) -> Table:
    versus, ceiling = result.versus, result.ceiling
    head = ["", listing(result.scores, 1)]
    head += [listing(versus.columns, 1)] if versus else []
    head += ["Do nothing"] + ["Ceiling"] * bool(ceiling)
    rows = []
    for name, estimate in result.metrics.items():
        row = [_title(result, name), score_text(name, estimate)]
        if versus:
            row.append(score_text(name, versus.metrics[name]) if name in versus.metrics else "")
        row.append(beside(name, result.baselines.get(name), estimate))
        row += [beside(name, ceiling.scores.get(name), estimate)] if ceiling else []
        rows.append(row)
    return Table(head, rows, frozenset(range(1, len(head))))


def _basis(result: Evaluation) -> Iterator[tuple[str, str]]:
    if result.task == "binary":
        one = result.classes[1]
        yield "Positive class", f"{one.name}, in {counted(one.rows, 'row')} ({percent(one.share)})"
    elif result.classes and len(result.scores) > 1:
        pairs = zip(result.scores, result.classes, strict=True)
        yield "Classes", listing((f"{column} is {scores.name}" for column, scores in pairs), 10)
    if result.threshold:
        yield from _threshold(result.threshold)
    yield from _decision(result)
    if at := result.at_prevalence:
        text = f"average precision {score_text('average_precision', at.average_precision)}"
        text += f", precision {score_text('precision', at.precision)}" if at.precision else ""
        yield f"At {number(100 * at.prevalence)}% positives", text
    if undone := result.correction:
        weights = [number(weight) for weight in undone.class_weights]
        rule = (
            f"p / (p + {weights[1]} (1 - p)) replaces each probability"
            if result.task == "binary"
            else f"The probabilities are divided by {listing(weights, 10)}, and scaled to add to 1"
        )
        before = score_text("brier", undone.brier_as_is)
        yield "Weights undone", f"{rule}. As given, the Brier score was {before}."
    if (versus := result.versus) and (panel := versus.by_series):
        first, second = listing(result.scores, 1), listing(versus.columns, 1)
        text = (
            f"{first} wins {panel.wins:,} and {second} {panel.losses:,} of the {panel.series:,} "
            f"in {listing(panel.columns)}; {p_text(panel.p_value)}, allowing for shared shocks. "
            "The table above pools all rows."
        )
        yield "Series by series", text
    elif versus and versus.better is None and math.isfinite(versus.resolution):
        text = f"a difference of {number(versus.resolution, 2)} in {KINDS[versus.metric].title}"
        if versus.rows_needed:
            text += (
                f". The one seen would need about {float(f'{versus.rows_needed:.2g}'):,.0f} rows"
            )
        yield "These rows can find", text
    # A ceiling explains a score that falls short, not one that is perfect or no better than chance.
    if result.ceiling or not {"near-perfect", "no-skill"} & {f.check for f in result.findings}:
        yield "Label noise", _noise(result)
    if result.weight:
        yield "Weights", f"{result.weight}, worth {counted(round(result.effective_rows), 'row')}"
    yield "95% intervals", result.intervals


def _threshold(cut: Threshold) -> Iterator[tuple[str, str]]:
    value = number(cut.value, 3 if cut.source == "costs" else 15)
    text = f"above {value}, {_SOURCES[cut.source]}; it flags {percent(cut.flagged)} of rows"
    if cut.class_weight and cut.value != 0.5 and cut.source != "capacity":
        text += f", like a weight of {number(cut.class_weight)} on positives"
    yield "Threshold", text
    if cut.source == "recall":
        sure = "no threshold is, with so few positives"
        yield "Sure of that recall", sure if cut.safer is None else f"above {number(cut.safer, 15)}"


def _decision(result: Evaluation) -> Iterator[tuple[str, str]]:
    if capacity := result.capacity:
        text = (
            f"{counted(capacity.rows, 'row')} ({percent(capacity.share)}) hold "
            f"{count_text(capacity.positives)} positives, {count_text(capacity.extra)} more than "
            "at random"
        )
        if result.threshold and result.threshold.source == "costs":
            text += ". At these costs it does not pay to fill the capacity"
        elif capacity.from_ties:
            text += f". Pick the last {capacity.from_ties:,} at random from the next, equal scores"
        yield "Capacity", text
    if policy := result.policy:
        constant = beside("mae", policy.constant_cost, policy.cost)
        yield (
            "Cost for each row",
            f"{estimate_text(policy.cost)}, against {constant} for flagging {policy.constant}",
        )
        saving = estimate_text(scaled(policy.saving, result.rows))
        yield f"Saving on {counted(result.rows, 'row')}", saving


def _deciles(result: Evaluation) -> Iterator[Block]:
    rows = [
        (
            str(decile.decile), percent(decile.positive_share), f"{decile.lift:.2f}",
            estimate_text(decile.gain, share=True) if decile.decile < DECILES else "100%",
            estimate_text(decile.cumulative_lift) if decile.decile < DECILES else "1",
        )
        for decile in result.deciles
    ]  # fmt: skip
    head = ("Decile", "Positive", "Lift", "Cumulative gain", "Cumulative lift")
    yield Table(head, rows, frozenset(range(len(head))))
    if rows:
        text = (
            f"Decile 1 has the highest scores in {listing(result.scores, 1)}. Gain is the share of "
            "all positives found, and lift is how many times more that is than at random."
        )
        yield Paragraph(text, quiet=True)


def _noise(result: Evaluation) -> str:
    ceiling = result.ceiling
    if ceiling is None:
        return "unknown; give --label-noise or --checked to see the ceiling that it sets"
    noise, classed = ceiling.noise, bool(result.classes)
    size = f"{number(100 * noise.value)}%" if classed else number(noise.value)
    size = score_text("accuracy" if classed else "rmse", noise) if ceiling.checked else size
    text = f"{size} of labels are wrong" if classed else f"a standard deviation of {size}"
    return text + (f", by {ceiling.checked:,} checked rows" if ceiling.checked else ", as stated")


def _slices(result: Evaluation) -> Iterator[Block]:
    name, whole = result.metric, result.metrics[result.metric]
    for column, group in groupby(result.slices, lambda one: one.column):
        slices = list(group)
        drawn = [
            Interval.of(
                f"{one.value} ({counted(one.rows, 'row')})" + (", worse" if one.worse else ""),
                one.score, score_text(name, one.score), one.worse,
            )
            for one in slices
            if one.score
        ]  # fmt: skip
        if drawn:
            start = min(whole.value, *(interval.low for interval in drawn))
            # One slice of a few rows must not squeeze the others into a corner.
            end = max(
                whole.value,
                *(min(interval.high, 2 * abs(interval.value) + 1e-9) for interval in drawn),
            )
            caption = f"{KINDS[name].title} by {column}"
            yield Intervals(drawn, start, max(end, start + 1e-9), whole.value, caption)
        if unscored := [one.value for one in slices if not one.score]:
            text = f"Too few rows, or only one class, where {column} is {listing(unscored)}."
            yield Paragraph(text, quiet=True)


def _classes(result: Evaluation) -> Iterator[Block]:
    if not result.classes or not result.classes[0].predicted_as:
        return
    names, rows = [label.name for label in result.classes], []
    for place, scores in enumerate(result.classes):
        mistakes = [0 if at == place else count for at, count in enumerate(scores.predicted_as)]
        most = max(mistakes)
        shares = [
            score_text("recall", share) if share else ""
            for share in (scores.recall, scores.precision)
        ]
        mistaken = f"{names[mistakes.index(most)]} ({most:,})" if most else ""
        rows.append([scores.name, f"{scores.rows:,}", *shares, mistaken])
    yield Table(
        ("Class", "Rows", "Recall", "Precision", "Most taken for"), rows, frozenset([1, 2, 3])
    )
    if len(names) <= _MOST_IN_MATRIX:
        matrix = [[label.name, *(f"{n:,}" for n in label.predicted_as)] for label in result.classes]
        head = ["True ↓  Predicted →", *names]
        yield Table(head, matrix, frozenset(range(1, len(head))))
