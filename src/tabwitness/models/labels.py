"""Which spellings are one label, and the labels' order."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.phrasing import listing, quoted
from tabwitness.scan.hashing import fold
from tabwitness.stats.arrays import Floats

# The matrix has the square of this many cells. More are free text, or a measurement.
MOST_LABELS = 1000
# A leading zero marks a code, such as 01, which is not the number 1.
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]+)?")
# Case tells letters, genotypes (Aa) and symbols (Co, CO) apart, but seldom longer words.
_LONGEST_CODE = 2
# Slips of the shift key are rarer than this share of a label's rows.
_TOO_COMMON_FOR_SLIPS = 0.2
_ANSWERS = ("yes", "no", "true", "false")


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...]
    numbers: dict[str, int]  # every spelling's place in `names`
    merged: tuple[tuple[str, ...], ...]  # spellings that became one label, the commonest first
    values: tuple[float, ...] | None  # if every label is a number

    def places(self, scale: str, ordered: bool) -> Floats:
        """Where the labels lie on a scale. Words in a given order are one step apart."""
        if self.values is None and not ordered:
            words = (name for name in self.names if _value(name) is None)
            raise InputError(
                f"--scale {scale} needs the labels' order, and {quoted(next(words))} is not a "
                "number. Repeat --order for each label, from lowest to highest."
            )
        return np.array(self.values or range(len(self.names)), np.float64)


def plain_number(text: str) -> str:
    """One spelling for a number. Other text is left alone.

    >>> plain_number("+1.0"), plain_number("2.50"), plain_number("10"), plain_number("01")
    ('1', '2.5', '10', '01')
    """
    if not _NUMBER.fullmatch(text):
        return text
    text = (text.rstrip("0").rstrip(".") if "." in text else text).removeprefix("+")
    return "0" if text == "-0" else text


def _value(text: str) -> float | None:
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def spelt(labels: str | float | Sequence[str | float]) -> list[str]:
    """A repeatable option's labels as text. Python callers may give one alone, or numbers."""
    return [str(label) for label in ([labels] if isinstance(labels, str | int | float) else labels)]


def label_keys(spellings: Sequence[str], apart: Collection[str] = ()) -> list[str]:
    """What the spellings of one label share. Letter case stays where that key is `apart`.

    >>> label_keys(["Cat ", "1.0", "A", "a"], apart={"a"})
    ['cat', '1', 'A', 'a']
    """
    keys = (plain_number(folded) for folded in fold(pl.Series(spellings, dtype=pl.String)))
    return [
        " ".join(spelling.split()) if key in apart else key
        for spelling, key in zip(spellings, keys, strict=True)
    ]


def shared_keys(labels: Sequence[str]) -> set[str]:
    """The keys of labels that are known to differ, though only in letter case."""
    return {key for key, count in Counter(label_keys(labels)).items() if count > 1}


@dataclass(frozen=True)
class CaseVariants:
    """One label in several letter cases, within one column."""

    key: str
    spellings: tuple[str, ...]  # the commonest first
    rows: int
    others: int  # rows that do not have the commonest spelling

    @property
    def is_code(self) -> bool:
        return len(self.key) <= _LONGEST_CODE and self.key not in _ANSWERS

    @property
    def is_common(self) -> bool:
        return self.others >= _TOO_COMMON_FOR_SLIPS * self.rows and self.key not in _ANSWERS


def case_variants(columns: Iterable[pl.Series]) -> list[CaseVariants]:
    """Two columns that each keep to their own case differ only in habit, so each is read alone."""
    found = []
    for cells in columns:
        if cells.dtype != pl.String or cells.n_unique() > 4 * MOST_LABELS:
            continue
        counts = cells.drop_nulls().alias("cell").value_counts().sort("cell")
        groups: dict[str, Counter[str]] = {}
        for key, (cell, count) in zip(
            label_keys(counts["cell"].to_list()), counts.iter_rows(), strict=True
        ):
            groups.setdefault(key, Counter())[" ".join(cell.split())] += count
        for key, group in groups.items():
            if len({spelling.casefold() for spelling in group}) < len(group):
                spellings, rows = (
                    tuple(spelling for spelling, _ in group.most_common()),
                    group.total(),
                )
                found.append(CaseVariants(key, spellings, rows, rows - group[spellings[0]]))
    return found


def cased_keys(variants: Sequence[CaseVariants], keys: Collection[str]) -> set[str]:
    """The labels whose case is their meaning: short codes, such as letters or genotypes.

    One code that is common in two cases shows that for all. `keys` are all the labels, since y
    and n are letters among other letters, and otherwise answers.
    """
    if set(keys) <= {"y", "n", "t", "f"}:
        return set()
    codes = [variant for variant in variants if variant.is_code]
    return (
        {variants.key for variants in codes}
        if any(variants.is_common for variants in codes)
        else set()
    )


def settle_labels(cells: pl.Series, order: Sequence[str], apart: Collection[str] = ()) -> Labels:
    """Labels come in the order given, or else by value or by name."""
    counts = cells.alias("cell").value_counts().sort("count", "cell", descending=[True, False])
    spellings = counts["cell"].to_list()
    groups: dict[str, list[str]] = {}
    for spelling, key in zip(spellings, label_keys(spellings, apart), strict=True):
        groups.setdefault(key, []).append(spelling)
    if len(groups) > MOST_LABELS:
        raise InputError(
            f"There are {len(groups):,} different labels, and the limit is {MOST_LABELS:,}. "
            "Check the columns' names, or round or group the labels."
        )
    values = {key: value for key in groups if (value := _value(key)) is not None}
    numeric = len(values) == len(groups)
    keys = sorted(groups, key=lambda key: (values.get(key, math.inf), key))
    if order:
        keys = [key for key in _ordered(order, groups, apart) if key in groups or not numeric]
    given = dict(zip(label_keys(order, apart), order, strict=True))
    names = [groups[key][0].strip() if key in groups else given[key] for key in keys]
    return Labels(
        tuple(map(plain_number, names)),
        {spelling: at for at, key in enumerate(keys) for spelling in groups.get(key, [])},
        tuple(tuple(groups[key]) for key in keys if len(groups.get(key, [])) > 1),
        tuple(values[key] for key in keys) if numeric else None,
    )


def _ordered(
    order: Sequence[str], groups: dict[str, list[str]], apart: Collection[str]
) -> list[str]:
    keys = label_keys(order, apart)
    if len(set(keys)) < len(keys):
        raise InputError("--order names a label twice. Give each once, from lowest to highest.")
    if absent := [quoted(group[0]) for key, group in groups.items() if key not in keys]:
        raise InputError(
            f"--order leaves out {listing(absent)}. Repeat it for each label, from lowest to "
            "highest."
        )
    return keys
