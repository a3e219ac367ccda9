import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tabwitness

RAW = "id;x\n" + "".join(
    f"{n % 58};{-999 if n % 58 % 9 == 0 else f'{20 + n % 58 % 7},5'}\n" for n in range(60)
)


@pytest.fixture
def chain(write, tmp_path):
    raw = write(RAW, "raw.csv")
    (tmp_path / "work").mkdir()
    first = tabwitness.clean(raw, out=tmp_path / "first.parquet").out
    tabwitness.declare(first, "x", max=26)
    return (
        raw,
        first,
        tabwitness.clean(first, out=tmp_path / "work" / "last.csv", accept="duplicate-rows").out,
    )


def edit(table, change):
    path = Path(f"{table}.passport.json")
    document = json.loads(path.read_text(encoding="utf-8"))
    change(document["resources"][0]["tabwitness:lineage"])
    path.write_text(json.dumps(document), encoding="utf-8")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_verify_walks_the_chain_wherever_it_is_moved(chain, tmp_path, tmp_path_factory):
    moved = shutil.copytree(tmp_path, tmp_path_factory.mktemp("elsewhere") / "project")
    assert tabwitness.verify(moved / "work" / "last.csv").ok
    (moved / "raw.csv").write_text(RAW.replace("21,5", "21,6", 1))
    failed = [
        one.subject
        for one in tabwitness.verify(moved / "work" / "last.csv").comparisons
        if not one.same
    ]
    assert failed == ["../raw.csv"]
    with pytest.raises(tabwitness.InputError, match="has changed"):
        tabwitness.replay(moved / "work" / "last.csv")


def test_a_new_passport_cannot_hide_an_edit(chain):
    last = chain[2]
    last.write_text(last.read_text().replace("21.5", "21.6", 1))
    tabwitness.passport(last)
    assert [one.subject for one in tabwitness.verify(last).comparisons if not one.same] == ["chain"]


def test_replay_needs_only_the_raw_bytes_and_uses_the_declarations_of_the_time(chain, tmp_path):
    raw, first, last = chain
    tabwitness.declare(raw, "x", missing=21.5)
    written = last.read_bytes()
    first.unlink()
    last.unlink()
    before = files(tmp_path)
    assert tabwitness.replay(last).ok and files(tmp_path) == before
    assert tabwitness.replay(last, out=last).out.read_bytes() == written
    assert tabwitness.verify(tabwitness.replay(last, out=tmp_path / "copy.csv").out).ok
    assert tabwitness.replay(last.with_name("last.removed.csv")).ok


def test_a_difference_is_put_down_to_a_version_only_if_one_changed(chain, run):
    edit(chain[2], lambda steps: steps[-1]["options"].clear())
    code, out, _ = run("replay", chain[2])
    assert code == 1 and "No library's version has changed" in out
    edit(chain[2], lambda steps: steps[-1]["libraries"].update(polars="0.1"))
    assert "polars was 0.1" in tabwitness.replay(chain[2]).explanation


@pytest.mark.parametrize(
    "change",
    [
        lambda step, _: step.update(command="declare"),
        lambda step, target: step["options"].update(html=target),
        lambda step, target: step["options"].update(out=target),
        lambda step, _: step["options"].update(accept=5),
        lambda step, _: step["options"].update(spark="local"),
        lambda step, target: step["options"].update(passport=target),
        lambda step, _: step["inputs"][0].update(path="n" * 300),
        lambda step, _: step["inputs"][0].update(declarations={"schema": 5}),
    ],
)
def test_a_passport_is_data(chain, tmp_path, change):
    edit(chain[2], lambda steps: change(steps[0], str(tmp_path / "planted.csv")))
    before = files(tmp_path)
    with pytest.raises(tabwitness.InputError):
        tabwitness.replay(chain[2])
    assert files(tmp_path) == before


def test_a_recorded_output_path_is_never_written(chain, tmp_path):
    edit(chain[2], lambda steps: steps[-1]["output"].update(path=str(tmp_path / "planted.csv")))
    assert tabwitness.replay(chain[2]).ok and not (tmp_path / "planted.csv").exists()


def test_no_ancestor_can_be_overwritten(chain):
    with pytest.raises(tabwitness.InputError, match="never overwritten"):
        tabwitness.clean(chain[2], out=chain[0])


def test_other_commands_replay_too(write, tmp_path):
    votes = write(
        "item,who,said\n" + "".join(f"{n // 3},{n % 3},{'ab'[n * n % 5 % 2]}\n" for n in range(60))
    )
    assert tabwitness.replay(
        tabwitness.agreement(
            votes, item="item", rater="who", label="said", out=tmp_path / "a.csv"
        ).out
    ).ok
    old, new = (
        write(
            "x,y\n" + "".join(f"{n * 7 % 31 + shift},{n % 13}\n" for n in range(200)),
            f"{shift}.csv",
        )
        for shift in (0, 20)
    )
    result = tabwitness.compare(old, new, weights=tmp_path / "w.csv", novel=tmp_path / "n.csv")
    assert tabwitness.replay(result.weights_file).ok and tabwitness.replay(result.novel_file).ok


def test_croissant(chain, tmp_path):
    tabwitness.declare(chain[2], "x", unit="m")
    saved = tabwitness.passport(chain[2], croissant=tmp_path / "croissant.json")
    document = json.loads((tmp_path / "croissant.json").read_text(encoding="utf-8"))
    (file,), (records,) = document["distribution"], document["recordSet"]
    assert (file["contentUrl"], "sha256:" + file["sha256"]) == (
        "work/last.csv",
        saved.passport.table.hash,
    )
    assert [(one["name"], one["dataType"]) for one in records["field"]] == [
        ("id", "sc:Integer"),
        ("x", "sc:Float"),
    ]
    assert "Unit: m" in records["field"][1]["description"]
    assert len(document["rai:dataPreprocessingProtocol"]) == 2
    tabwitness.passport(chain[2], croissant=tmp_path / "croissant.json")
    (other := tmp_path / "settings.json").write_text("{}")
    with pytest.raises(tabwitness.InputError, match="not overwritten"):
        tabwitness.passport(chain[2], croissant=other)


def test_the_rebuilt_table_and_the_page_need_names_of_their_own(chain, tmp_path):
    with pytest.raises(tabwitness.InputError, match="different files"):
        tabwitness.replay(chain[2], out=tmp_path / "a.csv", html=tmp_path / "a.csv")
    with pytest.raises(tabwitness.InputError, match="does not exist"):
        tabwitness.replay(tmp_path / "a.csv")


def test_a_table_that_version_0_2_embedded_is_replayed(tmp_path):
    values = np.random.default_rng(0).normal(size=(60, 4)).round(2)
    pl.DataFrame(values, schema=list("abcd")).write_csv(tmp_path / "rows.csv")
    out, passport = tmp_path / "map.csv", tmp_path / "map.csv.passport.json"
    tabwitness.embed(tmp_path / "rows.csv", out=out, column=list("abc"), method="projection")
    assert '"column": [' in passport.read_text()
    passport.write_text(passport.read_text().replace('"column": [', '"columns": ['))
    assert tabwitness.replay(out).ok
