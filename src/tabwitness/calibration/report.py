"""A calibration in words and plots."""

from dataclasses import replace

from tabwitness.calibration.methods import NONE
from tabwitness.calibration.result import Calibration, Outcome
from tabwitness.calibration.selection import MethodScore
from tabwitness.evaluation.reliability import reliability_plot
from tabwitness.phrasing import counted, estimate_text, listing, percent, quoted
from tabwitness.report.blocks import (
    Axis,
    Document,
    Facts,
    Interval,
    Intervals,
    Paragraph,
    Plot,
    Plots,
    Section,
    Series,
)
from tabwitness.results.sections import (
    notices_section,
)


def describe_calibration(result: Calibration) -> Document:
    outcome, stored = result.outcome, result.stored
    sections = [
        Section("Result", [Facts(_facts(result))], in_terminal=True),
        notices_section(result.notices),
    ]
    if outcome:
        sections += [_plots(result, outcome), _methods(result, outcome)]
    about = counted(len(stored.classes), "class", "classes")
    if stored.width == 1:
        about = f"the score is for {quoted(str(stored.classes[1]))}"
    summary = f"{counted(result.rows, 'row')}; {about}"
    return Document("calibration", result.name, summary, _verdict(result), result.level, sections)


def _verdict(result: Calibration) -> str:
    outcome, method = result.outcome, result.method
    if outcome is None:
        return f"Applied the saved calibrator, whose method is {method}."
    if method == NONE and result.forced:
        return "The scores are unchanged, as requested."
    if method == NONE:
        return "Keep the original scores: no calibration method is clearly better on these rows."
    if outcome.change.value >= 0:
        return f"The {method} method does not help: the original scores are at least as good."
    gain = percent(-outcome.change.value / outcome.before.value)
    if outcome.change.high < 0:
        return f"Calibration helps: the {method} method lowers the Brier score by {gain}."
    return (
        f"Calibration may help: the {method} method lowers the Brier score by {gain}, but the "
        "change is not statistically significant."
    )


def _facts(result: Calibration) -> list[tuple[str, str]]:
    outcome, origin, facts = result.outcome, result.stored.origin, []
    if outcome:
        facts.append(("Brier score before", estimate_text(outcome.before)))
    if outcome and result.method != NONE:
        switched = f"changes in {outcome.switched:,} of {counted(outcome.rows, 'row')}"
        facts += [
            ("Brier score after", estimate_text(outcome.after)),
            ("Change", f"{estimate_text(outcome.change)}; lower is better"),
            ("Predicted class", switched),
        ]
    elif outcome and not result.forced:
        rival = next(score for score in outcome.league if score.method != NONE)
        facts.append(("Best change found", f"{estimate_text(rival.change)}, by {rival.method}"))
    if outcome:
        elsewhere = "" if result.out_of_fold else f" on {origin.name or 'the first table'}"
        facts += [
            ("Measured by", f"{outcome.folds}-fold cross-validation{elsewhere}"),
            ("Ranges", f"95% confidence intervals, which {outcome.dependence}"),
        ]
    source = f" of {origin.name}" if origin.name else ""
    how = ", out of fold" if result.out_of_fold else ""
    how = ", equal to the original probabilities" if result.method == NONE else how
    facts += [
        ("Fitted on", f"{counted(origin.rows, 'row')}{source}"),
        (
            "Wrote" if result.out else "Made",
            f"{result.out or '.frame'}, adding {listing(result.columns, 3)}{how}",
        ),
    ]
    if result.saved:
        facts.append(("Saved", str(result.saved)))
    return facts


def _plots(result: Calibration, outcome: Outcome) -> Section:
    both = reliability_plot(list(outcome.reliability))
    before, after, ideal = both.series
    plots = [replace(both, series=[replace(before, colour=1), ideal], caption="Before")]
    if result.method != NONE:
        plots.append(replace(both, series=[after, ideal], caption="After, out of fold"))
    if outcome.curve and result.method != NONE:
        unchanged = Series("Unchanged", (0, 1), (0, 1), "guide")
        x, y = (Axis.of_shares(title) for title in ("Original", "Calibrated"))
        plots.append(Plot([outcome.curve, unchanged], x, y, "Calibration function"))
    classes = result.stored.classes
    about = quoted(str(classes[1])) if len(classes) == 2 else "each row's predicted class"
    text = (
        f"Rows are binned by the predicted probability of {about}. For well-calibrated "
        "probabilities, the points are on the diagonal."
    )
    return Section("Calibration curves", [Plots(plots), Paragraph(text, quiet=True)])


def _methods(result: Calibration, outcome: Outcome) -> Section:
    def line(score: MethodScore) -> Interval:
        chosen = score.method == result.method
        label = score.method + (" (chosen)" if chosen else " (tied)" if score.tied else "")
        text = "0" if score.method == NONE else estimate_text(score.change)
        return Interval.of(label, score.change, text, chosen)

    lines = [line(score) for score in outcome.league]
    caption = "Change in the Brier score on held-out rows; lower is better"
    text = "The method was set with --method."
    if not result.forced:
        text = "Of the methods that are tied with the best, the simplest is chosen."
    if outcome.league_rows < outcome.rows:
        text += (
            f" They were fitted and compared on {outcome.league_rows:,} rows, weighted "
            f"to represent "
            "all rows."
        )
    chart = Intervals.around(lines, 0.0, caption)
    return Section("Methods compared", [chart, Paragraph(text, quiet=True)])
