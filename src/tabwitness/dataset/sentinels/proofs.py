"""The evidence that a number which stands apart cannot be real."""

import math
from collections.abc import Sequence

import numpy as np

from tabwitness.dataset.sentinels.candidates import DENSE, Candidate
from tabwitness.dataset.sentinels.meanings import Kind
from tabwitness.dataset.sentinels.shapes import is_machine_end, is_reserved, nines_in
from tabwitness.stats.distribution import Distribution

# How many times the column's largest value a price or a refund could be. The more the column looks
# like money, the further: by whether it is in cents, and whether it spreads widely.
_FURTHEST_AMOUNT = {(False, False): 1, (True, False): 3, (False, True): 10, (True, True): 100}
# No instrument reads this many times its next highest reading, again and again.
_FURTHEST_READING = 10
# Amounts spread over a factor of this between their outer tenths. Most readings do not.
_WIDE = 3
# Rows that a heavy tail would put as far out as a number, for it to be out of reach.
_UNREACHED = 0.01
# Columns that agree on this share of their other rows hold one thing twice, as a price and a total.
_COPIED = 0.1
# Two probes can be in one bath of liquid nitrogen, so it takes two columns more.
_FEWEST_WITNESSES = 2
# The weight of witnesses that proves a number. One on another scale counts twice. A number with an
# everyday use needs more, as a lost stake is -1 in the profit and in the return alike.
_WEIGHT, _WEIGHT_IF_EVERYDAY = 2, 4
# Everyday negatives: a stake, a point or a small fee down to this, and all of it in per cent.
_SMALL_LOSS, _TOTAL_LOSS = -10, -100


def is_measured(code: Candidate) -> bool:
    """Labels are whole and money comes in cents, so other decimals are an instrument's."""
    return code.meaning.kind is Kind.MEASUREMENT or (
        code.meaning.kind is Kind.UNKNOWN
        and len(code.rest) >= DENSE
        and code.rest.whole_share < 0.5
        and not _in_cents(code.rest)
        and not _could_be_an_amount(code)
    )


def is_unreached(code: Candidate) -> bool:
    return code.side != 0 and code.tail[0] < math.log(_UNREACHED)


def is_out_of_scale(code: Candidate) -> bool:
    """-999 is no label and, this far out, no refund. A positive number can be either."""
    value = code.outermost
    if len(code.rest) < 2 or _could_be_an_amount(code) or not is_unreached(code):
        return False
    if value > 0:
        unusual = nines_in(value) >= 4 or is_machine_end(value)
        return unusual and is_measured(code) and value > _FURTHEST_READING * code.rest.high
    if is_reserved(value):
        return True
    # -99 can be a loss in per cent or a weak signal in decibels, among other negatives.
    return value <= -99 and nines_in(value) >= 2 and code.lone_negative and is_measured(code)


def is_witnessed(code: Candidate, partners: Sequence[Candidate]) -> bool:
    """Whether different quantities take this number at once. `partners` are on the same rows."""
    value = code.outermost
    if value > 0 and not code.shape:
        return False
    everyday = value >= _SMALL_LOSS or value == _TOTAL_LOSS
    could_be_real = (Kind.AMOUNT, Kind.LABEL) if everyday else (Kind.AMOUNT,)
    # Below other negatives it can be a floor, as silence is in every band of a spectrum.
    witnesses = [
        code for code in partners if code.meaning.kind not in could_be_real and code.rest.high > 0
    ]
    if len(witnesses) < _FEWEST_WITNESSES:
        return False
    weight = sum(
        2 if _on_other_scales(code.rest, witness.rest) else not _could_be_an_amount(witness)
        for witness in witnesses
    )
    if not everyday:
        return weight >= _WEIGHT
    group = [code, *witnesses]
    unlike = any(_on_other_scales(code.rest, witness.rest) for witness in witnesses)
    return weight >= _WEIGHT_IF_EVERYDAY and unlike and any(map(is_measured, group))


def is_a_copy(code: Candidate, other: Candidate) -> bool:
    """Whether two columns agree on their other rows far more often than chance has them."""
    rest = ~(code.rows | other.rows)
    own, others = code.column.sample[rest], other.column.sample[rest]
    chance = np.mean(own == np.roll(others, len(own) // 2)) if len(own) else 0.0
    return bool(len(own) and np.mean(own == others) >= 2 * chance + _COPIED)


def _could_be_an_amount(code: Candidate) -> bool:
    """Whether the column looks like money, with room for a price or a refund of this size."""
    sizes = np.abs(code.rest.values)
    order = np.argsort(sizes)[int(sizes.min() == 0) :]  # spending is often nil
    if not len(order):
        return False
    paid = Distribution(sizes[order], code.rest.counts[order], code.rest.seen[order])
    # Gains and losses have no usual size. Readings around zero often have two decimals.
    signed = code.rest.quantile(0.1) < 0
    wide = signed or paid.quantile(0.9) >= _WIDE * paid.quantile(0.1)
    priced = _in_cents(code.rest) and not signed
    return paid.low <= abs(code.outermost) <= _FURTHEST_AMOUNT[priced, wide] * paid.high


def _in_cents(body: Distribution) -> bool:
    def fits(decimals: int) -> bool:  # loosely, for values that were stored in single precision
        return bool(np.allclose(body.values, body.values.round(decimals), rtol=1e-7, atol=0))

    return fits(2) and not fits(1)


def _on_other_scales(first: Distribution, other: Distribution) -> bool:
    return first.quantile(0.9) < other.quantile(0.1) or other.quantile(0.9) < first.quantile(0.1)
