import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from odd_tables import answer, odd_tables

import tabwitness


def some_of(random, choices, most=2):
    names = random.choice([*choices], random.integers(most + 1), replace=False)
    return {str(name): choices[name] for name in names}


def first_value(column):
    return next((str(one) for one in column.to_list() if str(one) not in ("None", "nan")), "0")


@settings(max_examples=40)
@given(st.data())
def test_any_experiment(tmp_path_factory, data):
    drawn = data.draw(odd_tables(tmp_path_factory, "flag", "measure", "count", "share", "group"))
    arm, metric, count, share, group = drawn.names[:5]
    choices = {
        "covariate": [count, *drawn.names[5:]], "prediction": share, "group": group,
        "time": drawn.names[-1], "planned": int(drawn.random.choice([8, 60, 1000])),
        "allocation": "1,2", "metric": [metric, f"{metric}/{count}"],
    }  # fmt: skip
    options = {"metric": metric} | some_of(drawn.random, choices, 3)
    if "planned" in options:
        options |= some_of(drawn.random, {"rule": "OBrien-Fleming", "test": "rank"})
    elif "covariate" in options:
        options |= some_of(drawn.random, {"observational": True, "estimator": "cuped"}, 1)
    control = first_value(drawn.frame[arm])
    result = answer(tabwitness.experiment, drawn.table, arm=arm, control=control, **options)
    for effect in result.effects if result else ():
        assert effect.simultaneous.low <= effect.low <= effect.estimate <= effect.high
        assert effect.p_value is None or 0 <= effect.p_value <= 1
        assert effect.units <= sum(result.arms.values()) <= len(drawn.frame)
    plain = drawn.frame[arm].dtype == pl.Int64 and drawn.frame[metric].dtype == pl.Float64
    if result and plain and not result.notices and not options.keys() - {"metric", "allocation"}:
        effect, means = result.effects[0], drawn.frame.to_numpy()[:, :2].astype(float)
        level = [means[means[:, 0] == float(one), 1].mean() for one in (control, effect.arm)]
        assert effect.estimate == pytest.approx(level[1] - level[0], abs=1e-9)


@settings(max_examples=20)
@given(st.data())
def test_any_past_data(tmp_path_factory, data):
    drawn = data.draw(odd_tables(tmp_path_factory, "measure", "count", "group", "flag"))
    metric, count, group, arm = drawn.names[:4]
    options = {"metric": str(drawn.random.choice([metric, arm, f"{metric}/{count}"]))}
    options |= some_of(drawn.random, {"group": group, "allocation": "9,1", "lift": -0.2})
    if drawn.random.random() < 0.3:
        options |= {"arm": arm, "control": first_value(drawn.frame[arm])}
    if result := answer(tabwitness.plan, "aa", drawn.table, runs=100, **options):
        rate = result.false_positives
        assert 0 <= rate.low <= rate.value <= rate.high <= 1 and sum(result.p_values) == 100
    options |= some_of(drawn.random, {"covariate": drawn.names[4:] or count, "one_sided": True})
    sized = "lift" not in options or drawn.random.random() < 0.5
    if result := answer(
        tabwitness.plan, "experiment", drawn.table, units=2000 if sized else None, **options
    ):
        found = result.metrics[0].interval
        assert found.low <= found.value <= found.high and sum(result.arm_sizes) == result.units
        assert 0 < result.power <= 1 and np.isfinite(result.effect)
