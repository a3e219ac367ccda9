"""What the current table shares with the reference: rows, entities or a stretch of time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabwitness.auditing.evidence import moment_text
from tabwitness.auditing.finding import Cost, Exhibit, Finding, NotApplicable
from tabwitness.auditing.pricing import rows_phrase
from tabwitness.comparing.coincidence import (
    explains_with_ids,
    found_in,
    judge_chance,
    repeated_share,
)
from tabwitness.comparing.dependence import is_shuffled
from tabwitness.comparing.inflation import Inflation, Trial, inflated
from tabwitness.comparing.pair import Pair
from tabwitness.levels import Level
from tabwitness.phrasing import listing, percent
from tabwitness.report.blocks import Bar, Bars, Interval, Intervals
from tabwitness.scan.column_count import EXAMPLE_ROWS
from tabwitness.scan.hashing import GAP
from tabwitness.scan.typed import finite
from tabwitness.stats.arrays import Hashes, Mask

# Fewer shared rows than this cannot move a score by half a point.
_MATERIAL = 0.005
# Shown when no target gives a real one.
_EXAMPLE_ACCURACY = 0.8


def find_contamination(pair: Pair) -> Iterator[Finding]:
    if not pair.shared:
        raise NotApplicable("No column can be compared.")
    trial, copied = Trial.of(pair), np.zeros(pair.rows[1], bool)
    for finding, rows in _copies(pair, trial):
        copied |= rows
        yield finding
    yield from _entities(pair, trial, copied)
    yield from _overlap(pair, trial, copied)


def _copies(pair: Pair, trial: Trial | None) -> Iterator[tuple[Finding, Mask]]:
    """One finding: for the loosest likeness that chance does not explain, or else the closest."""
    tiers: list[tuple[str, tuple[str, ...]]] = [("whole", ())]
    tiers += [("content", pair.ids)] if pair.ids else []
    tiers += [("inputs", (*pair.ids, pair.target))] if pair.target else []
    chosen, nothing = None, np.zeros(pair.rows[1], bool)
    settled, proven = nothing, False
    for tier, ignored in tiers:
        names = [name for name in pair.shared if name not in ignored]
        hashes = [getattr(keys, tier) for keys in pair.keys]
        seen = found_in(hashes[1], hashes[0]) & (hashes[1] != GAP)
        if not names or not (seen & ~settled).any():
            continue
        if tier == "whole" and pair.ids:
            chance = explains_with_ids(hashes, [keys.content for keys in pair.keys])
            reason = f"They agree in {listing(pair.ids)} too."
            proven = not chance
        else:
            chance, reason = judge_chance(pair, hashes, names, settled)
        settled = settled if chance else seen
        if not chance or (chosen is None and tier == "whole"):
            chosen = tier, ignored, seen, chance, reason
    if chosen is None:
        return
    tier, ignored, seen, chance, reason = chosen
    count, share = int(seen.sum()), float(seen.mean())
    verb = "is" if count == 1 else "are"
    headline = (
        f"{rows_phrase(count, pair.rows[1])} of the current table {verb} also in the reference"
    )
    exact = int(found_in(pair.keys[1].whole[seen], pair.keys[0].whole).sum())
    if ignored:
        headline += f", {'some ' if exact else ''}with a different {' or '.join(ignored[-3:])}"
    finding = _finding(
        seen,
        headline + (", as chance could explain." if chance else "."),
        "Keep them: dropping chance copies biases every rate."
        if chance
        else "Remove copies before splitting, or drop these rows from the reference.",
        reason,
    )
    if chance or share < _MATERIAL:
        yield finding, nothing if chance else seen
        return
    sampled, known = getattr(pair.sample_keys, tier), getattr(pair.keys[0], tier)
    measured = trial.of_sharing(sampled, known, "copies") if trial else None
    honest = measured.accuracy if measured and measured.accuracy is not None else _EXAMPLE_ACCURACY
    # Only a copy with the same answer is got right from memory.
    same = float(found_in(*_answers(pair)).mean()) if tier == "inputs" else share
    memory = (
        f"To a model that memorises, an accuracy of {honest:.1%} would read as "
        f"{inflated(honest, same):.1%}."
    )
    if not proven and _MATERIAL <= (within := repeated_share(known)) < share - _MATERIAL:
        memory += f" Within the reference {percent(within)} of rows recur, so some may be chance."
    level = Level.ERROR if proven and pair.target else Level.WARNING
    finding = replace(finding, level=level, price=memory if same else "")
    yield _priced(finding, measured), seen


def _answers(pair: Pair) -> tuple[Hashes, Hashes]:
    one, other = (keys.content if pair.ids else keys.whole for keys in pair.keys)
    return other, one


def _finding(rows: Mask, headline: str, advice: str, *reasons: str) -> Finding:
    count = int(rows.sum())
    bars = [Bar("shared", count, True), Bar("unseen", len(rows) - count)]
    return Finding(
        "contamination",
        Level.NOTE,
        (),
        headline,
        advice,
        count,
        cost=Cost("unseen rows", len(rows), len(rows) - count),
        evidence=reasons,
        rows=tuple((np.flatnonzero(rows)[:EXAMPLE_ROWS] + 1).tolist()),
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


def _entities(pair: Pair, trial: Trial | None, copied: Mask) -> Iterator[Finding]:
    if pair.entity is None:
        return
    before, after = (keys.entities for keys in pair.keys)
    seen = found_in(after, before) & (after != GAP)
    beyond = float((seen & ~copied).mean())
    if not beyond or (beyond < _MATERIAL and not pair.entity.declared):
        return
    name = f"{'part of ' if pair.entity.pattern else ''}{listing(pair.entity.columns)}"
    finding = _finding(
        seen,
        f"{len(np.unique(after[seen])):,} of the current table's "
        f"{len(np.unique(after[after != GAP])):,} entities ({name}) are also in the reference, "
        "with "
        f"{rows_phrase(int(seen.sum()), pair.rows[1])}.",
        "If the model is meant for new entities, split so that each lies on one side only.",
    )
    measured = trial.of_sharing(pair.sample_keys.entities, before, "entity") if trial else None
    level = Level.QUESTION
    if beyond < _MATERIAL or (_follows(pair) and not pair.target):
        level = Level.NOTE  # next month's customers are expected to be last month's
    elif not pair.entity.declared and tuple(pair.entity.columns) == pair.sides[0].series_columns:
        level = Level.NOTE  # stores or stations on one clock are meant to go on
    elif pair.entity.declared or (measured and _falls(measured)):
        level = Level.WARNING
    elif len(pair.entity.columns) > 1 and not pair.target:
        level = Level.NOTE  # columns that repeat together are a weak sign of an entity
    price = "" if measured else "A score on those rows says little about new entities."
    yield _priced(replace(finding, level=level, columns=pair.entity.columns, price=price), measured)


def _falls(measured: Inflation) -> bool:
    return measured.flatters or measured.as_is.value > measured.honest.high


def _follows(pair: Pair) -> bool:
    before, after = (finite(keys.times) for keys in pair.keys)
    return bool(len(before) and len(after) and after.min() >= before.max())


def _overlap(pair: Pair, trial: Trial | None, copied: Mask) -> Iterator[Finding]:
    before, after = (finite(keys.times) for keys in pair.keys)
    if not pair.clock or pair.clock[0].kind == "time" or not len(before) or not len(after):
        return
    early = pair.keys[1].times < before.max()
    if (early & ~copied).mean() < _MATERIAL:
        return
    kind = "datetime" if (before % 86400).any() or (after % 86400).any() else "date"
    kind = "number" if pair.clock[0].kind == "number" else kind
    shuffled = is_shuffled(pair.sample_keys.times, pair.is_current)
    finding = _finding(
        early,
        f"{rows_phrase(int(early.sum()), pair.rows[1])} of the current table come before the "
        f"reference ends ({moment_text(before.max(), kind)})"
        f"{', as in a random split' if shuffled else ''}.",
        "If the model is meant to predict the future, put all later rows in the current table.",
    )
    measured = trial.of_overlap(pair.sample_keys.times) if trial else None
    declared = pair.sides[0].passport.time in pair.clock[1]
    level = Level.QUESTION if declared or (pair.target and not measured) else Level.NOTE
    if (measured and measured.flatters) or (
        declared and not shuffled and after.max() > before.min()
    ):
        level = Level.WARNING
    spans = [
        Interval(
            label, float(np.median(one)), one.min(), one.max(),
            f"{moment_text(one.min(), kind)} to {moment_text(one.max(), kind)}",
        )
        for label, one in (("reference", before), ("current", after))
    ]  # fmt: skip
    chart = Intervals(spans, min(s.low for s in spans), max(s.high for s in spans), None, "Periods")
    finding = replace(finding, level=level, columns=pair.clock[1], exhibit=Exhibit(charts=(chart,)))
    yield _priced(finding, measured)
