"""A column of numbers with a unit, put before the rules for plain numbers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from tabwitness.checks.quantities.parsing import Quantity, quantity_of, split, usual_spelling
from tabwitness.dataset.screening.plan import Rules, screen
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column, View
from tabwitness.io.types.formats import ColumnFormat, Tally
from tabwitness.io.types.numbers import NumberTally
from tabwitness.levels import Level
from tabwitness.passports.model import Field, Resource
from tabwitness.scan.survey import ColumnSurvey
from tabwitness.scan.typed import finite
from tabwitness.stats.distribution import Distribution
from tabwitness.stats.sketches import Tails


def numbers_in(text: pl.Series, unit: str) -> pl.Series:
    """The numbers that are in this unit or in none."""
    numbers, units = split(text)
    return numbers.set((units != unit).fill_null(False), None)


def suspect_numbers(
    view: View, column: Column, quantity: Quantity, rules: Rules = ()
) -> tuple[Suspect, ...]:
    """What the rules for missing-value codes, and then `rules`, make of the column's numbers."""
    cells = quantity.cells.with_columns(number=numbers_in(quantity.cells["text"], quantity.unit))
    cells = cells.drop_nulls("number").group_by("number").agg(pl.col("count").sum()).sort("number")
    values, counts = cells["number"].to_numpy(), cells["count"].to_numpy().astype(np.int64)
    tails = Tails(values, counts, int(counts.sum()), complete=True)
    sampled = numbers_in(column.sampled, quantity.unit)
    sample, fractions = sampled.to_numpy(), int(counts[values % 1 != 0].sum())
    tally = Tally(numbers=NumberTally(tails.total, values[0], values[-1], fractions))
    numbers = replace(
        column,
        format=ColumnFormat("number" if fractions else "integer"),
        survey=ColumnSurvey(tally, tails.total, tails, None),
        declared=Field(name=column.name),
        sampled=sampled,
        sample=sample,
        body=Distribution.of(tails, finite(sample)),
        is_label=False,
    )
    return screen(View(view.rows, (numbers,), Resource(name="numbers")), rules).view.suspects


def suspect_quantity_codes(view: View) -> Iterator[Suspect]:
    """Such as 0 kg, or a unit with no number. None is proven, so the cells stay as they are."""
    told = {(suspect.column, suspect.value) for suspect in view.suspects}
    for column in view.columns:
        if not (quantity := quantity_of(column)):
            continue
        texts = quantity.cells["text"].str.strip_chars()
        found: dict[str, tuple[Level, tuple[str, ...]]] = {}
        for suspect in suspect_numbers(view, column, quantity):
            coded = suspect.watch.among(quantity.cells["number"].to_numpy())
            level: Level = Level.WARNING if suspect.level is Level.ERROR else suspect.level
            found |= dict.fromkeys(texts.filter(pl.Series(coded)), (level, suspect.reasons))
        for text in texts.filter(quantity.cells["number"].is_null()):
            if usual_spelling(text) == quantity.unit:
                found[text] = Level.WARNING, ("It is the column's unit, with no number.",)
        for text, (level, reasons) in sorted(found.items()):
            if (column.index, text) not in told:
                yield Suspect.of_value("missing-code", level, column.index, text, *reasons)
