"""A rule that the rows must keep, as a passport stores it."""

import hashlib
from typing import Annotated, Literal, Self

from pydantic import Field as Property
from pydantic import model_validator

from tabwitness.passports.base import Cell, Part

# Far beyond what a person types, and short enough to be parsed at once.
LONGEST_RULE = 4000
MOST_RULES = 500

Kind = Literal["sql", "pattern", "values", "key", "dependency"]
Family = Literal["number", "text", "boolean", "date", "time", "other"]


class Rule(Part):
    """By its kind: `sql` is true of each row, each value of the column matches `pattern` or is
    among `values`, the column never repeats a value, or rows that agree in the first column agree
    in the second.
    """

    name: Annotated[str, Property(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,59}$")]
    kind: Kind = "sql"
    description: Cell | None = None  # a sentence
    columns: list[Cell] = Property(default=[])
    types: list[Family] | None = None  # of the columns, when an SQL rule was made
    sql: Annotated[Cell, Property(max_length=LONGEST_RULE)] | None = None
    pattern: Annotated[Cell, Property(max_length=LONGEST_RULE)] | None = None
    values: list[Cell] | None = None
    mostly: Annotated[float, Property(gt=0, le=1)] = 1.0  # the share of rows that must keep it
    learnt: bool | None = None  # by `baseline`, and not declared
    struck: bool | None = None  # it is not checked, and is kept so as not to be learnt again

    @model_validator(mode="after")
    def _require_parts(self) -> Self:
        for part in ("sql", "pattern", "values"):
            if (getattr(self, part) is None) == (self.kind == part):
                raise ValueError(f'a rule has "{part}" if, and only if, its kind is "{part}"')
        needed = {"sql": len(self.columns), "dependency": 2}.get(self.kind, 1)
        if len(set(self.columns)) != needed or len(self.columns) != needed:
            raise ValueError(f'a rule of the kind "{self.kind}" needs {needed} distinct "columns"')
        return self

    @property
    def sentence(self) -> str:
        if self.description:
            return self.description
        if self.kind == "pattern":
            return f"{self.columns[0]} matches {self.pattern}"
        if self.values is not None:
            return f"{self.columns[0]} is one of {', '.join(self.values)}"
        if self.kind == "key":
            return f"{self.columns[0]} never repeats"
        return self.sql if self.sql is not None else "each {} has one {}".format(*self.columns)


def name_for(word: str, *about: str) -> str:
    """A short name that is the same whenever the same rule is made.

    >>> name_for("order", "shipped", "ordered")
    'order-a1fee5'
    """
    digest = hashlib.sha256("\0".join(about).encode(errors="replace")).hexdigest()
    return f"{word}-{digest[:6]}"
