import pickle
from collections import Counter
from datetime import date, timedelta
from functools import reduce
from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest
from probing import audited, found

from tabwitness.checks.inconsistent_columns import near_keys
from tabwitness.checks.inconsistent_columns.dependencies import search
from tabwitness.checks.inconsistent_columns.dependencies.groups import Groups
from tabwitness.checks.inconsistent_columns.dependencies.pair_counts import Pair, PairCounter
from tabwitness.scan.typed import TypedBatch

CHECK = "inconsistent-columns"


def name_of(number):
    return "".join(np.random.default_rng(number).choice([*"abcdefghiklmnoprstu"], 9))


def sales(rows=600, products=40):
    product = np.random.default_rng(0).permutation(rows) % products
    names = [name_of(at) for at in range(products)]
    return {
        "product_id": [f"P{at:05}" for at in product],
        "product": [names[at] for at in product],
        "aisle": [("toys", "food", "garden", "books")[at % 4] for at in product],
    }


def flagged(table):
    cells = audited(table).cells.filter(check=CHECK)
    return cells.select("row", "column", "suggestion").rows()


def other_than(table, column, row):
    return next(cell for cell in table[column] if cell != table[column][row])


def test_what_holds_is_plain_data_and_no_finding():
    result = audited(sales())
    assert CHECK not in [finding.check for finding in result.findings]
    held = {d.pair: d.kind for d in search.find_dependencies(result.dataset.screening.view)}
    assert held == {(0, 1): "label", (1, 0): "label", (0, 2): "attribute", (1, 2): "association"}


@pytest.mark.parametrize("column", ["product_id", "product", "aisle"])
def test_the_wrong_cell_is_blamed_and_no_other(column):
    table = sales()
    right = table[column][300]
    stranger = table["aisle"].index(other_than(table, "aisle", 300))
    table[column][300] = table[column][stranger]
    assert flagged(table) == [(301, column, right)]
    assert [finding.level for finding in found(table, CHECK)] == ["warning"]


def test_an_id_with_two_names_has_no_suggestion():
    table = sales(640)
    rows = [row for row, key in enumerate(table["product_id"]) if key == "P00007"]
    for row in rows[::2]:
        table["product"][row] = "something else"
    (finding,) = found(table, CHECK)
    assert (finding.level, finding.columns) == ("warning", ("product", "product_id"))
    assert (finding.cost.as_is, finding.cost.corrected) == (41, 40)
    assert flagged(table) == [(row + 1, "product", None) for row in rows]


def test_a_strong_association_is_no_fault():
    table = sales(2000)
    for row in np.random.default_rng(1).choice(2000, 200, replace=False):
        table["aisle"][row] = "sale"
    assert not found(table, CHECK)


def test_an_exception_that_recurs_is_a_real_case():
    table = pl.DataFrame(sales(4000, 8)).drop("product_id").with_row_index()
    first = pl.col("product") == table["product"][0]
    for exceptions, findings in ((1, 1), (12, 0)):
        moved = first & (first.cum_sum() % 40 == 0) & (first.cum_sum() <= 40 * exceptions)
        aisle = pl.when(moved).then(pl.lit("sale")).otherwise("aisle")
        assert len(found(table.with_columns(aisle=aisle), CHECK)) == findings


def test_no_value_is_suggested_where_the_key_may_be_the_wrong_cell():
    table = sales()
    table["supplier"] = [name_of(int(key[1:]) % 5) for key in table["product_id"]]
    del table["product"]
    table["product_id"][300] = f"P{(int(table['product_id'][300][1:]) + 1) % 40:05}"
    assert flagged(table) == [(301, "aisle", None), (301, "supplier", None)]
    assert len(found(table, CHECK)) == 1


def test_a_new_id_may_have_a_known_name():
    table = sales()
    table["product_id"][300] = "P00777"
    assert not found(table, CHECK)


def test_ids_that_are_held_as_decimals():
    table = sales()
    table["product_id"] = [None, *(float(key[1:]) for key in table["product_id"][1:])]
    right, table["product"][300] = table["product"][300], "something else"
    assert flagged(table) == [(301, "product", right)]


def test_two_towns_may_share_a_name():
    town = np.random.default_rng(0).permutation(900) % 60
    table = {
        "town": [name_of(at % 58) for at in town],
        "state": [name_of(100 + at // 10) for at in town],
    }
    assert not found(table, CHECK)


@pytest.mark.parametrize(("column", "levels"), [("aisle", []), ("product", ["note"])])
def test_a_change_over_time_is_no_fault(column, levels):
    table = sales(1200, 60) | {"day": [date(2020, 1, 1) + timedelta(row) for row in range(1200)]}
    for row in range(700, 1200):
        if table["product_id"][row] in ("P00003", "P00004"):
            table[column][row] = "new " + table[column][row]
    shuffled = pl.DataFrame(table).sample(fraction=1, shuffle=True, seed=0)
    assert [finding.level for finding in found(shuffled, CHECK)] == levels


def test_an_order_with_two_dates():
    days = [date(2020, 1, 1) + timedelta(row // 5) for row in range(500)]
    table = {"order_id": [row // 5 for row in range(500)], "day": days}
    for row in range(2, 500, 100):
        days[row] += timedelta(40)
    assert [row for row, _, _ in flagged(table)] == [3, 103, 203, 303, 403]


def reports(reporters):
    random = np.random.default_rng(0)
    table = pl.DataFrame({"ship": [f"S{at}" for at in range(60)]}).join(
        pl.DataFrame({"by": reporters}), how="cross", maintain_order="left"
    )
    truth = np.repeat(random.integers(1000, 9000, (60, 2)), len(reporters), axis=0)
    told = truth + (random.random(truth.shape) < 0.2) * random.integers(1, 50, truth.shape)
    return table.with_columns(tons=told[:, 0], length=told[:, 1]), truth, told


def test_sources_that_disagree():
    table, truth, told = reports([name_of(at) for at in range(9)])
    (finding,) = found(table, CHECK)
    assert (finding.level, finding.columns) == ("question", ("tons", "length", "ship"))
    cells = {row - 1: value for row, column, value in flagged(table) if column == "tons"}
    assert set(np.flatnonzero(truth[:, 0] != told[:, 0])) <= set(cells)
    assert all(int(value) == truth[row, 0] for row, value in cells.items() if value)


def test_periods_are_not_sources():
    assert not found(reports([f"wave {at}" for at in range(9)])[0], CHECK)


def test_a_row_outside_the_sample_under_a_key_outside_it(monkeypatch):
    table = sales(60_000, 6000)
    sampled = audited({"row": range(60_000)}).dataset.survey.sample.rows
    seen = {table["product_id"][row] for row in sampled}
    row = next(row for row in range(30_000, 60_000) if table["product_id"][row] not in seen)
    right, table["aisle"][row] = table["aisle"][row], other_than(table, "aisle", row)
    assert flagged(table) == [(row + 1, "aisle", right)]

    monkeypatch.setattr(search, "MOST_ENTRIES", 8000)
    for row in range(0, 60_000, 500):
        table["aisle"][row] = other_than(table, "aisle", row)
    assert "these counts are for a random" in " ".join(found(table, CHECK)[0].evidence)


def counts_of(keys, values, size, cuts=()):
    counter = pickle.loads(pickle.dumps(PairCounter({Pair(0, 1): size}, {}, None)))
    edges = [0, *cuts, len(keys)]
    parts = [
        counter.count(TypedBatch(a, [pl.Series(keys[a:b]), pl.Series(values[a:b])], {}, 1))[0, 1]
        for a, b in pairwise(edges)
    ]
    return reduce(lambda first, second: second.merge(first), parts)


@pytest.mark.parametrize("size", [40, 1000])
def test_counts_are_bounded_and_do_not_depend_on_batches(size):
    keys, values = np.random.default_rng(0).integers(0, (50, 3), (900, 2)).T
    whole, cut = counts_of(keys, values, size), counts_of(keys, values, size, (1, 200, 650))
    assert len(cut.rows) <= size and cut.cells.equals(whole.cells)
    assert np.array_equal(cut.first, whole.first, equal_nan=True)
    kept = set(cut.cells["key"])
    expected = Counter(pair for pair in zip(keys, values, strict=True) if pair[0] in kept)
    assert dict(zip(cut.cells.select("key", "value").rows(), cut.rows, strict=True)) == expected


def test_strength_is_kappa_over_pairs_of_rows():
    keys = np.arange(120) % 20
    values = np.where(np.random.default_rng(0).random(120) < 0.1, 9, keys % 4)
    pairs = list(combinations(range(120), 2))
    chance = np.mean([values[a] == values[b] for a, b in pairs])
    agreement = np.mean([values[a] == values[b] for a, b in pairs if keys[a] == keys[b]])
    strength = Groups(counts_of(keys, values, 1000)).strength
    assert strength == pytest.approx((agreement - chance) / (1 - chance))


def invoices(rows=400, name="invoice_id"):
    amounts = np.random.default_rng(0).normal(100, 10, (2, rows)).round(2)
    return {name: [f"A{row}" for row in range(rows)], "net": amounts[0], "weight": amounts[1]}


@pytest.mark.parametrize("name", ["invoice_id", "Invoice Number", "beleg"])
def test_a_key_that_nearly_is_one(name):
    table = invoices(name=name)
    table[name][250] = "A7"
    (finding,) = found(table, CHECK)
    assert (finding.level, finding.rows) == ("warning", (8, 251))
    frame = pl.DataFrame(table)
    assert finding.cost.as_is == len(frame.join(frame, on=name))
    assert flagged(table) == [(8, name, None), (251, name, None)]


def test_repeats_that_are_not_a_broken_key():
    frame = pl.DataFrame(invoices())
    assert not found(pl.concat([frame, frame[:2]]), CHECK)
    customers = [f"C{row % 398}" for row in range(400)]
    assert not found(frame.with_columns(customer_id=pl.Series(customers)), CHECK)
    assert not found(frame.with_columns(invoice_id=pl.int_range(400) % 300), CHECK)


def test_a_long_table_compares_a_part_of_its_ids(monkeypatch):
    table = invoices(30_000)
    table["invoice_id"][-40:] = table["invoice_id"][:40]
    assert found(table, CHECK)[0].count == 80
    monkeypatch.setattr(near_keys, "MOST_IDS", 15_000)
    (finding,) = found(table, CHECK)
    assert 20 < finding.count < 60 and "a random 50%" in finding.evidence[-1]


def test_redaction_shows_no_key_and_no_value():
    table = sales()
    table["product"][300] = "marker"
    result = audited(table, redact=True)
    assert CHECK in [finding.check for finding in result.findings]
    shown = result.to_json() + result.to_html() + str(result)
    assert "marker" not in shown and table["product_id"][300] not in shown


def test_a_check_that_passed_on_a_part_says_so(monkeypatch):
    monkeypatch.setattr(near_keys, "MOST_IDS", 15_000)
    (check,) = (check for check in audited(invoices(30_000)).checks if check.check == CHECK)
    assert check.outcome == "passed" and "A random 50% of the values of invoice_id" in check.reason


def test_two_things_that_share_an_id_keep_their_names():
    table = sales(2400, 200)
    for key, others in enumerate([1, 3, 4, 4, 5]):
        rows = [row for row, own in enumerate(table["product_id"]) if own == f"P{key:05}"]
        for row in rows[1::2][:others]:
            table["product"][row] = name_of(1000 + key)
    cells = flagged(table)
    assert len(cells) == 17
    assert {suggestion for _, _, suggestion in cells} == {None}


def test_a_discount_is_not_overwritten_with_the_usual_price():
    table = sales()
    table["unit_price"] = [20.5 + int(key[1:]) for key in table["product_id"]]
    table["unit_price"][300] -= 4
    assert [finding.level for finding in found(table, CHECK)] == ["question"]
    assert flagged(table) == [(301, "unit_price", None)]


def test_what_was_given_may_differ_from_what_was_booked():
    random = np.random.default_rng(0)
    booked, other = random.choice([*"ABCDEF"], (2, 3000))
    given = np.where(random.random(3000) < 0.03, other, booked)
    assert not found({"booked": booked, "given": given}, CHECK)


def test_decimals_are_no_key_whatever_their_name():
    scores = np.random.default_rng(0).normal(50, 10, 200).round(4)
    scores[150] = scores[7]
    assert not found({"student": scores, "room": np.arange(200) % 7}, CHECK)


def test_the_many_names_of_a_catch_all_id_are_kept():
    table = sales(4000)
    rows = [row for row, key in enumerate(table["product_id"]) if key == "P00007"][10:60:10]
    for row in rows:
        table["product"][row] = name_of(1000 + row)
    assert flagged(table) == [(row + 1, "product", None) for row in rows]
