"""Inverse probability weighting, with known or modelled propensities, and post-stratification."""

from dataclasses import dataclass, replace

import numpy as np

from tabwitness.errors import InputError
from tabwitness.estimation.propensity import Modelled, near_zero
from tabwitness.estimation.reading import Observations
from tabwitness.estimation.sensitivity import Sensitivity, find_turns
from tabwitness.stats import ipw as weighting
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.ipw import Mean
from tabwitness.stats.resampling import Estimate


@dataclass(frozen=True)
class Weighing:
    means: dict[str, Mean]  # by estimator; the last is the one to report
    weights: Floats
    unreached: Mask  # rows whose chance is near 0
    leaves_out: bool  # no weight stands for some of them
    hidden_share: float  # of the population, for which the table has no value


@dataclass(frozen=True)
class Strata:
    """The cells of a population table."""

    of_rows: Ints
    sizes: Floats
    names: tuple[str, ...]


def weigh_by_known(seen: Observations, propensities: Floats) -> Weighing:
    """With no missing values, probabilities under 1 mean that unsampled rows are absent."""
    weights = weighting.inverse_weights(seen.values, propensities)
    means = {"complete_cases": weighting.complete_cases(seen.values)}
    everyone = float(len(weights))
    if lists_everyone(seen, weights):
        # A row that never had a chance would count as a value of 0.
        means["horvitz_thompson"] = weighting.horvitz_thompson(
            seen.values, weights, propensities != 0
        )
    else:
        everyone = max(everyone, float(weights.sum()))
    means["hajek"] = weighting.hajek(seen.values, weights)
    share = float(seen.filled.sum() / everyone)
    return Weighing(
        means, weights, propensities < near_zero(share), bool((propensities == 0).any()), 1 - share
    )


def lists_everyone(seen: Observations, weights: Floats) -> bool:
    """Whether the rows are the n of Horvitz-Thompson: then the weights add up to about n."""
    if seen.filled.all():
        return bool((weights == 1).all())
    total = seen.dependence.interval(weighting.horvitz_thompson(np.ones(len(weights)), weights))
    # Twice the interval's reach, so that chance alone next to never withholds the estimate.
    return total.value - 2 * (total.value - total.low) <= 1 + 1e-9


def weigh_by_model(seen: Observations, modelled: Modelled) -> Weighing:
    """The weights add up to the rows that they stand for, so the two weighted means are one."""
    means = {
        "complete_cases": weighting.complete_cases(seen.values),
        "horvitz_thompson": modelled.mean,
        "hajek": modelled.mean,
    }
    return Weighing(
        means, modelled.mean.mass, modelled.unreached, True, float(1 - seen.filled.mean())
    )


def weigh_to_population(seen: Observations, base: Weighing, strata: Strata) -> Weighing:
    cells, count = strata.of_rows, len(strata.sizes)
    filled = np.bincount(cells, seen.filled, count)
    if filled[strata.sizes > 0].sum() < 2:
        raise InputError(
            "Fewer than two values belong to the population's strata. Check the population table."
        )
    mean = weighting.post_stratified(seen.values, base.weights, cells, strata.sizes)
    known = filled / np.maximum(np.bincount(cells, minlength=count), 1)
    return replace(
        base,
        means=base.means | {"population": mean},
        weights=mean.mass * base.weights.sum() / mean.mass.sum(),
        hidden_share=float(np.average(1 - known, weights=strata.sizes)),
    )


def sensitivity_of(
    seen: Observations, weighing: Weighing, mean: Estimate, threshold: float | None
) -> Sensitivity | None:
    share = weighing.hidden_share
    if share <= 0:
        return None
    known = seen.values[seen.filled]
    # Each value stands for itself once, and with the rest of its weight for hidden ones.
    spare = np.maximum(weighing.weights[seen.filled] - 1, 0)
    assumed = float(np.average(known, weights=spare)) if spare.any() else mean.value
    extent = float(known.std(ddof=1)), float(known.min()), float(known.max())
    return Sensitivity(share, assumed, *extent, threshold, *find_turns(mean, share, threshold))
