"""An A/A simulation in words and plots."""

from collections.abc import Iterator

from tabwitness.phrasing import counted, estimate_text, number, percent
from tabwitness.planning.aa_test.result import AATest
from tabwitness.planning.sample_size.report import baseline_in_words
from tabwitness.report.blocks import (
    Axis,
    Block,
    Document,
    Facts,
    Interval,
    Intervals,
    Paragraph,
    Plot,
    Plots,
    Section,
    Series,
)
from tabwitness.results.sections import (
    notices_section,
)
from tabwitness.stats.resampling import Estimate, wilson

# A unit with this share of the variance decides many splits by itself.
_DOMINANT = 0.1


def _rate(found: Estimate) -> str:
    return estimate_text(found, share=True)


def describe_aa(result: AATest) -> Document:
    control, other = result.arm_sizes
    summary = f"{counted(result.runs, 'random split')} into {control:,} and {other:,} units"
    rates = list(_rates(result))
    end = 1.1 * max(result.alpha, *(interval.high for interval in rates))
    blocks: list[Block] = [
        *map(Paragraph, _advice(result)),
        Intervals(
            rates, 0, min(end, 1), result.alpha, "False positive rate (95% confidence interval)"
        ),
        Facts(list(_facts(result))),
        Plots(list(_plots(result))),
    ]
    sections = [Section("The A/A test", blocks, True), notices_section(result.notices)]
    return Document("plan", result.name, summary, _verdict(result), result.level, sections)


def _verdict(result: AATest) -> str:
    where = f"on {result.baseline.name} at this size"
    found = (
        f"{_rate(result.false_positives)}, compared with a nominal {number(100 * result.alpha)}%"
    )
    if result.verdict == "lopsided":
        rises, falls = result.false_rises, result.false_falls
        way, worse = ("increase", rises) if rises.value > falls.value else ("decrease", falls)
        return (
            f"Do not trust the test {where}: it finds a false {way} in {_rate(worse)} of splits, "
            f"compared with a nominal {number(50 * result.alpha)}%."
        )
    opening = {
        "sound": f"The test can be trusted {where}",
        "cautious": f"The test is valid {where}, but conservative",
        "unclear": f"It is unclear whether the test is valid {where}",
        "inflated": f"Do not trust the test {where}",
    }
    return f"{opening[result.verdict]}: its false positive rate is {found}."


def _advice(result: AATest) -> Iterator[str]:
    past = result.baseline.past
    if result.verdict == "unclear":
        yield "Increase --runs for a more precise estimate."
    elif not result.trusted:
        even = "" if result.equal_arms is None else "equal arms, "
        capped = "" if result.baseline.binomial else " or a cap on the metric, chosen beforehand"
        yield (
            "This happens when an arm is too small to include enough of the rare or extreme "
            f"values. Try {even}more units{capped}."
        )
    if past and past.largest_share >= _DOMINANT and result.verdict != "sound":
        yield f"One unit accounts for {percent(past.largest_share)} of the metric's variance."


def _rates(result: AATest) -> Iterator[Interval]:
    looks = len(result.peeking)
    named = {
        "Welch's t-test, run once at the end": result.false_positives,
        "with equal arms": result.equal_arms,
        "if repeated rows were treated as independent": result.ignoring_units,
        f"with peeking: {looks} looks, stopping at the first significant one": (
            result.peeking[-1] if looks > 1 else None
        ),
    }
    for at, (label, estimate) in enumerate(named.items()):
        if estimate:
            yield Interval.of(label, estimate, _rate(estimate), strong=at == 0)


def _facts(result: AATest) -> Iterator[tuple[str, str]]:
    baseline = result.baseline
    yield "Baseline", baseline_in_words(baseline)
    yield "False increases", _rate(result.false_rises)
    yield "False decreases", _rate(result.false_falls)
    if baseline.past and baseline.past.design_effect:
        yield "Design effect", number(baseline.past.design_effect)
    if injected := result.injected:
        yield (
            "Power",
            f"{_rate(injected.power)} for a simulated effect of "
            f"{baseline.amount(injected.effect)}; the formula gives "
            f"{percent(injected.planned_power)}",
        )


def _plots(result: AATest) -> Iterator[Plot]:
    bins = len(result.p_values)
    shares = [wilson(count, result.runs) for count in result.p_values]
    series = [
        Series.of("", [(at + 0.5) / bins for at in range(bins)], shares, "points"),
        Series("if the test were exact", [0, 1], [1 / bins] * 2, "guide"),
    ]
    up = Axis("splits", 0, percent=True)
    yield Plot(
        series, Axis("p-value", 0, 1), up, "Distribution of p-values, which should be uniform"
    )
    if (looks := len(result.peeking)) > 1:
        series = [
            Series.of("", range(1, looks + 1), result.peeking, "points"),
            Series("nominal rate", [1, looks], [result.alpha] * 2, "guide"),
        ]
        up = Axis("false positives so far", 0, percent=True)
        yield Plot(series, Axis("look"), up, "Stopping at the first significant look")
