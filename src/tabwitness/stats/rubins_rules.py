"""Rubin's rules for an estimate made on each of several imputations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.errors import InputError
from tabwitness.stats.arrays import LARGEST
from tabwitness.stats.student import student_quantile


@dataclass(frozen=True)
class Pooled:
    value: float
    low: float
    high: float
    standard_error: float
    dof: float
    missing_information: float  # the share of the variance that is due to the missing values


def pool(estimates: Sequence[float], variances: Sequence[float], dof: float = math.inf) -> Pooled:
    """One estimate and its 95% interval. `variances` are the squared standard errors.

    `dof` is the degrees of freedom that the analysis would have had with no missing values, for
    Barnard and Rubin's small-sample correction.

    >>> pooled = pool([9.0, 10.0, 11.0], [1.0, 1.0, 1.0])
    >>> pooled.value, round(pooled.standard_error**2, 3), round(pooled.dof, 3)
    (10.0, 2.333, 6.125)
    """
    try:
        values, within = np.asarray(estimates, float), np.asarray(variances, float)
    except (TypeError, ValueError):
        raise InputError("Pooling needs numbers: an estimate and a variance for each.") from None
    if values.ndim != 1 or len(values) < 2 or values.shape != within.shape:
        raise InputError("Pooling needs two or more estimates, and one variance for each.")
    if not (np.abs([values, within]) <= LARGEST).all() or within.min() < 0 or not dof > 0:
        raise InputError("Pooling needs finite estimates, variances of 0 or more, and dof above 0.")
    between = (1 + 1 / len(values)) * float(values.var(ddof=1))
    total = float(within.mean()) + between
    share = between / total if total else 0.0
    inverse = share**2 / (len(values) - 1)
    if math.isfinite(dof) and share < 1:
        inverse += (dof + 3) / ((dof + 1) * dof * (1 - share))
    degrees = 1 / inverse if inverse else math.inf
    value, error = float(values.mean()), math.sqrt(total)
    half = student_quantile(degrees) * error
    return Pooled(value, value - half, value + half, error, degrees, share)
