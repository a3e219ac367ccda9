import hashlib

import numpy as np
import polars as pl
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tabwitness.scan import spilled
from tabwitness.splitting.assigned import Assigned
from tabwitness.splitting.assignment import Place, assign
from tabwitness.splitting.design import Design
from tabwitness.splitting.parts import list_parts
from tabwitness.splitting.resolution import resolve
from tabwitness.splitting.strata import Outcome
from tabwitness.splitting.ties import Ties
from tabwitness.splitting.validation import check_split
from tabwitness.stats.arrays import scramble
from tabwitness.stats.icc import design_effect, intraclass_correlation
from tabwitness.stats.resampling import time_blocks

ROWS = 9000
# Users' lineage replays only while these hold. Never regenerate them.
PLACES = {
    "plain": "03732b7d47ff9838",
    "classes": "838d2cf38be9c2c3",
    "quantity folds": "815ebf8f87ff7d4b",
    "classes copies": "939623f637fdac3b",
    "classes sites": "927b7b4931b6bd04",
    "quantity people vans copies folds": "4021b97811b25f64",
    "time days gap": "09aacf0766419e75",
    "time copies folds": "61d489a30a338ec8",
    "time sites gap folds": "198e77950ade3a0a",
    "time people": "6725a829df5c4e30",
}


@pytest.fixture(params=[ROWS, 1300], autouse=True)
def piece_rows(request, monkeypatch):
    monkeypatch.setattr(spilled, "PIECE_ROWS", request.param)


def drawn(salt, below, count=ROWS):
    return (scramble(np.arange(count, dtype=np.uint64) + np.uint64(salt << 32)) % below).astype(int)


def example(roles):
    roles = roles.split()
    targets = {"classes": drawn(1, 30) ** 2 // 200 * 1.0, "quantity": drawn(2, 10**6) / 7}
    outcome = next(
        (
            Outcome.of("y", [pl.Series(np.where(drawn(3, 40), values, np.nan))])
            for name, values in targets.items()
            if name in roles
        ),
        None,
    )
    counts = {"sites": 25, "people": 3500, "vans": 90_000}
    groups = {
        one: drawn(4 + len(one), counts[one]).astype(np.uint64) for one in counts if one in roles
    }
    copies = drawn(5, ROWS, 600 * ("copies" in roles)).reshape(2, -1)
    times = np.where(drawn(6, 50), drawn(7, 5000), np.nan) if "time" in roles else None
    ties = Ties(ROWS, outcome, groups, copies, times, 24.0 if "days" in roles else None)
    return ties, Design(folds=3 if "folds" in roles else None, gap=9.0 * ("gap" in roles), seed=4)


def digest(roles):
    return hashlib.sha256(np.array(assign(*example(roles)))).hexdigest()[:16]


@pytest.mark.parametrize("roles", PLACES)
def test_rows_go_where_stored_lineage_put_them(roles):
    assert digest(roles) == PLACES[roles]


def test_units_are_the_connected_sets():
    ties, _ = example("people vans copies")
    links = [ties.duplicates]
    for hashes in ties.groups.values():
        _, firsts, labels = np.unique(hashes, return_index=True, return_inverse=True)
        links.append(np.array([np.arange(ROWS), firsts[labels]])[:, hashes != 0])
    ends = np.hstack(links)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(ROWS, ROWS))
    assert np.array_equal(ties.units, connected_components(graph, directed=False)[1])


def test_a_part_is_described_as_its_whole_arrays_would_be():
    ties, design = example("quantity people time")
    rounds = assign(ties, design)
    for part in [*list_parts(Assigned.of(ties, rounds), design, float)][:3]:
        rows = part.among(rounds[0])
        assert part.groups == {"people": len(set(ties.groups["people"][rows]) - {0})}
        assert part.mean == pytest.approx(np.nanmean(ties.outcome.values[:][rows]))
        assert (part.start, part.end) == (ties.times[rows].min(), ties.times[rows].max())


def test_design_effects_are_those_of_the_whole_arrays():
    people, tested = drawn(1, 3500), drawn(2, 3) == 0
    rounds = [np.where(tested, Place.TEST, Place.TRAIN).astype(np.int8)]
    values = people + drawn(3, 3000) * 1.0
    grouped = Ties(ROWS, Outcome("y", values), {"people": people.astype(np.uint64) + np.uint64(1)})
    effect = design_effect(np.bincount(people[tested]), intraclass_correlation(values, people))
    assert resolve(Assigned.of(grouped, rounds)).design_effect == pytest.approx(effect, rel=1e-9)
    blocks = time_blocks(people[tested])
    effect = design_effect(np.bincount(blocks), intraclass_correlation(values[tested], blocks))
    timed = Ties(ROWS, Outcome("y", values), times=people * 1.0)
    assert resolve(Assigned.of(timed, rounds)).design_effect == pytest.approx(effect, rel=1e-9)


def test_the_check_finds_a_group_whose_rows_lie_far_apart():
    groups, places = np.arange(ROWS, dtype=np.uint64) + np.uint64(1), np.zeros(ROWS, np.int8)
    groups[-1], places[-1] = groups[0], 2
    checks = check_split(Assigned.of(Ties(ROWS, groups={"site": groups}), [places]), Design(0, 0.5))
    assert [one.check for one in checks if one.outcome == "found"] == ["groups"]
