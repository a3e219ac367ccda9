"""What the current table shares with the reference, beyond chance: rows, entities or a period."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from tabwitness.checks.pricing import rows_phrase
from tabwitness.comparison.chance import explains_with_ids, judge_chance
from tabwitness.comparison.inflation import Inflation, Trial, inflated
from tabwitness.comparison.overlap import Meeting, Sums, first_rows
from tabwitness.comparison.pair import Pair, Totals
from tabwitness.comparison.shifts import is_shuffled
from tabwitness.dataset.dataset import moment_text
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import listing, percent
from tabwitness.report.blocks import Bar, Bars, Interval, Intervals
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.hashing import MISSING_HASH
from tabwitness.scan.spread import Piece, Spread
from tabwitness.scan.typed import finite
from tabwitness.stats.arrays import Floats

# Fewer shared rows than this cannot move a score by half a point.
_MATERIAL = 0.005
# Shown when no target gives a real one.
_EXAMPLE_ACCURACY = 0.8


@dataclass(frozen=True)
class _Match:
    """Rows that agree in all but the `ignored` columns."""

    tier: str
    ignored: tuple[str, ...]
    meeting: Meeting
    by_chance: bool
    reason: str


def find_contamination(pair: Pair) -> Iterator[Finding]:
    if not pair.shared:
        raise NotApplicable("No column can be compared.")
    trial, (matches, sums) = Trial.of(pair), _find_duplicates(pair)
    if matches:
        yield _duplicates(pair, trial, matches[-1], matches[0], sums)
    keys = matches[-1].meeting.settled if matches and not matches[-1].by_chance else pair.keys
    for key in pair.entities:
        yield from _entities(pair, trial, keys, key)
    yield from _overlap(pair, trial, keys)


def _find_duplicates(pair: Pair) -> tuple[list[_Match], dict[str, Sums]]:
    """The closest likeness, and each looser one that chance does not explain; and all the sums."""
    tiers: list[tuple[str, tuple[str, ...]]] = [("whole", ())]
    tiers += [("content", pair.ids)] if pair.ids else []
    tiers += [("inputs", (*pair.ids, pair.target))] if pair.target else []
    found, sums = [], {}
    keys, settled = pair.keys, np.zeros(len(pair.is_current), bool)
    for tier, ignored in tiers:
        names, sampled = (
            [name for name in pair.shared if name not in ignored],
            pair.sample_keys[tier],
        )
        meeting = Meeting.of(keys, tier, sampled, sum(pair.rows))
        sums[tier] = meeting.sums
        if not names or not meeting.sums.seen_open:
            continue
        if tier == "whole" and pair.ids:
            chance = explains_with_ids(pair, meeting.sums)
            reason = f"They agree in {listing(pair.ids)} too."
        else:
            chance, reason = judge_chance(pair, meeting.sums, names, settled)
        if not chance:
            keys = meeting.settled
            settled = (
                pair.is_current & meeting.census.in_reference(sampled) & (sampled != MISSING_HASH)
            )
        if not chance or tier == "whole":
            found.append(_Match(tier, ignored, meeting, chance, reason))
    return found, sums


def _duplicates(
    pair: Pair, trial: Trial | None, loosest: _Match, closest: _Match, sums: dict[str, Sums]
) -> Finding:
    own, chance, ignored = loosest.meeting.sums, loosest.by_chance, loosest.ignored
    share, verb = own.seen / pair.rows[1], "is" if own.seen == 1 else "are"
    headline = (
        f"{rows_phrase(own.seen, pair.rows[1])} of the current table {verb} also in the reference"
    )
    if ignored:
        some = "some " if sums["whole"].seen else ""
        headline += f", {some}with a different {' or '.join(ignored[-3:])}"
    finding = _finding(
        pair,
        own.seen,
        own.examples,
        headline + (", which could be coincidence." if chance else "."),
        "Keep them, because dropping rows that match by coincidence would bias every rate."
        if chance
        else "Remove duplicates before splitting, or drop these rows from the reference.",
        loosest.reason,
    )
    if chance or share < _MATERIAL:
        return finding
    sampled = pair.sample_keys[loosest.tier]
    measured = trial.of_sharing(sampled, loosest.meeting.census, "duplicates") if trial else None
    honest = measured.accuracy if measured and measured.accuracy is not None else _EXAMPLE_ACCURACY
    # Only a duplicate with the same answer is got right from memory.
    answered = sums["content" if pair.ids else "whole"].found / pair.rows[1]
    same = answered if loosest.tier == "inputs" else share
    memory = (
        f"For a model that memorises rows, a true accuracy of {honest:.1%} would be inflated to "
        f"{inflated(honest, same):.1%}."
    )
    proven = bool(pair.ids) and closest.tier == "whole" and not closest.by_chance
    within = own.reference_repeated / pair.rows[0]
    if not proven and _MATERIAL <= within < share - _MATERIAL:
        memory += (
            f" Within the reference, {percent(within)} of rows are duplicates, so some "
            "matches may be coincidence."
        )
    level = Level.ERROR if proven and pair.target else Level.WARNING
    return _priced(replace(finding, level=level, price=memory if same else ""), measured)


def _finding(
    pair: Pair, count: int, examples: tuple[int, ...], headline: str, advice: str, *reasons: str
) -> Finding:
    rows = pair.rows[1]
    bars = [Bar("shared", count, True), Bar("unseen", rows - count)]
    return Finding(
        "contamination",
        Level.NOTE,
        headline,
        (),
        advice,
        count,
        cost=Cost("unseen rows", rows, rows - count),
        evidence=reasons,
        rows=examples,
        exhibit=Exhibit(charts=(Bars(bars, "Current rows"),)),
    )


def _priced(finding: Finding, measured: Inflation | None) -> Finding:
    if measured is None:
        return finding
    return replace(
        finding,
        price=f"{measured.price} {finding.price}".strip(),
        cost=measured.cost,
        exhibit=Exhibit(charts=(*finding.exhibit.charts, measured.chart)),
    )


def _entities(pair: Pair, trial: Trial | None, keys: Spread[Piece], key: str) -> Iterator[Finding]:
    entity, sampled = pair.entities[key], pair.sample_keys[key]
    meeting = Meeting.of(keys, key, sampled, sum(pair.rows))
    sums = meeting.sums
    beyond = sums.seen_open / pair.rows[1]
    if not beyond or (beyond < _MATERIAL and not entity.declared):
        return
    name = f"{'part of ' if entity.pattern else ''}{listing(entity.columns)}"
    finding = _finding(
        pair,
        sums.seen,
        sums.examples,
        f"{round(sums.seen_hashes):,} of the current table's {round(sums.hashes):,} entities "
        f"({name}) are also in the reference, with {rows_phrase(sums.seen, pair.rows[1])}.",
        "If the model is meant for new entities, split the data so that each entity is in only "
        "one table.",
    )
    measured = trial.of_sharing(sampled, meeting.census, "entity") if trial else None
    level = Level.QUESTION
    if beyond < _MATERIAL or (_follows(pair) and not pair.target):
        level = Level.NOTE  # next month's customers are expected to be last month's
    elif not entity.declared and tuple(entity.columns) == pair.sides[0].series_columns:
        level = Level.NOTE  # stores or stations that share a time column are expected to continue
    elif entity.declared or (measured and _falls(measured)):
        level = Level.WARNING
    elif len(entity.columns) > 1 and not pair.target:
        level = Level.NOTE  # columns that repeat together are a weak sign of an entity
    price = "" if measured else "A score on those rows says little about new entities."
    yield _priced(replace(finding, level=level, columns=entity.columns, price=price), measured)


def _falls(measured: Inflation) -> bool:
    return measured.inflates or measured.as_is.value > measured.honest.high


def _follows(pair: Pair) -> bool:
    before, after = pair.totals
    return before.is_timed and after.is_timed and after.start >= before.end


def _early(end: float, piece: Piece) -> tuple[int, int, tuple[int, ...]]:
    """Current rows before `end`; those of them that are not duplicates; and the first few."""
    early = piece["current"] & (piece["times"] < end)
    return (
        int(early.sum()),
        int(np.sum(early & ~piece["settled"])),
        first_rows(piece["rows"][early]),
    )


def _overlap(pair: Pair, trial: Trial | None, keys: Spread[Piece]) -> Iterator[Finding]:
    before, after = pair.totals
    if not pair.clock or pair.clock[0].kind == "time" or not before.is_timed or not after.is_timed:
        return
    early, beyond, firsts = zip(*keys.map(partial(_early, before.end)).gathered(), strict=True)
    if sum(beyond) / pair.rows[1] < _MATERIAL:
        return
    kind = "datetime" if before.has_hours or after.has_hours else "date"
    kind = "number" if pair.clock[0].kind == "number" else kind
    times = pair.sample_keys["times"]
    shuffled = is_shuffled(times, pair.is_current)
    finding = _finding(
        pair,
        sum(early),
        tuple(sorted(chain(*firsts))[:EXAMPLE_ROWS]),
        f"{rows_phrase(sum(early), pair.rows[1])} of the current table come before the "
        f"reference ends ({moment_text(before.end, kind)})"
        f"{', as in a random split' if shuffled else ''}.",
        "If the model is meant to predict the future, put all later rows in the current table.",
    )
    measured = trial.of_overlap(times) if trial else None
    declared = pair.sides[0].passport.time in pair.clock[1]
    level = Level.QUESTION if declared or (pair.target and not measured) else Level.NOTE
    if (measured and measured.inflates) or (declared and not shuffled and after.end > before.start):
        level = Level.WARNING
    spans = [
        _period("reference", before, times[~pair.is_current], kind),
        _period("current", after, times[pair.is_current], kind),
    ]
    chart = Intervals(spans, min(s.low for s in spans), max(s.high for s in spans), None, "Periods")
    finding = replace(finding, level=level, columns=pair.clock[1], exhibit=Exhibit(charts=(chart,)))
    yield _priced(finding, measured)


def _period(label: str, totals: Totals, sampled: Floats, kind: str) -> Interval:
    middle = float(np.median(finite(np.append(sampled, [totals.start, totals.end]))))
    text = f"{moment_text(totals.start, kind)} to {moment_text(totals.end, kind)}"
    return Interval(label, middle, totals.start, totals.end, text)
