"""The decision in words: its headline, its findings and its rule."""

from collections.abc import Iterable, Iterator

from tabwitness.experiments.decision.criteria import POWER, Criterion
from tabwitness.experiments.result import Effect, Experiment, effect_text
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import counted, estimate_text, listing, p_text, percent
from tabwitness.report.blocks import Facts, Section, Table

# Past this many times the present units, the figure is noise and no one would run the test.
HOPELESS = 100
_FAILURES = {
    "sample-ratio": "the arms' sizes show a sample ratio mismatch",
    "concurrent-arms": "the arms did not run at the same time",
    "missing-pattern": "outcomes are missing more often in one arm",
    "overlap": "the arms have too few comparable units",
    "contamination": "many units were in more than one arm",
    "covariate-balance": "the arms differed before the test began",
}


def headline(result: Experiment) -> str:
    ruling = result.ruling
    arm, own = result.title_of(ruling.arm), ruling.of(ruling.arm)
    if ruling.decision == "invalid":
        causes = listing(_FAILURES[check] for check in ruling.failed)
        return f"Invalid: {causes}, so do not trust the effects."
    if ruling.decision == "do-not-ship":
        harms = [criterion for criterion in ruling.criteria if criterion.is_harm]
        which = arm if len(ruling.by_arm) == 1 else "any arm"
        return f"Do not ship {which}: {_clauses(result, harms)}.{_progress(result)}"
    goals = [criterion for criterion in own if not criterion.aim.margin]
    wins = [goal for goal in goals if goal.state == "better"]
    guardrails = [criterion for criterion in own if criterion.aim.margin]
    if ruling.decision == "inconclusive":
        unsettled = [guardrail for guardrail in guardrails if guardrail.state == "open"]
        nearest = wins or sorted(goals, key=lambda goal: goal.growth)
        told = _clauses(result, [*nearest[:1], *unsettled] or guardrails)
        return f"Inconclusive: {told}. {_what_it_lacks(result)}"
    text = f"Ship {arm}: {_clauses(result, wins or guardrails)}."
    if wins and guardrails:
        text += f" {_sentence(_clauses(result, guardrails))}"
    shipping = (name for name, decision in ruling.by_arm.items() if decision == "ship")
    if others := [result.title_of(name) for name in shipping if name != ruling.arm]:
        text += f" The rule also passes {listing(others)}; arms are not tested against each other."
    if any(finding.check == "sample-ratio" for finding in result.found):
        text += " This holds only if the arms were meant to differ in size."
    return text + _progress(result)


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _progress(result: Experiment) -> str:
    peeking = result.peeking
    if not peeking or peeking.finished:
        return ""
    return (
        f" Stop: that is clear after {peeking.units:,} of {peeking.rule.planned:,} planned units."
    )


def _what_it_lacks(result: Experiment) -> str:
    ruling, peeking = result.ruling, result.peeking
    if ruling.lacks == "randomisation":
        return "Nothing was randomised, so it takes a randomised test to ship."
    if ruling.lacks == "direction":
        return "Whether that is good depends on the metric's direction, which was not stated."
    if peeking and not peeking.finished:
        text = f"Go on: {peeking.units:,} of {peeking.rule.planned:,} planned units are in."
        coming = [size for size in peeking.rule.schedule if size > peeking.units]
        return f"{text} The next look is at {coming[0]:,}." if coming else text
    ended = f"Stop: the planned {peeking.rule.planned:,} units are in. " if peeking else ""
    needed = ruling.units_needed
    if needed is None:
        return f"{ended}These data do not show how many more units would settle it."
    if needed > HOPELESS * sum(result.arms.values()):
        return f"{ended}A difference this small would take over {HOPELESS} times the units."
    rounded = int(float(f"{needed:.2g}"))
    return f"{ended}If the estimate is right, settling it takes about {rounded:,} more units."


def _clauses(result: Experiment, criteria: Iterable[Criterion], most: int = 2) -> str:
    clauses = [_clause(result, criterion) for criterion in criteria]
    rest = [f"and {len(clauses) - most:,} more below"] if len(clauses) > most else []
    return "; ".join([*clauses[:most], *rest])


def _effect_of(result: Experiment, criterion: Criterion) -> Effect:
    return next(e for e in result.effects if (e.arm, e.metric) == (criterion.arm, criterion.metric))


def _clause(result: Experiment, criterion: Criterion) -> str:
    effect, aim = _effect_of(result, criterion), criterion.aim
    arm, metric = result.title_of(effect.arm), effect.metric
    change = effect_text(effect, effect.estimate, effect.low, effect.high, "points")
    only_arm = len(result.arms) == 2
    arm_is_named = result.decision == "ship" or (result.decision == "do-not-ship" and only_arm)
    if aim.margin:
        if aim.margin.relative and effect.relative:
            change = estimate_text(effect.relative, share=True, fine=True)
        limit = f"{'fall' if aim.sign > 0 else 'rise'} of {aim.margin.text(effect.kind)}"
        place = {"within margin": "within", "past margin": "past", "open": "which may be past"}
        where = "" if arm_is_named or only_arm else f" in {arm}"
        return (
            f"the guardrail {metric} changes by {change}{where}, {place[criterion.state]} the "
            f"allowed {limit}"
        )
    p_value = "" if effect.p_value is None else f", {p_text(effect.p_value)}"
    if criterion.state == "open":
        return f"no clear effect of {arm} on {metric}, at {change}{p_value}"
    low, high = sorted(end if effect.estimate > 0 else -end for end in (effect.low, effect.high))
    size = effect_text(effect, abs(effect.estimate), low, high, "points")
    subject = "it" if arm_is_named else arm
    lead = "if the covariates explain who got it, " if result.observational else ""
    verb = "raises" if effect.estimate > 0 else "lowers"
    control = result.title_of(result.control)
    return f"{lead}{subject} {verb} {metric} by {size} against {control}{p_value}"


def decision_findings(result: Experiment) -> Iterator[Finding]:
    """What lets `--fail-on` follow good and bad."""
    ruling = result.ruling
    if ruling.decision == "invalid":
        return
    for harm in (criterion for criterion in ruling.criteria if criterion.is_harm):
        level = Level.NOTE if ruling.decision == "ship" else Level.WARNING
        told = harm.aim.source == "stated" or harm.aim.margin
        if ruling.decision == "do-not-ship" and told and not result.observational:
            level = Level.ERROR
        harm_done = "past its margin" if harm.aim.margin else "the wrong way"
        text = f"{result.title_of(harm.arm)} moves {harm.metric} {harm_done}."
        if harm.aim.source == "default":
            text += " If lower is better there, name it with --lower-is-better."
        advice = "Do not ship this arm."
        yield Finding("guardrail" if harm.aim.margin else "harm", level, text, advice=advice)
    for metric, aim in {c.metric: c.aim for c in ruling.criteria}.items():
        # Such a guardrail passes for rising, and would fail if less of it were wanted.
        risen = aim.margin and any(e.metric == metric and e.low > 0 for e in result.effects)
        if aim.source == "name" or (aim.source == "default" and risen):
            basis = "from its name" if aim.source == "name" else "by default"
            yield Finding(
                "metric-direction",
                Level.QUESTION,
                f"The direction of {metric} was not stated, and {aim.better} is taken as better, "
                f"{basis}. State it with --lower-is-better or --higher-is-better.",
            )


def decision_section(result: Experiment) -> Section:
    sources = {"stated": "", "name": " (from its name)", "default": " (default)"}
    rows = []
    for criterion in result.ruling.criteria:
        aim, kind = criterion.aim, _effect_of(result, criterion).kind
        role = f"guardrail, {aim.margin.text(kind)}" if aim.margin else "goal"
        state = "not judged" if result.decision == "invalid" else criterion.state
        rows.append(
            [criterion.metric, criterion.arm, role, aim.better + sources[aim.source], state]
        )
    table = Table(("Metric", "Arm", "Role", "Better is", "Result"), rows)
    blocks = table, Facts(list(_rule(result)))
    return Section("Decision rule", blocks, in_terminal=len(rows) > 1, terminal_blocks=1)


def _rule(result: Experiment) -> Iterator[tuple[str, str]]:
    criteria = result.ruling.criteria
    goals = sum(not criterion.aim.margin for criterion in criteria)
    test = "past the stopping bound" if result.peeking else "two-sided p ≤ 0.05"
    if goals > 1:
        test += f", allowing for {counted(goals, 'comparison')}"
    conditions = [f"a goal metric is better ({test}) and none is worse"] if goals else []
    if goals < len(criteria):
        widened = " for the looks and comparisons" if result.peeking else " for the number of arms"
        widened = f", widened{widened}," if result.peeking or len(result.arms) > 2 else ""
        conditions.append(
            f"each guardrail's 95% confidence interval{widened} rules out a loss as large as its "
            "margin (non-inferiority)"
        )
    ship = _sentence(", and ".join(conditions))
    yield "Ship", "Never without randomisation." if result.observational else ship
    yield (
        "Do not ship",
        "A goal metric is significantly worse, or a guardrail is significantly worse and its "
        "estimate is past its margin.",
    )
    yield (
        "Inconclusive",
        f"Neither holds. The units needed give {percent(POWER)} power if the estimate is the true "
        "effect, so they are a rough guide.",
    )
    yield "Invalid", "A check shows that the comparison is biased, as a sample ratio mismatch does."
