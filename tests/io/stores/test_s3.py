import gc
import gzip
import io
import tempfile

import polars as pl
import pytest
from lakes import save_delta, save_iceberg
from polars.testing import assert_frame_equal

import tabwitness
from tabwitness import InputError

pytestmark = pytest.mark.servers

SALES = pl.DataFrame(
    {"id": range(40), "shop": ["north", "süd ost"] * 20, "price": [1.5, 2.25] * 20}
)
LATER = SALES.with_columns(pl.col("id") + 100)


def saved(writer, frame=SALES):
    getattr(frame, writer)(content := io.BytesIO())
    return content.getvalue()


def assert_holds(table, expected):
    assert_frame_equal(tabwitness.clean(table).frame.sort("id"), expected)


@pytest.mark.parametrize(
    ("key", "content"),
    [
        ("sales.csv", saved("write_csv")),
        ("in Zürich/sales [1].csv.gz", gzip.compress(saved("write_csv"))),
        ("sales.parquet", saved("write_parquet")),
        ("sales.xlsx", saved("write_excel")),
        ("sales.feather", saved("write_ipc")),
        ("a/b/sales", saved("write_ndjson")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_object_of_any_format(bucket, key, content):
    assert_holds(bucket.put(key, content), SALES)


@pytest.mark.parametrize("named", ["sales", "sales/", "sales/*/part-?.parquet", "sal*"])
def test_a_prefix_or_a_pattern_with_partitions(bucket, named):
    bucket.put("sales/_SUCCESS", "")
    bucket.put("other.csv", "a\n1\n")
    for (shop,), part in SALES.group_by("shop"):
        bucket.put(f"sales/shop={shop}/part-0.parquet", saved("write_parquet", part.drop("shop")))
    assert_holds(f"{bucket.address}/{named}", SALES.select("id", "price", "shop"))


def test_a_patterns_page_is_named_after_its_folder(bucket, run, tmp_path):
    bucket.put("sales/1.csv", saved("write_csv"))
    run("audit", f"{bucket.address}/sales/*.csv")
    assert [file.name for file in tmp_path.iterdir()] == ["sales.audit.html"]


def test_errors_name_the_address_and_not_the_copy(bucket):
    bucket.put("all/train.csv", saved("write_csv"))
    bucket.put("all/test.csv", saved("write_csv", LATER))
    with pytest.raises(InputError, match=f"^{bucket.address}/all holds .* sets of a split"):
        tabwitness.audit(f"{bucket.address}/all")


def test_every_pass_sees_one_copy_which_is_then_removed(bucket, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    loaded = tabwitness.load(bucket.put("sales.csv", saved("write_csv")))
    bucket.put("sales.csv", saved("write_csv", LATER))
    assert_holds(loaded, SALES)
    assert list(tmp_path.rglob("sales.csv"))
    del loaded
    gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("vectors", ["true", "false"])
def test_a_delta_table(bucket, vectors):
    address = f"{bucket.address}/lake/sales"
    table = save_delta(
        SALES, address, partition_by=["shop"], storage_options=bucket.delta_options,
        configuration={"delta.enableDeletionVectors": vectors},
    )  # fmt: skip
    table.delete("id < 5")
    assert_holds(address, SALES[5:])
    for inside in ("lake", "lake/sales/shop=north", "lake/sales/*/*.parquet"):
        with pytest.raises(InputError, match=f"pass {address} itself"):
            tabwitness.audit(f"{bucket.address}/{inside}")


def test_an_iceberg_table(bucket):
    address = f"{bucket.address}/sales"
    save_iceberg(SALES, address, **bucket.iceberg_options).delete("id < 5")
    assert_holds(address, SALES[5:])
    with pytest.raises(InputError, match=f"pass {address} itself"):
        tabwitness.audit(f"{address}/data")


def test_nothing_that_is_written_holds_the_secret(bucket, run, tmp_path):
    address, printed = bucket.put("sales.csv", saved("write_csv")), ""
    for words in (
        ["audit", address],
        ["declare", address, "price", "--unit", "EUR"],
        ["verify", address],
        ["clean", address, "--out", "clean.csv"],
        ["verify", "clean.csv"],
    ):
        code, out, err = run(*words)
        assert code == 0, out + err
        printed += out + err
    lineage = (tmp_path / "clean.csv.passport.json").read_text()
    assert address in lineage and "EUR" in lineage and (tmp_path / "sales.audit.html").exists()
    written = printed + "".join(file.read_text() for file in tmp_path.iterdir())
    assert bucket.secret not in written and ".tabwitness-" not in written


def test_replay_contacts_a_store_only_when_it_is_named(bucket):
    address = f"{bucket.address}/sales"
    save_delta(SALES, address, storage_options=bucket.delta_options)
    tabwitness.clean(address, out="lake.csv")
    save_delta(LATER, address, mode="overwrite", storage_options=bucket.delta_options)
    with pytest.raises(InputError, match="never contacts a server automatically"):
        tabwitness.replay("lake.csv")
    assert tabwitness.replay("lake.csv", source=[address]).ok

    address = bucket.put("sales.csv", saved("write_csv"))
    tabwitness.clean(address, out="object.csv")
    assert tabwitness.replay("object.csv", source=[address]).ok
    bucket.put("sales.csv", saved("write_csv", LATER))
    with pytest.raises(InputError, match="has changed"):
        tabwitness.replay("object.csv", source=[address])


def refusal(run, tmp_path, address):
    code, out, err = run("clean", address, "--out", "clean.csv")
    assert code == 2 and not out and not list(tmp_path.iterdir())
    return " ".join(err.split())


@pytest.mark.parametrize("rest", ["/token.csv", "/no/*.csv", "/*.parquet", "-other/sales.csv"])
def test_a_missing_object(bucket, run, tmp_path, rest):
    bucket.put("sales.csv", saved("write_csv"))
    assert f"{bucket.address}{rest} does not exist" in refusal(run, tmp_path, bucket.address + rest)


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
def test_bad_credentials(bucket, run, tmp_path, monkeypatch, variable):
    address = bucket.put("connect.csv", saved("write_csv"))
    monkeypatch.setenv(variable, "not-the-one")
    message = refusal(run, tmp_path, address)
    assert "access was denied" in message and "not-the-one" not in message


def test_an_endpoint_that_is_down(bucket, dead_endpoint, run, tmp_path):
    assert "does not respond" in refusal(run, tmp_path, f"{bucket.address}/sales.csv")
