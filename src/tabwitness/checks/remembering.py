"""Analyses that several checks share, and that lie too deep to be properties of the context."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from tabwitness.dataset.dataset import Dataset

_Result = TypeVar("_Result")


def remembered(analysis: Callable[[Dataset], _Result]) -> Callable[[Dataset], _Result]:
    """Done once for a dataset, which keeps the result as it would a `cached_property`'s."""
    name = f"{analysis.__module__}.{analysis.__name__}"

    @wraps(analysis)
    def recall(dataset: Dataset) -> _Result:
        kept: dict[str, _Result] = vars(dataset)
        if name not in kept:
            kept[name] = analysis(dataset)
        return kept[name]

    return recall
