import json
from functools import partial

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError
from tabwitness.embedding.quality import learn


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr("tabwitness.embedding.api.learn", partial(learn, trees=10))
    monkeypatch.setattr("tabwitness.embedding.forest._JUDGES", 10)


def shops(rows=200, seed=0):
    random = np.random.default_rng(seed)
    kind = random.integers(0, 3, rows)
    return pl.DataFrame(
        {
            "shop_id": np.arange(rows) + 1000 * seed,
            "kind": np.array(["kiosk", "store", "<b>mall</b>"])[kind],
            "area": (20 + 50 * kind + random.normal(0, 4, rows)).round(1),
            "staff": (5 + 9 * kind + random.normal(0, 1, rows)).round(2),
            "closed": random.choice(["yes", "no"], rows),
        }
    )


def saved(table, path):
    table.write_csv(path)
    return path


def points(result):
    return pl.read_csv(result.out).select(result.added).to_numpy()


def kinds(result):
    return {one.check for one in result.notices}


def test_the_table_gains_coordinates_and_can_be_replayed(run, tmp_path):
    saved(shops(), tmp_path / "shops.csv")
    options = ("--out", "z.csv", "--dimensions", 3, "--ignore", "closed", "--seed", 4)
    code, out, _ = run("embed", "shops.csv", *options, "--json")
    content, written = json.loads(out), pl.read_csv(tmp_path / "z.csv")
    assert code == 0 and written.drop("z1", "z2", "z3").equals(shops())
    quality = content["reconstruction"]
    assert [one["name"] for one in quality["columns"]] == ["kind", "area", "staff"]
    assert quality["rows"] == 40 and quality["recovered"]["low"] > 0.9
    assert content["colours"] == ["kind"] and content["fitted_rows"] == 200
    assert tabwitness.replay(tmp_path / "z.csv").ok


def test_the_report_maps_each_colour_and_escapes_text(run, tmp_path):
    saved(shops(), tmp_path / "shops.csv")
    colours = ("--colour", "kind", "--colour", "area")
    code, out, _ = run("embed", "shops.csv", "--out", "z.csv", "--html", "z.html", *colours)
    page = (tmp_path / "z.html").read_text()
    assert code == 0 and "On held-out rows" in out
    assert "Coloured by kind" in page and "Coloured by area" in page and "<b>mall" not in page


def test_ids_the_target_and_missing_codes_do_not_shape_the_map(tmp_path):
    gap = pl.int_range(200) % 9 == 0
    plain = shops().with_columns(area=pl.when(~gap).then("area"))
    coded = plain.with_columns(pl.col("area").fill_null(-999), shop_id=5000 - pl.col("shop_id"))
    expected = tabwitness.embed(plain.drop("shop_id", "closed"), out=tmp_path / "a.csv")
    result = tabwitness.embed(coded, out=tmp_path / "b.csv", target="closed")
    assert (points(result) == points(expected)).all()
    assert result.colours == ("closed",) and "missing-code" in kinds(result)


def test_with_fit_on_a_row_gets_the_point_it_has_in_training(tmp_path):
    train = saved(shops(), tmp_path / "train.csv")
    new = shops().head(3).with_columns(kind=pl.Series([*shops()["kind"][:2], "stall"]))
    test = saved(new.drop("closed"), tmp_path / "test.csv")
    own = tabwitness.embed(train, out=tmp_path / "a.csv", target="closed")
    result = tabwitness.embed(test, out=tmp_path / "b.csv", fit_on=train, target="closed")
    assert (points(result)[:2] == points(own)[:2]).all()
    assert "1 cell of kind" in " ".join(str(result).split())
    assert tabwitness.replay(result.out).ok
    with pytest.raises(InputError, match='lacks "closed"'):
        tabwitness.embed(test, out=tmp_path / "c.csv", fit_on=train, target="none")


def test_rows_unlike_the_training_rows_get_a_warning(tmp_path):
    def embedded(table):
        return tabwitness.embed(table, out=tmp_path / "z.csv", fit_on=shops(), target="closed")

    shifted = shops(seed=1).with_columns(pl.col("area").shuffle(1), pl.col("staff").shuffle(2))
    assert "unlike-training" in kinds(embedded(shifted))
    assert "unlike-training" not in kinds(embedded(shops(seed=1)))


def test_independent_columns_get_a_warning(tmp_path):
    noise = pl.DataFrame(np.random.default_rng(0).normal(size=(200, 4)))
    assert "no-structure" in kinds(tabwitness.embed(noise, out=tmp_path / "a.csv"))
    assert "no-structure" not in kinds(tabwitness.embed(noise[:40], out=tmp_path / "c.csv"))
    assert "no-structure" not in kinds(tabwitness.embed(shops(), out=tmp_path / "b.csv"))


def test_groups_are_held_out_whole(tmp_path):
    table = shops().with_columns(chain=pl.int_range(200) % 12)
    result = tabwitness.embed(table, out=tmp_path / "z.csv", group="chain", method="projection")
    assert result.held_out_by == "in whole groups of chain"
    assert result.reconstruction.rows in (32, 33, 34)


@pytest.mark.parametrize(("dimensions", "warned"), [(2, True), (50, False)])
def test_a_projection_reports_the_distortion_of_the_table_it_wrote(tmp_path, dimensions, warned):
    from scipy.spatial.distance import pdist

    wide = np.random.default_rng(0).normal(size=(100, 80))
    result = tabwitness.embed(
        pl.DataFrame(wide), out=tmp_path / "z.csv", method="projection", dimensions=dimensions
    )
    ratios = pdist(points(result), "sqeuclidean") / pdist(wide / wide.std(axis=0), "sqeuclidean")
    measured = [result.distortion.low, result.distortion.high]
    assert measured == pytest.approx(np.quantile(ratios, [0.025, 0.975]), rel=0.08, abs=0.02)
    assert ("distorted" in kinds(result)) == warned and "64 more" in str(result)


def test_one_new_row_of_one_group_is_embedded_and_distortion_is_still_measured(tmp_path):
    train = shops().with_columns(chain=pl.int_range(200) % 12)
    options = {"fit_on": train, "group": "chain", "method": "projection"}
    result = tabwitness.embed(train.head(1), out=tmp_path / "z.csv", target="none", **options)
    assert points(result).shape == (1, 2) and result.distortion.pairs > 3000


def test_a_column_called_z1_is_kept(tmp_path):
    table = shops().rename({"area": "z1"})
    result = tabwitness.embed(table, out=tmp_path / "z.csv", dimensions=1, html=tmp_path / "z.html")
    assert result.added == ("z1_2",) and pl.read_csv(result.out)["z1"].equals(table["z1"])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (1, {}, "has 1 row"),
        (50, {"dimensions": 0}, "from 1 to 100"),
        (50, {"method": "umap"}, "method= must be"),
        (50, {"colour": "knd"}, 'Did you mean "kind"'),
        (50, {"column": ["area"], "ignore": ["area"]}, "No column is left"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, rows, options, message):
    with pytest.raises(InputError, match=message):
        tabwitness.embed(shops(rows), out=tmp_path / "z.csv", **options)
    assert not list(tmp_path.iterdir())


def test_named_columns_are_replayed(tmp_path):
    file = saved(shops(40), tmp_path / "shops.csv")
    result = tabwitness.embed(file, out=tmp_path / "z.csv", column="area", method="projection")
    assert [one.name for one in result.reconstruction.columns] == ["area"]
    assert tabwitness.replay(result.out).ok


def test_maps_of_clusters_and_clusters_of_maps_are_replayed_with_the_same_columns(tmp_path):
    first = tabwitness.embed(saved(shops(60), tmp_path / "shops.csv"), out=tmp_path / "a.csv")
    kinds = tabwitness.cluster(first.out, clusters=3, out=tmp_path / "b.csv")
    last = tabwitness.embed(kinds.out, out=tmp_path / "c.csv")
    used = tuple(one.name for one in last.reconstruction.columns)
    assert used == kinds.columns == ("kind", "area", "staff", "closed")
    assert tabwitness.replay(last.out).ok
