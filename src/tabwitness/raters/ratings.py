"""From cells of text to numbered ratings, with an account of all that was merged or left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.models.labels import (
    Labels,
    case_variants,
    cased_keys,
    label_keys,
    settle_labels,
    shared_keys,
)
from tabwitness.phrasing import counted
from tabwitness.scan.hashing import fold
from tabwitness.stats.arrays import Ints
from tabwitness.stats.votes import Votes

# The soft labels and the raters' matrices are this many numbers at most, a few copies of which
# fit in 2 GB.
MOST_CELLS = 30_000_000
# The busiest raters are enough to show how letter case is used.
_RATERS_READ = 20


@dataclass(frozen=True)
class Account:
    """The labels in the table, and those that did not become a rating."""

    labels: int
    no_id: int  # labels with no item or no rater
    repeats: int  # earlier ratings of one item by one rater
    changed: int  # those among the repeats that differ from the last


@dataclass(frozen=True, eq=False)
class Ratings:
    votes: Votes
    items: pl.Series  # ids, sorted, so that the order of the rows changes no figure
    first_seen: Ints  # the items in the table's order
    raters: tuple[str, ...]
    labels: Labels
    account: Account
    merged_raters: tuple[tuple[str, ...], ...]


def number_ratings(cells: pl.DataFrame, order: Sequence[str] = (), *, wide: bool) -> Ratings:
    """`cells` has item, rater and label as text, null for missing values, in the table's order."""
    seen = cells["item"].drop_nulls().unique(maintain_order=True)
    labelled = cells.drop_nulls("label")
    whole = labelled.drop_nulls()
    if not whole.height:
        raise InputError("No row has an item, a rater and a label. Check the columns' names.")
    labels = settle_labels(whole["label"], order, shared_keys(order) if order else _cased(whole))
    merged = () if wide else _one_rater_twice(whole)
    named = whole.with_columns(
        pl.col("rater").replace({spelling: group[0] for group in merged for spelling in group[1:]}),
        pl.col("label").replace_strict(labels.numbers, return_dtype=pl.Int64),
    )
    last = pl.col("label").last().over("item", "rater")
    changed = named.filter(pl.col("label") != last).height
    kept = named.unique(["item", "rater"], keep="last").sort("item", "rater")
    items, raters = seen.sort(), kept["rater"].unique(maintain_order=True).sort()
    votes = Votes(
        _numbers(kept["item"], items), _numbers(kept["rater"], raters), kept["label"].to_numpy(),
        len(items), len(raters), len(labels.names),
    )  # fmt: skip
    _require_comparable(votes)
    account = Account(
        labelled.height, labelled.height - whole.height,
        whole.height - kept.height, changed,
    )  # fmt: skip
    return Ratings(votes, items, _numbers(seen, items), tuple(raters), labels, account, merged)


def _cased(cells: pl.DataFrame) -> set[str]:
    """The labels whose letter case is their meaning. One rater's habit of capitals is not."""
    pooled = case_variants([cells["label"]])
    if not any(variants.is_code for variants in pooled):
        return set()
    busiest = cells["rater"].value_counts().sort("count", "rater")["rater"].tail(_RATERS_READ)
    own = case_variants(cells.filter(pl.col("rater") == rater)["label"] for rater in busiest)
    # Most of the ratings must come from raters who each use both cases.
    mixing = sum(variants.rows for variants in own if variants.is_code and variants.is_common)
    rated = cells.filter(pl.col("rater").is_in(busiest.to_list()))["label"]
    if 2 * mixing < sum(variants.rows for variants in case_variants([rated]) if variants.is_code):
        return set()
    return cased_keys(pooled, label_keys(cells["label"].unique().to_list()))


def _numbers(ids: pl.Series, known: pl.Series) -> Ints:
    return ids.cast(pl.Enum(known)).to_physical().to_numpy().astype(np.int64)


def alike_ids(ids: pl.Series) -> list[list[str]]:
    """Groups of distinct ids that differ only in case or spacing, each in the order given."""
    frame = pl.DataFrame({"id": ids, "folded": fold(ids)}).filter(pl.col("folded").is_duplicated())
    return frame.group_by("folded", maintain_order=True).agg("id")["id"].to_list()


def _one_rater_twice(cells: pl.DataFrame) -> tuple[tuple[str, ...], ...]:
    """Ann and ann are one rater, unless both rated one item: in some ids, case has meaning."""
    counts = cells["rater"].value_counts().sort("count", "rater", descending=[True, False])
    groups = alike_ids(counts["rater"])
    usual = {spelling: group[0] for group in groups for spelling in group}
    rated = cells.filter(pl.col("rater").is_in(list(usual))).select("item", "rater").unique()
    rated = rated.with_columns(pl.col("rater").replace(usual))
    distinct = set(rated.filter(rated.is_duplicated())["rater"])
    return tuple(tuple(group) for group in groups if group[0] not in distinct)


def _require_comparable(votes: Votes) -> None:
    if votes.raters < 2:
        raise InputError("There is only one rater, and agreement needs two. Check --rater.")
    if votes.paired.sum() < 2:
        raise InputError(
            "Agreement needs at least two items that each have two raters, and the table has "
            f"{'one' if votes.paired.any() else 'none'}. Check that --item names what was rated."
        )
    if max(votes.items, len(votes.habits[0])) * votes.labels > MOST_CELLS:
        raise InputError(
            f"With {counted(votes.labels, 'label')}, {counted(votes.items, 'item')} and "
            f"{counted(votes.raters, 'rater')}, the consensus needs over {MOST_CELLS:,} numbers. "
            "Group the labels, or split the table."
        )
