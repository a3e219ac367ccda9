"""The rules that good deliveries keep, and how many exceptions each may have."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from tabwitness.checks.broken_rule.candidates import Candidate, candidates_of
from tabwitness.checks.broken_rule.check import is_tolerated
from tabwitness.checks.broken_rule.probes import Tally, Trial, try_rules
from tabwitness.checks.inconsistent_columns.operands import FEWEST_ROWS
from tabwitness.dataset.dataset import Dataset
from tabwitness.passports.rules import MOST_RULES, Rule

# What a good delivery breaks in more of its rows is a tendency, and no rule.
_MOST_BROKEN = 0.02
# Stricter kinds. Clashes of ids grow faster than the rows do. A list with an exception is open,
# and a day that is sometimes off is in another time zone.
_MOST_BROKEN_BY_KIND = {"key": 0.005, "dependency": 0.005, "values": 0.0, "calendar": 0.0}
# Where none was seen, three exceptions may have been missed, and three may come out as eight.
_UNSEEN = 8
# People must be able to read them all. Twice as many of a kind are tried.
_MOST_OF_A_KIND = 6
# Exceptions come in bursts, so their share varies more than chance would have it.
_BURSTS = 3


def learn_rules(stored: Sequence[Rule], deliveries: Sequence[Dataset], first: bool) -> list[Rule]:
    """All the rules that the passport should hold once these deliveries are accepted.

    Declared and struck rules stay as they are. A learnt rule that a delivery breaks is widened or
    dropped. Only the `first` deliveries give new rules, since earlier ones cannot be asked again.
    """
    old = [rule for rule in stored if rule.learnt and not rule.struck]
    taken = {rule.name for rule in stored}
    new = _shortlist(max(deliveries, key=lambda table: table.rows), taken) if first else []
    rules = [*old, *(candidate.rule for candidate in new)]
    trials = list(zip(*(try_rules(rules, delivery) for delivery in deliveries), strict=True))
    widened = {rule.name: _widened(rule, own) for rule, own in zip(old, trials, strict=False)}
    kept = list(filter(None, (widened.get(rule.name, rule) for rule in stored)))
    kinds = Counter[str]()
    for candidate, own in zip(new, trials[len(old) :], strict=True):
        rule, kind = _proven(candidate, own), _kind_of(candidate.rule)
        if rule and rule.name not in taken and kinds[kind] < _MOST_OF_A_KIND:
            taken.add(rule.name)
            kinds[kind] += 1
            kept.append(rule)
    return kept[:MOST_RULES]


def _kind_of(rule: Rule) -> str:
    return rule.name.partition("-")[0]


def _shortlist(delivery: Dataset, taken: set[str]) -> list[Candidate]:
    kinds, listed = Counter[str](), []
    with np.errstate(all="ignore"):  # as when the checks run these searches
        candidates = list(candidates_of(delivery))
    for candidate in candidates:
        kinds[kind := _kind_of(candidate.rule)] += 1
        if candidate.rule.name not in taken and kinds[kind] <= 2 * _MOST_OF_A_KIND:
            listed.append(candidate)
    return listed


def _proven(candidate: Candidate, trials: Sequence[Trial]) -> Rule | None:
    rule, tested = candidate.rule, sum(trial.tally.tested for trial in trials)
    if tested < FEWEST_ROWS or not all(map(_holds, trials)):
        return None
    shares = [_tolerance(trial.tally) for trial in trials if trial.tally.broken]
    if not candidate.is_law:
        shares.append(min(_UNSEEN / tested, _MOST_BROKEN))
    return _tolerating(rule, max(shares, default=0))


def _widened(rule: Rule, trials: Sequence[Trial]) -> Rule | None:
    """A list that gains a value is an open one, which `delivery` watches from then on."""
    beyond = [
        trial
        for trial in trials
        if trial.tally.fault or not is_tolerated(trial) or rule.kind == "values"
    ]
    if not all(map(_holds, beyond)):
        return None
    shares = (_tolerance(trial.tally) for trial in beyond if trial.tally.broken)
    return _tolerating(rule, max(shares, default=0))


def _holds(trial: Trial) -> bool:
    most = _MOST_BROKEN_BY_KIND.get(_kind_of(trial.rule), _MOST_BROKEN) * trial.tally.tested
    return not trial.tally.fault and trial.tally.broken <= most


def _tolerance(tally: Tally) -> float:
    """The share of exceptions, with room for bursts and for three standard deviations."""
    return (_BURSTS * tally.broken + 3 * math.sqrt(tally.broken)) / tally.tested


def _tolerating(rule: Rule, share: float) -> Rule:
    mostly = round(1 - float(f"{share:.2g}"), 10)
    return rule.model_copy(update={"mostly": min(rule.mostly, mostly)})
