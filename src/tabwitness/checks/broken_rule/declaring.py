"""The rules that a person declares or strikes."""

from collections.abc import Sequence

from tabwitness.checks.broken_rule.probes import try_rules, with_columns
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.passports.declarations import mark
from tabwitness.passports.model import Resource
from tabwitness.passports.options import Declaration
from tabwitness.passports.rules import LONGEST_RULE, MOST_RULES, Rule, name_for
from tabwitness.phrasing import quoted, suggestion


def with_rules(
    table: Resource, columns: Sequence[str], said: Declaration, dataset: Dataset
) -> Resource:
    """A rule that cannot be worked out on every row of `dataset` is refused."""
    new = [with_columns(rule, dataset.screening.view) for rule in _declared(columns, said)]
    for trial in try_rules(new, dataset):
        if trial.tally.fault:
            raise InputError(trial.tally.fault)
    rules, names = table.rules or [], [rule.name for rule in table.rules or []]
    for name in said.strike:
        if name not in names:
            hint = suggestion(name, names) if names else "It has no rules at all."
            raise InputError(f"The passport has no rule {quoted(name)}. {hint}")
    gone = {*said.strike, *(rule.name for rule in new)}
    rules = [
        rule.model_copy(update={"struck": True}) if rule.name in gone else rule
        for rule in rules
        if rule.learnt or rule.name not in gone
    ]
    if len(rules) + len(new) > MOST_RULES:
        raise InputError(
            f"A passport holds at most {MOST_RULES} rules. Remove some with --strike first."
        )
    return mark(table.model_copy(update={"rules": [*rules, *new] or None}))


def _declared(columns: Sequence[str], said: Declaration) -> list[Rule]:
    """The same SQL, or another pattern for a column, has the same name and replaces the old."""
    if any(len(text) > LONGEST_RULE for text in (*said.rule, said.pattern or "")):
        raise InputError(
            f"A rule or pattern may have at most {LONGEST_RULE:,} characters. Split it."
        )
    mostly = said.mostly or 1.0
    rules = [
        Rule(name=name_for("rule", sql.strip()), sql=sql, mostly=mostly)
        for sql in dict.fromkeys(said.rule)
    ]
    for column in columns if said.pattern is not None else ():
        name = name_for("pattern", column)
        rules.append(
            Rule(name=name, kind="pattern", columns=[column], pattern=said.pattern, mostly=mostly)
        )
    return rules
