"""The tables that an assignment makes, and what is in each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tabwitness.dataset.saving.addresses import Address
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import REASONS, Place, Places, parts_of
from tabwitness.splitting.design import Design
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
    assigned: Assigned, design: Design, moment: Callable[[float], str]
) -> Iterator[Part]:
    """`moment` formats a time."""
    for at, counts in enumerate(assigned.totals["rows"].tolist()):
        fold = at + 1 if design.folds else None
        for place in parts_of(design):
            groups = {
                name: int(assigned.memberships[f"group {name}"][at, place])
                for name in assigned.groups
            }
            classes, mean, start, end = {}, None, None, None
            if assigned.classes:
                members = assigned.totals["classes"][at, place].tolist()
                classes = dict(zip(assigned.classes, members, strict=True))
            elif assigned.target is not None:
                mean = assigned.mean(at, place)
            if assigned.by_time:
                start, end = map(moment, assigned.extents(at)[place].tolist())
            yield Part(place.name.lower(), fold, counts[place], groups, classes, mean, start, end)
        if reasons := {why: counts[place] for place, why in REASONS.items() if counts[place]}:
            yield Part(LEFT_OUT, fold, sum(reasons.values()), reasons=reasons)
