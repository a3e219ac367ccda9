import json
import shlex

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from statsmodels.stats.proportion import proportion_confint

import tabwitness
from tabwitness import InputError
from tabwitness.clustering import stability
from tabwitness.dataset.source import TableSource

KINDS = np.repeat([0, 1, 2], [120, 45, 15])


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(stability, "_ROUNDS", 4)


def shoppers():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "customer_id": np.arange(1000, 1180),
            "spend": random.normal(np.array([50, 120, 60])[KINDS], 5).round(2),
            "visits": random.normal(np.array([10, 12, 40])[KINDS], 2).round(1),
            "plan": np.array(["basic", "plus", "basic"])[KINDS],
            "left": np.where(random.random(180) < np.array([0.1, 0.2, 0.8])[KINDS], "yes", "no"),
        }
    )


@pytest.fixture
def file(tmp_path):
    shoppers().write_csv(tmp_path / "shop.csv")
    return tmp_path / "shop.csv"


def kinds_of(result):
    return {one.check for one in result.notices}


def test_planted_kinds_are_found_described_and_written(run, file):
    code, out, _ = run(
        "cluster", file, "--clusters", 3, "--out", "c.csv", "--target", "left", "--json"
    )
    found, written = json.loads(out), pl.read_csv("c.csv")
    assert code == 0
    assert written.equals(shoppers().with_columns(cluster=KINDS + 1))
    assert found["columns"] == ["spend", "visits", "plan"]
    assert found["clouds"] == [[1], [2], [3]]
    assert found["residual"] < 1e-6
    small = found["clusters"][2]
    assert small["stability"]["value"] > 0.9
    assert small["traits"][0]["column"] == "visits"
    assert small["traits"][0]["inside"] == pytest.approx(written["visits"][165:].mean())
    low, high = proportion_confint((written["left"][165:] == "yes").sum(), 15, method="wilson")
    assert (small["target"]["low"], small["target"]["high"]) == pytest.approx((low, high))


def test_the_chain_to_a_split_verifies_replays_and_audits_clean(run, file):
    run(
        "cluster",
        file,
        "--clusters",
        3,
        "--out",
        "my c.csv",
        "--target",
        "left",
        "--html",
        "r.html",
    )
    page = (file.parent / "r.html").read_text()
    assert "3 clusters are well separated" in page
    assert page.count("<svg") >= 3
    assert not [one for one in tabwitness.audit("my c.csv").findings if "cluster" in one.columns]
    result = tabwitness.cluster(file, clusters=3, out="my c.csv", target="left")
    assert run(*shlex.split(result.next_command)[1:])[0] == 0
    tested = [set(pl.read_csv(f"folds/test_{fold}.csv")["cluster"]) for fold in (1, 2, 3)]
    assert sorted(map(list, tested)) == [[1], [2], [3]]
    assert tabwitness.verify("folds/test_1.csv").ok
    assert tabwitness.replay("folds/test_1.csv").ok
    parts = tabwitness.split("my c.csv", group="cluster").parts
    assert (parts[0].rows, sorted(one.rows for one in parts[1:])) == (120, [15, 45])


def test_two_clusters_split_into_train_and_test(file):
    out = file.with_name("c.parquet")
    tabwitness.cluster(file, clusters=2, out=out, name="kind", target="left")
    result = tabwitness.split(out, out=file.parent / "parts", group="kind")
    assert [one.role for one in result.parts] == ["train", "test"]
    assert (
        TableSource.of(result.parts[1].file, None).passport.table.lineage[-1].options["validation"]
        == 0
    )
    with pytest.raises(InputError, match="cannot fill 3 sets"):
        tabwitness.split(out, group="kind", validation=0.1)
    again = tabwitness.cluster(out, clusters=3, out=file.with_name("d.csv"))
    assert "kind" not in again.columns
    assert "kind" in TableSource.of(again.out, None).passport.table.lineage[-1].options["ignore"]


def test_the_next_command_sets_aside_an_entity_that_spans_clusters(run, file):
    shoppers().with_columns(home=np.arange(180) % 30).write_csv(file)
    tabwitness.declare(file, entity="home", target="left")
    result = tabwitness.cluster(file, clusters=3, out="c.csv")
    assert "home" not in result.columns
    assert result.stability.by_group
    assert "groups" in kinds_of(result)
    assert run(*shlex.split(result.next_command)[1:])[0] == 0


def test_a_declared_code_is_a_missing_value(file):
    coded = pl.when(pl.col("customer_id") % 30 == 0).then(-999).otherwise("spend")
    shoppers().with_columns(spend=coded).write_csv(file)
    tabwitness.declare(file, "spend", missing=["-999"])
    result = tabwitness.cluster(file, clusters=3, ignore="left")
    gaps = pl.read_csv(file, null_values="-999.0")
    assert result.clusters == tabwitness.cluster(gaps, clusters=3, ignore="left").clusters
    assert "missing-code" in kinds_of(result)


@pytest.mark.parametrize(
    ("shape", "assign"),
    [
        (make_moons(300, noise=0.06, random_state=0), "kmeans"),
        (make_circles(400, noise=0.04, factor=0.5, random_state=0), "mixture"),
    ],
)
def test_moons_and_rings_stand_apart(shape, assign):
    result = tabwitness.cluster(pl.DataFrame(shape[0], ["x", "y"]), clusters=2, assign=assign)
    assert adjusted_rand_score(shape[1], result.labels) > 0.98
    assert not result.notices


def test_stable_slices_of_one_cloud_are_called_that():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    result = tabwitness.cluster(pl.DataFrame({"x": x, "y": x + 0.3 * noise}), clusters=2)
    assert not any(one.unstable for one in result.clusters)
    assert "not well separated" in str(result)


def test_a_better_number_of_clusters_is_named():
    result = tabwitness.cluster(shoppers(), clusters=5, ignore="left")
    assert result.spectrum.better == 3
    assert "one-cloud" in kinds_of(result)


def test_categories_with_many_repeats():
    random, kinds = np.random.default_rng(0), np.arange(2000) % 2
    answers = {
        f"q{at}": np.where(kinds ^ (random.random(2000) < 0.04), "a", "b") for at in range(7)
    }
    result = tabwitness.cluster(pl.DataFrame(answers), clusters=2)
    assert result.nodes < 100
    assert adjusted_rand_score(kinds, result.labels) > 0.99
    assert result.clouds == ((1,), (2,))


def test_a_wide_table_is_projected():
    random, kinds = np.random.default_rng(0), np.arange(120) % 2
    levels = {f"c{at}": 15 * kinds + random.integers(0, 15, 120) for at in range(30)}
    table = pl.DataFrame({name: [f"v{one}" for one in values] for name, values in levels.items()})
    result = tabwitness.cluster(table, clusters=2)
    assert result.projection.dimensions < result.projection.width
    assert 0.7 < result.projection.distortion.low < 1 < result.projection.distortion.high < 1.3
    assert adjusted_rand_score(kinds, result.labels) > 0.9


def test_a_graph_alone_or_with_a_table(file):
    chance = np.where(KINDS[:, None] == KINDS, 0.7, 0.002)
    graph = sparse.coo_matrix(np.random.default_rng(0).random((180, 180)) < chance)
    alone = tabwitness.cluster(graph, clusters=3)
    assert alone.labels.tolist() == (KINDS + 1).tolist()
    assert "a clear eigengap" in alone.to_html()
    described = tabwitness.cluster(file, graph=graph, clusters=3, out=file.with_name("c.csv"))
    assert described.clusters[2].traits[0].short == "high visits"
    with pytest.raises(InputError, match="graph in memory"):
        tabwitness.replay(described.out)
    with pytest.raises(InputError, match="180 nodes and the table 9 rows"):
        tabwitness.cluster(shoppers().head(9), graph=graph, clusters=3)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--clusters", "1"], "from 2 to 100"),
        (["--clusters", "3", "--column", "plan"], "only 2 distinct"),
        (["--clusters", "3", "--name", "plan"], "already has a column"),
        (["--clusters", "3", "--ignore", "Spend"], 'Did you mean "spend"'),
        (["--clusters", "3", "--assign", "mixtures"], 'Did you mean "mixture"'),
        (["--clusters", "3", "--neighbours", "0"], "1 or more"),
        (["--clusters", "3", "--html", "c.csv"], "different files"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(run, file, options, said):
    code, _, err = run("cluster", file, "--out", "c.csv", *options)
    assert (code, said in err) == (2, True)
    assert not file.with_name("c.csv").exists()


def test_numbers_too_small_to_square_leave_the_categories_to_decide():
    table = pl.DataFrame({"kind": ["a", "b"] * 6, "dust": [1e-200, 0.0, 0.0] * 4})
    assert adjusted_rand_score(table["kind"], tabwitness.cluster(table, clusters=2).labels) == 1


def test_penguins_fall_into_their_species(public):
    result = tabwitness.cluster(public / "penguins.csv", clusters=3)
    assert (
        adjusted_rand_score(pl.read_csv(public / "penguins.csv")["species"], result.labels) > 0.95
    )
