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

# A larger matrix does not fit a page, and each class's most common mistake is listed anyway.
_MOST_IN_MATRIX = 12
_SOURCES = {
    "default": "the default",
    "given": "as given",
    "costs": "set by the costs",
    "recall": "the highest that reaches the requested recall on these rows",
    "capacity": "the lowest that stays within the capacity",
}


def describe_evaluation(result: Evaluation) -> Document:
    table = _differences(result, result.versus) if result.versus else _scores(result)
    sections = [
        Section(
            "Forecast accuracy",
            describe_forecast(result.forecast) if result.forecast else [],
            in_terminal=True,
        ),
        Section("Metrics", [table, Facts(list(_basis(result)))], in_terminal=True),
        notices_section(result.notices),
        Section("Metrics by model", [_scores(result)] if result.versus else []),
        Section("Plots", [Plots(result.plots)]),
        weak_slice_section(result.weak_slices),
        Section("Slices", list(_slices(result)), in_terminal=True),
        Section("Lift and gain", list(_deciles(result)), in_terminal=bool(result.capacity)),
        Section("Metrics by class", list(_classes(result))),
    ]
    summary = f"{counted(result.rows, 'row')}, {result.task}"
    return Document("evaluate", result.name, summary, verdict_of(result), result.level, sections)


def _title(result: Evaluation, name: str) -> str:
    averaged = result.task == "multiclass" and (name in RANKED or name == "f1")
    return f"{KINDS[name].title} (macro)" if averaged else KINDS[name].title


def _differences(result: Evaluation, versus: Comparison) -> Table:
    head = ("", listing(result.scores, 1), listing(versus.columns, 1), "Difference", "Baseline")
    rows = []
    for name, difference in versus.differences.items():
        estimate = result.metrics[name]
        values = (estimate.value, versus.metrics[name].value, result.baselines.get(name))
        first, second, baseline = (beside(name, value, estimate) for value in values)
        rows.append((_title(result, name), first, second, score_text(name, difference), baseline))
    return Table(head, rows, frozenset(range(1, len(head))))


def _scores(result: Evaluation) -> Table:
    versus, ceiling = result.versus, result.ceiling
    head = ["", listing(result.scores, 1)]
    head += [listing(versus.columns, 1)] if versus else []
    head += ["Baseline", "Ceiling"] if ceiling else ["Baseline"]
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
        positive = result.classes[1]
        rows = counted(positive.rows, "row")
        yield "Positive class", f"{positive.name}, in {rows} ({percent(positive.share)})"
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
            f"Each probability p is replaced by p / (p + {weights[1]} (1 - p))"
            if result.task == "binary"
            else f"The probabilities are divided by {listing(weights, 10)} and rescaled to sum to 1"
        )
        before = score_text("brier", undone.brier_as_is)
        yield "Class weight correction", f"{rule}. Before that, the Brier score was {before}."
    if (versus := result.versus) and (panel := versus.by_series):
        first, second = listing(result.scores, 1), listing(versus.columns, 1)
        text = (
            f"{first} is better in {panel.wins:,} and {second} in {panel.losses:,} of the "
            f"{panel.series:,} series by {listing(panel.columns)} ({p_text(panel.p_value)}, "
            "allowing for shocks that affect all series). The table above pools all rows."
        )
        yield "By series", text
    elif versus and versus.better is None and math.isfinite(versus.resolution):
        text = f"{number(versus.resolution, 2)} in {KINDS[versus.metric].title}, with 80% power"
        if versus.rows_needed:
            rows = f"{float(f'{versus.rows_needed:.2g}'):,.0f}"
            text += f". Detecting the observed difference would need about {rows} rows"
        yield "Detectable difference", text
    if result.ceiling or _could_be_label_noise(result):
        yield "Label noise", _noise(result)
    if result.weight:
        yield "Weights", f"{result.weight}; effective sample size {result.effective_rows:,.0f}"
    yield "Ranges", f"95% confidence intervals, which {result.intervals}"


def _could_be_label_noise(result: Evaluation) -> bool:
    """Wrong labels cannot explain a perfect score, a useless one, or a forecast's error."""
    checks = {finding.check for finding in result.findings}
    explained = checks & {"no-skill", "reversed", "maybe-forecast"}
    return not (explained or result.forecast or result.is_nearly_perfect)


def _threshold(cut: Threshold) -> Iterator[tuple[str, str]]:
    value = number(cut.value, 3 if cut.source == "costs" else 15)
    text = f"above {value}, {_SOURCES[cut.source]}; it flags {percent(cut.flagged)} of rows"
    if cut.class_weight and cut.value != 0.5 and cut.source != "capacity":
        text += f", equivalent to a class weight of {number(cut.class_weight)} on positives"
    yield "Threshold", text
    if cut.source == "recall":
        text = "none: there are too few positives to be confident of that recall on new rows"
        if cut.safer is not None:
            text = f"above {number(cut.safer, 15)}, to be confident of that recall on new rows"
        yield "Safer threshold", text


def _decision(result: Evaluation) -> Iterator[tuple[str, str]]:
    if capacity := result.capacity:
        text = (
            f"{counted(capacity.rows, 'row')} ({percent(capacity.share)}) contain "
            f"{count_text(capacity.positives)} positives, {count_text(capacity.extra)} more than "
            "at random"
        )
        if result.threshold and result.threshold.source == "costs":
            text += ". At these costs it does not pay to fill the capacity"
        elif capacity.from_ties:
            text += (
                f". The next scores are tied, so pick the last {capacity.from_ties:,} of these "
                "rows at random"
            )
        yield "Capacity", text
    if policy := result.policy:
        constant = beside("mae", policy.constant_cost, policy.cost)
        yield (
            "Cost per row",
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
            f"Decile 1 has the highest scores in {listing(result.scores, 1)}. Gain is the "
            "percentage of all positives found. Lift is the ratio of that to random selection."
        )
        yield Paragraph(text, quiet=True)


def _noise(result: Evaluation) -> str:
    ceiling = result.ceiling
    if ceiling is None:
        return "unknown; pass --label-noise or --checked to estimate the best achievable score"
    noise, classed = ceiling.noise, bool(result.classes)
    size = f"{number(100 * noise.value)}%" if classed else number(noise.value)
    size = score_text("accuracy" if classed else "rmse", noise) if ceiling.checked else size
    text = f"{size} of labels are wrong" if classed else f"a standard deviation of {size}"
    return text + (
        f", estimated from {ceiling.checked:,} checked rows" if ceiling.checked else ", as stated"
    )


def _slices(result: Evaluation) -> Iterator[Block]:
    name, whole = result.metric, result.metrics[result.metric]
    for column, group in groupby(result.slices, lambda subset: subset.column):
        slices = list(group)
        drawn = [
            Interval.of(
                f"{subset.value} ({counted(subset.rows, 'row')})"
                + (", worse" if subset.worse else ""),
                subset.score, score_text(name, subset.score), subset.worse,
            )
            for subset in slices
            if subset.score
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
        if unscored := [subset.value for subset in slices if not subset.score]:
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
        ("Class", "Rows", "Recall", "Precision", "Most often confused with"),
        rows,
        frozenset([1, 2, 3]),
    )
    if len(names) <= _MOST_IN_MATRIX:
        matrix = [[label.name, *(f"{n:,}" for n in label.predicted_as)] for label in result.classes]
        head = ["True ↓  Predicted →", *names]
        yield Table(head, matrix, frozenset(range(1, len(head))))
