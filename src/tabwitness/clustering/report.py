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
_NOTHING = "no single column sets it apart"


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
    summary += f", {counted(len(result.columns), 'column')}" * bool(result.columns)
    return Document("cluster", result.name, summary, _verdict(result), result.level, sections)


def _verdict(result: Clustering) -> str:
    count, shaky = len(result.clusters), sum(cluster.unstable for cluster in result.clusters)
    if any(cluster.stability is None for cluster in result.clusters):
        firmness = "There are too few rows to tell how stable they all are."
    elif shaky == count:
        firmness = "None is stable."
    elif shaky:
        firmness = f"{shaky} of them {'is' if shaky == 1 else 'are'} unstable."
    else:
        firmness = f"{'Both' if count == 2 else 'All'} are stable."
    if result.clouds is None:
        gap = "a clear" if result.spectrum.clear else "no clear"
        return f"{count} clusters, with {gap} gap in the eigenvalues. {firmness}"
    if len(result.clouds) == 1:
        firmness = firmness if shaky else "That they are stable does not make them real."
        known = all(cluster.stability for cluster in result.clusters)
        return f"The {count} clusters are only slices of one cloud.{f' {firmness}' * known}"
    if len(result.clouds) < count:
        return f"The {count} clusters are cut from {len(result.clouds)} separate clouds. {firmness}"
    return f"{count} clusters that stand apart. {firmness}"


def _overview(result: Clustering) -> Iterator[Block]:
    pairs = []
    for cluster in result.clusters[:_CLUSTERS_SHOWN]:
        words = [f"{counted(cluster.rows, 'row')} ({percent(cluster.rows / len(result.labels))})"]
        words += [f"stability {cluster.stability.value:.2f}"] if cluster.stability else []
        words += [f"{result.target}: {cluster.target}"] if cluster.target else []
        pairs.append((f"Cluster {cluster.label}", ", ".join(words)))
        traits = [trait.text for trait in cluster.traits[:_TRAITS_SHOWN]]
        pairs += [("", text) for text in traits or [_NOTHING] * bool(result.columns)]
    yield Facts(pairs)
    if rest := result.clusters[_CLUSTERS_SHOWN:]:
        yield Paragraph(f"The full report describes {counted(len(rest), 'smaller cluster')}.", True)


def _portraits(result: Clustering) -> list[Section]:
    if not result.columns:
        return []
    blocks: list[Block] = [
        Paragraph(
            "Each figure is set against that of all the other rows. SD is the standard deviation "
            "inside the two sets. The clusters were drawn to make such differences large, so they "
            "describe these rows and prove nothing.",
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
    blocks.append(Table(("Cluster", "Rows", "What sets it apart", "Border"), rows, frozenset([1])))
    sections = [Section("What sets each apart", blocks)]
    if levels := [(cluster.label, cluster.target) for cluster in result.clusters if cluster.target]:
        rows_of_target = [
            (
                str(label),
                str(outcome),
                percent(outcome.overall) if outcome.label else number(outcome.overall),
            )
            for label, outcome in levels
        ]
        table = Table(("Cluster", "In it", "In all rows"), rows_of_target, frozenset([2]))
        sections.append(Section(f"The target, {result.target}", [table]))
    return sections


def _neighbours(cluster: Cluster) -> str:
    if cluster.runs_into:
        return f"runs into {listing(map(str, cluster.runs_into))}"
    return "not measured" if cluster.runs_into is None else "stands apart"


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
        yield Paragraph("Too few different rows are left in a subsample to cluster it again.")
        return
    yield Intervals(intervals, 0, 1, STABLE, "Overlap with the best match in a subsample")
    yield Paragraph(
        f"{how.rounds} subsamples of about {counted(how.rows, 'row')}"
        f"{', leaving out whole groups,' * how.by_group} were clustered afresh. The overlap is "
        "the rows that both clusters hold, as a share of those that either holds. "
        f"From {STABLE} a cluster counts as stable.",
        quiet=True,
    )


def _eigenvalues(result: Clustering) -> Iterator[Block]:
    values, count = result.spectrum.eigenvalues, result.recipe.clusters
    places = range(1, len(values) + 1)
    series = [
        Series("used", places[:count], values[:count], "points"),
        Series("next", places[count:], values[count:], "points"),
    ]
    sampled = result.spectrum.rows < len(result.labels)
    caption = "The lowest eigenvalues" + f", on {result.spectrum.rows:,} of the rows" * sampled
    ticks = [(float(at), str(at)) for at in places[:: 1 + len(values) // 14]]
    yield Plots([Plot(series, Axis("rank", ticks=ticks), Axis("eigenvalue"), caption)])
    yield Paragraph(
        "Each cluster that stands apart gives one eigenvalue near zero, and a jump follows the "
        "last of them. An even rise is the mark of one cloud.",
        quiet=True,
    )


def _accuracy(result: Clustering) -> str:
    text = f"Eigenvector residual {number(result.residual, 2)}, by the {result.solver} solver."
    if reduced := result.projection:
        low, high = (percent(one) for one in (reduced.distortion.low, reduced.distortion.high))
        text += (
            f" A random projection took {reduced.width:,} dimensions to {reduced.dimensions:,}. "
            f"19 in 20 squared distances came to between {low} and {high} of what they were."
        )
    return text


def _method(result: Clustering) -> Facts:
    graph = counted(result.nodes, "node") + f" in {counted(result.components, 'piece')}"
    near = f"each different row is linked to its {result.recipe.neighbours} nearest"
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
