"""The plots of a baseline's deliveries."""

import math

import pytest

from tabwitness.passports.deliveries import Delivery
from tabwitness.report.blocks import Document
from tabwitness.report.page import to_html
from tabwitness.results.history import history_section


def delivery(rows=100, name="a.csv", **columns):
    period = {
        "columns": ["at"],
        "start": "2087-01-01T00:00",
        "end": "2087-01-31T00:00",
        "filled": 31,
    }
    return Delivery(name=name, rows=rows, period=period, columns=columns)


def plotted(section):
    """By caption and axis, the good deliveries' figures and then the new one's."""
    return {
        (plot.caption, plot.y.title.split()[0]): [list(series.y) for series in plot.series[1:]]
        for plot in section.blocks[0].plots
    }


def page_of(section):
    return to_html(Document("audit", "t", "", "", None, [section]))


def test_rows_missing_shares_and_means_are_plotted_with_the_new_one_apart():
    good = [delivery(100, x="mean=5", id=""), delivery(110, x="mean=7 missing=0.1", id="")]
    section = history_section(good, delivery(9, x="mean=600 missing=0.5", id=""))
    assert plotted(section) == {
        ("Rows", "rows"): [[100, 110], [9]],
        ("x", "missing"): [[0, 0.1], [0.5]],
        ("x", "mean"): [[5, 7], [600]],
    }
    assert section.blocks[-1].rows[-1] == ["new", "a.csv", "9", "2087-01-01 to 2087-01-31"]
    assert plotted(history_section(good))["Rows", "rows"] == [[100, 110]]
    assert history_section(good[:1]).blocks == []


def test_a_profile_that_is_not_kept_is_no_zero():
    section = history_section([delivery(), delivery(x="mean=5")], delivery(x="mean=6"))
    [old, kept], _ = plotted(section)["x", "mean"]
    assert math.isnan(old) and kept == 5 and "nan" not in page_of(section).split("<main>")[1]


def test_a_flagged_column_of_a_wide_table_is_plotted():
    wide = delivery(**{f"c{at}": "mean=1" for at in range(100)})
    section = history_section([wide], wide, flagged={"c77"})
    assert list(plotted(section))[1] == ("c77", "mean")
    assert "88 more plots" in section.blocks[1].text


def test_redacted_means_are_changes_in_units_of_the_spread():
    good = [delivery(x=f"mean={mean}", constant="mean=987") for mean in (5000, 5004)]
    new = delivery(x="mean=5010", constant="mean=987")
    section = history_section(good, new, redacting_by={"x": 4})
    assert plotted(section) == {
        ("Rows", "rows"): [[100, 100], [100]],
        ("x", "change"): [[-0.5, 0.5], [2]],
    }
    assert "2087" not in repr(section)


@pytest.mark.parametrize("mean", ["0", "5e-324", "1e308"])
@pytest.mark.parametrize("spreads", [None, {"<b>x": 1e-300}])
def test_odd_names_and_figures_are_drawn(mean, spreads):
    good = [delivery(0, "<b>", **{"<b>x": f"mean={sign}{mean}"}) for sign in ("", "", "-")]
    page = page_of(history_section(good[:2], good[2], redacting_by=spreads))
    assert "<b>" not in page and "&lt;b&gt;" in page
