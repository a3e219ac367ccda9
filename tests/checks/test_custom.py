"""A user's own checks."""

import json
from datetime import date

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import Check, Finding, InputError, Level
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.findings import Cost, Exhibit
from tabwitness.scan.plan import Watch

WORD, NUMBER = "Zanzibarite", 48151623


def orders(rows=200):
    random = np.random.default_rng(0)
    due = random.integers(20, 80, rows)
    shipped = due - random.integers(0, 15, rows)
    shipped[4::10] = due[4::10] + 2
    return pl.DataFrame({"due": due, "shipped": shipped, "weight": random.normal(50, 5, rows)})


def find_late(table):
    frame = table.to_polars()
    late = frame["shipped"] > frame["due"]
    yield Finding("late", "warning", "Shipped late.", columns=["shipped", "due"], rows=late)


LATE = Check("late", find_late, "Every order was on time.")


def outcome(result, name):
    return next((check.outcome, check.reason) for check in result.checks if check.check == name)


def audit_yielding(*findings, **options):
    return tabwitness.audit(orders(), checks=[Check("mine", lambda _: findings)], **options)


def test_its_finding_is_in_the_result_the_report_and_the_gate(tmp_path):
    assert not tabwitness.audit(orders()).fails("warning")
    result = tabwitness.audit(orders(), checks=[LATE], html=tmp_path / "page.html")
    finding = result.findings[0]
    assert finding.level is Level.WARNING and finding.columns == ("shipped", "due")
    assert (finding.count, finding.rows) == (20, tuple(range(5, 100, 10)))
    assert result.fails("warning") and not result.fails("error")
    assert outcome(result, "late") == ("found", "1 finding.")
    assert json.loads(result.to_json())["findings"][0]["check"] == "late"
    assert "Shipped late." in str(result)
    assert "Shipped late." in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_rows_may_be_an_expression_whose_nulls_select_nothing():
    late = (pl.col("shipped") > pl.col("due")).shift(1)
    finding = audit_yielding(Finding("mine", "error", "After a late one.", rows=late)).findings[0]
    assert (finding.count, finding.rows[:2]) == (20, (6, 16))


def test_a_selection_of_no_rows_is_a_pass():
    result = tabwitness.audit(orders().with_columns(due=pl.col("due") + 2), checks=[LATE])
    assert outcome(result, "late") == ("passed", "Every order was on time.")


@pytest.mark.parametrize("level", list(Level))
@pytest.mark.parametrize("columns", [(), "due"])
def test_a_bare_finding_is_reported(level, columns):
    result = audit_yielding(Finding("mine", str(level), "<b>Odd</b>.", columns))
    assert outcome(result, "mine")[0] == "found"
    assert "&lt;b&gt;Odd" in result.to_html() and "<b>Odd" not in result.to_html()


@pytest.mark.parametrize(
    ("value", "shown"), [(np.int64(3), 3), (date(2020, 1, 2), "2020-01-02"), (np.nan, "nan")]
)
def test_any_value_can_be_written_as_json(value, shown):
    result = audit_yielding(Finding("mine", "error", "Odd.", value=value, rows=np.array([7, 2])))
    found = json.loads(result.to_json())["findings"][0]
    assert (found["value"], found["rows"], found["count"]) == (shown, [2, 7], 2)


def test_it_sees_typed_cells_without_proven_codes(write):
    path = write("age,seen\n" + "".join(f"{age},2020-01-02\n" for age in [*range(20, 70), -999]))
    seen = []
    tabwitness.audit(path, checks=[Check("mine", lambda table: seen.extend(table.iter_batches()))])
    [(first_row, batch)] = seen
    assert first_row == 1 and batch.row(-1) == (None, date(2020, 1, 2))


@pytest.mark.parametrize(
    ("finding", "reason"),
    [
        ("text", "yielded a str"),
        (Finding("outlier", "error", "Odd."), 'named "mine"'),
        (Finding("mine", "severe", "Odd."), "error, warning, question, note"),
        (Finding("mine", "error", "Odd.", "wieght"), "weight"),
        (Finding("mine", "error", "Odd.", rows=[0]), "from 1 to 200"),
        (Finding("mine", "error", "Odd.", rows=[True, False]), "a Boolean for each row"),
    ],
)
def test_a_malformed_finding_is_a_crash_that_says_why(finding, reason):
    ended, why = outcome(audit_yielding(finding), "mine")
    assert ended == "crashed" and reason in why


@pytest.mark.parametrize("error", [KeyError, InputError])
def test_a_crash_hides_no_other_check(error):
    def crash(table):
        raise error("oops")

    result = tabwitness.audit(orders(), checks=[Check("broken", crash), LATE])
    assert result.crashed and "broken crashed" in str(result) and "oops" in str(result)
    assert result.findings[0].check == "late"


@pytest.mark.parametrize(
    "checks", [[Check("outlier", find_late)], [LATE, LATE], [find_late], [Check("a b", find_late)]]
)
def test_a_clashing_or_malformed_check_is_refused(checks):
    with pytest.raises(InputError, match="check"):
        tabwitness.audit(orders(), checks=checks)


def test_it_can_be_dismissed(tmp_path):
    orders().write_csv(path := tmp_path / "orders.csv")
    tabwitness.declare(path, dismiss=LATE, reason="agreed with the buyer")
    result = tabwitness.audit(path, checks=[LATE])
    assert not result.fails("warning") and result.dismissed[0].finding.check == "late"


def test_redaction_shows_only_its_declared_text():
    def leak(table):
        yield Finding(
            "leaky", "error", WORD, "due", WORD, 0, WORD, Cost("rows", NUMBER, NUMBER), WORD,
            [WORD], [3, 4], lines=(NUMBER,), command=WORD,
            exhibit=Exhibit(parts=((WORD, NUMBER, True),)),
        )  # fmt: skip
        raise ValueError(WORD)

    checks = [
        Check("leaky", leak, WORD, redacted="Odd in {count} rows.", redacted_advice="Look."),
        Check("plain", lambda _: [Finding("plain", "warning", WORD)]),
        Check("passing", lambda _: [], WORD),
        Check("by-name", lambda _: [Finding(WORD, "error", "Odd.")]),
        Check("by-column", lambda _: [Finding("by-column", "error", "Odd.", WORD)]),
        Check("by-row", lambda _: [Finding("by-row", "error", "Odd.", rows=[NUMBER])]),
    ]

    def texts(result):
        return "".join([str(result), result.to_json(), result.to_html(), repr(result.findings)])

    whole = texts(tabwitness.audit(orders(), checks=checks))
    assert WORD in whole and str(NUMBER) in whole
    result = tabwitness.audit(orders(), checks=checks, redact=True)
    assert WORD not in texts(result) and str(NUMBER) not in texts(result).replace(",", "")
    told = [(finding.message, finding.advice) for finding in result.findings[:2]]
    assert told == [("due: odd in 2 rows.", "Look."), ("This check found a problem.", "")]


def test_batches_are_numbered_across_the_parts_of_a_table(tmp_path):
    orders().head(120).write_csv(tmp_path / "part-1.csv")
    orders().tail(80).write_csv(tmp_path / "part-2.csv")

    def find_in_batches(table):
        rows = [
            first + at
            for first, batch in table.iter_batches()
            for at in (batch["shipped"] > batch["due"]).arg_true()
        ]
        yield Finding("late", "error", "Shipped late.", rows=rows[-2:])

    result = tabwitness.audit(tmp_path, checks=[Check("late", find_in_batches)])
    assert result.findings[0].rows == (185, 195)


def test_a_rule_is_counted_by_the_scan_and_its_cells_are_told_once():
    def suspect_heavy(view):
        yield Suspect("heavy", Level.ERROR, view.named("weight").index, Watch(500, 1e9), ())

    def find_heavy(dataset):
        for column, suspect, hits in dataset.flagged("heavy"):
            yield Finding("heavy", suspect.level, "Too heavy.", column.name, rows=hits.rows)

    table = orders().with_columns(orders()["weight"].scatter(9, 7312.4))
    assert "outlier" in [finding.check for finding in tabwitness.audit(table).findings]
    result = tabwitness.audit(table, checks=[Check("heavy", find_heavy, rule=suspect_heavy)])
    assert (result.findings[0].check, result.findings[0].rows) == ("heavy", (10,))
    assert outcome(result, "outlier")[0] == "passed"
