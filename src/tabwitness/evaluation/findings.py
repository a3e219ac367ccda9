"""What in an evaluation should give its reader pause."""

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
_BEYOND_CHANCE, _NOTABLE_ODDS, _NOTABLE_SHARE = 1.45, 1.25, 0.03
# Below this share of the rows, a few heavy ones decide the scores.
_FEW_EFFECTIVE = 0.25
# Nobody trains with a class weight beyond this, so it is no explanation.
_LIKELY_WEIGHT = 10_000
_PERFECT = Estimate(1, 1, 1)
# An AUC or R² that prints as 1.00 comes more often from a leak than from skill.
_NEARLY_PERFECT = 0.995


def review(result: Evaluation, trial: Trial, dependence: Dependence) -> Iterator[Finding]:
    if result.ceiling and (text := beyond(result.ceiling, result.metrics)):
        yield Finding("above-ceiling", Level.WARNING, text)
    if result.metrics.get("roc_auc", _PERFECT).high < 0.5:
        remedy = "Check the order of the --score columns."
        if result.task == "binary":
            remedy = f"If they are for {quoted(result.classes[0].name)}, say so with --positive."
        yield Finding("reversed", Level.WARNING, f"The scores run the wrong way. {remedy}")
    elif trial.predictions.scores.are_hard:
        text = (
            "The scores are all 0 or 1, like predicted classes. AUC, average precision, the Brier "
            "score and the log loss need the model's probabilities to do it justice."
        )
        yield Finding("hard-scores", Level.NOTE, text)
    elif result.classes and trial.predictions.scores.are_probabilities and trial.shares.max() < 1:
        yield from _probabilities(result, trial, dependence)
    if (versus := result.versus) and versus.metrics.get("roc_auc", _PERFECT).high < 0.5:
        text = f"{listing(versus.columns, 1)} runs the wrong way. Check which class it scores."
        yield Finding("reversed-versus", Level.WARNING, text)
    skill = result.metrics.get("roc_auc") or result.metrics.get("r2")
    # Series of unlike sizes, or a trend, give any forecast such an R².
    in_series = result.task == "regression" and dependence.times is not None
    if skill and skill.value >= _NEARLY_PERFECT and not in_series:
        text = (
            "The predictions are nearly perfect. Unless the task is easy, look for target leakage, "
            "or for test rows that were also in training."
        )
        yield Finding("near-perfect", Level.NOTE, text)
    yield from _classes(result)
    if worse := [f"{one.column} is {one.value}" for one in result.slices if one.worse]:
        text = f"{KINDS[result.metric].title} is worse than elsewhere where {listing(worse)}."
        yield Finding("weak-slice", Level.WARNING, text)
    yield from weak_slice_findings(result.weak_slices)
    if result.effective_rows < _FEW_EFFECTIVE * result.rows:
        text = "A few heavy rows decide the weighted scores, and the intervals may be too narrow."
        yield Finding("heavy-weights", Level.WARNING, text)
    cut = result.threshold
    if cut and cut.cost and cut.hindsight and cut.hindsight[1] < cut.cost.low:
        text = (
            f"A threshold of {number(cut.hindsight[0], 6)} would have cost only "
            f"{number(cut.hindsight[1])} a row here."
        )
        text += " The probabilities are off: see tabwitness calibrate." * (cut.source == "costs")
        yield Finding("cheaper-threshold", Level.WARNING, text)


def _classes(result: Evaluation) -> Iterator[Finding]:
    if absent := [quoted(scores.name) for scores in result.classes if not scores.rows]:
        text = f"No row is {listing(absent)}, so these rows cannot tell how the model treats that."
        yield Finding("absent-class", Level.WARNING, text)
    if rare := [scores for scores in result.classes if 0 < scores.rows < _FEW_ROWS]:
        counts = listing(f"{quoted(one.name)} in {counted(one.rows, 'row')}" for one in rare)
        text = f"The intervals are rough, with only {counts}."
        yield Finding("rare-class", Level.NOTE, text)


def _probabilities(result: Evaluation, trial: Trial, dependence: Dependence) -> Iterator[Finding]:
    probabilities = trial.predictions.scores.probabilities
    if refuted := int(np.sum(probabilities[np.arange(len(probabilities)), trial.labels] == 0)):
        text = (
            f"In {counted(refuted, 'row')}, what happened was given no chance at all. The log "
            "loss is really infinite, and counts each as 36."
        )
        yield Finding("certain-and-wrong", Level.NOTE, text)

    def excess(claimed: Floats, happened: Ints | Mask) -> float:
        """How much more was claimed than happened, or 0 within chance."""
        gap = hajek(claimed - happened, trial.weights)
        reach = dependence.interval(gap).high - gap.value
        return gap.value if abs(gap.value) > _BEYOND_CHANCE * reach else 0.0

    if result.task == "binary" and (over := excess(probabilities[:, 1], trial.labels)):
        weight, share = implied_weight(trial), float(trial.shares[1])
        if not 1 / _NOTABLE_ODDS < weight < _NOTABLE_ODDS:
            text = (
                f"The mean probability is {percent(share + over)}, but {percent(share)} of rows "
                f"are {result.positive}. "
            )
            if not result.correction and 1 / _LIKELY_WEIGHT < weight < _LIKELY_WEIGHT:
                text += (
                    f"Weighting positives by {number(weight, 2)} in training would do that, and "
                    "--trained-weight undoes it. "
                )
            yield Finding("biased", Level.WARNING, f"{text}See tabwitness calibrate.")
            return
    claimed = probabilities.max(axis=1)
    over = excess(claimed, probabilities.argmax(axis=1) == trial.labels)
    if abs(over) > _NOTABLE_SHARE:
        sure = float(np.average(claimed, weights=trial.weights))
        text = (
            f"The model is {percent(sure)} sure of its likeliest class on average, and right "
            f"{percent(max(0, sure - over))} of the time. See tabwitness calibrate."
        )
        yield Finding("overconfident" if over > 0 else "underconfident", Level.WARNING, text)
