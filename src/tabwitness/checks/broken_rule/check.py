"""Rows that break a rule in the passport, and rules that can no longer be checked."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from tabwitness.checks.broken_rule.probes import RuleProbe, Trial, probe_of
from tabwitness.checks.check import Check, Gate, Repairer
from tabwitness.checks.pricing import rows_phrase
from tabwitness.checks.sizes import most_expected
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.screening.view import View
from tabwitness.findings import CheckedInPart, Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.passports.baseline import Size
from tabwitness.passports.rules import Rule
from tabwitness.phrasing import counted, listing, percent, printable, quoted, shortened

# A learnt rule that has exceptions may have so many in however short a delivery.
_FEW_EXCEPTIONS = 2
_LONGEST_SENTENCE = 160
_UNCHECKED = "rows checked"


def discover_rules(view: View) -> Iterator[RuleProbe]:
    return (probe_of(rule, view) for rule in view.passport.rules or [] if not rule.struck)


def trials_of(dataset: Dataset) -> list[Trial]:
    return [probe.trial(summary, dataset) for probe, summary in dataset.probed("broken-rule")]


def is_tolerated(trial: Trial) -> bool:
    rule, tally = trial.rule, trial.tally
    allowed = math.floor(round((1 - rule.mostly) * tally.tested, 6))
    if rule.learnt and rule.mostly < 1:
        allowed = max(allowed, _FEW_EXCEPTIONS)
    return tally.broken <= allowed


def find_broken_rules(dataset: Dataset) -> Iterator[Finding]:
    if not (trials := trials_of(dataset)):
        raise NotApplicable("The passport has no rules.")
    by_cause: dict[str, list[Trial]] = {}
    for trial in trials:
        by_cause.setdefault(trial.tally.fault or trial.rule.name, []).append(trial)
    for alike in by_cause.values():  # one renamed column may stop many rules
        lead, *others = sorted(alike, key=lambda trial: bool(trial.rule.learnt))
        if finding := finding_for(lead, dataset):
            names = listing(other.rule.name for other in others)
            also = f" For the same reason, {names} cannot be checked either." if others else ""
            yield replace(finding, price=finding.price + also)
    yield from _find_newly_untested(trials, dataset)
    if partly := [f"{percent(t.share)} for {t.rule.name}" for t in trials if t.share < 1]:
        raise CheckedInPart(f"Only a random sample of the ids was compared: {listing(partly)}.")


def finding_for(trial: Trial, dataset: Dataset) -> Finding | None:
    rule, tally = trial.rule, trial.tally
    level = Level.WARNING if rule.learnt else Level.ERROR
    subject = _subject(rule)
    columns = tuple(name for name in rule.columns if name in dataset.by_name)
    strike = dataset.suggester.declare([], strike=[rule.name])
    finding = Finding("broken-rule", level, "", columns, value=rule.name)
    if tally.fault or not tally.tested:
        advice = f"Fix the table or, if the rule no longer applies, run: {strike}"
        if not tally.fault:  # a column that died is `delivery`'s to tell
            level = Level.NOTE if rule.learnt else Level.WARNING
        return replace(
            finding,
            level=level,
            headline=f"{subject} cannot be checked.",
            price=tally.fault or "Every row has a missing value in a column that the rule needs.",
            advice=advice,
            count=dataset.rows,
            cost=Cost(_UNCHECKED, 0, dataset.rows),
        )
    tolerated = is_tolerated(trial)
    # A learnt rule's usual exceptions are no news, but a new category is.
    if not tally.broken or (tolerated and rule.learnt and rule.kind != "values"):
        return None
    share = f"exceptions in {percent(1 - rule.mostly)} of the rows that it applies to"
    return replace(
        finding,
        level=Level.NOTE if tolerated else level,
        headline=f"{subject} is broken in {rows_phrase(tally.broken, dataset.rows)}.",
        price=f"It allows {share if rule.mostly < 1 else 'no exceptions'}.",
        advice=f"Check these rows against their source. If the rule is wrong, run: {strike}",
        count=tally.broken,
        cost=Cost("rows", tally.tested, tally.tested - tally.broken),
        evidence=tuple(_evidence(trial, dataset)),
        rows=tally.examples,
        exhibit=Exhibit(locator=trial.locator),
    )


def _find_newly_untested(trials: list[Trial], dataset: Dataset) -> Iterator[Finding]:
    """A missing value never breaks a rule, so a supplier could pass by leaving a cell empty."""
    if (baseline := dataset.passport.baseline) is None:
        return
    reported: set[str] = set()
    for rule, tally, *_ in trials:
        untested = dataset.rows - tally.tested
        if rule.learnt or rule.sql is None or tally.fault or not (tally.tested and untested):
            continue
        incomplete = [name for name in rule.columns if dataset.by_name[name].count.missing.count]
        profiles = [old.columns.get(name) for old in baseline.deliveries for name in incomplete]
        if reported.issuperset(incomplete) or any(not old or old.missing for old in profiles):
            continue
        reported.update(incomplete)
        allowed = max(
            most_expected(Size(count=0, rows=baseline.rows), dataset.rows),
            (1 - rule.mostly) * dataset.rows,
        )
        yield Finding(
            "broken-rule",
            Level.WARNING if untested > allowed else Level.NOTE,
            f"{_subject(rule)} cannot be checked in {rows_phrase(untested, dataset.rows)}, "
            f"because of missing values in {listing(incomplete)}.",
            tuple(incomplete),
            "Ask the supplier for these values. If they may be missing, accept this delivery with "
            "tabwitness baseline.",
            untested,
            "No good delivery had a missing value there.",
            Cost(_UNCHECKED, tally.tested, dataset.rows),
            rule.name,
        )


def _subject(rule: Rule) -> str:
    return f"The rule {rule.name} ({printable(shortened(rule.sentence, _LONGEST_SENTENCE))})"


def _evidence(trial: Trial, dataset: Dataset) -> Iterator[str]:
    rule = trial.rule
    origin = "learnt from good deliveries" if rule.learnt else "declared"
    yield f"The rule was {origin}, and applies to {counted(trial.tally.tested, 'row')}."
    if rule.description and (written := rule.sql or rule.pattern):
        yield f"Its definition is: {printable(written)}"
    if rule.values is not None:
        levels = dataset.by_name[rule.columns[0]].screened.levels
        if new := [value for value, _ in levels.most_common() if value not in rule.values]:
            yield f"The other values are {listing(map(quoted, new))}."
    if _equates_decimals(rule, dataset):
        yield "If the amounts are rounded, allow for that by writing ABS(a - b) < 0.005."


def _equates_decimals(rule: Rule, dataset: Dataset) -> bool:
    has_decimals = any(dataset.by_name[name].type == "number" for name in rule.columns)
    sql = rule.sql or ""
    return has_decimals and bool(re.search("(?<![<>!])=", sql) and re.search("[-+*/]", sql))


BROKEN_RULE = Check(
    "broken-rule",
    find_broken_rules,
    "The rows satisfy the passport's rules.",
    redacted="A rule in the passport is broken in {count} of the rows",
    redacted_advice="Check these rows against their source.",
    redacted_cases={
        _UNCHECKED: ("A rule in the passport cannot be checked", "Fix the table or the rule.")
    },
    discover=discover_rules,
    repairer=Repairer(),
    gate=Gate.RULE,
)
