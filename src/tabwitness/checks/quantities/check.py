"""The checks of numbers, extended to those that have their unit in the cell."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabwitness.checks.check import Changes, Check
from tabwitness.checks.outlier.rule import suspect_far_values
from tabwitness.checks.pricing import rows_phrase
from tabwitness.checks.quantities.parsing import Quantity, is_known, quantity_of, split
from tabwitness.checks.quantities.screening import numbers_in, suspect_numbers
from tabwitness.checks.text_cells import TextLocator, examples_of, finding_on_cells
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.repairs import Empty
from tabwitness.dataset.screening.view import Column
from tabwitness.findings import Cost, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, listing
from tabwitness.scan.plan import Watch

_Find = Callable[[Dataset, Column, Quantity], Iterable[Finding]]


def with_quantities(check: Check, find_in_quantity: _Find) -> Check:
    """The check, which then also looks at each column of numbers with a unit."""

    def find(dataset: Dataset) -> Iterator[Finding]:
        columns = dataset.screening.view.columns
        quantities = [(column, found) for column in columns if (found := quantity_of(column))]
        for column, quantity in quantities:
            yield from find_in_quantity(dataset, column, quantity)
        try:
            yield from check.find(dataset)
        except NotApplicable:
            if not quantities:
                raise

    def repair(finding: Finding, column: DatasetColumn, dataset: Dataset) -> Changes:
        if column.type != "string" and check.repairer and check.repairer.cells:
            yield from check.repairer.cells(finding, column, dataset)
        elif finding.exhibit.watch:
            yield "outliers set to missing", Empty(finding.exhibit.watch)

    repairer = check.repairer and replace(check.repairer, cells=repair)
    return replace(check, find=find, repairer=repairer)


@dataclass(frozen=True)
class _OtherUnits(TextLocator):
    unit: str

    def screen(self, text: pl.Series) -> pl.Series:
        return split(text)[1] != self.unit

    def judge(self, text: pl.Series) -> dict[str, None]:
        return dict.fromkeys(text)


@dataclass(frozen=True)
class _Texts(TextLocator):
    watch: Watch

    def screen(self, text: pl.Series) -> pl.Series:
        return pl.Series(self.watch.among_text(text))

    def judge(self, text: pl.Series) -> dict[str, None]:
        return dict.fromkeys(text)


def find_other_units(dataset: Dataset, column: Column, quantity: Quantity) -> Iterator[Finding]:
    units = [unit for unit, _ in quantity.units.most_common()]
    if len(units) < 2:
        return
    locator = _OtherUnits(column.index, quantity.unit)
    (located,) = dataset.probe_again([locator])
    finding = finding_on_cells(
        dataset,
        "mixed-units",
        Level.WARNING if all(map(is_known, units[:2])) else Level.QUESTION,
        (locator, located),
        f"{column.name} is written in several units: mostly {quantity.unit}, but "
        f"{listing((unit for unit in units if unit != quantity.unit), 3)} in "
        f"{rows_phrase(located.rows, dataset.rows)}, such as {examples_of(located)}.",
        "Once the units are stripped, the numbers would be treated as if they had the same unit.",
        "Convert them to one unit, or move the unit to a column of its own.",
    )
    filled = column.survey.filled
    yield replace(finding, cost=Cost("comparable values", filled, filled - located.rows))


def find_far_quantities(dataset: Dataset, column: Column, quantity: Quantity) -> Iterator[Finding]:
    texts, counts = quantity.cells["text"].str.strip_chars(), quantity.cells["count"].to_numpy()
    numbers = numbers_in(texts, quantity.unit).to_numpy()
    rules = (("outlier", suspect_far_values),)
    for suspect in suspect_numbers(dataset.screening.view, column, quantity, rules):
        far = suspect.watch.among(numbers)
        rest = ~far & ~np.isnan(numbers)
        if suspect.check == "missing-code" or not (far.any() and rest.any()):
            continue
        watch = Watch(texts=frozenset(texts.filter(pl.Series(far))))
        locator = _Texts(column.index, watch)
        (located,) = dataset.probe_again([locator])
        means = [
            float(np.average(numbers[kept], weights=counts[kept])) for kept in (far | rest, rest)
        ]
        finding = finding_on_cells(
            dataset,
            "outlier",
            suspect.level,
            (locator, located),
            f"{column.name} is far from its other values in "
            f"{rows_phrase(located.rows, dataset.rows)}, such as "
            f"{examples_of(located)}.",
            "The mean is {} {unit} with them and {} without.".format(
                *contrast(*means), unit=quantity.unit
            ),
            "Check the values against the source. Correct any that are wrong, and dismiss the "
            "finding if they are real.",
        )
        exhibit = replace(finding.exhibit, watch=watch)
        yield replace(finding, cost=Cost("mean", *means), evidence=suspect.reasons, exhibit=exhibit)
