"""Every row's group and time, for intervals and folds that allow for them."""

from collections.abc import Collection

import numpy as np

from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import listing, quoted
from tabwitness.scan.hashing import number_groups
from tabwitness.stats.cluster_robust import Dependence

# The coverage of intervals was measured from this many groups up.
ENOUGH_GROUPS = 40


def read_dependence(dataset: Dataset, without: Collection[str] = ()) -> Dependence:
    """The groups and the time column that were named or found, for every row.

    The columns in `without` have another role, and are never taken as either.
    """
    roles, groups, times = dataset.roles, None, None
    if roles.entity and not set(roles.entity) & set(without):
        groups = number_groups(dataset.row_keys.whole("entities"))
        if not groups.any():
            raise InputError(
                f"All rows share one {quoted(roles.entity[0])}, so no confidence interval can "
                "allow for it. Pass another column as --group."
            )
        groups = groups if groups.max() + 1 < len(groups) else None
    if roles.follows_time and not set(roles.clock) & set(without):
        times = dataset.row_keys.whole("times")
        # A row with no time stays beside the row above it.
        known = ~np.isnan(times)
        times = times[np.maximum.accumulate(np.where(known, np.arange(len(times)), known.argmax()))]
    return Dependence(
        groups, times, () if groups is None else roles.entity, () if times is None else roles.clock
    )


def dependence_notices(dependence: Dependence) -> list[Finding]:
    count = dependence.group_count
    text = (
        f"With only {count} groups of {listing(dependence.group)}, the confidence intervals are "
        "approximate."
    )
    return [Finding("few-groups", Level.NOTE, text)] if count and count < ENOUGH_GROUPS else []
