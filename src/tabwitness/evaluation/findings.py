"""The findings that follow from an evaluation's metrics."""

from collections.abc import Iterator

import numpy as np

from tabwitness.evaluation.baselines import beyond
from tabwitness.evaluation.class_weights import implied_weight
from tabwitness.evaluation.metrics import KINDS, Trial
from tabwitness.evaluation.result import Evaluation
from tabwitness.evaluation.weak_slice_report import weak_slice_findings
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, number, percent, quoted
from tabwitness.stats.arrays import Floats, Ints, Mask
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek
from tabwitness.stats.resampling import Estimate

# The coverage of the intervals was measured from this many rows of a class up.
_FEW_ROWS = 15
# Probabilities are called wrong only this many 95% margins out, and past these odds or this share.
_SIGNIFICANT, _NOTABLE_ODDS, _NOTABLE_SHARE = 1.45, 1.25, 0.03
# Below this share of the rows, a few heavy ones decide the scores.
_FEW_EFFECTIVE = 0.25
# Nobody trains with a class weight beyond this, so it is no explanation.
_LIKELY_WEIGHT = 10_000
_PERFECT = Estimate(1, 1, 1)


def review(result: Evaluation, trial: Trial, dependence: Dependence) -> Iterator[Finding]:
    if result.ceiling and (text := beyond(result.ceiling, result.metrics)):
        yield Finding("above-ceiling", Level.WARNING, text)
    if result.metrics.get("roc_auc", _PERFECT).high < 0.5:
        remedy = "Check the order of the --score columns."
        if result.task == "binary":
            remedy = (
                f"If they are the scores for {quoted(result.classes[0].name)}, pass that class to "
                "--positive."
            )
        yield Finding(
            "reversed",
            Level.WARNING,
            f"The scores are reversed: the AUC is significantly below 0.5. {remedy}",
        )
    elif trial.predictions.scores.are_hard:
        text = (
            "The scores are all 0 or 1, like predicted classes. AUC, average precision, the Brier "
            "score and the log loss need the model's probabilities to be meaningful."
        )
        yield Finding("hard-scores", Level.NOTE, text)
    elif result.classes and trial.predictions.scores.are_probabilities and trial.shares.max() < 1:
        yield from _probabilities(result, trial, dependence)
    if (versus := result.versus) and versus.metrics.get("roc_auc", _PERFECT).high < 0.5:
        text = (
            f"The scores in {listing(versus.columns, 1)} are reversed: their AUC is significantly "
            "below 0.5. Check which class they are for."
        )
        yield Finding("reversed-versus", Level.WARNING, text)
    # Series of different sizes, or a trend, give any forecast such an R².
    in_series = result.task == "regression" and dependence.times is not None
    if result.is_nearly_perfect and not in_series:
        text = (
            "The predictions are nearly perfect. Unless the task is easy, look for target leakage, "
            "or for test rows that were also in training."
        )
        yield Finding("near-perfect", Level.NOTE, text)
    yield from _classes(result)
    if worse := [f"{subset.column} is {subset.value}" for subset in result.slices if subset.worse]:
        text = (
            f"{KINDS[result.metric].title} is significantly worse where {listing(worse)} than in "
            "the other rows."
        )
        yield Finding("weak-slice", Level.WARNING, text)
    yield from weak_slice_findings(result.weak_slices)
    if result.effective_rows < _FEW_EFFECTIVE * result.rows:
        text = (
            "A few rows with large weights dominate the metrics (effective sample size "
            f"{result.effective_rows:,.0f} of {counted(result.rows, 'row')}), so the confidence "
            "intervals may be too narrow."
        )
        yield Finding("heavy-weights", Level.WARNING, text)
    cut = result.threshold
    if cut and cut.cost and cut.hindsight and cut.hindsight[1] < cut.cost.low:
        text = (
            f"A threshold of {number(cut.hindsight[0], 6)} would have cost only "
            f"{number(cut.hindsight[1])} per row on this data."
        )
        if cut.source == "costs":
            text += " The probabilities are miscalibrated: see tabwitness calibrate."
        yield Finding("cheaper-threshold", Level.WARNING, text)


def _classes(result: Evaluation) -> Iterator[Finding]:
    if absent := [quoted(scores.name) for scores in result.classes if not scores.rows]:
        text = (
            f"No row has the class {listing(absent)}, so the model's performance on it is unknown."
        )
        yield Finding("absent-class", Level.WARNING, text)
    if rare := [scores for scores in result.classes if 0 < scores.rows < _FEW_ROWS]:
        counts = listing(f"{quoted(label.name)} in {counted(label.rows, 'row')}" for label in rare)
        text = f"The confidence intervals are approximate, because there is only {counts}."
        yield Finding("rare-class", Level.NOTE, text)


def _probabilities(result: Evaluation, trial: Trial, dependence: Dependence) -> Iterator[Finding]:
    probabilities = trial.predictions.scores.probabilities
    if refuted := int(np.sum(probabilities[np.arange(len(probabilities)), trial.labels] == 0)):
        text = (
            f"In {counted(refuted, 'row')}, the true class was given a probability of 0. The log "
            "loss is then infinite, so each of these rows is counted as a loss of 36."
        )
        yield Finding("certain-and-wrong", Level.NOTE, text)

    def excess(claimed: Floats, happened: Ints | Mask) -> float:
        """How much more was claimed than happened, or 0 if that is not significant."""
        bias = hajek(claimed - happened, trial.weights)
        reach = dependence.interval(bias).high - bias.value
        return bias.value if abs(bias.value) > _SIGNIFICANT * reach else 0.0

    if result.task == "binary" and (over := excess(probabilities[:, 1], trial.labels)):
        weight, share = implied_weight(trial), float(trial.shares[1])
        if not 1 / _NOTABLE_ODDS < weight < _NOTABLE_ODDS:
            text = (
                f"The probabilities are miscalibrated: their mean is {percent(share + over)}, but "
                f"{percent(share)} of rows have {result.truth} = {result.positive}. "
            )
            if not result.correction and 1 / _LIKELY_WEIGHT < weight < _LIKELY_WEIGHT:
                text += (
                    f"A class weight of {number(weight, 2)} on positives in training would have "
                    "this effect, and --trained-weight corrects for a known weight. "
                )
            yield Finding("biased", Level.WARNING, f"{text}See tabwitness calibrate.")
            return
    claimed = probabilities.max(axis=1)
    over = excess(claimed, probabilities.argmax(axis=1) == trial.labels)
    if abs(over) > _NOTABLE_SHARE:
        check = "overconfident" if over > 0 else "underconfident"
        sure = float(np.average(claimed, weights=trial.weights))
        text = (
            f"The model is {check}: it gives its predicted class a probability of {percent(sure)} "
            f"on average, and is right {percent(max(0, sure - over))} of the time. See tabwitness "
            "calibrate."
        )
        yield Finding(check, Level.WARNING, text)
