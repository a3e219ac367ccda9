import hashlib
import json
import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import frictionless
import numpy as np
import polars as pl
import pytest
from probing import audited, found, read

import tabwitness

LEVELS = ["-999", "-999,0", "NA", *(f"{row},5" for row in range(3, 60))]
BODY = "".join(
    f"{13 + row % 15}/03/2024;{level};{'?ab'[row % 3]};{row}\n" for row, level in enumerate(LEVELS)
)
TABLE = "Station log\nday;level;kind;id\n" + BODY + "Source: the station\n"


def stored(path):
    return json.loads(Path(f"{path}.passport.json").read_text(encoding="utf-8"))


def test_an_outside_reader_gets_the_same_table(write):
    path = write(TABLE)
    tabwitness.declare(path, key="id", licence="CC BY 4.0", source="the station", rows=60)
    saved = tabwitness.declare(path, "level", min=0, unit="m", missing=-1)
    assert frictionless.validate(str(saved.path)).flatten(["type", "note"]) == []
    rows = frictionless.Package(str(saved.path)).resources[0].read_rows()
    assert [row["level"] for row in rows[:4]] == [None, None, None, Decimal("3.5")]
    assert (rows[0]["day"], rows[0]["kind"], len(rows)) == (date(2024, 3, 13), None, 60)
    document = stored(path)
    assert document["$schema"].endswith("2.0/datapackage.json")
    assert document["resources"][0]["path"] == "table.csv"
    assert (
        document["resources"][0]["hash"]
        == "sha256:" + hashlib.sha256(path.read_bytes()).hexdigest()
    )


def test_audit_writes_no_passport(write, tmp_path):
    audited(write(TABLE))
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


def test_declarations_survive_new_bytes_and_inferences_do_not(write):
    path = write(TABLE)
    tabwitness.declare(path, "id", missing=7, unit="m")
    tabwitness.declare(path, "kind", meaning="what was seen")
    document = stored(path) | {"title": "added by hand"}
    Path(f"{path}.passport.json").write_text(json.dumps(document))
    write("level;id\n1,5;7\n2,5;8\n")
    assert audited(path).table.columns[1].missing == 1
    tabwitness.passport(path)
    resource = stored(path)["resources"][0]
    level, identity = resource["schema"]["fields"]
    assert "missingValues" not in level
    assert identity["tabwitness:declared"] == ["missingValues", "unit"]
    assert resource["tabwitness:absentFields"][0]["tabwitness:meaning"] == "what was seen"
    assert stored(path)["title"] == "added by hand"


def test_a_declared_code_and_unit_change_the_next_audit(write):
    path = write(TABLE)
    assert audited(path).fails("error")
    tabwitness.declare(path, missing=["-999", "?"])
    tabwitness.declare(path, "level", unit="m")
    result = audited(path)
    assert not result.fails("warning")
    assert "31.5 m without" in next(f for f in result.findings if f.value == -999).message
    tabwitness.declare(path, forget="missing")
    assert audited(path).fails("error")


def test_a_dismissed_code_is_a_real_value_again(write):
    path = write(TABLE)
    tabwitness.declare(path, "level", dismiss="missing-code", value=-999, reason="a true depth")
    result = audited(path)
    assert [(one.finding.value, one.reason) for one in result.dismissed] == [(-999, "a true depth")]
    assert result.table.columns[1].min == -999
    assert not any("level" in finding.columns for finding in result.findings)
    tabwitness.declare(path, "level", forget="dismiss")
    assert audited(path).table.columns[1].min == 3.5


def test_types_and_reading_options_are_remembered(write):
    path = write("zip:day\n1234:01/02/2024\n75001:03/04/2024\n")
    tabwitness.passport(path, separator=":")
    tabwitness.declare(path, "zip", type="string")
    tabwitness.declare(path, "day", day_first=False)
    assert read(path) == {"zip": ["1234", "75001"], "day": [date(2024, 1, 2), date(2024, 3, 4)]}


def test_a_frame_keeps_its_passport_where_it_is_told(tmp_path):
    frame, path = pl.DataFrame({"x": [1, 2, 50]}), tmp_path / "frame.json"
    with pytest.raises(tabwitness.InputError, match="passport="):
        tabwitness.passport(frame)
    tabwitness.declare(frame, "x", max=10, passport=path)
    assert found(frame, "impossible-value", passport=path)[0].value == 50
    assert tabwitness.verify(frame, passport=path).ok


@pytest.mark.parametrize(
    ("columns", "facts", "cause"),
    [
        (["levl"], {"unit": "m"}, 'Did you mean "level"'),
        ([], {"unit": "m"}, "applies to a column"),
        (["id"], {"rows": 3}, "whole table"),
        ([], {}, "Nothing to declare"),
        ([], {"dismiss": "outlier"}, "reason="),
        ([], {"dismiss": "outliers", "reason": "x"}, 'Did you mean "outlier"'),
        ([], {"group": "site"}, "no column"),
        ([], {"time_zone": "Mars/Base"}, "not a time zone"),
        ([], {"start": "spring"}, "not a date"),
        (["id"], {"min": 5, "max": 1}, "above its maximum"),
        (["id"], {"min": "low"}, "bound"),
        (["kind"], {"min": 0}, "holds text"),
        (["id"], {"type": "date"}, "all would become missing"),
        (["level"], {"type": "integer"}, "cannot be read as integer"),
        (["id"], {"reference": "id"}, "its own"),
        (["id"], {"unit": 5}, "unit= is wrong"),
        (["kind"], {"allowed": "\udcff"}, "not valid Unicode"),
        ([], {"rows": 1.5}, "rows= is wrong"),
    ],
)
def test_a_wrong_declaration_changes_nothing(write, columns, facts, cause):
    path = write(TABLE)
    tabwitness.passport(path)
    before = stored(path)
    with pytest.raises(tabwitness.InputError, match=cause):
        tabwitness.declare(path, *columns, **facts)
    assert stored(path) == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"resources": [', "not valid JSON"),
        ('{"resources": [{"tabwitness:claims": {"rows": "many"}}]}', "claims/rows"),
        ('{"tabwitness:format": 2}', "Upgrade"),
        ('{"resources": [{"tabwitness:reading": {"separator": 5}}]}', "reading"),
        ('{"resources": [{"tabwitness:reading": {"skipFooter": ""}}]}', "reading"),
        ('{"resources": [{"schema": {"missingValues": ["\\ud800"]}}]}', "missingValues/0: it"),
    ],
)
def test_a_broken_passport_is_named_and_never_replaced(run, write, content, cause):
    path, broken = write(TABLE), write(content, "table.csv.passport.json")
    code, _, err = run("passport", path)
    assert (code, broken.read_text()) == (2, content) and cause in err


def test_verify(run, write):
    path = write(TABLE)
    assert run("verify", path)[0] == 2
    assert run("passport", path)[0] == run("verify", path)[0] == 0
    write(TABLE.replace(";59\n", ";60\n"))
    tabwitness.declare(path, row="one reading")  # which must not bless the new bytes
    assert [one.subject for one in tabwitness.verify(path).comparisons if not one.same] == ["hash"]
    write("day;id\n13/03/2024;x\n")
    code, out, _ = run("verify", path)
    assert code == 1 and "lost level and kind" in out and "id from integer to string" in out


def test_format_1_opens_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "format_1", tmp_path / "copy")
    before = stored(folder / "levels.csv")
    assert tabwitness.verify(folder / "levels.csv").ok
    assert tabwitness.passport(folder / "levels.csv").passport.to_dict() == before


def test_dismissed_outliers_do_not_hide_a_further_one(write):
    table = "x\n" + "".join(f"{20 + n * 7 % 50}\n" for n in range(200)) + "5000\n"
    tabwitness.declare(write(table), "x", dismiss="outlier", reason="real")
    assert not found(write(table), "outlier")
    assert found(write(table + "9000000\n"), "outlier")


def test_a_declared_day_covers_its_hours(write):
    path = write(
        "x\n" + "".join(f"2024-01-{day:02} 10:00\n" for day in range(1, 29)) + "9999-12-31 23:59\n"
    )
    tabwitness.declare(path, "x", missing=audited(path).findings[0].value)
    assert not audited(path).fails("question")


def test_python_values_are_recorded_exactly(write):
    path = write(f"id,day\n{2**53 + 1},2024-01-13\n{2**53},2024-01-14\n")
    tabwitness.declare(path, "id", missing=np.int64(2**53 + 1), max=str(2**53 + 3))
    tabwitness.declare(path, ["day"], min=date(2024, 1, 1))
    identity, day = stored(path)["resources"][0]["schema"]["fields"]
    assert str(2**53 + 1) in identity["missingValues"]
    assert identity["constraints"] == {"maximum": 2**53 + 3}
    assert day["constraints"] == {"minimum": "2024-01-01"}


def test_the_summary_says_what_was_declared(write):
    facts = {"min": 0, "known_at": "after", "dismiss": "outlier", "reason": "a flood"}
    shown = str(tabwitness.declare(write(TABLE), "level", **facts))
    assert "min 0; known after the prediction" in shown and "outlier in level: a flood" in shown


@pytest.mark.parametrize(
    "command", [["passport"], ["declare", "--row=one"], ["verify"], ["replay"]]
)
def test_a_page_is_written_but_never_over_a_table_or_passport(run, write, tmp_path, command):
    table = tabwitness.clean(write(TABLE), out=tmp_path / "clean.csv").out
    assert run(*command, table, "--html", "page.html")[0] == 0
    assert "clean.csv" in (tmp_path / "page.html").read_text(encoding="utf-8")
    before = table.read_bytes(), stored(table)
    for taken in (table, f"{table}.passport.json"):
        assert run(*command, table, "--html", taken)[0] == 2
    assert (table.read_bytes(), stored(table)) == before


def test_a_derived_table_without_rows_is_verified_by_its_hash(write, tmp_path):
    tabwitness.declare(path := write("x\n7\n7\n"), "x", missing=7)
    out = tabwitness.clean(path, out=tmp_path / "gaps.csv").out
    assert tabwitness.verify(out).ok
    out.write_text("x\n")
    assert not tabwitness.verify(out).ok
