from itertools import product
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from probing import audited, found
from scipy.spatial import KDTree

import tabwitness
from tabwitness.checks.oversampling import smote as search
from tabwitness.checks.oversampling.segments import Cloud
from tabwitness.dataset.dataset import Dataset
from tabwitness.scan import sample

MAJORITY, MINORITY = 900, 100


def table_of(*classes, decimals=6):
    """The classes' rows in turn, so the rows of the last one come last."""
    numbers = np.vstack(classes).round(decimals)
    labels = np.repeat(np.arange(len(classes)), [len(one) for one in classes])
    return pl.DataFrame(numbers).with_columns(y=labels)


def noise(rows, seed, columns=5):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def smote(points, rows):
    random = np.random.default_rng(5)
    parents = random.integers(0, len(points), rows)
    others = KDTree(points).query(points, 6)[1][parents, random.integers(1, 6, rows)]
    made = points[parents] + random.random((rows, 1)) * (points[others] - points[parents])
    return np.vstack([points, made])


@pytest.mark.parametrize(
    ("scales", "decimals"), [(1, 6), (1, 3), (np.array([1e4, 1, 10, 0.1, 100]), 4)]
)
def test_synthetic_rows_are_counted_and_leave_the_score(scales, decimals):
    filled = smote(noise(MINORITY, 1) * scales, MAJORITY - MINORITY)
    result = audited(table_of(noise(MAJORITY, 0) * scales, filled, decimals=decimals), target="y")
    (finding,) = [one for one in result.findings if one.check == "oversampling"]
    assert finding.level == "warning" and finding.count == pytest.approx(800, rel=0.02)
    assert finding.cost.as_is > 0.8 and finding.cost.corrected < 0.62
    assert result.ladder[-1].score == finding.cost.corrected


def test_only_the_filled_classes_are_named():
    table = table_of(noise(400, 0), noise(400, 1), smote(noise(60, 2), 340))
    (finding,) = found(table, "oversampling", target="y")
    assert finding.message.startswith("y = 2 looks") and finding.rows[0] == 861


def test_a_table_longer_than_its_sample_is_searched_whole(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 600)
    table = table_of(noise(2000, 0), smote(noise(400, 1), 1600))
    (finding,) = found(table, "oversampling", target="y")
    assert finding.count == pytest.approx(1600, rel=0.02)


@pytest.mark.parametrize("filled", [True, False])
def test_a_balanced_table_is_held_only_if_a_row_lies_between_others(monkeypatch, filled):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 300)
    reading = Mock(wraps=search.read_columns)
    monkeypatch.setattr(search, "read_columns", reading)
    second = smote(noise(4000, 1), 2000) if filled else noise(6000, 1)
    findings = found(table_of(noise(6000, 0), second), "oversampling", target="y")
    assert reading.called == filled
    assert sum(finding.count for finding in findings) == pytest.approx(2000 * filled, rel=0.02)


def test_an_audit_seeks_neighbours_without_another_pass(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 300)
    again = Mock(side_effect=Dataset.probe_again)
    monkeypatch.setattr(Dataset, "probe_again", lambda *given, **how: again(*given, **how))
    table = table_of(noise(6000, 0), smote(noise(4000, 1), 2000))

    def scouted_again():
        probes = [probe for call in again.call_args_list for probe in call.args[1]]
        return any(isinstance(probe, search.Scouts) for probe in probes)

    assert found(table, "oversampling", target="y") and not scouted_again()
    parts = tabwitness.split(table, target="y")
    assert "oversampling" in [finding.check for finding in parts.findings] and scouted_again()


@pytest.mark.parametrize("columns", [2, 12])
def test_a_samples_balls_hold_the_tables_nearest_rows_and_few_others(columns):
    points = 1e6 + noise(100_000, 0, columns) * np.geomspace(1, 1e4, columns)
    spread = points.std(axis=0)
    cloud = Cloud(points[:2000], np.zeros(columns), spread)
    held = cloud.surroundings(30, 0.02).hold(points.T)
    for scale in (spread, 1):
        assert held[KDTree(points / scale).query(points[:30] / scale, 41)[1]].all()
    assert held.mean() < 0.25


def test_split_warns_of_synthetic_rows():
    for minority, warns in ((smote(noise(MINORITY, 1), 800), True), (noise(MAJORITY, 1), False)):
        parts = tabwitness.split(table_of(noise(MAJORITY, 0), minority), target="y")
        assert any(one.check == "oversampling" for one in parts.findings) == warns


def test_random_oversampling():
    drawn = noise(MINORITY, 1)[np.arange(MAJORITY) % MINORITY]
    (finding,) = found(table_of(noise(MAJORITY, 0), drawn), "oversampling", target="y")
    assert finding.count == 800 and finding.cost.as_is > 0.9 and finding.cost.corrected < 0.62


def test_a_dismissal_keeps_the_rows():
    data = tabwitness.load(table_of(noise(MAJORITY, 0), smote(noise(MINORITY, 1), 800)))
    result = audited(data.declare(dismiss="oversampling", reason="simulated"), target="y")
    assert [step.step for step in result.ladder] == ["as is"]


def earners(rows, from_others):
    random = np.random.default_rng(rows)
    own = random.integers(5000, 90000, rows)
    family = own + from_others * random.random(rows)
    return np.column_stack([own, family.round(), random.integers(20, 80, rows)])


GRID = np.array(list(product(np.arange(16) / 7, repeat=3)))
KNOTS = noise(60, 0).cumsum(axis=0)
FILLED_IN = np.column_stack([np.interp(np.arange(590) / 10, range(60), one) for one in KNOTS.T])


@pytest.mark.parametrize(
    "classes",
    [
        pytest.param((noise(500, 0), noise(500, 1) + 1), id="balanced"),
        pytest.param((GRID[GRID[:, 0] < 1.5], GRID[GRID[:, 0] >= 1.5]), id="gridded"),
        pytest.param((FILLED_IN[:400], FILLED_IN[400:]), id="interpolated over time"),
        pytest.param((noise(500, 0), noise(200, 1, 1) * [1, 2, 3, 4, 5]), id="proportional"),
        pytest.param((earners(400, 5000), earners(100, 0)), id="equal columns in one class"),
        pytest.param((noise(300, 0).repeat(2, 0), noise(99, 1).repeat(2, 0)), id="all twice"),
    ],
)
def test_look_alikes(classes):
    assert not found(table_of(*classes), "oversampling", target="y")
