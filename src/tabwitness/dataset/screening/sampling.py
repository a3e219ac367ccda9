"""How the models' sample is to be drawn."""

from typing import Literal

import numpy as np

from tabwitness.dataset.screening.view import View
from tabwitness.scan import sample
from tabwitness.scan.hashing import MISSING_HASH, row_hashes
from tabwitness.scan.plan import Grouping, Watch
from tabwitness.stats.arrays import Hashes, run_lengths

# Drawing whole groups keeps the sample's size and spread only if each is a small part of it.
_LARGEST_GROUP = 0.01
# Enough rows of a class to learn it and to score it.
_CLASS_ROWS = 500
_MOST_CLASSES = 50


def plan_unit(
    view: View, entity: Grouping | None, ids: tuple[int, ...]
) -> Literal["row", "entity", "content"]:
    """Whole entities if there are many, and otherwise each row with its duplicates."""
    if view.rows <= sample.SAMPLE_ROWS:
        return "row"
    sampled = {column.index: column.sampled for column in view.columns}
    columns = [sampled.get(index, view.columns[0].sampled) for index in range(max(sampled) + 1)]
    if entity and _are_small(entity.hashes(columns), view.rows):
        return "entity"
    content = row_hashes(column.hashes for column in view.columns if column.index not in ids)
    return "content" if _are_small(content, view.rows) else "row"


def _are_small(groups: Hashes, rows: int) -> bool:
    sizes = run_lengths(np.sort(groups[groups != MISSING_HASH]))
    typical = 1 + (sizes * (sizes - 1)).sum() / len(groups) * rows / len(groups)
    return bool(len(sizes) and typical <= _LARGEST_GROUP * sample.SAMPLE_ROWS)


def plan_boosts(view: View) -> tuple[tuple[int, Watch, float], ...]:
    target = view.named(view.passport.target)
    if target is None or view.rows <= sample.SAMPLE_ROWS:
        return ()
    counts: dict[Watch, float] = {}
    if target.is_numeric and target.is_label:
        counts = {
            Watch(v, v): n for v, n in zip(target.body.values, target.body.counts, strict=True)
        }
    elif target.format.type == "boolean":
        counts = {Watch(v == "true", v == "true"): n for v, n in target.levels.items()}
    elif len(target.levels) <= _MOST_CLASSES:
        counts = {
            Watch(texts=frozenset([v]), exact_spelling=True): n
            for v, n in sorted(target.levels.items())
        }
    share = sample.SAMPLE_ROWS / view.rows
    factors = {watch: _CLASS_ROWS / (count * share) for watch, count in counts.items()}
    return tuple((target.index, watch, factor) for watch, factor in factors.items() if factor > 1)
