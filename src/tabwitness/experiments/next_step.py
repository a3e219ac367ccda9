"""The command that follows from a decision."""

from collections.abc import Iterator
from dataclasses import replace

from tabwitness.dataset.columns import listed
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.options import TableOptions
from tabwitness.experiments.options import ExperimentOptions
from tabwitness.experiments.recommendation import HOPELESS
from tabwitness.experiments.result import Experiment
from tabwitness.options import keywords_of
from tabwitness.passports.parts import STDIN
from tabwitness.results.base import NextStep
from tabwitness.shell import shell_command


def next_step(result: Experiment, options: ExperimentOptions, dataset: Dataset) -> NextStep | None:
    """None for a table that has no file, and when nothing is left to run."""
    file, ruling = dataset.suggester.file, result.ruling
    if file is None or dataset.suggester.loaded:
        return None
    if file.startswith("-") and file != STDIN:
        file = f"./{file}"

    def again(purpose: str, **changes: object) -> NextStep:
        flags = _flags(replace(options, **changes), ExperimentOptions)  # type: ignore[arg-type]
        return NextStep(purpose, shell_command(["tabwitness", "experiment", file, *flags]))

    if ruling.decision == "invalid":
        purpose = "To look for lost, repeated or damaged rows:"
        if "sample-ratio" in ruling.failed and not options.parts:
            purpose = f"If the arms were meant to differ, add --allocation. {purpose}"
        flags = _flags(options, TableOptions, "html")
        return NextStep(purpose, shell_command(["tabwitness", "audit", file, *flags]))
    if guessed := list(dict.fromkeys(c.metric for c in ruling.criteria if c.aim.source == "name")):
        lower = [*listed(options.lower_is_better), *guessed]
        return again("To confirm that lower is better:", lower_is_better=lower)
    if ruling.lacks == "units" and result.peeking and not result.peeking.finished:
        return again("When more units are in:")
    plannable = dict.fromkeys(e.metric for e in result.effects if e.kind != "quantile")
    if ruling.lacks == "units" and plannable:
        units, needed = sum(result.arms.values()), ruling.units_needed or 0
        size = units + needed if needed <= HOPELESS * units else units
        words = ["tabwitness", "plan", "experiment", file, *_flags(options, TableOptions, "html")]
        words += [word for metric in plannable for word in ("--metric", metric)]
        words += [word for name in listed(options.covariate) for word in ("--covariate", name)]
        words += ["--group", options.group] if options.group else []
        words += ["--arm", options.arm, "--control", result.control]
        words += ["--arms", str(len(result.arms)), "--units", str(size)]
        return NextStep(
            "Adding units until a test wins gives false wins. To see what a new test could detect:",
            shell_command(words),
        )
    if options.html is None:
        return again("For a page to share:", html="experiment.html")
    if not options.by and not options.observational:
        return again(
            "To see whether the effect differs by a column that was known beforehand:", by="COLUMN"
        )
    return None


def _flags(options: ExperimentOptions, group: type, *omitted: str) -> Iterator[str]:
    """Those of `group` that were given."""
    for keyword in keywords_of(group):
        value = getattr(options, keyword.name)
        if not keyword.flags or keyword.name in omitted or value in (None, keyword.default):
            continue
        flag, _, opposite = keyword.flags[0].partition("/")
        if isinstance(value, bool):
            yield flag if value else opposite
            continue
        for text in map(str, value if isinstance(value, list | tuple) else [value]):
            yield from [f"{flag}={text}"] if text.startswith("-") else [flag, text]
