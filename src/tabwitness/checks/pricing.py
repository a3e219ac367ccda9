"""What a fault does to a column's figures, in numbers and in words."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.phrasing import contrast, counted, percent
from tabwitness.stats.moments import Moments

# A smaller move of the mean, in standard deviations, says less than the move in the spread.
_SLIGHT = 0.05


def rows_phrase(count: int, rows: int) -> str:
    return f"{counted(count, 'row')} ({percent(count / rows)})"


def finding_of(
    dataset: Dataset,
    suspect: Suspect,
    headline: str,
    advice: str,
    price: str,
    cost: Cost | None,
    declaration: Mapping[str, Any] | None = None,
    **others: Any,
) -> Finding:
    """The cells that a rule flagged. `declaration` settles it, and `others` replace its fields."""
    name = dataset.screening.view.by_index[suspect.column].name
    hits = dataset.by_name[name].count.hits[suspect.watch]
    finding = Finding(
        suspect.check,
        suspect.level,
        headline,
        (name,),
        advice,
        hits.count,
        price,
        cost,
        suspect.value,
        suspect.reasons,
        hits.rows,
        command=dataset.suggester.declare([name], **declaration) if declaration else None,
        declaration=declaration or {},
        exhibit=Exhibit(suspect.watch),
    )
    return replace(finding, **others)


def price_of_change(
    column: DatasetColumn, before: Moments, after: Moments, wording: tuple[str, str]
) -> tuple[Cost | None, str]:
    """`wording` ends the two halves of the sentence: "with it", "without"."""
    if not after.count:
        return None, "The column has no other values."
    if column.screened.is_temporal:
        cost = Cost("span in days", *((m.high - m.low) / 86400 for m in (before, after)))
        first, second = contrast(cost.as_is, cost.corrected)
        return cost, f"The column spans {first} days {wording[0]} and {second} {wording[1]}."
    first, second = map(column.with_unit, contrast(before.mean, after.mean))
    price = f"The mean is {first} {wording[0]} and {second} {wording[1]}"
    if abs(before.mean - after.mean) < _SLIGHT * after.sd and before.sd > 1.1 * after.sd:
        price += "; the standard deviation falls from {} to {}".format(
            *contrast(before.sd, after.sd)
        )
    return Cost("mean", before.mean, after.mean), price + "."
