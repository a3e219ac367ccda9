"""From a table and a template to the different prompts that there are to ask."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.columns import numbers_of, read_with_arm
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import require_column
from tabwitness.errors import InputError
from tabwitness.experiments.llm import leakage
from tabwitness.experiments.llm.cache import digest
from tabwitness.experiments.llm.parsing import Scale
from tabwitness.experiments.llm.template import Template
from tabwitness.findings import Finding
from tabwitness.models.classes import classes_in, places_among
from tabwitness.models.labels import label_keys
from tabwitness.phrasing import counted, quoted, suggestion

# Each arm costs a call a row. More than this is almost surely the wrong column.
MOST_ARMS = 20
_MISSING_TEXT = "unknown"


@dataclass(frozen=True)
class Job:
    """It holds no row's arm or outcome, so nothing that is sent can depend on them."""

    template: Template
    setup: str
    arms: dict[str, str]  # each arm's name, and the words for it in a prompt
    prefix: str
    profiles: list[tuple[str, ...]]  # the different rows, as the prompt sees them
    profile_of_row: list[int]
    scale: Scale
    notices: list[Finding]

    def column(self, arm: str) -> str:
        return f"{self.prefix}_{arm}"

    def prompt(self, arm: str, profile: int) -> str:
        cells = dict(zip(self.template.columns, self.profiles[profile], strict=True))
        return self.template.fill(cells, self.arms[arm])

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """For each arm, the key of each profile's prompt."""
        places = range(len(self.profiles))
        return {
            arm: [digest(self.setup, self.prompt(arm, at)) for at in places] for arm in self.arms
        }

    @cached_property
    def questions(self) -> dict[str, tuple[str, int]]:
        return {key: (arm, at) for arm, keys in self.keys.items() for at, key in enumerate(keys)}


def pose(
    dataset: Dataset,
    text: str,
    setup: str,
    arm: str,
    metrics: Sequence[str],
    describe: Mapping[str, str],
    prefix: str,
) -> Job:
    names = tuple(dataset.by_name)
    require_column(arm, names, "--arm")
    for metric in metrics:
        require_column(metric, names, "--metric")
    if arm in metrics:
        raise InputError(f"{quoted(arm)} cannot be both --arm and --metric.")
    template = Template.parse(text, names)
    secrets = leakage.secrets_of(dataset, arm, metrics)
    leakage.refuse_named(dataset, template.columns, secrets)
    template.require_complete()
    cells = read_with_arm(dataset, arm, [*template.columns, *secrets])
    arms = _arms(cells[arm], arm)
    cells[arm] = pl.Series(places_among(cells[arm], arms)[0], nan_to_null=True)
    shown = {name: cells[name] for name in template.columns}
    leakage.refuse_disguised(dataset, shown, cells, secrets, arm)
    if taken := next((f"{prefix}_{arm}" for arm in arms if f"{prefix}_{arm}" in names), None):
        raise InputError(
            f"{dataset.name} already has a column {quoted(taken)}. Choose a prefix with --name."
        )
    places: dict[tuple[str, ...], int] = {}
    rows = pl.DataFrame({name: _as_text(column) for name, column in shown.items()}).iter_rows()
    of_row = [places.setdefault(row, len(places)) for row in rows]
    unit = dataset.by_name[metrics[0]].screened.declared.unit
    scale = _scale(cells[metrics[0]], metrics[0], unit)
    notices = [*reading_notices(dataset, template.columns), *leakage.lineage_notices(dataset)]
    wording = _wording(arms, describe)
    return Job(template, setup, wording, prefix, list(places), of_row, scale, notices)


def _arms(cells: pl.Series, name: str) -> tuple[str, ...]:
    arms = classes_in(cells) if cells.count() else ()
    if not 2 <= len(arms) <= MOST_ARMS:
        raise InputError(
            f"{quoted(name)} has {counted(len(arms), 'value')}, and there must be 2 to "
            f"{MOST_ARMS} arms. Check --arm."
        )
    return arms


def _wording(arms: Sequence[str], describe: Mapping[str, str]) -> dict[str, str]:
    by_key = dict(zip(label_keys(arms), arms, strict=True))
    wording = {arm: arm for arm in arms}
    for key, (given, words) in zip(label_keys(list(describe)), describe.items(), strict=True):
        if key not in by_key:
            raise InputError(
                f"--describe names {quoted(given)}, which is not an arm. {suggestion(given, arms)}"
            )
        wording[by_key[key]] = words
    if len(set(wording.values())) < len(arms):
        raise InputError("Two arms have the same description. Give each its own with --describe.")
    return wording


def _as_text(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String)
    if cells.dtype.is_float() or cells.dtype in (pl.Datetime, pl.Time):
        text = text.str.replace(r"\.0+$", "")
    return text.fill_null(_MISSING_TEXT)


def _scale(cells: pl.Series, name: str, unit: str | None) -> Scale:
    if (unit or "").casefold() in ("%", "percent", "per cent"):
        return Scale.PERCENT
    values = np.unique(numbers_of(cells.drop_nulls(), name))
    if values.tolist() == [0, 1]:
        return Scale.CHANCE
    return Scale.SHARE if np.all((values >= 0) & (values <= 1)) else Scale.AMOUNT
