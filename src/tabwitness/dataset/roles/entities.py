"""Finds what names the person, machine or site that several rows share."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.dataset.roles.ids import (
    free_columns,
    has_id_word,
    is_coded,
    looks_like_an_id,
    names_a_person,
    names_a_subject,
    words_of,
)
from tabwitness.dataset.roles.kinds import names_a_kind, names_a_place, ordered_by
from tabwitness.dataset.roles.traits import constant_together
from tabwitness.dataset.screening.view import Column, View
from tabwitness.scan.hashing import MISSING_HASH, hash_cells, row_hashes
from tabwitness.scan.plan import Clock, Grouping
from tabwitness.stats.arrays import (
    Floats,
    Ints,
    Mask,
    equal_pairs,
    first_places,
    labels_of,
    ranks_of,
    stable_order,
)
from tabwitness.stats.icc import intraclass_correlation

# A category has a few levels, or a few large ones. An entity has many, and none dominates.
_FEWEST_NAMED, _FEWEST_UNNAMED = 8, 20
_LARGEST_SHARE = 0.1
_TYPICAL_SIZE = 1.4
# A subject's id may have a stand-in such as "guest" in this share of the rows.
_LARGEST_STAND_IN = 0.5
# The share of rows that must repeat a subject. Fewer are slips in what is meant to be a key.
_FEWEST_REPEATS = 0.05
_TELLING_PAIRS = 10
# How alike an entity's rows must be, as the mean intraclass correlation of the other columns.
_LIKENESS = 0.15
# Trips to one zone are somewhat alike. Readings at one place are far more so.
_PLACE_LIKENESS = 0.5
# A grade all but fixes the number that it grades, and a scale has only so many steps.
_GRADED, _MOST_GRADES = 0.8, 50
_CLEAR = 4.5  # standard errors
_MOST_WITNESSES, _MOST_CANDIDATES = 24, 30
_RANGE = r"^[\[(]?[^\s\w]?\d[\d.]*\D?\s?(?:[-–,]|to)\s?[^\s\w]?\d[\d.]*\D?[\])]?$"
_MOST_BANDS = 25
_MARK = r"[-_./#\\]"
_PARTS = (
    rf"^(.+){_MARK}",
    rf"^(.+){_MARK}.*{_MARK}",
    rf"^(.+?){_MARK}",
    rf"^.+?{_MARK}(.+?)(?:{_MARK}|$)",
    rf"^.+?{_MARK}.+?{_MARK}(.+?)(?:{_MARK}|$)",
    r"^(.*[0-9])[A-Za-z]+[0-9]*$",
)


@dataclass(frozen=True)
class _Table:
    """The sample without its duplicates, which would make any column look like an entity."""

    columns: list[pl.Series]  # by position in the source
    witnesses: dict[int, Floats]
    scale: float
    target: int | None
    series: int | None  # the column that tells the time column's parallel series apart


def find_entity(
    view: View, clock: Clock | None, ids: tuple[int, ...], dismissed: Collection[int]
) -> Grouping | None:
    """The declared group, or else a subject's id or the grouping whose rows are most alike.

    One with a `dismissed` column comes last, and only so that the audit can list it as dismissed.
    """
    if view.groups:
        return Grouping((view.groups[0].index,))
    likeliest, subjects = _likeliest(view, clock, ids), _subjects(view, clock)
    found = [Grouping((column.index,)) for column in subjects]
    if likeliest:
        yields = subjects and _cuts_across(likeliest, subjects[0], view)
        found.insert(len(found) if yields else 0, likeliest)
    found += [Grouping((column.index,)) for column in view.declared_groups]
    return min(
        found, key=lambda grouping: any(at in dismissed for at in grouping.columns), default=None
    )


def _cuts_across(grouping: Grouping, subject: Column, view: View) -> bool:
    """As products do across customers. A hospital holds its patients whole."""
    if names_a_subject(view.by_index[grouping.columns[0]].name):
        return False
    last = view.columns[-1].index
    cells = [view.by_index.get(index, subject).sampled for index in range(last + 1)]
    own = hash_cells(subject.sampled)
    named = own != MISSING_HASH
    joint = own * np.uint64(3) + grouping.hashes(cells)
    cuts = len(np.unique(joint[named])) - len(np.unique(own[named]))
    return bool(cuts > _FEWEST_REPEATS * named.sum())


def _subjects(view: View, clock: Clock | None) -> list[Column]:
    """The repeating ids of subjects: people before their accounts and devices, the finest first."""
    counts = {
        column.index: count
        for column in free_columns(view, clock)
        if names_a_subject(column.name) and (count := _count_subjects(column, view))
    }
    columns = (view.by_index[index] for index in counts)
    return sorted(
        columns, key=lambda column: (not names_a_person(column.name), -counts[column.index])
    )


def _count_subjects(column: Column, view: View) -> int:
    """In the sample. 0 unless its values repeat, and look like ids and not like kinds or counts."""
    cells = column.sampled.drop_nulls()
    is_whole = _is_whole(column)
    if not len(cells) or not (is_whole or column.format.type == "string"):
        return 0
    labels = labels_of(cells.to_numpy() if is_whole else hash_cells(cells))
    sizes, is_id = np.bincount(labels), has_id_word(column.name)
    # A dozen words under "subject" are school subjects, and numbers under "new_user" a count.
    fewest = _FEWEST_NAMED if is_id or is_whole or is_coded(cells) else _FEWEST_UNNAMED
    may_count = is_whole and not is_id and len(words_of(column.name)) > 1
    if len(sizes) < fewest or sizes.max() > _LARGEST_STAND_IN * len(cells):
        return 0
    if may_count and not _is_flat(labels, column):
        return 0
    # A small sample of a huge table may show no repeat. The resolver then decides on all the rows.
    expected = _FEWEST_REPEATS * len(cells) * len(column.sampled) / view.rows
    unseen = len(column.sampled) < view.rows and expected < _TELLING_PAIRS
    return len(sizes) if unseen or equal_pairs(labels) > expected else 0


def _is_whole(column: Column) -> bool:
    return column.is_numeric and len(column.body) > 0 and column.body.whole_share == 1


def _likeliest(view: View, clock: Clock | None, ids: tuple[int, ...]) -> Grouping | None:
    content = [column for column in view.columns if column.index not in ids]
    kept = first_places(row_hashes(column.hashes for column in content))
    if len(kept) < 2 * _FEWEST_NAMED:
        return None
    free = free_columns(view, clock)
    target = view.named(view.passport.target)
    asked = [c for c in free if c.index not in ids and not c.is_temporal]
    asked = asked[:: math.ceil(len(asked) / _MOST_WITNESSES) or 1] + ([target] if target else [])
    witnesses = {column.index: _as_witness(column)[kept] for column in asked}
    columns = [pl.Series()] * (view.columns[-1].index + 1)
    whole = len(kept) == len(view.columns[0].sampled)
    for column in view.columns:
        columns[column.index] = column.sampled if whole else column.sampled.gather(kept)
    table = _Table(
        columns,
        witnesses,
        view.rows / len(view.columns[0].sampled),
        target.index if target else None,
        clock.series if clock else None,
    )
    merits = {
        grouping: _merit(grouping, view, table) for grouping in _candidates(free)[:_MOST_CANDIDATES]
    }
    best = max(merits, key=lambda grouping: merits[grouping], default=None)
    # A number that ties rows together may be only one of several traits that do.
    trait = view.by_index[best.columns[0]] if best else None
    unnamed = (
        not trait
        or not any(merits.values())
        or (trait.is_numeric and not looks_like_an_id(trait.name))
    )
    if unnamed and (
        together := constant_together(free, ids, kept, columns, witnesses, table.scale)
    ):
        named_well = (
            best
            and merits[best]
            and equal_pairs(best.hashes(columns)) <= equal_pairs(together.hashes(columns))
            and best.columns[0] in together.columns
        )
        if not named_well and _merit(together, view, table):
            return together
    return best if any(merits.values()) else None


def _as_witness(column: Column) -> Floats:
    if column.is_numeric or not column.levels:
        return ranks_of(np.asarray(column.sample))
    commonest = max(sorted(column.levels), key=lambda level: column.levels[level])
    return (column.sampled.cast(pl.String) == commonest).cast(pl.Float64).to_numpy()


def _candidates(columns: list[Column]) -> list[Grouping]:
    found = []
    for column in sorted(columns, key=lambda column: not looks_like_an_id(column.name)):
        if (len(column.body) if _is_whole(column) else len(column.levels)) < _FEWEST_NAMED:
            continue
        if names_a_kind(column.name):
            continue
        found.append(Grouping((column.index,)))
        if column.format.type == "string" and is_coded(column.sampled.drop_nulls()):
            head = column.sampled.drop_nulls().head(50)
            found += [
                Grouping((column.index,), part) for part in _PARTS if head.str.contains(part).all()
            ]
    return found


def _merit(grouping: Grouping, view: View, table: _Table) -> float:
    """0 unless the grouping has an entity's shape and its rows resemble one another."""
    hashes = grouping.hashes(table.columns)
    named = hashes != MISSING_HASH
    if named.mean() < 0.8:
        return 0
    column = view.by_index[grouping.columns[0]]
    is_number = column.is_numeric and len(grouping.columns) == 1
    labels = labels_of(
        table.columns[column.index].to_numpy()[named] if is_number else hashes[named]
    )
    sizes, pairs = np.bincount(labels), equal_pairs(labels)
    hinted = len(grouping.columns) == 1 and (
        looks_like_an_id(column.name)
        or (column.index == table.series and not grouping.pattern)
        or (not is_number and _is_numbered(column, len(sizes)))
    )
    if len(sizes) < (_FEWEST_NAMED if hinted else _FEWEST_UNNAMED) or pairs < _TELLING_PAIRS:
        return 0
    if sizes.max() > max(_LARGEST_SHARE, 3 / len(sizes)) * len(labels):
        return 0
    if 1 + 2 * pairs / len(labels) * table.scale < _TYPICAL_SIZE:
        return 0
    in_runs = np.count_nonzero(np.diff(labels)) < 1.2 * len(sizes)
    if is_number and not (hinted or in_runs or _is_flat(labels, column)):
        return 0
    if _is_banding(grouping, labels, named, table, view):
        return 0
    likeness = {}
    for index, values in table.witnesses.items():
        if index not in grouping.columns:
            correlation = intraclass_correlation(values[named], labels)
            if is_number and not hinted:
                correlation *= 1 - _smoothness(values[named], labels)
            clear = correlation * math.sqrt(pairs * np.mean(~np.isnan(values))) > _CLEAR
            likeness[index] = correlation * clear
    if not likeness:
        return 0
    alike = max(
        float(np.mean(list(likeness.values()))),
        likeness.get(table.target, 0) if table.target is not None else 0,
    )
    # Rows that lie together, or come once at each time, were collected as one thing's.
    if len(grouping.columns) == 1 and not (in_runs or column.index == table.series):
        if names_a_place(column.name) and alike < _PLACE_LIKENESS:
            return 0
        if not looks_like_an_id(column.name) and _is_scale(likeness, labels, named, table):
            return 0
    # A slight likeness still matters where a named entity has many rows.
    inflation = alike * 2 * pairs / len(labels) * table.scale
    if alike < _LIKENESS and not (
        hinted and (max(likeness.values()) > _LIKENESS or inflation >= 1)
    ):
        return 0
    covered = sizes[sizes > 1].sum() / len(labels)
    if len(grouping.columns) > 1 and covered < 0.8:  # only a sensor that sometimes stands still
        return 0
    return float(alike * math.sqrt(covered) * (1.5 if hinted or in_runs else 1))


def _is_scale(likeness: dict[int, float], labels: Ints, named: Mask, table: _Table) -> bool:
    """Whether the levels are steps along one number, as credit grades are along a rate.

    In that number's order, neighbouring grades are alike in all else too. Subjects are not. And
    grades differ in size, where a study takes about as many rows from each subject.
    """
    graded, sizes = max(likeness, key=lambda index: likeness[index]), np.bincount(labels)
    if likeness[graded] < _GRADED or len(sizes) > _MOST_GRADES or sizes.max() <= 2 * sizes.min():
        return False
    steps = ordered_by(table.witnesses[graded][named], labels)
    return all(
        alike * (1 - _smoothness(table.witnesses[index][named], steps)) < _LIKENESS
        for index, alike in likeness.items()
    )


def _is_numbered(column: Column, groups: int) -> bool:
    """Like S1, S2 and S3. A few codes with many stems, like A1, BB2 and C1, are grades."""
    names = column.sampled.drop_nulls()
    if not is_coded(names):
        return False
    stems = names.head(200).str.extract(r"^(\D*)").str.to_lowercase()
    return groups >= _FEWEST_UNNAMED or stems.n_unique() <= 2


def _is_banding(grouping: Grouping, labels: Ints, named: Mask, table: _Table, view: View) -> bool:
    """Whether the levels only cut a number into ranges, as deciles and age bands do."""
    column = view.by_index[grouping.columns[0]]
    if len(grouping.columns) > 1 or grouping.pattern or names_a_subject(column.name):
        return False
    few = 0 < len(column.levels) <= _MOST_BANDS and not looks_like_an_id(column.name)
    if few and np.mean([bool(re.match(_RANGE, level)) for level in column.levels]) >= 0.6:
        return True
    for index, values in table.witnesses.items():
        known = ~np.isnan(values[named])
        if index != column.index and view.by_index[index].is_numeric and known.mean() > 0.8:
            own, ranks = labels[known], values[named][known]
            # Rows in order of the number change level once a band. A counter does so by its nature.
            bands = int(labels.max())
            # A few rows change level no more often than all do, and rule out most numbers.
            if any(_changes(own[:rows], ranks[:rows]) > bands for rows in (4 * bands, len(own))):
                continue
            counter = looks_like_an_id(column.name) and (np.diff(ranks) >= 0).all()
            if bands < len(np.unique(ranks)) / 3 and not counter:
                return True
    return False


def _changes(labels: Ints, ranks: Floats) -> int:
    return int(np.count_nonzero(np.diff(labels[stable_order(labels, ranks)])))


def _is_flat(labels: Ints, column: Column) -> bool:
    """Ids fill their range evenly. A measurement thins out toward its ends."""
    fifths = np.bincount(labels * 5 // (labels.max() + 1))
    span = column.body.high - column.body.low
    lopsided = abs(column.body.median - column.body.low - span / 2) > 0.2 * span
    return bool(fifths.min() > 0.55 * fifths.max()) and not lopsided


def _smoothness(values: Floats, labels: Ints) -> float:
    """Rows of one age are alike, but so are rows a year apart. Neighbouring ids are not."""
    known = ~np.isnan(values)
    sizes = np.bincount(labels[known])
    means = np.bincount(labels[known], values[known])[sizes > 0] / sizes[sizes > 0]
    if len(means) < 3 or not means.var():
        return 1
    return float(np.clip(1 - np.mean(np.square(np.diff(means))) / (2 * means.var()), 0, 1))
