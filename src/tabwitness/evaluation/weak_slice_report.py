"""The search for weak slices, as findings and as a section of the report."""

from collections.abc import Iterator

from tabwitness.evaluation.weak_slices import SliceSearch, WeakSlice
from tabwitness.findings import Cost, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import (
    capitalised,
    counted,
    estimate_text,
    listing,
    number,
    percent,
    shortened,
)
from tabwitness.report.blocks import Block, Paragraph, Section, Table

_TITLES = {"brier": "Brier score", "error_rate": "error rate", "mae": "MAE"}
_ADVICE = (
    "Check the inputs and labels of these rows, and whether the training set had enough similar "
    "rows. If a column is only known after the outcome, its slice says nothing about the model: "
    "declare it with --known-at after."
)


def weak_slice_findings(search: SliceSearch | None) -> Iterator[Finding]:
    if search is None:
        return
    title = _TITLES[search.measure]
    for weak in search.found:
        headline = f"The model underperforms where {weak.where} ({_rows(search, weak)} rows)."
        price = (
            f"Its {title} there is {_figure(search, weak.loss)}, against an expected "
            f"{_figure(search, weak.expected)}. Fixing that would reduce the overall {title} by "
            f"{percent(weak.share_of_loss)}."
        )
        cost = Cost(title, search.loss, search.loss * (1 - weak.share_of_loss))
        yield Finding(
            "weak-slice", Level.WARNING, headline, weak.columns, _ADVICE, weak.rows, price, cost
        )


def weak_slice_section(search: SliceSearch | None) -> Section:
    """The terminal has the findings already."""
    return Section("Weak slices", list(_blocks(search)) if search else [])


def _rows(search: SliceSearch, weak: WeakSlice) -> str:
    return f"about {float(f'{weak.rows:.2g}'):,.0f}" if search.sampled else f"{weak.rows:,}"


def _figure(search: SliceSearch, loss: float) -> str:
    return percent(loss) if search.measure == "error_rate" else number(loss)


def _blocks(search: SliceSearch) -> Iterator[Block]:
    title = _TITLES[search.measure]
    if search.found:
        head = (
            "Where",
            "Rows",
            capitalised(title),
            "Expected",
            "Excess",
            "Of total loss",
        )
        rows = [
            [
                weak.where, _rows(search, weak), _figure(search, weak.loss),
                _figure(search, weak.expected),
                estimate_text(weak.excess, share=search.measure == "error_rate"),
                percent(weak.share_of_loss),
            ]
            for weak in search.found
        ]  # fmt: skip
        yield Table(head, rows, frozenset(range(1, len(head))), wraps=True)
        yield Paragraph(_ADVICE)
    elif search.columns:
        yield Paragraph("No weak slice was confirmed. A small or mild one could have been missed.")
    text = (
        f"The search covered {counted(len(search.columns), 'column')}, alone and in pairs, on "
        f"{counted(search.rows, 'row')}. Half of the rows were used to select slices, and the "
        f"other half to test and measure them. The expected {title} allows for rows that are "
        "harder for any model."
    )
    if len(search.found) > 1:
        text += " The slices may overlap, so their percentages do not add up."
    if search.outcome_columns:
        text += (
            " These columns were excluded because they repeat the true values, the scores or the "
            f"errors: {listing(map(shortened, search.outcome_columns))}."
        )
    if search.columns_over_limit:
        text += (
            f" The last {counted(search.columns_over_limit, 'column')} exceeded the search's "
            "limit; pass --by to score them."
        )
    yield Paragraph(text, quiet=True)
