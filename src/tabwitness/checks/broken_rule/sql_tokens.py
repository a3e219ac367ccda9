"""The SQL that a rule may use. Polars is given only words that are listed here.

Polars' SQL can also read files, run subqueries and aggregate, and its errors name no place. So a
rule is first read word by word, and written out again with its columns named by position.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tabwitness.errors import InputError
from tabwitness.phrasing import listing, quoted, suggestion

# Each works on one row, gives the same answer every day, and makes no text much longer.
FUNCTIONS = (
    "ABS", "CAST", "CEIL", "COALESCE", "DATE_PART", "DAY", "ENDS_WITH", "EXP", "EXTRACT", "FLOOR",
    "GREATEST", "HOUR", "LEAST", "LEFT", "LENGTH", "LN", "LOG10", "LOWER", "LTRIM", "MINUTE", "MOD",
    "MONTH", "NULLIF", "POWER", "RIGHT", "ROUND", "RTRIM", "SIGN", "SQRT", "STARTS_WITH", "SUBSTR",
    "SUBSTRING", "TRIM", "TRY_CAST", "UPPER", "YEAR",
)  # fmt: skip
_TYPES = {
    **dict.fromkeys(["INT", "INTEGER", "BIGINT"], "BIGINT"),
    **dict.fromkeys(["FLOAT", "REAL", "DOUBLE"], "DOUBLE"),
    **dict.fromkeys(["TEXT", "VARCHAR"], "VARCHAR"),
    **{name: name for name in ("BOOLEAN", "DATE", "TIME", "TIMESTAMP")},
}
TYPED_LITERALS = ("DATE", "TIME", "TIMESTAMP", "INTERVAL")
REGEX_MATCHES = ("~", "~*", "!~", "!~*")
_MATCHES = {"LIKE", "ILIKE", *REGEX_MATCHES}
COMPARISONS = {"=", "==", "<>", "!=", "<", "<=", ">", ">=", "IS", "IN", "BETWEEN", *_MATCHES}
_SEPARATORS = {"AND", "OR", ",", "WHEN", "THEN", "ELSE"}
_INFIXES = {"+", "-", "*", "/", "%", "||", "::", "AS", "FROM", *COMPARISONS, *_SEPARATORS}
_NEGATED = ("IN", "BETWEEN", "LIKE", "ILIKE")
# Before one of these, "case" is a column's name.
_ONLY_INFIX = _INFIXES - {"WHEN", "+", "-"}
# Words that stand where a value is due, but only after these.
_CONTINUATIONS = {"WHEN": ("CASE",), "DISTINCT": ("IS", "NOT"), "FROM": ("DISTINCT",)}
# Polars works through a rule by recursion. These leave room for a sum of 100 columns.
_DEEPEST, _MOST_OPERATORS = 16, 250
# Together they bound the text that a rule can build for a row.
_MOST_JOINS, _LONGEST_TEXT = 8, 200
_TOKEN = re.compile(
    r"""(?P<text>'(?:[^']|'')*')|(?P<name>"(?:[^"]|"")*"|`[^`]*`)"""
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<word>[^\W\d]\w*)"
    r"|(?P<mark>[<>!=]=|<>|\|\||::|--|!?~\*?|\S)"
)


class Token(NamedTuple):
    kind: str  # text, name, number, word or mark; and once it is read, column or function
    text: str  # as Polars is to see it; a column's is its name
    start: int


_NOTHING = Token("mark", "", 0)


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def fault_at(sql: str, start: int, cause: str) -> InputError:
    place = f"at {quoted(sql[start:], 24)}" if sql[start:].strip() else "at its end"
    return InputError(f"The rule is wrong at character {start + 1}, {place}. {cause}")


@dataclass
class _Group:
    """What is open: a bracket, a CASE, or the whole rule."""

    opener: int  # among the tokens
    closer: str
    compared: bool = False  # since the last AND, OR or comma
    awaits_and: bool = False  # of a BETWEEN


@dataclass
class Reader:
    """Reads a rule from left to right, knowing only whether a value or an operator is due."""

    sql: str
    names: Sequence[str]
    tokens: list[Token] = field(default_factory=list)
    # The first and last token of each bracket, call and CASE, the inner before the outer.
    spans: list[tuple[int, int]] = field(default_factory=list)
    _open: list[_Group] = field(default_factory=lambda: [_Group(0, "")])

    def read(self) -> "Reader":
        found = [Token(str(m.lastgroup), m[0], m.start()) for m in _TOKEN.finditer(self.sql)]
        value_is_due = True
        for token, following in zip(found, [*found[1:], _NOTHING], strict=False):
            if token.text in ("'", '"', "`"):
                raise self._fault(token, "This quote is never closed.")
            if token.text.upper() == "SELECT" and "select" not in map(str.lower, self.names):
                raise self._fault(
                    token, "A rule applies to one row at a time, so it cannot contain a subquery."
                )
            step = self._value if value_is_due else self._operator
            value_is_due = step(token, following)
        if value_is_due:
            raise fault_at(self.sql, len(self.sql), "A column or a value must follow.")
        if self._open[1:]:
            group = self._open[-1]
            raise self._fault(self.tokens[group.opener], f'Its "{group.closer}" is missing.')
        self._require_small()
        return self

    def _fault(self, token: Token, cause: str) -> InputError:
        return fault_at(self.sql, token.start, cause)

    def _before(self, steps: int = 1) -> str:
        token = self.tokens[-steps] if len(self.tokens) >= steps else _NOTHING
        return "" if token.kind == "column" else token.text

    def _value(self, token: Token, following: Token) -> bool:
        """Takes a token where a value is due, and says whether one still is."""
        word, before = token.text.upper(), self._before()
        kind, text, still_due = token.kind, word, False
        if before in _MATCHES and (kind != "text" or following.text in ("||", "::", "+")):
            raise self._fault(token, "A pattern must be one string in single quotes.")
        if word == "NULL" and before in ("=", "<>", "!=", "<", "<=", ">", ">="):
            raise self._fault(
                token, "A comparison with NULL can never fail. Write IS NULL or IS NOT NULL."
            )
        if before in ("AS", "::"):
            if word not in _TYPES:
                raise self._fault(token, f"The types are {listing(_TYPES, len(_TYPES))}.")
            text = _TYPES[word]
        elif kind in ("text", "number"):
            text = token.text
            if len(text) > _LONGEST_TEXT + 2 and before not in _MATCHES:
                raise self._fault(token, f"A value may have at most {_LONGEST_TEXT} characters.")
        elif word in ("(", "CASE") and (word == "(" or following.text.upper() not in _ONLY_INFIX):
            self._open.append(_Group(len(self.tokens), ")" if word == "(" else "END"))
            if len(self._open) > _DEEPEST + 1:
                raise self._fault(token, f"A rule may be nested at most {_DEEPEST} levels deep.")
            still_due = True
        elif (
            word in ("+", "-", "NOT")
            or before in _CONTINUATIONS.get(word, ())
            or (word in TYPED_LITERALS and following.kind == "text")
        ):
            still_due = True
        elif kind == "mark":
            raise self._fault(token, "A column or a value must come here.")
        elif kind == "word" and following.text == "(":
            if word not in FUNCTIONS:
                raise self._fault(
                    token,
                    "A rule applies to one row at a time, and can call only these functions: "
                    f"{listing(FUNCTIONS, len(FUNCTIONS))}.",
                )
            kind, still_due = "function", True
        elif word not in ("NULL", "TRUE", "FALSE") and (
            kind == "name" or (self._before(2), before) != ("EXTRACT", "(")
        ):
            kind, text = "column", self._column(token)
        self.tokens.append(Token(kind, text, token.start))
        return still_due

    def _column(self, token: Token) -> str:
        name = token.text
        if token.kind == "name":
            name = name[1:-1].replace(2 * name[0], name[0])
        alike = [other for other in self.names if other.casefold() == name.casefold()]
        if name in alike or len(alike) == 1:
            return name if name in alike else alike[0]
        raise self._fault(
            token,
            f"The table has no column {quoted(name)}. {suggestion(name, self.names)} Text goes in "
            "single quotes, and a name with spaces in double quotes.",
        )

    def _operator(self, token: Token, following: Token) -> bool:
        """Takes a token that comes after a value, and says whether a value is now due."""
        word, group = token.text.upper(), self._open[-1]
        if word == group.closer:
            self._open.pop()
            is_call = group.opener > 0 and self.tokens[group.opener - 1].kind == "function"
            self.spans.append((group.opener - (is_call and word == ")"), len(self.tokens)))
        elif word == "OVER":
            raise self._fault(
                token,
                "A rule applies to one row at a time, so it cannot contain a window function.",
            )
        elif word not in _INFIXES and (word != "NOT" or following.text.upper() not in _NEGATED):
            raise self._fault(token, "An operator such as =, + or AND must come here.")
        elif word in COMPARISONS:
            if group.compared:  # 0 < x < 5 would compare true or false with 5
                raise self._fault(token, "Join two comparisons with AND, or use BETWEEN.")
            group.compared, group.awaits_and = True, word == "BETWEEN"
        elif word in _SEPARATORS:
            group.compared, group.awaits_and = group.awaits_and, False
        self.tokens.append(token._replace(text=word))
        return word in _INFIXES

    def _require_small(self) -> None:
        marks = [token for token in self.tokens if token.kind in ("mark", "word")]
        operators = [token for token in marks if token.text in _INFIXES and token.text != ","]
        if extra := operators[_MOST_OPERATORS:]:
            raise self._fault(
                extra[0], f"A rule may have at most {_MOST_OPERATORS} operators. Split it."
            )
        if extra := [token for token in operators if token.text == "||"][_MOST_JOINS:]:
            raise self._fault(extra[0], f"A rule may concatenate text at most {_MOST_JOINS} times.")
