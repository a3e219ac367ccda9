"""An augmentation's trial in words and plots."""

import math
from collections.abc import Iterator

from tabwitness.phrasing import counted, number, percent, with_interval
from tabwitness.planning.augmentation.equivalent_rows import Worth
from tabwitness.planning.augmentation.label_changes import CHANGED_SHARE, Change
from tabwitness.planning.augmentation.result import Augmentation
from tabwitness.planning.learning_curve.report import NAMES, error_text, series_of
from tabwitness.report.blocks import Axis, Document, Paragraph, Plot, Plots, Section, Series, Table
from tabwitness.results.sections import (
    notices_section,
)
from tabwitness.stats.power_law import rows_with_copies

_MOST_TICKS = 6
_LABELS = {"keeps": "kept", "unclear": "unclear", "changes": "changed", "erases": "erased"}


def describe_augmentation(result: Augmentation) -> Document:
    summary = f"{counted(result.rows, 'row')}, {counted(result.copies, 'copy', 'copies')} of each"
    rows = [
        [
            number(strength.strength),
            _LABELS[strength.labels],
            error_text(result.metric, strength.gain),
            _worth(strength.worth),
        ]
        for strength in result.strengths
    ]
    head = [
        "strength",
        "labels",
        f"reduction in {NAMES[result.metric]}",
        "real rows per augmented row",
    ]
    method = (
        f"Augmented rows were added to {result.added_at.rows:,} training rows, whose "
        f"{NAMES[result.metric]} without them is "
        f"{error_text(result.metric, result.added_at.error)}. The model is tested on "
        f"{result.held_out}, without augmentation. Ranges are 95% confidence intervals."
    )
    changes = [
        [number(strength.strength), change.was, change.becomes, _share(change)]
        for strength in result.strengths
        for at, change in enumerate(strength.changes)
        if at == 0 or change.share >= CHANGED_SHARE
    ]
    blocks = Table(head, rows, frozenset({0})), Paragraph(method, True), Plots(list(_plots(result)))
    head = ["strength", "class", "resembles", "percentage of its rows"]
    sections = [
        Section("Each strength", blocks, in_terminal=True),
        notices_section(result.notices),
        Section("The largest changes of class", [Table(head, changes, frozenset({0}))]),
    ]
    verdict = " ".join([_labels(result), *_best(result)])
    return Document("augmentation", result.name, summary, verdict, result.level, sections)


def _share(change: Change) -> str:
    return with_interval(change.share, change.low, change.high, share=True)


def _worth(worth: Worth) -> str:
    if worth.low is None:
        return "too large to estimate"
    if worth.value is None or worth.high is None:
        return f"at least {number(worth.low, 2)}" if worth.low > 0 else "too uncertain to estimate"
    return with_interval(worth.value, worth.low, worth.high)


def _labels(result: Augmentation) -> str:
    if result.passed:
        return (
            f"No label changes were found up to strength {number(result.strengths[-1].strength)}."
        )
    first = next(strength for strength in result.strengths if strength.labels != "keeps")
    safe = (
        ""
        if result.safe_up_to is None
        else f" No change was found up to {number(result.safe_up_to)}."
    )
    if first.labels == "erases":
        return (
            f"Labels are erased at strength {number(first.strength)}: the augmented rows can no "
            f"longer be classified.{safe}"
        )
    change = first.changes[0]
    return (
        f"Labels {'change' if first.labels == 'changes' else 'may change'} at strength "
        f"{number(first.strength)}: {change.was} becomes {change.becomes} in {_share(change)} of "
        f"its rows.{safe}"
    )


def _best(result: Augmentation) -> Iterator[str]:
    kept = [strength for strength in result.strengths if strength.labels == "keeps"]
    if not kept:
        return
    best = max(kept, key=lambda strength: strength.gain.value)
    if best.gain.low > 0:
        text = f"Augmentation helps most at strength {number(best.strength)}"
        if best.worth.value is not None and best.worth.high is not None:
            rows = number(rows_with_copies(result.added_at.rows, result.copies, best.worth.value))
            text += f", where it makes {result.added_at.rows:,} rows equivalent to about {rows}"
        yield text + "."
    elif best.gain.high < 0:
        yield "The augmentation makes this model worse."
    else:
        yield "The augmentation does not significantly improve this model."


def _plots(result: Augmentation) -> Iterator[Plot]:
    tried = result.strengths
    # Evenly spaced, since strengths are often tried in leaps.
    strengths, ends = list(range(len(tried))), [-0.5, len(tried) - 0.5]
    ticks = [(float(at), number(strength.strength)) for at, strength in enumerate(tried)]
    across = Axis("strength", ends[0], ends[1], ticks=ticks[:: math.ceil(len(ticks) / _MOST_TICKS)])
    worst = [
        strength.changes[0] if strength.changes else Change("", "", 0, 0, 0) for strength in tried
    ]
    shares, low, high = zip(
        *((change.share, change.low, change.high) for change in worst), strict=True
    )
    series = [
        Series("resemble another class (worst class)", strengths, shares, "points", low, high),
        Series(
            "are unlike any real row",
            strengths,
            [strength.unfamiliar for strength in tried],
            "points",
        ),
        Series(f"limit of {percent(CHANGED_SHARE)}", ends, [CHANGED_SHARE] * 2, "guide"),
    ]
    yield Plot(series, across, Axis.of_shares("augmented rows"), "What the augmented rows resemble")
    values, least, most = (
        [math.nan if value is None else value for value in part]
        for part in zip(*((s.worth.value, s.worth.low, s.worth.high) for s in tried), strict=True)
    )
    series = [
        Series("", strengths, values, "points", least, most),
        Series("", ends, [0, 0], "guide"),
    ]
    yield Plot(series, across, Axis("real rows"), "Real rows per augmented row")
    sizes, start = [result.points[0].rows, result.points[-1].rows], result.added_at.error.value
    series = [series_of("real rows only", result.points, "line")] + [
        Series(
            f"strength {number(strength.strength)}",
            sizes,
            [start - strength.gain.value] * 2,
            shade=at / len(tried),
        )
        for at, strength in enumerate(tried, 1)
    ]
    up = Axis(NAMES[result.metric], percent=result.metric == "error-rate")
    caption = (
        f"The learning curve, and the error of {result.added_at.rows:,} rows with augmentation"
    )
    yield Plot(series, Axis("real training rows", log=True), up, caption)
