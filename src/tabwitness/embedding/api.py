"""`embed`: give each row a point, such that rows that are alike lie close together."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import polars as pl

from tabwitness.checks.loading import RULES
from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.columns import listed
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.derived_columns import recorded_choice
from tabwitness.dataset.loading import require_column
from tabwitness.dataset.roles.dependence import read_dependence
from tabwitness.dataset.roles.target import resolve_target
from tabwitness.dataset.saving.destinations import optional_destination
from tabwitness.dataset.saving.tables import Output
from tabwitness.dataset.source import TableSource
from tabwitness.dataset.training import examine_with_training
from tabwitness.embedding.colouring import best_separated
from tabwitness.embedding.findings import (
    distortion_notices,
    forest_notices,
    shift_notices,
    split_notices,
)
from tabwitness.embedding.model import Cells, ForestEncoder, Method, Model, height, take
from tabwitness.embedding.options import EmbedOptions
from tabwitness.embedding.quality import MOST_SCORED, Quality, learn, measure
from tabwitness.embedding.report import describe_embedding
from tabwitness.embedding.result import Embedding
from tabwitness.embedding.writing import Writer
from tabwitness.errors import InputError
from tabwitness.findings import Finding, most_severe_first
from tabwitness.in_memory.derived import deliver
from tabwitness.jobs import job
from tabwitness.models.feature_columns import choose_columns
from tabwitness.models.maps import map_plot
from tabwitness.models.random_projection import Distortion, measure_distortion
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.report.blocks import Plot
from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.cluster_robust import Dependence

# The forest's later dimensions are too small to matter. A projection needs hundreds.
MOST_DIMENSIONS = {"forest": 100, "projection": 1000}
# With fewer, too few are held out for a score.
FEWEST_ROWS = 20
# A fifth of fewer groups would be a single one, which gives no interval.
_FEWEST_UNITS = 10


@job(EmbedOptions)
def embed(table: Any, options: EmbedOptions) -> Embedding:
    """Add coordinates z1, z2, ... to the table, and measure how much of each column they keep.

    Each table is a path, or a Polars, pandas or Arrow table. With `fit_on`, everything is learnt
    from that table alone. `method` is "forest" or "projection". Ids, the target and the group are
    not used, unless they are named in `column`. With `fit_on`, or for a part of a split, `target`
    must name a column or be "none", unless a passport names it. Raises InputError on bad input.

    >>> import polars as pl
    >>> rows = pl.DataFrame({"kilos": [at % 7 + 0.5 for at in range(40)], "kind": [*"ab"] * 20})
    >>> embed(rows, method="projection").frame.columns
    ['kilos', 'kind', 'z1', 'z2']
    """
    way = _method(options.method, options.dimensions)
    sources = [TableSource.of(table, options.passport)]
    if options.fit_on is not None:
        sources.append(TableSource.of(options.fit_on, options.fit_on_passport))
    path = optional_destination(options.out, sources)
    columns, colours, named = listed(options.column), listed(options.colour), None
    # Columns that are asked for by name are used whatever the target, so there is nothing to ask.
    if options.target or not columns:
        named = resolve_target(options.target, sources, options.reading)
    dataset, training = examine_with_training(
        sources, options.roles | {"target": named}, options.reading, options.progress, RULES
    )
    if training.rows < FEWEST_ROWS:
        raise InputError(
            f"{training.name} has {counted(training.rows, 'row')}, and an embedding needs at "
            f"least {FEWEST_ROWS}. Pass a larger table as --fit-on."
        )
    chosen = choose_columns(training, columns, listed(options.ignore))
    _require_columns(dataset, chosen.names, colours, training.name)
    if options.progress:
        options.progress("Fitting", 0.0)
    sampled, cells = _sample(training)
    units, held_out_by = _units(training, sampled)
    taught = {name: cells[name] for name in chosen.names}
    learnt = learn(taught, units, way, options.dimensions, options.seed)
    model = learnt.model
    notices = [*chosen.notices, *reading_notices(training, chosen.names), *forest_notices(model)]

    shown, cells = _sample(dataset)
    scored = np.random.default_rng(options.seed).permutation(len(shown))[:MOST_SCORED]
    points = model.encode(cells)
    new = distortion = None
    if options.fit_on is not None:
        new = measure(model, take(cells, scored), _units(dataset, shown)[0][scored], options.seed)
        notices += [
            Finding(finding.check, finding.level, f"In {dataset.name}: {finding.message}")
            for finding in reading_notices(dataset, chosen.names)
        ]
    if way == "projection":
        measured = cells if len(shown) >= FEWEST_ROWS else taught
        distortion = _distortion(model, measured, options.seed)
    colours = colours or _default_colour(dataset, points, cells, learnt.quality)

    writer = Writer(dataset, model, options.dimensions, path)
    choice = {"column": None, "ignore": None} | recorded_choice(training, chosen.names, columns)
    made = deliver(
        [Output(path, writer.table(options.progress))], inputs=sources, command="embed",
        seed=options.seed, options=options.record(method=way, **choice), like=dataset,
        fitted_on=len(sources) - 1,
    )  # fmt: skip
    notices += [*writer.notices(), *split_notices(training)]
    notices += shift_notices(learnt.quality, new)
    notices += distortion_notices(distortion, model.coding.width)
    forest = model.encoder if isinstance(model.encoder, ForestEncoder) else None
    return Embedding(
        dataset.name, dataset.rows, way, writer.added, training.name, model.rows, held_out_by,
        learnt.quality, new, tuple(forest.spectrum.values.tolist()) if forest else (),
        forest.forest.accuracies if forest else (), distortion, tuple(colours),
        tuple(_map(points, shown, cells[name], name, writer.added) for name in colours),
        path, changes=writer.log.changes, notices=most_severe_first(notices),
        made=made, describe=describe_embedding,
    )  # fmt: skip


def _method(method: str, dimensions: int) -> Method:
    if (most := MOST_DIMENSIONS.get(method.lower())) is None:
        raise InputError('--method must be "forest" or "projection".')
    if not 1 <= dimensions <= most:
        raise InputError(f"--dimensions must be from 1 to {most:,} for the {method.lower()}.")
    return cast(Method, method.lower())


def _require_columns(
    dataset: Dataset, used: Sequence[str], colours: Sequence[str], teacher: str
) -> None:
    if absent := [quoted(name) for name in used if name not in dataset.by_name]:
        raise InputError(
            f"{dataset.name} lacks {listing(absent)}, which {teacher} has. Leave out what it "
            "lacks with --ignore, when you embed either table."
        )
    for name in colours:
        require_column(name, tuple(dataset.by_name), "--colour")
        if dataset.by_name[name].type in ("array", "object"):
            raise InputError(
                f"{quoted(name)} holds lists or records. Pass another column as --colour."
            )


def _sample(dataset: Dataset) -> tuple[Ints, Cells]:
    """The scan's sample, less the extra rows of rare classes: the target must not shape the map."""
    study = dataset.count.study
    fair = np.flatnonzero(study.fair)
    return study.rows[fair], take(dataset.studied, fair)


def _units(dataset: Dataset, rows: Ints) -> tuple[Ints, str]:
    """What to hold out together, since a row is too easily rebuilt from its own kin."""
    try:
        ties = read_dependence(dataset).take(rows)
    except InputError:  # one group's rows can be mapped like any others
        ties = Dependence()
    for units, how in (
        (ties.groups, f"in whole groups of {listing(ties.group)}"),
        (ties.blocks, f"in periods of {listing(ties.time)}"),
    ):
        if units is not None and units.max() + 1 >= _FEWEST_UNITS:
            return units, how
    return np.arange(len(rows)), "at random"


def _distortion(model: Model, cells: Cells, seed: int) -> Distortion:
    some = take(cells, np.random.default_rng(seed).permutation(height(cells))[:MOST_SCORED])
    return measure_distortion(model.coding.space(some), model.encode(some), seed)


def _default_colour(dataset: Dataset, points: Floats, cells: Cells, quality: Quality) -> list[str]:
    target = dataset.passport.target
    if target and target in cells and not cells[target].dtype.is_nested():
        return [target]
    kept = max(
        quality.columns, key=lambda quality: quality.recovered.value if quality.recovered else 0
    )
    return [best_separated(points[:, :2], cells) or kept.name]


def _map(points: Floats, rows: Ints, colours: pl.Series, by: str, names: tuple[str, ...]) -> Plot:
    up, label = (points[:, 1], names[1]) if len(names) > 1 else (rows + 1.0, "row")
    return map_plot(points[:, 0], up, colours, f"Coloured by {by}", (names[0], label))
