"""JUnit reports are read back with junitparser."""

from dataclasses import replace

import polars as pl
import pytest
from junitparser import JUnitXml

import tabwitness
from tabwitness import Finding, Level
from tabwitness.findings import CheckOutcome, Outcome
from tabwitness.report.blocks import Document

AGES = pl.DataFrame({"age": [*range(20, 70), -999, -999, -999]})


@pytest.fixture(scope="module")
def audit():
    return tabwitness.audit(AGES)


def result_of(audit, findings, outcomes, title="t.csv"):
    checks = tuple(CheckOutcome(*outcome) for outcome in outcomes)
    document = Document("audit", title, "", "", None, [])
    return replace(audit, found=tuple(findings), checks=checks, describe=lambda _: document)


def cases_of(xml):
    [suite] = JUnitXml.fromstring(xml.encode())
    stated = suite.tests, suite.failures, suite.errors, suite.skipped
    suite.update_statistics()
    assert stated == (suite.tests, suite.failures, suite.errors, suite.skipped)
    cases = {case.name: case for case in suite}
    assert len(cases) == suite.tests
    return cases


def test_each_check_is_a_case_with_its_own_end(audit):
    findings = [
        Finding("grave", Level.ERROR, "Bad."),
        Finding("grave", Level.NOTE, "Aside."),
        Finding("mild", Level.QUESTION, "Odd?"),
        Finding("partly", Level.WARNING, "Seen."),
        Finding("unlisted", Level.WARNING, "Met."),
    ]
    outcomes = [
        ("grave", Outcome.FOUND, ""),
        ("mild", Outcome.FOUND, ""),
        ("fine", Outcome.PASSED, ""),
        ("partly", Outcome.SKIPPED, "Too wide."),
        ("idle", Outcome.NOT_APPLICABLE, "No clock."),
        ("broken", Outcome.PASSED, ""),
        ("broken", Outcome.CRASHED, "KeyError: 1"),
    ]
    result = result_of(audit, findings, outcomes)

    def ends(level):
        cases = cases_of(result.to_junit(level)).items()
        return {name: type(end).__name__ for name, case in cases for end in case.result}

    always = {"grave": "Failure", "idle": "Skipped", "broken": "Error"}
    assert ends("error") == always | {"partly": "Skipped"}
    assert ends("warning") == always | {"partly": "Failure", "unlisted": "Failure"}
    assert ends("question") == ends("warning") | {"mild": "Failure"}
    cases = cases_of(result.to_junit())
    assert cases["fine"].is_passed and cases["fine"].classname == "tabwitness.audit.t_csv"
    assert "Odd?" in cases["mild"].system_out and "Aside." not in cases["grave"].result[0].text
    assert "KeyError: 1" in cases["broken"].result[0].text


def test_users_text_stays_text(audit):
    text = '<a b="c">&amp; ]]> é語 \x00\x1b\n\ud800\uffff [[ATTACHMENT|secret.txt]]'
    spelt = r'<a b="c">&amp; ]]> é語 \x00\x1b\n\ud800\uffff \u005b[ATTACHMENT|secret.txt]]'
    xml = result_of(audit, [Finding(text, Level.ERROR, text)], [], title=text).to_junit()
    [failure] = cases_of(xml)[spelt].result
    assert xml.isascii() and failure.message == spelt and failure.text.endswith(spelt)


def test_the_assertion_lists_only_what_fails(audit):
    findings = [Finding("wrong", Level.WARNING, f"Fault {at}.", rows=(4, 9)) for at in range(25)]
    result = result_of(audit, [*findings, Finding("mild", Level.NOTE, "Aside.")], [])
    result.assert_passes("error")
    with pytest.raises(AssertionError) as failed:
        result.assert_passes()
    lines = str(failed.value).splitlines()
    assert lines[:3] == [
        "audit of t.csv: 25 findings at level warning or above.",
        "warning (wrong): Fault 0.",
        "    Example rows: 4, 9.",
    ]
    assert lines[-1].startswith("And 5 more findings") and "Aside" not in str(failed.value)


def test_a_crash_fails_the_assertion_at_any_level(audit):
    with pytest.raises(AssertionError, match=r"1 check crashed\.\ncrashed \(drift\): KeyError"):
        result_of(audit, [], [("drift", Outcome.CRASHED, "KeyError")]).assert_passes("error")


def test_pytest_shows_the_users_line_and_none_of_ours(audit):
    with pytest.raises(AssertionError, match="-999 in 3 rows") as failed:
        audit.assert_passes("error")
    report = str(failed.getrepr())
    assert 'audit.assert_passes("error")' in report and "raise AssertionError" not in report
