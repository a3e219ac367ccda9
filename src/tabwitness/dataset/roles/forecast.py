"""Whether a table's entities are series that will be forecast, and so are not to be held out."""

from tabwitness.dataset.roles.timeline import Timeline
from tabwitness.passports.model import Resource

# The roles that name a forecast's series, as a split records them among those it ignored.
SERIES_ROLES = ["entity", "group"]


def forecasts_same_series(passport: Resource, timeline: Timeline | None) -> bool:
    """A declared forecast, on times that follow a schedule.

    Every split by time marks its parts as a forecast. That says nothing of their groups, unless
    the split itself let each group run through all the parts.
    """
    splits = [step for step in passport.lineage or [] if step.command == "split"]
    ignored = [step.options.get("ignore") for step in splits]
    ran_through = all(isinstance(entry, list) and entry[:2] == SERIES_ROLES for entry in ignored)
    return passport.task == "forecast" and bool(timeline and timeline.step) and ran_through
