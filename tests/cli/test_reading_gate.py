"""A guess about how a file is to be read is a finding that --fail-on sees, in every command."""

import json
from random import Random

import pytest

COMMANDS = {
    "audit": [],
    "passport": [],
    "declare": ["--row", "a visit"],
    "compare": ["t.csv"],
    "agreement": ["--rater", "y", "--rater", "arm"],
    "clean": ["--out", "out.csv"],
    "split": ["--out", "parts"],
    "impute": ["--out", "out.csv"],
    "estimate": ["--column", "x"],
    "evaluate": ["--truth", "y", "--score", "p"],
    "calibrate": ["--truth", "y", "--score", "p", "--method", "sigmoid", "--out", "out.csv"],
    "features": ["--target", "y"],
    "experiment": ["--arm", "arm", "--control", "0", "--metric", "x"],
    "correlate": ["p", "x"],
    "embed": ["--method", "projection", "--out", "out.csv"],
    "cluster": ["--clusters", "2", "--out", "out.csv"],
    "plan aa": ["--metric", "x"],
    "plan experiment": ["--metric", "x", "--effect", "1"],
    "plan learning-curve": ["--target", "y"],
}


def table(header):
    draw, lines = Random(0), [header]
    for row in range(300):
        score = draw.uniform(0.05, 0.95)
        outcome = int(draw.random() < score)
        lines.append(f"{score:.4f},{outcome},{row % 2},{draw.gauss(9, 2):.2f},{draw.random():.4f}")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_header_that_is_one_name_short_fails_the_gate(run, write, command):
    write(table("p,y,arm,x"), "t.csv")
    words = [*command.split(), "t.csv", *COMMANDS[command], "--json"]
    code, printed, said = run(*words, "--fail-on", "question")
    assert (code, "Failed: there are findings" in said) == (1, True)
    assert "--row-names" in printed
    assert json.loads(printed)["format"] == 1


@pytest.mark.parametrize("command", ["audit", "clean", "split", "estimate", "experiment"])
def test_the_gate_opens_once_the_reading_is_settled(run, write, command):
    write(table("p,y,arm,x"), "t.csv")
    assert run("declare", "t.csv", "--no-row-names")[0] == 0
    assert run(command, "t.csv", *COMMANDS[command], "--fail-on", "question")[0] == 0


def test_a_guessed_thousands_mark_is_told_where_the_column_is_used(run, write):
    draw = Random(0)
    write("n,pay\n" + "".join(f'{n},"{draw.randrange(10**4, 10**5):,}"\n' for n in range(50)))
    code, printed, _ = run("estimate", "table.csv", "--column", "pay", "--fail-on", "question")
    assert code == 1 and "factor of 1,000" in " ".join(printed.split())
