"""Text that does not have its column's shape, and what it would be in that shape."""

import re
from dataclasses import dataclass

import polars as pl

from tabwitness.checks.mixed_formats.shapes import Shape
from tabwitness.checks.text_cells import TextLocator

_RUNS = re.compile(r"[0-9]+|[^\W\d_]+")
# Neither the 8:00 of a zone such as (+8:00), nor the tail of a longer number.
_TIME = re.compile(
    r"(?i)(?<![-+0-9:])([0-9]{1,2}):([0-9]{2})(:[0-9]{2})?(?: ?([ap])(?-i:(?![b-ln-z])))?"
)
# What must be in a cell for it to be a value in another format, and not a word such as "Other".
_SIGNS = {"code": "[0-9]", "email": r"[@.]", "abbreviation": r"^\p{Lu}.*\p{Ll}{3}"}


@dataclass(frozen=True)
class Misfits(TextLocator):
    shape: Shape

    def screen(self, text: pl.Series) -> pl.Series:
        return ~text.str.contains(rf"^\s*{self.shape.pattern}\s*$")

    def judge(self, text: pl.Series) -> dict[str, str | None]:
        text = text.filter(text.str.contains(_SIGNS.get(self.shape.kind, "")))
        reshaped = pl.Series(
            [_reshaped(cell.strip(), self.shape) for cell in text], dtype=pl.String
        )
        return dict(
            zip(text, reshaped.set(self.screen(reshaped).fill_null(True), None), strict=True)
        )


class MisfitNumbers(Misfits):
    """Of a column of codes that was read as whole numbers."""

    reads_written = True


def _reshaped(cell: str, shape: Shape) -> str | None:
    if shape.kind == "time":
        return _as_time(cell, shape.example)
    if shape.kind == "email":
        return "".join(cell.split()).replace("@@", "@").strip(".,;")
    if shape.kind in ("date", "abbreviation"):
        return None
    return _repunctuated(cell, shape)


def _as_time(cell: str, example: str) -> str | None:
    """
    >>> _as_time("11:45aDec 1", "7:10 a.m."), _as_time("Thu 22:15", "7:10 a.m.")
    ('11:45 a.m.', '10:15 p.m.')
    """
    times, model = _TIME.findall(cell), _TIME.match(example)
    if len(times) != 1 or model is None:
        return None
    hours, minutes, seconds, half = times[0]
    hour = int(hours) % 12 + (12 if half.lower() == "p" else 0) if half else int(hours)
    if hour > 23 or (model[4] and not half and 1 <= hour <= 12 and hours[0] != "0"):
        return None
    seconds = seconds or (":00" if model[3] else "")
    if not model[4]:
        return f"{hour:02}:{minutes}{seconds}"
    letter = "p" if hour >= 12 else "a"
    ending = example[model.end(3 if model[3] else 2) :]
    ending = ending.replace(model[4], letter.upper() if model[4].isupper() else letter)
    width = 2 if example[0] == "0" else 1
    return f"{(hour - 1) % 12 + 1:0{width}}:{minutes}{seconds}{ending}"


def _repunctuated(cell: str, shape: Shape) -> str | None:
    """The cell's own letters and digits between the example's marks, if they fill it exactly."""
    if shape.kind == "code" and not any("{" in part for part in shape.parts):
        return None  # 1-2 and 1.5 are not 12 and 15
    own = "".join(_RUNS.findall(cell))
    if len(own) != sum(map(len, _RUNS.findall(shape.example))) or re.search(r"^-|[<>~]", cell):
        return None
    if re.fullmatch(r"[0-9]*[.,][0-9]+", cell):
        return None
    characters = iter(own)
    return "".join(next(characters) if mark.isalnum() else mark for mark in shape.example)
