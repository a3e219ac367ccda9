"""Adds the effects by segment and over time to an analysed experiment."""

from dataclasses import replace

from tabwitness.dataset.columns import listed
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.experiments.arrival import has_arrival_time
from tabwitness.experiments.breakdown_report import interaction_notices, novelty_notices
from tabwitness.experiments.heterogeneity import Breakdown
from tabwitness.experiments.novelty import trends_of
from tabwitness.experiments.options import ExperimentOptions
from tabwitness.experiments.result import Experiment
from tabwitness.experiments.segments import interactions_of, read_segments
from tabwitness.experiments.study import Study
from tabwitness.findings import most_severe_first
from tabwitness.stats.student import NORMAL_95


def with_breakdown(
    result: Experiment, study: Study, dataset: Dataset, options: ExperimentOptions
) -> Experiment:
    columns = list(dict.fromkeys(listed(options.by)))
    if options.observational:
        if columns:
            raise InputError(
                "--by cannot be used with --observational, because segment effects are not "
                "adjusted for confounders. Analyse each segment as a separate table."
            )
        return result
    # Whoever looks at the whole again and again looks at its parts as often.
    widening = max(1.0, result.peeking.critical / NORMAL_95) if result.peeking else 1.0
    read = [read_segments(dataset, study, name) for name in columns]
    breakdown = Breakdown(
        interactions_of(study.units, [segmentation for segmentation, _ in read], widening),
        trends_of(study, dataset, widening) if has_arrival_time(study, dataset) else (),
    )
    result = replace(result, breakdown=breakdown)
    notices = [notice for _, own in read for notice in own]
    return replace(
        result,
        notices=most_severe_first(
            [*result.notices, *notices, *interaction_notices(result), *novelty_notices(result)]
        ),
    )
