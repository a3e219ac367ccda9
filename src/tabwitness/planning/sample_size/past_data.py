"""Past data as a plan's untreated units, and the variance that their covariates would remove."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabwitness.dataset.columns import numbers_of, read_columns, read_with_arm
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.experiments.reading import read_experiment
from tabwitness.experiments.study import Study
from tabwitness.experiments.units import Metric
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.blend import predict_blended
from tabwitness.models.classes import places_among
from tabwitness.models.features import Features
from tabwitness.models.folds import assign_folds, train_and_test
from tabwitness.models.linear import design_of
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.planning.sample_size.baseline import Baseline
from tabwitness.stats.resampling import SEED

# Enough to measure the share to about a point, in a second.
_SAMPLE, _FOLDS = 30_000, 3
# A plan does not count on more: covariates that explain all are the outcome in disguise.
_MOST_REMOVED = 0.99


@dataclass(frozen=True)
class Untreated:
    metrics: tuple[Metric, ...]
    baselines: tuple[Baseline, ...]
    notices: tuple[Finding, ...]


def read_untreated(
    dataset: Dataset,
    metrics: Sequence[str],
    arm: str | None,
    control: str | None,
    covariates: Sequence[str] = (),
) -> Untreated:
    """Of an earlier experiment, only the control: other arms' effects would pass for noise."""
    if (arm is None) != (control is None):
        raise InputError(
            "--arm and --control must be used together. Pass both, or neither to use every row."
        )
    study = read_experiment(
        dataset,
        arm=arm,
        control=None if control is None else str(control),
        metrics=metrics,
        covariates=covariates,
    )
    if quantiles := [metric.name for metric in study.units.metrics if metric.ranked]:
        raise InputError(
            f"{quoted(quantiles[0])} is a quantile, which the planning commands do not support. "
            "Plan with a binary column that says whether each row is over a threshold."
        )
    units, notices = study.units.take(study.units.arms == 0), list(study.notices)
    if arm is not None:
        text = f"Only the {counted(len(units), 'unit')} of {quoted(units.arm_names[0])} are used."
        notices.append(Finding("control-only", Level.NOTE, text))
    if study.unit_columns:
        text = f"A unit is one {listing(study.unit_columns)}, with all its rows."
        notices.append(Finding("repeated-entity", Level.NOTE, text))
    baselines = tuple(
        Baseline.measure(metric, _by_row(dataset, study, metric) if study.unit_columns else None)
        for metric in units.metrics
    )
    if study.late:
        text = (
            "These covariates were not used, because they are declared as known after "
            f"assignment: {listing(study.late)}."
        )
        notices.append(Finding("unused-covariate", Level.WARNING, text))
    if study.covariates.sources:
        known = replace(study.covariates, matrix=study.covariates.matrix[study.units.arms == 0])
        baselines = tuple(
            replace(baseline, variance_removed=variance_removed_by(known, metric))
            for baseline, metric in zip(baselines, units.metrics, strict=True)
        )
    return Untreated(units.metrics, baselines, tuple(notices))


def _by_row(dataset: Dataset, study: Study, metric: Metric) -> Metric:
    """The metric as someone who overlooked the units would see it."""
    names = study.metric_columns[metric.name]
    cells = read_columns(dataset, list(dict.fromkeys(names)))
    sums, *under = (numbers_of(cells[name], name) for name in names)
    counts = under[0] if under else np.ones(len(sums))
    kept = np.isfinite(sums) & np.isfinite(counts)
    if study.arm:
        arms = read_with_arm(dataset, study.arm)[study.arm]
        kept &= places_among(arms, study.units.arm_names)[0] == 0
    return Metric(metric.name, metric.kind, sums, counts, kept).take(kept)


def variance_removed_by(covariates: Features, metric: Metric) -> float:
    """The squared correlation of units' outcomes with the held-out predictions that AIPW uses."""
    pulls = metric.sums - metric.counts * metric.sums.sum() / metric.counts.sum()
    drawn = np.random.default_rng(SEED).permutation(len(pulls))[:_SAMPLE]
    design = design_of(covariates).matrix
    folds = train_and_test(assign_folds(np.zeros(len(drawn)), _FOLDS), drawn)
    truth = np.concatenate([pulls[test] for _, test in folds])
    predicted = np.concatenate(
        [predict_blended(covariates, design, pulls, *fold) for fold in folds]
    )
    if not np.ptp(truth) or not np.ptp(predicted):
        return 0.0
    return min(max(float(np.corrcoef(truth, predicted)[0, 1]), 0) ** 2, _MOST_REMOVED)
