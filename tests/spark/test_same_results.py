"""Whatever runs on Spark gives what it gives without."""

import faulty
import numpy as np
import polars as pl
import pytest
from faulty import alike

import tabwitness
from tabwitness.scan import spilled

pytestmark = pytest.mark.spark
ROWS = 400_000


@pytest.fixture(scope="module")
def table():
    return faulty.faulty(ROWS)


@pytest.fixture(scope="module")
def parts(table, tmp_path_factory):
    """The last is the largest, which Spark's own reader would take first."""
    folder = tmp_path_factory.mktemp("orders")
    for at, own in enumerate([table[:7], table[7:150_000], table[150_000:]]):
        own.write_parquet(folder / f"part-{at}.parquet")
    return folder


@pytest.fixture(autouse=True)
def several_buckets(monkeypatch):
    monkeypatch.setattr(spilled, "PIECE_ROWS", 150_000)


def counts(result):
    return {(one.check, one.count) for one in result.findings}


def assert_planted(result):
    assert not result.crashed
    assert counts(result) >= {
        ("missing-code", faulty.CODES),
        ("duplicate-rows", faulty.COPIES),
        ("duplicate-rows", faulty.RESPELT),
        ("near-duplicates", faulty.RENUMBERED),
        ("time-gaps", faulty.HOLE),
    }
    assert {"drift", "missing-pattern", "repeated-entity", "target-leak"} <= {
        one.check for one in result.findings
    }


@pytest.mark.usefixtures("classic")
def test_five_million_rows(spark, tmp_path, monkeypatch):
    monkeypatch.undo()
    faulty.faulty(5_000_000).write_parquet(path := tmp_path / "orders.parquet")
    result = tabwitness.audit(path, target="bought", spark=spark)
    assert_planted(result)
    alike(result.to_dict(), tabwitness.audit(path, target="bought").to_dict())


def test_a_frame_differs_only_in_having_no_order(spark, table):
    roles = {"target": "bought"}
    table = table.with_columns(pl.col("at").dt.replace_time_zone("UTC"))  # as Spark's type is
    result = tabwitness.audit(spark.createDataFrame(table.to_arrow()), **roles)
    assert_planted(result)
    here = tabwitness.audit(table, **roles).to_dict()
    ordered = [one for one in here["findings"] if "out of order" not in one["message"]]
    assert len(ordered) == len(here["findings"]) - 1
    alike(result.to_dict()["findings"], ordered)
    alike(result.to_dict()["ladder"], here["ladder"])


@pytest.mark.usefixtures("classic")
def test_air_quality(spark, public):
    cells = pl.read_csv(public / "AirQualityUCI.csv", separator=";", infer_schema=False)
    cells = cells[:, :15].filter(pl.col("Date").is_not_null())
    frame = spark.createDataFrame(cells.to_arrow())
    result = tabwitness.audit(frame, target="CO(GT)").to_dict()
    here = tabwitness.audit(public / "AirQualityUCI.csv", target="CO(GT)").to_dict()
    for one in (*result["findings"], *here["findings"]):
        del one["fix"]  # it names the file
    assert len(here["findings"]) > 13
    alike(result["findings"], here["findings"])
    alike(result["ladder"], here["ladder"])
    alike(result["table"]["columns"], here["table"]["columns"])


def test_compare(spark, table, tmp_path):
    files = tmp_path / "before.parquet", tmp_path / "after.parquet"
    table[:250_000].write_parquet(files[0])
    table[220_000:].write_parquet(files[1])
    found = {}
    for name, session in (("there", spark), ("here", None)):
        outs = {key: tmp_path / f"{name}-{key}.parquet" for key in ("weights", "novel")}
        result = tabwitness.compare(*files, target="bought", spark=session, **outs)
        found[name] = result.to_dict()["findings"], [pl.read_parquet(one) for one in outs.values()]
    shared = [one["count"] for one in found["there"][0] if one["check"] == "contamination"]
    assert max(shared) > min(shared) >= 30_000
    alike(found["there"][0], found["here"][0])
    for there, here in zip(found["there"][1], found["here"][1], strict=True):
        assert there.height and there.shape == here.shape
        alike(there[::997].rows(), here[::997].rows())


@pytest.mark.usefixtures("classic")
def test_the_flagged_cells_and_their_suggestions(spark, parts, tmp_path):
    for name, session in (("there", spark), ("here", None)):
        tabwitness.audit(parts, spark=session, cells=tmp_path / f"{name}.csv")
    cells = pl.read_csv(tmp_path / "there.csv", infer_schema=False)
    assert cells.filter(check="missing-code").height == faulty.CODES
    assert cells.equals(pl.read_csv(tmp_path / "here.csv", infer_schema=False))


@pytest.mark.usefixtures("classic")
def test_faults_between_columns_and_inside_text(spark, tmp_path):
    random = np.random.default_rng(0)
    item, count = random.integers(300, size=ROWS), random.integers(1, 20, ROWS)
    names = np.array([f"{chr(65 + at % 26)}{chr(97 + at // 26)} article" for at in range(300)])
    price = random.gamma(9, 3, ROWS).round(2)
    total, name = (count * price).round(2), names[item]
    town = random.choice(["Hamburg", "Rotterdam", "Zürich"], ROWS)
    total[1000::50_000] += 7
    name[2000::50_000] = names[(item[2000::50_000] + 150) % 300]
    town[3000::50_000], town[4000::50_000] = "Rotterdan", "ZÃ¼rich"
    columns = {"item_id": item, "name": name, "count": count, "price": price, "total": total}
    pl.DataFrame(columns | {"town": town}).write_parquet(
        path := tmp_path / "sales.parquet", row_group_size=100_000
    )
    there, here = (tabwitness.audit(path, spark=session) for session in (spark, None))
    assert counts(there) >= {("inconsistent-columns", 8), ("typos", 8), ("damaged-text", 8)}
    alike(there.to_dict()["findings"], here.to_dict()["findings"])
    assert there.cells.equals(here.cells)


def test_clean_writes_parts_that_verify_and_replay(spark, parts, tmp_path):
    accept = ["duplicate-rows", "near-duplicates", "spelling-variants"]
    there, here = (
        tabwitness.clean(parts, out=tmp_path / name, accept=accept, spark=session)
        for name, session in (("there.parquet", spark), ("here.parquet", None))
    )
    assert there.changes == here.changes
    assert len(list(there.out.iterdir())) > 1
    assert pl.read_parquet(there.out).equals(pl.read_parquet(here.out))
    assert pl.read_parquet(there.removed).equals(pl.read_parquet(here.removed))
    assert pl.read_parquet(there.out).height == ROWS
    assert tabwitness.verify(there.out).ok
    assert tabwitness.replay(there.out, out=tmp_path / "again.parquet").ok
    assert tabwitness.verify(tmp_path / "again.parquet").ok


@pytest.mark.parametrize("roles", [{"target": "bought", "group": "customer_id"}, {"time": "at"}])
def test_split(spark, parts, tmp_path, roles):
    there, here = (
        tabwitness.split(parts, out=tmp_path / name, validation=0, spark=session, **roles)
        for name, session in (("there", spark), ("here", None))
    )
    assert there.files.keys() == here.files.keys()
    for name, folder in there.files.items():
        assert pl.read_parquet(folder).equals(pl.read_parquet(here.files[name]))


@pytest.mark.parametrize("kind", ["cell", "noise"])
@pytest.mark.usefixtures("classic")
def test_rare_near_copies_stay_together(spark, tmp_path, kind):
    random = np.random.default_rng(0)
    cells = random.normal(size=(200_000, 6))
    change = np.eye(6)[np.arange(40) % 6] if kind == "cell" else random.normal(0, 0.001, (40, 6))
    pl.DataFrame(np.vstack([cells, cells[:40] + change])).write_parquet(tmp_path / "t.parquet")
    train = tabwitness.split(tmp_path / "t.parquet", spark=spark).rows_of("train")
    assert np.array_equal(np.isin(np.arange(40), train), np.isin(200_000 + np.arange(40), train))
