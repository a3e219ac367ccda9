"""`estimate`: what is this column's mean, given who is missing from it?"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tabwitness.checks.loading import load_dataset
from tabwitness.checks.second_reading import other_reading
from tabwitness.dataset.columns import listed
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import require_column
from tabwitness.dataset.partial_scan import Needs
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.estimation import ipw, simulation
from tabwitness.estimation.findings import population_notices, scope_notices, weight_notices
from tabwitness.estimation.options import EstimateOptions
from tabwitness.estimation.population import read_population
from tabwitness.estimation.positivity import describe_region
from tabwitness.estimation.propensity import model_propensities
from tabwitness.estimation.reading import Scope, Study, read_propensities, read_scope
from tabwitness.estimation.report import describe_estimation
from tabwitness.estimation.result import Clusters, Estimation, Region, Weights
from tabwitness.findings import most_severe_first
from tabwitness.jobs import job, load_table
from tabwitness.phrasing import quoted
from tabwitness.stats.ipw import effective_rows

# Fewer leave the ends of the errors' range to chance, and more would take minutes.
_FEWEST_REPEATS, _MOST_REPEATS = 40, 20_000


@job(EstimateOptions)
def estimate(table: Any, options: EstimateOptions) -> Estimation:
    """Estimate a column's mean by inverse probability weighting, with a 95% confidence interval.

    Each row's probability of having a value comes from the column `probability`. Without it, the
    probability is modelled from the other columns, which assumes that values are missing at random
    (MAR). The confidence interval allows for groups and for autocorrelation in time.

    Examples
    --------
    >>> import polars as pl
    >>> visits = pl.DataFrame({"spend": [2.0, 4.0, 9.0, None], "p": [1.0, 1.0, 0.5, 0.5]})
    >>> result = estimate(visits, column="spend", probability="p")
    >>> result.complete_cases.value, result.mean.value
    (5.0, 6.0)
    """
    by = listed(options.by)
    if options.column in (options.group, options.time, options.probability, *by):
        raise InputError(
            f"{quoted(options.column)} was passed for two options. Each column can have only one "
            "role."
        )
    if options.population is None and (by or options.size):
        raise InputError("--by and --size describe a population table, so pass --population too.")
    if options.threshold is not None and not math.isfinite(options.threshold):
        raise InputError("--threshold must be a finite number.")
    repeats, keep = _hiding(options.simulate, options.repeats, options.keep)
    used = {options.column, options.probability, *by}
    # A population that is given without --by may share any column with the table.
    whole = options.simulate or (options.population is not None and not by)
    needs = None if whole else Needs(used.__contains__, modelled=options.column)
    dataset = load_table(table, options, used.__contains__, needs=needs)
    names = dataset.names
    require_column(options.column, names, "--column")
    if options.probability is not None:
        require_column(options.probability, names, "--probability")
    frame = None
    if options.population is not None:
        cells = load_dataset(TableSource.of(options.population, None), {})
        frame = read_population(cells, names, options.column, by, options.size)
    extras = list(frame.by) if frame else []
    if options.probability is not None:
        extras.append(options.probability)

    def answer(dataset: Dataset, simulate: bool = False) -> Estimation:
        scope = read_scope(dataset, options.column, extras)
        seen, predictors = scope.seen, scope.predictors([options.probability])
        study = scope.study(predictors)
        if options.probability is not None:
            weighed = ipw.weigh_by_known(seen, read_propensities(scope, options.probability))
            basis = Weights("known", (options.probability,), None, 1, 0)
        elif seen.filled.all():
            weighed = ipw.weigh_by_known(seen, np.ones(len(seen.values)))
            basis = Weights("equal", (), None, 1, 0)
        else:
            modelled = model_propensities(seen, study, scope.chunks(predictors), options.seed)
            weighed = ipw.weigh_by_model(seen, modelled)
            sources = (*(["the time column"] if dataset.timeline else []), *predictors)
            basis = Weights("modelled", sources, len(study.rows), 1, 0)
        notices = list(scope_notices(scope, [*basis.columns, *extras]))
        strata = frame.strata(scope.extras) if frame else None
        if frame and strata:
            weighed = ipw.weigh_to_population(seen, weighed, strata)
            notices += population_notices(scope, strata, frame.size)
        found = {name: seen.interval(mean) for name, mean in weighed.means.items()}
        reported = found.get("population", found["hajek"])
        counts = [
            seen.clusters_with_values(units) for units in (seen.groups, seen.dependence.blocks)
        ]
        result = Estimation(
            name=dataset.name,
            column=options.column,
            unit=scope.column.screened.declared.unit,
            rows=len(seen.values),
            filled=int(seen.filled.sum()),
            not_applicable=int((~scope.inside).sum()),
            complete_cases=found["complete_cases"],
            horvitz_thompson=found.get("horvitz_thompson"),
            hajek=found["hajek"],
            population=found.get("population"),
            weights=replace(
                basis,
                largest=float(weighed.weights.max()),
                effective_rows=effective_rows(weighed.weights),
            ),
            clusters=Clusters(scope.group, counts[0], scope.time, counts[1]),
            regions=tuple(_regions(scope, study, weighed, strata)),
            threshold=options.threshold,
            sensitivity=ipw.sensitivity_of(seen, weighed, reported, options.threshold),
            simulation=_simulate(scope, study, keep, repeats, options.seed) if simulate else None,
            describe=describe_estimation,
        )
        notices += weight_notices(result)
        return replace(result, notices=most_severe_first(notices))

    result = answer(dataset, options.simulate)
    return replace(result, other_reading=other_reading(dataset, result, answer, [options.column]))


def _hiding(simulate: bool, repeats: int | None, keep: float | None) -> tuple[int, float]:
    if not simulate and (repeats is not None or keep is not None):
        raise InputError("--repeats and --keep apply to a simulation, so pass --simulate too.")
    repeats = simulation.REPEATS if repeats is None else repeats
    keep = simulation.KEPT_SHARE if keep is None else keep
    if not isinstance(repeats, int | np.integer) or not _FEWEST_REPEATS <= repeats <= _MOST_REPEATS:
        raise InputError(
            f"--repeats must be a whole number from {_FEWEST_REPEATS} to {_MOST_REPEATS:,}."
        )
    least, most = simulation.LEAST_CHANCE, simulation.MOST_CHANCE
    if not least < keep < most:
        raise InputError(f"--keep must be a proportion between {least} and {most}.")
    return repeats, keep


def _regions(
    scope: Scope, study: Study, weighed: ipw.Weighing, strata: ipw.Strata | None
) -> Iterator[Region]:
    if weighed.unreached.any():
        writers = {"the time": scope.dataset.moment} if scope.dataset.timeline else {}
        where = describe_region(weighed.unreached[study.rows], study.cells, writers)
        yield Region("rows", float(weighed.unreached.mean()), where, weighed.leaves_out)
    if strata:
        filled = np.bincount(strata.of_rows, scope.seen.filled, len(strata.sizes))
        lost = np.where(filled == 0, strata.sizes, 0) / strata.sizes.sum()
        order = np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)]
        if len(order):
            where = tuple(strata.names[at] for at in order)
            yield Region("population", float(lost.sum()), where, left_out=True)


def _simulate(
    scope: Scope, study: Study, keep: float, repeats: int, seed: int
) -> simulation.Simulation:
    """On the models' sample, so that its time does not grow with the table."""
    filled = scope.seen.filled[study.rows]
    if filled.sum() < 2:
        raise InputError(
            "The sample has too few observed values for a simulation. Omit --simulate."
        )
    rows, line = study.rows[filled], scope.dataset.timeline
    has_hours = line is not None and line.kind in ("datetime", "time")
    seconds = scope.times[scope.inside][rows] if has_hours else None
    cells = {name: cell.filter(filled) for name, cell in study.cells.items()}
    values = scope.seen.values[rows]
    favoured, described = simulation.choose_favoured(values, seconds, cells)
    return simulation.simulate_missing(values, favoured, described, keep, repeats, seed)
