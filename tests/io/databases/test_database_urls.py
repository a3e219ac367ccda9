import traceback
from pathlib import Path

import pytest

import tabwitness
from tabwitness.errors import InputError
from tabwitness.io.databases.opening import database_of, split_table
from tabwitness.io.databases.urls import Login


@pytest.mark.parametrize(
    ("url", "password"),
    [
        ("postgresql://ana:p%40s+s@127.0.0.1:5/shop", "p@s+s"),
        ("postgresql://ana:p@s/s#w?rd@127.0.0.1:5/shop", "p@s/s#w?rd"),
        ("postgresql://ana:12/x@127.0.0.1:5/shop", "12/x"),
        ("postgresql://ana@127.0.0.1:5/shop?password=a@b#c", "a@b#c"),
        ("postgresql://ana@127.0.0.1:5/shop?%70assword=a%26b", "a&b"),
    ],
)
def test_the_password_is_kept_apart(url, password):
    login = Login.of(url)
    assert login.address == "postgresql://ana@127.0.0.1:5/shop"
    assert login.settings == {"user": "ana", "password": password, "host": "127.0.0.1", "port": "5"}
    assert password not in repr(login)
    assert database_of(url).name == login.address


def test_a_table_follows_a_hash_sign():
    assert split_table("mysql://a:b#c@h/shop#orders") == ("mysql://a:b#c@h/shop", "orders")
    assert split_table("mysql://a:b#c@h/shop")[1] is None


MISSPELT = [
    "postgresql://ana:hunter2/shop",
    "oracle://ana:hunter2@127.0.0.1/shop",
    "host=127.0.0.1 password=hunter2",
    Path("postgresql://ana:hunter2@127.0.0.1/shop"),
]


@pytest.mark.parametrize("place", MISSPELT)
def test_a_misspelt_address_is_not_echoed(place, run):
    with pytest.raises(InputError) as raised:
        tabwitness.audit(place)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    code, *printed = run("audit", place)
    assert code == 2
    assert "hunter2" not in "".join(printed)


@pytest.mark.parametrize(
    "before", ["", "audit a.csv --passport", "clean a.csv --out", "audit a.csv --html"]
)
def test_a_url_in_the_wrong_place_is_not_echoed(before, run, write):
    write("a\n1\n", "a.csv")
    code, *printed = run(*before.split(), "postgresql://ana:hunter2@127.0.0.1/shop.csv")
    assert code == 2
    assert "hunter2" not in "".join(printed)
