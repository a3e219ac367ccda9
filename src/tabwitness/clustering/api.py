"""`cluster`: which kinds of row a table holds, and whether they are real."""

from dataclasses import replace
from typing import Any

import polars as pl

from tabwitness.checks.loading import load_dataset
from tabwitness.checks.reading_findings import reading_notices
from tabwitness.clustering.analysis import find_clusters
from tabwitness.clustering.coordinates import fit_coding, place_rows
from tabwitness.clustering.next_command import with_next_command
from tabwitness.clustering.options import ClusterOptions
from tabwitness.clustering.profiles import with_target, with_traits
from tabwitness.clustering.recipe import Recipe, is_graph, usual_neighbours
from tabwitness.clustering.result import Clustering
from tabwitness.dataset.columns import listed
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.derived_columns import recorded_choice
from tabwitness.dataset.roles.dependence import read_dependence
from tabwitness.dataset.rows import log_for, with_added
from tabwitness.dataset.saving.destinations import require_destination
from tabwitness.dataset.saving.tables import Output
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.findings import Finding, most_severe_first
from tabwitness.in_memory.derived import deliver, kept, on_demand
from tabwitness.io.source import unique_names
from tabwitness.jobs import job
from tabwitness.levels import Level
from tabwitness.models.feature_columns import choose_columns
from tabwitness.phrasing import counted, quoted
from tabwitness.scan.spread import LocalSpread

# What the lineage holds in place of a graph.
_IN_MEMORY = "in memory"


@job(ClusterOptions, then=lambda result, *_: result.offer)
def cluster(table: Any, options: ClusterOptions) -> Clustering:
    """Cluster the rows spectrally, describe each cluster, and test how reliable it is.

    `table` is a path, a Polars, pandas or Arrow table, or a SciPy sparse matrix of links. Given
    beside a table as `graph`, the links decide the clusters and the table describes them. The
    result's `labels` count from 1, largest cluster first, and its `frame`, like `out`, is the table
    with them.
    Raises InputError on bad input.

    >>> import numpy as np, polars as pl
    >>> kilos = np.random.default_rng(0).normal([3.0] * 60 + [20.0] * 40)
    >>> result = cluster(pl.DataFrame({"kilos": kilos, "litres": kilos[::-1]}), clusters=3)
    >>> [found.rows for found in result.clusters]
    [40, 40, 20]
    """
    recipe = Recipe(
        options.clusters,
        assign=options.assign.strip().lower(),
        solver=options.solver.strip().lower(),
        seed=options.seed,
    )
    columns, ignored = listed(options.column), listed(options.ignore)
    if is_graph(table):
        named = (columns, ignored, options.target, options.group)
        given = (options.out, options.passport, options.reading, options.graph is not None)
        if any(named) or any(given):
            raise InputError(
                "A graph alone has no columns to use or write. Give the table first, and the links "
                "as `graph`."
            )
        result = find_clusters("graph", _links(table), recipe, progress=options.progress)
        return replace(result, notices=most_severe_first(result.notices))
    links = None if options.graph is None else _links(options.graph)
    source = TableSource.of(table, options.passport)
    path = None if options.out is None else require_destination(options.out, [source])
    dataset = load_dataset(source, options.reading, options.roles, options.progress)
    if path and not options.name.strip():
        raise InputError("--name cannot be empty.")
    if path and options.name in dataset.by_name:
        raise InputError(
            f"{dataset.name} already has a column {quoted(options.name)}. Give another --name."
        )
    near = usual_neighbours(dataset.rows) if options.neighbours is None else options.neighbours
    recipe = replace(recipe, neighbours=near)
    result = _cluster_table(dataset, links, recipe, options)
    record = options.record(
        clusters=int(options.clusters),
        graph=None if links is None else _IN_MEMORY,
        assign=recipe.assign,
        solver=recipe.solver,
        neighbours=near,
        **{"ignore": None} | recorded_choice(dataset, result.columns, columns),
    )
    # Not `fitted_on`: groups that only decide a split tell its model nothing of the test rows.
    step: dict[str, Any] = {
        "command": "cluster",
        "options": record,
        "seed": options.seed,
    }
    log = log_for(dataset, path)
    name = options.name if path else unique_names([*dataset.by_name, options.name])[-1]
    added = {name: pl.Series(result.labels)}
    outputs = [Output(path, LocalSpread(lambda: with_added(dataset, path, added, log)))]
    if path:
        made = deliver(outputs, inputs=[source], like=dataset, **step)
        result = replace(result, out=path, column=options.name, changes=log.changes, made=made)
        result = with_next_command(result, dataset)
    else:
        made = on_demand(outputs, inputs=[kept(source)], like=lambda: dataset, **step)
        result = replace(result, made=made)
    return replace(result, notices=most_severe_first(result.notices))


def _links(graph: Any) -> Any:
    from scipy.sparse import csr_array

    if isinstance(graph, str) and graph == _IN_MEMORY:
        raise InputError("The clusters came from a graph in memory, which cannot be found again.")
    if not is_graph(graph):
        raise InputError("`graph` must be a SciPy sparse matrix, such as scipy.sparse.csr_array.")
    return csr_array(graph)


def _cluster_table(
    dataset: Dataset, links: Any, recipe: Recipe, options: ClusterOptions
) -> Clustering:
    if dataset.rows <= recipe.clusters:
        raise InputError(
            f"{dataset.name} has {counted(dataset.rows, 'row')}, too few for {recipe.clusters} "
            "clusters. Ask for fewer, or give more rows."
        )
    if links is not None and links.shape[0] != dataset.rows:
        raise InputError(
            f"The graph has {counted(links.shape[0], 'node')} and the table "
            f"{counted(dataset.rows, 'row')}. Give one node for each row, in the same order."
        )
    chosen = choose_columns(dataset, listed(options.column), listed(options.ignore))
    notices = [*chosen.notices, *reading_notices(dataset, chosen.names)]
    coding = fit_coding(dataset, chosen.names)
    dependence, data, reduction = read_dependence(dataset), links, None
    if links is None:
        placed = place_rows(dataset, coding, recipe.seed, options.progress)
        data, reduction = placed.points, placed.reduction
        if placed.blank:
            text = (
                f"All the columns used are missing in {counted(placed.blank, 'row')}. Such rows "
                "were put in the cluster nearest to the mean of the table."
            )
            notices.append(Finding("blank-rows", Level.NOTE, text))
    result = find_clusters(dataset.name, data, recipe, coding, dependence.groups, options.progress)
    result = replace(result, projection=reduction, notices=(*result.notices, *notices))
    return with_target(with_traits(result, dataset, coding), dataset, dependence)
