"""The manual's shell sessions run as shown, its commands exist, and its links lead somewhere."""

import doctest
import re
import runpy
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from tabwitness.checks.catalog import CHECKS
from tabwitness.cli.app import app_for

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
REFERENCE = ROOT / "docs" / "reference"


def name_of(page):
    return page.relative_to(ROOT).as_posix()


every_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def text_of(page):
    return page.read_text(encoding="utf-8").replace("\\\n", "")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in text_of(page)], ids=name_of
)
def test_sessions_run_as_shown(page, run):
    for kind, block in BLOCK.findall(text_of(page)):
        if kind == "python":
            exec(block, names := {})
            for test in (value for name, value in names.items() if name.startswith("test_")):
                test()
        for step in block.split("$ tabwitness ")[1:] if kind == "console" else ():
            line, shown = step.split("\n", 1)
            code, printed, notices = run(*shlex.split(line, comments=True))
            assert code == line.endswith("# exits 1"), notices
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown or "...", printed, flags), printed


@every_page
def test_commands_and_options_exist(page):
    for line in re.findall(
        r"(?:^|`|\$ |: )tabwitness ([a-z][^`\n#]*)", code_in(page), re.MULTILINE
    ):
        command, words = get_command(app_for(line.split())), line.split()
        while hasattr(command, "commands") and words and words[0] != "...":
            command = command.commands[words.pop(0)]
        known = {name for flag in command.params for name in (*flag.opts, *flag.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", line)) <= known | {"--help"}, line


def code_in(page):
    text = text_of(page)
    blocks = [block for kind, block in BLOCK.findall(text) if kind in ("sh", "console", "yaml")]
    return "\n".join(blocks + re.findall(r"`[^`\n]+`", BLOCK.sub("", text)))


@every_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text_of(page))
    ):
        target = page.parent / name if name else page
        assert target.is_file(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
            assert anchor in slugs, f"{name}#{anchor}"


def test_every_command_and_check_has_its_reference():
    assert all((REFERENCE / f"{name}.md").is_file() for name in get_command(app_for()).commands)
    titles = re.findall(r"^#+ `?([\w-]+)", text_of(REFERENCE / "checks.md"), re.MULTILINE)
    assert {check.name for check in CHECKS} <= set(titles)


def test_every_page_is_in_the_index():
    index = ROOT / "docs" / "README.md"
    names = (page.relative_to(index.parent).as_posix() for page in PAGES[2:] if page != index)
    assert [name for name in names if f"]({name})" not in text_of(index)] == []


def test_the_generated_pages_are_current():
    for name, make in runpy.run_path(ROOT / "docs" / "generate.py")["PAGES"].items():
        text = (REFERENCE / name).read_text(encoding="utf-8")
        assert text == make(), "Run python docs/generate.py."
