"""A table and the one that a model learns from, read with the same types, codes and roles."""

from dataclasses import replace

from tabwitness.auditing.evidence import Evidence
from tabwitness.commands.inheriting import inherit
from tabwitness.commands.loading import Reading, examine, read_options
from tabwitness.commands.subject import Subject
from tabwitness.errors import InputError
from tabwitness.phrasing import listing, quoted
from tabwitness.provenance.declaring import ROLES
from tabwitness.provenance.model import Field
from tabwitness.scan.running import Progress
from tabwitness.table.opening import open_table


def examine_with_training(
    subjects: list[Subject],
    given: dict[str, str | None],
    reading: Reading,
    progress: Progress | None,
) -> tuple[Evidence, Evidence]:
    """The table and the training table. A role in either passport holds for both."""
    subject, teacher = subjects[0], subjects[-1]
    if subject is teacher:
        evidence = examine(subject, reading, given, progress)
        return evidence, evidence
    names, taught = (
        open_table(one.table, read_options(one.passport.table, reading)).names for one in subjects
    )
    told = {role: getattr(subject.passport.table, role) for role in ROLES}
    roles = {
        role: given.get(role)
        or getattr(teacher.passport.table, role)
        or (name if name in taught else None)
        for role, name in told.items()
    }
    training = examine(teacher, reading, roles, progress)
    own = {role: name for role, name in roles.items() if name in names}
    evidence = examine(read_like(subject, training, names), reading, own, progress)
    return replace(evidence, has_passport=subject.stored is not None), training


def read_like(subject: Subject, training: Evidence, names: tuple[str, ...]) -> Subject:
    """The subject with the training table's types and codes, in memory only."""
    own = subject.passport.table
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
        if fields[name].day_first is None and any(not one.startswith("%Y") for one in layouts):
            update["day_first"] = column.screened.format.day_first
        fields[name] = fields[name].model_copy(update=update)
    schema = told.table_schema.model_copy(update={"fields": list(fields.values())})
    task = own.task or training.passport.task
    told = told.model_copy(update={"table_schema": schema, "reading": own.reading, "task": task})
    return replace(subject, stored=subject.passport.with_table(told))
