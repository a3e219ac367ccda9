"""The options of `experiment`."""

from collections.abc import Sequence
from typing import Annotated, Any

from tabwitness.dataset.options import TableOptions, Time
from tabwitness.options import Option


class ExperimentOptions(TableOptions):
    """Check an A/B test, estimate its effects, and decide whether to ship."""

    command = "experiment"

    arm: Annotated[str, Option("The column that says which arm each row is in.", "COLUMN")]
    control: Annotated[
        str | float, Option("The control arm, which the others are compared with.", "VALUE")
    ]
    metric: Annotated[
        str | Sequence[str],
        Option(
            "A metric: a column, A/B for a ratio of two columns, or a quantile such as p95(C). "
            "Repeatable.",
            "COLUMN",
        ),
    ]
    lower_is_better: Annotated[
        str | Sequence[str], Option("A metric that should fall, such as latency or churn.", "M")
    ] = ()
    higher_is_better: Annotated[
        str | Sequence[str], Option("A metric that should rise, whatever its name suggests.", "M")
    ] = ()
    guardrail: Annotated[
        str | Sequence[str],
        Option(
            "A guardrail metric and how much worse it may get: latency=5 in its own units, "
            "latency=2% of the control's value, or churn=0.5pp. Repeatable.",
            "M=MARGIN",
        ),
    ] = ()
    by: Annotated[
        str | Sequence[str],
        Option(
            "Estimate the effect in each segment of this column, which must be measured before "
            "assignment. Repeatable.",
            "COLUMN",
        ),
    ] = ()
    covariate: Annotated[
        str | Sequence[str],
        Option(
            "A column measured before assignment, used to reduce variance (CUPED, AIPW). "
            "Repeatable.",
            "COLUMN",
        ),
    ] = ()
    prediction: Annotated[
        str | Sequence[str],
        Option(
            "An external model's predicted outcomes, used to reduce variance: a column NAME_ARM "
            "for each arm, or one column NAME.",
            "NAME",
        ),
    ] = ()
    allocation: Annotated[
        str | Sequence[str | float],
        Option(
            "The planned traffic split, for the sample ratio mismatch check: 90,10 with the "
            "control first and the other arms sorted, or old=90,new=10.",
            "PART",
        ),
    ] = ()
    group: Annotated[
        str | None,
        Option("The unit of randomisation, such as a user id, if it has several rows.", "COLUMN"),
    ] = None
    time: Time = None
    estimator: Annotated[
        str | None,
        Option("The estimator that the decision uses: plain, cuped, aipw or hybrid.", "NAME"),
    ] = None
    observational: Annotated[
        bool, Option("The arms were not randomised: adjust for the covariates as confounders.")
    ] = False
    planned: Annotated[
        int | None,
        Option(
            "The planned sample size over all arms. Turns on sequential testing, which says "
            "whether the test can stop early.",
            "N",
        ),
    ] = None
    rule: Annotated[
        str | None,
        Option(
            "The stopping rule: predictive (the default) or obrien-fleming.",
            "NAME",
            values=("obrien-fleming",),
        ),
    ] = None
    test: Annotated[
        str | None,
        Option(
            "The stopping rule's test: t, proportion or rank. By default, proportion for a "
            "binary metric and t for others.",
            "NAME",
            values=("rank",),
        ),
    ] = None
    looks: Annotated[
        int | None,
        Option(
            "For obrien-fleming: the number of evenly spaced interim analyses, at most 200. By "
            "default, any number is allowed.",
            "N",
        ),
    ] = None
    learner: Annotated[
        Any, Option("A scikit-learn regressor to use as AIPW's outcome model.", flags=())
    ] = None
    propensity: Annotated[
        Any, Option("A scikit-learn classifier to use as the propensity model.", flags=())
    ] = None
    seed: Annotated[int, Option("The random seed for cross-fitting and simulation.", "N")] = 0

    @property
    def parts(self) -> list[str | float]:
        """Of the allocation."""
        return [self.allocation] if isinstance(self.allocation, str) else list(self.allocation)
