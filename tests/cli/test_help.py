import shlex

import pytest
from typer.main import get_command

from tabwitness.cli.app import app_for
from tabwitness.cli.catalog import PLACES
from tabwitness.cli.examples import EXAMPLES


@pytest.mark.parametrize("name", PLACES)
def test_each_command_has_examples_that_parse(name):
    assert any(line.startswith(name) for line in EXAMPLES[name])
    for line in EXAMPLES[name]:
        words = shlex.split(line.replace("\\\n", ""))
        command = get_command(app_for(words))
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert not command.make_context(name, words).args


def test_help_groups_the_options_and_ends_with_examples(run):
    code, out, _ = run("split", "--help")
    assert code == 0 and out.startswith("Usage: tabwitness split FILE [OPTIONS]")
    order = ["--out", "--target COLUMN", "Output options", "--json", "Reading options", "--sheet"]
    places = [out.index(f"{text} " if text == "--out" else text) for text in [*order, "Examples:"]]
    assert places == sorted(places) and "Reading:" not in out
    assert run("help", "split")[:2] == (0, out)
    assert run("help")[:2] == run("--help")[:2]
