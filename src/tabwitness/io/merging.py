"""Two summaries of different rows as one."""

from collections import Counter
from typing import Any, TypeVar

_Summary = TypeVar("_Summary")


def merged(first: _Summary, other: _Summary, /, **fields: Any) -> _Summary:
    """Of two dataclasses. Sets are joined, parts are merged and counts are added.

    `fields` gives the result for those that combine in another way.
    """
    for name, mine in vars(first).items():
        if name in fields:
            continue
        theirs = getattr(other, name)
        if isinstance(mine, int):
            fields[name] = mine + theirs
        elif isinstance(mine, frozenset):
            fields[name] = mine | theirs
        elif isinstance(mine, Counter) and not mine and not theirs:  # adding these is slow
            fields[name] = mine
        else:
            fields[name] = mine.merge(theirs) if hasattr(mine, "merge") else mine + theirs
    return type(first)(**fields)
