"""What to know about a finished split before trusting it."""

from collections.abc import Iterator, Sequence

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, percent, quoted
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import REASONS, Place, parts_of
from tabwitness.splitting.design import Design
from tabwitness.splitting.parts import LEFT_OUT, Part

# A set that is a third too small or too large is not the set that was asked for.
_UNEVEN = 1 / 3
# With fewer groups, even the width of a confidence interval is a guess.
_FEWEST_GROUPS = 10


def review(assigned: Assigned, design: Design, parts: Sequence[Part]) -> Iterator[Finding]:
    kept = [part for part in parts if part.role != LEFT_OUT]
    yield from _left_out(assigned, design, parts)
    yield from _absent_classes(assigned, kept)
    yield from _sizes(assigned, design, kept)
    for name in assigned.groups:
        if missing := int(assigned.totals[f"missing group {name}"]):
            text = (
                f"{name} is missing in {counted(missing, 'row')}. Each such row is treated as a "
                "group of its own."
            )
            yield Finding("groups", Level.WARNING, text)
        tested = sum(part.groups[name] for part in kept if part.role == "test")
        if 0 < tested < _FEWEST_GROUPS:
            text = (
                f"Only {counted(tested, 'group')} of {name} {'is' if tested == 1 else 'are'} "
                "tested, so the score depends on which were chosen, and the margin of error "
                "below is approximate."
            )
            if not design.folds:
                text += " Pass --folds to test more of them."
            yield Finding("groups", Level.WARNING, text)
    if assigned.target is None:
        return
    if missing := assigned.rows - int(assigned.totals["known"][0].sum()):
        text = (
            f"{assigned.target} is missing in {counted(missing, 'row')}. Such rows are assigned "
            "like any other."
        )
        yield Finding("target", Level.NOTE, text)


def _left_out(assigned: Assigned, design: Design, parts: Sequence[Part]) -> Iterator[Finding]:
    explanations = {
        Place.NO_TIME: "with no time, which could belong on either side of a split boundary.",
        Place.GROUP: f"because each {listing(assigned.groups)} can keep only its rows in one "
        "set's period. To forecast the same ones, declare --task forecast, or pass --ignore "
        "group or --ignore entity.",
        Place.DUPLICATE: "with a duplicate in an earlier set.",
    }
    for place, why in explanations.items():
        if most := max(part.reasons.get(REASONS[place], 0) for part in parts):
            rows = f"{counted(most, 'row')} ({percent(most / assigned.rows)})"
            lead = "Left out of a fold: up to" if design.folds else "Left out:"
            topic = "no-time" if place is Place.NO_TIME else "left-out"
            yield Finding(topic, Level.WARNING, f"{lead} {rows} {why}")


def _absent_classes(assigned: Assigned, parts: Sequence[Part]) -> Iterator[Finding]:
    classes = assigned.classes
    absent = [label for label in classes if any(not part.classes[label] for part in parts)]
    if not absent:
        return
    first = min(absent, key=lambda label: all(p.classes[label] for p in parts if p.role == "train"))
    rows = int(assigned.totals["classes"][0, :, classes.index(first)].sum())
    has = counted(rows, "row")
    if (units := assigned.units_with(classes.index(first))) < rows:
        has += f" in {counted(units, 'group')}"
    text = (
        f"{assigned.target}: the class {quoted(first)} has {has}, and none in "
        f"{listing(part.name for part in parts if not part.classes[first])}. A model cannot learn "
        "a class, or be scored on it, in a set that lacks it."
    )
    if others := [quoted(label) for label in absent if label != first]:
        text += f" At least one set also lacks {listing(others)}."
    yield Finding("rare-class", Level.WARNING, text)


def _sizes(assigned: Assigned, design: Design, parts: Sequence[Part]) -> Iterator[Finding]:
    if design.folds:
        parts = [part for part in parts if part.role == "test"]
    wanted = [1 / len(parts)] * len(parts) if design.folds else [*parts_of(design).values()]
    total = sum(part.rows for part in parts)
    part, share = max(
        zip(parts, wanted, strict=True), key=lambda pair: abs(pair[0].rows / total / pair[1] - 1)
    )
    if abs(part.rows - share * total) > max(1, _UNEVEN * share * total):
        causes = {
            "whole groups": assigned.groups,
            "duplicates": assigned.duplicates,
            "rows that share a time": assigned.by_time,
            "the embargo": design.gap,
        }
        why = listing(cause for cause, holds in causes.items() if holds) or "rare classes"
        text = (
            f"{part.name} has {percent(part.rows / total)} of the rows instead of "
            f"{percent(share)}, because of {why}."
        )
        yield Finding("sizes", Level.WARNING, text)
