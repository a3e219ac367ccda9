"""The command that a job offers as its next step, for a shell or for Python."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from tabwitness.dataset.options import TableOptions
from tabwitness.dataset.saving.siblings import lineage_of
from tabwitness.dataset.source import Loaded
from tabwitness.io.remote import Remote
from tabwitness.io.writing import EXTENSIONS
from tabwitness.passports.addresses import is_address
from tabwitness.passports.files import beside, is_at_hand
from tabwitness.passports.parts import stem_of
from tabwitness.results.base import NextStep
from tabwitness.results.changes import Written
from tabwitness.scan.spark.session import is_spark_frame
from tabwitness.shell import shell_flags, shell_word


class Code(str):
    """An expression in the caller's Python, such as `result.dataset`."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Offer:
    """It holds names of files and columns and the user's own options, and never a cell's value."""

    reason: str
    command: str
    table: Path | Code
    options: Mapping[str, Any] = field(default_factory=dict)  # None is left out
    others: Sequence[str] = ()  # further tables, after the first

    def step(self, in_python: bool) -> NextStep:
        given = {
            name: os.fspath(value) if isinstance(value, os.PathLike) else value
            for name, value in self.options.items()
            if value is not None
        }
        if in_python:
            table = self.table if isinstance(self.table, Code) else str(self.table)
            function, *subcommand = self.command.split()
            function = function.replace("-", "_")
            arguments = [repr(argument) for argument in (*subcommand, table, *self.others)]
            arguments += [f"{name}={value!r}" for name, value in given.items()]
            return NextStep(self.reason, f"result = tabwitness.{function}({', '.join(arguments)})")
        file = str(self.table)
        word = shell_word(f"./{file}" if file.startswith("-") else file)
        flags = [flag for name, value in given.items() for flag in shell_flags(name, value)]
        words = ["tabwitness", self.command, word, *map(shell_word, self.others), *flags]
        return NextStep(self.reason, " ".join(words))


def named_again(table: Any, options: TableOptions) -> Path | Code | None:
    """A job's input, for another job. None for a pipe, a server or a cluster."""
    if isinstance(table, Remote) or is_spark_frame(table) or getattr(options, "spark", None):
        return None
    if not isinstance(table, str | os.PathLike):
        return Code("data" if isinstance(table, Loaded) else "table")
    path = Path(table).expanduser()
    return path if not is_address(table) and is_at_hand(path) else None


def read_again(options: TableOptions) -> dict[str, Any]:
    """The options with which the input was read."""
    return {"passport": options.passport, **options.reading}


def unused_name(table: Path | Code, label: str, *, is_folder: bool = False) -> Path | None:
    """NAME-LABEL for an output, numbered if that is taken. None keeps a table in memory."""
    if isinstance(table, Code):
        return None
    endings = (ending for ending in EXTENSIONS if table.name.lower().endswith(ending))
    ending = "" if is_folder else next(endings, ".parquet")
    # Beside a folder or a pattern, it could be taken for one more part.
    folder = table.parent if table.exists() and os.access(table.parent, os.W_OK) else Path()
    if table.is_dir() and folder.resolve().is_relative_to(table.resolve()):
        folder = table.resolve().parent
    names = (f"{stem_of(table)}-{label}{f'-{n}' if n > 1 else ''}{ending}" for n in count(1))
    paths = (folder / name for name in names)
    return next(path for path in paths if not path.exists() and not beside(path).exists())


def was_split(table: Any) -> bool:
    """Whether a job's input is a part of a split, or was made from one."""
    steps = lineage_of(Path(table).expanduser()) if isinstance(table, str | os.PathLike) else []
    table = table.dataset if isinstance(table, Written) else table
    if isinstance(table, Loaded):
        steps = table.origin.passport.table.lineage or []
    return any(step.command == "split" for step in steps)


def offer_evaluation(
    result: Written, files: Mapping[str, Path], target: str | None
) -> Offer | None:
    """After the last step before the user's own model. `files` has the parts that were saved."""
    if target is None:
        return None
    train, test = ("train", "test") if "test" in result.frames else ("train_1", "test_1")
    if test not in result.frames:
        return None
    if not files:
        reason = f'Fit your model on .frames["{train}"], predict .frames["{test}"], and then:'
        scored = {"truth": target, "score": Code("predictions")}
        return Offer(reason, "evaluate", Code(f"result.datasets[{test!r}]"), scored)
    reason = (
        f"Fit your model on {files[train].name}. Add a column named prediction to a copy of "
        f"{files[test].name}, save it as predictions.csv, and then:"
    )
    options = {"truth": target, "score": "prediction", "made_from": files[test]}
    return Offer(reason, "evaluate", Path("predictions.csv"), options)
