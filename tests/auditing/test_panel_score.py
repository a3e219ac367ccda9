import numpy as np
import polars as pl

import tabwitness


def test_a_panels_score_is_not_offered_as_a_forecast():
    random = np.random.default_rng(0)
    months = pl.date_range(pl.date(2020, 1, 1), pl.date(2023, 12, 1), "1mo", eager=True)
    shops = pl.DataFrame({"shop": [f"S{n}" for n in range(12)], "level": random.gamma(2, 50, 12)})
    panel = shops.join(pl.DataFrame({"month": months}), how="cross", maintain_order="left_right")
    panel = panel.select("shop", "month", sales=pl.col("level") + random.normal(0, 9, len(panel)))

    def report(table):
        return " ".join(str(tabwitness.audit(table, target="sales")).split())

    assert "is not a forecast" in report(panel)
    assert "is not a forecast" not in report(panel.drop("month"))
