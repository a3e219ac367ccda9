"""The rules that good deliveries keep."""

from collections.abc import Sequence

from tabwitness.dataset.dataset import Dataset
from tabwitness.passports.rules import Rule


def learn_rules(stored: Sequence[Rule], deliveries: Sequence[Dataset], first: bool) -> list[Rule]:
    """All the rules that the passport should hold once these deliveries are accepted."""
    return list(stored)
