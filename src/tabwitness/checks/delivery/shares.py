"""Changes in how much of a column is missing or zero, and columns that died or woke up.

Rows that come in spells, as rain and outages do, count as fewer: their number over the dispersion.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tabwitness.checks.delivery.history import (
    History,
    delivery_finding,
    filled,
    level_of,
    root_mean_square,
)
from tabwitness.findings import Cost, Finding
from tabwitness.phrasing import counted, percent
from tabwitness.stats.two_sample import cohens_h

# In Cohen's h. For missing values that is from none to 4%, or from 10% to 25%.
_MORE_MISSING = 0.4
# Zeros are real values, which a quiet season brings: from none to 19%, or from 10% to 49%.
_MORE_ZEROS = 0.9
# In standard errors, and in usual changes between deliveries.
_SIGNIFICANT, _UNUSUAL = 4, 3
# Chance does not take away so many independent values.
TELLING = 12
# A column that goes dead is the worse fault, and needs fewer: chance gives that once in 150.
_ALIVE = 5
# A column with fewer values may be a flag or a month, and have only one legitimately.
_FEWEST_DISTINCT = 3


def find_share_changes(history: History, name: str) -> Iterator[Finding]:
    """The most severe first."""
    yield from _find_missing(history, name)
    good = [(old, column) for old, column in history.of(name) if column.missing < 1]
    new, rows = history.new.columns[name], filled(history.new, history.new.columns[name])
    if not good or not rows:
        return
    if new.mean is not None and all(column.mean is not None for _, column in good):
        yield from _find_zeros(history, name)
    if (
        new.distinct == 1
        and not new.zeros
        and min(column.distinct for _, column in good) >= _FEWEST_DISTINCT
    ):
        distinct = good[-1][1].distinct
        independent = min(min(filled(*pair), rows) / pair[1].dispersion for pair in good)
        labels = good[-1][0].categories.get(name, {})
        others = 1 - max([good[-1][1].zeros, *labels.values()])
        period = history.new.period
        if not (period and name in period.columns):
            yield delivery_finding(
                "constant",
                level_of(others * independent >= _ALIVE),
                f"{name} has the same value in all {counted(round(rows), 'row')}.",
                f"It had {distinct:,} distinct values in the last good delivery.",
                Cost("distinct values", 1, distinct),
                rows,
                [name],
            )


def _excess(
    history: History, share: float, shares: Sequence[float], rows: float, spells: float = 1
) -> float:
    """How far a share lies outside the good ones', in Cohen's h. Zero if that is as usual.

    `spells` is how many times more the good ones' rows cluster than the new one's.
    """
    apart = cohens_h(share, min(max(share, min(shares)), max(shares)))
    usual = root_mean_square(cohens_h(*pair) for pair in pairwise(shares)) / math.sqrt(spells)
    chance = _SIGNIFICANT * history.slack / math.sqrt(max(rows, 1))
    return apart if apart > max(_UNUSUAL * usual, chance) else 0


def _find_missing(history: History, name: str) -> Iterator[Finding]:
    good, new, rows = history.of(name), history.new.columns[name], history.new.rows
    shares, (last, old) = [column.missing for _, column in good], good[-1]
    # Values that go missing all along the delivery are not one more of its usual outages.
    usual = max(column.missing_dispersion for _, column in good)
    dispersion = min(usual, new.missing_dispersion) if 0 < new.missing < 1 else usual
    independent = min(rows, last.rows) / dispersion
    far = _excess(history, new.missing, shares, independent, usual / dispersion) > _MORE_MISSING
    if new.missing == 1 > max(shares):
        kind, headline = "died", f"{name} is missing in every row."
        sure = max(shares) == 0 or (1 - max(shares)) * independent >= _ALIVE
    elif new.missing < 1 == min(shares):
        kind, headline = "woke-up", f"{name} has values, but was empty in every good delivery."
        sure = far and (1 - new.missing) * rows / new.missing_dispersion >= TELLING
    elif far:
        kind, sure = "missing", new.missing > max(shares)
        headline = f"{name} has {'more' if sure else 'fewer'} missing values than usual."
    else:
        return
    yield delivery_finding(
        kind,
        level_of(sure),
        headline,
        f"It is missing in {percent(new.missing)} of rows, compared with {percent(old.missing)} "
        "in the last good delivery.",
        Cost("share missing", new.missing, old.missing),
        abs(new.missing - old.missing) * rows,
        [name],
    )


def _find_zeros(history: History, name: str) -> Iterator[Finding]:
    good, new = history.of(name), history.new.columns[name]
    rows, (last, old) = filled(history.new, new), good[-1]
    shares = [column.zeros for _, column in good]
    independent = min(rows, filled(last, old)) / max(c.zeros_dispersion for _, c in good)
    # A column with one value in each delivery, such as the weekday, may well have another.
    varied = all(column.distinct > 1 for _, column in good)
    if new.zeros == 1 > old.zeros and new.distinct == 1 < old.distinct:
        kind, headline = "died", f"{name} is zero in every row."
        alive = (
            (1 - column.zeros) * min(rows, filled(delivery, column)) / column.zeros_dispersion
            for delivery, column in good
        )
        level = level_of(varied and min(alive) >= _ALIVE)
    elif new.zeros < 1 == min(shares) and new.distinct > 1:
        kind, headline = "woke-up", f"{name} was always zero, and no longer is."
        far = _excess(history, new.zeros, shares, independent) > _MORE_MISSING
        level = level_of(far and (1 - new.zeros) * rows / new.zeros_dispersion >= TELLING)
    elif varied and _excess(history, new.zeros, shares, independent) > _MORE_ZEROS:
        more = new.zeros > max(shares)
        kind, headline = "zeros", f"{name} has {'more' if more else 'fewer'} zeros than usual."
        level = level_of(more)
    else:
        return
    yield delivery_finding(
        kind,
        level,
        headline,
        f"{percent(1 - new.zeros)} of its values are not zero, compared with "
        f"{percent(1 - old.zeros)} in the last good delivery.",
        Cost("share not zero", 1 - new.zeros, 1 - old.zeros),
        abs(new.zeros - old.zeros) * rows,
        [name],
    )
