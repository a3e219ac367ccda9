import json
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from tabwitness.checks.capped import CAPPED
from tabwitness.checks.catalog import CHECKS


def coded(name="x"):
    return f'id,"{name}"\n' + "".join(
        f"{n},{-999 if n % 9 == 0 else 20 + n % 17}\n" for n in range(90)
    )


def test_demo_finds_what_it_planted_on_one_screen(run, tmp_path):
    code, out, err = run("demo")
    assert code == 0 and len(out.splitlines()) <= 24
    assert (tmp_path / err.split("Report: ")[1].strip()).is_file()
    checks = {finding["check"] for finding in json.loads(run("demo", "--json")[1])["findings"]}
    assert checks >= {
        "missing-code",
        "mixed-units",
        "outlier",
        "capped",
        "spelling-variants",
        "time-gaps",
    }
    (tmp_path / "tabwitness-demo" / "deliveries.csv").write_text("mine")
    assert run("demo")[0] == 2


def test_json_has_the_promised_keys_and_writes_no_report(run, write, tmp_path):
    code, out, err = run("audit", write(coded()), "--json", "--target", "id")
    document = json.loads(out, parse_constant=pytest.fail)
    assert (code, err, document["format"], list(tmp_path.glob("*.html"))) == (0, "", 1, [])
    assert document.keys() >= {"table", "findings", "checks", "ladder", "branches"}
    assert document["table"]["columns"][1].items() >= {
        "name": "x", "type": "integer", "missing": 10, "distinct": 17, "min": 20, "max": 36,
    }.items()  # fmt: skip
    finding = document["findings"][0]
    assert (finding["columns"], finding["value"], finding["count"]) == (["x"], -999, 10)
    assert finding["cost"].keys() == {"measure", "as_is", "corrected"}
    assert all(check["reason"] for check in document["checks"])
    assert out == run("audit", "table.csv", "--json", "--target", "id")[1].replace(
        "declare table", f"declare {tmp_path}/table"
    )


def test_the_report_goes_to_the_working_folder(run, write, tmp_path):
    assert run("audit", write(coded(), "my.data.csv"))[0] == 0
    assert [path.name for path in tmp_path.glob("*.html")] == ["my.data.audit.html"]


@pytest.mark.parametrize("name", ["x", "it's $HOME; `rm`", "-dash", "a b [red]"])
def test_the_suggested_command_opens_the_gate(run, write, name):
    path = write(coded(name), "o'dd name.csv")
    code, out, _ = run("audit", path, "--json", "--fail-on", "error")
    assert code == 1
    program, *arguments = shlex.split(json.loads(out)["findings"][0]["fix"])
    assert (program, run(*arguments)[0]) == ("tabwitness", 0)
    assert run("audit", path, "--fail-on", "warning")[0] == 0
    assert run("audit", path, "--fail-on", "note")[0] == 1


def test_cells_cannot_drive_the_terminal(run, write):
    words = ["[red]a[/red]\x1b[2J", "[RED]A[/RED]\x1b[2J"] * 9
    _, out, _ = run(
        "audit", write("n,[bold]\x1b[1m\n" + "".join(f"{n},{w}\n" for n, w in enumerate(words)))
    )
    assert "\x1b" not in out and "[red]a[/red]\\x1b[2J" in out and "[bold]" in out


def crash(_):
    raise ZeroDivisionError("planted")


@pytest.mark.parametrize("part", ["find", "rule"])
def test_a_crash_exits_3_and_the_rest_is_reported(run, write, monkeypatch, part):
    broken = [replace(check, **{part: crash}) if check is CAPPED else check for check in CHECKS]
    monkeypatch.setattr("tabwitness.checks.custom.CHECKS", broken)
    code, out, _ = run("audit", write(coded()))
    assert code == 3 and "-999" in out and "capped crashed: ZeroDivisionError" in out


def test_help_loads_no_heavy_library():
    call = [sys.executable, "-X", "importtime", "-m", "tabwitness", "--help"]
    done = subprocess.run(call, capture_output=True, text=True, check=True)
    assert "audit" in done.stdout and "typer" in done.stderr
    assert not any(name in done.stderr for name in ("polars", "numpy", "pydantic", "jinja2"))


def test_stray_words_are_explained(run, write):
    files = [write("x\n1\n", name) for name in ("a.csv", "b.csv")]
    code, _, error = run("passport", *(file.name for file in files))
    assert code == 2 and '"b.csv"' in error and "pattern in quotes" in error
    assert (
        "repeating the option" in run("evaluate", "a.csv", "--truth", "x", "--score", "p", "q")[2]
    )
