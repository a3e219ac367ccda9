"""All the leaks that the data or the passport show, each column flagged once."""

from collections.abc import Iterator

from tabwitness.checks.honest_score.problem import FEWEST_ROWS, Study
from tabwitness.checks.target_leakage.aggregates import find_aggregates
from tabwitness.checks.target_leakage.encodings import find_encodings
from tabwitness.checks.target_leakage.formulas import find_formulas
from tabwitness.checks.target_leakage.giveaways import find_giveaways
from tabwitness.checks.target_leakage.groups import find_proven_group
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.checks.target_leakage.recodings import find_recodings
from tabwitness.levels import Level


def find_leaks(study: Study) -> list[Leak]:
    leaks = list(_declared(study))
    if len(study.rows) < FEWEST_ROWS:
        return leaks
    gone = {name for leak in leaks for name in leak.columns} | known_in_time(study)
    finders = [find_formulas, find_recodings, find_aggregates, find_encodings]
    while finders:
        find = finders.pop(0)
        found = list(find(study, gone))
        if found and find is find_formulas:  # the target may be another formula as well
            finders.insert(0, find)
        leaks += found
        gone |= {name for leak in found for name in leak.columns}
    giveaways = list(find_giveaways(study, gone))
    dropped = {name for leak in leaks if leak.level is not Level.QUESTION for name in leak.columns}
    while group := find_proven_group(study, dropped, never_peeled(study), giveaways):
        leaks.append(group)
        dropped |= set(group.columns)
        giveaways = [leak for leak in giveaways if dropped.isdisjoint(leak.columns)]
    return leaks + giveaways


def never_peeled(study: Study) -> set[str]:
    """Ids, the time column and the entity have checks of their own."""
    dataset = study.dataset
    entity = dataset.entity_columns if len(dataset.entity_columns) == 1 else ()
    return {*dataset.id_columns, *dataset.time_columns, *entity} | vouched_for(study)


def vouched_for(study: Study) -> set[str]:
    """A dismissal answers for its own column, and the rest of its group is searched again."""
    dismissed = study.dataset.passport.dismissed or []
    columns = (answer.column for answer in dismissed if answer.check == "target-leak")
    return known_in_time(study).union(filter(None, columns))


def known_in_time(study: Study) -> set[str]:
    return {c.name for c in study.dataset.columns if c.screened.declared.known_at == "before"}


def _declared(study: Study) -> Iterator[Leak]:
    for column in study.dataset.columns:
        if column.screened.declared.known_at == "after" and column.name != study.name:
            headline = f"{column.name} is known only after the moment of prediction."
            filled = study.dataset.rows - column.count.missing.count
            yield Leak(
                Level.ERROR, (column.name,), headline, ("The passport declares it.",), filled
            )
