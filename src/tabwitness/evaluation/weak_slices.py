"""The search for weak slices: chosen on half of the rows, and confirmed on the other half."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tabwitness.evaluation.expected_loss import Losses, losses_of
from tabwitness.evaluation.metrics import Trial
from tabwitness.evaluation.slice_conditions import (
    Condition,
    SliceColumns,
    conditions_of,
    repeats_outcome,
)
from tabwitness.stats.arrays import Floats, Mask
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.ipw import hajek
from tabwitness.stats.multiple_testing import holm
from tabwitness.stats.resampling import SEED, Estimate

# These bound the time of the search, whatever the size of the table.
MOST_ROWS, MOST_COLUMNS, _MOST_CELLS = 20_000, 200, 1_000_000
# Each half needs this many rows of a slice, and of the rest, for Student's test to hold.
_LEAST_ROWS = 30
# A slice matters if its loss is this many times its due, and the excess this share of all loss.
_LEAST_RATIO, _LEAST_SHARE = 1.25, 0.01
# Past this share of the rows, a slice is the rule and no exception.
_MOST_SHARE = 0.6
# Every slice that is tested makes the others harder to confirm, so only a few clear ones are.
_MOST_TESTED, _LEAST_Z, _LEAST_OWN_Z = 4, 3.0, 2.0
# The best conditions, which are paired with all others; and the best slices, which are looked into.
_BEAM, _SHORTLIST = 16, 40
# Of so many pairs, one would beat the plain condition behind it by luck.
_PAIR_PENALTY = 0.75
_ALPHA = 0.05


@dataclass(frozen=True)
class WeakSlice:
    """The losses are those of the rows that did not choose it."""

    where: str
    columns: tuple[str, ...]
    rows: int  # of all that were judged; scaled up if a sample was searched
    confirmed_on: int
    loss: float
    expected: float
    excess: Estimate  # the loss less the expected one
    share_of_loss: float  # the part of the model's whole loss that the excess makes
    p_value: float  # after Holm's adjustment


@dataclass(frozen=True)
class SliceSearch:
    measure: str  # brier, error_rate or mae
    loss: float  # over all the confirming rows
    rows: int  # that were searched
    sampled: bool
    columns: tuple[str, ...]
    outcome_columns: tuple[str, ...]  # left out, as they repeat the truth, a score or the error
    columns_over_limit: int
    tested: int
    found: tuple[WeakSlice, ...]


def find_weak_slices(
    trial: Trial, dependence: Dependence, columns: SliceColumns
) -> SliceSearch | None:
    """None where there are too few rows to choose a slice and to confirm it."""
    random, judged = np.random.default_rng(SEED), len(trial.weights)
    sample = np.sort(random.permutation(len(columns.rows))[:MOST_ROWS])
    if len(sample) < 4 * _LEAST_ROWS:
        return None
    trial, dependence = trial.take(columns.rows[sample]), dependence.take(columns.rows[sample])
    units = np.arange(len(sample)) if dependence.clusters is None else dependence.clusters
    choosing = (random.permutation(int(units.max()) + 1) % 2 == 0)[units]
    if min(choosing.sum(), (~choosing).sum()) < 2 * _LEAST_ROWS:
        return None
    most_columns = min(MOST_COLUMNS, _MOST_CELLS // len(sample))
    cells = {
        name: column.gather(sample) for name, column in [*columns.cells.items()][:most_columns]
    }
    outcomes = tuple(name for name in cells if repeats_outcome(cells[name], trial.predictions))
    names = tuple(name for name in cells if name not in outcomes)
    conditions = [condition for name in names for condition in conditions_of(name, cells[name])]
    losses = losses_of(trial)
    chosen = list(_choose(conditions, losses.take(choosing), choosing))
    held_out = losses.take(~choosing)
    found = _confirm(chosen, held_out, dependence.take(~choosing), ~choosing, judged)
    return SliceSearch(
        losses.measure, hajek(held_out.observed, held_out.weights).value, len(sample),
        len(sample) < judged, names,
        outcomes, len(columns.cells) - len(cells), len(chosen),
        tuple(sorted(found, key=lambda weak: -weak.share_of_loss)),
    )  # fmt: skip


def _members(conditions: Sequence[Condition]) -> Mask:
    return np.asarray(np.logical_and.reduce([condition.holds for condition in conditions]))


def _is_testable(inside: Mask) -> bool:
    return bool(_LEAST_ROWS <= inside.sum() <= len(inside) - _LEAST_ROWS)


def _choose(
    conditions: Sequence[Condition], losses: Losses, choosing: Mask
) -> Iterator[list[Condition]]:
    """The clearest slice, then the clearest among the rows that are left, and so on."""
    if not conditions:
        return
    holds = np.array([condition.holds for condition in conditions]).compress(choosing, axis=1)
    left = np.ones(holds.shape[1], bool)
    for _ in range(_MOST_TESTED):
        remaining = losses.take(left)
        for places in _shortlist(holds, remaining):
            inside = np.asarray(holds[places].all(axis=0))
            if _is_testable(inside) and all(
                excess.value > (_LEAST_RATIO - 1) * due
                for excess, due in remaining.excesses(inside)
            ):
                yield [conditions[place] for place in places]
                left[left], holds = ~inside, holds.compress(~inside, axis=1)
                break
        else:
            return


def _shortlist(holds: Mask, losses: Losses) -> list[list[int]]:
    """Conditions and pairs of them, by the z-score of their excess loss."""
    observed, expected = losses.weights * losses.observed, losses.weights * losses.expected
    if not (observed.sum() > 0 and expected.sum() > 0):
        return []
    due = expected / expected.mean()
    residuals = observed / observed.mean() - due
    # An error's variance grows with the square of its size, and a miss's with its chance.
    noise = np.square(due) if losses.measure == "mae" else due * losses.weights
    noise *= np.square(residuals).sum() / noise.sum()
    terms = np.array([np.ones(len(due)), due, residuals, np.square(residuals), noise], np.float32)
    matrix, totals = holds.astype(np.float32), terms.sum(axis=1)

    def z_scores(sums: Floats) -> tuple[Floats, Mask]:
        """Slices rank by the expected variance. Their own rules out those made by a few rows."""
        rows, owed, excess = sums[:3]
        share, inner = owed / totals[1], sums[3:]
        variances = np.square(1 - share) * inner + np.square(share) * (totals[3:, None] - inner)
        own, usual = excess / np.sqrt(np.maximum(variances, 1e-6))
        notable = excess > np.maximum(
            (_LEAST_RATIO - 1) * owed * (1 - share), _LEAST_SHARE * totals[1]
        )
        sized = (rows >= _LEAST_ROWS) & (rows <= _MOST_SHARE * totals[0])
        return usual, notable & sized & (own >= _LEAST_OWN_Z)

    singles, fit = z_scores(np.asarray(terms @ matrix.T, np.float64))
    beam = np.argsort(-singles, kind="stable")[:_BEAM]
    sums = (terms[:, None] * matrix[beam]).reshape(-1, len(due)) @ matrix.T
    pairs, pair_fit = z_scores(sums.reshape(len(terms), -1))
    scores = np.concatenate([singles * fit, (pairs - _PAIR_PENALTY) * pair_fit])
    best = [int(at) for at in np.argsort(-scores, kind="stable")[:_SHORTLIST]]
    places = (divmod(at, len(holds)) for at in best if scores[at] >= _LEAST_Z)
    return [[int(beam[first - 1]), second] if first else [second] for first, second in places]


def _confirm(
    chosen: Sequence[Sequence[Condition]],
    losses: Losses,
    dependence: Dependence,
    confirming: Mask,
    judged: int,
) -> Iterator[WeakSlice]:
    """A slice must exceed every reference loss, so its p-value is the largest of theirs."""
    slices = [(conditions, _members(conditions)) for conditions in chosen]
    slices = [(conditions, rows) for conditions, rows in slices if _is_testable(rows[confirming])]
    tests = [losses.excesses(rows[confirming]) for _, rows in slices]
    p_values = holm([max(dependence.p_value(excess) for excess, _ in test) for test in tests])
    whole = float(losses.weights @ losses.observed) or np.inf
    for (conditions, rows), test, p_value in zip(slices, tests, p_values, strict=True):
        excess, due = min(test, key=lambda pair: pair[0].value)
        inside = rows[confirming]
        share = excess.value * float(losses.weights[inside].sum()) / whole
        if p_value < _ALPHA and excess.value > (_LEAST_RATIO - 1) * due and share > _LEAST_SHARE:
            yield WeakSlice(
                " and ".join(condition.text for condition in conditions),
                tuple(dict.fromkeys(condition.column for condition in conditions)),
                round(float(rows.mean()) * judged), int(inside.sum()), due + excess.value, due,
                dependence.interval(excess), share, float(p_value),
            )  # fmt: skip
