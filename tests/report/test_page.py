import os
import shutil

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright
from probing import audited, planted

import tabwitness

MARKUP = '<img src=x onerror="alert(1)"><script>'


@pytest.fixture(scope="module")
def visit():
    chromium = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if not chromium:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def visit(path, **settings):
            page = browser.new_page(java_script_enabled=False, offline=True, **settings)
            requests = []
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            assert len(requests) == 1
            return page

        yield visit
        browser.close()


def brightness(page, part):
    colour = page.evaluate(f"getComputedStyle(document.body).{part}")
    return sum(map(int, colour[4:-1].split(","))) / 3


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_the_demo_in_a_browser(visit, tmp_path, scheme, width):
    tabwitness.demo(tmp_path)
    page = visit(
        tmp_path / "deliveries.audit.html",
        color_scheme=scheme,
        viewport={"width": width, "height": 800},
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    contrast = brightness(page, "backgroundColor") - brightness(page, "color")
    assert contrast > 150 if scheme == "light" else contrast < -150
    assert "Fix this table" in page.locator(".verdict").inner_text()
    items = page.locator(".item").all()
    assert len(items) >= 7 and all(item.locator("figure").first.is_visible() for item in items)
    assert page.locator(".questions li").count() == 7


def test_users_text_stays_text_in_any_script(visit, tmp_path):
    words = [MARKUP, MARKUP.upper(), "北京", "القاهرة", "Москва"] * 8
    path = tmp_path / "<b>&'.csv"
    pl.DataFrame({MARKUP: words, "n": range(40)}).write_csv(path)
    result = audited(path, html=tmp_path / "report.html")
    page = visit(tmp_path / "report.html", viewport={"width": 360, "height": 800})
    assert page.locator("img, script, h1 b").count() == 0
    assert page.locator("h1").inner_text() == path.name
    assert set(page.locator(".card bdi").all_inner_texts()) >= set(words)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "<script" not in result._repr_html_() and "<style" not in result._repr_html_()


def test_a_stray_is_marked_beside_the_bulk():
    values = planted(np.random.default_rng(0).random(101), 1e15, 0)
    chart = audited({"x": values}).document().sections[0].blocks[0].items[0].charts[0]
    assert sum(chart.counts) == 100 and 20 <= np.count_nonzero(chart.counts) <= 32
    assert [(mark.label, mark.count, mark.side) for mark in chart.marks] == [("1e+15", 1, 1)]


def test_the_page_does_not_grow_with_the_rows():
    def size(rows):
        values = np.random.default_rng(0).normal(size=(rows, 100))
        return len(tabwitness.audit(pl.DataFrame(values)).to_html().encode())

    assert size(30_000) < 1.3 * size(1000) < 1_000_000
