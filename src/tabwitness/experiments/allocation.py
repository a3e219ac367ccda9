"""The shares of units that the arms were meant to get."""

import re
from collections.abc import Sequence

import numpy as np

from tabwitness.errors import InputError
from tabwitness.models.labels import label_keys
from tabwitness.phrasing import counted, listing, quoted, suggestion
from tabwitness.stats.arrays import LARGEST, Floats


def parse_allocation(values: Sequence[str | float], arm_names: Sequence[str]) -> Floats:
    """Shares in the order of `arm_names`, from parts in that order or from `ARM=PART`.

    >>> parse_allocation(["90%", "10%"], ["a", "b"]), parse_allocation(["B=1,a=3"], ["a", "b"])
    (array([0.9, 0.1]), array([0.75, 0.25]))
    """
    named = _split(values)
    signs = {bool(sign) for _, sign, _ in named}
    if len(signs) > 1 or (signs != {True} and len(named) != len(arm_names)):
        raise InputError(
            f"--allocation needs a proportion for each of {counted(len(arm_names), 'arm')}: "
            f"{listing(map(quoted, arm_names), 8)}. Pass them in that order, such as 50,50, or "
            "each as ARM=PART, which can also name an arm that has no rows."
        )
    parts = np.array([_part(text) for _, _, text in named])
    if named[0][1]:
        given = label_keys([name for name, _, _ in named])
        if len(set(given)) < len(given):
            raise InputError("--allocation names an arm twice. List each arm once.")
        for name, key in zip(arm_names, label_keys(arm_names), strict=True):
            if key not in given:
                others = suggestion(name, (typed for typed, _, _ in named))
                raise InputError(f"--allocation leaves out the arm {quoted(name)}. {others}")
        parts = parts[[given.index(key) for key in label_keys(arm_names)]]
    return np.asarray(parts / parts.sum())


def absent_arms(values: Sequence[str | float], arm_names: Sequence[str]) -> dict[str, float]:
    """The planned share of each arm that is named as `ARM=PART` and is not among `arm_names`.

    >>> absent_arms(["a=1,b=2,c=1"], ["a", "c"])
    {'b': 0.5}
    """
    parts = {name.strip(): _part(text) for name, sign, text in _split(values) if sign}
    present, total = label_keys(arm_names), sum(parts.values())
    keys = zip(parts, label_keys(list(parts)), strict=True)
    return {name: parts[name] / total for name, key in keys if key not in present}


def _split(values: Sequence[str | float]) -> list[tuple[str, str, str]]:
    texts = [str(value).strip() for value in values]
    if len(texts) == 1:
        texts = re.split("[,;]" if "=" in texts[0] else r"\s*[,;:/ ]\s*", texts[0])
    return [text.rpartition("=") for text in texts]


def _part(text: str) -> float:
    try:
        part = float(text.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        part = np.nan
    if not 1 / LARGEST < part < LARGEST:
        raise InputError(f"--allocation takes numbers above 0, and {quoted(text)} is not one.")
    return part
