"""A clustering in blocks."""

from collections.abc import Iterator

from tabwitness.clustering.result import Cluster, Clustering
from tabwitness.clustering.stability import STABLE
from tabwitness.phrasing import (
    counted,
    estimate_text,
    listing,
    number,
    percent,
    quoted,
)
from tabwitness.report.blocks import (
    Axis,
    Block,
    Document,
    Facts,
    Interval,
    Intervals,
    Paragraph,
    Plot,
    Plots,
    Section,
    Series,
    Table,
)
from tabwitness.results.sections import (
    notices_section,
)

# What fits on one screen.
_CLUSTERS_SHOWN, _TRAITS_SHOWN = 8, 3
_NOTHING = "no single column distinguishes it"


def describe_clustering(result: Clustering) -> Document:
    sections = [
        Section("The clusters", list(_overview(result)), in_terminal=True),
        notices_section(result.notices),
        Section("Map", [Plots(result.maps)]),
        *_portraits(result),
        Section("Stability", list(_stability(result))),
        Section("Eigenvalues", list(_eigenvalues(result))),
        Section("Method", [Paragraph(_accuracy(result), True), _method(result)], True, 1),
    ]
    if result.out:
        wrote = f"Wrote {result.out}, with the column {quoted(result.column or '')}."
        sections.append(Section("Result", [Paragraph(wrote)], in_terminal=True))
    summary = counted(len(result.labels), "node" if result.clouds is None else "row")
    if result.columns:
        summary += f", {counted(len(result.columns), 'column')}"
    return Document("cluster", result.name, summary, _verdict(result), result.level, sections)


def _verdict(result: Clustering) -> str:
    count, shaky = len(result.clusters), sum(cluster.unstable for cluster in result.clusters)
    measured = all(cluster.stability for cluster in result.clusters)
    if not measured:
        stability = "There are too few rows to measure their stability."
    elif shaky == count:
        stability = "None is stable."
    elif shaky:
        stability = f"{shaky} of them {'is' if shaky == 1 else 'are'} unstable."
    else:
        stability = f"{'Both' if count == 2 else 'All'} are stable."
    if result.clouds is None:
        gap = "a clear" if result.spectrum.clear else "no clear"
        return f"There are {count} clusters, with {gap} eigengap. {stability}"
    if len(result.clouds) == 1:
        if measured and not shaky:
            stability = "They are stable, but that does not make them distinct groups."
        return (
            f"The {count} clusters are not well separated: they divide one continuous mass of "
            f"rows. {stability}"
        )
    if len(result.clouds) < count:
        return (
            f"The {count} clusters form only {len(result.clouds)} well-separated groups. "
            f"{stability}"
        )
    return f"The {count} clusters are well separated. {stability}"


def _overview(result: Clustering) -> Iterator[Block]:
    pairs = []
    for cluster in result.clusters[:_CLUSTERS_SHOWN]:
        words = [f"{counted(cluster.rows, 'row')} ({percent(cluster.rows / len(result.labels))})"]
        words += [f"stability {cluster.stability.value:.2f}"] if cluster.stability else []
        words += [f"{result.target}: {cluster.target}"] if cluster.target else []
        pairs.append((f"Cluster {cluster.label}", ", ".join(words)))
        traits = [trait.text for trait in cluster.traits[:_TRAITS_SHOWN]]
        if result.columns:
            pairs += [("", text) for text in traits or [_NOTHING]]
    yield Facts(pairs)
    if rest := result.clusters[_CLUSTERS_SHOWN:]:
        yield Paragraph(f"The full report describes {counted(len(rest), 'smaller cluster')}.", True)


def _portraits(result: Clustering) -> list[Section]:
    if not result.columns:
        return []
    blocks: list[Block] = [
        Paragraph(
            "Each cluster is compared with all the other rows. SD is the pooled standard "
            "deviation. Clustering makes such differences large by design, so they describe the "
            "clusters and are not statistical evidence.",
            quiet=True,
        )
    ]
    rows = [
        (
            str(cluster.label),
            f"{cluster.rows:,}",
            "; ".join(trait.text for trait in cluster.traits) or _NOTHING,
            _neighbours(cluster),
        )
        for cluster in result.clusters
    ]
    blocks.append(
        Table(("Cluster", "Rows", "What distinguishes it", "Separation"), rows, frozenset([1]))
    )
    sections = [Section("Cluster profiles", blocks)]
    if levels := [(cluster.label, cluster.target) for cluster in result.clusters if cluster.target]:
        rows_of_target = [
            (
                str(label),
                str(outcome),
                percent(outcome.overall) if outcome.label else number(outcome.overall),
            )
            for label, outcome in levels
        ]
        table = Table(("Cluster", "In the cluster", "In all rows"), rows_of_target, frozenset([2]))
        sections.append(Section(f"The target, {result.target}", [table]))
    return sections


def _neighbours(cluster: Cluster) -> str:
    if cluster.runs_into:
        return f"overlaps {listing(map(str, cluster.runs_into))}"
    return "not measured" if cluster.runs_into is None else "well separated"


def _stability(result: Clustering) -> Iterator[Block]:
    how = result.stability
    intervals = []
    for cluster in result.clusters:
        if found := cluster.stability:
            text = (
                estimate_text(found) if found.low < found.high else f"{found.value:.2f} every time"
            )
            intervals.append(Interval.of(f"Cluster {cluster.label}", found, text, cluster.unstable))
    if not intervals:
        yield Paragraph("Too few distinct rows are left in a subsample to cluster it again.")
        return
    yield Intervals(intervals, 0, 1, STABLE, "Jaccard overlap with the best match in a subsample")
    yield Paragraph(
        f"{how.rounds} subsamples of about "
        f"{counted(how.rows, 'row')}{', leaving out whole groups,' if how.by_group else ''} were "
        "clustered again. The Jaccard overlap is the number of rows in both clusters divided by "
        f"the number in either. A cluster with {STABLE} or more is stable.",
        quiet=True,
    )


def _eigenvalues(result: Clustering) -> Iterator[Block]:
    values, count = result.spectrum.eigenvalues, result.recipe.clusters
    places = range(1, len(values) + 1)
    series = [
        Series("used", places[:count], values[:count], "points"),
        Series("next", places[count:], values[count:], "points"),
    ]
    caption = "The lowest eigenvalues of the graph Laplacian"
    if result.spectrum.rows < len(result.labels):
        caption += f", on {result.spectrum.rows:,} of the rows"
    ticks = [(float(at), str(at)) for at in places[:: 1 + len(values) // 14]]
    yield Plots([Plot(series, Axis("rank", ticks=ticks), Axis("eigenvalue"), caption)])
    yield Paragraph(
        "Each well-separated cluster gives one eigenvalue near zero, and a jump (the eigengap) "
        "follows the last of them. A steady rise suggests that there are no distinct clusters.",
        quiet=True,
    )


def _accuracy(result: Clustering) -> str:
    text = (
        f"The {result.solver} solver found the eigenvectors, with a residual of "
        f"{number(result.residual, 2)}."
    )
    if reduced := result.projection:
        low, high = (percent(end) for end in (reduced.distortion.low, reduced.distortion.high))
        text += (
            f" A random projection reduced {reduced.width:,} dimensions to "
            f"{reduced.dimensions:,}. 95% of squared distances became {low} to {high} of their "
            "original size."
        )
    return text


def _method(result: Clustering) -> Facts:
    graph = (
        counted(result.nodes, "node") + f" in {counted(result.components, 'connected component')}"
    )
    near = f"each distinct row is linked to its {result.recipe.neighbours} nearest neighbours"
    pairs = [
        ("Columns", listing(result.columns, 30)),
        ("Graph", f"{graph}; {'it was given' if result.clouds is None else near}"),
        (
            "Eigenvalues",
            listing((number(max(eigenvalue, 0), 2) for eigenvalue in result.eigenvalues), 12),
        ),
        ("Assigned by", "k-means" if result.recipe.assign == "kmeans" else "a Gaussian mixture"),
        ("Seed", str(result.recipe.seed)),
    ]
    return Facts([pair for pair in pairs if pair[1]])
