import pickle
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from probing import audited, found

import tabwitness
from tabwitness.checks.inconsistent_columns.arithmetic import find_relations
from tabwitness.checks.inconsistent_columns.orders import tail_chance

CHECK = "inconsistent-columns"
ROWS, WRONG = 600, [17, 130, 222, 405, 511]


def days(numbers):
    return [date(2023, 1, 1) + timedelta(int(number)) for number in numbers]


def money(random, rows=ROWS):
    return random.lognormal(3.5, 0.6, rows).round(2)


def parts(random):
    table = {f"part_{name}": random.poisson(40, ROWS) for name in "abcdefghijkl"}
    return {"all": sum(table.values())} | table, "all"


def signed(random):
    sales, returns = money(random) + 200, money(random)
    fee = np.where(random.random(ROWS) < 0.04, 7.5, 0)
    return {"sales": sales, "returns": returns, "fee": fee, "due": sales - returns + fee}, "due"


def rounded(random):
    a, b, c = random.gamma(3, 30, (3, ROWS))
    return {"a": a.round(1), "b": b.round(1), "c": c.round(1), "sum": (a + b + c).round(1)}, "sum"


def blanks(random):
    a, b, c = (np.where(random.random(ROWS) < 0.3, np.nan, money(random)) for _ in range(3))
    base = money(random)
    return {"base": base, "a": a, "b": b, "c": c, "pay": np.nansum([base, a, b, c], 0)}, "pay"


def shares(random):
    a, b, c, d = (100 * random.dirichlet([9, 6, 5, 4], ROWS).T).round(1)
    return {"a": a, "b": b, "c": c, "d": d}, "a"


def mean(random):
    a, b, c = random.integers(30, 90, (3, ROWS))
    return {"a": a, "b": b, "c": c, "mark": ((a + b + c) / 3).round(1)}, "mark"


def product(random):
    units, price = random.integers(1, 12, ROWS), money(random)
    return {"units": units, "price": price, "amount": (units * price).round(2)}, "amount"


def discounted(random):
    table, _ = product(random)
    discount = random.choice([0, 5, 10, 20, 30], ROWS)
    amount = (table.pop("amount") * (1 - discount / 100)).round(2)
    return table | {"discount": discount, "amount": amount}, "amount"


def taxed(random):
    net, rate = money(random), random.choice([0, 0.07, 0.19], ROWS)
    return {"before": net, "rate": rate, "after": (net * (1 + rate)).round(2)}, "after"


def with_freight(random):
    table, _ = product(random)
    freight = random.choice([0, 4.99, 9.99], ROWS)
    return table | {"freight": freight, "amount": (table["amount"] + freight).round(2)}, "amount"


def ratio(random):
    height, weight = random.normal(170, 9, ROWS).round(), random.normal(75, 11, ROWS).round(1)
    return {"h": height, "w": weight, "index": (weight / (height / 100) ** 2).round(1)}, "index"


def duration(random):
    start, stay = random.integers(0, 700, ROWS), random.integers(1, 40, ROWS)
    return {"a": days(start), "b": days(start + stay), "nights": stay}, "nights"


def age(random):
    seen, lived = random.integers(0, 700, ROWS), random.integers(7000, 25000, ROWS)
    return {"born": days(seen - lived), "seen": days(seen), "age": lived // 365.25}, "age"


def age_today(random):
    lived = random.integers(7000, 25000, ROWS)
    return {"born": days(-lived), "age": lived // 365.25}, "age"


EQUATIONS = [parts, signed, rounded, blanks, shares, mean, product, discounted, taxed, ratio]
EQUATIONS += [with_freight, duration, age, age_today]


def frame(table):
    return pl.DataFrame(table, nan_to_null=True)


@pytest.mark.parametrize("make", EQUATIONS)
def test_the_rows_that_break_an_equation(make):
    random = np.random.default_rng(0)
    table, result = make(random)
    table["other"] = money(random)
    assert found(frame(table), CHECK) == []
    table[result][WRONG] += np.array([7, -5, 9, 6, 11])
    (finding,) = found(frame(table), CHECK)
    assert (finding.level, finding.count) == ("warning", len(WRONG))
    assert finding.rows == tuple(row + 1 for row in WRONG)
    assert result in finding.headline and finding.price


def test_a_sum_of_close_columns():
    random = np.random.default_rng(0)
    a, b, c = (random.normal(2, 0.4, ROWS) + random.normal(0, 0.003, (3, ROWS))).round(4)
    table = {"a": a, "b": b, "c": c, "sum": a + b + c}
    b[WRONG] = b[:5]
    (finding,) = found(table, CHECK)
    assert finding.rows == tuple(row + 1 for row in WRONG)


def test_a_slip_in_a_part_is_blamed_on_that_part_and_corrected(tmp_path):
    table, _ = product(np.random.default_rng(0))
    right = table["price"].copy()
    table["price"][WRONG] = (right[WRONG] / 100).round(4)
    frame(table).write_csv(tmp_path / "in.csv")
    tabwitness.clean(tmp_path / "in.csv", out=tmp_path / "out.csv", accept=[CHECK])
    assert pl.read_csv(tmp_path / "out.csv")["price"].to_list() == right.tolist()


def test_two_equations_tell_which_cell_is_wrong_and_flag_it_once():
    random = np.random.default_rng(0)
    table, _ = product(random)
    table["freight"] = money(random)
    table["billed"] = (table["amount"] + table["freight"]).round(2)
    right = table["amount"].copy()
    table["amount"][WRONG] += [3.3, 4.1, 9, 5.5, 7]
    result = audited(table)
    (finding,) = (finding for finding in result.findings if finding.check == CHECK)
    (cells,) = finding.exhibit.locator.locate(result.dataset.screening.view.batch)
    assert (cells.column, cells.suggestions.to_list()) == (2, right[WRONG].tolist())


def test_a_fee_that_the_table_lacks_is_a_question_with_no_suggestion():
    table, _ = signed(np.random.default_rng(0))
    table["sales"][WRONG] += 1.95
    result = audited(table)
    (finding,) = (finding for finding in result.findings if finding.check == CHECK)
    assert finding.level == "question" and "1.95" in " ".join(finding.evidence)
    located = finding.exhibit.locator.locate(result.dataset.screening.view.batch)
    assert all(not cells.suggestions.count() for cells in located)


@pytest.mark.parametrize("written", ["%Y", "%m", "%B", "%a"])
def test_a_column_that_restates_a_date(written):
    dates = days(np.random.default_rng(0).integers(0, 2000, ROWS))
    right = [day.strftime(written) for day in dates]
    right = [int(part) for part in right] if right[0].isdigit() else right
    assert found({"day": dates, "part": right}, CHECK) == []
    cells = list(right)
    for row in WRONG:
        cells[row] = next(part for part in right if part != right[row])
    result = audited({"day": dates, "part": cells})
    (finding,) = (finding for finding in result.findings if finding.check == CHECK)
    (located,) = finding.exhibit.locator.locate(result.dataset.screening.view.batch)
    assert located.suggestions.to_list() == [right[row] for row in WRONG]


@pytest.mark.parametrize(
    ("names", "spell", "level"),
    [
        (("start_date", "end_date"), days, "warning"),
        (("anreise", "abreise"), days, "question"),
        (("from", "to"), lambda n: [int(f"{day:%Y%m%d}") for day in days(n)], "warning"),
        (("min_price", "max_price"), np.asarray, "warning"),
    ],
)
def test_swapped_ends(names, spell, level):
    random = np.random.default_rng(0)
    start = random.integers(10, 700, ROWS)
    end = start + random.integers(1, 15, ROWS)
    assert found(dict(zip(names, (spell(start), spell(end)), strict=True)), CHECK) == []
    start[WRONG], end[WRONG] = end[WRONG], start[WRONG]
    (finding,) = found(dict(zip(names, (spell(start), spell(end)), strict=True)), CHECK)
    assert (finding.level, finding.rows) == (level, tuple(row + 1 for row in WRONG))
    assert set(finding.columns) == set(names)


def test_a_part_above_its_whole():
    random = np.random.default_rng(0)
    seats = random.integers(20, 300, ROWS)
    taken = (seats * random.beta(3, 1, ROWS)).round()
    taken[WRONG] = seats[WRONG] + 40
    (finding,) = found({"seats": seats, "taken": taken}, CHECK)
    assert finding.rows == tuple(row + 1 for row in WRONG)


@pytest.mark.parametrize("seed", range(4))
def test_overlapping_tails_are_no_order(seed):
    random = np.random.default_rng(seed)
    before = random.lognormal(4, 0.5, 3000)
    promised = random.integers(0, 700, 3000)
    table = {
        "sales_before": before.round(2),
        "sales_after": (before * random.lognormal(0.25, 0.1, 3000)).round(2),
        "promised": days(promised),
        "came": days(promised - random.normal(12, 4.5, 3000).round()),
    }
    assert found(table, CHECK) == []


def test_a_night_shift_ends_on_the_next_day():
    random = np.random.default_rng(0)
    start = np.where(random.random(ROWS) < 0.02, 22 * 60, random.integers(360, 720, ROWS))
    end = (start + random.integers(240, 540, ROWS)) % 1440
    table = {"start": start // 60 * 100 + start % 60, "end": end // 60 * 100 + end % 60}
    assert found(table, CHECK) == []


def test_rows_that_are_in_no_sample_are_found_however_the_table_is_cut(monkeypatch):
    monkeypatch.setattr("tabwitness.scan.sample.SAMPLE_ROWS", 200)
    random = np.random.default_rng(0)
    a, b = money(random, 5000), money(random, 5000)
    table = {"a": a, "b": b, "both": (a + b).round(2)}
    sampled = audited(table).dataset.survey.sample.rows
    rows = np.setdiff1d(np.arange(5000), sampled)[[5, 3000]]
    table["both"][rows] += [3, 8]
    result = audited(table)
    (finding,) = (finding for finding in result.findings if finding.check == CHECK)
    assert finding.rows == tuple(rows + 1)
    assert finding.cost.corrected == pytest.approx(np.mean(a + b))
    probe, (batch,) = (
        pickle.loads(pickle.dumps(finding.exhibit.locator)),
        result.dataset.typed_batches(),
    )
    late, early = (
        probe.summarize(
            replace(batch, offset=at, columns=[c[at : at + 2500] for c in batch.columns])
        )
        for at in (2500, 0)
    )
    assert late.merge(early).first == probe.summarize(batch).first


def test_what_holds_is_listed_though_no_row_breaks_it():
    table, _ = discounted(np.random.default_rng(0))
    (relation,) = find_relations(audited(table).dataset.screening.view)
    assert relation.broken() == "amount does not equal units x price x (1 - discount/100)"


def test_the_chance_of_a_tail_is_an_upper_bound():
    margins = np.random.default_rng(0).exponential(size=(2000, 1000))
    alarms = 0
    for tail in 5 - margins:
        if len(past := -tail[tail < 0]):
            alarms += tail_chance(len(past), np.sum((tail > 0) & (tail <= np.median(past)))) < 0.05
    assert alarms / len(margins) < 0.05
