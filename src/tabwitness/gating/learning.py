"""From good deliveries to the baseline, the rules and the sizes that a passport stores."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tabwitness.checks.broken_rule.learning import learn_rules
from tabwitness.checks.catalog import BY_NAME, CHECKS
from tabwitness.checks.check import Gate
from tabwitness.checks.context import AuditContext
from tabwitness.checks.delivery.check import DELIVERY, compare_delivery
from tabwitness.checks.delivery.profile import Arrival, survey_delivery
from tabwitness.checks.dismissals import measured_for_baseline
from tabwitness.checks.gate import as_known
from tabwitness.checks.runner import run_checks
from tabwitness.checks.table_runner import check_table
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.saving.passport import content_hash
from tabwitness.findings import CheckOutcome, Finding, Outcome
from tabwitness.levels import Level
from tabwitness.passports.baseline import AcceptedDelivery, Baseline, KnownFinding, largest
from tabwitness.passports.model import Resource

# Known findings then take at most about a quarter of the passport. The smallest are dropped.
_MOST_FINDINGS, _FINDINGS_PER_COLUMN = 150, 1.5
# 64 bits tell a table's deliveries apart.
_HASH_DIGITS = 16


class Learnt(NamedTuple):
    table: Resource
    added: int  # deliveries that the baseline did not hold
    findings: list[Finding]  # those now taken as known
    crashes: list[CheckOutcome]
    changes: list[tuple[str, list[Finding]]]  # by name, the new deliveries unlike those before
    broken: list[tuple[str, Finding]]  # by the delivery's name, the declared rules that it breaks


def without_baseline(table: Resource) -> Resource:
    """What was declared stays, and so does the striking of a rule."""
    rules = [rule for rule in table.rules or [] if rule.struck or not rule.learnt]
    fields = [field.model_copy(update={"learnt": None}) for field in table.table_schema.fields]
    schema = table.table_schema.model_copy(update={"fields": fields})
    return table.model_copy(
        update={"baseline": None, "rules": rules or None, "table_schema": schema}
    )


def oldest_first(dataset: Dataset) -> tuple[float, list[str], str]:
    """By the end of the period, and without a time column by name, with 9 before 10."""
    name = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", dataset.name)]
    return dataset.timeline.end if dataset.timeline else 0, name, content_of(dataset)


def content_of(dataset: Dataset) -> str:
    return content_hash(dataset).removeprefix("sha256:")[:_HASH_DIGITS]


def learn(table: Resource, datasets: Sequence[Dataset]) -> Learnt:
    """`datasets` are oldest first."""
    old = table.baseline
    deliveries = list(old.deliveries if old else [])
    contexts = {content_of(dataset): AuditContext.of(dataset) for dataset in datasets}
    new, changes = [], []
    for content, context in contexts.items():
        if not any(_is_same(delivery, content, context) for delivery in deliveries):
            arrival = survey_delivery(context, deliveries)
            deliveries.append(AcceptedDelivery(**dict(arrival.delivery), content=content))
            *earlier, latest = _in_order(deliveries)
            # An old delivery that is added late is expected to look out of date.
            if (
                earlier
                and latest is deliveries[-1]
                and (found := _changes(arrival, earlier, context))
            ):
                changes.append((context.name, found))
            new.append(context)
    known, findings, crashes = list(old.findings if old else []), [], []
    broken = []
    checks = [check for check in CHECKS if check.gate is not Gate.CHANGE]
    for context in contexts.values():
        run = check_table(checks, context)
        crashes += [outcome for outcome in run.outcomes if outcome.outcome is Outcome.CRASHED]
        for finding in run.findings:
            if entry := as_known(finding, BY_NAME[finding.check], context):
                known.append(entry)
                findings.append(finding)
            elif finding.check == "broken-rule" and finding.level is Level.ERROR:
                broken.append((context.name, finding))
    most_findings = max(_MOST_FINDINGS, int(_FINDINGS_PER_COLUMN * len(datasets[-1].columns)))
    baseline = Baseline(
        deliveries=_in_order(deliveries),
        findings=_merged(known, most_findings),
        claims=table.claims.model_dump(exclude_none=True) if table.claims else None,
    )
    rules = learn_rules(table.rules or [], new, first=old is None) if new else table.rules
    answers = [measured_for_baseline(d, list(contexts.values())) for d in table.dismissed or []]
    update = {"baseline": baseline, "rules": rules or None, "dismissed": answers or None}
    return Learnt(table.model_copy(update=update), len(new), findings, crashes, changes, broken)


def _changes(
    arrival: Arrival, earlier: Sequence[AcceptedDelivery], context: AuditContext
) -> list[Finding]:
    """The differences from the earlier deliveries that would have failed the gate."""
    check = replace(DELIVERY, find=lambda _: compare_delivery(arrival, earlier))
    run = run_checks([check], context, [context.passport])
    return [finding for finding in run.findings if finding.level.reaches(Level.WARNING)]


def _is_same(delivery: AcceptedDelivery, content: str, dataset: Dataset) -> bool:
    """The same bytes may give other values after a declaration."""
    digests = (dataset.sha256, f"sha256:{dataset.sha256}")
    same_bytes = dataset.sha256 and delivery.hash in digests and delivery.rows == dataset.rows
    return bool(same_bytes) or delivery.content == content


def is_newest(dataset: Dataset, baseline: Baseline | None) -> bool:
    return baseline is None or _is_same(baseline.deliveries[-1], content_of(dataset), dataset)


def _in_order(deliveries: list[AcceptedDelivery]) -> list[AcceptedDelivery]:
    """By the ends of their periods if all have one, and otherwise as they were accepted."""
    ends = [delivery.period.end for delivery in deliveries if delivery.period]
    if len(ends) < len(deliveries):
        return deliveries
    return [deliveries[at] for at in sorted(range(len(ends)), key=ends.__getitem__)]


def _merged(findings: Iterable[KnownFinding], most: int) -> list[KnownFinding]:
    merged: dict[object, KnownFinding] = {}
    for finding in findings:
        size = largest(finding.size, merged.get(finding.identity, finding).size)
        merged[finding.identity] = finding.model_copy(update={"size": size})

    def dispensable(finding: KnownFinding) -> tuple[bool, float, object]:
        """A trait fails no gate, even when it is new."""
        check = BY_NAME.get(finding.check)
        return not check or check.gate is Gate.TRAIT, -finding.size.share, finding.identity

    return sorted(sorted(merged.values(), key=dispensable)[:most], key=lambda kept: kept.identity)
