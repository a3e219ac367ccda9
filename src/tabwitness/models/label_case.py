"""How labels that differ only in letter case were read, and what the other reading gives."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.classes import classes_in, places_among
from tabwitness.models.labels import CaseVariants, case_variants, shared_keys
from tabwitness.models.predictions import Predictions
from tabwitness.phrasing import listing, number, quoted


def case_notices(cells: Mapping[str, pl.Series], found: Predictions) -> Iterator[Finding]:
    """For classes that the user did not name."""
    labelled = found.scores.form == "labels"
    columns = [cells[found.truth_column], *([cells[found.scores.columns[0]]] if labelled else [])]
    variants = case_variants(columns) if found.classes else []
    apart = shared_keys(found.classes)
    parted = [variant for variant in variants if variant.key in apart]
    merged = [variant for variant in variants if variant.key not in apart]

    def question(text: str, other: str, other_keys: set[str]) -> Finding:
        if labelled:
            known = [column.filter(found.known).cast(pl.String) for column in columns]
            classes = classes_in(pl.concat(known), other_keys)
            truth, said = (places_among(column, classes)[0] for column in known)
            text += f" As {other}, the accuracy is {number(100 * np.mean(truth == said))}%."
        remedy = "To choose, pass --class once for each class."
        return Finding("label-case", Level.QUESTION, f"{text} {remedy}")

    if parted:
        yield question(_read_as(parted, "different classes"), "one class", set())
    # A score column for each class shows how many there are.
    if len(found.scores.columns) == 1 and any(
        variants.is_code or variants.is_common for variants in merged
    ):
        every = {variant.key for variant in variants}
        yield question(_read_as(merged, "one class"), "different classes", every)
    elif merged:
        yield Finding("label-case", Level.NOTE, _read_as(merged, "one class"))


def _read_as(variants: Sequence[CaseVariants], how: str) -> str:
    groups = dict.fromkeys(
        " / ".join(map(quoted, sorted(variant.spellings))) for variant in variants
    )
    return f"{listing(groups, 3)} differ only in letter case, and were read as {how}."
