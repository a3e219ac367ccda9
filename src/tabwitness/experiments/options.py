"""The options of `experiment`."""

from collections.abc import Sequence
from typing import Annotated, Any

from tabwitness.dataset.options import TableOptions, Time
from tabwitness.options import Option


class ExperimentOptions(TableOptions):
    """Check an A/B test, estimate its effects, and say whether to ship."""

    command = "experiment"

    arm: Annotated[str, Option("The column that says which arm each row is in.", "C")]
    control: Annotated[str | float, Option("The arm that the others are compared with.", "VALUE")]
    metric: Annotated[
        str | Sequence[str], Option("An outcome, A/B for a ratio, or p95(C). Repeatable.", "C")
    ]
    lower_is_better: Annotated[
        str | Sequence[str], Option("A metric that should fall, such as latency or churn.", "M")
    ] = ()
    higher_is_better: Annotated[
        str | Sequence[str], Option("A metric that should rise, whatever its name suggests.", "M")
    ] = ()
    guardrail: Annotated[
        str | Sequence[str],
        Option("A metric that may worsen by at most this: latency=5 or latency=2%.", "M=MARGIN"),
    ] = ()
    by: Annotated[
        str | Sequence[str], Option("Known before assignment: the effect in each segment.", "C")
    ] = ()
    covariate: Annotated[
        str | Sequence[str], Option("Known before assignment, to lessen the variance.", "C")
    ] = ()
    prediction: Annotated[
        str | Sequence[str], Option("An outside model's predictions, in columns NAME_ARM.", "NAME")
    ] = ()
    allocation: Annotated[
        str | Sequence[str | float],
        Option("The planned shares: 90,10 with the control first, or ARM=90.", "PART"),
    ] = ()
    group: Annotated[str | None, Option("The unit of randomisation, if rows repeat it.", "C")] = (
        None
    )
    time: Time = None
    estimator: Annotated[
        str | None, Option("The headline: plain, cuped, aipw or hybrid.", "NAME")
    ] = None
    observational: Annotated[bool, Option("The arms were not randomised.")] = False
    planned: Annotated[
        int | None, Option("The units that the test is to reach. Asks whether it may stop.", "N")
    ] = None
    rule: Annotated[
        str | None,
        Option("To stop by: predictive or obrien-fleming.", "NAME", values=("obrien-fleming",)),
    ] = None
    test: Annotated[
        str | None, Option("The rule's test: t, proportion or rank.", "NAME", values=("rank",))
    ] = None
    looks: Annotated[int | None, Option("How many evenly spaced looks were planned.", "N")] = None
    learner: Annotated[
        Any, Option("A scikit-learn model of the outcome, in place of ours.", flags=())
    ] = None
    propensity: Annotated[
        Any, Option("A scikit-learn model of the arm, in place of ours.", flags=())
    ] = None
    seed: Annotated[int, Option("For folds and completions.", "N")] = 0

    @property
    def parts(self) -> list[str | float]:
        """Of the allocation."""
        return [self.allocation] if isinstance(self.allocation, str) else list(self.allocation)
