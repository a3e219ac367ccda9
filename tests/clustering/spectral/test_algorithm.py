import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

from tabwitness.clustering.spectral.algorithm import cluster_graph, cluster_points
from tabwitness.errors import InputError


def blobs(places, sizes, width=2):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    points = np.random.default_rng(0).normal(size=(len(truth), width))
    points[:, 0] += np.array(places)[truth]
    return points, truth


def cliques(*sizes):
    blocks = [sparse.coo_array(np.ones((size, size))) for size in sizes]
    return sparse.block_diag(blocks, format="csr")


def kinds(found):
    return [notice.check for notice in found.notices]


@pytest.mark.parametrize("assign", ["kmeans", "mixture"])
def test_rings_and_touching_blobs_are_found_and_numbered_by_size(assign):
    rings, truth = make_circles((500, 300), noise=0.06, factor=0.5, random_state=0)
    assert (cluster_points(rings, 2, assign=assign).labels == truth).mean() > 0.99
    points, truth = blobs([0, 6, 12], [7000, 4000, 300], width=3)
    found = cluster_points(points, 3, assign=assign)
    assert (found.components, found.coordinates.shape) == (1, (11_300, 3))
    assert adjusted_rand_score(truth, found.labels) > 0.95
    assert (found.labels[truth == 2] == 2).mean() > 0.95


@pytest.mark.parametrize("solver", ["exact", "randomised", "multilevel"])
def test_one_seed_gives_one_answer_in_any_row_order(solver):
    points = np.random.default_rng(0).random((2600, 3))
    found = cluster_points(points, 5, solver=solver, seed=3)
    again = cluster_points(points[::-1], 5, solver=solver, seed=3)
    assert (found.labels == again.labels[::-1]).all()


def test_spare_clusters_go_to_the_component_that_has_two_parts():
    points, truth = blobs([100, 0, 5.5], [400, 150, 120])
    found = cluster_points(points, 3)
    assert (found.components, found.notices) == (2, ())
    assert (found.labels == truth).mean() > 0.98
    assert (found.eigenvalues > 0).tolist() == [False, False, True, True]


def test_too_many_components_are_joined_by_nearness():
    points, truth = blobs([0, 500, 30, 530], [80, 70, 60, 50])
    found = cluster_points(points, 2)
    assert (found.labels == truth % 2).all()
    assert (found.components, kinds(found)) == (4, ["disconnected"])


def test_in_a_graph_the_smallest_components_share_a_cluster():
    found = cluster_graph(cliques(5, 20, 4, 12), 3)
    assert found.labels.tolist() == [2] * 5 + [0] * 20 + [2] * 4 + [1] * 12
    assert kinds(found) == ["disconnected"]


def test_a_speck_joins_the_nearest_cluster_and_uses_up_none():
    points, truth = blobs([0, 5, 100], [1500, 1000, 12])
    found = cluster_points(points, 2)
    assert (found.components, kinds(found)) == (2, ["specks"])
    assert (found.labels == np.minimum(truth, 1)).mean() > 0.98
    assert (found.labels[truth == 2] == 1).all()


def test_isolated_nodes_join_the_largest_cluster():
    found = cluster_graph(cliques(1, 6, 9, 1), 2)
    assert found.labels.tolist() == [0] + [1] * 6 + [0] * 10
    assert (found.components, kinds(found)) == (4, ["specks"])
    assert np.bincount(cluster_graph(sparse.csr_array((5, 5)), 3).labels).tolist() == [3, 1, 1]


@pytest.mark.parametrize("assign", ["kmeans", "mixture"])
def test_a_few_points_repeated_many_times_keep_their_geometry(assign):
    values = np.repeat([0.0, 1, 2, 7, 8, 20, 21], [9000, 50, 3000, 800, 4000, 300, 500])
    found = cluster_points(values[:, None], 3, assign=assign)
    assert found.nodes == 7
    assert (found.labels == np.digitize(values, [5, 10])).all()


def test_as_many_clusters_as_distinct_points():
    found = cluster_points(np.array([[0.0], [-0.0], [1], [3], [3], [3]]), 3)
    assert found.labels.tolist() == [1, 1, 2, 0, 0, 0]
    assert cluster_points(np.ones((4, 2)), 1).labels.tolist() == [0] * 4


def test_a_graph_is_left_as_it_was():
    graph = cliques(4, 5)
    cluster_graph(graph, 3)
    assert (graph != cliques(4, 5)).nnz == 0


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        (np.ones((9, 2)), {}, "only 1 distinct point"),
        (np.ones((0, 2)), {}, "shape"),
        (np.arange(9), {}, "shape"),
        ([["a"], ["b"]], {}, "not all numbers"),
        ([[np.nan], [1]], {}, "missing values"),
        (np.eye(3), {"clusters": 0}, "clusters"),
        (np.eye(3), {"neighbours": 2.5}, "neighbours"),
        (np.arange(20_000)[:, None], {"neighbours": 15_000}, "fewer neighbours"),
        (np.eye(3), {"seed": -1}, "seed"),
        (np.eye(3), {"solver": "randomized"}, "randomised"),
        (np.eye(3), {"assign": "gmm"}, "mixture"),
    ],
)
def test_bad_points_and_options_are_refused(points, options, cause):
    with pytest.raises(InputError, match=cause):
        cluster_points(points, **{"clusters": 2, **options})


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (np.ones((3, 3)), "sparse"),
        (cliques(3)[:2], "square"),
        (-cliques(3), "negative"),
        (cliques(3) * np.inf, "infinite"),
        (cliques(1), "only 1 node"),
        (sparse.csr_array((0, 0)), "only 0 nodes"),
    ],
)
def test_bad_graphs_are_refused(graph, cause):
    with pytest.raises(InputError, match=cause):
        cluster_graph(graph, 2)
