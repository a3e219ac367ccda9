"""A correlation in blocks, for the terminal and the page."""

from collections.abc import Iterator
from itertools import groupby

from tabwitness.correlation.coefficient import Link
from tabwitness.correlation.result import Correlation
from tabwitness.phrasing import counted, listing, p_text, with_interval
from tabwitness.report.blocks import (
    Block,
    Document,
    Facts,
    Interval,
    Intervals,
    Paragraph,
    Plots,
    Section,
    Table,
)
from tabwitness.results.sections import (
    notices_section,
)

_TITLES = {"pearson": "Pearson", "rank": "Rank (Spearman)", "nonlinear": "Nonlinear"}
_CHANGES = {
    "reverses": "reverses the association",
    "removes": "removes the association",
    "reveals": "reveals an association",
    "weakens": "weakens the association",
    "strengthens": "strengthens the association",
    "keeps": "changes little",
    "unclear": "gives an inconclusive result",
}
_MEANINGS = {
    "reverses": "This is Simpson's paradox: the overall association comes from differences in {}, "
    "and among rows that are alike in that, it has the opposite sign.",
    "removes": "The cause may be confounding by {}, or one column may act on the other through it.",
    "reveals": "Either {} was masking the association, or it is a collider: an effect of both "
    "columns, which creates an association when it is controlled for.",
}


def describe_correlation(result: Correlation) -> Document:
    given = listing(result.given)
    meaning = _MEANINGS.get(result.change or "", "").format(given)
    facts = [("Test", p_text(result.p_value)), ("95% confidence intervals", result.intervals)]
    if not result.signed:
        facts.insert(0, ("Measure", "a category has no direction, so this runs from 0 to 1"))
    lead: list[Block] = [Paragraph(meaning), _table(result), Facts(facts)]
    sections = [
        Section("Correlation", lead, in_terminal=True),
        notices_section(result.notices),
        Section("Plots", [Plots(result.plots)]),
        Section("Within strata", list(_strata(result)), in_terminal=True, terminal_blocks=1),
    ]
    summary = counted(result.link.rows, "row")
    return Document("correlate", result.name, summary, _verdict(result), result.level, sections)


def _figures(link: Link | None) -> str:
    return with_interval(link.r, link.low, link.high) if link else ""


def _described(link: Link, signed: bool) -> str:
    word = "not significant"
    if link.is_clear:
        word = ("positive" if link.r > 0 else "negative") if signed else "significant"
    return f"{word} {{}}, {_figures(link)}"


def _verdict(result: Correlation) -> str:
    pair = f"{result.x} and {result.y}"
    before = result.plain["rank" if result.method == "rank" else "pearson"]
    if not result.change:
        if not before.is_clear:
            return f"{pair} have no statistically significant correlation: {_figures(before)}."
        sign = "positively" if before.r > 0 else "negatively"
        kind = f"{sign} correlated" if result.signed else "associated"
        return f"{pair} are {kind}: {_figures(before)}."
    given = listing(result.given)
    first = _described(before, result.signed).format("overall")
    second = _described(result.link, result.signed).format(f"given {given}")
    return (
        f"Controlling for {given} {_CHANGES[result.change]}: the correlation of {pair} is "
        f"{first}, and {second}."
    )


def _table(result: Correlation) -> Table:
    head = ["", "Unadjusted"]
    if result.given:
        head.append(f"Given {listing(result.given, 2)}")
    rows = [
        [title, _figures(result.plain.get(kind)), _figures(result.partial.get(kind))][: len(head)]
        for kind, title in _TITLES.items()
        if kind in result.plain or kind in result.partial
    ]
    return Table(head, rows, frozenset([1, 2]))


def _strata(result: Correlation) -> Iterator[Block]:
    for column, group in groupby(result.strata, lambda stratum: stratum.column):
        drawn = [
            Interval(
                f"{stratum.value} ({counted(stratum.rows, 'row')})",
                stratum.link.r, stratum.link.low, stratum.link.high, _figures(stratum.link),
            )
            for stratum in group
            if stratum.link
        ]  # fmt: skip
        if drawn:
            caption = f"Within each {column}" + (", given the others" if result.given[1:] else "")
            yield Intervals(drawn, -1 if result.signed else 0, 1, 0, caption)
