"""From replies to the new columns, and what to say of them."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from tabwitness.experiments.llm.parsing import Flaw, Reply, read_reply
from tabwitness.experiments.llm.prompts import Job
from tabwitness.experiments.llm.result import Filled, Unusable
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import percent

# A few unusable replies are usual. Beyond this share, the prompt or the model needs changing.
_MANY_UNUSABLE = 0.1
_ADVICE: dict[str, str] = {
    Flaw.CUT_OFF: "Raise --max-tokens if the model needs room to reason.",
    Flaw.UNFINISHED: "Run the same command to ask for those again.",
    Flaw.REFUSED: "Run the same command to ask for those again, or reword the prompt.",
}


def read_replies(job: Job, replies: Mapping[str, Reply]) -> tuple[pl.DataFrame, list[Unusable]]:
    """A column for each arm, with a row for each of the table's."""
    values: dict[str, float] = {}
    flawed: dict[Flaw, list[str]] = {}
    for key in job.questions:
        read = read_reply(replies[key], job.scale)
        if isinstance(read, Flaw):
            flawed.setdefault(read, []).append(replies[key].text)
        else:
            values[key] = read
    columns = {
        job.column(arm): pl.Series([values.get(key) for key in keys], dtype=pl.Float64)
        for arm, keys in job.keys.items()
    }
    flaws = [Unusable(str(flaw), len(texts), texts[0]) for flaw, texts in flawed.items()]
    return pl.DataFrame(columns)[job.profile_of_row], sorted(
        flaws, key=lambda unusable: -unusable.replies
    )


def summaries(job: Job, new: pl.DataFrame) -> Iterator[Filled]:
    for arm in job.arms:
        values = new[job.column(arm)].drop_nulls().to_numpy()
        spread = np.percentile(values, range(101), method="nearest").tolist() if len(values) else []
        yield Filled(arm, job.column(arm), len(values), tuple(spread))


def reply_notices(job: Job, new: pl.DataFrame, flaws: list[Unusable]) -> Iterator[Finding]:
    if share := sum(flaw.replies for flaw in flaws) / len(job.questions):
        advice = _ADVICE.get(
            flaws[0].reason,
            'End the prompt with "Reply with one number and nothing else", or try a larger model.',
        )
        text = f"{percent(share)} of the replies were unusable, and their cells are empty. {advice}"
        yield Finding("unusable", Level.WARNING if share > _MANY_UNUSABLE else Level.NOTE, text)
    if share < 1 and all(column.drop_nulls().n_unique() <= 1 for column in new):
        text = (
            "Within each arm the model gave every row the same number, which cannot reduce "
            "variance."
        )
        yield Finding("constant", Level.WARNING, text)
