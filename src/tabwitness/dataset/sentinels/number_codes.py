"""The evidence on each number that could be a code, and the words for it."""

import math
from collections.abc import Iterator

from tabwitness.dataset.screening.declared import forbids
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import View
from tabwitness.dataset.sentinels import proofs
from tabwitness.dataset.sentinels.candidates import Candidate, candidates_of
from tabwitness.dataset.sentinels.meanings import Kind
from tabwitness.dataset.sentinels.shapes import Shape, is_fill_value, is_reserved
from tabwitness.dataset.sentinels.verdict import Place, Sign, Verdict, signs_of, verdict_on
from tabwitness.dataset.sentinels.witnesses import Witnesses, share_rows, shared_tops
from tabwitness.levels import Level
from tabwitness.phrasing import listing, literal, number

# A top code stands in for values a little past the rest, not for ones many times as large.
_FURTHEST_CAP = 4
# Hours and ages are cut off at 99. A longer row of nines is a filler, as in an id.
_LONGEST_CAP = 99
# In a wide table, more columns than this add time and no evidence.
_MOST_COMPARED = 20
# In the column's own reach from median to edge. Nearer piles are tiers and round numbers.
_REMOTE = 5
# 99 below a column of years must be this far off, or it is a low reading.
_CLEAR_ON_THE_WRONG_SIDE = 3
# A scale that runs from -2 to 8 is meant. One that runs from -1 to 10 seldom is.
_LOPSIDED = 10
# Two columns often hold one kind of thing, as an origin and a destination do.
_ECHOES = 2
# Fewer rows of 88 or 97, with no other code in sight, are a tail's last rows.
_FEWEST_WEAK = 3
# With more zeros than `_FEW`, "nothing happened" is as likely as "nothing was measured".
_FEW, _RARE = 0.1, 0.02
# The share of the median that the lowest hundredth reaches in a floored and in a narrow column, and
# then the lowest sixth. Amounts that can be nil go lower.
_LOW_QUANTILES = (0.01, 0.16)
_FLOOR, _FOOT, _SHOULDER = 0.3, 0.4, 0.75
# A filled-in average may be that of a training set. Sampling aside, it is within this of the rest's
# own: in standard deviations for a mean, and in rank for a median.
_SLACK = 0.02
# It is this many times as common as any other value inside the range. Natural modes have rivals.
_UNRIVALLED = 3

_REASONS = {
    Sign.CONVENTIONAL: "Numbers like this are commonly used as missing-value codes.",
    Sign.NON_ANSWER: "Surveys often use 7, 8 and 9 for refusals and answers that are not known.",
    Sign.CENTRAL: "It is the {centre} of the other values, as after imputing missing values.",
    Sign.COORDINATE: "The coordinates 0, 0 are a common default for an unknown location.",
    Sign.FILL_VALUE: "File formats use a number of this size as a fill value for missing data.",
    Sign.UNDECLARED: "The passport does not allow it.",
    Sign.IMPOSSIBLE: "The column's name suggests {noun}, which cannot be {value}.",
    Sign.SIZE: "The column's name suggests {noun}, which cannot be {value}.",
    Sign.SELDOM_NIL: (
        "The column's name suggests a quantity that is rarely 0, so 0 may mean that nothing was "
        "entered."
    ),
    Sign.WITNESSED: "Different quantities cannot all be {value} at once.",
    Sign.OUT_OF_SCALE: "It is too far from the rest to be a real price, refund or measurement.",
    Sign.PROVEN_ELSEWHERE: "It is a missing-value code in another column.",
}
_KEPT = {
    Kind.LABEL: "The column's name suggests labels, so {value} could be a real one.",
    Kind.AMOUNT: "The column's name suggests amounts, so {value} could be a real one.",
    Kind.MEASUREMENT: "Nothing shows that {value} is impossible here.",
    Kind.UNKNOWN: "If the column holds labels or amounts, {value} could be a real value.",
}


def suspect_number_codes(view: View) -> Iterator[Suspect]:
    twins = shared_tops(view)
    candidates = [
        candidate
        for column in view.measures()
        for candidate in candidates_of(column)
        if candidate.place is not Place.END or candidate.shape or column.index in twins
    ]
    by_value: dict[float, list[Candidate]] = {}
    for candidate in filter(_bears_witness, candidates):
        for value in candidate.values:
            by_value.setdefault(value, []).append(candidate)
    apart = [candidate for candidate in candidates if candidate.place is Place.APART]
    witnesses = Witnesses(view.with_suspects(s for other in apart for s in _flag(other)))
    strong = {other.column.index for other in apart if other.shape is Shape.STRONG}
    weighed, proven = [], set[float]()
    for candidate in candidates:
        found = (c for value in candidate.values for c in by_value.get(value, ())[:_MOST_COMPARED])
        peers = list(
            {c.column.index: c for c in found if c.column is not candidate.column}.values()
        )
        signs = _signs(candidate, peers, candidate.column.index in strong)
        names = [peer.column.name for peer in peers]
        if candidate.place is Place.END and candidate.side > 0 and candidate.column.index in twins:
            signs, names = signs | Sign.SAME_ROWS, twins[candidate.column.index]
        verdict = verdict_on(candidate.place, signs)
        if is_proven := verdict is not None and verdict.level is Level.ERROR:
            proven.update(candidate.values)
        weighed.append((candidate, signs, names, is_proven))
    for candidate, signs, names, is_proven in weighed:
        if not is_proven and proven.intersection(candidate.values):
            signs |= Sign.PROVEN_ELSEWHERE
        verdict = verdict_on(candidate.place, signs)
        erased = verdict is not None and verdict.level is Level.ERROR
        if not erased and _is_top_code(candidate, witnesses):
            alike = "On the other columns, these rows look like the rows with the highest values."
            yield from _flag(candidate, "capped", Level.QUESTION, _where(candidate), alike)
        elif verdict:
            reasons = _reasons(candidate, signs, verdict, names)
            yield from _flag(candidate, "missing-code", verdict.level, *reasons)


def _flag(
    candidate: Candidate, check: str = "", level: Level = Level.NOTE, *reasons: str
) -> list[Suspect]:
    index = candidate.column.index
    return [Suspect.of_value(check, level, index, value, *reasons) for value in candidate.values]


def _bears_witness(candidate: Candidate) -> bool:
    """Real zeros go together too, so a zero speaks for others only where it is odd in itself."""
    if candidate.outermost:
        return candidate.place is Place.APART
    odd = _zero_signs(candidate)
    return Sign.COORDINATE in odd or Sign.NARROW | Sign.FEW in odd


def _signs(candidate: Candidate, peers: list[Candidate], beside_strong: bool) -> Sign:
    value, meaning, distance = candidate.outermost, candidate.meaning, candidate.distance
    partners = [
        peer
        for peer in peers
        if share_rows(candidate.rows, peer.rows) and not proofs.is_a_copy(candidate, peer)
    ]
    conventional = _is_conventional(candidate, beside_strong or bool(peers))
    apart = candidate.place is Place.APART
    evidence = {
        Sign.CONVENTIONAL: conventional,
        Sign.RESERVED: conventional and is_reserved(value),
        Sign.NON_ANSWER: candidate.tops_a_scale and candidate.rest_stops and value == 9,
        Sign.LONE_NEGATIVE: candidate.lone_negative and (conventional or not candidate.shape),
        Sign.LOPSIDED: candidate.lone_negative and _is_lopsided(candidate),
        Sign.REMOTE: distance >= _REMOTE and not candidate.shape,
        Sign.DOMINANT: candidate.pile.total > candidate.rest.total
        and (distance >= _REMOTE or not value),
        Sign.TOWERING: candidate.towers,
        Sign.CENTRAL: not candidate.side and value and _centre(candidate),
        Sign.MEASURED: apart and proofs.is_measured(candidate),
        Sign.USED_ELSEWHERE: peers,
        Sign.ECHOED: len(peers) >= _ECHOES,
        Sign.SAME_ROWS: partners and candidate.place is not Place.END,
        Sign.FILL_VALUE: conventional and is_fill_value(value) and proofs.is_unreached(candidate),
        Sign.UNDECLARED: all(forbids(candidate.column, code) for code in candidate.values),
        Sign.IMPOSSIBLE: all(map(meaning.rules_out, candidate.values)),
        Sign.WITNESSED: apart and proofs.is_witnessed(candidate, partners),
        Sign.OUT_OF_SCALE: apart and conventional and proofs.is_out_of_scale(candidate),
        Sign.NAMED_FREE: meaning.is_free,
        Sign.CAP_LIKE: candidate.side > 0 and value <= _LONGEST_CAP,
    }
    return signs_of(evidence) if value else signs_of(evidence) | _zero_signs(candidate)


def _zero_signs(zero: Candidate) -> Sign:
    bulk, share = zero.inside.facing(-1), zero.pile.total / zero.column.body.total
    foot, shoulder = (bulk.quantile(q) / (bulk.median or math.inf) for q in _LOW_QUANTILES)
    clear = zero.place is Place.ZERO
    evidence = {
        Sign.FEW: share <= _FEW,
        Sign.RARE: share <= _RARE,
        Sign.FLOORED: clear and foot >= _FLOOR,
        Sign.NARROW: clear and foot >= _FOOT and shoulder >= _SHOULDER,
        Sign.SIZE: zero.meaning.never_nil,
        Sign.SELDOM_NIL: zero.is_unpriced,
        Sign.COORDINATE: zero.meaning.is_coordinate,
    }
    return signs_of(evidence)


def _is_conventional(candidate: Candidate, in_company: bool) -> bool:
    count, shape = candidate.pile.total, candidate.shape
    if candidate.outermost * candidate.side < 0:
        return bool(shape) and count > 1 and candidate.distance >= _CLEAR_ON_THE_WRONG_SIDE
    if shape is Shape.WEAK and candidate.place is not Place.SPIKE:
        return in_company or count >= _FEWEST_WEAK
    one_digit = abs(candidate.outermost) <= 9
    return shape is Shape.STRONG and (count > 1 or candidate.lone_negative or not one_digit)


def _is_lopsided(negative: Candidate) -> bool:
    rest = negative.rest
    abrupt = rest.low >= _CLEAR_ON_THE_WRONG_SIDE * rest.step or rest.counts.argmax() == 0
    return bool(abrupt and negative.pile.total > 1 and rest.high >= -_LOPSIDED * negative.outermost)


def _centre(spike: Candidate) -> str:
    """Which average of the other values it equals, if any."""
    rest, value = spike.rest, spike.outermost
    if spike.pile.total < _UNRIVALLED * rest.counts[1:-1].max() and not spike.is_finer:
        return ""
    rounding = 0 if spike.is_finer else rest.step / 2
    slack = _SLACK + 0.5 / math.sqrt(rest.total)
    if abs(value - rest.mean) <= max(slack * rest.sd, rounding) and value != rest.median:
        return "mean"
    return "median" if rest.quantile(0.5 - slack) <= value <= rest.quantile(0.5 + slack) else ""


def _is_top_code(candidate: Candidate, witnesses: Witnesses) -> bool:
    rest, column = candidate.rest, candidate.column
    near = candidate.outermost - rest.low < _FURTHEST_CAP * (rest.high - rest.low)
    piled = candidate.place is Place.APART or (candidate.place is Place.SPIKE and candidate.shape)
    if not piled or candidate.side < 1 or len(candidate.pile) > 1 or candidate.tops_a_scale:
        return False
    return near and witnesses.resemble_the_top(column, candidate.rows, column.sample <= rest.high)


def _reasons(candidate: Candidate, signs: Sign, verdict: Verdict, others: list[str]) -> list[str]:
    reasons = [_where(candidate)]
    if others and (candidate.outermost or Sign.SAME_ROWS in signs):
        rows = ", largely on the same rows" if Sign.SAME_ROWS in signs else ""
        reasons.append(f"It also stands out in {listing(others, 3)}{rows}.")
    proven = verdict.level is Level.ERROR
    shown = signs if proven else verdict.given | signs & (Sign.CONVENTIONAL | Sign.PROVEN_ELSEWHERE)
    texts = [text for sign, text in _REASONS.items() if sign in shown]
    if not proven and candidate.place is Place.APART and Sign.NON_ANSWER not in signs:
        texts.append(_KEPT[candidate.meaning.kind])
    value, noun = " or ".join(map(literal, candidate.values)), candidate.meaning.noun
    centre = _centre(candidate) if Sign.CENTRAL in shown else ""
    return reasons + [text.format(noun=noun, value=value, centre=centre) for text in texts]


def _where(candidate: Candidate) -> str:
    rest = candidate.rest
    span = f"The other values range from {number(rest.low, 4)} to {number(rest.high, 4)}"
    if len(rest) == 1:
        return f"The only other value is {literal(rest.low)}."
    if candidate.is_finer:
        return "It has more decimals than any other value."
    if candidate.place is Place.SPIKE:
        times = number(candidate.pile.seen.max() / candidate.neighbours.mean(), 2)
        return f"It is {times} times as common as the values next to it."
    if candidate.place is Place.ZERO:
        return f"{span} with a median of {number(rest.median, 4)}, so zero is separate from them."
    if candidate.lone_negative:
        return f"{span}, and none is negative."
    if candidate.place is Place.UNDER_SCALE:
        return f"{span}, and {literal(rest.low)} is in {rest.counts[0]:,.0f} rows."
    if candidate.place is Place.END:
        return f'{span}. Surveys often write "not asked" or "not known" as the next free number.'
    return f"{span}, with nothing in between."
