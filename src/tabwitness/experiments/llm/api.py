"""`predict-arms`: a language model's prediction for every row under every arm."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import chardet

from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.columns import listed
from tabwitness.dataset.rows import log_for, with_added
from tabwitness.dataset.saving.destinations import require_destination
from tabwitness.dataset.saving.tables import save_table
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.experiments.llm import columns
from tabwitness.experiments.llm.cache import cache_beside, keeping, load_replies
from tabwitness.experiments.llm.calls import call_all, is_answered, rejection
from tabwitness.experiments.llm.endpoint import (
    Endpoint,
    checked_url,
    connected,
    key_from,
    require_client,
    require_safe_for_key,
    require_settings,
)
from tabwitness.experiments.llm.options import PredictArmsOptions, RebuildOptions
from tabwitness.experiments.llm.parsing import Reply
from tabwitness.experiments.llm.prompts import Job, pose
from tabwitness.experiments.llm.rebuild import COMMAND
from tabwitness.experiments.llm.report import describe_predictions
from tabwitness.experiments.llm.result import ArmPredictions, Calls
from tabwitness.findings import most_severe_first
from tabwitness.jobs import job
from tabwitness.options import PathLike
from tabwitness.passports.files import beside
from tabwitness.phrasing import counted
from tabwitness.scan.running import Progress
from tabwitness.shell import shell_command

# Far more than a prompt needs, so a larger file is some other file.
_MOST_PROMPT_BYTES = 1_000_000
_CONTROLS = ("control", "ctrl", "placebo", "baseline", "holdout", "none")


@job(PredictArmsOptions)
def predict_arms(table: Any, options: PredictArmsOptions) -> ArmPredictions:
    """Write the table to `out` with a column of predictions of the first `metric` for each arm.

    This sends the cells that the prompt names to `endpoint`. `prompt` is a file, and `template`
    its text instead. `describe` takes "ARM=TEXT", or a mapping. `confirm` sees the calls before any
    is made, and stops them by returning False. Raises InputError on bad input or if the server
    fails; replies so far are kept.

    >>> import polars as pl
    >>> rows = pl.DataFrame({"age": [30, 30, 41], "offer": list("aba"), "spend": [5, 0, 9]})
    >>> predict_arms(
    ...     rows, template="Aged {age}, given offer {arm}. Spend?", arm="offer", metric="spend",
    ...     endpoint="http://localhost:8000/v1", model="small", out="guesses.csv", dry_run=True,
    ... ).calls.needed
    4
    """
    metrics = listed(options.metric or ())
    if not options.arm or not metrics:
        raise InputError(
            "Pass the assigned arm with --arm and every outcome with --metric, so that they can "
            "be kept out of the prompts."
        )
    if not options.name.strip():
        raise InputError("--name cannot be empty.")
    require_settings(
        options.model, options.temperature, options.max_tokens, options.timeout, options.workers
    )
    server = Endpoint(
        checked_url(options.endpoint),
        options.model,
        options.temperature,
        options.max_tokens,
        options.timeout,
    )
    if options.key_env is not None:
        require_safe_for_key(server.url)
    server = server if options.dry_run else replace(server, key=key_from(options.key_env))
    source = TableSource.of(table, options.passport)
    path = require_destination(options.out, [source])
    cache = cache_beside(path)
    _check_files([path, beside(path), cache, options.html], [options.prompt, source.file])
    text = _template_text(options.prompt, options.template)
    wording = _descriptions(options.describe)
    dataset = load_dataset(source, options.reading, None, options.progress)
    job = pose(dataset, text, server.setup, options.arm, metrics, wording, options.name)
    replies = load_replies(cache)
    needed = [key for key in job.questions if not is_answered(replies.get(key))]
    calls = Calls(
        server.origin, options.model, job.template.columns, len(job.questions),
        len(job.questions) - len(needed), job.prompt(*job.questions[min(job.questions)]), cache,
    )  # fmt: skip
    result = ArmPredictions(
        dataset.name,
        dataset.rows,
        calls,
        notices=most_severe_first(job.notices),
        describe=describe_predictions,
    )
    if not options.dry_run:
        _agree(calls, options.max_calls, options.confirm)
        if needed:
            _call(job, needed, server, replies, cache, source, options.workers, options.progress)
        new, flaws = columns.read_replies(job, replies)
        asked: dict[str, str | float] = {
            "endpoint": server.origin, "model": options.model, "temperature": options.temperature,
            "max_tokens": options.max_tokens, "setup": server.setup,
        }  # fmt: skip
        record = RebuildOptions(
            template=text,
            arm=options.arm,
            metric=metrics,
            describe=wording,
            name=options.name,
            asked=asked,
            **options.reading,
        ).record()
        log = log_for(dataset, options.out)
        save_table(
            with_added(dataset, path, new.to_dict(), log), path, inputs=[source],
            command=COMMAND, options=record,
            like=dataset,
        )  # fmt: skip
        notices = [*columns.reply_notices(job, new, flaws), *job.notices]
        arms = tuple(columns.summaries(job, new))
        usable = all(filled.rows for filled in arms)
        result = replace(
            result, out=path, arms=arms, flaws=tuple(flaws), notices=most_severe_first(notices),
            next_command=_next_command(path, job, options.arm, metrics[0]) if usable else None,
            changes=log.changes,
        )  # fmt: skip
    return result


def _descriptions(describe: str | Sequence[str] | Mapping[Any, str]) -> dict[str, str]:
    if isinstance(describe, Mapping):
        return {str(arm): words for arm, words in describe.items()}
    given = listed(describe or ())
    if any("=" not in text for text in given):
        raise InputError('--describe takes ARM=TEXT, such as --describe "1=a training course".')
    return dict(text.split("=", 1) for text in given)


def _check_files(written: Sequence[PathLike | None], read: Sequence[PathLike | None]) -> None:
    paths = [Path(file).expanduser().resolve() for file in (*written, *read) if file]
    if twice := next((path for path in paths if paths.count(path) > 1), None):
        raise InputError(f"{twice} is named for two purposes. Give each its own file.")


def _template_text(prompt: PathLike | None, template: str | None) -> str:
    if prompt is None and template is not None:
        return template
    if prompt is None or template is not None:
        raise InputError("Give either `prompt`, which is a file, or `template`, which is its text.")
    try:
        with Path(prompt).expanduser().open("rb") as file:
            content = file.read(_MOST_PROMPT_BYTES + 1)
        if len(content) > _MOST_PROMPT_BYTES:
            raise InputError("The prompt is over 1 MB. Check that --prompt names the right file.")
        found = chardet.detect(content, encoding_era=chardet.EncodingEra.MODERN_WEB)
        return content.decode(found["encoding"] or "utf-8").replace("\r\n", "\n").strip()
    except OSError as error:
        raise InputError(
            f"The prompt {prompt} cannot be read: {error.strerror}. --prompt names a text file."
        ) from None
    except UnicodeError:
        raise InputError(f"The prompt {prompt} is not plain text. Save it as UTF-8.") from None


def _agree(calls: Calls, max_calls: int, confirm: Callable[[Calls], bool] | None) -> None:
    if calls.needed:
        if calls.needed > max_calls:
            raise InputError(
                f"This job needs {counted(calls.needed, 'call')}, and the limit is {max_calls:,}. "
                f"Allow it with --max-calls {calls.needed}, or use fewer or coarser columns."
            )
        require_client()
    if confirm and not confirm(calls):
        raise InputError("Stopped before the first call. Nothing was sent.")


def _call(
    job: Job,
    needed: list[str],
    server: Endpoint,
    replies: dict[str, Reply],
    cache: Path,
    source: TableSource,
    workers: int,
    progress: Progress | None,
) -> None:
    has_worked = len(needed) < len(job.questions)
    with keeping(cache, source.files) as keep, connected(server) as ask:

        def answer(key: str) -> Reply:
            reply = ask(job.prompt(*job.questions[key]))
            keep(key, reply)
            return reply

        def advance(done: float) -> None:
            if progress:
                progress(f"Making {counted(len(needed), 'call')}", done)

        try:
            call_all(needed, answer, replies, workers, advance, has_worked=has_worked)
        except InputError as error:
            saved = load_replies(cache)
            if kept := sum(is_answered(saved.get(key)) for key in job.questions):
                raise InputError(
                    f"{error} {kept:,} of {len(job.questions):,} replies are saved: run the same "
                    "command to resume."
                ) from None
            raise
    if not any(is_answered(replies[key]) for key in job.questions):
        raise rejection(replies[needed[0]])


def _next_command(out: Path, job: Job, arm: str, metric: str) -> str:
    named = (arm for arm in job.arms if arm.casefold() in _CONTROLS)
    control = next(named, next(iter(job.arms)))
    options = ["--arm", arm, "--control", control, "--metric", metric, "--prediction", job.prefix]
    return shell_command(["tabwitness", "experiment", str(out), *options])
