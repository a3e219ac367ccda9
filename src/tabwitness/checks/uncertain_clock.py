"""Several dates that could each be the row's time."""

from collections.abc import Iterator

from tabwitness.checks.check import Check, Gate
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.clock import rival_clocks
from tabwitness.findings import Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import listing


def find_uncertain_clock(dataset: Dataset) -> Iterator[Finding]:
    clock = dataset.screening.plan.clock
    if clock is None:
        raise NotApplicable("The table has no time column.")
    if dataset.passport.time or not (rivals := rival_clocks(dataset.screening.view, clock)):
        return
    taken = dataset.time_columns
    yield Finding(
        "uncertain-clock",
        Level.QUESTION if dataset.passport.target else Level.NOTE,
        f"{listing(taken)} was used as the time column, but it could also be {listing(rivals)}.",
        taken,
        "Declare the date on which a prediction would be made. The model is then tested on the "
        "latest rows.",
        dataset.rows,
        "The time column decides the split by time, and which dates come too late to be used.",
        command=dataset.suggester.declare(time=taken[0]),
    )


UNCERTAIN_CLOCK = Check(
    "uncertain-clock",
    find_uncertain_clock,
    "No other date could be the time column.",
    redacted="This was used as the time column, but it could also be another date",
    redacted_advice="Pass --time to choose the time column.",
    gate=Gate.TRAIT,
)
