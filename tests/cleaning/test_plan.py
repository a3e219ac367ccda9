"""Which columns and copies `clean` drops."""

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError, clean, declare


@pytest.fixture
def orders(tmp_path):
    random = np.random.default_rng(0)
    refund = np.where(np.arange(200) % 10, random.normal(30, 5, 200).round(2), -999)
    table = pl.DataFrame(
        {
            "order": range(200),
            "amount": random.normal(50, 9, 200).round(2),
            "refund": refund,
            "agent": random.choice([*"abcdef"], 200),
            "returned": random.integers(0, 2, 200),
        }
    )
    table.write_csv(tmp_path / "orders.csv")
    return tmp_path / "orders.csv"


@pytest.mark.parametrize(
    "options",
    [{}, {"target": "returned"}, {"target": "returned", "accept": "target-leak:refund"}],
)
def test_a_column_declared_known_afterwards_is_dropped_and_listed(orders, tmp_path, options):
    declare(orders, "refund", known_at="after")
    result = clean(orders, out=(out := tmp_path / "out.csv"), **options)
    assert pl.read_csv(out).equals(pl.read_csv(orders).drop("refund"))
    assert [(one.columns, one.basis, one.unit) for one in result.changes] == [
        (("refund",), "declared", "column")
    ]
    assert any("target=" in told.message for told in result.notices) == (not options)
    assert tabwitness.verify(out).ok and tabwitness.replay(out).ok


def test_the_target_the_key_and_the_group_stay(orders, tmp_path):
    declare(orders, key=["order"], group="agent", target="returned")
    for name in ("order", "agent", "returned", "refund"):
        declare(orders, name, known_at="after")
    result = clean(orders, out=(out := tmp_path / "out.csv"))
    assert pl.read_csv(out).columns == ["order", "amount", "agent", "returned"]
    assert [told.message.split()[0] for told in result.notices] == ["order", "agent", "clean"]


def test_of_two_equal_columns_the_one_that_is_not_declared_stays(orders, tmp_path):
    pl.read_csv(orders).with_columns(listed="amount").write_csv(orders)
    declare(orders, "amount", known_at="after")
    clean(orders, out=(out := tmp_path / "out.csv"), accept="duplicate-columns")
    assert {"amount", "listed"} & set(pl.read_csv(out).columns) == {"listed"}


def test_it_refuses_to_drop_every_column(orders, tmp_path):
    for name in pl.read_csv(orders).columns:
        declare(orders, name, known_at="after")
    with pytest.raises(InputError, match="Every column is declared"):
        clean(orders, out=tmp_path / "out.csv")


def test_copies_go_and_the_same_amount_in_another_currency_stays(write, tmp_path):
    lines = [f"item {at},${at * 7}.25" for at in range(40)]
    later = ["item 3,€21.25", "item 3,€21.25", "item 3,$21.25", "item 5,$35.25"]
    path = write("\n".join(["item,price", *lines, *later]))
    result = clean(path, out=(out := tmp_path / "out.csv"), accept="duplicate-rows")
    assert out.read_text().splitlines()[1:] == [*lines, later[0]]
    reasons = pl.read_csv(result.removed)["removed_because"].to_list()
    assert reasons == ["duplicates row 41", "duplicates row 4", "duplicates row 6"]


@pytest.mark.parametrize(
    ("accept", "kept", "left"),
    [("target-leak:b", "acy", ["target-leak:a,c"]), ("target-leak:a,b,c", "y", [])],
)
def test_only_the_named_columns_of_a_leaking_group_are_dropped(accept, kept, left):
    a, b, y = np.random.default_rng(0).normal(size=(3, 600)) * [[30], [30], [1]]
    table = pl.DataFrame({"a": a, "b": b, "c": y - a - b, "y": y})
    result = tabwitness.clean(table, target="y", accept=accept)
    assert result.frame.columns == list(kept)
    assert [found.accept for found in result.left if found.check == "target-leak"] == left


def test_clean_says_that_it_did_not_look_for_leakage():
    table = pl.DataFrame({"x": range(50), "y": [0, 1] * 25})
    assert "did not check for target leakage" in str(tabwitness.clean(table, target="y"))
    assert not tabwitness.clean(table).notices
