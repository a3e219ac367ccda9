"""A prompt with placeholders. It knows names only: no attributes, formats or second pass."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted, suggestion

ARM = "arm"  # always the arm that is asked about, even if a column has this name
_TOKEN = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_DOUBLED = re.compile(r"(?<!\{)\{\{([^{}]*)\}\}")


@dataclass(frozen=True)
class Template:
    """
    >>> template = Template.parse("Aged {age}, given {arm}. Reply as {{...}}", ["age"])
    >>> template.fill({"age": "{arm}"}, "a coupon")
    'Aged {arm}, given a coupon. Reply as {...}'
    """

    text: str
    columns: tuple[str, ...]

    @classmethod
    def parse(cls, text: str, names: Collection[str]) -> "Template":
        for name in map(str.strip, _DOUBLED.findall(text)):
            if name == ARM or name in names:
                raise InputError(
                    f"The prompt has {quoted(name)} in double braces, which would not be filled "
                    "in. Use single braces."
                )
        found = [token[1].strip() for token in _TOKEN.finditer(text) if token[1] is not None]
        columns = tuple(name for name in dict.fromkeys(found) if name != ARM)
        for name in columns:
            if name not in names:
                raise InputError(
                    f"The prompt has a placeholder {quoted(name)}, which is not a column. "
                    f"{suggestion(name, [ARM, *names])} For a plain brace, write two."
                )
        return cls(text, columns)

    def require_complete(self) -> None:
        if not any((token[1] or "").strip() == ARM for token in _TOKEN.finditer(self.text)):
            raise InputError(
                "The prompt has no {arm}, so every arm would get the same prediction. Put {arm} "
                "where it should say what the unit is given."
            )
        if not self.columns:
            raise InputError(
                "The prompt names no column, so every row would get the same prediction. Add "
                "what was known before the experiment, as {column}."
            )

    def fill(self, cells: Mapping[str, str], arm: str) -> str:
        def text_for(token: re.Match[str]) -> str:
            if token[1] is None:
                return token[0][0]
            name = token[1].strip()
            return arm if name == ARM else cells[name]

        return _TOKEN.sub(text_for, self.text)
