import json

import numpy as np
import polars as pl
import pytest

import tabwitness
from tabwitness import InputError, impute
from tabwitness.passports.files import beside, load_passport


def parcels(rows=90, seed=0):
    random = np.random.default_rng(seed)
    size = random.normal(50, 10, rows).round(1)
    return pl.DataFrame(
        {
            "size": size,
            "weight": (2 * size + random.normal(0, 1, rows)).round(2),
            "items": (size / 5 + random.normal(0, 1, rows)).round().astype(int),
            "kind": np.where(size > 50, "large", "small"),
        }
    )


def without(table, **rows):
    return table.with_columns(table[name].scatter(at, None) for name, at in rows.items())


@pytest.fixture
def save(tmp_path):
    def save(table, name="table.csv"):
        table.write_csv(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


def test_it_fills_the_missing_values_lists_them_and_changes_nothing_else(run, save, out):
    truth = parcels()
    path = save(without(truth, weight=[3, 40], items=[5], kind=[7]))
    code, printed, _ = run("impute", path, "--out", out, "--json", "--html", "page.html")
    assert (code, json.loads(printed)["filled"]) == (0, 4)
    filled, record = pl.read_csv(out), pl.read_csv(out.with_name("out.filled.csv"))
    assert filled.schema == truth.schema
    assert filled["weight"].to_list() == pytest.approx(truth["weight"].to_list(), abs=3)
    assert filled["kind"].equals(truth["kind"])
    assert record[:, :2].rows() == [(4, "weight"), (6, "items"), (8, "kind"), (41, "weight")]
    lines = zip(path.read_text().splitlines(), out.read_text().splitlines(), strict=True)
    assert [at for at, (old, new) in enumerate(lines) if old != new] == [4, 6, 8, 41]
    assert "Gaussian EM" in (out.parent / "page.html").read_text()
    step = load_passport(beside(out)).table.lineage[-1]
    impute(path, out=out.with_name("again.csv"), **step.options)
    assert (step.fitted_on, out.with_name("again.csv").read_bytes()) == (0, out.read_bytes())
    assert tabwitness.verify(out).ok


def test_nothing_is_learnt_from_the_table_that_is_filled(save, out):
    train = save(without(parcels(), weight=[1, 2]), "train.csv")
    test = without(parcels(30, 1), weight=[0])
    first = impute(save(test), out=out, fit_on=train, target="none")
    fill = pl.read_csv(out)["weight"][0]
    others = test[1:].with_columns(pl.col("weight") * -7, pl.lit("odd").alias("kind"))
    second = impute(save(pl.concat([test[:1], others])), out=out, fit_on=train, target="none")
    assert first.columns[0].fillings == second.columns[0].fillings
    assert pl.read_csv(out)["weight"][0] == fill
    step = load_passport(beside(out)).table.lineage[-1]
    assert ([one.path for one in step.inputs], step.fitted_on) == (["table.csv", "train.csv"], 1)


def test_one_new_row_with_an_unseen_category_and_the_training_tables_code(save, write, out):
    train = parcels().with_columns(parcels()["weight"].scatter(range(8), -999), blank=None)
    new = write("size,weight,items,kind,blank\n60,-999,11.5,huge,\n")
    result = impute(new, out=out, fit_on=save(train, "train.csv"), target="none")
    assert pl.read_csv(out).row(0) == (60, pytest.approx(120, abs=6), 11.5, "huge", None)
    assert [(one.name, one.flagged) for one in result.left] == [("blank", True)]


def test_fractions_reach_a_typed_column_that_happened_to_be_whole(tmp_path):
    new = pl.DataFrame({"size": [50.3, 40.0], "weight": [None, 80]})
    result = impute(new, out=tmp_path / "out.parquet", fit_on=parcels()[:, :2], target="none")
    assert pl.read_parquet(result.files[0])["weight"][0] == pytest.approx(100.6, abs=0.35)


def test_the_target_is_never_filled_and_informs_only_draws_on_request(save, out):
    path = save(without(parcels()[:, :2], weight=[0, 1, 2], size=[9]))
    blind = impute(path, out=out, target="size")
    assert pl.read_csv(out)["size"][9] is None
    assert blind.columns[0].fillings[0].league.won.score.value > 0.8
    told = impute(path, out=out, target="size", draws=3, use_target=True)
    assert told.columns[0].fillings[0].league.won.score.value < 0.1
    tables = [pl.read_csv(file)["weight"] for file in told.files]
    assert len({tuple(one[:3]) for one in tables}) == 3
    assert told.columns[0].mean.value == pytest.approx(np.mean([one.mean() for one in tables]))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("code", ["999", "never", "NA"])
def test_not_applicable_cells_and_stray_words_stay(save, tmp_path, code, name):
    weight = parcels()["weight"].cast(pl.String).scatter([0, 1, 2], [code, None, "<0.1"])
    path = save(parcels().with_columns(weight))
    tabwitness.declare(path, "weight", not_applicable=[code])
    result = impute(path, out=tmp_path / name)
    read = pl.read_parquet if name.endswith("parquet") else pl.read_csv
    cells = read(result.files[0])["weight"]
    assert (result.filled, cells[0], cells[2]) == (1, code, "<0.1")


def test_words_for_a_missing_value_are_filled_and_booleans_keep_their_spelling(save, out):
    table = parcels().with_columns(
        parcels()["weight"].cast(pl.String).scatter([0, 1], ["?", "NA"]),
        paid=pl.Series(["TRUE", "FALSE", "TRUE"] * 29 + [None] * 3),
    )
    assert impute(save(table), out=out).filled == 5
    assert set(pl.read_csv(out, infer_schema=False)["paid"]) == {"TRUE", "FALSE"}


def test_a_column_of_nearly_all_missing_values_is_flagged_and_filled_only_on_request(save, out):
    path = save(without(parcels(), weight=range(80)))
    result = impute(path, out=out)
    assert (result.filled, result.left[0].flagged) == (0, True)
    result = impute(path, out=out, fill_sparse=True, mark=True)
    assert "now imputed and not observed" in str(result)
    assert pl.read_csv(out)["weight_filled"].to_list() == [True] * 80 + [False] * 10


def test_values_stay_in_their_group(save, out):
    day = np.repeat(np.arange(40), 2)
    table = pl.DataFrame({"day": day, "site": ["n", "s"] * 40, "level": day / 10 + [0, 500] * 40})
    impute(save(without(table, level=[1, 20, 78])), out=out, time="day", group="site")
    assert pl.read_csv(out)["level"].to_list() == pytest.approx(table["level"].to_list(), abs=0.5)


@pytest.mark.parametrize("forecast", [True, False])
def test_a_forecast_never_looks_ahead(run, save, out, forecast):
    walk = np.cumsum(np.random.default_rng(0).normal(size=110)).round(2)
    table = without(pl.DataFrame({"day": range(110), "level": walk}), level=[20, 100])
    train = save(table[:90], "train.csv")
    assert run("declare", train, "--time", "day", *["--task", "forecast"] * forecast)[0] == 0
    fills = []
    for jump in (0, 3):
        later = table[90:].with_columns(pl.col("level") + jump * (pl.col("day") > 100))
        impute(save(later), out=out, fit_on=train, target="none")
        fills.append(pl.read_csv(out)["level"][10])
    assert (fills[0] == fills[1]) == forecast


@pytest.mark.parametrize(
    "text", ["a,b\n1,x\n", "a,b\n1.5,\n,x\n", "a,b\n1,inf\n,1e308\n3,\n4,2\n5,1\n7,3\n2,2\n"]
)
def test_tiny_and_odd_tables(write, out, text):
    result = impute(write(text), out=out, draws=2)
    assert json.loads(result.to_json())["table"]["rows"] == text.count("\n") - 1
    assert pl.read_csv(out).null_count().sum_horizontal()[0] == 0
    assert "Wrote" in result.to_html()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"aim": "speed"}, "aim="),
        ({"draws": 0}, "draws="),
        ({"draws": 2, "aim": "accuracy"}, "omit aim="),
        ({"use_target": True}, "leak"),
        ({"fit_on": pl.DataFrame({"other": [1, 2]}), "target": "none"}, "shares no column"),
    ],
)
def test_refusals_name_the_cause(out, options, words):
    with pytest.raises(InputError, match=words):
        impute(parcels(), out=out, **options)
    assert not list(out.parent.iterdir())


def test_no_input_is_overwritten(save, out):
    train = save(parcels(), "out.filled.csv")
    with pytest.raises(InputError, match="never overwritten"):
        impute(parcels(), out=out, fit_on=train, target="none")
    with pytest.raises(InputError, match="would be replaced"):
        impute(parcels(), out=out)


@pytest.mark.slow
def test_the_codes_of_the_raw_air_quality_file_are_filled(public, write, out):
    # The week of its first outage: the whole year belongs in the benchmark.
    header, *rows = (public / "AirQualityUCI.csv").read_text().splitlines()
    lines = [header, *rows[600:780]]
    result = impute(write("\n".join(lines)), out=out)
    filled = pl.read_csv(out)
    counts = {one.name: one.filled for one in result.columns}
    assert counts["CO(GT)"] == sum(line.split(";")[2].startswith("-200") for line in lines) > 0
    assert filled["CO(GT)"].min() > 0
    assert filled.null_count().sum_horizontal()[0] == 0


def test_case_and_spacing_make_no_new_group(out):
    day, site = (
        np.repeat(np.arange(40), 2),
        pl.Series(["north", "south"] * 40).scatter(21, "South "),
    )
    table = pl.DataFrame({"day": day, "site": site, "level": day / 10 + [0, 500] * 40})
    impute(without(table, level=[21]), out=out, time="day", group="site")
    assert pl.read_csv(out)["level"][21] == pytest.approx(501, abs=0.5)


def test_a_duration_is_filled_in_its_own_unit(tmp_path):
    table = pl.DataFrame({"hours": [1, 2, 3, 4, 5] * 8}).with_columns(
        took=pl.duration(hours="hours")
    )
    result = impute(without(table, took=[2]), out=tmp_path / "out.parquet")
    took = pl.read_parquet(result.files[0])["took"][2]
    assert took.total_seconds() == pytest.approx(3 * 3600, rel=0.05)


@pytest.mark.parametrize("dtype", [pl.Date, pl.Int8])
def test_fills_that_the_columns_type_cannot_hold_are_refused(tmp_path, dtype):
    new = pl.DataFrame({"size": [90.0, 50.0], "items": pl.Series([None, 9]).cast(dtype)})
    train = parcels().select("size", pl.col("items") + 200)
    with pytest.raises(InputError, match="one type in both tables"):
        impute(new, out=tmp_path / "out.parquet", fit_on=train, target="none")
    assert not list(tmp_path.iterdir())


def test_it_warns_of_guesses_and_of_an_earlier_runs_files(save, out):
    cabin = np.random.default_rng(1).choice([*"abcdefgh"], 90)
    path = save(without(parcels().with_columns(cabin=cabin), cabin=[1, 2], kind=[3]))
    (warning,) = impute(path, out=out).to_dict()["warnings"]
    assert "wrong in cabin" in warning and "kind" not in warning
    tabwitness.declare(path, "cabin", not_applicable=[""])
    (warning,) = impute(path, out=out, mark=True).to_dict()["warnings"]
    assert "earlier run" in warning and "out.filled.csv" in warning
    assert pl.read_csv(out)["cabin"].null_count() == 2


def test_a_categorical_of_numbers_is_filled_with_its_own_categories(tmp_path):
    pd = pytest.importorskip("pandas")
    random = np.random.default_rng(0)
    bands = random.choice([10.5, 20.5, 30.5], 200)
    table = pd.DataFrame({"size": pd.Categorical(bands), "x": random.normal(bands, 6)})
    table.loc[::10, "size"] = None
    impute(table, out=tmp_path / "out.csv")
    assert set(pl.read_csv(tmp_path / "out.csv")["size"]) == {10.5, 20.5, 30.5}


def test_a_wide_table_is_summarised_by_method():
    random = np.random.default_rng(0)
    cells = random.normal(size=(60, 1)) + random.normal(0, 0.3, (60, 30))
    cells[np.arange(30), np.arange(30)] = np.nan
    result = impute(pl.DataFrame(cells.round(3), [f"v{at}" for at in range(30)]).fill_nan(None))
    sections = {section.title: section for section in result.describe(result).sections}
    summary = sections["Main method"].blocks[0]
    assert sum(int(row[1]) for row in summary.rows) == 30
    assert len(sections["Methods chosen"].blocks[0].rows) == 30
    assert "v29" not in str(result)
    assert len(str(result).splitlines()) < 25
