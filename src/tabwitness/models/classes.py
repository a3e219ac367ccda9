"""Which classes there are, which score column is whose, and which class is positive."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np
import polars as pl

from tabwitness.errors import InputError
from tabwitness.models.labels import label_keys, settle_labels, shared_keys
from tabwitness.phrasing import counted, listing, quoted, suggestion
from tabwitness.stats.arrays import Floats, Ints

# A table with one of these classes implies the other.
_PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("negative", "positive"))
# A model that is merely weak does not gain this much balanced accuracy by swapping its columns.
_CLEAR_GAIN = 0.15
# Nearer to a half, the rarer class would change from one test set to the next.
_RARER = 0.45


def classes_in(cells: pl.Series, apart: Collection[str] = ()) -> tuple[str, ...]:
    """Sorted as NumPy and scikit-learn sort them. Spellings of one label count once."""
    # Only text has several spellings, of which the commonest is the name.
    cells = cells.unique() if cells.dtype.is_integer() or cells.dtype == pl.Boolean else cells
    labels = settle_labels(cells.drop_nulls().cast(pl.String), (), apart)
    return labels.names if labels.values else tuple(sorted(labels.names))


def places_among(cells: pl.Series, classes: Sequence[str]) -> tuple[Floats, list[str]]:
    """Each cell's place in `classes`, with NaN where missing; and the values that are no class."""
    values = cells.drop_nulls().unique().sort()
    spellings = values.cast(pl.String).to_list()
    apart = shared_keys(classes)
    wanted = {key: float(at) for at, key in enumerate(label_keys(classes, apart))}
    places = [wanted.get(key) for key in label_keys(spellings, apart)]
    strangers = [spelling for spelling, at in zip(spellings, places, strict=True) if at is None]
    found = cells.replace_strict(values, pl.Series(places, dtype=pl.Float64), default=None)
    return np.asarray(found.cast(pl.Float64).to_numpy()), strangers


def classes_of_columns(seen: Sequence[str], columns: Sequence[str]) -> tuple[str, ...]:
    """The class of each score column: by their names if those tell, and else in sorted order."""
    if named := _named_classes(seen, columns):
        return named
    if len(seen) == len(columns):
        return tuple(seen)
    if len(seen) > len(columns):
        raise InputError(
            f"The true labels have {counted(len(seen), 'class', 'classes')} "
            f"({listing(map(quoted, seen))}) and there are {len(columns)} score columns. Repeat "
            "--score once for each class, in sorted order."
        )
    numberings = [tuple(str(first + at) for at in range(len(columns))) for first in (0, 1)]
    fitting = [numbering for numbering in numberings if set(seen) <= set(numbering)]
    if len(fitting) == 1:
        return fitting[0]
    if len(columns) == 2 and (pair := implied_pair(seen)):
        return pair
    raise InputError(
        f"There are {len(columns)} score columns, but the true labels are only "
        f"{listing(map(quoted, seen))}. Repeat --class to name each column's class, in order."
    )


def _named_classes(seen: Sequence[str], columns: Sequence[str]) -> tuple[str, ...] | None:
    """For names such as p_cat and p_dog, P(cat), or p_very_low for "Very low"."""
    apart = shared_keys(seen)
    spelt = dict(zip(map(_words, label_keys(seen, apart)), seen, strict=True))
    lead, tail = _shared(columns), _shared([column[::-1] for column in columns])
    for start in range(lead, -1, -1) if len(spelt) == len(seen) else ():
        for end in range(tail, -1, -1):
            stems = [column[start : len(column) - end] for column in columns]
            keys = [_words(key) for key in label_keys(stems, apart)]
            if len(set(keys)) == len(keys) and spelt.keys() <= set(keys):
                return tuple(spelt.get(key, stem) for key, stem in zip(keys, stems, strict=True))
    return None


def _words(text: str) -> str:
    """Without the marks that a column's name cannot have. A number's sign stays."""
    return re.sub(r"(?<=\w)[\s_.-]+(?=\w)|_", " ", text).strip()


def likelier_order(labels: Ints, scores: Floats) -> list[int] | None:
    """Each column's class, if another matching is so much better that it must be meant."""
    count, said = scores.shape[1], scores.argmax(axis=1)
    if not len(labels) or np.mean(said == labels) >= 1 - _CLEAR_GAIN:
        return None
    from scipy.optimize import linear_sum_assignment

    table = np.bincount(said * count + labels, minlength=count**2).reshape(count, count)
    recalls = table / np.maximum(table.sum(axis=0), 1)
    columns, classes = linear_sum_assignment(recalls + 1e-9 * np.eye(count), maximize=True)
    gained = table[columns, classes].sum() - np.trace(table)
    balanced = (recalls[columns, classes].sum() - np.trace(recalls)) / count
    # The best of all matchings gains about this much on scores that know nothing.
    luck = 3 * np.sqrt(len(labels) * np.log(count))
    return classes.tolist() if balanced > _CLEAR_GAIN and gained > luck else None


def _shared(names: Sequence[str]) -> int:
    """How many characters they all start with."""
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))))


def implied_pair(seen: Sequence[str]) -> tuple[str, ...] | None:
    keys = set(label_keys(seen, shared_keys(seen)))
    return next((pair for pair in _PAIRS if keys <= set(pair)), None)


def rarer_class(classes: Sequence[str], places: Floats) -> str | None:
    """Of two words that imply no order, the event that a model is built to find."""
    known = places[~np.isnan(places)]
    numbered = all(np.isfinite(_order(key)[0]) for key in label_keys(classes))
    if numbered or implied_pair(classes) or not 0 < known.sum() < len(known):
        return None
    share = float(known.mean())
    return classes[share < 0.5] if min(share, 1 - share) < _RARER else None


def positive_last(classes: Sequence[str], positive: str | None) -> tuple[str, ...]:
    """The positive class is the one asked for, or else yes and its like, or the last in order."""
    apart = shared_keys(classes)
    keys = label_keys(classes, apart)
    if positive is not None:
        (wanted,) = label_keys([positive], apart)
        wanted = as_boolean(wanted, keys)
        if wanted not in keys:
            raise InputError(
                f"--positive {quoted(positive)} is not one of the true labels. "
                f"{suggestion(positive, classes)}"
            )
        last = keys.index(wanted)
    elif pair := implied_pair(classes):
        last = keys.index(pair[1])
    else:
        last = max(range(2), key=lambda at: _order(keys[at]))
    return classes[1 - last], classes[last]


def named_class(classes: Sequence[str], column: str) -> str | None:
    """The class in a score's name, as in p_spam. No and yes turn up in names by chance."""
    keys = label_keys(classes)
    if shared_keys(classes):
        return None
    if implied_pair(classes):
        found = re.fullmatch(
            rf"(?:p|pr|prob\w*|pred\w*|score)\W*_?({'|'.join(keys)})\W*", column.casefold()
        )
        named = [found[1]] if found and found[1].isalpha() else []
    else:
        named = [key for key in keys if _names(column, key)]
    return classes[keys.index(max(named, key=len))] if named else None


def as_boolean(key: str, keys: Sequence[str]) -> str:
    """Where the classes are true and false, 1 and yes mean true."""
    spelt = {"yes": "true", "1": "true", "no": "false", "0": "false"}
    return spelt.get(key, key) if set(keys) <= {"true", "false"} else key


def _order(key: str) -> tuple[float, str]:
    return float(key) if re.fullmatch(r"-?\d+(\.\d+)?", key) else np.inf, key


def _names(column: str, key: str) -> bool:
    """A digit or a single letter in a column's name is more often the model's than a class."""
    name, label = (" ".join(re.findall(r"[^\W_]+", text.casefold())) for text in (column, key))
    return len(label) > 1 and not label[0].isdigit() and f" {label} " in f" {name} "
