from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from probing import audited, found

import tabwitness

CHECK = "total-rows"


def report(label="{} Total", grand="Grand Total", groups=6, above=False, seed=0):
    """Shops by region, with a subtotal for each region. The last column tells the totals."""
    random, rows, everything = np.random.default_rng(seed), [], np.zeros(2)
    for group in range(groups):
        region, shops = f"Region {group}", random.integers(2, 9)
        amounts = np.c_[random.integers(20, 150, shops), random.gamma(4, 900, shops).round(2)]
        own = [(region, f"Shop {group}.{at}", *row, False) for at, row in enumerate(amounts)]
        shop = None if label is None else label.format(region)
        total = [(region, shop, *amounts.sum(axis=0).round(2), True)]
        rows += total + own if above else own + total
        everything += amounts.sum(axis=0)
    if grand:
        rows.append(("Company", grand, *everything.round(2), True))
    return pl.DataFrame(rows, ["region", "shop", "orders", "revenue", "truth"], orient="row")


def panel(name, total=lambda parts: parts.sum(), years=12, seed=0):
    """Counts by year, cause and state, in no order, with a state that is the total."""
    random, rows = np.random.default_rng(seed), []
    for year in range(2000, 2000 + years):
        for cause in ("fire", "flood", "storm"):
            counts = random.poisson(300 * np.arange(1, 12))
            rows += [(year, cause, f"State {at}", count, False) for at, count in enumerate(counts)]
            rows.append((year, cause, name, int(total(counts)), True))
    table = pl.DataFrame(rows, ["year", "cause", "state", "claims", "truth"], orient="row")
    return table.sample(fraction=1, shuffle=True, seed=seed)


def flagged(table):
    result = audited(table.drop("truth"))
    (finding,) = (finding for finding in result.findings if finding.check == CHECK)
    rows = [
        cells.rows + batch.offset
        for batch in result.dataset.typed_batches()
        for cells in finding.exhibit.locator.locate(batch)
    ]
    assert np.concatenate(rows).tolist() == table["truth"].arg_true().to_list()
    assert finding.count == table["truth"].sum()
    return finding


@pytest.mark.parametrize(
    ("options", "level"),
    [
        ({}, "warning"),
        ({"label": "Subtotal"}, "warning"),
        ({"label": None, "grand": None}, "warning"),
        ({"above": True}, "warning"),
        ({"label": "{} zusammen", "grand": "Konzern"}, "question"),
        ({"label": "{} zusammen", "grand": None, "above": True}, "question"),
    ],
)
def test_subtotals_in_a_report(options, level):
    table = report(**options)
    finding = flagged(table)
    assert finding.level == level
    assert finding.cost.corrected == pytest.approx(table.filter(~pl.col("truth"))["revenue"].sum())
    assert found(table.filter(~pl.col("truth")).drop("truth"), CHECK) == []


@pytest.mark.parametrize("label", ["Total", "Everyone", None])
@pytest.mark.parametrize("place", [0, 12, 30])
def test_one_grand_total_anywhere(label, place):
    amounts = np.random.default_rng(0).gamma(4, 900, 30).round(2)
    rows = [(f"Shop {at}", amount, False) for at, amount in enumerate(amounts)]
    rows.insert(place, (label, amounts.sum().round(2), True))
    flagged(pl.DataFrame(rows, ["shop", "revenue", "truth"], orient="row"))


@pytest.mark.parametrize(
    ("name", "total", "level"),
    [
        ("Freedonia", lambda parts: parts.sum(), "warning"),
        (None, lambda parts: parts.sum(), "warning"),
        ("Freedonia", lambda parts: round(parts.sum(), -2), "warning"),
        ("Freedonia", lambda parts: parts.sum() + parts[0] // 3, "warning"),
        ("Freedonia", lambda parts: parts.sum() * 1.1, "question"),
        ("All states", lambda parts: parts.sum() * 1.4, "warning"),
        ("Total", lambda parts: parts.mean(), "question"),
    ],
)
def test_a_category_that_is_the_total(name, total, level):
    assert flagged(panel(name, total)).level == level


@pytest.mark.parametrize(
    ("name", "total"),
    [
        ("Freedonia", lambda parts: parts[0] * 66),
        ("All other states", lambda parts: parts.sum() * 1.4),
        ("Total Wine", lambda parts: parts[3]),
    ],
)
def test_a_category_that_is_only_large_or_named_so(name, total):
    assert found(panel(name, total).drop("truth"), CHECK) == []


@pytest.mark.parametrize(("label", "name"), [("Total", "Total Wine"), (None, None)])
def test_a_shop_that_looks_like_a_total_is_spared(label, name):
    table = report(label, None, groups=12)
    flagged(table.with_columns(table["shop"].scatter(0, name)))


def test_a_value_that_each_visit_repeats_is_no_total():
    ages = np.random.default_rng(0).integers(20, 80, 100)
    table = {"person": np.repeat(range(100), 3), "visit": [1, 2, 3] * 100, "age": ages.repeat(3)}
    assert found(table, CHECK) == []


@pytest.mark.parametrize("table", [report(groups=150), panel("Freedonia", years=80)])
def test_a_table_that_is_larger_than_the_sample(table, monkeypatch):
    monkeypatch.setattr("tabwitness.scan.sample.SAMPLE_ROWS", 500)
    assert flagged(table).level == "warning"


def test_groups_do_not_depend_on_the_batches(monkeypatch):
    monkeypatch.setattr("tabwitness.checks.total_rows.categories._GROUPS", 20)
    dataset = audited(panel("Freedonia").drop("truth")).dataset
    ((probe, whole),), (batch,) = dataset.probed(CHECK), dataset.typed_batches()
    late, early = (
        probe.summarize(replace(batch, offset=at, columns=[c[at:end] for c in batch.columns]))
        for at, end in ((100, None), (0, 100))
    )
    assert np.array_equal(late.merge(early).groups.sums, whole.groups.sums)


@pytest.mark.parametrize(
    ("table", "accept", "removes"),
    [
        (report(), CHECK, True),
        (panel("Total", np.mean), CHECK, False),
        (panel("Total", np.mean), f"{CHECK}:state", True),
    ],
)
def test_clean_removes_accepted_totals(table, accept, removes, tmp_path):
    table.drop("truth").write_csv(tmp_path / "in.csv")
    result = tabwitness.clean(tmp_path / "in.csv", out=tmp_path / "out.csv", accept=[accept])
    kept = table.filter(~pl.col("truth")) if removes else table
    assert pl.read_csv(tmp_path / "out.csv")[:, -1].to_list() == kept[:, -2].to_list()
    assert ("removed: a total of other rows" in str(result)) == removes


def test_totals_are_not_told_again_as_far_values():
    rng = np.random.default_rng(0)
    rows = []
    for year in range(2000, 2012):
        sales = rng.integers(80, 120, 60).tolist()
        rows += [(year, f"shop {at}", amount) for at, amount in enumerate(sales)]
        rows.append((year, "All", sum(sales)))
    table = pl.DataFrame(rows, schema=["year", "shop", "sales"], orient="row")
    levels = {finding.check: finding.level for finding in tabwitness.audit(table).findings}
    assert (levels["total-rows"], levels["outlier"]) == ("warning", "note")


def test_a_coincidence_that_every_group_repeats_is_one_coincidence():
    week = zip(
        ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], [28, 29, 30, 31, 1, 2, 3], strict=True
    )
    days = pl.DataFrame(list(week), ["weekday", "day"], orient="row")
    table = pl.DataFrame({"place": [f"Place {at}" for at in range(50)]}).join(days, how="cross")
    table = table.with_columns(births=np.random.default_rng(0).poisson(200, 350))
    assert not found(table, CHECK)


def test_small_numbers_around_zero_are_not_read_again_for_a_grand_total(monkeypatch):
    steps = np.tile(np.arange(-8, 9), 2000)
    monkeypatch.delattr("tabwitness.checks.total_rows.runs._reaches")
    result = audited({"step": np.random.default_rng(0).permutation(steps), "kind": steps % 2})
    assert next(check.outcome for check in result.checks if check.check == CHECK) == "passed"
