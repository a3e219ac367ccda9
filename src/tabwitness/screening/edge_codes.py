"""Missing-value codes beyond a column's real range, and the caps that look like them."""

from collections.abc import Iterator

from tabwitness.levels import Level
from tabwitness.phrasing import counted, literal, number
from tabwitness.screening.piles import Pile, find_piles
from tabwitness.screening.shapes import Shape
from tabwitness.screening.suspect import Suspect
from tabwitness.screening.view import View
from tabwitness.screening.witnesses import Resemblance, Witnesses, share_rows

# A top code stands in for values a little past the rest, not for ones many times as large.
_FURTHEST_CAP = 4
_MOST_COMPARED = 20
# An amount is 0 in this share of the rows, and its dearest item is within this many of the next.
_IDLE, _FURTHEST_PRICE = 0.3, 10


def suspect_edge_codes(view: View) -> Iterator[Suspect]:
    piles = [pile for column in view.measures() for pile in find_piles(column)]
    by_value: dict[float, list[Pile]] = {}
    for pile in piles:
        for value in pile.values:
            by_value.setdefault(value, []).append(pile)
    bare = view.with_suspects(
        Suspect.of_value("", Level.NOTE, pile.column.index, value)
        for pile in piles
        for value in pile.values
    )
    witnesses = Witnesses(bare)
    strong = {pile.column.index for pile in piles if pile.shape is Shape.STRONG}
    for pile in piles:
        peers = {id(p): p for value in pile.values for p in by_value[value] if p is not pile}
        others = [p for p in peers.values() if not p.touching]
        verdict = _judge(pile, others, pile.column.index in strong, witnesses)
        if verdict:
            check, level, reasons = verdict
            for value in pile.values:
                yield Suspect.of_value(check, level, pile.column.index, value, *reasons)


def _judge(
    pile: Pile, others: list[Pile], beside_strong: bool, witnesses: Witnesses
) -> tuple[str, Level, list[str]] | None:
    rows = pile.rows
    same_rows = any(share_rows(rows, other.rows) for other in others[:_MOST_COMPARED])
    reasons = [_where(pile)]
    if pile.shape:
        reasons.append("It has the shape that people give to codes.")
    if others:
        where = ", largely on the same rows" if same_rows else ""
        reasons.append(f"It also stands apart in {counted(len(others), 'other column')}{where}.")
    body = pile.body
    resemblance = Resemblance.UNKNOWN
    if pile.side > 0 and pile.values[0] - body.low < _FURTHEST_CAP * (body.high - body.low):
        resemblance = witnesses.resemblance(pile.column, rows, pile.column.sample <= body.high)
    if resemblance is Resemblance.TOP and len(pile.values) == 1:
        alike = "On the other columns, these rows look like the rows with the highest values."
        return "capped", Level.QUESTION, [_where(pile), alike]
    if resemblance is Resemblance.ORDINARY:
        reasons.append("On the other columns, these rows look ordinary, and not extreme.")
    level = _level(pile, others, same_rows, beside_strong, resemblance is Resemblance.ORDINARY)
    return ("missing-code", level, reasons) if level else None


def _level(
    pile: Pile, others: list[Pile], same_rows: bool, beside_strong: bool, ordinary: bool
) -> Level | None:
    """An error erases the value from every statistic, so it takes two kinds of evidence."""
    if pile.touching:  # otherwise it is a cap, or a negative for another rule
        if pile.shape is Shape.STRONG and pile.side > 0 and same_rows:
            return Level.WARNING
        return None
    if len(pile.body) == 1:
        return Level.ERROR if same_rows else Level.WARNING
    far = pile.distance >= 1 and pile.beyond_tail
    if not pile.shape:
        negative = pile.side < 0 and pile.values[0] < 0
        if negative and (same_rows or (pile.only_negative and len(others) > 1)):
            return Level.ERROR
        if pile.only_negative or (same_rows and far):
            return Level.WARNING
        return Level.QUESTION if pile.distance >= 5 or same_rows else None
    if (pile.values[0] > 0) != (pile.side > 0):
        return Level.WARNING if pile.distance >= 3 and pile.count >= 2 else None
    strong = pile.shape is Shape.STRONG or beside_strong
    repeated = pile.count >= 2
    if not strong and not others and pile.count < 3:
        return None
    if pile.only_negative:
        # -5 may be a real step below zero. -1 below a column of ages, or -999, is not.
        clear = pile.distance >= 0.3 or abs(pile.values[-1]) >= 99 or pile.body.whole_share < 0.5
        sure = clear and (repeated or far) and (strong or bool(others))
        sure = sure and (abs(pile.values[-1]) >= 99 or len(pile.body) >= 10)
        likely = (clear and (strong or len(pile.body) >= 10)) or bool(others)
        return Level.ERROR if sure else Level.WARNING if likely else Level.QUESTION
    if abs(pile.values[-1]) <= 9 and not (far and others):
        return Level.WARNING if far and repeated else Level.QUESTION if repeated else None
    # Among a few scattered values, such as price tiers or port numbers, one more proves nothing.
    body = pile.body
    if pile.side > 0 and len(body) < 10 and body.high - body.low >= 2 * len(body) and not others:
        return Level.WARNING if far and repeated else Level.QUESTION
    backed = bool(others) or ordinary or len(pile.values) > 1
    if pile.side > 0 and not backed and _is_an_amount(pile):
        return Level.WARNING if far or repeated else Level.QUESTION
    if strong and far and (repeated or backed or pile.distance >= 10):
        return Level.ERROR
    if strong and repeated and (pile.distance >= 5 or (pile.distance >= 0.5 and backed)):
        return Level.ERROR
    if far and pile.distance >= 5 and pile.count >= 3 and backed:
        return Level.ERROR
    if far or (repeated and (backed or pile.distance >= 1)):
        return Level.WARNING
    return Level.QUESTION


def _is_an_amount(pile: Pile) -> bool:
    """Mostly nothing, and else a long tail, as spending is. There 999 may well be a price."""
    body = pile.body
    idle = body.low == 0 and body.counts[0] >= _IDLE * body.counts.sum()
    return bool(idle and body.high >= pile.values[0] / _FURTHEST_PRICE)


def _where(pile: Pile) -> str:
    if len(pile.body) == 1:
        return f"The only other value is {literal(pile.body.low)}."
    span = f"{number(pile.body.low, 4)} to {number(pile.body.high, 4)}"
    if pile.touching:
        return f"It is far commoner than the values next to it, which run from {span}."
    if pile.only_negative:
        return f"The other values run from {span}, and none is negative."
    return f"The other values run from {span}, with nothing in between."
