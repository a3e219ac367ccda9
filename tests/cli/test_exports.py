"""`--markdown` and `--junit`: what they write, and where they refuse to."""

import sys

import pytest
from junitparser import JUnitXml

AGES = "age\n" + "".join(f"{age}\n" for age in [*range(20, 70), -999, -999, -999])
PLAN = ("plan", "test-set", "--margin", "0.01", "--rows", "100")


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def failures(path):
    return JUnitXml.fromfile(str(path)).failures


@pytest.mark.parametrize(("level", "failed"), [("error", 0), ("warning", 1)])
def test_the_report_fails_with_the_gate(run, tmp_path, level, failed):
    code, _, _ = run(*PLAN, "--fail-on", level, "--junit", "r.xml", "--markdown", "r.md")
    assert code == failures(tmp_path / "r.xml") == failed
    assert "the test set has only 100" in (tmp_path / "r.md").read_text()


def test_a_failed_verification_is_reported(run, write, tmp_path):
    run("passport", write(AGES))
    assert run("verify", write(AGES + "33\n"), "--junit", "r.xml")[0] == 1
    assert failures(tmp_path / "r.xml") == 1


def test_a_report_may_go_into_the_folder_that_the_job_makes(run, write, tmp_path):
    assert run("split", write(AGES), "--out", "parts", "--markdown", "parts/r.md")[0] == 0
    assert "tabwitness split" in (tmp_path / "parts" / "r.md").read_text()


def test_a_job_summary_is_added_to_until_it_is_full(run, write, monkeypatch):
    summary = write("# Earlier words", "step_summary_1")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    assert [run(*PLAN, "--markdown", summary)[0] for _ in range(2)] == [0, 0]
    text = summary.read_text()
    assert text.startswith("# Earlier words\n\n") and text.count("## tabwitness") == 2
    write("x" * 2**20, summary.name)
    assert "summary is full" in run(*PLAN, "--markdown", summary)[2]
    assert summary.stat().st_size == 2**20


def test_an_empty_file_or_our_own_is_replaced_whatever_its_name(run, write):
    path = write("", "tmp.x81Kq")
    assert [run(*PLAN, "--markdown", path)[0] for _ in range(2)] == [0, 0]
    assert path.read_text().count("## tabwitness") == 1


@pytest.mark.parametrize(
    "words",
    [
        "audit data.md --markdown data.md",
        "audit data.xml --junit ./data.xml",
        "compare table.csv data.md --markdown data.md",
        "audit table.csv --markdown table.csv.passport.json",
        "audit table.csv --markdown table.audit.html",
        "audit table.csv --markdown data",
        "audit table.csv --junit data",
        "audit table.csv --markdown r.md --html r.md",
        "audit table.csv --markdown nowhere/r.md",
        "audit table.csv --markdown lake",
        "audit lake --markdown lake/summary",
        "clean table.csv --out c.csv --junit c.csv",
        "clean table.csv --out c.csv --markdown c.removed.csv",
    ],
)
def test_a_bad_name_is_refused_before_anything_is_written(run, write, tmp_path, words):
    (tmp_path / "lake").mkdir()
    for name in ("table.csv", "data.md", "data.xml", "data", "lake/part"):
        write(AGES, name)

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    code, out, error = run(*words.split())
    assert (code, out) == (2, "") and words.split()[-1].split("/")[0] in error
    assert files() == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_the_reports_of_a_private_table_are_private(run, write, tmp_path):
    write(AGES).chmod(0o600)
    run("audit", "table.csv", "--markdown", "r.md", "--junit", "r.xml")
    assert [(tmp_path / name).stat().st_mode & 0o77 for name in ("r.md", "r.xml")] == [0, 0]
