"""The clusters as groups for `split`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tabwitness.clustering.result import Clustering
from tabwitness.dataset.columns import read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.offers import Offer
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.scan.hashing import hash_cells, number_groups

# Up to this many, each cluster can have a fold to itself. Every fold is a copy of the table.
_MOST_FOLDS = 10


def with_next_command(result: Clustering, dataset: Dataset) -> Clustering:
    """A time or an entity in the passport would bind the split too, and may leave it no rows."""
    passport, notices = dataset.passport, list(result.notices)
    ignored = ["time"] if passport.time else []
    for name in dict.fromkeys([passport.entity, passport.group]):
        if name in dataset.by_name and name and (astride := _astride(result, dataset, name)):
            if name == passport.entity:
                ignored.append("entity")
            text = (
                f"{counted(astride, 'value')} of {name} {'has' if astride == 1 else 'have'} rows "
                "in several clusters, so a split by cluster alone would put them in both the "
                "training and the test set."
            )
            notices.append(Finding("groups", Level.WARNING, text))
    folds = min(len(result.clusters), _MOST_FOLDS)
    options = {"out": "folds", "group": result.column, "folds": folds, "ignore": ignored or None}
    reason = "To test a model on a cluster that it has not seen:"
    offer = Offer(reason, "split", Path(str(result.out)), options)
    return replace(result, offer=offer, notices=tuple(notices))


def _astride(result: Clustering, dataset: Dataset, name: str) -> int:
    groups = number_groups(hash_cells(read_columns(dataset, [name])[name]))
    one_of_each = np.zeros(groups.max() + 1, np.int64)
    one_of_each[groups] = result.labels
    return len(np.unique(groups[one_of_each[groups] != result.labels]))
