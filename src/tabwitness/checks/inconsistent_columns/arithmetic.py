"""Orders, sums, products and restated dates: what holds, and the findings for what breaks it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabwitness.checks.inconsistent_columns.blame import Breaks, BrokenRelation, BrokenRow, Usual
from tabwitness.checks.inconsistent_columns.dates import find_date_parts, find_durations
from tabwitness.checks.inconsistent_columns.equations import MOST_BROKEN
from tabwitness.checks.inconsistent_columns.operands import FEWEST_ROWS, Operand, Operands
from tabwitness.checks.inconsistent_columns.orders import MOST_DISORDERED, find_orders, tail_chance
from tabwitness.checks.inconsistent_columns.products import find_line_totals, find_products
from tabwitness.checks.inconsistent_columns.relations import (
    UNITS,
    DatePart,
    Order,
    Product,
    Relation,
    Sum,
)
from tabwitness.checks.inconsistent_columns.sums import find_sums
from tabwitness.checks.pricing import rows_phrase
from tabwitness.dataset.dataset import Dataset, moment_text
from tabwitness.dataset.screening.view import View
from tabwitness.findings import Cost, Exhibit, Finding
from tabwitness.levels import Level
from tabwitness.phrasing import contrast, counted, listing, literal, number, percent, quoted

# Each costs the second pass a few milliseconds for a million rows.
_MOST_RELATIONS = 30
_MOST_NAMED = 4  # columns that one finding puts in doubt without evidence against each
# A relation that more of its rows break may have exceptions that the table does not show.
_RARE = 0.03
# So many rows that are off alike point to a term that the table lacks, such as a fee.
_ALIKE_ROWS, _ALIKE_SHARE = 5, 0.5
# Slips of the hand do not leave many products within this share of the right one.
_SLIGHT = 0.05
# Rows are too far past a boundary for a tail if that has a smaller chance than this.
_TAIL_CHANCE = 0.02
# Dates that are promised or planned can rightly be missed on either side.
_PLANNED = frozenset({
    "due", "deadline", "planned", "plan", "scheduled", "sched", "expected", "estimated", "est",
    "target", "promised", "required", "requested", "forecast", "eta",
})  # fmt: skip
# An order that the names do not state needs one more sign if more of its rows break it.
_VERY_RARE = 0.01
# Among more dates than this, some pair is nearly in order by the way that things usually go.
_FEW_DATES = 3


def find_relations(view: View) -> list[Relation]:
    """The equations and orders that nearly all rows of the sample keep, or all. Firmest first."""
    with np.errstate(all="ignore"):
        return _relations(Operands.of(view)) if view.rows >= FEWEST_ROWS else []


def _relations(operands: Operands) -> list[Relation]:
    durations = list(find_durations(operands))
    equations: list[Relation] = [*find_sums(operands), *find_products(operands)]
    equations += find_line_totals(operands, equations)
    orders = list(find_orders(operands, equations))
    return [*durations, *equations, *find_date_parts(operands), *orders]


def discover_arithmetic(view: View) -> Iterator[BrokenRelation]:
    if view.rows < FEWEST_ROWS:
        return
    operands = Operands.of(view)
    relations = _relations(operands)
    probed: list[Relation] = []
    for at, relation in enumerate(relations):
        values = [operands.sampled[operand] for operand in relation.operands]
        errors = relation.errors(values)
        settled = view.batch.rows == view.rows and not np.any(np.abs(errors) > 0)
        if not settled and len(probed) < _MOST_RELATIONS:
            probed.append(relation)
            usual = tuple(Usual.of(column[errors == 0]) for column in values)
            earlier, later = (
                tuple(other for other in others if set(other.operands) & set(relation.operands))
                for others in (relations[:at], relations[at + 1 :])
            )
            yield BrokenRelation(relation, usual, earlier, later)


def find_broken_arithmetic(dataset: Dataset) -> Iterator[Finding]:
    for probe, breaks in dataset.probed("inconsistent-columns"):
        if isinstance(probe, BrokenRelation) and breaks.located.rows:
            if isinstance(probe.relation, Order):
                yield from _disorder(dataset, probe, probe.relation, breaks)
            elif breaks.located.rows <= MOST_BROKEN * breaks.tested:
                yield _imbalance(dataset, probe, breaks)


def _imbalance(dataset: Dataset, probe: BrokenRelation, breaks: Breaks) -> Finding:
    relation, count = probe.relation, breaks.located.rows
    result, example = relation.operands[0], breaks.first[0]
    values = list(np.array([row.values for row in breaks.first]).T)
    implied = relation.implied(values, 0)
    doubts = list(_doubts(relation, breaks, values[0], implied))
    is_common = count > max(2, _RARE * breaks.tested)
    level = Level.QUESTION if doubts or is_common else Level.WARNING
    if doubts and is_common and isinstance(relation, Product):  # a second rate or price list
        level = Level.NOTE
    if doubts:
        probe = replace(probe, suggests=False)
    cost, moments = None, dataset.by_name[result.name].count.moments
    if isinstance(relation, DatePart):
        price = f"Grouping by {result.name} puts {counted(count, 'row')} in the wrong group."
        cost = Cost("usable values", breaks.tested, breaks.tested - count)
    else:
        cost = Cost("mean", moments.mean, moments.mean + breaks.gain / moments.count)
        price = "The mean of {} is {} as is and {} when recomputed.".format(
            result.name, *contrast(cost.as_is, cost.corrected)
        )
    shown = (
        f"In row {example.row:,}, {result.name} is {_shown(example.values[0], result)}, but the "
        f"other columns imply {_shown(implied[0], result)}."
    )
    return _finding(dataset, probe, breaks, level, price, cost, [shown, *doubts])


def _doubts(
    relation: Relation, breaks: Breaks, results: np.ndarray, implied: np.ndarray
) -> Iterator[str]:
    """Signs that the broken rows follow a rule of their own."""
    count = breaks.located.rows
    if isinstance(relation, DatePart) or count < _ALIKE_ROWS:
        return
    is_product = isinstance(relation, Product)
    offs = results / implied if is_product else results - implied
    off, times = Counter(f"{off:.3g}" for off in offs).most_common(1)[0]
    slip = is_product and np.log10(abs(float(off))) % 1 == 0
    if times >= max(_ALIKE_ROWS, _ALIKE_SHARE * len(offs)) and not slip:
        size = f"a factor of {off}" if is_product else number(float(off))
        yield (
            f"{percent(times / len(offs))} of them are off by {size}, so the table may lack a "
            "term, such as a fee."
        )
    elif isinstance(relation, Sum) and not relation.unit and _falls_short(relation, breaks):
        yield ("The parts always add up to less than the total, so the table may lack one of them.")
    elif is_product and count > _RARE * breaks.tested and np.median(np.abs(offs - 1)) < _SLIGHT:
        yield (
            "Most are off only slightly, as if they were calculated from an earlier version of "
            "the data."
        )


def _falls_short(relation: Sum, breaks: Breaks) -> bool:
    return breaks.over == (0 if relation.is_shares else breaks.located.rows)


def _disorder(
    dataset: Dataset, probe: BrokenRelation, order: Order, breaks: Breaks
) -> Iterator[Finding]:
    count, (high, low) = breaks.located.rows, order.operands
    margins = order.margins([o.read(dataset.screening.view.batch) for o in order.operands])
    depth = np.median([-row.error for row in breaks.first])
    sampled = max(1, np.isfinite(margins).sum())
    # The same day is a step of a tail like any other. Equal amounts are a habit, and no step.
    inside = margins >= 0 if order.in_time else margins > 0
    mirrored = np.sum(inside & (margins <= depth)) * breaks.tested / sampled
    # Whole days or years leave a tail so few steps that an empty one before it says as much.
    far = tail_chance(count, mirrored) < _TAIL_CHANCE or not np.any(
        (margins >= 0) & (margins <= depth)
    )
    dates = sum(column.screened.is_temporal for column in dataset.columns)
    if not (level := _order_level(order, far, count, breaks.tested, dates)):
        return
    as_is = breaks.margins / breaks.tested
    without = (breaks.margins - breaks.broken_margins) / (breaks.tested - count)
    unit, size = ("years" if high.kind == "year" else ""), 1.0
    if not high.is_number:
        fitting = (unit for unit in ("days", "hours", "minutes") if without >= 2 * UNITS[unit])
        size = UNITS[unit := next(fitting, "seconds")]
    cost = Cost(f"mean difference{unit and ' in '}{unit}", as_is / size, without / size)
    ends = contrast(cost.as_is, cost.corrected)
    price = f"The mean difference is {f'{ends[0]} {unit}'.strip()} with them and {ends[1]} without."
    reasons = [_pair(breaks.first[0], order)]
    if order.cliff:
        reasons.append(
            f"Many rows have {high.name} close to {low.name}, and very few cross that boundary."
        )
    yield _finding(dataset, probe, breaks, level, price, cost, reasons)


def _order_level(order: Order, far: bool, broken: int, tested: int, dates: int) -> Level | None:
    """The data shows a boundary by a cliff, and by broken rows that are `far` past it."""
    if broken > max(1, (MOST_DISORDERED if order.named else _RARE) * tested):
        return None
    signs = order.cliff + far
    signs -= len({_PLANNED.isdisjoint(operand.words) for operand in order.operands}) > 1
    if order.named:
        signs -= broken > max(1, _RARE * tested)
        return Level.WARNING if signs > 0 else Level.QUESTION if signs == 0 else None
    needed = 1 if order.operands[0].is_date and dates <= _FEW_DATES else 2
    needed += broken > max(1, _VERY_RARE * tested)
    return Level.QUESTION if signs >= needed else None


def _pair(example: BrokenRow, order: Order) -> str:
    cells = zip(order.operands, example.values, strict=True)
    return f"In row {example.row:,}, " + (
        listing(f"{operand.name} is {_shown(value, operand)}" for operand, value in cells) + "."
    )


def _shown(value: float, operand: Operand) -> str:
    if operand.labels:
        return quoted(operand.labels[int(value)])
    if operand.is_number:
        return literal(float(f"{value:.10g}") if operand.step < 1 else round(value, 2))
    return moment_text(value, operand.kind)


def _finding(
    dataset: Dataset,
    probe: BrokenRelation,
    breaks: Breaks,
    level: Level,
    price: str,
    cost: Cost,
    reasons: list[str],
) -> Finding:
    located, operands = breaks.located, probe.relation.operands
    blamed = sorted(
        (operand for operand in operands if located.cells[operand.index]),
        key=lambda operand: -located.cells[operand.index],
    )
    # Where no cell leads, any term may be the wrong one. A long sum would flag half the table.
    is_open = probe.suggests and located.suggested < located.rows and len(operands) <= _MOST_NAMED
    named = dict.fromkeys([operands[0], *(operands if is_open or len(operands) == 2 else blamed)])
    likelier = listing(
        f"{operand.name} in {counted(located.cells[operand.index], 'row')}" for operand in blamed
    )
    advice = "Check these rows against their source."
    if level is not Level.WARNING:
        advice = "If this relation should always hold, check these rows against their source."
    if located.suggested and probe.suggests:
        advice += f" A value is suggested for {located.suggested:,} of them."
    if any(dataset.by_name[operand.name].suspects and operand.flagged for operand in operands):
        reasons = [*reasons, "Rows with a value that another check reports are not counted."]
    return Finding(
        "inconsistent-columns",
        level,
        f"{probe.relation.broken()} in {rows_phrase(located.rows, dataset.rows)}.",
        tuple(operand.name for operand in named),
        advice,
        located.rows,
        price,
        cost,
        evidence=(
            f"The relation was tested on {counted(breaks.tested, 'row')}.",
            *reasons,
            f"The cell that is most likely wrong is {likelier}."
            if located.suggested
            else f"The data does not show which cell is wrong. The flagged cell is {likelier}.",
        ),
        rows=located.example_rows,
        exhibit=Exhibit(locator=probe),
    )
