"""Loading a table with the checks' rules, as every job does."""

from collections.abc import Sequence

from tabwitness.checks.check import Check
from tabwitness.checks.doubting import DOUBTING
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import Uses, scan_dataset
from tabwitness.dataset.partial_scan import Needs
from tabwitness.dataset.screening.plan import Rules, Search, without_searches
from tabwitness.dataset.source import TableSource
from tabwitness.io.options import Reading
from tabwitness.scan.running import Progress


def rules_of(checks: Sequence[Check]) -> Rules:
    ordered = sorted(checks, key=lambda check: check.rule_last)
    rules: Rules = tuple((check.name, check.rule) for check in ordered if check.rule)
    return rules + tuple((check.name, Search(check.discover)) for check in checks if check.discover)


RULES = without_searches(rules_of(DOUBTING))


def load_dataset(
    source: TableSource,
    reading: Reading,
    roles: dict[str, str | None] | None = None,
    progress: Progress | None = None,
    rules: Rules = RULES,
    *,
    uses: Uses | None = None,
    needs: Needs | None = None,
    keep_typed: bool = False,
) -> Dataset:
    """Scan the table. `reading` and `roles` outrank the passport."""
    return scan_dataset(
        source, reading, roles, progress, rules=rules, uses=uses, needs=needs, keep_typed=keep_typed
    )
