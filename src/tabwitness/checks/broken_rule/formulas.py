"""The relations that `inconsistent-columns` discovers, written as SQL."""

import math
from collections.abc import Iterator, Sequence

from tabwitness.checks.broken_rule.sql_tokens import sql_name, sql_text
from tabwitness.checks.inconsistent_columns.operands import Operand
from tabwitness.checks.inconsistent_columns.relations import (
    PRECISION,
    DatePart,
    Order,
    Product,
    Relation,
    Sum,
)
from tabwitness.phrasing import plain

_PARTS = {
    "year": "YEAR({0})", "month": "MONTH({0})", "day": "DAY({0})", "hour": "HOUR({0})",
    "quarter": "EXTRACT(QUARTER FROM {0})", "year and month": "100 * YEAR({0}) + MONTH({0})",
    "weekday": "EXTRACT(ISODOW FROM {0}) - 1",
}  # fmt: skip


def sql_of(relation: Relation) -> Iterator[str]:
    """Ways to write it, the strictest first."""
    if isinstance(relation, Order):
        yield _order(relation)
    elif isinstance(relation, Sum):
        yield _sum(relation)
    elif isinstance(relation, DatePart):
        yield _date_part(relation)
    else:
        yield from _products(relation)


def sentence_of(relation: Relation) -> str:
    """What holds, from the relation's words for what is broken."""
    if isinstance(relation, Order):
        high, low = (operand.name for operand in relation.operands)
        return f"{high} is never {'before' if relation.in_time else 'below'} {low}"
    broken = relation.broken()
    if isinstance(relation, Sum) and relation.is_shares:
        return " add up to ".join(broken.rsplit(" do not add up to ", 1))
    start = broken.index(relation.operands[0].name) + len(relation.operands[0].name)
    return broken[:start] + broken[start:].replace(" is not ", " is ", 1)


def _number(value: float) -> str:
    return str(plain(float(f"{value:.12g}")))


def _order(order: Order) -> str:
    high, low = (sql_name(operand.name) for operand in order.operands)
    if {operand.kind for operand in order.operands} == {"date", "datetime"}:
        return f"CAST({high} AS DATE) >= CAST({low} AS DATE)"
    if order.in_time:
        return f"{high} >= {low}"
    rounding = abs(order.operands[0].step - order.operands[1].step) / 2
    sql = f"{high} >= {low} - {_number(rounding)}" if rounding else f"{high} >= {low}"
    return sql if order.named else f"{sql} OR {high} < 0 OR {low} < 0"  # as in a refund


def _term(operand: Operand) -> str:
    name = sql_name(operand.name)
    return f"EXTRACT(EPOCH FROM CAST({name} AS TIMESTAMP))" if operand.is_date else name


def _added(weights: Sequence[float], terms: Sequence[str]) -> str:
    return "".join(
        f" {'+' if weight > 0 else '-'} "
        + (term if abs(weight) == 1 else f"{_number(abs(weight))} * {term}")
        for weight, term in zip(weights, terms, strict=True)
    )


def _sum(equation: Sum) -> str:
    result, *parts = map(_term, equation.operands)
    filled = [f"COALESCE({part}, 0)" for part in parts] if equation.blank_is_zero else parts
    excess = _added(equation.weights, [result, *filled]).removeprefix(" + ")
    if equation.constant:
        excess += f" {'-' if equation.constant > 0 else '+'} {_number(abs(equation.constant))}"
    allowed = _number(equation.tolerance)
    if equation.operands[0].step < 1:
        allowed = f"{_number(equation.tolerance + PRECISION)} + {PRECISION} * ABS({result})"
    sql = f"ABS({excess}) <= {allowed}"
    return f"{sql} OR COALESCE({', '.join(parts)}) IS NULL" if equation.blank_is_zero else sql


def _products(equation: Product) -> Iterator[str]:
    result, *others = map(_term, equation.operands)
    factors = [
        f"(1{_added([rate], [name])})" if rate else name
        for name, rate in zip(others, equation.rates, strict=False)
    ]
    result += _added([-sign for sign in equation.signs], others[len(factors) :])

    def product(factors: Sequence[str]) -> str:
        text = repr(float(equation.scale))  # a decimal, since whole numbers could overflow
        for factor, power in zip(factors, equation.powers, strict=True):
            for _ in range(abs(power)):
                text += f" * {factor}" if power > 0 else f" / NULLIF({factor}, 0)"
        return text

    exact = product(factors)
    precision = _number(PRECISION * len(equation.operands))
    allowed = f"{_number(equation.tolerance)} + {precision} * ABS({exact})"
    for at, rounding in enumerate(equation.roundings):
        if rounding:
            moved = f"(ABS({factors[at]}) {'+' if equation.powers[at] > 0 else '-'} {rounding})"
            widest = product([*factors[:at], moved, *factors[at + 1 :]])
            allowed += f" + ABS(ABS({widest}) - ABS({exact}))"
    yield f"ABS({result} - {exact}) <= {allowed}"
    yield f"ABS(ABS({result}) - ABS({exact})) <= {allowed}"  # a refund may be negative


def _date_part(equation: DatePart) -> str:
    """A month or weekday that was never seen has no code, and is not tested."""
    restated, date = equation.operands
    part = _PARTS[equation.part].format(sql_name(date.name))
    codes = {place: code for place, code in enumerate(equation.codes) if not math.isnan(code)}
    if restated.labels or any(place != code for place, code in codes.items()):
        cases = " ".join(
            f"WHEN {place} THEN "
            + (sql_text(restated.labels[int(code)]) if restated.labels else _number(code))
            for place, code in codes.items()
        )
        part = f"CASE {part} {cases} END"
    return f"{sql_name(restated.name)} = {part}"
