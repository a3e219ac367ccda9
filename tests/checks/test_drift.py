import numpy as np
import polars as pl
import pytest
from probing import found, raised
from problems import autoregressive, hours

import tabwitness

N = 2400
LATE = np.arange(N) >= 1440  # from 1 March


def timed(**columns):
    return pl.DataFrame(columns).with_columns(hours(N))


@pytest.mark.parametrize(
    ("make", "measure"),
    [
        (lambda r: r.normal(size=N) + 0.7 * LATE, "mean"),
        (lambda r: autoregressive(r, N, 0.8)[:, 0] + 2 * LATE, "mean"),
        (lambda r: r.normal(size=N) * np.where(LATE, 4.5, 1), "standard deviation"),
        (
            lambda r: np.where(r.random(N) < np.where(LATE, 0.7, 0.4), "web", "shop"),
            'share of "shop"',
        ),
    ],
)
def test_a_change_is_dated(make, measure):
    random = np.random.default_rng(0)
    (finding,) = raised(timed(x=make(random), steady=random.normal(size=N)))
    assert (finding.check, finding.columns, finding.cost.measure) == ("drift", ("x",), measure)
    assert finding.rows[0] == pytest.approx(1441, abs=60)


def test_a_trend_is_drift_and_without_a_clock_only_a_note():
    table = timed(x=np.random.default_rng(0).normal(size=N) + np.linspace(0, 1.5, N))
    assert [f.level for f in found(table, "drift")] == ["warning"]
    assert [f.level for f in found(table.drop("at"), "drift")] == ["note"]


@pytest.mark.slow
@pytest.mark.parametrize("memory", [0.5, 0.9])
def test_autocorrelation_is_not_drift(memory):
    alarms = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        rows = int(random.choice([150, 400, 1000, 3000]))
        table = pl.DataFrame(50 + 5 * autoregressive(random, rows, memory, 5)).with_columns(
            hours(rows)
        )
        alarms += tabwitness.audit(table).fails("warning")
    assert alarms <= 2


@pytest.mark.parametrize(
    ("make", "convert", "words"),
    [
        (lambda r: r.normal(70, 8, N), lambda x: x * 2.20462, "multiplied by 2.205"),
        (lambda r: r.lognormal(3, 0.8, N), lambda x: x * 2.54, "multiplied by 2.54"),
        (lambda r: r.lognormal(9, 1, N), lambda x: x / 1000, "divided by 1,000"),
        (
            lambda r: 15 + 5 * autoregressive(r, N, 0.995)[:, 0],
            lambda x: 1.8 * x + 32,
            "from °C to °F",
        ),
    ],
)
def test_a_change_of_unit_has_its_factor_and_date(make, convert, words):
    truth = make(np.random.default_rng(0))
    (finding,) = raised(timed(x=np.where(LATE, convert(truth), truth).round(3)))
    assert finding.check == "mixed-units" and words in finding.message
    assert finding.rows[0] == pytest.approx(1441, abs=8) and finding.count == pytest.approx(
        960, abs=8
    )
    assert finding.cost.corrected == pytest.approx(truth.mean(), rel=0.01)


def test_a_shift_of_level_alone_is_no_change_of_unit():
    assert not found(timed(x=np.random.default_rng(0).normal(50, 3, N) + 77 * LATE), "mixed-units")


@pytest.mark.parametrize(
    ("gain", "offset", "drifts"), [(0.3, 0, True), (0, 4, True), (0, 0, False)]
)
def test_against_a_reference_channel(tmp_path, gain, offset, drifts):
    random, age = np.random.default_rng(0), np.linspace(0, 1, N)
    truth = 30 + 8 * autoregressive(random, N, 0.99)[:, 0]
    reading = (2 + gain * age) * truth + offset * age + 2 * autoregressive(random, N, 0.7)[:, 0]
    timed(sensor=reading, lab=truth).write_csv(path := tmp_path / "table.csv")
    tabwitness.declare(path, "sensor", reference="lab")
    assert any("against its reference" in f.message for f in found(path, "drift")) == drifts


def test_a_spell_that_ends_is_no_change_of_unit():
    calm = 400 + 20 * autoregressive(np.random.default_rng(0), N, 0.99)[:, 0]
    spell = (np.arange(N) >= 1200) & (np.arange(N) < 1520)
    findings = found(timed(x=calm * np.where(spell, 2.54, 1)), "mixed-units")
    assert not any("changes unit" in finding.message for finding in findings)


@pytest.mark.parametrize(
    ("wander", "bend", "unstable"), [(0.25, 0, True), (0, 0, False), (0, 9, False)]
)
def test_a_slope_that_wanders_behind_slow_noise(wander, bend, unstable):
    random, turn = np.random.default_rng(0), np.linspace(0, 3 * np.pi, N)
    truth = random.normal(size=N) + 4 + np.cos(turn) * bool(bend)
    slope = 100 * (1 + wander * np.cos(turn))
    reading = (
        slope * (truth - 4) + bend * (truth - 4) ** 2 + 60 * autoregressive(random, N, 0.97)[:, 0]
    )
    data = tabwitness.load(timed(sensor=reading, lab=truth)).declare("sensor", reference="lab")
    findings = [f for f in found(data, "drift") if "its reference" in f.message]
    assert ["unstable calibration" in f.message for f in findings] == [True] * unstable
    for finding in findings:
        slopes = sorted([finding.cost.as_is, finding.cost.corrected])
        assert slopes == pytest.approx([75, 125], abs=12)
