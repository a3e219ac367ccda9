import numpy as np
import polars as pl
import pytest

import tabwitness as tw


@pytest.fixture
def orders():
    """Makes a month's orders."""

    def make(month, rows=600):
        random = np.random.default_rng(month)
        days = np.sort(random.integers(1, 29, rows))
        return pl.DataFrame(
            {
                "day": [f"2024-{month:02}-{day:02}" for day in days],
                "region": random.choice(["north", "south", "west"], rows),
                "amount": random.normal(100, 10, rows).round(2),
                "weight": random.normal(50, 5, rows).round(3),
            }
        )

    return make


@pytest.fixture
def path(tmp_path):
    return tmp_path / "orders.passport.json"


@pytest.fixture
def objections(path):
    """The checks that fail a delivery."""

    def gate(table):
        audit = tw.audit(table, passport=path)
        assert not audit.crashed
        return {found.check for found in audit.findings if found.level in ("error", "warning")}

    return gate
