"""Something that a command did, or left undone, which its user should hear of."""

from collections.abc import Iterable
from dataclasses import dataclass

from tabwitness.levels import Level
from tabwitness.report.blocks import Facts, Section


@dataclass(frozen=True)
class Notice:
    kind: str
    level: Level
    message: str


def gravest_first(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    return tuple(sorted(notices, key=lambda one: one.level.rank))


def level_of(notices: Iterable[Notice]) -> Level | None:
    """The level of a document with these notices. Notes leave it well."""
    raised = [one for one in gravest_first(notices) if one.level is not Level.NOTE]
    return raised[0].level if raised else None


def notices_section(notices: Iterable[Notice]) -> list[Section]:
    """One section, or none if there is nothing to say."""
    pairs = [(str(one.level), one.message) for one in gravest_first(notices)]
    return [Section("What to keep in mind", [Facts(pairs)], in_terminal=True)] if pairs else []
