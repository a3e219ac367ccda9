import pytest

from tabwitness.checks.loading import load_dataset
from tabwitness.dataset import held_columns
from tabwitness.dataset.columns import read_columns
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("shop,sold\n" + "".join(f"s{row % 3},{row}\n" for row in range(30)))
    return path


def load(path):
    return load_dataset(TableSource.of(path, None), {}, uses={"sold"}.__contains__)


def test_only_a_column_that_was_not_held_needs_the_file_again(path):
    dataset = load(path)
    path.write_text("shop,sold\ns1,5\n")
    assert read_columns(dataset, ["sold"])["sold"].to_list() == list(range(30))
    with pytest.raises(InputError, match="changed"):
        read_columns(dataset, ["sold", "shop"])


def test_columns_too_large_to_hold_are_read_again(path, monkeypatch):
    monkeypatch.setattr(held_columns, "_MOST_BYTES", 100)
    dataset = load(path)
    assert dataset.held.batches([1]) is None
    assert read_columns(dataset, ["sold"])["sold"].to_list() == list(range(30))
