"""Which dependencies hold, and what it means where rows break one."""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl

from tabwitness.checks.inconsistent_columns.dependencies.candidates import RARE_AGREEMENT
from tabwitness.checks.inconsistent_columns.dependencies.groups import Groups
from tabwitness.checks.inconsistent_columns.dependencies.pair_counts import Pair
from tabwitness.dataset.roles.ids import is_coded, looks_like_an_id, words_of
from tabwitness.dataset.screening.view import Column, View
from tabwitness.dataset.sentinels.meanings import Kind as Holds
from tabwitness.dataset.sentinels.meanings import meaning_of
from tabwitness.levels import Level
from tabwitness.stats.arrays import Mask

# Kappa from which a dependency holds, and from which it does with neither an id nor a label in it.
_HOLDS = 0.9
_HOLDS_UNAIDED = 0.95
# Rows that repeat their key's value where a guess would not. With fewer, it may be chance.
_LEAST_SUPPORT = 10
# Two flags that mostly agree are an association. So are a few classes and their usual trait.
_FEWEST_KEYS = 3
_MANY_KEYS = 10
# An id and its label: this share of the keys have a value of their own.
_ONE_TO_ONE = 0.9
# Dissent is slips if this share of it is few against many.
_SLIPS = 0.8
# Two things that share an id seldom differ this many times in their rows.
_OVERWHELMING = 20
# With no id or label to say otherwise, an exception in this share of a key's rows is a real case.
_RECURRING = 0.005
# If more of the ids have two values, the column just varies.
_RARE_CONFLICT = 0.05
# Sources that report one exact time or amount agree this far beyond chance, even bad ones.
_SOURCES_AGREE = 0.35
# Each source reports each key once, and has this many rows or more.
_REPORTED_ONCE = 0.98
_ROWS_A_SOURCE = 20
_ID_WORDS = {"number", "num", "zip", "zipcode", "postcode", "sku", "isbn", "ean", "upc", "fips"}
_SOURCE_NAME = re.compile(r"(?i)source|src|system|feed|provider")

Kind = Literal["label", "attribute", "amount", "association", "sources"]
Dissent = Literal["slips", "splits", "blocks", "changes", "none"]

# What is not listed flags no cell. It can still vouch for one, and show typos.
_LEVELS: dict[tuple[Kind, Dissent], Level] = {
    ("label", "slips"): Level.WARNING,
    ("label", "splits"): Level.WARNING,
    ("label", "blocks"): Level.QUESTION,
    ("label", "changes"): Level.NOTE,
    ("attribute", "slips"): Level.WARNING,
    ("attribute", "splits"): Level.QUESTION,
    ("amount", "slips"): Level.QUESTION,
    ("amount", "splits"): Level.QUESTION,
    ("amount", "blocks"): Level.QUESTION,
    ("association", "slips"): Level.QUESTION,
    ("sources", "slips"): Level.QUESTION,
    ("sources", "splits"): Level.QUESTION,
}


@dataclass(frozen=True)
class Dependency:
    """Rows that share a value of the determinant should share one of the dependent column."""

    determinant: int
    dependent: int
    kind: Kind
    strength: float  # Cohen's kappa
    keyed: bool  # the determinant is an id
    source: int | None = None  # the column that says who reported the row

    @property
    def pair(self) -> Pair:
        return Pair(self.determinant, self.dependent)


def dependency_of(pair: Pair, groups: Groups, view: View) -> Dependency | None:
    if groups.strength < _SOURCES_AGREE or groups.support < _LEAST_SUPPORT:
        return None
    key, dependent = (view.by_index[index] for index in pair)
    keyed = _is_id(key)
    disputed = groups.strength < _HOLDS_UNAIDED and groups.conflict_share > _RARE_CONFLICT
    exact = groups.chance < RARE_AGREEMENT
    source = _source_of(key, view) if keyed and disputed and exact else None
    if source and source is not dependent:
        return Dependency(*pair, "sources", groups.strength, keyed, source.index)
    if groups.strength < _HOLDS:
        return None
    named = "string" in (key.format.type, dependent.format.type)
    kind: Kind = "association"
    if named and groups.echo_share >= _ONE_TO_ONE:
        return Dependency(*pair, kind, groups.strength, keyed=False)
    # An item's price may well differ now and then. Its name and its class should not.
    if dependent.is_numeric and meaning_of(dependent).kind is Holds.AMOUNT:
        kind = "amount" if keyed and groups.keys >= _MANY_KEYS else kind
    elif named and groups.exclusive_share >= _ONE_TO_ONE and groups.keys >= _FEWEST_KEYS:
        kind = "label"
    elif keyed and groups.keys >= _MANY_KEYS:
        kind = "attribute"
    return Dependency(*pair, kind, groups.strength, keyed)


def level_of(dependency: Dependency, groups: Groups) -> Level | None:
    """None if the rows that break it are no fault."""
    level = _LEVELS.get((dependency.kind, _dissent(dependency, groups)))
    if level is Level.WARNING and groups.succession.possibly:
        return Level.QUESTION
    return level


def correctable(dependency: Dependency, groups: Groups, level: Level | None) -> Mask:
    """The entries for which their group's commonest value is likely the right one."""
    # Where the key may be a namesake, the rows that share it are no guide.
    trusted = level is Level.WARNING or (dependency.keyed and level is not Level.NOTE)
    if not trusted or dependency.kind == "amount":
        return groups.typos
    if dependency.kind == "sources":
        return groups.typos | groups.decided
    # Where ids are often shared by two things, even a lone row may be the second thing.
    lone = groups.votes[groups.winner] >= _OVERWHELMING * groups.votes
    slips = groups.slips() & (lone | (groups.slip_share() >= _SLIPS))
    return groups.typos | (groups.decided & slips & ~groups.catch_all)


def _dissent(dependency: Dependency, groups: Groups) -> Dissent:
    most = _RECURRING if dependency.kind == "association" else 1
    slips = groups.slip_share(most) >= _SLIPS
    # Two things may share a name or a measurement, but not an id.
    splits = dependency.keyed and (
        dependency.kind == "sources"
        or groups.conflicted.sum() <= max(1, _RARE_CONFLICT * groups.keys)
    )
    loose = dependency.kind == "association" and (
        groups.strength < _HOLDS_UNAIDED or groups.keys < _FEWEST_KEYS
    )
    if loose or not (slips or splits) or not groups.dissent.any():
        return "none"
    if groups.succession.in_time:
        return "changes"
    if groups.succession.in_file:
        return "blocks"
    return "slips" if slips else "splits"


def _is_id(column: Column) -> bool:
    if looks_like_an_id(column.name) or _ID_WORDS.intersection(words_of(column.name)[-1:]):
        return True
    cells = column.sampled.drop_nulls()
    # A code has a letter before a digit, which a range, a time or an amount with its unit has not.
    return (
        column.format.type == "string"
        and is_coded(cells)
        and cells.head(200).str.contains(r"^\p{L}").all()
    )


def _source_of(key: Column, view: View) -> Column | None:
    """A column of names in which each name reports each key once. A period has digits in it."""
    for column in view.columns:
        if (
            column.format.type != "string"
            or not 1 < len(column.levels) <= view.rows / _ROWS_A_SOURCE
        ):
            continue
        if re.search(r"\d", "".join(column.levels)) and not _SOURCE_NAME.search(column.name):
            continue
        reports = pl.DataFrame({"key": key.sampled, "source": column.sampled}).drop_nulls()
        if reports.n_unique() >= _REPORTED_ONCE * len(reports) > 0:
            return column
    return None


def lone_comparisons(dependencies: list[Dependency], view: View) -> list[Dependency]:
    """A price may well differ by shop. Sources take a second column, or a telling name."""
    compared = [dependency for dependency in dependencies if dependency.source is not None]
    return [
        dependency
        for dependency in compared
        if sum(other.determinant == dependency.determinant for other in compared) == 1
        and not _SOURCE_NAME.search(view.by_index[dependency.source or 0].name)
    ]
