"""What a person should know before acting on a verdict."""

from collections.abc import Iterable, Iterator

from tabwitness.experiments.sequential.result import Comparison, Peeking
from tabwitness.experiments.sequential.statistic import MIN_EVENTS, MIN_UNITS
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing, quoted

# One unit with this much of the variance hides all but huge effects from a test of means.
_DOMINANT = 0.5
# Experiments seldom end on the very unit. More than this suggests that the plan was dropped.
_OVERRUN = 1.1


def notices_of(result: Peeking, *, in_order: bool) -> Iterator[Finding]:
    yield from _on_the_units(result, in_order)
    every = result.comparisons
    if result.decided and not result.finished:
        text = (
            "An estimate at an early stop is inflated, because a test tends to stop when random "
            "variation has added to the effect. For planning, use the end of the confidence "
            "interval that is nearer to zero."
        )
        if len(result.decided) < len(every):
            text += " The other comparisons are inconclusive, and will remain so if you stop."
        yield Finding("early-stop", Level.NOTE, text)
    if back := [
        comparison
        for comparison in every
        if comparison.crossed_at and not comparison.path[-1].is_beyond
    ]:
        text = (
            f"The z statistic of {_named(back)} crossed the stopping boundary earlier, and is "
            "inside it now. Only the current value decides: the effect may have faded, or the "
            "crossing was random variation."
        )
        yield Finding("crossed-earlier", Level.NOTE, text)
    if result.judged and (thin := [comparison for comparison in every if comparison.z is None]):
        need = (
            "The test needs 2 units with the outcome in each arm, and values that vary."
            if result.finished
            else (
                f"An early decision needs {MIN_UNITS} units with the outcome in each arm, and "
                f"{MIN_EVENTS} that differ from the rest."
            )
        )
        text = f"There is too little data to test {_named(thin)}. {need}"
        yield Finding("too-little", Level.WARNING if result.finished else Level.NOTE, text)
    means = [
        comparison for comparison in every if comparison.test == "t" and comparison.z is not None
    ]
    if heavy := [comparison for comparison in means if comparison.largest_share > _DOMINANT]:
        text = (
            f"One unit accounts for most of the variance of {_named(heavy)}, so the t-test will "
            "be slow to decide. Choose --test rank before the next experiment. Switching now "
            "would raise the false positive rate."
        )
        yield Finding("heavy-tail", Level.NOTE, text)
    if any(comparison.test == "rank" for comparison in every):
        text = (
            "The rank test asks whether one arm's units tend to have higher values. It can "
            "disagree with the difference in means and its confidence interval."
        )
        yield Finding("rank-test", Level.NOTE, text)


def _on_the_units(result: Peeking, in_order: bool) -> Iterator[Finding]:
    later, planned = result.units - result.judged, result.rule.planned
    if not in_order:
        text = (
            "The units seem to be sorted by arm or by outcome, or the allocation changed during "
            "the test. All units are therefore tested at once, with no earlier looks."
        )
        if result.units > planned:
            text += (
                " That is more than were planned, and each further run raises the false positive "
                "rate. Sort the rows by assignment time."
            )
        level = Level.WARNING if result.units > planned else Level.NOTE
        yield Finding("arrival-order", level, text)
    elif later and result.finished:
        text = (
            f"The final test uses the first {planned:,} units, as planned, and leaves out "
            f"{counted(later, 'later unit')}. Testing again as more arrive would raise the false "
            "positive rate."
        )
        level = Level.WARNING if result.units > _OVERRUN * planned else Level.NOTE
        yield Finding("past-the-plan", level, text)
    elif later and result.judged:
        text = (
            f"The decision comes from the last planned look, at {result.judged:,} units. It "
            f"leaves out {counted(later, 'later unit')}."
        )
        yield Finding("between-looks", Level.NOTE, text)


def _named(comparisons: Iterable[Comparison]) -> str:
    return listing(f"{quoted(test.metric)} in {quoted(test.arm)}" for test in comparisons)
