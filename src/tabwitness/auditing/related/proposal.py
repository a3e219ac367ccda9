"""Foreign keys from evidence: inclusion dependencies that chance does not explain, and names."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from tabwitness.auditing.related.columns import UNIQUE, KeyColumn, shapes_of
from tabwitness.auditing.related.names import (
    Likeness,
    is_generic,
    is_key_name,
    likeness,
    likeness_to_table,
    names_a_superior,
    nouns_of,
)
from tabwitness.dataset.roles.ids import names_a_person
from tabwitness.phrasing import percent

# The share of a column's rows, or of its values, that the key must hold. The firmer the name, the
# more broken a link may be and still be recognised.
_LEAST_CONTAINED = {
    Likeness.TABLE: 0.2,
    Likeness.PART: 0.5,
    Likeness.SAME: 0.5,
    Likeness.NOUN: 0.5,
    Likeness.NONE: 0.7,
}
# Three codes of three letters, all in a list of a thousand, just pass. Numbers are held to more,
# since they crowd at round values and a table has many columns of them.
_CHANCE_OF_TEXT, _CHANCE_OF_NUMBERS = 1e-3, 1e-6
# Ids that end within this share of a counter's last value seem to be drawn from it. So a counter
# of 50 rows or fewer shows nothing.
_CHANCE_OF_RANGE = 0.02
# Where a table's name cannot tell against a link, as with a.csv or a frame, 10 rows will do.
_CHANCE_OF_RANGE_UNNAMED = 0.11


@dataclass(frozen=True)
class Proposal:
    child: KeyColumn
    parent: KeyColumn
    contained: float  # the share of the child's distinct values that the parent holds
    likeness: Likeness
    beyond_chance: bool
    same_range: bool
    hierarchy: bool
    owned: bool  # the parent's name says that it is its own table's key

    @property
    def strength(self) -> tuple[float, ...]:
        named = Likeness.PART if self.hierarchy else self.likeness
        return named, self.beyond_chance, self.owned, self.contained, self.parent.unique_share

    @property
    def evidence(self) -> tuple[str, ...]:
        signs = {
            f"{percent(self.contained)} of its sampled values are in the key": True,
            "far more than expected by chance": self.beyond_chance,
            "both cover the same range": self.same_range,
            "the names agree": self.likeness > Likeness.NONE,
            "its name suggests a reference to another row": self.hierarchy,
        }
        return tuple(text for text, holds in signs.items() if holds)


def propose_links(
    referring: Sequence[KeyColumn],
    keys: Sequence[KeyColumn],
    nouns: Mapping[str, str],
    apart: Collection[tuple[str, str]] = (),
) -> list[Proposal]:
    """At most one for each referring column. Pairs of tables that are `apart` get none."""
    best: dict[tuple[str, str], Proposal] = {}
    for child in referring:
        others = (key for key in keys if (child.table, key.table) not in apart)
        found = [proposal for key in others for proposal in _proposed(child, key, nouns)]
        found.sort(key=lambda proposal: proposal.strength, reverse=True)
        # Counters of one length are told apart by nothing but a name.
        if found and (len(found) == 1 or any(found[0].strength[:2])):
            best[child.table, child.name] = found[0]
    # Two unique columns hold each other's values. The weaker direction goes.
    for place, proposal in sorted(best.items(), key=lambda entry: entry[1].strength):
        back = best.get((proposal.parent.table, proposal.parent.name))
        if back and (back.parent.table, back.parent.name) == place:
            del best[place]
    return list(best.values())


def _proposed(child: KeyColumn, parent: KeyColumn, nouns: Mapping[str, str]) -> Iterator[Proposal]:
    within = child.table == parent.table
    if within and (child.name == parent.name or not parent.is_main):
        return
    named = likeness(child.name, nouns[parent.table], parent.name, parent.is_main)
    hierarchy = within and child.has_root and names_a_superior(child.name)
    is_unique = child.unique_share >= UNIQUE
    if within and not hierarchy:
        named = Likeness.NONE  # order_number is as like orders as order_id is
    if is_unique and not hierarchy and not _extends(child, parent, named, nouns):
        return
    held = parent.holds(child)
    if max(held.mean(), child.counts[held].sum() / child.counts.sum()) < _LEAST_CONTAINED[named]:
        return
    beyond_chance = _is_beyond_chance(child, parent, held)
    distance = _range_distance(child, parent)
    names_an_id = is_key_name(child.name) or names_a_person(child.name)
    widest = _CHANCE_OF_RANGE if nouns_of(nouns[parent.table]) else _CHANCE_OF_RANGE_UNNAMED
    same_range = distance < widest and names_an_id and not within and parent.is_main
    # With no word for a key, as in rating or year, it may be a number in its own right.
    is_firm = is_key_name(child.name) or (named is Likeness.SAME and child.numbers is None)
    by_name = named > Likeness.NONE and (is_firm or distance <= 0.5)
    if by_name or hierarchy or beyond_chance or (same_range and not _is_spoken_for(child, nouns)):
        owned = is_generic(parent.name) or bool(likeness_to_table(parent.name, nouns[parent.table]))
        contained = float(held.mean())
        yield Proposal(child, parent, contained, named, beyond_chance, same_range, hierarchy, owned)


def _extends(
    child: KeyColumn, parent: KeyColumn, named: Likeness, nouns: Mapping[str, str]
) -> bool:
    """Whether a column that never repeats is a one-to-one link, and no key of its own."""
    if likeness_to_table(child.name, nouns[child.table]) > named:
        return False
    if named is Likeness.SAME:
        return not (_is_counter(child) and _is_counter(parent))
    return named > Likeness.NONE


def _is_counter(column: KeyColumn) -> bool:
    return column.numbers is not None and column.numbers[-1] <= 2 * column.rows


def _is_spoken_for(child: KeyColumn, nouns: Mapping[str, str]) -> bool:
    return any(likeness_to_table(child.name, noun) for noun in nouns.values())


def _is_beyond_chance(child: KeyColumn, parent: KeyColumn, held: np.ndarray) -> bool:
    """A binomial test, in which a value is held as often as the key fills the room around it."""
    if held.sum() < 2 or held.mean() < 0.5:
        return False
    if child.numbers is not None and parent.numbers is not None:
        # The share of the values' neighbours that the key holds too. Round numbers have round ones.
        step = max(1, int(np.gcd.reduce(child.numbers)))
        neighbours = np.concatenate([child.numbers - step, child.numbers + step])
        places = np.searchsorted(parent.numbers, neighbours).clip(max=len(parent.numbers) - 1)
        filled = ((parent.numbers[places] == neighbours).sum() + 2) / (len(neighbours) + 2)
        return bool(bdtrc(held.sum() - 1, len(held), filled) < _CHANCE_OF_NUMBERS)
    if child.numbers is not None:
        return False
    shares = [
        parent.shapes.get(shape, 0) / (26 ** shape.count("a") * 10 ** shape.count("9"))
        for shape in shapes_of(child.texts.filter(held))
    ]
    filled = min(1.0, float(np.mean(shares)))
    return bool(bdtrc(held.sum() - 1, len(held), filled) < _CHANCE_OF_TEXT)


def _range_distance(child: KeyColumn, parent: KeyColumn) -> float:
    """How far the ends of the child's numbers lie from the key's, as a share of its range."""
    if child.numbers is None or parent.numbers is None:
        return 1.0
    low, high = (int(parent.numbers[end]) for end in (0, -1))
    inside = child.numbers[(child.numbers >= low) & (child.numbers <= high)]
    if not len(inside):
        return 1.0
    # Orphans far beyond the end do not count. Numbers that run straight on past it do.
    beyond = int(((child.numbers > high) & (child.numbers <= 2 * high - low)).sum())
    return (int(inside[0]) - low + high - int(inside[-1]) + beyond + 1) / (high - low + 1)
