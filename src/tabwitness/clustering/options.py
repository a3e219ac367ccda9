"""The options of `cluster`."""

from typing import Annotated, Any

from tabwitness.dataset.options import Columns, Group, IgnoredColumns, TableOptions
from tabwitness.options import Option, PathLike


class ClusterOptions(TableOptions):
    """Cluster the rows, describe each cluster, and test its stability and separation."""

    command = "cluster"

    clusters: Annotated[int, Option("The number of clusters, from 2 to 100.", "K")]
    out: Annotated[
        PathLike | None,
        Option("Where to write the table, with each row's cluster.", "PATH", required=True),
    ] = None
    graph: Annotated[
        Any,
        Option(
            "A SciPy sparse matrix of links between the rows, which then decide the clusters.",
            flags=(),
            recorded_as=str,
        ),
    ] = None
    column: Columns = ()
    ignore: IgnoredColumns = ()
    target: Annotated[
        str | None,
        Option(
            "Leave this column out of the clustering, and report its mean or rate in each cluster.",
            "COLUMN",
        ),
    ] = None
    group: Group = None
    assign: Annotated[
        str,
        Option(
            "How rows are assigned in the spectral embedding: kmeans, or mixture for a Gaussian "
            "mixture.",
            "NAME",
            values=("kmeans", "mixture"),
        ),
    ] = "kmeans"
    solver: Annotated[
        str,
        Option(
            "The eigensolver: exact, randomised or multilevel. auto chooses by the graph's size "
            "and shape.",
            "NAME",
        ),
    ] = "auto"
    neighbours: Annotated[
        int | None,
        Option(
            "The number of nearest neighbours of each row in the graph. By default it is at most "
            "20.",
            "N",
        ),
    ] = None
    name: Annotated[str, Option("The name of the new column.", "COLUMN")] = "cluster"
    seed: Annotated[int, Option("The random seed.", "N")] = 0
