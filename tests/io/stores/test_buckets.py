import pytest

from tabwitness import InputError
from tabwitness.io.lakes.secrets import cause_of
from tabwitness.io.stores.buckets import Bucket


@pytest.mark.parametrize(
    "address",
    [
        "s3://shop/sales.csv?X-Amz-Signature=hunter2",
        "s3://ana:hunter2@shop/sales.csv",
        "s3://ana:hun/ter2@shop/sales.csv",
        "gs://hunter2@shop/sales.csv",
        "az://shop/sales.csv?sv=2024&sig=hunter2",
    ],
)
def test_a_secret_in_an_address_is_refused_and_not_repeated(address):
    with pytest.raises(InputError, match="login or a query string") as refusal:
        Bucket.of(address)
    assert "ter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("S3A://shop/a/part-?.csv", ("s3://shop", "shop", None, "a/part-?.csv")),
        ("s3://shop/at=12:00/ana@home/", ("s3://shop", "shop", None, "at=12:00/ana@home")),
        ("gcs://shop", ("gs://shop", "shop", None, "")),
        ("abfss://shop@acme.example/a", ("abfss://shop@acme.example", "shop", "acme", "a")),
    ],
)
def test_addresses(address, expected):
    bucket, key = Bucket.of(address)
    assert (bucket.address, bucket.name, bucket.account, key) == expected


def test_a_cause_is_repeated_without_secrets(monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "hunter2")
    error = OSError("GET https://ana:pw@store.example/a?sig=abc failed for hunter2.\nHeaders")
    assert cause_of(error) == "GET https://store.example/a failed for ***"


@pytest.mark.parametrize("flag", ["--out", "--html", "--passport"])
def test_only_a_table_may_lie_at_an_address(run, write, flag):
    code, _, err = run("clean", write("a\n1\n2\n"), "--out=b.csv", flag, "s3://shop/b?sig=hunter2")
    assert code == 2 and flag in err and "hunter2" not in err
