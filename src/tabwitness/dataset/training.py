"""A table and the one that a model learns from, read with the same types, codes and roles."""

from dataclasses import replace

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import read_options, scan_dataset
from tabwitness.dataset.saving.inheritance import inherit
from tabwitness.dataset.screening.plan import Rules
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.options import Reading
from tabwitness.passports.declarations import ROLES
from tabwitness.passports.model import Field
from tabwitness.phrasing import listing, quoted
from tabwitness.scan.running import Progress


def examine_with_training(
    sources: list[TableSource],
    given: dict[str, str | None],
    reading: Reading,
    progress: Progress | None,
    rules: Rules,
) -> tuple[Dataset, Dataset]:
    """The table and the training table. A role in either passport holds for both."""
    source, teacher = sources[0], sources[-1]
    if source is teacher:
        dataset = scan_dataset(source, reading, given, progress, rules=rules)
        return dataset, dataset
    names, taught = (
        source.open(read_options(source.passport.table, reading)).source.names for source in sources
    )
    told = {role: getattr(source.passport.table, role) for role in ROLES}
    roles = {
        role: given.get(role)
        or getattr(teacher.passport.table, role)
        or (name if name in taught else None)
        for role, name in told.items()
    }
    training = scan_dataset(teacher, reading, roles, progress, rules=rules)
    own = {role: name for role, name in roles.items() if name in names}
    dataset = scan_dataset(read_like(source, training, names), reading, own, progress, rules=rules)
    return replace(dataset, has_passport=source.stored is not None), training


def read_like(source: TableSource, training: Dataset, names: tuple[str, ...]) -> TableSource:
    """The subject with the training table's types and codes, in memory only."""
    own = source.passport.table
    shared = [name for name in names if name in training.by_name]
    if not shared:
        raise InputError(
            f"The table shares no column with {training.name}, which has "
            f"{listing(map(quoted, training.by_name), 3)}. Give the columns the same names."
        )
    told = inherit(own, training.passport, shared, "", training)
    fields = told.fields_by_name()
    for name in shared:
        column, update = training.by_name[name], dict[str, object]()
        if not column.screened.survey.filled:  # an empty column has shown no type
            update["parent_type"] = own.fields_by_name().get(name, Field(name=name)).parent_type
        # Dates that start with the year say nothing of how another file orders day and month.
        layouts = column.screened.survey.tally.dates.dates if column.screened.is_temporal else ()
        is_open = fields[name].day_first is None and not column.screened.format.doubt
        if is_open and any(not layout.startswith("%Y") for layout in layouts):
            update["day_first"] = column.screened.format.day_first
        fields[name] = fields[name].model_copy(update=update)
    schema = told.table_schema.model_copy(update={"fields": list(fields.values())})
    task = own.task or training.passport.task
    told = told.model_copy(update={"table_schema": schema, "reading": own.reading, "task": task})
    return replace(source, stored=source.passport.with_table(told))
