"""Rows that break a stored rule are not told again by the checks that discover such rules."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tabwitness.checks.broken_rule.probes import Tally
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding
from tabwitness.scan.typed import TypedBatch
from tabwitness.scan.wrong_cells import Locator
from tabwitness.stats.arrays import Mask

_DISCOVERERS = ("inconsistent-columns", "mixed-formats")


@dataclass(frozen=True)
class _Untold:
    """Counts a finding's rows that no rule's finding has."""

    own: Locator
    rules: tuple[Locator, ...]

    def summarize(self, batch: TypedBatch) -> Tally:
        return Tally(broken=int(np.sum(_rows([self.own], batch) & ~_rows(self.rules, batch))))


def _rows(locators: Iterable[Locator], batch: TypedBatch) -> Mask:
    located = np.zeros(batch.rows, bool)
    for locator in locators:
        for cells in locator.locate(batch):
            located[cells.rows] = True
    return located


def without_retold(findings: list[Finding], dataset: Dataset) -> list[Finding]:
    """A finding that has rows of its own stays whole."""
    broken = [finding for finding in findings if finding.check == "broken-rule"]
    probes = {}
    for at, finding in enumerate(findings):
        if finding.check in _DISCOVERERS and finding.exhibit.locator:
            alike = (rule for rule in broken if set(rule.columns) & set(finding.columns))
            if locators := tuple(filter(None, (rule.exhibit.locator for rule in alike))):
                probes[at] = _Untold(finding.exhibit.locator, locators)
    tallies = dataset.probe_again(list(probes.values()))
    retold = {at for at, tally in zip(probes, tallies, strict=True) if not tally.broken}
    return [finding for at, finding in enumerate(findings) if at not in retold]
