import polars as pl
import pytest

import tabwitness
from tabwitness import InputError

UUID = "8a14161c-0000-45fc-b665-ec16dcbf647e"
LOGS = [
    ("_delta_log/00000000000000000000.json", "Delta Lake.*pass .*sales itself"),
    (".hoodie/hoodie.properties", "Hudi.*'hudi'"),
    ("metadata/v2.metadata.json", "Iceberg.*pass .*sales itself"),
    (f"metadata/00001-{UUID}.gz.metadata.json", "Iceberg"),
]


def lake(tmp_path, log):
    root = tmp_path / "lake" / "sales"
    for place in (root / "data" / "day=1", (root / log).parent):
        place.mkdir(parents=True)
    (root / log).write_text("{}")
    for part in (0, 1):
        pl.DataFrame({"id": [part, part + 2]}).write_parquet(root / f"data/day=1/{part}.parquet")
    return root


@pytest.mark.parametrize(("log", "message"), LOGS)
@pytest.mark.parametrize("named", ["..", "data", "data/day=1", "data/*/*.parquet", "**"])
def test_a_lakes_files_are_refused_however_they_are_named(tmp_path, log, message, named):
    with pytest.raises(InputError, match=message):
        tabwitness.audit(lake(tmp_path, log) / named)


def test_also_from_inside_and_through_a_link(tmp_path, monkeypatch):
    partition = lake(tmp_path, LOGS[0][0]) / "data" / "day=1"
    (tmp_path / "today").symlink_to(partition)
    monkeypatch.chdir(partition)
    for named in ("*.parquet", tmp_path / "today"):
        with pytest.raises(InputError, match="current snapshot"):
            tabwitness.audit(named)


def test_look_alikes_are_read(tmp_path):
    assert tabwitness.audit(lake(tmp_path, "metadata/sales.metadata.json")).table.rows == 4
    root = lake(tmp_path / "real", LOGS[0][0])
    (root / "export.csv").write_text("id\n1\n2\n")
    assert tabwitness.audit(root / "*.csv").table.rows == 2
