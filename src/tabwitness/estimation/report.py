"""An estimation in blocks, for the terminal and the page."""

from collections.abc import Iterator
from dataclasses import replace

from tabwitness.estimation.result import Estimation, decimals_of, mean_text, side_of
from tabwitness.estimation.sensitivity import Sensitivity
from tabwitness.estimation.simulation import Simulation
from tabwitness.phrasing import counted, listing, number, percent
from tabwitness.report.blocks import Block, Document, Facts, Interval, Intervals, Paragraph, Section
from tabwitness.results.sections import (
    notices_section,
)
from tabwitness.stats.resampling import Estimate

_NAMES = {
    "complete_cases": "Complete cases",
    "horvitz_thompson": "Horvitz-Thompson",
    "hajek": "Hájek",
    "population": "Weighted to the population",
}
# The shifts that are drawn, in standard deviations of the known values.
_SHIFTS = (-1, -0.5, -0.25, 0, 0.25, 0.5, 1)


def describe_estimation(result: Estimation) -> Document:
    summary = (
        f"{counted(result.rows, 'row')}, {counted(result.rows - result.filled, 'missing value')}"
    )
    if result.not_applicable:
        summary += f", and {result.not_applicable:,} not applicable"
    sections = [
        Section("The mean", [_estimates(result), Facts(list(_basis(result)))], in_terminal=True),
        notices_section(result.notices),
    ]
    if result.sensitivity:
        blocks = list(_sensitivity(result, result.sensitivity))
        sections.append(
            Section("Sensitivity to values missing not at random", blocks, True, terminal_blocks=1)
        )
    if result.simulation:
        blocks = list(_simulation(result.simulation))
        sections.append(Section("Simulation", blocks, in_terminal=True))
    return Document("estimate", result.name, summary, _verdict(result), result.level, sections)


def _verdict(result: Estimation) -> str:
    mean, decimals = result.mean, decimals_of(result.mean)
    text = f"The mean of {result.column} is {mean_text(mean, decimals)} {result.unit or ''}".strip()
    if any(region.left_out for region in result.regions):
        text += ", excluding the rows that almost never have a value"
    if result.weights.source == "modelled":
        text += ", assuming that values are missing at random (MAR)"
    if result.weights.source != "equal" or result.population:
        plain = "Complete cases give" if result.filled < result.rows else "Unweighted, it is"
        text += f". {plain} {result.complete_cases.value:z,.{decimals}f}"
    if (threshold := result.threshold) is not None:
        text += (
            f". The 95% confidence interval {side_of(mean, threshold)} the threshold, "
            f"{number(threshold, 12)}"
        )
    return text + "."


def _line(label: str, estimate: Estimate, decimals: int, strong: bool = False) -> Interval:
    return Interval.of(label, estimate, mean_text(estimate, decimals), strong)


def _estimates(result: Estimation) -> Intervals:
    shown = {_NAMES[name]: estimate for name, estimate in result.estimates.items() if estimate}
    if result.weights.source != "known":
        del shown[_NAMES["horvitz_thompson"]], shown[_NAMES["hajek"]]
    if result.weights.source == "modelled":
        shown["Inverse probability weighted (Hájek)"] = result.hajek
    if result.weights.source == "equal":
        shown = {"All rows, weighted equally": shown.pop(_NAMES["complete_cases"]), **shown}
    if result.population:
        shown[_NAMES["population"]] = shown.pop(_NAMES["population"])
    decimals = decimals_of(result.mean)
    lines = [
        _line(label, estimate, decimals, at == len(shown))
        for at, (label, estimate) in enumerate(shown.items(), 1)
    ]
    return Intervals.around(lines, result.mean.value, "Estimates with 95% confidence intervals")


def _basis(result: Estimation) -> Iterator[tuple[str, str]]:
    weights, clusters = result.weights, result.clusters
    if weights.source == "known":
        yield "Probabilities", f"Known, from {weights.columns[0]}"
    elif weights.source == "modelled":
        sources = listing(weights.columns) or "no column, since none can predict what is missing"
        yield "Probabilities", f"Modelled on {counted(weights.studied or 0, 'row')} from {sources}"
    if weights.source != "equal" or result.population:
        yield "Largest weight", number(weights.largest)
        yield (
            "Effective sample size",
            f"{weights.effective_rows:,.0f}, from {result.filled:,} rows with a value",
        )
    units = []
    if clusters.groups:
        units.append(f"{counted(clusters.groups, 'group')} of {listing(clusters.group)}")
    if clusters.time_blocks:
        units.append(f"the order in time ({listing(clusters.time)})")
    yield (
        "Confidence intervals",
        f"Allow for {' and for '.join(units)}" if units else "Treat rows as independent",
    )


def _turning(result: Estimation, found: Sensitivity) -> str:
    shift, unit = found.turning_shift, f" {result.unit}" if result.unit else ""
    size = f"{number(abs(shift))}{unit}"
    if found.spread:
        size += f" ({number(abs(shift) / found.spread, 2)} standard deviations)"
    start = f"Values are missing for {percent(found.hidden_share)} of the population."
    if found.threshold is None:
        return (
            f"{start} If they average {size} more or less than the weighting assumes, the mean "
            "falls outside its confidence interval."
        )
    text = (
        f"{start} If they average {size} {'more' if shift > 0 else 'less'} than the weighting "
        f"assumes, the mean crosses {number(found.threshold, 12)}."
    )
    if found.doubting_shift:
        text += (
            " The confidence interval reaches the threshold at a shift of "
            f"{number(found.doubting_shift)}{unit}."
        )
    if not found.turns_within_range:
        text += (
            " To cross it, their mean would have to be outside the range of the observed values."
        )
    return text


def _shift_text(shift: float) -> str:
    return f"{number(abs(shift))} {'higher' if shift > 0 else 'lower'}"


def _sensitivity(result: Estimation, found: Sensitivity) -> Iterator[Block]:
    yield Paragraph(
        f"{_turning(result, found)} The data cannot show whether values are missing not at random "
        "(MNAR)."
    )
    if not found.spread:
        return
    labels = {step * found.spread: _shift_text(step * found.spread) for step in _SHIFTS}
    labels[0] = "As the weighting assumes"
    turn = found.turning_shift
    for shift in (turn, -turn) if found.threshold is None else (turn,):
        labels[shift] = f"{_shift_text(shift)}: tipping point"
    lines = [
        _line(label, found.at(result.mean, shift), decimals_of(result.mean), "tipping" in label)
        for shift, label in sorted(labels.items())
    ]
    reference = result.mean.value if found.threshold is None else found.threshold
    mark = "estimate" if found.threshold is None else "threshold"
    caption = f"The mean if the missing values are lower or higher. The line is the {mark}."
    yield Intervals.around(lines, reference, caption)


def _simulation(found: Simulation) -> Iterator[Block]:
    yield Paragraph(
        f"Of {found.rows:,} observed values with mean {number(found.mean, 4)}, about "
        f"{percent(1 - found.kept_share)} were removed in each of {found.repeats:,} simulations. "
        "Below is each estimator's bias, and the range that holds 95% of its errors."
    )
    spans = [Estimate(errors.bias, errors.low, errors.high) for errors in found.errors]
    decimals = max(map(decimals_of, spans))
    lines = [
        _line(_NAMES[errors.estimator], span, decimals)
        for errors, span in zip(found.errors, spans, strict=True)
    ]
    for mechanism, meaning in (
        ("MCAR", "every row is equally likely to be kept"),
        ("MAR", f"rows are kept more often {found.favoured}"),
        ("MNAR", "the higher a value, the less often it is kept"),
    ):
        own = [a for a, b in zip(lines, found.errors, strict=True) if b.mechanism == mechanism]
        yield replace(Intervals.around(lines, 0, f"{mechanism}: {meaning}"), intervals=own)
    yield Paragraph(
        "The weights here use the true probabilities. Under MNAR those depend on the missing "
        "values themselves, so they could not be estimated from real data.",
        quiet=True,
    )
