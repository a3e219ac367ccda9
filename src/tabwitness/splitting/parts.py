"""The tables that an assignment makes, and what is in each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tabwitness.dataset.saving.addresses import Address
from tabwitness.splitting.assignment import REASONS, Place, Places, parts_of
from tabwitness.splitting.design import Design
from tabwitness.splitting.piecewise import counts_of, extent
from tabwitness.splitting.ties import Ties, memberships
from tabwitness.stats.arrays import Mask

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
    file: Path | Address | None = None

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
        groups = {name: np.zeros(len(Place), np.int64) for name in ties.groups}
        for name, hashes in ties.groups.items():
            for _, own in memberships(hashes, places, parts_of(design)):
                groups[name] += counts_of(own, len(Place))
        for place in parts_of(design):
            part = _part(ties, place.name.lower(), fold, places == place, moment)
            yield replace(part, groups={name: int(group[place]) for name, group in groups.items()})
        counts = counts_of(places, len(Place))
        if reasons := {why: int(counts[place]) for place, why in REASONS.items() if counts[place]}:
            yield Part(LEFT_OUT, fold, sum(reasons.values()), reasons=reasons)


def _part(
    ties: Ties, role: str, fold: int | None, rows: Mask, moment: Callable[[float], str]
) -> Part:
    classes, mean, start, end = {}, None, None, None
    if (outcome := ties.outcome) and outcome.classes:
        classes = dict(zip(outcome.classes, outcome.class_counts(rows).tolist(), strict=True))
    elif outcome:
        mean = outcome.mean(rows)
    if ties.times is not None:
        start, end = map(moment, extent(ties.times, rows))
    return Part(role, fold, int(np.count_nonzero(rows)), {}, classes, mean, start, end)
