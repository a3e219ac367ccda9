"""Which failed checks leave no decision to make."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tabwitness.experiments.balance import MOVED
from tabwitness.experiments.context import ExperimentContext
from tabwitness.findings import Finding
from tabwitness.levels import Level

# With no plan given, arms this near in size were meant to be equal: a 60 to 40 split is further.
_NEARLY_EQUAL = 0.75
# The level at which experiment platforms commonly stop a test for a sample ratio mismatch.
_MISMATCH = 0.001
# Fewer units in several arms dilute an effect by less than a tenth.
_MOST_MIXED = 0.05


def invalidating(findings: Iterable[Finding], context: ExperimentContext) -> list[Finding]:
    """The findings that show a bias, which no number of units would remove."""
    study = context.study
    unbalanced = {balance.column for balance in context.balance if balance.p_value < MOVED}
    biased = {
        "sample-ratio": context.shares is not None or _meant_to_be_equal(context),
        "concurrent-arms": True,
        "missing-pattern": True,
        "overlap": True,
        "contamination": study.mixed.mean() > _MOST_MIXED,
        "covariate-balance": not unbalanced.isdisjoint(study.vouched),
    }
    return [f for f in findings if f.level is not Level.NOTE and biased.get(f.check, False)]


def failing(finding: Finding) -> Finding:
    """An invalid test must not pass `--fail-on warning`."""
    return finding if finding.level is Level.ERROR else replace(finding, level=Level.WARNING)


def _meant_to_be_equal(context: ExperimentContext) -> bool:
    """Whether the arms look planned as equal, and differ very significantly in size."""
    from scipy.special import chdtrc

    sizes = context.study.units.sizes
    p_value = chdtrc(len(sizes) - 1, np.square(sizes - sizes.mean()).sum() / sizes.mean())
    return bool(sizes.min() > _NEARLY_EQUAL * sizes.max() and p_value < _MISMATCH)
