"""What the table's cells say of each cluster."""

from dataclasses import replace

import numpy as np

from tabwitness.auditing.evidence import Evidence
from tabwitness.auditing.study import with_one_spelling
from tabwitness.commands.columns import read_columns, reading_notices
from tabwitness.commands.loading import read_rows
from tabwitness.levels import Level
from tabwitness.modelling.coding import Coding
from tabwitness.modelling.target import Target, UnusableTarget
from tabwitness.report.notice import Notice
from tabwitness.stats.dependence import Dependence
from tabwitness.structure.clustering.outcomes import outcome_in
from tabwitness.structure.clustering.result import Clustering
from tabwitness.structure.clustering.traits import Tally, repeated_column, tally, traits_of


def with_traits(result: Clustering, evidence: Evidence, coding: Coding) -> Clustering:
    """The figures are exact, over all the rows."""
    labels, start = result.labels - 1, 0
    tallies: list[Tally] = []
    for cells in read_rows(evidence):
        own = labels[start : (start := start + len(cells[coding.columns[0].name]))]
        batch = list(tally(coding, cells, own, len(result.clusters)))
        tallies = [a + b for a, b in zip(tallies, batch, strict=True)] if tallies else batch
    sizes = np.bincount(labels)

    def measure(name: str, value: float) -> str:
        return evidence.by_name[name].measure(value)

    clusters = tuple(
        replace(one, traits=tuple(traits_of(tallies, sizes, at, measure)))
        for at, one in enumerate(result.clusters)
    )
    notices = result.notices
    if result.clouds and len(tallies) > 1 and (name := repeated_column(tallies)):
        text = (
            f"{name} alone tells the clusters apart. To see what the other columns hold, "
            "--ignore it."
        )
        notices += (Notice("one-column", Level.NOTE, text),)
    names = tuple(one.name for one in coding.columns)
    return replace(result, clusters=clusters, columns=names, notices=notices)


def with_target(result: Clustering, evidence: Evidence, dependence: Dependence) -> Clustering:
    name = evidence.passport.target
    if (
        not name
        or name not in evidence.by_name
        or evidence.by_name[name].type in ("array", "object")
    ):
        return result
    if name in result.columns and result.clouds:
        text = (
            f"The target, {name}, helped to form the clusters, so they give it away. Do not use "
            "them as a feature."
        )
        return replace(result, notices=(*result.notices, Notice("target", Level.WARNING, text)))
    try:
        target = Target.of(
            with_one_spelling(evidence, evidence.studied | read_columns(evidence, [name]))[name]
        )
    except UnusableTarget as why:
        return replace(result, notices=(*result.notices, Notice("target", Level.NOTE, str(why))))
    clusters = tuple(
        replace(
            one, target=outcome_in(target, np.flatnonzero(result.labels == one.label), dependence)
        )
        for one in result.clusters
    )
    notices = dict.fromkeys([*result.notices, *reading_notices(evidence, [name])])
    return replace(result, clusters=clusters, target=name, notices=tuple(notices))
