"""Whatever goes in, the outcome is a whole audit or one clear sentence."""

import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st
from probing import audited

import tabwitness

ODD = [
    "", " ", "?", "NA", "-999", "0", "1", "1,5", "1.234", "1e308", "-1e308", "5e-324", "inf", "007",
    "9223372036854775807", "2024-02-30", "2024-01-01", "9999-12-31", "01/02/03", "12:61", "10:30",
    "2024-01-01T00:00+25:00", '"', '""', "a", "A", "#", "<1", "$", "(3)", "true", "é", "Total",
]  # fmt: skip
CELLS = st.sampled_from(ODD) | st.integers(-20, 120).map(str) | st.floats().map(str)


def outcome(path, **options):
    with suppress(tabwitness.InputError):
        audited(path, **options)
        tabwitness.passport(path)
        assert tabwitness.verify(path).ok


@settings(max_examples=120)
@given(st.lists(st.lists(CELLS, max_size=5), max_size=8), st.sampled_from([",", ";", "\t", " "]))
def test_any_lines(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("lines") / "table.csv"
    path.write_text("\n".join(map(separator.join, rows)), encoding="utf-8")
    outcome(path)


@settings(max_examples=80)
@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=25), min_size=1, max_size=4),
    st.randoms(use_true_random=True),
)
def test_any_columns(tmp_path_factory, pools, random):
    rows = [
        [random.choice(pool).replace('"', "'") for pool in pools]
        for _ in range(random.randint(1, 120))
    ]
    path = tmp_path_factory.mktemp("columns") / "table.tsv"
    path.write_text("\n".join(map("\t".join, ["abcd"[: len(pools)], *rows])), encoding="utf-8")
    outcome(path, target=random.choice([None, "a"]))


POOLS = st.sampled_from(
    [
        ["0", "1"], ["0", "1", "2"], ["a", "b", "B", ""], ["0", "1", "0.5", "", "1e-320"], ["1"],
        ["0.2", "0.8"], ["inf", "-inf", "1e308", "3"], [""], ["2024-01-01", "2024-02-03"],
        ["1e99", "-1e99", "2.5"], ["-1", "1", "?"], [f"{at / 50}" for at in range(50)],
    ]
)  # fmt: skip


def drawn_file(folder, pools, random):
    rows = [[random.choice(one) for one in pools] for _ in range(random.choice([1, 2, 5, 60]))]
    path = folder.mktemp("drawn") / "table.csv"
    path.write_text("\n".join(map(",".join, ["abcd", *rows])), encoding="utf-8")
    return path


def shown(command, *arguments, **options):
    with suppress(tabwitness.InputError):
        result = command(*arguments, **options)
        assert not getattr(result, "crashed", False)
        assert not re.search(r"\bnan\b", str(result) + result.to_html() + result.to_json())


@settings(max_examples=120)
@given(st.lists(POOLS, min_size=4, max_size=4), st.randoms(use_true_random=True))
def test_any_predictions(tmp_path_factory, pools, random):
    choices = {"versus": "c", "logits": True, "group": "d", "time": "d", "weight": "d", "by": "d"}
    choices |= {"recall": 1.0, "cost_fn": 3, "prevalence": 0.01, "checked": "c"}
    options = dict(random.sample(sorted(choices.items()), random.randint(0, 2)))
    path = drawn_file(tmp_path_factory, pools, random)
    shown(tabwitness.evaluate, path, truth="a", score="b", **options)


@settings(max_examples=120)
@given(st.lists(POOLS, min_size=3, max_size=3), st.randoms(use_true_random=True))
def test_any_experiment(tmp_path_factory, pools, random):
    choices = {"covariate": "c", "prediction": "d", "group": "d", "time": "d", "planned": 100}
    choices |= {"observational": True, "allocation": "1,1", "metric": ["b", "b/c"]}
    options = {"metric": "b"} | dict(random.sample(sorted(choices.items()), random.randint(0, 3)))
    path = drawn_file(tmp_path_factory, [["0", "1"], *pools], random)
    shown(tabwitness.experiment, path, arm="a", control=0, **options)


@settings(max_examples=120)
@given(st.lists(POOLS, min_size=4, max_size=4), st.randoms(use_true_random=True))
def test_any_links(tmp_path_factory, pools, random):
    choices = {"given": random.choice(["c", ["c", "d"]]), "group": "d", "time": "d"}
    choices["method"] = random.choice(["rank", "nonlinear"])
    options = dict(random.sample(sorted(choices.items()), random.randint(0, 3)))
    path = drawn_file(tmp_path_factory, pools, random)
    shown(tabwitness.correlate, path, "a", "b", **options)
    shown(tabwitness.attention, path, target="a", ridge=random.choice([0, 1]))


@settings(max_examples=30)
@given(st.lists(POOLS, min_size=4, max_size=4), st.randoms(use_true_random=True))
def test_any_models(tmp_path_factory, pools, random):
    path = drawn_file(tmp_path_factory, pools, random)
    out = path.with_name("out.csv")
    shown(tabwitness.cluster, path, clusters=2, out=out)
    shown(tabwitness.embed, path, out=out, method=random.choice(["forest", "projection"]))
    shown(tabwitness.calibrate, path, truth="a", score="b", out=out)
    shown(tabwitness.features, path, target="a")
