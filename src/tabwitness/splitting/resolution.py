"""How precisely the test set can measure a score, before any model has been fitted."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from tabwitness.scan.pieces import take
from tabwitness.scan.spread import Piece, Spread
from tabwitness.splitting.assigned import Assigned, times_tested
from tabwitness.splitting.assignment import Place
from tabwitness.splitting.icc import Scores
from tabwitness.splitting.merging import per_key, sample_of, summed
from tabwitness.stats.icc import design_effect_of
from tabwitness.stats.power import ACCURACY, critical_value, detectable_gain, margin_of
from tabwitness.stats.resampling import TIME_BLOCKS, wilson

# Shorter blocks of time say little about how alike neighbours are.
_ROWS_A_BLOCK = 5


@dataclass(frozen=True)
class Resolution:
    rows: int  # that are tested and, if there is a target, have one
    design_effect: float
    alike_within: str | None  # groups, copies or time, whichever costs most
    effective_rows: float
    accuracy: float
    margin: float  # half the width of its 95% interval, by the normal formula
    low: float  # Wilson's interval
    high: float
    detectable_gain: float | None  # between unpaired scores; None if not even 100% would show
    rmse_margin: float  # as a share of the RMSE, for normal errors
    rarest_class: str | None = None
    rarest_rows: int | None = None
    recall_margin: float | None = None  # for that class, at the same score


def resolve(assigned: Assigned, icc: float = 1.0) -> Resolution | None:
    """None if no tested row has a target.

    A model's errors are assumed to be as correlated within a unit as the target is. With no
    target, `icc` stands in for that correlation.
    """
    has_target = assigned.target is not None
    if not (rows := int(assigned.totals["known" if has_target else "rows"][:, Place.TEST].sum())):
        return None
    label, rarest_rows = None, None
    if len(assigned.classes) > 1:
        counts = assigned.totals["classes"][:, Place.TEST].sum(axis=0)
        label, rarest_rows = int(counts.argmin()), int(counts.min())
    scored = assigned.pieces.map(partial(_scored, assigned.rounds))
    effects: dict[str | None, float] = {None: 1.0}
    crowding = 1.0  # the rarest class's tested rows in a typical unit that has any
    if assigned.has_units:
        scores = Scores.of(assigned, only_tested=False) if has_target else None
        totals = _unit_totals(scored, assigned.rows, scores, label)
        if (size := float(totals["tested"]) / rows) > 1:
            icc = scores.correlation(totals) if scores else icc
            effects["groups" if assigned.groups else "copies"] = design_effect_of(size, icc)
        if rarest_rows:
            crowding = float(totals["rarest"]) / rarest_rows
    if has_target and assigned.by_time and rows >= _ROWS_A_BLOCK * TIME_BLOCKS:
        effects["time"] = _time_effect(scored, rows, Scores.of(assigned, only_tested=True))
    within = max(effects, key=lambda cause: effects[cause])
    effective = rows / effects[within]
    interval, recall = wilson(ACCURACY * effective, effective), None
    if rarest_rows:
        # A group seldom holds as many of a rare class as it holds rows.
        effect = effects[within] if within == "time" else min(crowding, effects[within])
        recall = margin_of(ACCURACY, rarest_rows / effect)
    return Resolution(
        rows, effects[within], within, effective, ACCURACY, margin_of(ACCURACY, effective),
        interval.low, interval.high, detectable_gain(effective),
        critical_value() / math.sqrt(2 * effective),
        None if label is None else assigned.classes[label], rarest_rows, recall,
    )  # fmt: skip


def _scored(rounds: int, piece: Piece) -> Piece:
    """The rows that have a target, if there is one, and whether each is `tested`."""
    own = {name: piece[name] for name in ("rows", "unit", "target", "time") if name in piece}
    own["tested"] = times_tested(piece, rounds) > 0
    return take(own, ~np.isnan(own["target"])) if "target" in own else own


def _unit_totals(
    scored: Spread[Piece], rows: int, scores: Scores | None, rarest: int | None
) -> Piece:
    """With the summed squares of the units' `tested` rows, and of those of the `rarest` class."""

    def terms(piece: Piece) -> Piece:
        own = {"key": piece["unit"].astype(np.uint64), "tested": piece["tested"]}
        if rarest is not None:
            own["rarest"] = piece["tested"] & (piece["target"] == rarest)
        return {**own, **scores.terms(piece["target"])} if scores else own

    def totals(units: Piece) -> Piece:
        names = [name for name in ("tested", "rarest") if name in units]
        squares = {name: np.square(units[name], dtype=np.float64).sum() for name in names}
        return {**squares, **scores.totals(units)} if scores else squares

    return summed(per_key(scored.map(terms), rows).map(totals))


def _time_effect(scored: Spread[Piece], rows: int, scores: Scores) -> float:
    """Each block has an equal number of the tested rows. Rows with one time stay together."""
    tested = scored.map(lambda piece: take(piece, piece["tested"]))
    ordered = sample_of(tested, "time")
    lasts = ordered[(np.arange(1, TIME_BLOCKS) * len(ordered) - 1) // TIME_BLOCKS]

    def terms(piece: Piece) -> Piece:
        blocks = np.searchsorted(lasts, piece["time"]).astype(np.uint64)
        return {"key": blocks, **scores.terms(piece["target"])}

    totals = summed(per_key(tested.map(terms), TIME_BLOCKS).map(scores.totals))
    return design_effect_of(totals["sizes"][2] / rows, scores.correlation(totals))
