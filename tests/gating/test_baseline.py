import json

import numpy as np
import polars as pl
import pytest

import tabwitness as tw
from tabwitness.gating import thinning


def stored(path):
    return json.loads(path.read_text())["resources"][0]


def names(path):
    return [delivery["name"] for delivery in stored(path)["tabwitness:baseline"]["deliveries"]]


@pytest.fixture
def files(orders, tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in ("jan", "feb", "mar")]
    for month, file in enumerate(paths, 1):
        orders(month).write_csv(file)
    return paths


def test_order_and_repeats_do_not_matter(files, path, tmp_path):
    jan, feb, mar = files
    other = tmp_path / "other.json"
    assert tw.baseline(mar, jan, feb, jan, passport=path).added == 3
    tw.baseline(jan, feb, mar, passport=other)
    assert path.read_text() == other.read_text()
    assert tw.baseline(feb, passport=path).added == 0
    assert names(path) == ["jan.csv", "feb.csv", "mar.csv"]
    assert stored(path)["path"] == "mar.csv"


def test_afresh_forgets_deliveries_and_keeps_declarations(files, path):
    jan, feb, mar = files
    tw.declare(jan, "amount", unit="EUR", passport=path)
    tw.baseline(jan, feb, passport=path)
    tw.baseline(mar, passport=path, afresh=True)
    assert names(path) == ["mar.csv"]
    assert stored(path)["schema"]["fields"][2]["tabwitness:unit"] == "EUR"


def test_only_one_file_has_a_place_for_its_passport(files, orders):
    assert tw.baseline(files[0]).path.name == "jan.csv.passport.json"
    for tables in (files, [orders(1)]):
        with pytest.raises(tw.InputError, match="passport="):
            tw.baseline(*tables)


def test_a_bad_delivery_leaves_the_passport_alone(files, path, tmp_path):
    tw.baseline(files[0], passport=path)
    before = path.read_bytes()
    with pytest.raises(tw.InputError):
        tw.baseline(files[1], tmp_path / "absent.csv", passport=path)
    with pytest.raises(tw.InputError):
        tw.baseline(files[1], files[2], passport=path, html=files[2])
    assert path.read_bytes() == before
    assert files[2].read_text().startswith("day,")


def test_frames_and_datasets(orders, path, objections):
    first = tw.load(orders(1)).declare("amount", min=0)
    assert tw.baseline(first, orders(2).to_pandas(), passport=path).deliveries == 2
    assert tw.baseline(tw.load(orders(3), passport=path)).deliveries == 3
    assert not objections(orders(4))
    negative = orders(4).with_columns(orders(4)["amount"].scatter(0, -3.25))
    assert "impossible-value" in objections(negative)


def test_the_report_ends_with_the_gate_and_can_be_redacted(files, path, run):
    _, printed, _ = run("baseline", files[0], "--passport", path)
    assert "no raw rows" in " ".join(printed.split())
    assert printed.rstrip().endswith(f"--passport {path} --fail-on warning")
    assert "north" in printed
    result = tw.baseline(files[1], passport=path, redact=True)
    assert result.passport is None
    assert "north" not in result.to_json() + result.to_html()


def test_how_columns_were_read_carries_over(tmp_path, path):
    good, new = tmp_path / "good.csv", tmp_path / "new.csv"
    rows = [
        f"01/{1 + n % 28:02}/2024;{n % 9},{n % 7}5;{-999 if n % 10 == 0 else 20 + n % 31};"
        f"{'A' if n % 2 else ''}{n % 50}"
        for n in range(200)
    ]
    good.write_text("\n".join(["day;price;level;bay", *rows]))
    new.write_text("day;price;level;bay\n02/01/2024;1,250;-999;7\n02/01/2024;2,500;30;12\n")
    tw.baseline(good, passport=path)
    data = tw.load(new, passport=path)
    assert [column.type for column in data.columns] == ["date", "number", "integer", "string"]
    assert str(data.frame["day"][0]) == "2024-02-01"
    assert data.frame["price"].to_list() == [1.25, 2.5]
    assert data.by_name["level"].count.missing.count == 1
    assert tw.load(new).by_name["level"].count.missing.count == 0
    tw.declare(good, "level", dismiss="missing-code", value=-999, reason="real", passport=path)
    assert tw.load(new, passport=path).by_name["level"].count.missing.count == 0


def test_derived_tables_hold_no_baseline_and_replay(files, tmp_path):
    assert tw.baseline(files[0]).rules
    out = tmp_path / "clean.csv"
    tw.clean(files[0], out=out)
    text = (tmp_path / "clean.csv.passport.json").read_text()
    assert "tabwitness:baseline" not in text
    assert "tabwitness:rules" not in text
    assert not tw.audit(out).fails("warning")
    assert tw.replay(out).ok


def test_old_deliveries_are_thinned_to_the_limit(orders, path, objections, monkeypatch):
    months = [orders(month, 300) for month in range(1, 7)]
    tw.baseline(*months, passport=path)
    limit = path.stat().st_size - 1500
    monkeypatch.setattr(thinning, "_MOST_BYTES", limit)
    monkeypatch.setattr(thinning, "_BYTES_PER_COLUMN", 0)
    deliveries = tw.baseline(months[-1], passport=path).passport.table.baseline.deliveries
    assert path.stat().st_size <= limit
    assert [len(deliveries), bool(deliveries[0].columns)] == [6, False]
    assert deliveries[-1].categories
    assert not objections(orders(7, 300))


@pytest.mark.slow
def test_years_of_wide_deliveries_stay_small(path):
    def wide(seed):
        random = np.random.default_rng(seed)
        labels = [f"a rather long label {n}" for n in range(30)]
        texts = {f"label_{n}": random.choice(labels, 300) for n in range(50)}
        return pl.DataFrame(texts | {f"measure_{n}": random.normal(size=300) for n in range(50)})

    tw.baseline(*map(wide, range(24)), passport=path)
    assert path.stat().st_size < 200_000


@pytest.mark.parametrize(
    "damage",
    [{"deliveries": []}, {"findings": [{"check": "outlier", "size": {"count": 1, "rows": 0}}]}],
)
def test_a_damaged_baseline_is_refused(damage, files, path):
    tw.baseline(files[0], passport=path)
    document = json.loads(path.read_text())
    document["resources"][0]["tabwitness:baseline"] |= damage
    path.write_text(json.dumps(document))
    with pytest.raises(tw.InputError, match="tabwitness:baseline"):
        tw.audit(files[1], passport=path)
