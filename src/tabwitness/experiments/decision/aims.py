"""What is wanted of each metric: its direction and, for a guardrail, its margin."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tabwitness.dataset.columns import listed
from tabwitness.dataset.roles.ids import words_of
from tabwitness.errors import InputError
from tabwitness.experiments.options import ExperimentOptions
from tabwitness.phrasing import literal, quoted, suggestion

# Words for what most teams want less of. A match is only a guess, and never a reason to ship.
_UNWANTED = re.compile(
    r"\b(latenc(y|ies)|lag|delay\w*|wait\w*|slow\w*|time ?outs?|downtime|ttfb|ms|millis\w*"
    r"|(load|response|render|handle|handling|delivery|resolution) ?times?|time to"
    r"|err|errors?|fail\w*|crash\w*|bugs?|defects?|incidents?|outages?|exceptions?"
    r"|churn\w*|attrit\w*|cancel\w*|unsub\w*|uninstall\w*|opt(ed)? ?outs?|drop ?(out|off)s?"
    r"|abandon\w*|bounce\w*|complain\w*|refund\w*|chargebacks?|fraud\w*|spam|default(s|ed)?"
    r"|costs?|cpa|cpc|cac|expenses?|loss(es)?|deaths?|died|mortality|readmi\w*|adverse)\b"
)
# These turn such a word round, as in crash_free_sessions or cost_savings.
_NEGATING = {"free", "no", "non", "not", "without", "saved", "savings", "avoided", "prevented"}
_MARGIN = re.compile(r"(?P<size>(\d+\.?\d*|\.\d+)(e-?\d{1,2})?)\s*(?P<unit>%|pp)?")


@dataclass(frozen=True)
class Margin:
    """By how much a guardrail may worsen."""

    size: float
    unit: str  # "%" of the control's level, "pp", or none for the metric's own

    @property
    def relative(self) -> bool:
        return self.unit == "%"

    def text(self, kind: str) -> str:
        if self.relative or kind == "proportion":
            return literal(round(100 * self.size, 10)) + ("%" if self.relative else " pp")
        return literal(self.size)


@dataclass(frozen=True)
class Aim:
    better: Literal["higher", "lower"]
    source: Literal["stated", "name", "default"]  # of the direction
    margin: Margin | None  # None for a goal metric

    @property
    def sign(self) -> int:
        """An effect times this is positive when it is good."""
        return 1 if self.better == "higher" else -1


def margins_of(options: ExperimentOptions) -> dict[str, Margin]:
    """Each guardrail's, by metric."""
    margins: dict[str, Margin] = {}
    for given in listed(options.guardrail):
        name, _, text = (part.strip() for part in str(given).rpartition("="))
        match = _MARGIN.fullmatch(text.lower())
        if not name or not match:
            raise InputError(
                f"--guardrail cannot read {quoted(str(given))}. Pass a metric and how much worse "
                "it may get, without a sign: latency=5 in its own units, latency=2% of the "
                "control's value, or churn=0.5pp in percentage points."
            )
        if name in margins:
            raise InputError(f"--guardrail names {quoted(name)} twice. Give it one margin.")
        size = float(match["size"]) / (100 if match["unit"] else 1)
        margins[name] = Margin(size, match["unit"] or "")
    return margins


def aims_of(
    options: ExperimentOptions, columns: Mapping[str, Sequence[str]], kinds: Mapping[str, str]
) -> dict[str, Aim]:
    """For each metric, given its `columns` (the numerator first) and its kind."""
    lower, higher = listed(options.lower_is_better), listed(options.higher_is_better)
    # A column's direction holds for its quantiles too.
    known = [*columns, *(own[0] for own in columns.values() if len(own) == 1)]
    for flag, names in (("--lower-is-better", lower), ("--higher-is-better", higher)):
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                f"{flag} names {quoted(unknown[0])}, which is not a metric or a guardrail. "
                f"{suggestion(unknown[0], columns)}"
            )
    if both := [name for name in lower if name in higher]:
        raise InputError(f"{quoted(both[0])} is given both directions. Choose one.")
    margins, aims = margins_of(options), {}
    for name, (numerator, *denominator) in columns.items():
        margin, words = margins.get(name), words_of(numerator)
        if margin and not margin.relative and margin.size >= 1 and kinds[name] == "proportion":
            raise InputError(
                f"{quoted(name)} is a proportion, so a margin of {literal(margin.size)} could "
                "never be exceeded. Add pp for percentage points, or % for a percentage of the "
                "control's value."
            )
        if margin and margin.unit == "pp" and kinds[name] in ("mean", "quantile"):
            raise InputError(
                f"{quoted(name)} is not a proportion, so percentage points do not apply. Give its "
                "margin in its own units, or with % for a percentage of the control's value."
            )
        stated_as = name if denominator or name in (*lower, *higher) else numerator
        if stated_as in (*lower, *higher):
            aims[name] = Aim("lower" if stated_as in lower else "higher", "stated", margin)
        elif _UNWANTED.search(" ".join(words)) and _NEGATING.isdisjoint(words):
            aims[name] = Aim("lower", "name", margin)
        else:
            aims[name] = Aim("higher", "default", margin)
    return aims
