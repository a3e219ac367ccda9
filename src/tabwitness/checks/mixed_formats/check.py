"""Cells that are written unlike the rest of their column."""

from collections.abc import Iterator
from dataclasses import replace

from tabwitness.checks.check import Check, Repairer
from tabwitness.checks.damaged_text.swapped_dates import SwappedDates
from tabwitness.checks.mixed_formats.among_words import NumbersAmongWords, numbers_among_words
from tabwitness.checks.mixed_formats.misfits import MisfitNumbers, Misfits
from tabwitness.checks.mixed_formats.shapes import Shape, shapes_of
from tabwitness.checks.mixed_formats.typed import (
    BrokenMoments,
    OtherLayouts,
    OtherNumbers,
    layout_name,
    other_layouts,
)
from tabwitness.checks.mixed_types import mixed_orders
from tabwitness.checks.pricing import rows_phrase
from tabwitness.checks.quantities.parsing import quantity_of
from tabwitness.checks.strays import mistyped_strays
from tabwitness.checks.text_cells import (
    TextLocator,
    claimants,
    examples_of,
    finding_on_cells,
    located_by,
    told_texts,
)
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.screening.view import Column, View
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import listing, quoted
from tabwitness.scan.wrong_cells import Located

# By kind of shape, the largest share of misfits that is a warning, and that is a question. More are
# a note, since codes and postcodes often come in several rightful forms.
_MOST_MISFITS = {
    "date": (1.0, 1.0), "time": (1.0, 1.0), "phone": (1.0, 1.0), "email": (1.0, 1.0),
    "postcode": (0.0, 0.5), "abbreviation": (0.0, 0.2), "code": (0.0, 0.02),
}  # fmt: skip
# Where this share of the misfits differ from the shape only in their marks, they are the same code.
_REPUNCTUATED = 0.8
_REWRITE = "Rewrite them in the column's usual format."


def discover_formats(view: View) -> Iterator[TextLocator]:
    earlier, codes = claimants(view), told_texts(view, "spelling-variants")
    shapes = {shape.column: shape for shape in shapes_of(view)}
    swapped = {probe.column for _, probe in view.probes if isinstance(probe, SwappedDates)}
    for column in view.columns:
        found = _locators(column, shapes.get(column.index))
        if column.index not in swapped:  # there the two layouts are part of the damage
            found.append(other_layouts(column))
        for locator in filter(None, found):
            locator = replace(
                locator,
                earlier=earlier.get(column.index, ()),
                spared=codes.get(column.index, frozenset()),
            )
            if locator.reads_written or locator.may_flag(column):
                yield locator


def _locators(column: Column, shape: Shape | None) -> list[TextLocator | None]:
    if column.format.type == "string":
        misfits = Misfits(column.index, shape) if shape and not quantity_of(column) else None
        in_words = not shape or shape.kind == "abbreviation"
        return [misfits, numbers_among_words(column) if in_words else None]
    if column.declared.if_declared("type"):
        return []  # its strays break the passport, and mixed-types says so
    if column.is_temporal:
        return [BrokenMoments(column.index, column.format)]
    tally = column.survey.tally
    if shape and "{" in shape.pattern and (shape.share < 1 or tally.words):
        return [MisfitNumbers(column.index, shape)]
    return [OtherNumbers(column.index, column.format)] if column.is_numeric else []


def _without_typos(dataset: Dataset) -> Iterator[tuple[TextLocator, Located]]:
    found, again = list(located_by(dataset, "mixed-formats")), []
    typos = mistyped_strays(dataset) if found else {}
    for locator, located in found:
        if locator.column in typos:
            again.append(replace(locator, earlier=(*locator.earlier, typos[locator.column])))
        else:
            yield locator, located
    recounted = zip(again, dataset.probe_again(again), strict=True)
    yield from ((locator, located) for locator, located in recounted if located.rows)


def find_mixed_formats(dataset: Dataset) -> Iterator[Finding]:
    for locator, located in _without_typos(dataset):
        column = dataset.screening.view.by_index[locator.column]
        level, price, advice = Level.WARNING, "They count as missing values.", _REWRITE
        if isinstance(locator, Misfits):
            level = _level(locator.shape, located, column)
            what = f"is written like {quoted(locator.shape.example)}, except"
            price = "A join, a sort or a parser that expects that format will miss them."
            if level is not Level.WARNING:
                advice = "If only one format is valid, rewrite them in it. If both are, do nothing."
        elif isinstance(locator, NumbersAmongWords):
            level, what = Level.QUESTION, "holds words, but has a number or a date"
            price = "They may belong in another column, and would form groups of their own."
            advice = "Check whether the cells of these rows have shifted."
        elif isinstance(locator, OtherLayouts):
            usual, *others = (layout_name(layout, column.format) for layout in locator.layouts)
            what = f"is written as {usual}, but as {listing(others, 2)}"
            price = "They were read here, but a parser with one format will drop or misread them."
        elif isinstance(locator, BrokenMoments):
            what = f"has invalid {'times' if column.format.type == 'time' else 'dates'}"
            price = f"{price} {mixed_orders(column)}".strip()
        else:
            what = "has numbers with extra characters"
        rows = rows_phrase(located.rows, dataset.rows)
        headline = f"{column.name} {what} in {rows}, such as {examples_of(located)}."
        yield finding_on_cells(
            dataset, "mixed-formats", level, (locator, located), headline, price, advice
        )


def _level(shape: Shape, located: Located, column: Column) -> Level:
    if located.suggested >= _REPUNCTUATED * located.rows:
        return Level.WARNING
    share = located.rows / column.survey.filled
    warning, question = _MOST_MISFITS[shape.kind]
    return (
        Level.WARNING if share <= warning else Level.QUESTION if share <= question else Level.NOTE
    )


MIXED_FORMATS = Check(
    "mixed-formats",
    find_mixed_formats,
    "Codes, dates and times have one format in each column.",
    redacted="{count} of the cells have a different format from the rest",
    redacted_advice="Rewrite them in one format.",
    discover=discover_formats,
    gathered=(3, "{} have cells in a different format"),
    repairer=Repairer(suggestions="formats unified"),
)
