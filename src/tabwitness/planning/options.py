"""The options of `plan` and `augmentation`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from tabwitness.dataset.options import Group, TableOptions, Target, Time
from tabwitness.options import Argument, Option, Options

Allocation = str | Sequence[str | float]
Effect = Annotated[
    float | None,
    Option(
        "The absolute effect to detect: for a rate, 0.01 is one percentage point. Negative for a "
        "decrease.",
        "NUMBER",
    ),
]
Lift = Annotated[
    float | None,
    Option(
        "The relative effect to detect, instead of --effect: 0.05 is 5% of the baseline.", "SHARE"
    ),
]
Parts = Annotated[
    Allocation | None, Option("The traffic split, control first: 90,10. Equal by default.", "PARTS")
]
Unit = Annotated[
    str | None,
    Option("The unit of randomisation, such as a user id, if it has several rows.", "COLUMN"),
]
Arm = Annotated[
    str | None, Option("The arm column, if the file is an earlier experiment.", "COLUMN")
]
Control = Annotated[
    str | None, Option("With --arm: the control arm, which is the only one used.", "VALUE")
]
Alpha = Annotated[float, Option("The significance level (false positive rate).", "SHARE")]


class HoldoutSizeOptions(Options):
    """Calculate the size of a test set, or the precision of a given size."""

    command = "plan test-set"

    accuracy: Annotated[float, Option("The accuracy that you expect.", "SHARE")] = 0.9
    difference: Annotated[
        float | None,
        Option("The difference in accuracy to detect: 0.01 is one percentage point.", "SHARE"),
    ] = None
    margin: Annotated[
        float | None,
        Option("The margin of error to reach: half the width of the confidence interval.", "SHARE"),
    ] = None
    rows: Annotated[
        int | None,
        Option("Show the margin of error and the minimum detectable difference at this size.", "N"),
    ] = None
    paired: Annotated[bool, Option("Both models are scored on the same rows.")] = False
    disagreement: Annotated[
        float | None,
        Option(
            "For a paired test: the proportion of rows on which exactly one model is right.",
            "SHARE",
        ),
    ] = None
    design_effect: Annotated[
        float | None, Option("The number of rows divided by the effective sample size.", "NUMBER")
    ] = None
    group_size: Annotated[
        float | None,
        Option("The rows in each group. With --correlation, it gives the design effect.", "NUMBER"),
    ] = None
    correlation: Annotated[
        float | None,
        Option("The intraclass correlation of errors within a group, from 0 to 1.", "NUMBER"),
    ] = None
    alpha: Annotated[float, Option("The two-sided significance level.", "SHARE")] = 0.05
    power: Annotated[float, Option("The statistical power.", "SHARE")] = 0.8


class RareClassOptions(Options):
    """Calculate the probability that a sample misses a rare class."""

    command = "plan rare-class"

    share: Annotated[
        float | None, Option("The proportion of rows in the class: 0.01 is 1%.", "SHARE")
    ] = None
    members: Annotated[
        int | None,
        Option("The number of rows of the class in the population, instead of --share.", "N"),
    ] = None
    population: Annotated[
        int | None, Option("The number of rows that the sample is drawn from.", "N")
    ] = None
    rows: Annotated[int | None, Option("The size of the sample.", "N")] = None
    at_least: Annotated[
        int, Option("The number of rows of the class that the sample must include.", "N")
    ] = 1
    chance: Annotated[
        float, Option("The required probability of including that many.", "SHARE")
    ] = 0.95


class LearningCurveOptions(TableOptions):
    """Forecast how much more training data would reduce the error."""

    command = "plan learning-curve"

    target: Target = None
    error: Annotated[
        float | None, Option("Estimate the rows needed to reach this error rate or RMSE.", "E")
    ] = None
    metric: Annotated[
        str | None,
        Option("For classes: error-rate (the default) or brier.", "NAME", values=("brier",)),
    ] = None
    group: Group = None
    time: Time = None
    seed: Annotated[int, Option("The random seed for sampling training rows.", "N")] = 0


class SampleSizeOptions(TableOptions):
    """Calculate an A/B test's sample size, power or minimum detectable effect."""

    command = "plan experiment"
    arguments = (Argument("[FILE]", "Past data, if any.", Path | None),)

    baseline: Annotated[
        float | None, Option("The control's rate, such as 0.1, or with --sd its mean.", "NUMBER")
    ] = None
    sd: Annotated[
        float | None, Option("For a mean: the metric's standard deviation between units.", "NUMBER")
    ] = None
    metric: Annotated[
        str | Sequence[str],
        Option("A column of FILE, or A/B for a ratio of two columns. Repeatable.", "COLUMN"),
    ] = ()
    effect: Effect = None
    lift: Lift = None
    units: Annotated[int | None, Option("The sample size over all arms.", "N")] = None
    power: Annotated[float | None, Option("The statistical power: 0.8 by default.", "SHARE")] = None
    alpha: Alpha = 0.05
    one_sided: Annotated[
        bool, Option("Plan for a one-sided test. The experiment command is two-sided.")
    ] = False
    arms: Annotated[
        int | None, Option("The number of arms, including the control: 2 by default.", "N")
    ] = None
    allocation: Parts = None
    metric_count: Annotated[int | None, Option("How many metrics will be tested.", "N")] = None
    design_effect: Annotated[
        float | None, Option("The number of units divided by the effective sample size.", "NUMBER")
    ] = None
    group_size: Annotated[
        float | None,
        Option(
            "The units in each randomised cluster. With --correlation, it gives the design effect.",
            "NUMBER",
        ),
    ] = None
    correlation: Annotated[
        float | None,
        Option("The intraclass correlation of outcomes within a cluster, from 0 to 1.", "NUMBER"),
    ] = None
    variance_removed: Annotated[
        float, Option("The proportion of variance that covariates will remove (CUPED).", "SHARE")
    ] = 0.0
    covariate: Annotated[
        str | Sequence[str],
        Option("A column of FILE whose variance reduction is measured. Repeatable.", "COLUMN"),
    ] = ()
    prior: Annotated[
        float | None,
        Option("The proportion of your tested ideas that have a real effect.", "SHARE"),
    ] = None
    group: Unit = None
    arm: Arm = None
    control: Control = None


class AATestOptions(TableOptions):
    """Run A/A tests on random splits of your data, to check the false positive rate."""

    command = "plan aa"

    metric: Annotated[
        str | None, Option("The outcome: a column, or A/B for a ratio.", "COLUMN", required=True)
    ] = None
    group: Unit = None
    arm: Arm = None
    control: Control = None
    units: Annotated[
        int | None, Option("The sample size to simulate. By default, the table's.", "N")
    ] = None
    allocation: Parts = None
    effect: Effect = None
    lift: Lift = None
    alpha: Alpha = 0.05
    # These measure a rate of 5% to about 0.6 points, and the looks are two working weeks' mornings.
    runs: Annotated[int, Option("The number of random splits.", "N")] = 5000
    looks: Annotated[int, Option("The number of looks when simulating peeking.", "N")] = 10
    seed: Annotated[int, Option("The random seed for the splits.", "N")] = 0


class AugmentationOptions(TableOptions):
    """For `augmentation`, which has no command."""

    arguments = (
        Argument("DATA", "A table, or an array with rows first."),
        Argument("AUGMENT", "The function that returns an augmented copy of each row.", object),
    )

    target: Annotated[Any, Option("The labels: an array, or a column's name.", flags=())] = None
    strengths: Annotated[Iterable[float], Option("The strengths to try.", flags=())] = (1.0,)
    copies: Annotated[int, Option("How many copies of each row to train on.", flags=())] = 1
    estimator: Annotated[
        Any, Option("An object with fit and predict, in place of the reference model.", flags=())
    ] = None
    group: Annotated[
        Any, Option("Which rows belong together: an array, or a column's name.", flags=())
    ] = None
    time: Annotated[Any, Option("Each row's time: an array, or a column's name.", flags=())] = None
    seed: Annotated[
        int, Option("The random seed for the folds and the augmentation.", flags=())
    ] = 0
