"""A result as a test: JUnit XML for a CI server, and the message of a failed assertion."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tabwitness.findings import CheckOutcome, Finding, Outcome
from tabwitness.levels import Level
from tabwitness.phrasing import counted, printable, shortened
from tabwitness.report.blocks import Document

# A failure should fit a screen or two, and GitLab reads no report over 30 MB.
_MOST_FINDINGS, _MOST_PLACES, _LONGEST_LINE = 20, 10, 2000
# XML forbids these two besides the control characters. CI servers read [[ATTACHMENT|path]] in a
# test's output as an order to publish that file.
_NOT_TEXT_IN_JUNIT = re.compile(r"[\ufffe\uffff]|\[(?=\[[A-Z]+\|)")
_UNRUN = {Outcome.SKIPPED: "Skipped", Outcome.NOT_APPLICABLE: "Did not apply"}


def failure_message(
    document: Document, findings: Sequence[Finding], checks: Sequence[CheckOutcome], level: Level
) -> str:
    failing = [finding for finding in findings if finding.level.reaches(level)]
    crashed = [check for check in checks if check.outcome is Outcome.CRASHED]
    causes = [f"{counted(len(failing), 'finding')} at level {level} or above"] if failing else []
    if crashed:
        causes.append(f"{counted(len(crashed), 'check')} crashed")
    lines = [
        f"{document.kind} of {document.title}: {', and '.join(causes)}.",
        *(f"crashed ({check.check}): {check.reason}" for check in crashed),
        *_lines(failing),
    ]
    return "\n".join(map(printable, lines))


def junit_xml(
    document: Document, findings: Sequence[Finding], checks: Sequence[CheckOutcome], level: Level
) -> str:
    """Each name occurs once, since GitLab drops a second case of the same name."""
    suite = Element("testsuite", name=_text(f"tabwitness {document.kind}: {document.title}"))
    # Jenkins reads the dots as packages.
    parts = ("tabwitness", document.kind, document.title)
    classname = _text(".".join(part.replace(".", "_") for part in parts))
    names = dict.fromkeys(item.check for group in (checks, findings) for item in group)
    for name in names or [document.kind]:  # Jenkins fails a report with no test
        case = SubElement(suite, "testcase", classname=classname, name=_text(name), time="0")
        own = [finding for finding in findings if finding.check == name]
        _judge(case, own, [check for check in checks if check.check == name], level)
    totals = {
        "tests": str(len(suite)),
        "failures": str(len(suite.findall("*/failure"))),
        "errors": str(len(suite.findall("*/error"))),
        "time": "0",  # the same input gives the same file
    }
    suite.attrib |= totals | {"skipped": str(len(suite.findall("*/skipped")))}
    root = Element("testsuites", {"name": "tabwitness"} | totals)
    root.append(suite)
    indent(root)
    # In ASCII, so that it is right in whatever encoding a caller saves it.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _judge(
    case: Element, findings: Sequence[Finding], checks: Sequence[CheckOutcome], level: Level
) -> None:
    """GitLab shows only an element's text, so that repeats the message."""

    def add(tag: str, lines: Sequence[str], **attributes: str) -> None:
        safe = {name: _text(value) for name, value in attributes.items()}
        SubElement(case, tag, safe).text = "\n".join(map(_text, lines))

    failing = [finding for finding in findings if finding.level.reaches(level)]
    crashes = [f"Crashed: {check.reason}" for check in checks if check.outcome is Outcome.CRASHED]
    unrun = [f"{_UNRUN[c.outcome]}: {c.reason}" for c in checks if c.outcome in _UNRUN]
    if crashes:
        add("error", [*crashes, *_lines(failing)], message=crashes[0], type="crashed")
    elif failing:
        add("failure", list(_lines(failing)), message=failing[0].message, type=failing[0].level)
    elif unrun:
        add("skipped", unrun, message=unrun[0])
    if milder := [finding for finding in findings if not finding.level.reaches(level)]:
        add("system-out", list(_lines(milder)))


def _lines(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings[:_MOST_FINDINGS]:
        yield f"{finding.level} ({finding.check}): {finding.message}"
        noun, places = ("lines", finding.lines) if finding.lines else ("rows", finding.rows)
        where = f"Example {noun}: {', '.join(map(str, places[:_MOST_PLACES]))}." if places else ""
        yield from (f"    {line}" for line in (where, finding.advice, finding.command) if line)
    if left_out := findings[_MOST_FINDINGS:]:
        yield f"And {counted(len(left_out), 'more finding')}. The JSON output lists them all."


def _text(text: str) -> str:
    line = printable(shortened(str(text), _LONGEST_LINE))
    return _NOT_TEXT_IN_JUNIT.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
