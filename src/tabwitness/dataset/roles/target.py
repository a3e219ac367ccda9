"""The column to keep out of fills and coordinates, since a model will predict it."""

from collections.abc import Sequence

from tabwitness.dataset.loading import read_options
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.options import Reading

NO_TARGET = "none"


def resolve_target(
    target: str | None, sources: Sequence[TableSource], reading: Reading
) -> str | None:
    """The column that `target` names, if any. `subjects` end with the training table.

    Raises InputError if the tables are meant for a model, and nothing says what it predicts.
    """
    if target is None:
        _require_declared_target(sources)
        return None
    if target.lower() != NO_TARGET:
        return target
    training = sources[-1]
    names = training.open(read_options(training.passport.table, reading)).source.names
    return target if target in names else None


def _require_declared_target(sources: Sequence[TableSource]) -> None:
    passports = [source.passport.table for source in sources]
    was_split = any(step.command == "split" for step in passports[0].lineage or [])
    if (len(sources) > 1 or was_split) and not any(passport.target for passport in passports):
        raise InputError(
            "No target is named. Values computed from the column to be predicted cause target "
            "leakage, which inflates a model's score. Pass --target COLUMN, or "
            f"--target {NO_TARGET} if no column will be predicted."
        )
