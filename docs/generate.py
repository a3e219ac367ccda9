"""Writes the reference pages that are made from the code: `python docs/generate.py`."""

import inspect
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from typer.main import get_command

import tabwitness
from tabwitness.cli.app import app_for

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Made by docs/generate.py. Edit the docstrings and help texts, and run it again. -->"
# An option that this many commands describe in the same words is listed once, at the top.
SHARED_BY = 8
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
ENTRY = re.compile(r"^(\S.*)\n((?: +.*\n?)*)", re.MULTILINE)

Rows = list[tuple[str, str]]


def table(heading: str, rows: Rows) -> str:
    def cell(text: str) -> str:
        return " ".join(text.split()).replace("|", r"\|")

    lines = [f"| `{cell(name)}` | {cell(meaning)} |" for name, meaning in rows]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines]) if rows else ""


def shared_among(tables: list[Rows]) -> Rows:
    counts = Counter(row for rows in tables for row in rows)
    return [row for row, count in counts.items() if count >= SHARED_BY]


def own_table(heading: str, rows: Rows, shared: Rows) -> str:
    """The rows that are not shared, and then the names of those that are."""
    own = table(heading, [row for row in rows if row not in shared])
    names = dict.fromkeys(
        "those for reading" if meaning.startswith("Reading:") else f"`{name.split()[0]}`"
        for name, meaning in rows
        if (name, meaning) in shared
    )
    return f"{own}\n\nShared: {', '.join(names)}.".strip() if names else own


def page(*blocks: str) -> str:
    return "\n\n".join(block.strip() for block in (NOTICE, *blocks) if block.strip()) + "\n"


def commands(group, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def flags_of(command) -> Rows:
    rows = []
    for parameter in command.params:
        meaning = parameter.help or ""
        if parameter.param_type_name == "argument":
            rows.append((parameter.metavar, meaning))
            continue
        if parameter.required:
            meaning += " Required."
        elif parameter.default is not None and not parameter.is_flag:
            meaning += f" Default: {parameter.default}."
        flags = " / ".join([*parameter.opts, *parameter.secondary_opts])
        rows.append((f"{flags} {parameter.metavar or ''}".strip(), meaning))
    return rows


def options_page() -> str:
    found = dict(commands(get_command(app_for())))
    flags = {name: flags_of(command) for name, command in found.items()}
    shared = shared_among(list(flags.values()))
    blocks = [
        "# Command-line options",
        "`tabwitness COMMAND --help` prints the same.",
        "## Shared options",
        table("Option", shared),
    ]
    for name, command in found.items():
        blocks += [f"## {name}", command.help, own_table("Option", flags[name], shared)]
    return page(*blocks)


def sections_of(item) -> tuple[str, dict[str, str]]:
    """The opening text of a NumPy-style docstring, and its sections by title."""
    opening, *rest = SECTION.split(inspect.getdoc(item) or "")
    opening, prompt, example = opening.partition("\n\n>>> ")
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    return opening, sections | ({"Examples": f">>> {example}"} if prompt else {})


def entries(section: str) -> Rows:
    return [
        (name.replace(" : default ", " = "), meaning) for name, meaning in ENTRY.findall(section)
    ]


def members_of(item: type) -> Rows:
    """The documented methods and properties that the class itself defines."""
    rows = []
    for name, member in vars(item).items():
        if not name.startswith("_") and inspect.isdatadescriptor(member) | inspect.isroutine(
            member
        ):
            summary = (getattr(item, name).__doc__ or "").partition("\n\n")[0]
            if summary:
                rows.append((f"{name}()" if callable(getattr(item, name)) else name, summary))
    return rows


def described(name: str, shared: Rows) -> Iterator[str]:
    item = getattr(tabwitness, name)
    opening, sections = sections_of(item)
    yield from (f"### {name}", opening)
    for title, text in sections.items():
        if title == "Examples":
            yield f"```pycon\n{text.strip()}\n```"
        elif title in ("Parameters", "Attributes", "Returns", "Raises"):
            yield own_table(title, entries(text), shared)
        else:
            yield text
    if inspect.isclass(item):
        yield table("Member", members_of(item))


def api_page() -> str:
    names = sorted(tabwitness.__all__)
    functions = [name for name in names if name.islower()]
    sections = (sections_of(getattr(tabwitness, name))[1] for name in functions)
    shared = shared_among([entries(found.get("Parameters", "")) for found in sections])
    return page(
        "# Python API",
        "Every name is imported from `tabwitness`, and `help()` shows the same text.",
        "## Shared parameters",
        table("Parameters", shared),
        "## Functions",
        *(block for name in functions for block in described(name, shared)),
        "## Classes",
        *(block for name in names if name not in functions for block in described(name, [])),
    )


PAGES = {"options.md": options_page, "api.md": api_page}

if __name__ == "__main__":
    for file_name, make in PAGES.items():
        (FOLDER / file_name).write_text(make(), encoding="utf-8")
