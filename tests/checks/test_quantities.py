import numpy as np
import polars as pl
import pytest
from probing import audited, found, raised

import tabwitness

POWERS = np.random.default_rng(0).normal(90, 12, 300).round(1)
CELLS = [f"{power} bhp" for power in POWERS]


def test_numbers_in_one_unit_are_quiet():
    years = [f"{count} year{'s' if count > 1 else ''}" for count in range(1, 31)] * 10
    assert not [f for f in raised({"power": CELLS, "term": years}) if f.columns]


def test_a_second_unit():
    (finding,) = found({"power": [*CELLS, "66 kW", "70 kW"]}, "mixed-units")
    assert (finding.level, finding.rows) == ("warning", (301, 302))


@pytest.mark.parametrize("endings", ["ABCDEF", ["st", "nd", "th"], [" High Street", " Mill Road"]])
def test_letters_that_are_no_units(endings):
    cells = [f"{number}{ending}" for number in range(1, 30) for ending in endings]
    assert not found({"place": cells}, "mixed-units")


def test_codes_are_found_and_stay_until_they_are_accepted():
    table = pl.DataFrame({"power": [*CELLS, *["0.0 bhp"] * 6, "bhp"]})
    codes = {finding.value: finding.count for finding in found(table, "missing-code")}
    assert codes == {"0.0 bhp": 6, "bhp": 1}
    assert tabwitness.clean(table).frame.equals(table)


def test_a_far_value_is_priced_as_a_number():
    table = pl.DataFrame({"power": [*CELLS, "8,800 bhp"]})
    (finding,) = found(table, "outlier")
    assert finding.cost.as_is == pytest.approx(np.append(POWERS, 8_800).mean())
    assert finding.cost.corrected == pytest.approx(POWERS.mean())
    assert audited(table).cells.filter(check="outlier")["value"].to_list() == ["8,800 bhp"]
    cleaned = tabwitness.clean(table, accept=["outlier:power"]).frame
    assert cleaned["power"].drop_nulls().to_list() == CELLS


def test_multiples_after_a_currency_among_words():
    values = [f"€{power}M" for power in POWERS] + ["€565K"] * 30 + ["On request"] * 40
    assert found({"value": values}, "mixed-units")[0].count == 30


def test_the_mean_is_the_same_to_the_last_digit_in_every_run():
    costs = {found({"power": [*CELLS, "2500 bhp"]}, "outlier")[0].cost for _ in range(8)}
    assert len(costs) == 1
