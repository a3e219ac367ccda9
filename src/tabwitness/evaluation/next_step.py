"""The command that most naturally follows an evaluation."""

from collections.abc import Iterator
from pathlib import Path

from tabwitness.dataset.options import TableOptions
from tabwitness.evaluation.options import EvaluateOptions
from tabwitness.evaluation.result import Evaluation
from tabwitness.options import keywords_of
from tabwitness.results.base import NextStep
from tabwitness.shell import shell_command

_MISCALIBRATED = {"biased", "overconfident", "underconfident"}
_FOR_CALIBRATE = ("truth", "score", "logits", "positive", "classes", "group", "time")


def next_step(result: Evaluation, file: Path | None, options: EvaluateOptions) -> NextStep | None:
    """The first that fits: a doubt about the score, then a fault to fix, then a use for it."""
    if file is None:
        return None
    checks, made_from = {finding.check for finding in result.findings}, options.made_from
    source = str(made_from) if isinstance(made_from, str | Path) else "TRAINING_FILE"
    audit = ["audit", source, "--target", result.truth]

    def step(reason: str, *words: str) -> NextStep:
        return NextStep(reason, shell_command(["tabwitness", *words]))

    def again(reason: str, *more: str) -> NextStep:
        return step(reason, "evaluate", str(file), *_flags(options, without=more[:1]), *more)

    if "training-rows" in checks:
        roles = _flags(options, without=("--passport", "--made-from"))
        return step("Score rows that the model never saw:", "evaluate", "TEST_FILE", *roles)
    if "reversed" in checks and result.task == "binary":
        return again("If the scores are for the other class:", "--positive", result.classes[0].name)
    if checks & {"near-perfect", "above-ceiling"}:
        return step("Look for target leakage in the model's columns:", *audit)
    if "no-skill" in checks:
        return step("See whether the columns can predict the target at all:", *audit)
    if checks & _MISCALIBRATED and not result.correction:
        names = {*_FOR_CALIBRATE, *(keyword.name for keyword in keywords_of(TableOptions))}
        others = [
            k.flags[0] for k in keywords_of(EvaluateOptions) if k.flags and k.name not in names
        ]
        out = file.with_name(f"{file.name.partition('.')[0]}-calibrated.csv")
        words = [str(file), *_flags(options, without=(*others, "--html")), "--out", str(out)]
        return step("Make the probabilities mean what they say:", "calibrate", *words)
    undecided = result.threshold is None or result.threshold.source == "default"
    if result.deciles and undecided and not result.versus and "hard-scores" not in checks:
        reason = "Say what share of rows you can act on, or give --cost-fp and --cost-fn:"
        return again(reason, "--capacity", "0.1")
    if options.html is None:
        return again(
            "Write the page, with its plots, for those who decide:", "--html", "report.html"
        )
    return step(
        "Before you score new rows, check that they are like the old:",
        "compare",
        source,
        "NEW_FILE",
    )


def _flags(options: EvaluateOptions, without: tuple[str, ...]) -> Iterator[str]:
    """The options that were given, as they would be typed."""
    for keyword in keywords_of(EvaluateOptions):
        given = getattr(options, keyword.name)
        if not keyword.flags or keyword.flags[0] in without:
            continue
        for value in given if isinstance(given, list | tuple) else [given]:
            if not isinstance(value, str | int | float | Path) or value == keyword.default:
                continue
            yield keyword.flags[0]
            if not isinstance(value, bool):
                yield f"{value:.15g}" if isinstance(value, float) else str(value)
