import pickle

from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.report.blocks import Command, Document, Paragraph, Section, Table
from tabwitness.results.base import Result
from tabwitness.results.rewording import for_python
from tabwitness.splitting.options import SplitOptions


def describe(result):
    blocks = [
        Paragraph("Pass --time to split by date."),
        Table(("Value", "Reason"), [("--time", "It needs --group.")]),
        Command("tabwitness split a.csv --time day"),
    ]
    return Document("split", "a.csv", "", "Try --folds 5.", None, [Section("All", blocks, True)])


def test_a_report_names_keywords_but_keeps_cells_and_commands():
    notice = Finding("header", Level.QUESTION, "Unsure.", price="If so, pass --no-header.")
    result = for_python(Result(describe=describe, notices=(notice,)), SplitOptions, [])
    text = " ".join(str(pickle.loads(pickle.dumps(result))).split())
    assert "Try folds=5. Pass time= to split by date." in text
    assert "--time It needs group=. tabwitness split a.csv --time day" in text
    assert result.findings[0].message == "Unsure. If so, pass header=False."
