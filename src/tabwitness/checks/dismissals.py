"""A dismissal remembers how large its finding was."""

from collections.abc import Sequence

from tabwitness.checks.catalog import BY_NAME
from tabwitness.checks.check import Gate
from tabwitness.checks.context import AuditContext
from tabwitness.checks.runner import run_checks
from tabwitness.checks.sizes import size_of
from tabwitness.dataset.dataset import Dataset
from tabwitness.passports.baseline import Size, largest
from tabwitness.passports.model import Dismissal, Resource


def has_size(check: str) -> bool:
    """Whether its findings count something of which more is worse."""
    return check in BY_NAME and BY_NAME[check].gate not in (Gate.TRAIT, Gate.CHANGE)


def measured(dismissal: Dismissal, datasets: Sequence[Dataset]) -> Dismissal:
    """With the size of the largest finding that it answers in these tables, or had before."""
    if not has_size(dismissal.check):
        return dismissal
    sizes = [dismissal.size] if dismissal.size else []
    for dataset in datasets:
        context = dataset if isinstance(dataset, AuditContext) else AuditContext.of(dataset)
        run = run_checks([BY_NAME[dismissal.check]], context, [Resource(dismissed=[dismissal])])
        sizes += [size_of(dismissed.finding, dataset) for dismissed in run.dismissed]
    return dismissal.model_copy(update={"size": largest(*sizes) if sizes else None})


def measured_for_baseline(dismissal: Dismissal, datasets: Sequence[Dataset]) -> Dismissal:
    """A fault in the rows that no good delivery has is usually absent, so its size is zero."""
    dismissal = measured(dismissal, datasets)
    check = BY_NAME.get(dismissal.check)
    if dismissal.size or not check or check.gate is not Gate.SIZE:
        return dismissal
    never = Size(count=0, rows=max(dataset.rows for dataset in datasets))
    return dismissal.model_copy(update={"size": never})
