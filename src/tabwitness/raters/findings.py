"""What was merged or left out on the way to the ratings, and what may still be wrong in them."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from tabwitness.findings import Finding
from tabwitness.io.types.placeholders import CERTAIN_WORDS, PROBABLE_WORDS
from tabwitness.levels import Level
from tabwitness.models.labels import label_keys, plain_number, shared_keys
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.raters.ratings import Ratings, alike_ids

_LIKE_A_CODE = re.compile(r"-9+|9{2,}|[?.-]+")
# Among more labels than this, 99 is just the one after 98.
_FEW_LABELS = 20


def notices_of(ratings: Ratings, cells: int, *, wide: bool) -> Iterator[Finding]:
    """`cells` is the number of places in the table where a label could stand."""
    account, votes = ratings.account, ratings.votes
    if account.no_id:
        yield Finding(
            "no-id",
            Level.WARNING,
            f"Left out: {counted(account.no_id, 'label')} with no "
            f"item{'' if wide else ' or no rater'}.",
        )
    if account.repeats:
        yield Finding(
            "repeats",
            Level.WARNING if account.changed else Level.NOTE,
            f"Left out: {counted(account.repeats, 'rating')} of an item that the same rater rated "
            f"again, {account.changed:,} of them with another label. The last in the table counts.",
        )
    for what, ids in (("Items", ratings.items), ("Raters", pl.Series(ratings.raters))):
        if alike := alike_ids(ids):
            yield Finding(
                "alike-ids",
                Level.WARNING,
                f"{what} that differ only in case or spacing are kept apart: {_groups(alike)}. "
                "If they are the same, spell them the same.",
            )
    for name in ratings.labels.names:
        worded = name.lower() in (*CERTAIN_WORDS, *PROBABLE_WORDS)
        if worded or (votes.labels <= _FEW_LABELS and _LIKE_A_CODE.fullmatch(name)):
            yield Finding(
                "possible-code",
                Level.QUESTION,
                f"{quoted(name)} counts as a label. If it means that there is no rating, record "
                "that with tabwitness declare and its --missing option.",
            )
    # That 4 and 4.0 are one label is no news.
    respelt = [same for same in ratings.labels.merged if len(set(map(plain_number, same))) > 1]
    for what, merged in (("label", respelt), ("rater", ratings.merged_raters)):
        if merged:
            yield Finding("spellings", Level.NOTE, f"Read as one {what}: {_groups(merged)}.")
    if apart := shared_keys(names := ratings.labels.names):
        cased = [name for name, key in zip(names, label_keys(names), strict=True) if key in apart]
        text = (
            f"{listing(map(quoted, cased), 6)} were read as different labels, though some differ "
            "only in letter case. If they are the same, name each label once with --order."
        )
        yield Finding("label-case", Level.QUESTION, text)
    if empty := cells - account.labels:
        missing = counted(empty, "cell" if wide else "row")
        yield Finding("no-label", Level.NOTE, f"Left out: {missing} with no label.")
    if alone := int((~votes.paired).sum()):
        unrated = int((votes.sizes == 0).sum())
        yield Finding(
            "unpaired",
            Level.NOTE,
            f"The coefficients leave out {counted(alone, 'item')} with fewer than two ratings."
            + (f" {unrated:,} of them have no rating, and so no consensus." if unrated else ""),
        )


def _groups(groups: Sequence[Sequence[str]]) -> str:
    shown = "; ".join(listing(map(quoted, group)) for group in groups[:3])
    return f"{shown}; and {len(groups) - 3:,} more" if len(groups) > 3 else shown
