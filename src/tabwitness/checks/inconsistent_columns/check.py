"""The check, which joins the searches for each kind of relation."""

from collections.abc import Callable, Iterable, Iterator

from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.checks.inconsistent_columns.arithmetic import (
    discover_arithmetic,
    find_broken_arithmetic,
)
from tabwitness.checks.inconsistent_columns.dependencies.conflicts import (
    discover_dependencies,
    find_conflicts,
)
from tabwitness.checks.inconsistent_columns.near_keys import discover_near_keys, find_near_keys
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.screening.view import View
from tabwitness.findings import CheckedInPart, Finding, NotApplicable
from tabwitness.scan.plan import Probe

# Each search gives probes from the sample, and then findings from the probes of its own class.
_SEARCHES: tuple[
    tuple[Callable[[View], Iterable[Probe]], Callable[[Dataset], Iterable[Finding]]], ...
] = (
    (discover_arithmetic, find_broken_arithmetic),
    (discover_dependencies, find_conflicts),
    (discover_near_keys, find_near_keys),
)


def discover_relations(view: View) -> Iterator[Probe]:
    for discover, _ in _SEARCHES:
        yield from discover(view)


def find_inconsistent_columns(dataset: Dataset) -> Iterator[Finding]:
    if len(dataset.columns) < 2:
        raise NotApplicable("The table has one column.")
    limits = []
    for _, find in _SEARCHES:
        try:
            yield from find(dataset)
        except CheckedInPart as limit:
            limits.append(str(limit))
    if limits:
        raise CheckedInPart(" ".join(limits))


INCONSISTENT_COLUMNS = Check(
    "inconsistent-columns",
    find_inconsistent_columns,
    "No row breaks a relation that was found between the columns.",
    redacted="A relation that holds elsewhere is broken in {count} of the rows",
    redacted_advice="Check these rows against their source.",
    discover=discover_relations,
    gathered=(4, "{} disagree with other columns in some rows"),
    repairer=Repairer(suggestions="inconsistent values corrected"),
    gate=Gate.SIZE,
)
