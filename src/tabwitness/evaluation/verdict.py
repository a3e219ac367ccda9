"""An evaluation's headline, and the sentence that says what to do about it."""

from tabwitness.evaluation.lift import Capacity
from tabwitness.evaluation.metrics import KINDS
from tabwitness.evaluation.paired import Comparison
from tabwitness.evaluation.panel import BySeries
from tabwitness.evaluation.result import Evaluation, has_own_digits, score_text
from tabwitness.evaluation.saving import Policy
from tabwitness.phrasing import (
    capitalised,
    counted,
    estimate_text,
    listing,
    number,
    percent,
    quoted,
    supported,
)
from tabwitness.stats.resampling import Estimate

# Findings that undermine every metric, with what to do first.
_OBJECTIONS = {
    "training-rows": "Do not rely on this score until it is measured on held-out rows",
    "reversed": "Do not use these scores until you have confirmed which class they are for",
    "above-ceiling": "Rule out target leakage before you use this model, which scores higher "
    "than the label noise "
    "allows",
    "near-perfect": "Rule out target leakage before you use this model, which is nearly perfect",
}


def beside(name: str, value: float | None, estimate: Estimate) -> str:
    """Another figure, with the digits of the estimate that it stands beside."""
    if value is None:
        return ""
    if has_own_digits(name, estimate):
        return number(value)
    scale, unit = (100, "%") if KINDS[name].scale == "share" else (1, "")
    text = supported(scale * value, scale * estimate.low, scale * estimate.high)[0]
    # A loss that a very wide interval rounds to 0 would read as a perfect score.
    return number(value, 2) if KINDS[name].scale == "loss" and text == "0" else text + unit


def verdict_of(result: Evaluation) -> str:
    """What was asked about comes first: a cost, a capacity, a second model, or else the score."""
    versus, policy, capacity = result.versus, result.policy, result.capacity
    if versus and versus.cost_difference and versus.policy and policy:
        lead = _cost_comparison(result, versus.cost_difference)
        model, policy = _cheaper(result, policy)
        return f"{lead}. With {model}, {_saving(policy)}."
    if versus:
        return _comparison(result, versus)
    if result.forecast:
        return result.forecast.verdict
    if _is_reversed(result) or not (policy or capacity):
        return _score(result)
    sentences = [_saving(policy)] if policy else []
    sentences += [_reach(result, capacity)] if capacity else []
    return " ".join(f"{capitalised(text)}." for text in sentences)


def recommendation_of(result: Evaluation) -> str:
    """One sentence for a reader who has to decide, with the number that supports it."""
    name, checks = result.metric, {finding.check for finding in result.findings}
    model, versus, capacity = listing(result.scores, 1), result.versus, result.capacity
    score = f"{KINDS[name].title} {score_text(name, result.metrics[name])}"
    if result.forecast and not versus:
        score = f"MASE {result.forecast.scores[0]}"
    if objection := next((text for check, text in _OBJECTIONS.items() if check in checks), None):
        return f"{objection}: {score}."
    difference = versus.cost_difference if versus else None
    if versus and difference and result.policy and not _neither_has_skill(result, versus):
        model, policy = _cheaper(result, result.policy)
        advice = _advice_on(
            policy, "Use either model" if difference.low <= 0 <= difference.high else f"Use {model}"
        )
        return f"{advice}: {_cost_comparison(result, difference)}. With {model}, {_saving(policy)}."
    if versus:
        return f"{_choice(result, versus)}: {_comparison(result, versus)}"
    if capacity and capacity.extra.low <= 0:
        return f"Do not use this model to select rows yet: {_reach(result, capacity)}."
    if result.policy and (cut := result.threshold):
        rule = f"Flag the {percent(cut.flagged)} of rows that score above {number(cut.value, 6)}"
        rule = "Fill the capacity from the highest scores" if cut.source == "capacity" else rule
        return f"{_advice_on(result.policy, rule)}: {_saving(result.policy)}."
    if capacity:
        return f"Start with the highest scores: {_reach(result, capacity)}."
    advice = "Do not use this model yet" if "no-skill" in checks else "The model beats its baseline"
    if result.forecast:
        return f"{advice}: {result.forecast.lead}."
    if "maybe-forecast" in checks and "no-skill" not in checks:
        advice = "The model beats the mean, but has not been compared with a naive forecast"
    baseline = beside(name, result.baselines[name], result.metrics[name])
    text = f"{advice}: {score}, against {baseline} with no model"
    if result.deciles and "no-skill" not in checks and (top := result.deciles[0]).lift > 1:
        gain = estimate_text(top.gain, share=True)
        text += (
            f". The 10% of rows with the highest scores contain {gain} of the rows with "
            f"{result.truth} = {result.positive}"
        )
    return f"{text}."


def _advice_on(policy: Policy, if_it_saves: str) -> str:
    if policy.saving.low > 0:
        return if_it_saves
    if policy.saving.value > 0:
        return f"Flag {policy.constant} until more data shows that the model lowers the cost"
    return f"Flag {policy.constant}, and do not use the model at this threshold"


def _saving(policy: Policy) -> str:
    saving = policy.saving
    own, constant = (
        beside("mae", cost, saving) for cost in (policy.cost.value, policy.constant_cost)
    )
    text = f"the cost is {own} per row, against {constant} for flagging {policy.constant}"
    if saving.high < 0:
        return f"{text}, a loss of {estimate_text(_negated(saving))}"
    kind = "a saving of" if saving.low > 0 else "with no statistically significant saving:"
    return f"{text}, {kind} {estimate_text(saving)}"


def _reach(result: Evaluation, capacity: Capacity) -> str:
    found, extra = capacity.positives, capacity.extra
    side = (
        "against"
        if extra.low > 0
        else "fewer than"
        if extra.high < 0
        else "not significantly more than"
    )
    return (
        f"of the {counted(capacity.rows, 'highest-scoring row')} out of {result.rows:,}, expect "
        f"{count_text(found)} to have {result.truth} = {result.positive}, {side} "
        f"{number(capacity.at_random, 2)} for a random selection"
    )


def count_text(found: Estimate) -> str:
    return f"{found.value:,.0f} ({found.low:,.0f} to {found.high:,.0f})"


def _negated(found: Estimate) -> Estimate:
    return Estimate(-found.value, -found.high, -found.low)


def _models(result: Evaluation, first: bool = True) -> list[str]:
    """The two models' names, with the second one ahead unless `first`."""
    rival = result.versus.columns if result.versus else ()
    return [listing(columns, 1) for columns in (result.scores, rival)][:: 1 if first else -1]


def _cheaper(result: Evaluation, policy: Policy) -> tuple[str, Policy]:
    rival = result.versus and result.versus.policy
    if rival and rival.cost.value < policy.cost.value:
        return _models(result)[1], rival
    return _models(result)[0], policy


def _cost_comparison(result: Evaluation, difference: Estimate) -> str:
    cheaper, costlier = _models(result, difference.value <= 0)
    lead = _negated(difference) if difference.value <= 0 else difference
    verb = "costs less" if lead.low > 0 else "does not cost significantly less"
    return f"{cheaper} {verb} than {costlier}, by {estimate_text(lead)} per row"


def _neither_has_skill(result: Evaluation, versus: Comparison) -> bool:
    name = versus.metric
    scores, baseline = (result.metrics[name], versus.metrics[name]), result.baselines[name]
    return not any(
        found.low > baseline if KINDS[name].sign > 0 else found.high < baseline for found in scores
    )


def _choice(result: Evaluation, versus: Comparison) -> str:
    first = versus.better != "second"
    if _neither_has_skill(result, versus) and not versus.by_series:
        return "Use neither model yet, since neither is significantly better than the baseline"
    if versus.better is None:
        return "Do not switch models on this evidence"
    advice = f"Prefer {_models(result, first)[0]}"
    if result.forecast:
        best = min(result.forecast.scores[2:], key=lambda score: score.mase)
        if best.mase < result.forecast.scores[0 if first else 1].mase:
            return f"{advice} of the two, though {best.model} has a lower MASE"
    return advice


def _is_reversed(result: Evaluation) -> bool:
    auc = result.metrics[result.metric]
    return result.metric == "roc_auc" and result.task == "binary" and auc.high < 0.5


def _score(result: Evaluation) -> str:
    name = result.metric
    found, kind, baseline = result.metrics[name], KINDS[name], result.baselines[name]
    text, constant = f"{kind.title} {score_text(name, found)}", beside(name, baseline, found)
    if found.low <= baseline <= found.high:
        return f"{text} is not significantly different from the baseline of {constant}."
    if _is_reversed(result):
        negative, positive = (quoted(scores.name) for scores in result.classes)
        return (
            f"The scores are reversed for the class {positive}: {text}. If they are the scores "
            f"for {negative}, pass --positive {negative}."
        )
    better = kind.sign * found.value > kind.sign * baseline
    return f"{text}, {'against a' if better else 'worse than the'} baseline of {constant}."


def _comparison(result: Evaluation, versus: Comparison) -> str:
    name, pooled = versus.metric, versus.better_pooled
    found, title = versus.differences[name], KINDS[name].title
    winner, loser = _models(result, pooled != "second")
    lead = found if found.value > 0 else _negated(found)
    beats = f"{winner} beats {loser} by {score_text(name, lead)} in {title}"
    if panel := versus.by_series:
        disagrees = pooled and pooled != panel.better
        other = f"; but over all rows, where large series count most, {beats}" if disagrees else ""
        return f"{_by_series(result, panel)}{other}."
    if pooled is None:
        return (
            f"{winner} and {loser} are not significantly different on this test set: the "
            f"difference in {title} is {score_text(name, found)}."
        )
    return f"{beats}."


def _by_series(result: Evaluation, panel: BySeries) -> str:
    first, ratio = panel.ratio.value <= 1, panel.ratio
    winner, loser = _models(result, first)
    ends = (ratio.value, ratio.high, ratio.low) if first else (ratio.value, ratio.low, ratio.high)
    lower = Estimate(*(1 - (end if first else 1 / max(end, 1e-12)) for end in ends))
    wins = f"{panel.wins if first else panel.losses:,} of {panel.series:,} series"
    size = f"its RMSE is typically {estimate_text(lower, share=True)} lower"
    if panel.better:
        return f"{winner} beats {loser} in {wins}, and {size}"
    return f"{winner} beats {loser} in {wins}, which is not statistically significant: {size}"
