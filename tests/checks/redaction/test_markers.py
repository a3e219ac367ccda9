"""A marker string and a marker number are planted wherever a result could pick them up."""

import json
import pickle
import re

import faulty
import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError
from tabwitness.checks.catalog import CHECKS
from tabwitness.checks.check import Check

WORD, NUMBER, YEAR = "Zyxqor", 987654, "2087"
# The number however it is rounded, grouped or scaled.
MARKS = re.compile(rf"{WORD}|9[,.]?8[,.]?[78][,.]?[5-7]|{YEAR}-", re.IGNORECASE)


def marked(seed, rows=1500):
    random = np.random.default_rng(seed)

    def planted(values, where, value):
        return pl.Series(values).scatter(where, value)

    def noise():
        return random.normal(50, 5, rows).round(1)

    person = random.integers(0, 60, rows)
    label = np.where(person % 2 + random.normal(0, 0.3, rows) > 0.5, f"{WORD} yes", f"{WORD} no")
    hours = np.arange(rows) + 40 * (np.arange(rows) > 700)
    hours[300] = hours[299]
    late = np.arange(rows) > rows // 2
    table = pl.DataFrame(
        {
            "at": np.datetime64(f"{YEAR}-03-01T00:00", "ms") + hours * 3_600_000,
            "person": [f"{WORD}_{one}_{at}" for at, one in enumerate(person)],
            "trait": (random.normal(size=60)[person] * 9 + noise() / 9).round(1),
            "code": planted(noise(), range(0, rows, 20), -NUMBER),
            "far": planted(noise(), [7], NUMBER),
            "capped": np.minimum(NUMBER, NUMBER - 6 + noise() - 48),
            "level": NUMBER - 50 + noise() + 10 * seed,
            "constant": np.full(rows, NUMBER),
            "words": planted(noise().astype(str), range(0, rows, 300), WORD),
            "spelt": random.choice([WORD, WORD.upper(), f"{WORD} ", "other"], rows),
            "moves": np.where(late ^ (random.random(rows) < 0.1), f"{WORD} b", f"{WORD} a{seed}"),
            "gappy": planted(noise(), np.flatnonzero((person % 2 == 1) & late), None),
            "leak": np.char.add(label, "!"),
            "label": planted(label, range(5, 9), f"{WORD} rare"),
        }
    )
    return pl.concat([table, table.head(30)])


@pytest.fixture
def files(tmp_path):
    for name, table in {"a": marked(0), "b": pl.concat([marked(1), marked(0).head(200)])}.items():
        lines = table.write_csv().splitlines()
        lines.insert(900, f"{WORD},{NUMBER}" + ",1" * 20)
        text = "\n".join([f"Export of {WORD} {NUMBER}", "", *lines])
        (tmp_path / f"{name}.csv").write_text(text + "\n")
    return tmp_path


def outputs(run, folder, *command):
    """The summary, the JSON, the page, the Markdown and the JUnit report, with the notices."""
    files = ("--html", "page.html", "--markdown", "summary.md", "--junit", "junit.xml")
    printed = [run(*command, *files), run(*command, "--json")]
    assert [code for code, _, _ in printed] == [0, 0]
    # Hashes, scores and chart positions have digits of their own.
    data = re.sub(r'"sha256": "\w+"|\b\d\.\d{5,}', "", printed[1][1])
    page = re.sub(
        r'\b(x|y|d|width|height|points|[cxy][12xy])="[^"]*"', "", (folder / "page.html").read_text()
    )
    exported = [(folder / name).read_text() for name in ("summary.md", "junit.xml")]
    return ["".join(printed[0][1:]), data + printed[1][2], page, *exported], json.loads(
        printed[1][1]
    )


@pytest.mark.parametrize("command", [("audit", "a.csv"), ("compare", "a.csv", "b.csv")])
def test_no_output_holds_a_marker(run, files, command):
    command = (*command, "--target", "label")
    tabwitness.declare(files / "a.csv", "far", dismiss="outlier", reason=f"{NUMBER} is {WORD}")
    texts, whole = outputs(run, files, *command)
    assert all(MARKS.search(text) for text in texts)
    assert all(mark in texts[1].replace(",", "") for mark in (WORD, str(NUMBER), YEAR))
    texts, safe = outputs(run, files, *command, "--redact")
    assert MARKS.findall("\n".join(texts)) == []

    def kept(result):
        return [
            [one[key] for key in ("check", "level", "columns", "count")]
            for one in result["findings"]
        ]

    assert kept(safe) == kept(whole) and safe.get("ladder") == whole.get("ladder")
    assert len({one["check"] for one in safe["findings"]}) >= (10 if "audit" in command else 2)
    assert safe.keys() == whole.keys() | {"redacted"}


@pytest.mark.parametrize("command", [("audit", "c.csv"), ("baseline", "a.csv", "b.csv")])
def test_nor_does_any_output_of_a_gate(run, files, command):
    marked(3, rows=750).with_columns(pl.col("level") * 1000).write_csv(files / "c.csv")
    gate = ("--passport", "gate.json")
    assert run("baseline", "a.csv", "b.csv", *gate)[0] == 0
    rule = f"level < {NUMBER}0 or spelt = '{WORD}'"
    assert run("declare", "b.csv", "--rule", rule, *gate)[0] == 0
    texts, whole = outputs(run, files, *command, *gate)
    found = {finding["check"] for finding in whole["findings"]}
    assert "baseline" in command or {"broken-rule", "delivery"} <= found
    history = texts[2].split("<h2>History</h2>")[1].split("</section>")[0]
    assert f"{YEAR}-" in history and "987," in history
    texts, _ = outputs(run, files, *command, *gate, "--redact")
    assert MARKS.findall("\n".join(texts)) == []
    assert "change of mean" in texts[2] and "missing values" in texts[2]
    assert (">new<" in texts[2]) == ("audit" in command)


def test_a_damaged_baseline_is_refused_without_its_labels(run, files):
    run("baseline", "a.csv", "--passport", "gate.json")
    text = (files / "gate.json").read_text()
    (files / "gate.json").write_text(re.sub(rf'("{WORD} yes": )[\d.]+', r"\g<1>7", text))
    code, out, error = run("audit", "b.csv", "--passport", "gate.json", "--redact")
    assert code == 2 and WORD not in out + error


def test_the_object_holds_none_either(files):
    result = tabwitness.audit(files / "a.csv", redact=True)
    assert WORD.encode() not in pickle.dumps(result)
    assert not re.search(WORD, result._repr_html_() + repr(result.findings))
    with pytest.raises(AssertionError, match="missing-code") as failed:
        result.assert_passes("note")
    assert not MARKS.search(str(failed.value))


def test_findings_keep_their_counts_and_the_size_of_their_effect():
    table = faulty.faulty(20_000)
    found = {one.check: one for one in tabwitness.audit(table, redact=True).findings[::-1]}
    heat = table["heat"]
    real = heat.filter(heat != -999)
    moved = (real.mean() - heat.mean()) / real.std()
    assert found["missing-code"].message == (
        f"heat: a value in {faulty.CODES} of the rows looks like a missing-value code. That moves "
        f"the mean by {moved:.2g} standard deviations."
    )
    assert found["missing-code"].cost is None and found["duplicate-rows"].cost.measure == "rows"


def test_every_check_has_its_words():
    assert all(check.redacted != Check.redacted and check.redacted_advice for check in CHECKS)


def test_a_first_row_of_data_is_not_shown_as_names(write):
    path = write("".join(f"{WORD},{NUMBER + at},{at % 7}\n" for at in range(40)))
    assert not MARKS.search(tabwitness.audit(path, redact=True).to_json().replace("sha256", ""))
    path = write(
        "person,2019,2020\n" + "".join(f"p{at},{at}.5,{at % 7}.5\n" for at in range(40)), "b.csv"
    )
    with pytest.raises(InputError, match="header=True or header=False"):
        tabwitness.audit(path, redact=True)
    assert tabwitness.audit(path, redact=True, header=True).findings == ()


@pytest.mark.parametrize("options", [(), ("--skip-lines", "0")])
@pytest.mark.parametrize(
    ("first", "row"),
    [(f"{WORD}@x.org,Ann Lee", "p{n}@x.org,Bo Kim{n}"), (f"{WORD},Oslo", "Name{n},Town{n}"),
     (f"{WORD},rare", "Name {n},usual"), (f"{WORD},unknown", "Name{n},{n}"),
     (f"Account,{WORD}\nDay of the sale,Amount in euros", "2024-01-01,{n}")],
)  # fmt: skip
def test_a_first_row_of_words_is_not_shown_as_names(run, write, first, row, options):
    path = write(first + "\n" + "".join(row.format(n=n) + "\n" for n in range(60)))
    code, out, error = run("audit", path, "--redact", "--json", *options)
    assert code != 3 and WORD not in out + error


def test_a_doubt_about_the_reading_quotes_no_cell(write):
    path = write("n,price\n" + f"1,£3\n2,{WORD}£\n" * 9, encoding="cp1252")
    text = tabwitness.audit(path, redact=True).to_json()
    assert "encoding is uncertain" in text and WORD not in text and "£" not in text


def test_errors_quote_no_cell(run, tmp_path):
    for place, text in {"a": "x,y,z\n1,2,3\n", "b": f"{WORD},u,v\n4,5,6\n"}.items():
        (folder := tmp_path / "parts" / f"city={WORD}{place}").mkdir(parents=True)
        (folder / "part.csv").write_text(text)
    assert WORD in run("audit", "parts")[2]
    code, out, error = run("audit", "parts", "--redact")
    assert code == 2 and WORD not in out + error and "different tables" in error
    assert '"wanted"' in run("audit", folder / "part.csv", "--redact", "--target", "wanted")[2]


def test_a_crash_shows_no_cell(run, files, monkeypatch):
    def crash(*_):
        raise ValueError(WORD)

    monkeypatch.setattr("tabwitness.checks.drift.check.find_changes", crash)
    code, out, error = run("audit", "a.csv", "--redact", "--json", "--junit", "junit.xml")
    assert code == 3 and WORD not in out + error + (files / "junit.xml").read_text()
    monkeypatch.setattr("tabwitness.auditing.api.load_dataset", crash)
    with pytest.raises(RuntimeError, match=r"^ValueError\. Without") as raised:
        tabwitness.audit(files / "a.csv", redact=True)
    assert raised.value.__context__ is None or raised.value.__suppress_context__


def test_tables_of_cells_are_refused(run, files):
    assert run("compare", "a.csv", "b.csv", "--redact", "--novel", "novel.csv")[0] == 2
    assert not (files / "novel.csv").exists()


@pytest.mark.parametrize(
    ("top", "row"),
    [
        (f"2023-12-31,{WORD},pending", "2024-01-{0:02},shop{0},51.{0}"),
        (f"Account,{WORD}\nDate,Amount", "2024-01-{0:02},51.{0}"),
        (f"Statement,{WORD},GB29\nDate,Payee,Amount", "2024-01-{0:02},shop{0},51.{0}"),
    ],
)
def test_a_title_or_a_row_is_not_shown_as_names(write, top, row):
    path = write("\n".join([top, *map(row.format, range(1, 29))]))
    with pytest.raises(InputError, match="may be data or a title"):
        tabwitness.audit(path, redact=True)


def test_errors_hide_inner_quotes_and_the_last_folder(run, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "a.csv").write_text(f'"John ""Jack"" {WORD}",x1\np,q\n')
    (tmp_path / "parts" / "b.csv").write_text("u,v,w,k\nr,s,t,m\n")
    (tmp_path / "lake" / f"who=Jo {WORD}" / "_delta_log").mkdir(parents=True)
    (tmp_path / "lake" / f"who=Jo {WORD}" / "_delta_log" / f"{0:020}.json").write_text("{}")
    pl.DataFrame({"a": [1]}).write_parquet(tmp_path / "lake" / f"who=Jo {WORD}" / "a.parquet")
    for table in ("parts", "lake"):
        assert WORD in run("audit", table)[2]
        assert WORD not in run("audit", table, "--redact")[2]
