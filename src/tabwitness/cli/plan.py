"""`plan` and its sub-commands."""

from typing import Annotated, Any

import typer

import tabwitness
from tabwitness.cli.options import AsJson, File, Html, Passport, option, with_reading
from tabwitness.cli.output import progress_bar, show

plan = typer.Typer(
    name="plan",
    help="Work out how many rows a question needs.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@plan.command("test-set")
def size_test_set(
    accuracy: Annotated[float, option("The score you expect: 0.9 by default.", "SHARE")] = 0.9,
    difference: Annotated[
        float | None, option("The gain to detect: 0.01 is one point.", "SHARE")
    ] = None,
    margin: Annotated[
        float | None, option("The wanted half width of one score's interval.", "SHARE")
    ] = None,
    rows: Annotated[int | None, option("Show what a test set of this size can tell.", "N")] = None,
    paired: Annotated[
        bool, option("Both models are scored on the same rows.", None, "--paired")
    ] = False,
    disagreement: Annotated[
        float | None, option("Paired: the rows on which just one model is right.", "SHARE")
    ] = None,
    design_effect: Annotated[
        float | None, option("How many rows are worth one independent row.", "NUMBER")
    ] = None,
    group_size: Annotated[
        float | None, option("Or the rows in a group, with --correlation.", "NUMBER")
    ] = None,
    correlation: Annotated[
        float | None, option("How alike errors are in a group, from 0 to 1.", "NUMBER")
    ] = None,
    alpha: Annotated[float, option("The two-sided level: 0.05 by default.", "SHARE")] = 0.05,
    power: Annotated[float, option("The chance of detection: 0.8 by default.", "SHARE")] = 0.8,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Size a test set, or see what one can tell."""
    result = tabwitness.plan(
        "test-set", accuracy=accuracy, difference=difference, margin=margin, rows=rows,
        paired=paired, disagreement=disagreement, design_effect=design_effect,
        group_size=group_size, correlation=correlation, alpha=alpha, power=power, html=html,
    )  # fmt: skip
    show(result, as_json, html)


@plan.command()
def rare_class(
    share: Annotated[float | None, option("The class's share: 0.01 is 1%.", "SHARE")] = None,
    members: Annotated[int | None, option("Or its rows in the population.", "N")] = None,
    population: Annotated[int | None, option("The rows that are drawn from.", "N")] = None,
    rows: Annotated[int | None, option("The size of the sample.", "N")] = None,
    at_least: Annotated[int, option("Rows of the class to see: 1 by default.", "N")] = 1,
    chance: Annotated[float, option("How surely: 0.95 by default.", "SHARE")] = 0.95,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Find the chance that a sample misses a rare class."""
    result = tabwitness.plan(
        "rare-class", share=share, members=members, population=population, rows=rows,
        at_least=at_least, chance=chance, html=html,
    )  # fmt: skip
    show(result, as_json, html)


@plan.command()
@with_reading
def learning_curve(
    file: File,
    target: Annotated[str | None, option("The column to predict.", "C")] = None,
    error: Annotated[
        float | None, option("Find the rows that reach this error rate or RMSE.", "E")
    ] = None,
    metric: Annotated[
        str | None, option("For classes: error-rate (the default) or brier.", "NAME")
    ] = None,
    group: Annotated[str | None, option("Rows that share this belong together.", "C")] = None,
    time: Annotated[str | None, option("The column that orders the rows in time.", "C")] = None,
    seed: Annotated[int, option("For drawing the training rows: 0 by default.", "N")] = 0,
    passport: Passport = None,
    as_json: AsJson = False,
    html: Html = None,
    **reading: Any,
) -> None:
    """Forecast what more training rows would buy."""
    with progress_bar() as progress:
        result = tabwitness.plan(
            "learning-curve", file, target=target, error=error, metric=metric, group=group,
            time=time, seed=seed, passport=passport, html=html, progress=progress, **reading,
        )  # fmt: skip
    show(result, as_json, html)
