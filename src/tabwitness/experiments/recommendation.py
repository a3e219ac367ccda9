"""The decision in words: its headline, its findings and its rule."""

from collections.abc import Iterable, Iterator

from tabwitness.experiments.decision.criteria import POWER, Criterion
from tabwitness.experiments.result import Experiment, effect_text
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import capitalised, counted, estimate_text, listing, p_text, percent
from tabwitness.report.blocks import Facts, Section, Table

# Past this many times the present units, the figure is noise and no one would run the test.
HOPELESS = 100
_STATES = {"open": "inconclusive", "past margin": "beyond margin"}
_FAILURES = {
    "sample-ratio": "the arm sizes show a sample ratio mismatch (SRM)",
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
        text = f"Invalid: {causes}, so do not trust the effects."
        if "sample-ratio" in ruling.failed and not result.has_allocation:
            text += " This assumes an equal split: if another was planned, pass --allocation."
        return text
    if ruling.decision == "do-not-ship":
        harms = [criterion for criterion in ruling.criteria if criterion.is_harm]
        which = arm if len(ruling.by_arm) == 1 else "any arm"
        text = f"Do not ship {which}: {_clauses(result, harms)}."
        return text + _assumption(harms) + _progress(result)
    goals = [criterion for criterion in own if not criterion.aim.margin]
    wins = [goal for goal in goals if goal.state == "better"]
    guardrails = [criterion for criterion in own if criterion.aim.margin]
    if ruling.decision == "inconclusive":
        unsettled = [guardrail for guardrail in guardrails if guardrail.state == "open"]
        nearest = wins or sorted(goals, key=lambda goal: goal.growth)
        told = _clauses(result, [*nearest[:1], *unsettled] or guardrails)
        return f"Inconclusive: {told}. {_what_it_lacks(result)}{_harms(result)}"
    text = f"Ship {arm}: {_clauses(result, wins or guardrails)}."
    if wins and guardrails:
        text += f" {_sentence(_clauses(result, guardrails))}"
    shipping = (name for name, decision in ruling.by_arm.items() if decision == "ship")
    if others := [result.title_of(name) for name in shipping if name != ruling.arm]:
        text += (
            f" The same decision holds for {listing(others)}; arms are compared only with the "
            "control, not with each other."
        )
    if any(finding.check == "sample-ratio" for finding in result.found):
        text += " This holds only if the arms were meant to differ in size."
    return text + _progress(result)


def _harms(result: Experiment) -> str:
    """The best arm decides, but an undecided one must not hide those that did harm."""
    harms = [criterion for criterion in result.ruling.criteria if criterion.is_harm]
    if not harms:
        return ""
    arms = dict.fromkeys(result.title_of(harm.arm) for harm in harms)
    metrics = listing(dict.fromkeys(harm.metric for harm in harms))
    return f" Do not ship {listing(arms)}, because of harm to {metrics}.{_assumption(harms)}"


def _assumption(harms: Iterable[Criterion]) -> str:
    metrics = dict.fromkeys(harm.metric for harm in harms if harm.is_assumed_harm)
    return f" This assumes that higher is better for {listing(metrics)}." if metrics else ""


def _sentence(clause: str) -> str:
    return f"{capitalised(clause)}."


def _progress(result: Experiment) -> str:
    peeking = result.peeking
    if not peeking or peeking.finished:
        return ""
    return (
        f" The test can stop early, after {peeking.units:,} of {peeking.rule.planned:,} planned "
        "units."
    )


def _what_it_lacks(result: Experiment) -> str:
    ruling, peeking = result.ruling, result.peeking
    if ruling.lacks == "randomisation":
        return "The arms were not randomised, and a decision to ship needs a randomised test."
    if ruling.lacks == "direction":
        if risen := [own.metric for own in ruling.of(ruling.arm) if own.needs_direction]:
            return (
                f"But {listing(risen)} rose by more than the guardrail's margin. State whether "
                "that is good, with --higher-is-better or --lower-is-better."
            )
        return "Whether that is good depends on the metric's direction, which was not stated."
    if peeking and not peeking.finished:
        text = (
            f"Continue the test: it has {peeking.units:,} of {peeking.rule.planned:,} planned "
            "units."
        )
        coming = [size for size in peeking.rule.schedule if size > peeking.units]
        return f"{text} The next look is at {coming[0]:,}." if coming else text
    ended = (
        f"Stop the test: it has reached the planned {peeking.rule.planned:,} units. "
        if peeking
        else ""
    )
    needed = ruling.units_needed
    if needed is None:
        return f"{ended}These data do not show how many more units a decision would need."
    if needed > HOPELESS * sum(result.arms.values()):
        return f"{ended}A difference this small would need over {HOPELESS} times as many units."
    rounded = int(float(f"{needed:.2g}"))
    return (
        f"{ended}If the estimate is the true effect, a decision needs about {rounded:,} more units."
    )


def _clauses(result: Experiment, criteria: Iterable[Criterion], most: int = 2) -> str:
    clauses = [_clause(result, criterion) for criterion in criteria]
    rest = [f"and {len(clauses) - most:,} more below"] if len(clauses) > most else []
    return "; ".join([*clauses[:most], *rest])


def _clause(result: Experiment, criterion: Criterion) -> str:
    effect, aim = result.effect_on(criterion.arm, criterion.metric), criterion.aim
    arm, metric = result.title_of(effect.arm), effect.metric
    change = effect_text(effect, effect.estimate, effect.low, effect.high, "points", labelled=True)
    only_arm = len(result.arms) == 2
    arm_is_named = result.decision == "ship" or (result.decision == "do-not-ship" and only_arm)
    if aim.margin:
        if aim.margin.relative and effect.relative:
            change = estimate_text(effect.relative, share=True, fine=True)
        limit = f"{'fall' if aim.sign > 0 else 'rise'} of {aim.margin.text(effect.kind)}"
        place = {"within margin": "within", "past margin": "beyond", "open": "which may exceed"}
        where = "" if arm_is_named or only_arm else f" in {arm}"
        return (
            f"the guardrail {metric} changes by {change}{where}, {place[criterion.state]} the "
            f"allowed {limit}"
        )
    p_value = "" if effect.p_value is None else f", {p_text(effect.p_value)}"
    if criterion.state == "open":
        status = "is not statistically significant"
        if result.peeking and not result.peeking.finished:
            status = "has not crossed the stopping boundary"
        return f"the effect of {arm} on {metric} {status}, at {change}{p_value}"
    low, high = sorted(end if effect.estimate > 0 else -end for end in (effect.low, effect.high))
    size = effect_text(effect, abs(effect.estimate), low, high, "points", labelled=True)
    subject = "it" if arm_is_named else arm
    lead = "if the covariates include every confounder, " if result.observational else ""
    verb = "raises" if effect.estimate > 0 else "lowers"
    control = result.title_of(result.control)
    return f"{lead}{subject} {verb} {metric} by {size} compared with {control}{p_value}"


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
        extent = ", by more than its margin" if harm.aim.margin else ""
        text = f"{result.title_of(harm.arm)} makes {harm.metric} significantly worse{extent}."
        if harm.aim.source == "default":
            text += " If lower values of this metric are better, pass it with --lower-is-better."
        advice = "Do not ship this arm."
        yield Finding("guardrail" if harm.aim.margin else "harm", level, text, advice=advice)
    for metric, aim in {c.metric: c.aim for c in ruling.criteria}.items():
        # Such a guardrail passes for rising, and would fail if less of it were wanted.
        risen = aim.margin and any(e.metric == metric and e.low > 0 for e in result.effects)
        if aim.source == "name" or (aim.source == "default" and risen):
            basis = "based on its name" if aim.source == "name" else "by default"
            yield Finding(
                "metric-direction",
                Level.QUESTION,
                f"The direction of {metric} was not stated, so {aim.better} is assumed to be "
                f"better, {basis}. State it with --lower-is-better or --higher-is-better.",
            )


def decision_section(result: Experiment) -> Section:
    sources = {"stated": "", "name": " (from its name)", "default": " (default)"}
    rows = []
    for criterion in result.ruling.criteria:
        aim, kind = criterion.aim, result.effect_on(criterion.arm, criterion.metric).kind
        role = f"guardrail, {aim.margin.text(kind)}" if aim.margin else "goal"
        state = _STATES.get(criterion.state, criterion.state)
        if result.decision == "invalid":
            state = "not judged"
        elif criterion.needs_direction:
            state = "depends on direction"
        rows.append(
            [criterion.metric, criterion.arm, role, aim.better + sources[aim.source], state]
        )
    table = Table(("Metric", "Arm", "Role", "Better is", "Result"), rows)
    blocks = table, Facts(list(_rule(result)))
    return Section("Decision rule", blocks, in_terminal=len(rows) > 1, terminal_blocks=1)


def _rule(result: Experiment) -> Iterator[tuple[str, str]]:
    criteria = result.ruling.criteria
    goals = sum(not criterion.aim.margin for criterion in criteria)
    test = "beyond the stopping boundary" if result.peeking else "two-sided p ≤ 0.05"
    if goals > 1:
        test += f", adjusted for {counted(goals, 'comparison')}"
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
        "estimate is beyond its margin.",
    )
    yield (
        "Inconclusive",
        f"Neither of the above. The additional units are those that give {percent(POWER)} power "
        "if the estimate is the true effect, so they are a rough guide.",
    )
    yield (
        "Invalid",
        "A check shows that the comparison is biased, for example by a sample ratio mismatch.",
    )
