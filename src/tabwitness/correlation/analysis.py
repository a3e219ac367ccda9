"""The plain and partial correlations of two columns, and what the given columns change."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from tabwitness.correlation.coefficient import Link, measure_link
from tabwitness.correlation.partial import Variable, remove_bends, remove_linear
from tabwitness.correlation.report import describe_correlation
from tabwitness.correlation.result import Change, Correlation, Stratum
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.maps import map_plot
from tabwitness.models.slicing import MOST_VALUES, cut_column
from tabwitness.models.univariate import bins_of
from tabwitness.phrasing import listing, quoted, with_interval
from tabwitness.stats.arrays import Floats
from tabwitness.stats.cluster_robust import Dependence
from tabwitness.stats.multiple_testing import holm

METHODS = ("pearson", "rank", "nonlinear")
_FEWEST_FOR_BENDS, _FEWEST_IN_STRATUM, _MOST_STRATIFIED = 30, 8, 3
# A smaller correlation is no link worth a word, however many rows prove it.
_SLIGHT = 0.05
# A correlation has changed if it moves by this much, and by this share of itself.
_NOTABLE, _NOTABLE_SHARE = 0.1, 0.25
# An interval this many times as wide as that of the ranks rests on a few rows.
_LOOSER = 4


def link_columns(
    name: str,
    x: Variable,
    y: Variable,
    given: Sequence[Variable],
    cells: Sequence[pl.Series],
    dependence: Dependence,
    method: str,
) -> Correlation:
    """`cells` are the given columns as they were read."""
    plain, partial, plots = {}, {}, []
    for kind in METHODS[:2]:
        first, second, *rest = (
            variable.ranked() if kind == "rank" else variable for variable in (x, y, *given)
        )
        terms = np.hstack([own := first.terms(), second.terms()])
        left, spent = remove_linear(terms, rest)
        found = {kind: left}
        if kind == "pearson" and _can_bend(given, len(left)):
            found["nonlinear"] = remove_bends(left, given, dependence.clusters)
        plain[kind] = _link(terms, own.shape[1], 0, dependence, kind)
        for label, residuals in found.items() if given else ():
            partial[label] = _link(residuals, own.shape[1], spent, dependence, label)
            if label == method and not (x.is_nominal or y.is_nominal):
                axes = (f"{x.name}, residual", f"{y.name}, residual")
                scaled = residuals / np.maximum(residuals.std(axis=0), 1e-300)
                title = "Residuals after controlling for the given columns, in standard deviations"
                plots.append(map_plot(scaled[:, 0], scaled[:, 1], cells[0], title, axes))
    before = plain["rank" if method == "rank" else "pearson"]
    notices = []
    if method not in (*plain, *partial):
        method = "pearson"
        if len(x.values) < _FEWEST_FOR_BENDS:
            text = (
                f"The nonlinear method needs {_FEWEST_FOR_BENDS} rows, so Pearson's correlation "
                "is shown instead."
            )
            notices.append(Finding("fallback", Level.NOTE, text))
    after = partial[method] if given else before
    if before is None:
        raise InputError(
            f"There are too few rows to correlate {quoted(x.name)} with {quoted(y.name)}."
        )
    if after is None or (given and not partial["pearson"]):
        raise InputError(
            f"After controlling for {listing(quoted(held.name) for held in given)}, no variation "
            "is left to correlate: they determine one of the two columns, or have nearly as many "
            "terms as there are rows. Pass fewer columns as --given."
        )
    strata = tuple(_strata(x, y, given, cells, dependence, method))
    signed = not (x.is_nominal or y.is_nominal)
    scatter = map_plot(
        x.values, y.values, cells[0] if cells else None, "Unadjusted", (x.name, y.name)
    )
    notices += [*_shape_notices(x, y, plain, partial, method, dependence), *_mixed(strata, signed)]
    return Correlation(
        name, x.name, y.name, tuple(variable.name for variable in given), method, signed,
        {kind: link for kind, link in plain.items() if link},
        {kind: link for kind in METHODS if (link := partial.get(kind))},
        _change(before, after) if given else None, strata, str(dependence), (scatter, *plots),
        notices=tuple(notices), describe=describe_correlation,
    )  # fmt: skip


def _link(terms: Floats, width: int, spent: int, dependence: Dependence, kind: str) -> Link | None:
    """The first `width` terms are one column's, and the rest the other's."""
    return measure_link(terms[:, :width], terms[:, width:], spent, dependence, kind == "rank")


def _can_bend(given: Sequence[Variable], rows: int) -> bool:
    """One category alone is already allowed any effect."""
    return rows >= _FEWEST_FOR_BENDS and (
        len(given) > 1 or any(not variable.levels for variable in given)
    )


def _change(before: Link, after: Link) -> Change:
    was, is_now = (link.is_clear and abs(link.r) >= _SLIGHT for link in (before, after))
    old, new = abs(before.r), abs(after.r)
    if was and is_now and before.r * after.r < 0:
        return "reverses"
    if was and not is_now:
        # With few rows a link can lose its significance and keep its size.
        ruled_out = not after.low <= before.r <= after.high
        return "removes" if ruled_out else "unclear"
    if is_now and not was and not before.low <= after.r <= before.high:
        return "reveals"
    if was and abs(new - old) > max(_NOTABLE, _NOTABLE_SHARE * old):
        return "weakens" if new < old else "strengthens"
    return "keeps"


def _strata(
    x: Variable,
    y: Variable,
    given: Sequence[Variable],
    cells: Sequence[pl.Series],
    dependence: Dependence,
    method: str,
) -> Iterator[Stratum]:
    for at, column in enumerate(cells[:_MOST_STRATIFIED]):
        if given[at].levels > MOST_VALUES**2:
            continue  # a few of very many subjects would be an arbitrary sample
        codes, names = cut_column(column, MOST_VALUES)
        for code, value in enumerate(names):
            rows, link = codes == code, None
            if rows.sum() >= _FEWEST_IN_STRATUM:
                own = [variable.take(rows) for variable in (x, y, *given)]
                first, second, *rest = (
                    variable.ranked() if method == "rank" else variable for variable in own
                )
                terms = np.hstack([lead := first.terms(), second.terms()])
                left, spent = remove_linear(terms, rest)
                link = _link(left, lead.shape[1], spent, dependence.take(rows), method)
            yield Stratum(given[at].name, value, int(rows.sum()), link)


def _mixed(strata: Sequence[Stratum], signed: bool) -> Iterator[Finding]:
    links = [(stratum, stratum.link) for stratum in strata if stratum.link and signed]
    adjusted = holm([link.p_value for _, link in links])
    clear = [pair for pair, p in zip(links, adjusted, strict=True) if p < 0.05]
    if clear:
        (down, low), (up, high) = (pick(clear, key=lambda pair: pair[1].r) for pick in (min, max))
        if low.r < -_NOTABLE and high.r > _NOTABLE:
            text = (
                f"The correlation is positive where {up.column} is {up.value}, and negative where "
                f"{down.column} is {down.value}, so a single overall coefficient is misleading."
            )
            yield Finding("opposite-strata", Level.WARNING, text)


def _shape_notices(
    x: Variable,
    y: Variable,
    plain: dict[str, Link | None],
    partial: dict[str, Link | None],
    method: str,
    dependence: Dependence,
) -> Iterator[Finding]:
    straight, bent = partial.get(method), partial.get("nonlinear")
    if straight and bent and method == "pearson":
        apart = bent.high < straight.r or bent.low > straight.r
        if apart and abs(bent.r - straight.r) > _NOTABLE:
            text = (
                "The given columns have nonlinear effects, which a linear adjustment does not "
                "remove. With a nonlinear adjustment, the partial correlation is "
                f"{with_interval(bent.r, bent.low, bent.high)}. Use --method nonlinear."
            )
            yield Finding("bent-adjustment", Level.WARNING, text)
    ranked, line = plain["rank"], plain["pearson"]
    loose = ranked and line and line.high - line.low > _LOOSER * (ranked.high - ranked.low) > 0
    if loose and method == "pearson":
        text = (
            "A few outliers make Pearson's correlation uncertain. The rank correlation is robust "
            "to them."
        )
        yield Finding("far-values", Level.NOTE, text)
    if partial or x.levels or y.levels or not ranked:
        return
    for cause, effect in ((x, y), (y, x)):
        bins = Variable("", bins_of(cause.values, False, 10).astype(np.float64), 10)
        curve = measure_link(bins.terms(), effect.ranked().terms(), 0, dependence)
        if curve and curve.low**2 - ranked.r**2 > _NOTABLE:
            text = (
                f"{effect.name} has a non-monotonic relationship with {cause.name}, which a "
                f"correlation cannot show: ranges of {cause.name} explain {curve.r**2:.0%} of "
                "the variance of its ranks."
            )
            yield Finding("curved", Level.WARNING, text)
            return
