"""Rows that break a stored rule are not told again by the checks that discover such rules."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tabwitness.checks.broken_rule.probes import Tally
from tabwitness.dataset.dataset import Dataset
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.passports.rules import Rule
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
    """A finding that has rows of its own stays whole. Only the doubtful ones cost a pass."""
    rules: dict[object, Rule] = {rule.name: rule for rule in dataset.passport.rules or []}
    broken = [
        (finding, locator)
        for finding in findings
        if finding.check == "broken-rule" and (locator := finding.exhibit.locator)
        # Only a person's word excuses rows that another check would warn of.
        if finding.level is not Level.NOTE or not rules[finding.value].learnt
    ]
    retold, probes = set(), {}
    for at, finding in enumerate(findings):
        if finding.check not in _DISCOVERERS or not finding.exhibit.locator:
            continue
        alike = [pair for pair in broken if set(pair[0].columns) & set(finding.columns)]
        if any(_covers(told, rules[told.value], finding) for told, _ in alike):
            retold.add(at)
        elif alike and finding.count <= sum(told.count for told, _ in alike):
            probes[at] = _Untold(finding.exhibit.locator, tuple(locator for _, locator in alike))
    tallies = dataset.probe_again(list(probes.values()))
    retold |= {at for at, tally in zip(probes, tallies, strict=True) if not tally.broken}
    return [finding for at, finding in enumerate(findings) if at not in retold]


def _covers(told: Finding, rule: Rule, finding: Finding) -> bool:
    """Whether it is plainly the same fault. A dependency's rule flags every dissenting row."""
    if not set(finding.columns) <= set(told.columns):
        return False
    if rule.kind == "dependency" and len(finding.columns) == len(told.columns):
        return finding.count <= told.count
    return (finding.count, finding.rows) == (told.count, told.rows)
