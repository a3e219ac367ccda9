"""Duplicates as pairs of rows, over the whole table."""

import numpy as np

from tabwitness.checks.context import AuditContext
from tabwitness.checks.near_duplicates.full_search import find_all_near_copies
from tabwitness.dataset.screening.plan import dismissal_of
from tabwitness.scan.repeats import FewRepeats, Repeats
from tabwitness.stats.arrays import Ints

Copies = list[Repeats | FewRepeats]


def find_copies(context: AuditContext) -> Copies:
    """Those that chance does not explain. Exact ones are not listed until `pairs_of` is called."""
    found: Copies = [context.exact_copies] if context.exact_copies else []
    if not dismissal_of(context.passport, "near-duplicates", (), None):
        found += [
            context.row_keys.content
            if near.links is None
            else FewRepeats((near.links[0], near.links[1]))
            for near in find_all_near_copies(context)
        ]
    return found


def pairs_of(copies: Copies) -> Ints:
    """Two lines: the duplicates, and under each its original row."""
    return np.hstack([np.empty((2, 0), np.int64), *(np.array(kind.listed) for kind in copies)])
