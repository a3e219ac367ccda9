"""What the table's cells say of each cluster.

The target had no part in forming them, so its level in each can be estimated.
"""

from dataclasses import replace

import numpy as np

from tabwitness.checks.reading_findings import reading_notices
from tabwitness.checks.spelling_variants import with_one_spelling
from tabwitness.clustering.result import Clustering, Outcome
from tabwitness.clustering.traits import Tally, repeated_column, tally, traits_of
from tabwitness.dataset.columns import read_columns, read_rows
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.encoder import Encoder
from tabwitness.models.target import Target, UnusableTarget
from tabwitness.stats.arrays import Ints
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek


def with_traits(result: Clustering, dataset: Dataset, coding: Encoder) -> Clustering:
    """The figures are exact, over all the rows."""
    labels, start = result.labels - 1, 0
    tallies: list[Tally] = []
    names = tuple(column.name for column in coding.columns)
    for cells in read_rows(dataset, names):
        own = labels[start : (start := start + len(cells[names[0]]))]
        batch = list(tally(coding, cells, own, len(result.clusters)))
        tallies = [a + b for a, b in zip(tallies, batch, strict=True)] if tallies else batch
    sizes = np.bincount(labels)

    def measure(name: str, value: float) -> str:
        return dataset.by_name[name].measure(value)

    clusters = tuple(
        replace(cluster, traits=tuple(traits_of(tallies, sizes, at, measure)))
        for at, cluster in enumerate(result.clusters)
    )
    notices = result.notices
    if result.clouds and len(tallies) > 1 and (name := repeated_column(tallies)):
        text = (
            f"{name} alone determines the clusters. To cluster on the other columns, pass it as "
            "--ignore."
        )
        notices += (Finding("one-column", Level.NOTE, text),)
    return replace(result, clusters=clusters, columns=names, notices=notices)


def with_target(result: Clustering, dataset: Dataset, dependence: Dependence) -> Clustering:
    name = dataset.passport.target
    if not name or name not in dataset.by_name or dataset.by_name[name].type in ("array", "object"):
        return result
    if name in result.columns and result.clouds:
        text = (
            f"The target, {name}, helped to form the clusters, so using the cluster as a feature "
            "would be target leakage."
        )
        return replace(result, notices=(*result.notices, Finding("target", Level.WARNING, text)))
    try:
        target = Target.of(
            with_one_spelling(dataset, dataset.studied | read_columns(dataset, [name]))[name]
        )
    except UnusableTarget as why:
        return replace(result, notices=(*result.notices, Finding("target", Level.NOTE, str(why))))
    clusters = tuple(
        replace(
            cluster,
            target=outcome_in(target, np.flatnonzero(result.labels == cluster.label), dependence),
        )
        for cluster in result.clusters
    )
    notices = dict.fromkeys([*result.notices, *reading_notices(dataset, [name])])
    return replace(result, clusters=clusters, target=name, notices=tuple(notices))


def outcome_in(target: Target, rows: Ints, dependence: Dependence) -> Outcome | None:
    """The share of the rarer of two classes, or of the commonest here of several, or the mean."""
    known = ~np.isnan(target.values)
    rows = rows[known[rows]]
    if len(rows) < 2:
        return None
    own, tied = target.values[rows], dependence.take(rows)
    if not target.classes:
        mean = tied.mean(own)
        return Outcome(None, mean.value, mean.low, mean.high, float(target.values[known].mean()))
    at = 1 if target.kind == "binary" else int(np.bincount(own.astype(np.int64)).argmax())
    share = tied.share(hajek(1.0 * (own == at), np.ones(len(rows))))
    overall = float(np.mean(target.values[known] == at))
    return Outcome(target.classes[at], share.value, share.low, share.high, overall)
