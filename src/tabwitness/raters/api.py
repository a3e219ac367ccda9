"""`agreement`: how good are these labels? The coefficients, and the raters' consensus."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.columns import listed
from tabwitness.dataset.loading import require_column
from tabwitness.dataset.partial_scan import Needs
from tabwitness.dataset.saving.destinations import require_destination
from tabwitness.dataset.saving.tables import save_table
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.findings import most_severe_first
from tabwitness.io.source import unique_names
from tabwitness.jobs import job
from tabwitness.models.labels import spelt
from tabwitness.phrasing import listing, quoted
from tabwitness.raters.disagreement import locate_disagreement, matrix_of
from tabwitness.raters.findings import notices_of
from tabwitness.raters.options import AgreementOptions
from tabwitness.raters.ratings import Ratings, number_ratings
from tabwitness.raters.reading import RatingCells, read_rating_cells
from tabwitness.raters.reliability import judge_raters
from tabwitness.raters.report import describe_agreement
from tabwitness.raters.result import Agreement
from tabwitness.stats import concordance
from tabwitness.stats.arrays import Floats
from tabwitness.stats.dawid_skene import fit_dawid_skene

SCALES = ("nominal", "ordinal", "interval")
# More decimals would only be the noise of the fit.
_DECIMALS = 6


@job(AgreementOptions)
def agreement(table: Any, options: AgreementOptions) -> Agreement:
    """Measure inter-rater agreement and each rater's reliability, and find consensus labels.

    For one row a rating, name `item`, `rater` and `label`. For one column a rater, list those
    columns as `rater` and give no `label`. No other column enters any figure. `scale` and `order`
    tell Krippendorff's alpha how far apart labels are. The result's `consensus` has one row an
    item, and is what `out` receives. Raises InputError on bad input.

    >>> import polars as pl
    >>> sheet = pl.DataFrame({"ann": list("yyyynnnn"), "bo": list("yyynnnnn")})
    >>> agreement(sheet, rater=["ann", "bo"]).kappa.value
    0.75
    """
    raters, ranked, scale = listed(options.rater), spelt(options.order), options.scale.lower()
    _require_sense(options.item, raters, options.label, scale)
    source, wide = TableSource.of(table, options.passport), options.label is None
    if options.out is not None:
        require_destination(options.out, [source])
    needs = Needs({options.item, *raters, options.label}.__contains__)
    dataset = load_dataset(source, options.reading, progress=options.progress, needs=needs)
    by_rater = [("--rater", name) for name in raters]
    for flag, name in (("--item", options.item), *by_rater, ("--label", options.label)):
        if name is not None:
            require_column(name, dataset.names, flag)
    cells = read_rating_cells(dataset, options.item, raters, options.label)
    ratings = number_ratings(cells.frame, ranked, wide=wide)
    notices = [*cells.notices, *notices_of(ratings, dataset.rows * len(raters), wide=wide)]
    result = _measure(dataset.name, ratings, cells, scale, ordered=bool(ranked))
    result = replace(result, notices=most_severe_first(notices))
    if options.out is None:
        return result
    record = options.record(rater=raters, order=ranked)
    saved = save_table(
        result.consensus, options.out, inputs=[source], command="agreement", options=record
    )
    return replace(result, out=saved)


def _require_sense(item: str | None, raters: list[str], label: str | None, scale: str) -> None:
    if scale not in SCALES:
        raise InputError(f"--scale must be one of {listing(SCALES)}.")
    if label is None and len(raters) < 2:
        raise InputError(
            "Pass the column of labels as --label or, if each rater has a column, repeat --rater."
        )
    if label is not None and (len(raters) != 1 or item is None):
        raise InputError(
            "With --label, give --item and one --rater. If each rater has a column, leave out "
            "--label."
        )
    names = [name for name in (item, *raters, label) if name is not None]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{quoted(twice)} is named twice. Give each column one role.")


def _measure(
    name: str, ratings: Ratings, cells: RatingCells, scale: str, *, ordered: bool
) -> Agreement:
    votes = ratings.votes
    places = None if scale == "nominal" else ratings.labels.places(scale, ordered)
    if scale == "ordinal":
        places = concordance.ordinal_places(votes)
    fleiss = concordance.fleiss_kappa(votes)
    cohen = concordance.cohen_kappa(votes) if votes.raters == 2 else None
    fit, shares = fit_dawid_skene(votes), votes.shares()
    best = fit.posterior.argmax(axis=1)
    return Agreement(
        name=name,
        ratings=len(votes.item),
        items=votes.items,
        paired_items=int(votes.paired.sum()),
        observed=concordance.observed_agreement(votes),
        chance=1 - (cohen or fleiss).expected,
        cohen=cohen.estimate if cohen else None,
        fleiss=fleiss.estimate,
        alpha=concordance.krippendorff_alpha(votes, places).estimate,
        scale=scale,
        matrix=matrix_of(ratings),
        raters=judge_raters(ratings, fit),
        disagreement=locate_disagreement(ratings, fit.posterior),
        overruled=int((shares[np.arange(votes.items), best] < shares.max(axis=1)).sum()),
        consensus=_consensus(ratings, cells, fit.posterior, shares),
        describe=describe_agreement,
    )


def _consensus(
    ratings: Ratings, cells: RatingCells, posterior: Floats, shares: Floats
) -> pl.DataFrame:
    names, order, sizes = ratings.labels.names, ratings.first_seen, ratings.votes.sizes
    unrated = np.flatnonzero(sizes == 0)
    figures = (pl.Series(figure.round(_DECIMALS)) for figure in (posterior.max(axis=1), *shares.T))
    labels = _typed(pl.Series(names), cells.label_type).gather(posterior.argmax(axis=1))
    columns = [
        _typed(ratings.items, cells.item_type),
        *(column.scatter(unrated, None) for column in (labels, *figures)),
        pl.Series(sizes),
    ]
    heads = [*cells.heads, "confidence", *(f"share_{n}" for n in names), "ratings"]
    return pl.DataFrame(
        {
            head: column.gather(order)
            for head, column in zip(unique_names(heads), columns, strict=True)
        }
    )


def _typed(texts: pl.Series, native: pl.DataType | None) -> pl.Series:
    """The source's own type, so that the table joins back. Else integers, if no id changes."""
    if native == pl.Boolean:
        return texts.str.to_lowercase() == "true"
    if native == pl.Date:
        return texts.str.to_date()
    if native is not None and not native.is_numeric():
        return texts
    numbers = texts.cast(native or pl.Int64, strict=False)
    same = native is not None or (numbers.cast(pl.String) == texts).all()
    return numbers if same and not numbers.has_nulls() else texts
