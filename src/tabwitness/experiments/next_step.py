"""The command that follows from a decision."""

from typing import Any

from tabwitness.dataset.columns import listed
from tabwitness.dataset.offers import Code, Offer, named_again, read_again
from tabwitness.experiments.options import ExperimentOptions
from tabwitness.experiments.recommendation import HOPELESS
from tabwitness.experiments.result import Experiment
from tabwitness.options import keywords_of
from tabwitness.phrasing import listing


def after_experiment(result: Experiment, table: Any, options: ExperimentOptions) -> Offer | None:
    """None for a table that cannot be named again, and when nothing is left to run."""
    source, ruling = named_again(table, options), result.ruling
    if source is None:
        return None

    def again(reason: str, **changes: object) -> Offer:
        return Offer(reason, "experiment", source, _given(options) | changes)

    if ruling.decision == "invalid":
        reason = "To look for lost, duplicated or damaged rows:"
        return Offer(reason, "audit", source, read_again(options))
    if guessed := list(dict.fromkeys(c.metric for c in ruling.criteria if c.aim.source == "name")):
        lower = [*listed(options.lower_is_better), *guessed]
        return again("To confirm that lower is better:", lower_is_better=lower)
    reversible = (c.metric for c in ruling.criteria if c.is_assumed_harm or c.needs_direction)
    if unstated := list(dict.fromkeys(reversible)):
        reason = f"Higher was assumed to be better for {listing(unstated)}. If lower is better:"
        return again(reason, lower_is_better=[*listed(options.lower_is_better), *unstated])
    if ruling.lacks == "units" and result.peeking and not result.peeking.finished:
        return again("When the test has more units:")
    plannable = list(dict.fromkeys(e.metric for e in result.effects if e.kind != "quantile"))
    if ruling.lacks == "units" and plannable:
        units, needed = sum(result.arms.values()), ruling.units_needed or 0
        design = {
            "metric": plannable,
            "covariate": list(listed(options.covariate)) or None,
            "group": options.group,
            "arm": options.arm,
            "control": result.control,
            "arms": len(result.arms),
            "units": units + needed if needed <= HOPELESS * units else units,
        }
        reason = (
            "Extending a test until it is significant raises the false positive rate. To see what "
            "a new test could detect:"
        )
        return Offer(reason, "plan experiment", source, read_again(options) | design)
    if options.html is None and not isinstance(source, Code):
        return again("For a report to share:", html="experiment.html")
    if not options.by and not options.observational:
        reason = "To estimate the effect by segment, pass a column measured before assignment:"
        return again(reason, by="COLUMN")
    return None


def _given(options: ExperimentOptions) -> dict[str, Any]:
    """The options that differ from their defaults."""
    given: dict[str, Any] = {}
    for keyword in keywords_of(ExperimentOptions):
        value = getattr(options, keyword.name)
        if keyword.name in ("learner", "propensity") and value is not None:
            given[keyword.name] = Code(keyword.name)
        elif keyword.flags and value not in (None, keyword.default, []):
            given[keyword.name] = list(value) if isinstance(value, tuple) else value
    return given
