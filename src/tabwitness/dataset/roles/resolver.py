"""Which rows belong together, and what is the clock: the one answer that every job works from."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from tabwitness.dataset.roles.ids import names_a_subject
from tabwitness.dataset.roles.timeline import Timeline
from tabwitness.dataset.screening.plan import Screening, dismissal_of
from tabwitness.scan.count import Count

# An id with a value for this share of its rows only names them, apart from a few slips.
_UNIQUE = 0.95

Basis = Literal["declared", "name", "likeness"]


@dataclass(frozen=True)
class Roles:
    """A table's entity and clock. An option outranks the passport, which outranks what was found.

    Attributes:
        entity: The columns whose equal values tie rows together. Empty if rows stand alone, or if
            the entity that was found has been dismissed.
        pattern: The regular expression for the part of a text that names the entity, if only a
            part does.
        basis: Why it is the entity: it was "declared", its "name" is that of a subject's id, or
            its rows show a "likeness".
        declared: The declared group and entity, in that order, whether or not they repeat.
        clock: The columns that give each row's time.
        follows_time: Whether the clock orders the rows, and is not just a date such as a birthday.
    """

    entity: tuple[str, ...] = ()
    pattern: str | None = None
    basis: Basis | None = None
    declared: tuple[str, ...] = ()
    clock: tuple[str, ...] = ()
    follows_time: bool = False

    @property
    def is_certain(self) -> bool:
        """Whether the entity holds however little its rows resemble one another."""
        return self.basis in ("declared", "name")

    def to_dict(self) -> dict[str, Any]:
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in asdict(self).items()
        }


def resolve_roles(screening: Screening, count: Count, timeline: Timeline | None) -> Roles:
    """The scan chose its entity and clock from a sample. This judges them on all the rows."""
    view, entity, clock = screening.view, screening.plan.entity, screening.plan.clock
    names = tuple(view.by_index[index].name for index in entity.columns) if entity else ()
    basis = _basis(screening, count, names)
    return Roles(
        entity=names if basis else (),
        pattern=entity.pattern if entity and basis else None,
        basis=basis,
        declared=tuple(column.name for column in view.declared_groups),
        clock=tuple(view.by_index[index].name for index in clock.columns) if clock else (),
        follows_time=_follows_time(timeline, declared=bool(view.passport.time)),
    )


def _basis(screening: Screening, count: Count, names: tuple[str, ...]) -> Basis | None:
    view, entity = screening.view, screening.plan.entity
    if entity is None:
        return None
    if len(names) == 1 and names[0] in (view.passport.group, view.passport.entity):
        return "declared"
    if dismissal_of(view.passport, "repeated-entity", names, None):
        return None
    if len(names) > 1 or not names_a_subject(names[0]):
        return "likeness"
    at = [column.name for column in view.columns].index(names[0])
    named_rows = view.rows - count.columns[at].missing.count
    return "name" if entity.pattern or count.distinct[at].count < _UNIQUE * named_rows else None


def _follows_time(timeline: Timeline | None, declared: bool) -> bool:
    if timeline is None or timeline.times < 2:
        return False
    return declared or timeline.in_order or (timeline.step is not None and not timeline.crowded)
