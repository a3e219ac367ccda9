"""Keeping the outcome and the assigned arm out of every prompt."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.experiments.llm.proxies import Association, association, is_one_sided
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import quoted


def secrets_of(dataset: Dataset, arm: str, metrics: Sequence[str]) -> dict[str, str]:
    """The columns that no prompt may hold, and what each one is."""
    target = dataset.passport.target
    secrets = {target: "the passport's target"} if target and target in dataset.by_name else {}
    return secrets | dict.fromkeys(metrics, "an outcome") | {arm: "the assigned arm"}


def refuse_named(dataset: Dataset, columns: Sequence[str], secrets: Mapping[str, str]) -> None:
    for name in columns:
        later = dataset.by_name[name].screened.declared.known_at == "after"
        if what := secrets.get(name, "declared as known only after assignment" if later else None):
            raise InputError(
                f"The prompt uses {quoted(name)}, which is {what}. Take it out: a prompt may hold "
                "only what was known before assignment, and {arm} for the arm that it asks about."
            )


def refuse_disguised(
    dataset: Dataset,
    shown: Mapping[str, pl.Series],
    hidden: Mapping[str, pl.Series],
    secrets: Mapping[str, str],
    arm: str,
) -> None:
    for name, cells in shown.items():
        vouched = dataset.by_name[name].screened.declared.known_at == "before"
        for secret, what in secrets.items():
            found = association(cells, hidden[secret])
            if found is Association.EXACT:
                raise InputError(
                    f"The prompt uses {quoted(name)}, which reveals {quoted(secret)}, {what}. "
                    "Take it out."
                )
            if found is Association.NEAR and not vouched:
                raise InputError(
                    f"The prompt uses {quoted(name)}, which is a near duplicate of "
                    f"{quoted(secret)}, {what}. Take it out or, if it was recorded before "
                    "assignment, declare that: "
                    f"{dataset.suggester.declare([name], known_at='before')}"
                )
        if not vouched and is_one_sided(cells, hidden[arm]):
            raise InputError(
                f"The prompt uses {quoted(name)}, which has values that some arm lacks, so it "
                "reveals the arm. Take it out or, if it was recorded before assignment, declare "
                f"that: {dataset.suggester.declare([name], known_at='before')}"
            )


def lineage_notices(dataset: Dataset) -> Iterator[Finding]:
    if any(step.command == "impute" for step in dataset.passport.lineage or []):
        text = (
            "This table went through impute, whose imputed values may have been learnt from the "
            "arm or the outcome. Use the table from before that step: a prompt can contain "
            "missing values."
        )
        yield Finding("imputed", Level.WARNING, text)
