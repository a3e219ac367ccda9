"""The `declare` command that records an answer, ready to paste."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tabwitness.passports.parts import STDIN
from tabwitness.shell import shell_flags, shell_word


@dataclass(frozen=True)
class Suggester:
    """For a file this writes a shell command, and for a frame or a Dataset the Python call."""

    file: str | None
    passport: str | None  # if it is not beside the file
    loaded: bool = False  # the table was given as a Dataset
    choice: tuple[tuple[str, str], ...] = ()  # the options that pick the table from its database

    def declare(self, columns: Sequence[str] = (), **options: Any) -> str:
        if self.loaded or self.file is None:
            keywords = (f"{name}={value!r}" for name, value in options.items())
            arguments = ", ".join([*map(repr, columns), *keywords])
            if self.loaded:
                return f"data = data.declare({arguments})"
            if self.passport is None:
                return f"data = tabwitness.load(table).declare({arguments})"
            return f"tabwitness.declare(table, {arguments}, passport={self.passport!r})"
        if self.passport or self.file == STDIN:
            options["passport"] = self.passport or "stdin.passport.json"
        options = dict(self.choice) | options
        flags = [word for name, value in options.items() for word in shell_flags(name, value)]
        names = [self.file, *columns]
        dashed = any(name.startswith("-") and name != STDIN for name in names)
        named = [*map(shell_word, names)]
        words = [*flags, "--", *named] if dashed else [*named, *flags]
        return " ".join(["tabwitness", "declare", *words])
