"""`attention`: which training rows made this prediction?"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from tabwitness.checks.loading import load_dataset
from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.columns import listed, numbers_of, read_columns
from tabwitness.dataset.source import TableSource
from tabwitness.dataset.training import read_like
from tabwitness.errors import InputError
from tabwitness.findings import Finding, most_severe_first
from tabwitness.importance.attention.report import describe_attention
from tabwitness.importance.attention.result import Attended
from tabwitness.importance.options import AttentionOptions
from tabwitness.jobs import job, load_table
from tabwitness.levels import Level
from tabwitness.models.encoder import Encoder
from tabwitness.models.feature_columns import choose_columns
from tabwitness.phrasing import counted, listing, quoted
from tabwitness.stats.arrays import Floats, without_huge
from tabwitness.stats.attention import Attention

# The keys are held whole, and this many numbers take 1.6 GB.
MOST_CELLS = 200_000_000


@job(AttentionOptions)
def attention(table: Any, new: Any = None, *, options: AttentionOptions) -> Attended:
    """Fit least squares, or ridge, and give each training row's weight in each prediction.

    The rows of `new` are predicted, or else the table's own. `ridge` is scikit-learn's `alpha`, on
    the columns as they are. Raises InputError on bad input.

    >>> import polars as pl
    >>> known = pl.DataFrame({"dose": [0.0, 1.0, 2.0], "effect": [1.0, 2.0, 6.0]})
    >>> result = attention(known, pl.DataFrame({"dose": [2.0]}), target="effect")
    >>> result.predictions.round(2).tolist(), result.weights(0).round(2).tolist()
    ([5.5], [-0.17, 0.33, 0.83])
    """
    if not 0 <= options.ridge < math.inf:
        raise InputError("ridge must be 0 or more.")
    dataset = load_table(table, options)
    target = dataset.passport.target
    if target is None or target not in dataset.by_name:
        raise InputError("Name the column to be predicted with target=.")
    chosen = choose_columns(dataset, listed(options.column), [*listed(options.ignore), target])
    cells = read_columns(dataset, [*chosen.names, target])
    outcomes = without_huge(numbers_of(cells.pop(target), target))
    known = ~np.isnan(outcomes)
    if known.sum() < 3:
        raise InputError(
            f"{quoted(target)} has {counted(int(known.sum()), 'value')}. At least 3 are needed."
        )
    training = {name: cell.filter(known) for name, cell in cells.items()}
    coding = Encoder.fit(training)
    if dataset.rows * coding.width > MOST_CELLS:
        raise InputError(
            f"The number of rows times the number of model terms is over {MOST_CELLS:,}. Use "
            "fewer rows or columns."
        )
    notices = [*chosen.notices, *reading_notices(dataset, [*chosen.names, target])]
    if new is not None:
        asked = read_like(TableSource.of(new, None), dataset, chosen.names)
        other = load_dataset(asked, options.reading, None, options.progress)
        cells = read_columns(other, chosen.names)
    inputs = _terms(coding, training, training)
    model = Attention.fit(inputs, options.ridge)
    if incomplete := [
        name for name, cell in cells.items() if cell.has_nulls() or training[name].has_nulls()
    ]:
        text = (
            f"Missing values in {listing(incomplete)} were filled with the mean, and given an "
            "indicator term."
        )
        notices.append(Finding("gaps", Level.NOTE, text))
    if unseen := [
        encoder.name
        for encoder in coding.columns
        if encoder.categorical and (encoder.codes(cells[encoder.name]) >= encoder.width).any()
    ]:
        text = (
            f"Categories of {listing(unseen)} that do not occur in the training rows were treated "
            "as an average category."
        )
        notices.append(Finding("unseen-levels", Level.WARNING, text))
    queries = model.queries(_terms(coding, cells, training))
    return Attended(
        dataset.name, target, chosen.names, options.ridge, np.flatnonzero(known) + 1,
        outcomes[known], model, queries, notices=most_severe_first(dict.fromkeys(notices)),
        describe=describe_attention,
    )  # fmt: skip


def _terms(
    coding: Encoder, cells: Mapping[str, pl.Series], training: Mapping[str, pl.Series]
) -> Floats:
    """Numbers as they are, a term for each category, and any indicator of missing values."""
    terms = []
    for encoder in coding.columns:
        codes, learnt = encoder.codes(cells[encoder.name]), encoder.codes(training[encoder.name])
        missing, had_missing = np.isnan(codes), np.isnan(learnt)
        if encoder.categorical:
            terms.append(encoder.space(np.where(codes < encoder.width, codes, np.nan)))
        else:
            mean = 0.0 if had_missing.all() else learnt[~had_missing].mean()
            terms.append(np.where(missing, mean, codes)[:, None])
        if had_missing.any():
            terms.append(1.0 * missing[:, None])
    return np.hstack(terms)
