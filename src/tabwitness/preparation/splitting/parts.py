"""The tables that an assignment makes, and what is in each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tabwitness.preparation.splitting.assignment import REASONS, Place, Places, parts_of
from tabwitness.preparation.splitting.design import Design
from tabwitness.preparation.splitting.ties import Ties
from tabwitness.scan.hashing import GAP
from tabwitness.stats.arrays import Ints, Mask

LEFT_OUT = "left_out"


@dataclass(frozen=True)
class Part:
    role: str  # train, validation, test or left_out
    fold: int | None  # counted from 1
    rows: int
    groups: dict[str, int] = field(default_factory=dict)
    classes: dict[str, int] = field(default_factory=dict)
    mean: float | None = None  # of a target that is a quantity
    start: str | None = None
    end: str | None = None
    reasons: dict[str, int] = field(default_factory=dict)  # for which rows were left out
    file: Path | None = None

    @property
    def name(self) -> str:
        return f"{self.role}_{self.fold}" if self.fold else self.role

    def among(self, places: Places) -> Mask:
        mask: Mask = (
            places > Place.TEST if self.role == LEFT_OUT else places == Place[self.role.upper()]
        )
        return mask


def list_parts(
    ties: Ties, design: Design, rounds: list[Places], moment: Callable[[float], str]
) -> Iterator[Part]:
    """`moment` puts a time into words."""
    for at, places in enumerate(rounds, 1):
        fold = at if design.folds else None
        for place in parts_of(design):
            yield _part(ties, place.name.lower(), fold, np.flatnonzero(places == place), moment)
        counts = np.bincount(places, minlength=len(Place))
        if reasons := {why: int(counts[place]) for place, why in REASONS.items() if counts[place]}:
            yield Part(LEFT_OUT, fold, sum(reasons.values()), reasons=reasons)


def _part(
    ties: Ties, role: str, fold: int | None, rows: Ints, moment: Callable[[float], str]
) -> Part:
    groups = {
        name: int(np.count_nonzero(np.unique(hashes[rows]) != GAP))
        for name, hashes in ties.groups.items()
    }
    classes, mean, start, end = {}, None, None, None
    if (outcome := ties.outcome) and outcome.classes:
        classes = dict(zip(outcome.classes, outcome.class_counts(rows).tolist(), strict=True))
    elif outcome and not np.isnan(values := outcome.values[rows]).all():
        mean = float(np.nansum(values / np.count_nonzero(~np.isnan(values))))
    if ties.times is not None:
        start, end = moment(ties.times[rows].min()), moment(ties.times[rows].max())
    return Part(role, fold, len(rows), groups, classes, mean, start, end)
