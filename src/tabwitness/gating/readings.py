"""What good deliveries prove about how each column is read."""

from collections.abc import Sequence

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.saving.inheritance import proven_codes
from tabwitness.passports.baseline import LearntReading
from tabwitness.passports.declarations import with_fields
from tabwitness.passports.model import Field, Resource


def with_readings(table: Resource, datasets: Sequence[Dataset]) -> Resource:
    """`datasets` are oldest first, and the newest proof stands."""
    fields = table.fields_by_name()
    learnt: dict[str, Field] = {}
    for column in (column for dataset in datasets for column in dataset.columns):
        field = learnt.get(column.name) or fields.get(column.name) or Field(name=column.name)
        reading = _reading(column, field.learnt or LearntReading(), table)
        learnt[column.name] = field.model_copy(update={"learnt": reading})
    kept = [field for field in learnt.values() if field.learnt]
    return with_fields(table, kept)


def _reading(column: DatasetColumn, old: LearntReading, table: Resource) -> LearntReading | None:
    format, tally = column.screened.format, column.screened.survey.tally
    declared = {*column.screened.declared.declared_missing, *table.table_missing}
    codes = sorted({*(old.codes or []), *proven_codes(column)} - declared)
    update: dict[str, object] = {"codes": codes or None}
    if not (format.doubt or tally.native):
        if column.type == "string" and tally.numbers.count:
            update["text"] = True
        elif column.screened.is_numeric and tally.numbers.proven_mark:
            update["decimal"] = format.decimal
        elif (format.layout or "").startswith(("%d", "%m")):
            update["day_first"] = format.day_first
    new = old.model_copy(update=update)
    return new if new.model_dump(exclude_none=True) else None


def is_read_otherwise(dataset: Dataset, table: Resource) -> bool:
    """Whether another delivery has proved something that this one's scan went without."""
    fields = table.fields_by_name()
    for column in dataset.columns:
        if column.name in fields and (learnt := fields[column.name].learnt):
            scanned_with = column.screened.declared.learnt or LearntReading()
            if (
                {*(learnt.codes or [])} - {*(scanned_with.codes or []), *proven_codes(column)}
                or (column.screened.format.doubt and learnt != scanned_with)
                or (learnt.text and column.screened.is_numeric and not scanned_with.text)
            ):
                return True
    return False
