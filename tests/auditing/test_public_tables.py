import json
import shutil

import frictionless
import pytest
from probing import audited, found

import tabwitness


def test_air_quality(public):
    result = audited(public / "AirQualityUCI.csv")
    table = result.table
    assert (table.rows, len(table.columns)) == (9357, 15)
    assert table.sha256.startswith("13277ae5") and table.sha256.endswith("f996")
    assert "hourly from 2004-03-10 to 2005-04-04" in result.document().summary
    codes = {f.columns[0]: f for f in result.findings if f.check == "missing-code"}
    assert [(f.level, f.value) for f in codes.values()] == [("error", -200)] * 13
    carbon = codes["CO(GT)"]
    assert (carbon.count, round(carbon.cost.as_is, 1), round(carbon.cost.corrected, 2)) == (
        1683,
        -34.2,
        2.15,
    )
    assert str(result).count("missing-value code") == 1

    def brief(audit):
        return [(f.check, f.level, f.columns, f.value, f.count) for f in audit.findings]

    assert brief(audited(public / "AirQualityUCI.xlsx")) == brief(result)


@pytest.fixture
def air(public, tmp_path):
    return shutil.copyfile(public / "AirQualityUCI.csv", tmp_path / "air.csv")


def test_the_publishers_count_is_kept_beside_ours(air):
    tabwitness.declare(air, rows=9358)
    (finding,) = found(air, "passport-mismatch")
    assert "9,358" in finding.message and "9,357" in finding.message


def test_frictionless_objects_only_to_the_padding(air):
    path = tabwitness.passport(air).path
    errors = frictionless.validate(str(path), limit_errors=10**6).flatten(["type"])
    assert sorted(errors) == [["extra-label"]] * 2
    carbon = json.loads(path.read_text())["resources"][0]["schema"]["fields"][2]
    assert carbon["missingValues"] == ["", "-200", "-200,0"]


def leaks(result, *levels):
    return {
        c
        for f in result.findings
        if f.check == "target-leak" and f.level in levels
        for c in f.columns
    }


def test_titanic(public):
    result = audited(public / "titanic3.csv", target="survived")
    assert leaks(result, "warning", "error") == {"boat", "body"}
    assert result.ladder[0].score > 0.98 and result.ladder[-1].score < 0.9


def test_parkinsons(public):
    result = audited(public / "parkinsons.csv", target="status")
    assert (result.findings[0].columns, result.findings[0].count) == (("name",), 32)
    assert result.ladder[0].score > 0.94 and result.ladder[-1].score < 0.85


def test_bikes_and_bank(public):
    assert (
        "cnt = casual + registered"
        in audited(public / "bike_hour.csv", target="cnt").findings[0].message
    )
    bank = audited(public / "bank-additional.csv", target="y")
    assert leaks(bank, "question") == {"duration"}
    assert bank.branches[0].score == pytest.approx(0.76, abs=0.03)


@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("iris_uci.csv", "column_5"),
        ("penguins.csv", "species"),
        ("occupancy_datatraining.txt", "Occupancy"),
    ],
)
def test_strong_honest_columns_are_not_flagged(public, file, target):
    assert not leaks(audited(public / file, target=target), "warning", "error")


def test_the_hour_at_which_a_sensor_is_off(public):
    messages = [f.message for f in found(public / "AirQualityUCI.csv", "missing-pattern")]
    assert any("CO(GT) is missing in 54% of the 04:00 rows, against 16%" in one for one in messages)
