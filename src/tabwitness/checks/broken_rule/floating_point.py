"""Makes a rule's comparisons ignore floating-point error, so that 3 * 1.1 = 3.3 holds."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import polars as pl

from tabwitness.checks.broken_rule.sql_tokens import COMPARISONS, Reader

# About 50 times the error of one operation. A cent still counts in a total of 100 billion.
_RELATIVE_ERROR = "CAST('1e-14' AS DOUBLE)"
_HOLDS_IF_EQUAL, _FAILS_IF_EQUAL = {"=", "==", "<=", ">="}, {"<>", "!=", "<", ">"}
_ARITHMETIC = {"+", "-", "*", "/"}
_CASE_WORDS = {"CASE", "WHEN", "THEN", "ELSE", "END"}
_OPERAND_ENDS = {"(", ")", ",", "AND", "OR", "NOT", "AS", "FROM", *_CASE_WORDS}


def tolerant(words: Sequence[str], reader: Reader, empty: pl.DataFrame) -> list[str]:
    """`words` has one word for each of the reader's tokens, and `empty` has the columns' types."""
    result = list(words)
    for at, operator in enumerate(words):
        if operator not in _HOLDS_IF_EQUAL | _FAILS_IF_EQUAL:
            continue
        before, after = (list(_operand(words, reader, at, step)) for step in (-1, 1))
        first, last = min(before, default=at), max(after, default=at)
        inside = {*words[first:at], *words[at + 1 : last + 1]}
        # With ABS the rule sets its own tolerance. Nested comparisons would grow exponentially.
        if not inside & _ARITHMETIC or inside & {"ABS", *COMPARISONS}:
            continue
        left, right = " ".join(words[first:at]), " ".join(words[at + 1 : last + 1])
        dtypes = [empty.select(pl.sql_expr(f"({side})")).dtypes[0] for side in (left, right)]
        if not all(d.is_numeric() for d in dtypes) or not any(d.is_float() for d in dtypes):
            continue
        # The error of a sum depends on the size of its terms, even where they cancel.
        signs = [place for place in before + after if _joins_terms(reader, place)]
        cuts = pairwise(sorted([first - 1, *signs, at, last + 1]))
        terms = (" ".join(words[start + 1 : stop]) for start, stop in cuts)
        error = " + ".join(f"{_RELATIVE_ERROR} * ABS({term})" for term in terms)
        equal = f"ABS(({left}) - ({right})) < {error}"
        result[first] = f"({result[first]}"
        result[last] += f" OR {equal})" if operator in _HOLDS_IF_EQUAL else f" AND NOT ({equal}))"
    return result


def _operand(words: Sequence[str], reader: Reader, at: int, step: int) -> Iterator[int]:
    """The places on one side of an operator. Of a bracket, call or CASE, only the far end."""
    far_end = dict(reader.spans) if step > 0 else {last: first for first, last in reader.spans}
    at += step
    while 0 <= at < len(words) and (at in far_end or words[at] not in _OPERAND_ENDS):
        yield (at := far_end.get(at, at))
        at += step


def _joins_terms(reader: Reader, at: int) -> bool:
    """Whether this is the + or - of a sum, and not a number's sign."""
    token, previous = reader.tokens[at], reader.tokens[at - 1]
    follows_value = previous.kind != "mark" and previous.text not in _OPERAND_ENDS
    follows_value |= previous.kind == "column" or previous.text in (")", "END")
    return at > 0 and token.kind == "mark" and token.text in ("+", "-") and follows_value
