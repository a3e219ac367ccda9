"""A language model's draft of a data dictionary. It sees no cell, and its reply is only data."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from tabwitness.checks.redaction.guards import require_real_header
from tabwitness.contracts.options import DictionaryOptions
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.errors import InputError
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
from tabwitness.experiments.llm.parsing import Reply
from tabwitness.passports.model import Draft
from tabwitness.phrasing import printable, shortened

# At some 50 tokens a column, the reply fits the output limit of small models.
COLUMNS_PER_CALL = 40
# A draft is a phrase, so more than this is not what was asked for.
_LONGEST = {"meaning": 200, "unit": 30}
_TASK = """Draft a data dictionary for the table that the JSON below describes. For each of its \
"columns", give its likely meaning in one short sentence, and its unit. Use null where you cannot \
tell. {timing}
Reply with a JSON list and nothing else, in this form:
[{{"name": "...", "meaning": "...", "unit": null, "known_at": null}}]

"""
_TIMING = """A model is to predict the "target". Set known_at to "before" if the column's value is \
known when that prediction would be made, and to "after" if it is recorded or updated later, or \
follows from the outcome."""


def endpoint_of(options: DictionaryOptions) -> Endpoint | None:
    """Raises InputError before any work if the settings are wrong."""
    if options.endpoint is None:
        if options.model or options.key_env or options.dry_run:
            raise InputError("--model, --key-env and --dry-run require --endpoint.")
        return None
    if options.model is None:
        raise InputError("--endpoint needs --model, the name of a model on that server.")
    settings = options.temperature, options.max_tokens, options.timeout
    require_settings(options.model, *settings, options.workers)
    url, key = checked_url(options.endpoint), ""
    if options.key_env is not None:
        require_safe_for_key(url)
    if not options.dry_run:
        key = key_from(options.key_env)
        require_client()
    return Endpoint(url, options.model, *settings, key)


def prompts_for(dataset: Dataset, options: DictionaryOptions) -> dict[str, list[str]]:
    """All that is sent: each prompt, with the columns that it asks about."""
    try:
        require_real_header(dataset, options.reading)
    except InputError:
        raise InputError(
            f"The row of {dataset.name} that was read as the header may be data or a title, so "
            "nothing was sent. Pass --header or --no-header, and skip a title with --skip-lines."
        ) from None
    told, prompts = dataset.passport, {}
    target = dataset.by_name.get(told.target or "")
    task = _TASK.format(timing=_TIMING if target else "Leave known_at null.")
    for start in range(0, len(dataset.columns), COLUMNS_PER_CALL):
        columns = dataset.columns[start : start + COLUMNS_PER_CALL]
        about = {
            "one_row_is": told.row,
            "population": told.population,
            "target": target and _described(target, dataset),
            "columns": [_described(column, dataset) for column in columns],
        }
        prompts[task + json.dumps(_filled(about), ensure_ascii=False)] = [c.name for c in columns]
    return prompts


def _described(column: DatasetColumn, dataset: Dataset) -> dict[str, Any]:
    field = column.screened.declared
    # A passport also takes meanings from the file, and those are not the user's words.
    own = field.meaning != dataset.source.meanings.get(column.screened.index)
    meaning = field.meaning if own else None
    return _filled(
        {"name": column.name, "type": column.type, "meaning": meaning, "unit": field.unit}
    )


def _filled(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in facts.items() if value}


def draft_columns(
    server: Endpoint, prompts: dict[str, list[str]], target: str | None, options: DictionaryOptions
) -> dict[str, Draft]:
    """By column. One that the model left out, or answered unreadably, is absent."""
    replies: dict[str, Reply] = {}

    def advance(done: float) -> None:
        if options.progress:
            options.progress("Asking the model", done)

    with connected(server) as ask:
        call_all(prompts, ask, replies, options.workers, advance, has_worked=False)
    answered = {prompt: reply for prompt, reply in replies.items() if is_answered(reply)}
    if not answered:
        raise rejection(next(iter(replies.values())))
    drafts = {}
    for prompt, reply in answered.items():
        for name, entry in _entries(reply.text, prompts[prompt]).items():
            timing = str(entry.get("known_at")).strip().lower()
            asked = target not in (None, name) and timing in ("before", "after")
            said = {fact: _phrase(entry.get(fact), most, server) for fact, most in _LONGEST.items()}
            said |= {"known_at": timing, "target": target} if asked else {}
            drafts[name] = Draft.model_validate(said | {"model": server.model})
    return drafts


def _entries(text: str, names: Collection[str]) -> dict[str, dict[str, Any]]:
    """The first list of objects in the reply, whatever stands around it."""
    text = text.rpartition("</think>")[2]
    entries: Sequence[Any] = ()
    if start := re.search(r"\[\s*\{", text):
        with suppress(ValueError, RecursionError):
            entries, _ = json.JSONDecoder().raw_decode(text, start.start())
    return {
        entry["name"]: entry
        for entry in entries
        if isinstance(entry, dict) and entry.get("name") in names
    }


def _phrase(value: Any, most: int, server: Endpoint) -> str | None:
    if not isinstance(value, str):
        return None
    text = " ".join(value.encode(errors="replace").decode().split())
    return shortened(printable(server.hide_in_reply(text)), most) or None
