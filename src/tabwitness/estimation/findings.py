"""What `estimate` left out on its way, and what may still be wrong with its answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.roles.dependence import ENOUGH_GROUPS
from tabwitness.estimation.ipw import Strata
from tabwitness.estimation.reading import Scope
from tabwitness.estimation.result import Estimation
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, percent

# Below this share of the values, a few heavy rows decide the mean.
_FEW_EFFECTIVE = 0.25


def scope_notices(scope: Scope, used: Sequence[str]) -> Iterator[Finding]:
    """`used` are the other columns that the weights rest on."""
    name, dataset = scope.column.name, scope.dataset
    if outside := int((~scope.inside).sum()):
        text = f"{name} does not apply to {counted(outside, 'row')}, which the mean excludes."
        yield Finding("not-applicable", Level.NOTE, text)
    read = reading_notices(dataset, [name], others=[*filter(dataset.by_name.get, used)])
    yield from (notice for notice in read if notice.check != "not-applicable")


def population_notices(scope: Scope, strata: Strata, size: str | None) -> Iterator[Finding]:
    count = counted(int(np.count_nonzero(strata.sizes)), "stratum", "strata")
    text = f"The population has {count}, with sizes from {size or 'their numbers of rows'}."
    yield Finding("population", Level.NOTE, text)
    if lost := int(np.sum(scope.seen.filled & (strata.sizes[strata.of_rows] == 0))):
        text = (
            f"No weight was given to {counted(lost, 'value')} whose stratum is missing or has "
            "size 0."
        )
        yield Finding("outside-population", Level.WARNING, text)


def weight_notices(result: Estimation) -> Iterator[Finding]:
    for region in result.regions:
        where = f", where {' or '.join(region.where[:3])}" if region.where else ""
        if len(region.where) > 3:
            where += f", and in {counted(len(region.where) - 3, 'more stratum', 'more strata')}"
        text = (
            f"The probability of having a value is near 0 for {percent(region.share)} of the "
            f"{region.of}{where}. Weighting cannot correct for that (a positivity violation)."
        )
        yield Finding("near-zero", Level.WARNING, text)
    weights, groups = result.weights, result.clusters.groups
    if weights.effective_rows < _FEW_EFFECTIVE * result.filled:
        text = (
            "A few rows with large weights dominate the mean, so its confidence interval may be "
            "too narrow."
        )
        yield Finding("heavy-weights", Level.WARNING, text)
    if result.horvitz_thompson is None:
        text = (
            "The weights add up to far more than the number of rows, as when unsampled rows are "
            "not in the table. The Horvitz-Thompson estimator needs their number, so it is "
            "omitted."
        )
        yield Finding("unlisted-rows", Level.NOTE, text)
    if groups and groups < ENOUGH_GROUPS:
        text = f"With only {groups} groups, the confidence intervals are approximate."
        yield Finding("few-groups", Level.NOTE, text)
