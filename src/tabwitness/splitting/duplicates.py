"""Duplicates as pairs of rows, over the whole table."""

import numpy as np

from tabwitness.checks.context import AuditContext
from tabwitness.checks.near_duplicates.full_search import find_all_near_duplicates
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.scan.repeats import FewRepeats, Repeats
from tabwitness.stats.arrays import Ints

Duplicates = list[Repeats | FewRepeats]


def find_duplicates(context: AuditContext) -> Duplicates:
    """Those that chance does not explain. Exact ones are not listed until `pairs_of` is called."""
    found: Duplicates = [context.exact_duplicates] if context.exact_duplicates else []
    if not dismissal_of(context.passport, "near-duplicates", (), None):
        found += [
            context.row_keys.content
            if near.links is None
            else FewRepeats((near.links[0], near.links[1]))
            for near in find_all_near_duplicates(context)
        ]
    return found


def pairs_of(duplicates: Duplicates) -> Ints:
    """Two lines: the duplicates, and under each its original row."""
    return np.hstack([np.empty((2, 0), np.int64), *(np.array(kind.listed) for kind in duplicates)])
