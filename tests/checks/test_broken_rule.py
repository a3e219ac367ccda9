import json
import pickle
from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness.checks.broken_rule.condition import condition_of
from tabwitness.checks.broken_rule.learning import learn_rules
from tabwitness.checks.broken_rule.probes import probe_of, try_rules
from tabwitness.checks.loading import load_dataset
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.passports.model import Passport, Resource

CELLS = pl.DataFrame(
    {
        "a": [1, 7, None],
        'Unit "Price"': [2.5, 0.0, 3.0],
        "^s$": ["x", "it's\\", None],
        "date": [date(2024, 1, day) for day in (1, 2, 3)],
        "end": [datetime(2024, 1, day, 5) for day in (2, 1, 9)],
    }
).with_columns(zoned=pl.col("end").dt.replace_time_zone("Asia/Tokyo"))


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ('A < "unit ""price"""', [True, False, None]),
        ("a is not null and a not between 2 and 9", [True, False, False]),
        ("`^s$` in ('it''s\\', 'y')", [False, True, None]),
        ("`^s$` ~ '^x' or `^s$` not like 'it%'", [True, False, None]),
        ("date >= '2024-01-02'", [False, True, True]),
        ("'2024-01-02T05:00' <= end", [True, False, True]),
        ("date between '2024-01-02' and DATE '2024-01-02'", [False, True, False]),
        ("date in ('2024-01-01', '2024-01-03')", [True, False, True]),
        ("zoned = '2024-01-02T05:00+09:00'", [True, False, False]),
        ("end - date <= interval '2 days' and end >= date", [True, False, False]),
        ("case when a > 1 then extract(day from end) else 0 end = 1", [False, True, False]),
        ("cast(a as text) || 'b' = '1b' and a / 2 = 0.5", [True, False, None]),
        ("a is distinct from -1", [True, True, True]),
    ],
)
def test_sql_means_what_it_says(sql, expected):
    condition = condition_of(sql, CELLS.schema)
    cells = {column.name: column for column in CELLS}
    assert condition.holds([cells[name] for name in condition.columns]).to_list() == expected


@pytest.mark.parametrize(
    ("sql", "place", "cause"),
    [
        ("a > > 1", 5, "must come here"),
        ("a > 1 b", 7, "An operator"),
        ("a > 1; a", 6, "An operator"),
        ("a > 1 -- so", 7, "An operator"),
        ("a >", 4, "must follow"),
        ("", 1, "must follow"),
        ("a > (1", 5, "missing"),
        ("a > 1) or (true", 6, "An operator"),
        ("a = 'x", 5, "never closed"),
        ("a > dat", 5, "Did you mean"),
        ("0 < a < 5", 7, "AND"),
        ("a > avg(a)", 5, "one row"),
        ("abs(a) over () > 1", 8, "window"),
        ("a in (select a from t)", 7, "subquery"),
        ("a in (read_csv('other.csv'))", 7, "one row"),
        ("abs(*) > 1", 5, "must come here"),
        ("a + 1", 1, "true or false"),
        ("1 = 1", 1, "any column"),
        ("a > 0 and `^s$` > 1", 11, "is text"),
        ("a > 0 and end - date <= 3", 11, "INTERVAL"),
        ("date > '31/01/2024'", 8, "2024-03-31"),
        ("`^s$` ~ 'ab('", 12, "unclosed"),
        ("`^s$` ~ `^s$`", 9, "one string"),
        ("a > 0 and abs(a, a) > 1", 11, "not valid"),
        ("(" * 17 + "a" + ")" * 17, 17, "nested"),
        ("a" + "+a" * 300 + ">0", 502, "operators"),
        ("a" + "||a" * 9 + "='1'", 26, "concatenate text"),
        ("nullif(" * 14 + "a" + ",1)" * 14 + ">0", None, "too complex"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_rule_is_refused_with_its_place(sql, place, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        condition_of(sql, CELLS.schema)
    assert place is None or f"at character {place}," in str(refusal.value)


def orders(month=1, rows=400):
    random = np.random.default_rng(month)
    ordered = [date(2024, month, 1 + row * 28 // rows) for row in range(rows)]
    product, quantity = random.integers(0, 25, rows), random.integers(1, 9, rows)
    price = random.uniform(1, 90, rows).round(2)
    net, fee = (price * quantity).round(2), random.uniform(1, 9, rows).round(2)
    return pl.DataFrame(
        {
            "order_id": [f"OR-{month * 4000 + row}" for row in range(rows)],
            "order date": ordered,
            "ship date": [day + timedelta(int(random.integers(0, 6))) for day in ordered],
            "weekday": [f"{day:%a}" for day in ordered],
            "period": [f"{day:%B}" for day in ordered],
            "campaign": [f"{'abc'[month - 1]}{'xy'[2 * row // rows]}" for row in range(rows)],
            "day_of_year": [day.timetuple().tm_yday for day in ordered],
            "channel": random.choice(["web", "shop", "phone"], rows),
            "product_id": product + 100,
            "product": [f"{chr(65 + code) * 4} kit" for code in product],
            "price": price,
            "quantity": quantity,
            "net": net,
            "fee": fee,
            "total": (net + fee).round(2),
        }
    )


def changed(frame, column, rows, value):
    return frame.with_columns(frame[column].clone().scatter(list(rows), value))


def broken(result):
    return [finding for finding in result.findings if finding.check == "broken-rule"]


def scanned(frame):
    return load_dataset(TableSource.of(frame, None), {})


@pytest.fixture
def file(tmp_path):
    changed(orders(), "ship date", [4, 300], date(2023, 12, 1)).write_csv(tmp_path / "orders.csv")
    return tmp_path / "orders.csv"


def test_a_declared_rule_names_its_rows_once(file):
    assert "inconsistent-columns" in {found.check for found in tabwitness.audit(file).findings}
    saved = tabwitness.declare(file, rule='"ship date" >= "order date"')
    assert "broken in 2 rows" in saved.notices[0].message
    result = tabwitness.audit(file)
    (finding,) = broken(result)
    assert (finding.level, finding.count, finding.rows) == ("error", 2, (5, 301))
    assert "inconsistent-columns" not in {found.check for found in result.findings}
    assert set(result.cells.filter(check="broken-rule")["row"]) == {5, 301}
    assert not tabwitness.declare(file, strike=finding.value).passport.table.rules


@pytest.mark.parametrize(("since", "retold"), [("2024-01-02", False), ("2023-01-01", True)])
def test_another_check_is_silent_only_about_rows_that_a_rule_tells(file, since, retold):
    rule = f"`ship date` >= '{since}' and `order date` < '2024-01-28'"
    findings = tabwitness.audit(tabwitness.load(file).declare(rule=rule)).findings
    assert ("inconsistent-columns" in {finding.check for finding in findings}) == retold


@pytest.mark.parametrize(("mostly", "level"), [(0.995, "note"), (0.996, "error")])
def test_the_tolerated_share_is_exact(file, mostly, level):
    data = tabwitness.load(file).declare(rule="`ship date` >= '2024-01-01'", mostly=mostly)
    assert [finding.level for finding in broken(tabwitness.audit(data))] == [level]


def test_a_pattern_matches_whole_values_as_they_are_written(tmp_path):
    file = tmp_path / "prices.csv"
    file.write_text("code,price\nA1,1.50\nA12,2.5\n,3.00\nB2,\n")
    tabwitness.declare(file, "code", pattern="[A-Z][0-9]")
    tabwitness.declare(file, "price", pattern=r"\d\.\d\d")
    assert [finding.rows for finding in broken(tabwitness.audit(file))] == [(2,), (2,)]
    assert len(tabwitness.declare(file, "code", forget="pattern").passport.table.rules) == 1
    with pytest.raises(InputError, match="character 2"):
        tabwitness.declare(file, "code", pattern="a)|(b")


@pytest.mark.parametrize(
    "facts",
    [
        {"mostly": 0.5},
        {"rule": "fee > 0", "mostly": 99},
        {"rule": "fee > 0", "mostly": 0},
        {"pattern": "a"},
        {"strike": "none"},
        {"rule": "cast(channel as integer) > 0"},
        {"rule": "fee > 0" + " " * 4000},
    ],
)
def test_nothing_is_written_for_a_wrong_declaration(file, facts):
    with pytest.raises(InputError):
        tabwitness.declare(file, **facts)
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(
    "damage",
    [
        lambda frame: frame.drop("net"),
        lambda frame: frame.with_columns(net=pl.lit("a"), total=pl.lit("b")),
        lambda frame: frame.with_columns(net=None),
    ],
)
def test_a_rule_that_cannot_be_checked_fails(file, damage):
    tabwitness.declare(file, rule="net <= total")
    damage(orders()).write_csv(file)
    (finding,) = broken(tabwitness.audit(file))
    assert "cannot be checked" in finding.message
    assert finding.level.reaches(tabwitness.Level.WARNING)


def test_an_edited_passport_is_held_to_the_same_limits(file):
    path = tabwitness.declare(file, rule="net <= total").path
    path.write_text(path.read_text().replace("net <= total", "net <= max(total)"))
    (finding,) = broken(tabwitness.audit(file))
    assert (finding.level, "one row" in finding.message) == ("error", True)
    document = json.loads(path.read_text())
    document["resources"][0]["tabwitness:rules"][0]["kind"] = "key"
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match="tabwitness:rules"):
        tabwitness.audit(file)


def test_clean_keeps_the_rows_and_hands_the_rule_down(file):
    tabwitness.declare(file, rule='"ship date" >= "order date"')
    out = file.with_name("clean.csv")
    assert "broken-rule" in {left.check for left in tabwitness.clean(file, out=out).left}
    assert [finding.count for finding in broken(tabwitness.audit(out))] == [2]
    tabwitness.declare(file, forget="rule")
    tabwitness.clean(file, out=out)
    assert not broken(tabwitness.audit(out))


@pytest.fixture(scope="module")
def learnt():
    return learn_rules([], [scanned(orders())], first=True)


def test_what_lasts_is_learnt_and_no_accident_of_the_month(learnt):
    sentences = {rule.sentence for rule in learnt}
    assert sentences >= {
        "order_id never repeats",
        "order_id is written like AA-9999",
        "ship date is never before order date",
        "weekday is the weekday of order date",
        "each product_id has one product",
        'channel is one of "phone", "shop" and "web"',
    }
    assert {"sum", "product"} <= {rule.name.split("-")[0] for rule in learnt}
    assert not {"period", "campaign", "day_of_year"} & {
        name for rule in learnt for name in rule.columns
    }
    trials = try_rules(learnt, scanned(orders(3)))
    assert all(trial.tally.tested == 400 and not trial.tally.broken for trial in trials)


def test_a_short_delivery_shows_no_dependency():
    rules = learn_rules([], [scanned(orders(rows=150))], first=True)
    assert rules
    assert "dependency" not in {rule.kind for rule in rules}


def test_durations_shares_and_discounts_are_written_as_sql_that_holds():
    random = np.random.default_rng(0)
    start = [datetime(2024, 1, 1) + timedelta(hours=7 * row) for row in range(300)]
    minutes, share = random.integers(5, 900, 300), random.uniform(0, 50, (2, 300)).round(1)
    frame = pl.DataFrame(
        {
            "start": start,
            "end": [at + timedelta(minutes=int(n)) for at, n in zip(start, minutes, strict=True)],
            "minutes": minutes,
            "sand": share[0],
            "silt": share[1],
            "clay": (100 - share.sum(axis=0)).round(1),
            "price": random.uniform(5, 90, 300).round(2),
            "units": random.integers(1, 20, 300),
            "discount": random.choice([0, 0.1, 0.2, 0.35], 300),
        }
    ).with_columns(paid=(pl.col("price") * pl.col("units") * (1 - pl.col("discount"))).round(2))
    rules = learn_rules([], [scanned(frame)], first=True)
    for column in ("minutes", "clay", "paid"):
        own = [rule for rule in rules if column in rule.columns and "order" not in rule.name]
        (trial,) = try_rules(own, scanned(changed(frame, column, [7], frame[column][7] + 3)))
        assert (trial.rule.mostly, trial.tally.examples) == (1, (8,))


def test_rules_give_one_answer_however_the_rows_are_cut(learnt):
    frame = changed(changed(orders(2), "product", [3, 390], "other"), "total", [9, 399], 1.0)
    dataset = scanned(changed(frame, "order_id", [350], "OR-8000"))
    (whole,) = dataset.typed_batches()
    halves = [
        replace(whole, offset=at, columns=[cells.slice(at, 200) for cells in whole.columns])
        for at in (200, 0)
    ]
    for trial in try_rules(learnt, dataset):
        probe = pickle.loads(pickle.dumps(probe_of(trial.rule, dataset.screening.view)))
        merged = probe.summarize(halves[0]).merge(probe.summarize(halves[1]))
        assert probe.trial(merged, dataset).tally == trial.tally


def gated(frame, rules, folder):
    frame.write_csv(folder / "next.csv")
    passport = Passport(resources=[Resource(rules=rules)])
    (folder / "next.csv.passport.json").write_text(json.dumps(passport.to_dict()))
    return tabwitness.audit(folder / "next.csv")


def test_each_kind_of_learnt_rule_finds_its_rows(learnt, tmp_path):
    frame = orders(2)
    faults = {
        "key": ("order_id", [0, 1], "OR-8000"),
        "shape": ("order_id", range(2, 12), [f"1/{part}" for part in range(10)]),
        "order": ("ship date", [20], date(2024, 1, 1)),
        "sum": ("total", [30], 77.0),
        "product": ("quantity", [40], 9),
        "dependency": ("product", range(50, 60), "other"),
        "values": ("channel", range(60, 80), "fax"),
    }
    for fault in faults.values():
        frame = changed(frame, *fault)
    result = gated(frame, learnt, tmp_path)
    found = {f.value.split("-")[0]: (f.level, f.count, f.rows[0]) for f in broken(result)}
    assert found == {k: ("warning", len(rows), rows[0] + 1) for k, (_, rows, _) in faults.items()}
    planted = {row + 1 for _, rows, _ in faults.values() for row in rows}
    assert set(result.cells.filter(check="broken-rule")["row"]) == planted


def test_a_rare_new_category_is_a_note(learnt, tmp_path):
    result = gated(changed(orders(2), "channel", [3, 4], "app"), learnt, tmp_path)
    assert [finding.level for finding in broken(result)] == ["note"]


def test_an_accepted_delivery_widens_or_drops_only_learnt_rules(learnt):
    own = tabwitness.load(orders()).declare(rule="total < 0").origin.passport.table.rules
    frame = changed(orders(2), "ship date", [1, 2], date(2024, 1, 1))
    frame = changed(changed(frame, "total", range(100), 1.0), "channel", [5], "app")
    after = learn_rules([*own, *learnt], [scanned(frame)], first=False)
    gone = {rule.name for rule in learnt} - {rule.name for rule in after}
    assert after[0] == own[0]
    assert gone == {rule.name for rule in learnt if {"total", "channel"} & {*rule.columns}}
    assert 0.97 < next(rule for rule in after if "ship date" in rule.columns).mostly < 0.995


def test_a_struck_rule_is_neither_checked_nor_learnt_again(learnt, tmp_path):
    key = next(rule for rule in learnt if rule.kind == "key")
    assert broken(gated(changed(orders(2), "order_id", [1], "OR-8000"), [key], tmp_path))
    rules = tabwitness.declare(tmp_path / "next.csv", strike=key.name).passport.table.rules
    assert not broken(tabwitness.audit(tmp_path / "next.csv"))
    again = learn_rules(rules, [scanned(orders())], first=True)
    assert [rule.struck for rule in again if rule.kind == "key"] == [True]
