import json

import krippendorff
import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError, agreement
from tabwitness.raters import ratings

MATRIX = [[42, 8, 2], [6, 28, 5], [1, 7, 31]]
LONG = {"item": "item", "rater": "rater", "label": "label"}


def sheet(names=("cat", "dog", "fox")):
    pairs = [
        (a, b)
        for i, a in enumerate(names)
        for j, b in enumerate(names)
        for _ in range(MATRIX[i][j])
    ]
    return pl.DataFrame(pairs, ["ann", "bo"], orient="row").with_row_index("item", 1)


def long(wide):
    return wide.unpivot(index="item", variable_name="rater", value_name="label")


def told(result, kind):
    return " ".join(notice.message for notice in result.notices if notice.check == kind)


def test_the_worked_matrix_long_wide_and_shuffled():
    shuffled = long(sheet()).sample(fraction=1, shuffle=True, seed=0)
    result = agreement(shuffled, **LONG)
    assert result.kappa.value == pytest.approx(7423 / 11193)
    assert [list(row) for row in result.matrix.counts] == MATRIX
    assert (result.method, result.notices) == ("cohen", ())
    assert result.to_dict() == agreement(sheet(), item="item", rater=["ann", "bo"]).to_dict()
    assert result.consensus["item"].equals(shuffled["item"].unique(maintain_order=True))
    pair = result.disagreement.pairs[0]
    assert (pair.labels, pair.share) == (("cat", "dog"), pytest.approx(14 / 29))
    assert (result.disagreement.unanimous, result.disagreement.half) == (101, 15)
    assert [one.agreement.value for one in result.raters] == pytest.approx([101 / 130] * 2)


def test_the_command_writes_the_consensus_the_passport_and_the_page(run, tmp_path):
    long(sheet(("<b>", "dog", "fox"))).rename({"item": "^x$", "label": "confidence"}).write_csv(
        "t.csv"
    )
    named = ("--item", "^x$", "--rater", "rater", "--label", "confidence")
    code, printed, _ = run(
        "agreement", "t.csv", *named, "--json", "--out", "o.csv", "--html", "r.html"
    )
    kappa = json.loads(printed)["kappa"]
    assert code == 0
    assert kappa["low"] < kappa["value"] == pytest.approx(0.66318, abs=1e-5)
    written = pl.read_csv("o.csv")
    assert written.columns[:4] == ["^x$", "confidence", "confidence_2", "share_<b>"]
    assert (written.height, written.row(42)[3:]) == (130, (0.5, 0.5, 0, 2))
    assert "&lt;b&gt;" in (tmp_path / "r.html").read_text()
    assert tabwitness.verify("o.csv").ok
    assert "Kappa is 0.66" in run("agreement", "t.csv", *named)[1]
    assert run("agreement", "t.csv", *named, "--out", "t.csv")[0] == 2


def test_a_file_as_people_type_it_gives_the_same_figures(write):
    lines = ["Round 2", "", "item;rater;label", "1;ann;fox", "2;bo;dog", "2;;dog", "131;bo;N/A"]
    for at, (item, rater, label) in enumerate(long(sheet()).rows()):
        spelled = {3: label.upper(), 5: f" {label} "}.get(at % 9, label)
        lines.append(f"{item};{rater.title() if at == 50 else rater};{spelled}")
    result = agreement(write("\n".join([*lines, "131;ann;", "1;bo;cat"])), **LONG)
    assert [list(row) for row in result.matrix.counts] == MATRIX
    assert result.matrix.labels == ("cat", "dog", "fox")
    assert '"CAT"' in told(result, "spellings")
    assert '"ann" and "Ann"' in told(result, "spellings")
    assert "3 ratings" in told(result, "repeats")
    assert "2 of them with another label" in told(result, "repeats")
    assert "1 label" in told(result, "no-id")
    assert "2 rows" in told(result, "no-label")
    assert result.consensus.row(2) == (131, None, None, None, None, None, 0)


def test_no_number_is_a_code_and_no_id_is_lost(write):
    ids = ["-999", "A7", "1.10", "1.1", "99999999999999999999", "x", *map(str, range(124))]
    table = long(sheet((1, 2, -999)).with_columns(item=pl.Series(ids)))
    path = write(
        table.with_columns(pl.col("rater").replace({"ann": "-999", "bo": "3"})).write_csv()
    )
    result = agreement(path, **LONG)
    assert result.kappa.value == pytest.approx(7423 / 11193)
    assert result.consensus["item"].to_list() == ids
    assert '"-999" counts as a label' in told(result, "possible-code")
    tabwitness.declare(path, "label", missing=[-999])
    assert agreement(path, **LONG).matrix.counts == ((42, 8), (6, 28))


def test_wide_columns_may_spell_numbers_and_missing_values_differently(write):
    result = agreement(write("a,b,c\n1,1.0,\n2,2.0,2\n1,NA,2\n,,\n2,2.0,\n"), rater=list("abc"))
    assert (result.matrix.labels, result.ratings, result.method) == (("1", "2"), 9, "fleiss")
    assert result.consensus.columns[:2] == ["row", "label"]
    assert result.disagreement.items[0].votes == {"1": 1, "2": 1}


@pytest.mark.parametrize("names", [(True, False, None), (0.5, 1.0, 2.5), ("01", "1", "2")])
def test_a_frames_labels_keep_their_type(names):
    table = long(sheet(names))
    found = agreement(table, **LONG).consensus
    assert (found["item"].dtype, found["label"].dtype) == (
        table["item"].dtype,
        table["label"].dtype,
    )
    assert set(found["label"]) == set(names)


@pytest.mark.parametrize("scale", ["ordinal", "interval"])
def test_ordered_words(scale):
    order = ["low", "unused", "Mid", "high"]
    result = agreement(long(sheet(("low", "mid", "high"))), **LONG, scale=scale, order=order)
    grid = sheet((0, 2, 3)).drop("item").to_numpy().T
    assert result.alpha.value == pytest.approx(krippendorff.alpha(grid, level_of_measurement=scale))


def test_one_label_has_no_kappa():
    result = agreement(
        pl.DataFrame({"a": ["y"] * 4, "b": ["y"] * 4, "c": ["y"] * 4}), rater=list("abc")
    )
    assert json.loads(result.to_json())["kappa"]["value"] is None
    assert "kappa is undefined" in result.to_html()


@pytest.mark.parametrize(("last", "weak"), [(0.0, ["r11"]), (0.7, [])])
def test_a_guesser_is_named_and_equals_are_not(last, weak):
    random, skills = np.random.default_rng(0), np.array([0.7] * 11 + [last])
    truth = random.integers(0, 3, (300, 1))
    grid = np.where(random.random((300, 12)) < skills, truth, random.integers(0, 3, (300, 12)))
    names = [f"r{at}" for at in range(12)]
    result = agreement(pl.DataFrame(grid, names), rater=names)
    assert [one.name for one in result.raters if one.weak] == weak
    for one in result.raters:
        right = np.mean(grid[:, names.index(one.name)] == truth[:, 0])
        assert one.accuracy.value == pytest.approx(right, abs=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "lable"}, 'for label=. Did you mean "label"'),
        ({"label": None}, "give rater= a list"),
        ({"item": None}, "give item="),
        ({"item": "label"}, "named twice"),
        ({"item": "serial"}, "has none"),
        ({"rater": "site"}, "only one rater"),
        ({"label": "empty"}, "No row has"),
        ({"label": "serial"}, "the consensus needs over"),
        ({"scale": "ratio"}, "scale= must be one of"),
        ({"scale": "ordinal"}, "Give order= a list"),
        ({"order": ["cat", "dog"]}, 'leaves out "fox"'),
        ({"out": "o.csv", "html": "o.csv"}, "different files"),
    ],
)
def test_refusals(change, message, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ratings, "MOST_CELLS", 1000)
    table = long(sheet()).with_row_index("serial").with_columns(site=1, empty=None)
    with pytest.raises(InputError, match=message):
        agreement(table, **LONG | change)


@pytest.mark.parametrize(
    ("name", "vote", "model", "least"),
    [("rte", 0.897, 0.928, 0.92), ("bluebird", 0.759, 0.898, 0.88)],
)
def test_public_crowds(public, name, vote, model, least):
    table = pl.read_csv(public / f"crowd_{name}.csv")
    found = agreement(table.drop("gold"), item="item", rater="worker", label="label").consensus
    found = found.join(table.select("item", "gold").unique(), on="item")
    accuracy = (found["label"] == found["gold"]).mean()
    assert least <= accuracy == pytest.approx(model, abs=0.005)
    gold = np.where(found["gold"] == 1, found["share_1"], found["share_2"])
    assert np.mean((gold > 0.5) + (gold == 0.5) / 2) == pytest.approx(vote, abs=0.001)


def test_on_a_scale_the_verdict_leads_with_alpha_and_4_is_quietly_4_point_0():
    stars = np.arange(50) % 5
    table = pl.DataFrame({"ann": stars, "bo": (stars + 1.0).clip(0, 4)})
    result = agreement(table, rater=["ann", "bo"], scale="Interval")
    alpha = krippendorff.alpha(table.to_numpy().T, level_of_measurement="interval")
    assert f"On the interval scale, alpha is {alpha:.2f}" in str(result)
    assert not result.notices
