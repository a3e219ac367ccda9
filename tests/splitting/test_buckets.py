import hashlib
from dataclasses import asdict, replace
from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError
from tabwitness.scan import spilled
from tabwitness.scan.repeats import FewRepeats, Repeats
from tabwitness.scan.spread import LocalSpread
from tabwitness.splitting import merging, running
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import Place, assign
from tabwitness.splitting.buckets import shuffle
from tabwitness.splitting.buckets.assignment import assign_in_buckets, places_in_order
from tabwitness.splitting.design import Design
from tabwitness.splitting.summary import summarize
from tabwitness.splitting.ties import TieColumns
from tabwitness.stats.arrays import scramble

ROWS = 24_000
SHARES = np.array([0.7, 0.15, 0.15])
# Users' lineage replays only while these hold. Never regenerate them.
PLACES = {
    "plain": "b440fa20e39847c3",
    "classes": "bd65b2bd3a91ebc6",
    "quantity folds": "9c93c5b85c03ea73",
    "classes exact near": "bd0bf476c00fb3e2",
    "classes sites": "a5a8831e25e07f3e",
    "classes people": "a007c2887af94311",
    "quantity people vans exact near folds": "7803a999adfdf8d0",
    "time gap": "780059f3b3c64fe2",
    "time exact folds": "280240dfb5293fa7",
    "time sites gap folds": "c1454d23c173cb89",
    "classes time people": "12a4992ac4dc96de",
}


@pytest.fixture(autouse=True)
def small_buckets(monkeypatch):
    monkeypatch.setattr(running, "MOST_AT_ONCE", 1000)
    monkeypatch.setattr(shuffle, "BUCKET_ROWS", 2000)
    monkeypatch.setattr(merging, "SAMPLE_ROWS", 10_000)
    monkeypatch.setattr(spilled, "PIECE_ROWS", 5000)


def drawn(salt, below, count=ROWS):
    return (scramble(np.arange(count, dtype=np.uint64) + np.uint64(salt << 32)) % below).astype(int)


def batches(values, size):
    return LocalSpread(lambda: (values[at : at + size] for at in range(0, ROWS, size)))


def numbered(size, **arrays):
    return batches(np.arange(ROWS), size).map(
        lambda rows: {"rows": rows} | {name: values[rows] for name, values in arrays.items()}
    )


def example(roles, size=7000, seed=4, **given):
    roles = roles.split()
    labels = drawn(1, 30) ** 2 // 200 * 1.0
    labels[:20], labels[20:23] = 8, 9
    targets = {
        "classes": given.get("classes", labels),
        "quantity": np.where(drawn(3, 40), drawn(2, 10**6) / 7, np.nan),
    }
    target = next(
        (("y", batches(pl.Series(targets[y]), size)) for y in targets if y in roles), None
    )
    hashes = {"sites": drawn(4, 25) + 1, "people": drawn(5, 7000), "vans": drawn(6, 900_000)}
    hashes |= given
    groups = {
        name: batches(hashes[name].astype(np.uint64), size)
        for name in ("sites", "people", "vans")
        if name in roles
    }
    copies = []
    if "exact" in roles:
        folded = drawn(7, 400_000).astype(np.uint64) + np.uint64(1)
        pieces = numbered(size, folded=folded, stretch=np.zeros(ROWS, int))
        copies.append(Repeats(pieces, "folded", ROWS))
    if "near" in roles:
        copies.append(FewRepeats(tuple(drawn(8, ROWS, 100).reshape(2, -1))))
    times = given.get("times", np.where(drawn(9, 50), drawn(10, 5000), np.nan))
    times = batches(times, size) if "time" in roles else None
    design = Design(folds=3 if "folds" in roles else None, gap=9.0 * ("gap" in roles), seed=seed)
    return TieColumns(ROWS, target, groups, copies, times, None), design


def in_buckets(columns, design):
    assigned = assign_in_buckets(columns, numbered(3000), design)
    return assigned, np.hstack([block.rounds for block in places_in_order(assigned)])


@pytest.mark.parametrize("roles", PLACES)
def test_every_guarantee_holds(roles):
    columns, design = example(roles)
    (assigned, rounds), ties = in_buckets(columns, design), columns.read()
    for places, at_once in zip(rounds, assign(ties, design), strict=True):
        sets = [places == place for place in range(3) if (at_once == place).any()]
        for first, second in combinations(sets, 2):
            assert not np.intersect1d(ties.units[first], ties.units[second]).size
        if ties.times is None:
            assert np.sum(sets) == ROWS
        else:
            for earlier, later in pairwise(sets):
                assert ties.times[:][earlier].max() + design.gap < ties.times[:][later].min()
        sizes, usual = (np.bincount(own, minlength=3)[:3] / ROWS for own in (places, at_once))
        assert sizes == pytest.approx(usual, abs=0.045 if "sites" in roles else 0.015)
    tested = (rounds == Place.TEST).sum(axis=0)
    assert tested.max() == 1
    assert tested.min() == 1 or not design.folds or ties.times is not None
    # The description is that of the same places, held in one process.
    here, there = (summarize(design, 1, str, own) for own in (Assigned.of(ties, rounds), assigned))
    for part, other in zip(here.parts, there.parts, strict=True):
        assert part.mean == pytest.approx(other.mean)
        assert replace(part, mean=None) == replace(other, mean=None)
    assert here.notices == there.notices
    assert asdict(here.resolution) == pytest.approx(asdict(there.resolution))


@pytest.mark.parametrize("roles", PLACES)
def test_rows_go_where_stored_lineage_put_them_however_batches_are_cut(roles, monkeypatch):
    first = in_buckets(*example(roles))[1]
    monkeypatch.setattr(spilled, "PIECE_ROWS", 9000)
    assert np.array_equal(first, in_buckets(*example(roles, size=1234))[1])
    assert hashlib.sha256(first).hexdigest()[:16] == PLACES[roles]


@pytest.mark.parametrize("seed", range(3))
def test_every_class_is_within_one_row_of_its_share(seed):
    columns, design = example("classes", seed=seed)
    (places,), labels = in_buckets(columns, design)[1], columns.read().outcome.values[:]
    for label in np.unique(labels):
        counts = np.bincount(places[labels == label], minlength=3)
        assert np.abs(counts - counts.sum() * SHARES).max() < 1 + 1e-9
    assert not np.array_equal(places, in_buckets(*example("classes", seed=9))[1][0])


def test_a_rare_class_in_small_groups_reaches_every_set():
    # 2,000 groups of 6 are the largest, so the 20 groups of 3 with the rare class are in buckets.
    people = np.append(np.arange(12_000) // 6, 2000 + np.arange(12_000) // 3) + 1
    labels = (np.arange(ROWS) >= ROWS - 60) * 1.0
    for seed in range(3):
        (places,) = in_buckets(
            *example("classes people", 7000, seed, classes=labels, people=people)
        )[1]
        assert np.bincount(places[-60:]) == pytest.approx(60 * SHARES, abs=3)
        assert np.bincount(places) == pytest.approx(ROWS * SHARES, rel=0.01)


def test_a_huge_group_fills_no_bucket_and_the_others_make_up_for_it():
    people = np.where(drawn(1, 2), 1, drawn(2, 9000) + 2)
    assigned, (places,) = in_buckets(*example("people", people=people))
    assert max(len(piece["rows"]) for piece in assigned.pieces) < 2400
    assert np.bincount(places) == pytest.approx(ROWS * SHARES, rel=0.01)


def test_a_time_that_the_sample_missed_still_gets_a_set(monkeypatch):
    monkeypatch.setattr(merging, "SAMPLE_ROWS", 50)
    times = np.append(np.ones(ROWS - 2), [2, 3])
    assert np.bincount(in_buckets(*example("time", times=times))[1][0]).tolist() == [ROWS - 2, 1, 1]


@pytest.mark.parametrize(
    ("roles", "given", "message"),
    [
        ("sites", {"sites": drawn(1, 2) + 1}, "2 groups, which cannot fill 3 sets"),
        ("sites people", {}, "1 group, which cannot fill"),
        ("time", {"times": drawn(1, 2) * 1.0}, "2 different times"),
        ("time gap", {"times": drawn(1, 20) * 1.0}, "validation set has no rows"),
    ],
)
def test_an_impossible_split_is_refused(roles, given, message):
    with pytest.raises(InputError, match=message):
        in_buckets(*example(roles, **given))


def test_a_long_table_is_written_and_replays(tmp_path):
    rows = 3000
    table = pl.DataFrame(
        {"shop": drawn(1, 900, rows), "x": drawn(2, 10**9, rows) / 7, "y": drawn(3, 2, rows)}
    ).with_columns(pl.format("class {}", "y").alias("y"))
    pl.concat([table, table.head(200)]).write_parquet(tmp_path / "all.parquet")
    result = tabwitness.split(
        tmp_path / "all.parquet", out=tmp_path / "sets", target="y", group="shop"
    )
    assert result.method.copies == 200
    written = {name: pl.read_parquet(file) for name, file in result.files.items()}
    assert written["test"].equals(pl.read_parquet(tmp_path / "all.parquet")[result.rows_of("test")])
    assert not set(written["train"]["shop"]) & set(written["test"]["shop"])
    assert tabwitness.replay(result.files["test"], out=tmp_path / "again.parquet").ok
