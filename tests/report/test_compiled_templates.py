import sys

import pytest
from jinja2 import Environment

from tabwitness.report import page
from tabwitness.report.blocks import Document, Paragraph, Section

DOCUMENT = Document(
    kind="audit",
    title="<b>orders</b>",
    summary="",
    verdict="Nothing was found.",
    level=None,
    sections=[Section("Notes", [Paragraph("a < b")])],
)


@pytest.fixture
def render(tmp_path, monkeypatch):
    """Renders as a new process would, with the compiled code in the test's folder."""
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(page, "cache_from_source", lambda _: tmp_path / "cache" / "page.pyc")

    def render():
        page._environment.cache_clear()
        return page.to_html(DOCUMENT)

    yield render
    page._environment.cache_clear()


def test_a_later_run_compiles_nothing_and_writes_the_same_page(render, tmp_path, monkeypatch):
    (tmp_path / "cache").mkdir()
    first = render()
    assert "&lt;b&gt;orders" in first
    monkeypatch.setattr(Environment, "compile", None)
    assert render() == first


def test_the_page_is_written_where_the_code_cannot_be_kept(render, tmp_path):
    assert "a &lt; b" in render()
    assert not list(tmp_path.iterdir())
