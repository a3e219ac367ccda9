"""Columns that say the same thing in every row, or nothing at all."""

from collections.abc import Iterator

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import literal, quoted


def find_constant_columns(dataset: Dataset) -> Iterator[Finding]:
    if dataset.rows < 2:
        raise NotApplicable("The table has one row.")
    width = len(dataset.columns)
    for column in dataset.columns:
        if column.distinct.count > 1 or column.count.strays.count:
            continue
        missing = column.count.missing.count
        filled = dataset.rows - missing
        is_target = column.name == dataset.passport.target
        price = "It carries no information."
        advice = "Leave it out of models. If it should vary, check whether the export is complete."
        if is_target:
            advice = "Check the name of the target, and whether the export was filtered."
            price = "It is the target, so there is nothing to predict."
        elif filled and missing:
            price = "Its only information is whether it is filled."
            advice = "In a model, replace it with an indicator of whether it is filled."
        value = _value(column) if filled else ""
        headline = f"{column.name} is always {value}" if filled else f"{column.name} is empty"
        yield Finding(
            "constant-column",
            Level.ERROR if is_target else Level.NOTE,
            f"{headline} where it is filled." if filled and missing else f"{headline}.",
            (column.name,),
            advice,
            filled or missing,
            price,
            Cost("columns", width, width - 1),
            exhibit=Exhibit(
                parts=((value or "filled", filled, True), ("empty", missing, not filled))
            ),
        )


def _value(column: DatasetColumn) -> str:
    moments = column.count.moments
    if moments.count:
        if column.screened.is_temporal:
            return column.measure(moments.low)
        return str(column.count.extremes[0]) if column.count.extremes else literal(moments.low)
    if column.type == "boolean":
        return next(iter(column.screened.levels))
    codes = {text for watch in column.plan.missing for text in watch.texts}
    levels = (level for level in column.screened.levels if level.strip() not in codes)
    return next(map(quoted, levels), "the same")


def _drop(names: list[str], dataset: Dataset) -> list[str]:
    """A column that is only sometimes filled is a tick box: being filled is what it says."""
    return [
        name for name in names if dataset.by_name[name].count.missing.count in (0, dataset.rows)
    ]


CONSTANT_COLUMN = Check(
    "constant-column",
    find_constant_columns,
    "Every column varies.",
    redacted="This column is constant or empty",
    redacted_advice="Drop it, or check whether the export is incomplete.",
    gathered=(2, "{} are constant or empty"),
    repairer=Repairer(columns=_drop),
    gate=Gate.TRAIT,
)
