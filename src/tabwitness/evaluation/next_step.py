"""What follows an evaluation."""

from pathlib import Path
from typing import Any

from tabwitness.dataset.offers import Code, Offer, named_again, unused_name
from tabwitness.dataset.options import TableOptions
from tabwitness.evaluation.options import EvaluateOptions
from tabwitness.evaluation.result import Evaluation
from tabwitness.options import keywords_of
from tabwitness.passports.addresses import is_address
from tabwitness.phrasing import plain

_MISCALIBRATED = {"biased", "overconfident", "underconfident"}
_FOR_CALIBRATE = ("truth", "score", "logits", "positive", "classes", "group", "time")


def after_evaluation(result: Evaluation, table: Any, options: EvaluateOptions) -> Offer | None:
    """The first that fits: confirm the score, fix the model, or put it to use."""
    source, given = named_again(table, options), _given(options)
    if table is None or source is None or given is None:
        return None
    if result.story and result.story.objections:  # each of them has its own advice
        return None
    checks = {finding.check for finding in result.findings}
    training = Path((given.get("history") or [given.get("made_from", "TRAINING_FILE")])[0])
    for_audit = {"target": result.truth, "horizon": result.forecast and result.forecast.horizon}

    def again(reason: str, **more: Any) -> Offer:
        return Offer(reason, "evaluate", source, given | more)

    if "training-rows" in checks:
        roles = given | {"passport": None, "made_from": None}
        return Offer("Evaluate the model on held-out rows:", "evaluate", Path("TEST_FILE"), roles)
    if "reversed" in checks and result.task == "binary":
        return again("If the scores are for the other class:", positive=result.classes[0].name)
    if "maybe-forecast" in checks:
        return again("If these are forecasts, say how many steps ahead they were made:", horizon=1)
    if checks & {"near-perfect", "above-ceiling"}:
        return Offer("Look for target leakage in the training data:", "audit", training, for_audit)
    if "no-skill" in checks:
        return Offer("See how well the target can be predicted:", "audit", training, for_audit)
    if checks & _MISCALIBRATED and not result.correction:
        return _calibration(result, source, given)
    undecided = result.threshold is None or result.threshold.source == "default"
    if result.deciles and undecided and not result.versus and "hard-scores" not in checks:
        reason = "Set the threshold from the proportion of rows that you can act on, or from costs:"
        return again(reason, capacity=0.1)
    if options.html is None:
        return again("Write a report with plots to share:", html="report.html")
    reason = "Before you score new data, check it for drift:"
    return None if result.forecast else Offer(reason, "compare", training, others=["NEW_FILE"])


def _calibration(result: Evaluation, source: Path | Code, given: dict[str, Any]) -> Offer:
    names = {*_FOR_CALIBRATE, *(keyword.name for keyword in keywords_of(TableOptions))} - {"html"}
    kept = {name: value for name, value in given.items() if name in names}
    kept["out"] = unused_name(source, "calibrated")
    if result.part != "test":
        return Offer("Calibrate the probabilities:", "calibrate", source, kept)
    reason = "Calibrate on predictions for the validation set, so that the test set stays held out:"
    kept |= {"passport": None, "apply_to": source, "apply_to_passport": given.get("passport")}
    return Offer(reason, "calibrate", Path("VALIDATION_FILE"), kept)


def _given(options: EvaluateOptions) -> dict[str, Any] | None:
    """The options that were passed. None if one of them, such as an array, cannot be typed."""
    given: dict[str, Any] = {}
    for keyword in keywords_of(EvaluateOptions):
        value = getattr(options, keyword.name)
        if not keyword.flags or value is None:
            continue
        values = list(value) if isinstance(value, list | tuple) else [value]
        if not all(isinstance(item, str | int | float | Path) for item in values):
            return None
        if keyword.name in ("history", "made_from") and any(map(is_address, values)):
            return None  # a URL may hold a password
        typed = [_as_typed(item) for item in values if item != keyword.default]
        if typed:
            given[keyword.name] = typed if typed[1:] or keyword.name == "history" else typed[0]
    return given


def _as_typed(value: str | float | Path) -> str | float:
    if isinstance(value, Path):
        return str(value)
    return plain(value) if isinstance(value, float) else value
