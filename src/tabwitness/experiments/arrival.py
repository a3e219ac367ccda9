"""When each unit arrived, and whether the arms' shares changed on the way."""

import re
from dataclasses import replace

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.experiments.periods import find_allocation_change, ran_together
from tabwitness.experiments.study import Ramp, Study

# A date that the treatment can move, such as a last visit, must not define the periods. So a
# date in no order is taken for the time of arrival only if it is named as that, or as nothing else.
_ARRIVAL = re.compile(
    r"(?i)^(?:event|visit|session|test|exp(?:eriment)?)?[\W_]*"
    r"(?:date|day|dt|ds|week|time|ts|datetime|timestamp)$"
    r"|assign|enrol|expos|random|bucket|alloc|arriv|entry|entered|first|start|sign.?up|joined|creat"
)
# Nor is one that is named for a later event, even if the file is sorted by it.
_LATER = re.compile(
    r"(?i)last|latest|(?<![a-z])end|updat|modif|churn|cancel|conver|purchas|paid|exit|clos|complet"
)
# More rows than this without a date are no accident of logging.
_MOST_UNDATED = 0.05


def _is_late(dataset: Dataset) -> bool:
    columns = (dataset.by_name[name] for name in dataset.time_columns)
    return any(column.screened.declared.known_at == "after" for column in columns)


def has_arrival_time(study: Study, dataset: Dataset) -> bool:
    """Whether the table has a time column that shows when the units arrived."""
    if study.times is None or _is_late(dataset):
        return False
    names = dataset.time_columns
    named = dataset.roles.follows_time or all(_ARRIVAL.search(name) for name in names)
    named = named and not any(_LATER.search(name) for name in names)
    # A date that only some units have, such as that of a purchase, is an outcome.
    complete = np.isnan(study.times).mean() < _MOST_UNDATED
    return bool(dataset.passport.time or (named and complete))


def with_periods(study: Study, dataset: Dataset) -> Study:
    """The study with its change of allocation, if any, and the periods to compare within."""
    study = replace(study, ramp=None, units=replace(study.units, periods=None))
    if dismissal_of(dataset.passport, "allocation-change", (study.arm,), None):
        return study
    units, names = study.units, dataset.time_columns
    if study.times is not None and not _is_late(dataset):
        times, is_arrival = study.times, has_arrival_time(study, dataset)
    else:
        times, names, is_arrival = study.first_rows.astype(np.float64), (), False
    undated = np.isnan(times)
    dated = units.arms[~undated]
    if len(np.unique(dated)) < (count := len(units.arm_names)):
        return study
    change = find_allocation_change(dated, times[~undated])
    if change is None:
        return study
    periods = np.full(len(units), change.periods.max() + 1)
    periods[~undated] = change.periods
    together = all(ran_together(metric, units.arms, periods, count) for metric in units.metrics)
    when = dataset.moment(change.at) if names else f"row {int(change.at):,}"
    ramp = Ramp(replace(change, periods=periods), names, when, is_arrival, together)
    used = periods if is_arrival and together else None
    return replace(study, ramp=ramp, units=replace(units, periods=used))
