"""`--by`: the effect in each segment of the units, and whether it differs between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from tabwitness.checks.context import AuditContext
from tabwitness.dataset.columns import is_labelled, read_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import require_column
from tabwitness.errors import InputError
from tabwitness.experiments.balance import measure_balance
from tabwitness.experiments.heterogeneity import (
    FEWEST_IN_ARM,
    Interaction,
    Part,
    cochran_q,
    fit_part,
    take_periods,
)
from tabwitness.experiments.study import Study
from tabwitness.experiments.units import Units
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.features import Features
from tabwitness.models.linear import design_of
from tabwitness.models.slicing import cut_column
from tabwitness.phrasing import counted, p_text, quoted
from tabwitness.scan.hashing import hash_cells
from tabwitness.stats.arrays import Floats, Ints, labels_of
from tabwitness.stats.multiple_testing import holm
from tabwitness.stats.resampling import Estimate
from tabwitness.stats.student import student_quantile

# A level is pooled unless the smallest arm expects this many of its units: twice what a fit needs.
_RARE = 2 * FEWEST_IN_ARM


@dataclass(frozen=True)
class Segmentation:
    column: str
    codes: Ints  # each unit's place in `names`
    names: Sequence[str]


def read_segments(dataset: Dataset, study: Study, name: str) -> tuple[Segmentation, list[Finding]]:
    """Raises InputError for a column that the treatment could have moved."""
    require_column(name, dataset.names, "--by")
    column, records, notices = dataset.by_name[name], study.records, []
    known_at = column.screened.declared.known_at
    if name == study.arm:
        raise InputError(
            f"{quoted(name)} is the arm column. For --by, pass a column that describes the units."
        )
    if any(name in columns for columns in study.metric_columns.values()):
        raise _refusal(name, "it is a metric", "take it out of --metric and --guardrail.")
    declare = (
        f"declare that: {AuditContext.of(dataset).suggester.declare([name], known_at='before')}"
    )
    if known_at == "after":
        raise _refusal(name, "it is declared as known only after assignment", declare)
    cells = read_columns(dataset, [name], as_text=[name] if is_labelled(column) else [])[name]
    if cells.dtype.is_nested():
        raise InputError(
            f"{quoted(name)} holds lists or records. For --by, pass a column of single values."
        )
    own = cells.gather(study.first_rows - 1)
    codes, names = _cut(own, study.units)
    if np.sum(_expected(codes, study.units) >= FEWEST_IN_ARM) < 2:
        raise InputError(
            f"{quoted(name)} does not make two segments with {FEWEST_IN_ARM} units in each arm. "
            "For --by, pass a column with two or more common values."
        )
    # The codes in order show a shift over all the ranges, which each range alone may not.
    matrix = np.column_stack([codes, codes[:, None] == np.arange(len(names))]).astype(np.float64)
    width = matrix.shape[1]
    design = design_of(Features((name,) * width, matrix, np.zeros(width, bool)))
    (balance,) = measure_balance(design, study.units.arms, periods=study.units.periods)
    if not balance.used:
        reason = f"it differs between the arms ({p_text(balance.p_value)})"
        if known_at != "before":
            raise _refusal(name, reason, declare)
        text = f"{name} was measured before assignment, but {reason}. Check the randomisation."
        notices.append(Finding("segment-balance", Level.WARNING, text, (name,)))
    if study.unit_columns:
        changed = hash_cells(cells.gather(records.rows)) != hash_cells(own)[records.units]
        if count := len(np.unique(records.units[changed])):
            text = (
                f"{name} changes within {counted(count, 'unit')}. Each is counted, with all its "
                "rows, in the segment of its first row."
            )
            notices.append(Finding("segment-changes", Level.WARNING, text, (name,)))
    return Segmentation(name, codes, names), notices


def _refusal(name: str, reason: str, remedy: str) -> InputError:
    return InputError(
        f"--by cannot use {quoted(name)}, because {reason}. Segmenting by a column that the "
        "treatment can change gives biased effects (post-treatment bias). If it was measured "
        f"before assignment, {remedy}"
    )


def _expected(codes: Ints, units: Units) -> Floats:
    """Each segment's units in the smallest arm, by chance."""
    return np.asarray(np.bincount(codes) * units.sizes.min() / len(units))


def _cut(cells: pl.Series, units: Units) -> tuple[Ints, list[str]]:
    """Rare levels become one segment, but missing values stay apart."""
    codes, names = cut_column(cells)
    rare = _expected(codes, units) < _RARE
    missing = codes[cells.is_null().to_numpy()][:1]
    rare[missing] = False
    if rare.sum() < 2:
        return codes, names
    kept = [name for name, pooled in zip(names, rare, strict=True) if not pooled]
    return labels_of(np.where(rare[codes], len(names), codes)), [*kept, "(rare values)"]


def interactions_of(
    units: Units, segmentations: Sequence[Segmentation], widening: float = 1.0
) -> tuple[Interaction, ...]:
    """For each column, metric and arm, with Holm's allowance for all of them together."""
    fitted = []
    for cut, metric in product(segmentations, units.metrics):
        members = [np.flatnonzero(cut.codes == at) for at in range(len(cut.names))]
        own = [(metric.take(m), units.arms[m], take_periods(units.periods, m)) for m in members]
        for arm in range(1, len(units.arm_names)):
            parts = [
                part
                for value, (outcome, arms, periods) in zip(cut.names, own, strict=True)
                if (part := fit_part(value, outcome, arms, arm, periods, widening))
            ]
            fitted.append(((cut.column, units.arm_names[arm], metric.name), parts))
    p_values = holm([cochran_q([part.fit for part in parts]) for _, parts in fitted]).tolist()
    among = sum(len(parts) for _, parts in fitted)
    return tuple(
        Interaction(
            *names,
            p_value,
            p_value <= 0.05,
            _difference(*parts) if len(parts) == 2 else None,
            tuple(part.segment(*names, among) for part in parts),
        )
        for (names, parts), p_value in zip(fitted, p_values, strict=True)
    )


def _difference(first: Part, second: Part) -> Estimate:
    reach = student_quantile(min(first.fit.dof, second.fit.dof))
    half = reach * float(np.hypot(first.fit.error, second.fit.error))
    value = second.fit.estimate - first.fit.estimate
    return Estimate(value, value - half, value + half)
