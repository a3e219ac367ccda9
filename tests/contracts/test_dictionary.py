import csv
import json
import threading
from datetime import date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

import tabwitness as tw
from tabwitness import InputError
from tabwitness.dataset.source import TableSource
from tabwitness.experiments.llm import endpoint
from tabwitness.passports.dictionary import cells_of
from tabwitness.passports.files import load_passport
from tabwitness.scan.local import LocalScan

ROWS = 600
PASSPORT = Path("t.csv.passport.json")
either_format = pytest.mark.parametrize("name", ["d.csv", "d.xlsx"])


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    signal, late, noise = random.normal(size=(3, ROWS))
    frame = pl.DataFrame(
        {
            "age": np.where(np.arange(ROWS) % 20, random.integers(20, 70, ROWS), -999),
            "score": signal.round(3),
            "calls": late.round(3),
            "city": random.choice(["Paris, TX", "Rome", "007"], ROWS),
            "born": [date(1990, 1, 1) + timedelta(int(n)) for n in random.integers(0, 999, ROWS)],
            "left": (signal + late + noise > 0).astype(int),
        }
    )
    monkeypatch.chdir(tmp_path)
    frame.write_csv("t.csv")
    return frame


def declared(table=None):
    fields = (table or load_passport(PASSPORT).table).table_schema.fields
    return {(f.name, fact): text for f in fields for fact, text in cells_of(f).items() if text}


def rows_of(name):
    if name.endswith(".xlsx"):
        return [list(row) for row in openpyxl.load_workbook(name).active.values]
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def save(rows, name, separator=",", encoding="utf-8"):
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)
        return
    with Path(name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def edit(name, **by_column):
    rows = rows_of(name)
    for row in rows:
        for heading, value in by_column.get(row[0], {}).items():
            row[rows[0].index(heading)] = value
    save(rows, name)


@either_format
def test_an_unedited_dictionary_declares_nothing(name):
    tw.declare("t.csv", "score", unit="1-2", min=-9.125, cap=[3.5], missing=["a;b", "-7.0"])
    tw.declare("t.csv", "score", not_applicable=["n, a"], meaning="two\nlines")
    tw.declare("t.csv", "born", max="2000-01-02")
    before = PASSPORT.read_bytes()
    made = tw.dictionary("t.csv", out=name, target="left")
    assert "write -999 under missing" in made.frame["questions"][0]
    assert tw.declare("t.csv", dictionary=name).edits == ()
    assert PASSPORT.read_bytes() == before


@either_format
def test_edits_equal_the_same_declarations_made_one_by_one(name, table, monkeypatch):
    tw.dictionary("t.csv", out=name)
    edit(
        name,
        age={"missing": "-999, n/a", "unit": "years", "min": 0, "max": 120.5, "cap": 69},
        calls={"known_at": " After"},
        city={"allowed": "Paris, TX; Rome; 7", "type": "Text"},
        born={"min": datetime(1980, 2, 1) if name == "d.xlsx" else "01.02.1980"},
    )
    scans, run = [], LocalScan.run_survey
    monkeypatch.setattr(LocalScan, "run_survey", lambda scan: scans.append(1) or run(scan))
    tw.declare("t.csv", dictionary=name)
    assert len(scans) == 1
    data = tw.load(table).declare("age", missing=[-999, "n/a"], unit="years", min=0, max=120.5)
    data = data.declare("age", cap=69).declare("calls", known_at="after")
    data = data.declare("city", allowed=["Paris, TX", "Rome", "007"], type="string")
    assert declared() == declared(data.declare("born", min="1980-02-01").passport)


def test_a_sheet_as_another_locale_saves_it():
    tw.declare("t.csv", "born", min="1980-02-01")
    tw.declare("t.csv", "calls", unit="a day")
    rows = [
        ["Our dictionary"],
        [],
        ["Owner", "MAX", "Known at", "Column", "Min", "Description", "Missing"],
        ["Zoé", "1.234,5", "BEFORE", "Score ", "-9,5", "Qualité; de 0 à 9", "-99,5"],
        ["", "", "", "", "", "", ""],
        ["", "12/31/2020", "", "born", "01/02/1980", "", "12/31/9999"],
    ]
    save(rows, "d.csv", ";", "cp1252")
    result = tw.declare("t.csv", dictionary="d.csv")
    assert declared() == {
        ("score", "meaning"): "Qualité; de 0 à 9",
        ("score", "known_at"): "before",
        ("score", "missing"): "-99.5",
        ("score", "min"): "-9.5",
        ("score", "max"): "1234.5",
        ("calls", "unit"): "a day",
        ("born", "missing"): "9999-12-31",
        ("born", "min"): "1980-02-01",
        ("born", "max"): "2020-12-31",
    }
    assert '"Owner"' in result.notices[0].message


@either_format
def test_clearing_withdraws_but_an_old_or_a_colleagues_blank_does_not(name):
    tw.declare("t.csv", "age", missing=[-999], not_applicable=[-1], min=0)
    tw.dictionary("t.csv", out=name)
    tw.dictionary("t.csv", out=f"other-{name}")
    tw.declare("t.csv", "score", unit="points")
    edit(name, age={"missing": None, "min": None}, calls={"unit": "a day"})
    tw.declare("t.csv", dictionary=name)
    kept = {("age", "not_applicable"): "-1", ("score", "unit"): "points"}
    result = tw.declare("t.csv", dictionary=f"other-{name}")
    assert declared() == kept | {("calls", "unit"): "a day"}
    assert "unit of score" in result.notices[0].message
    edit(name, calls={"unit": None})
    tw.declare("t.csv", dictionary=name)
    assert declared() == kept


def test_every_wrong_cell_is_named_and_nothing_is_written(run):
    tw.dictionary("t.csv", out="d.csv")
    edit(
        "d.csv",
        age={"unit": "years", "min": 5, "max": 1, "known_at": "later"},
        score={"max": "1,000", "cap": "high"},
        calls={"column": "cals", "unit": "a day"},
        city={"min": 1},
        born={"min": "01/02/1980", "type": "day"},
    )
    code, _, error = run("declare", "t.csv", "--from", "d.csv")
    assert code == 2 and not PASSPORT.exists()
    assert {line.split(":")[0].strip() for line in error.splitlines()[1:]} == {
        'Row 2 ("age"), known_at', 'Row 2 ("age"), min', 'Row 3 ("score"), max',
        'Row 3 ("score"), cap', "Row 4, column", 'Row 5 ("city"), min', 'Row 6 ("born"), min',
        'Row 6 ("born"), type',
    }  # fmt: skip


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('column,unit\nage,"years\nscore,points\n', "unclosed quote"),
        ("column,meaning,unit\nage,in years, rounded,years\n", "more cells"),
        ("column,unit\nage,years\nAGE,months\n", "row 2 too"),
        ("column,unit,Unit\nage,years,months\n", "twice"),
        ("a,b\n1,2\n", "not a data dictionary"),
        ("", "not a data dictionary"),
        ("PK\x03\x04 and no more", "damaged"),
    ],
)
def test_a_broken_dictionary_names_its_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        tw.declare("t.csv", dictionary=write(text, "d.csv"))


@either_format
def test_only_an_unedited_dictionary_is_overwritten(name):
    changes = (
        lambda rows: rows[:-1],
        lambda rows: [[*row, "note"] for row in rows],
        lambda rows: [*rows[:-1], [*rows[-1][:3], "mine", *rows[-1][4:]]],
    )
    for change in changes:
        Path(name).unlink(missing_ok=True)
        tw.dictionary("t.csv", out=name)
        tw.dictionary("t.csv", out=name, target="left")
        save(change(rows_of(name)), name)
        before = Path(name).read_bytes()
        with pytest.raises(InputError, match="not overwritten"):
            tw.dictionary("t.csv", out=name)
        assert Path(name).read_bytes() == before


@either_format
def test_names_and_text_stay_text_and_come_back(name):
    names = ["=1+1", "+x", "@y", "-z", "007", "7", "1E5", "SEPT2", "TRUE", "'q"]
    names += ['a;=b,"c"', "line\nbreak", "_x0041_", "1/2"]
    frame = pl.DataFrame({one: range(30) for one in names})
    data = tw.load(frame).declare("7", meaning="=SUM(A1)")
    tw.dictionary(data, out=name)
    tw.dictionary(data, out=name)  # refused, had any cell come back changed
    rows = rows_of(name)
    if name == "d.xlsx":
        cells = [cell for row in openpyxl.load_workbook(name).active for cell in row if cell.value]
        assert {cell.data_type for cell in cells} == {"s"}
    else:
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
        assert [row[0] for row in rows[5:10]] == ["'007", "7", "'1E5", "'SEPT2", "'TRUE"]
    if name == "d.xlsx":  # openpyxl would save "=1+1" as a formula
        book = openpyxl.load_workbook(name)
        for row in book.active.iter_rows(min_row=2):
            row[rows[0].index("unit")].value = "m"
        book.active.delete_rows(2 + names.index("_x0041_"))  # and it unescapes this one
        names.remove("_x0041_")
        book.save(name)
    else:
        edit(name, **{row[0]: {"unit": "m"} for row in rows[1:]})
    expected = {(one, "unit"): "m" for one in names} | {("7", "meaning"): "=SUM(A1)"}
    assert declared(data.declare(dictionary=name).passport) == expected


def test_in_memory_nothing_is_written(table):
    frame = tw.dictionary(table.to_pandas()).frame.set_index("column")
    frame.loc["age", ["unit", "max"]] = ["years", 120]
    data = tw.load(table).declare(dictionary=frame)
    assert declared(data.passport) == {("age", "unit"): "years", ("age", "max"): "120"}
    cleared = tw.dictionary(data).frame.with_columns(max=None)
    assert declared(data.declare(dictionary=cleared).passport) == {("age", "unit"): "years"}
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_the_audit_points_to_it_only_when_it_has_many_questions(table):
    assert "tabwitness dictionary" not in str(tw.audit("t.csv"))
    many = {f"age{n}": table["age"].shuffle(n) for n in range(9)}
    table.with_columns(**many).write_csv("wide.csv")
    assert "tabwitness dictionary wide.csv --out" in " ".join(str(tw.audit("wide.csv")).split())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.sent.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        choice = {"finish_reason": self.server.end, "message": {"content": self.server.reply}}
        content = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "RETRIES", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        answers = [{"name": "calls", "meaning": "Exit calls", "unit": "n", "known_at": "After"}]
        server.sent, server.end, server.reply = [], "stop", f"```json\n{json.dumps(answers)}\n```"
        server.options = {"endpoint": f"http://127.0.0.1:{server.server_port}/v1", "model": "m"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def drafted_in(audit):
    return [finding for finding in audit.findings if "language model" in finding.message]


def test_a_models_answer_is_a_priced_question_and_no_declaration(server):
    honest = tw.audit("t.csv", target="left").ladder[-1].score
    made = tw.dictionary("t.csv", out="d.xlsx", target="left", **server.options)
    assert made.frame.row(2, named=True)["model_known_at"] == "after"
    tw.declare("t.csv", dictionary="d.xlsx")
    assert declared() == {} and "declared" not in PASSPORT.read_text()
    audit = tw.audit("t.csv", target="left")
    (question,) = drafted_in(audit)
    assert (question.level, question.columns) == ("question", ("calls",))
    assert audit.ladder[-1].score == question.cost.as_is == honest
    assert not drafted_in(tw.audit("t.csv", target="score"))
    edit("d.xlsx", calls={"known_at": "after"})
    tw.declare("t.csv", dictionary="d.xlsx")
    audit = tw.audit("t.csv", target="left")
    assert not drafted_in(audit)
    assert audit.ladder[-1].score == pytest.approx(question.cost.corrected)
    assert question.cost.corrected < honest - 0.05


def test_a_frames_draft_stays_in_memory(server, table):
    made = tw.dictionary(table, target="left", **server.options)
    assert drafted_in(tw.audit(made.dataset, target="left")) and not PASSPORT.exists()


def test_no_cell_is_sent(server):
    cells = {"word": "MARKER", "count": 8675309, "day": date(1871, 3, 4), "share": 0.31337}
    pl.DataFrame([cells] * 30).write_csv("marked.csv")
    tw.declare("marked.csv", "count", meaning="Own words", missing=[8675309], max=8675309)
    tw.declare("marked.csv", "word", allowed=["MARKER"])
    shown = tw.dictionary("marked.csv", target="word", dry_run=True, **server.options).prompts
    assert not server.sent
    tw.dictionary("marked.csv", target="word", **server.options)
    (sent,) = server.sent
    assert json.loads(sent)["messages"] == [{"role": "user", "content": shown[0]}]
    assert "Own words" in sent and "share" in sent
    assert not [cell for cell in ("MARKER", "8675309", "1871", "31337", "marked") if cell in sent]


def test_a_header_that_may_be_cells_is_not_sent(server, write):
    people = write("".join(f"Person {a}{b},Street {b}{a}\n" for a in "abcde" for b in "fghij"))
    with pytest.raises(InputError, match="nothing was sent"):
        tw.dictionary(people, **server.options)
    assert not server.sent
    tw.dictionary(people, header=False, **server.options)
    assert "Person" not in server.sent[0]


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot help.",
        '[{"name": "age", "meaning": ',
        '[{"a":' * 5000,
        '[{"name": ["age"]}, 7, {"name": "ghost", "known_at": "after"}]',
        '[{"name": "left", "known_at": "after"}, {"name": "score", "known_at": ["after"]}]',
        '[{"name": "age", "meaning": "=CMD()\\u001b<script>\\ud800", "unit": {}, "min": 99, '
        '"missing": [30], "model": "a person", "tabwitness:knownAt": "after"}]',
    ],
    ids=range(6),
)
def test_a_bad_reply_sets_nothing(server, reply):
    server.reply = reply
    made = tw.dictionary("t.csv", out="d.csv", target="left", **server.options)
    assert "no readable answer" in made.notices[0].message and not drafted_in(made)
    assert "<script>" not in made.to_html() and "\x1b" not in Path("d.csv").read_text("utf-8")
    assert not [cell for row in rows_of("d.csv") for cell in row if cell.startswith("=")]
    tw.declare("t.csv", dictionary="d.csv")
    fields = TableSource.of("t.csv", None).passport.table.fields_by_name()
    assert declared() == {} and "ghost" not in fields
    assert {field.draft.model for field in fields.values() if field.draft} <= {"m"}


def test_an_unfinished_reply_is_not_used(server):
    server.end = "length"
    with pytest.raises(InputError, match="uses up its tokens"):
        tw.dictionary("t.csv", out="d.csv", target="left", **server.options)
    assert not Path("d.csv").exists() and not PASSPORT.exists()
