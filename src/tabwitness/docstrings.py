"""A public function's docstring, completed from its options and its result."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from typing import get_args

from tabwitness.keywords import with_keywords
from tabwitness.options import Options, keywords_of

_TABLE = (
    "The table: a pandas, Polars or Arrow table; a Dataset; the path of a file or a folder, or a "
    "pattern; or a database's file, URL, connection or relation."
)


def documented(
    run: Callable[..., object], own: Sequence[inspect.Parameter], declared: type[Options]
) -> str:
    """The function's docstring, with its parameters and its result in NumPy's style."""
    entries = [
        (parameter.name, _TABLE if argument.metavar == "FILE" else argument.help)
        for parameter, argument in zip(own, declared.arguments, strict=True)
    ]
    for name, _, default, option in keywords_of(declared):
        stated = "" if default in (None, (), inspect.Parameter.empty) else f" : default {default!r}"
        entries.append((name + stated, with_keywords(option.help, declared)))
    returned = inspect.signature(run).return_annotation
    result = (get_args(returned) or [returned])[0]
    summary = (inspect.getdoc(result) or "").partition("\n\n")[0]
    doc = inspect.cleandoc(run.__doc__ or declared.__doc__ or "").partition("\n\nReturns\n")
    prose, prompt, example = doc[0].partition("\n\n>>> ")
    sections = [prose, _section("Parameters", entries)]
    if doc[1]:
        return "\n\n".join(sections) + doc[1] + doc[2]
    sections.append(_section("Returns", [(result.__name__, summary)]))
    return "\n\n".join(sections) + (f"\n\nExamples\n--------\n>>> {example}" if prompt else "")


def _section(title: str, entries: Sequence[tuple[str, str]]) -> str:
    lines = [
        f"{name}\n{textwrap.indent(textwrap.fill(text, 92), '    ')}" for name, text in entries
    ]
    return "\n".join([title, "-" * len(title), *lines])
