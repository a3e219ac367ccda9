"""The Markdown is read back with cmark-gfm, which is GitHub's own parser."""

import re
from xml.etree import ElementTree

import cmarkgfm
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tabwitness.levels import Level
from tabwitness.phrasing import printable
from tabwitness.report.blocks import (
    Command,
    Document,
    Facts,
    Item,
    Items,
    Paragraph,
    Section,
    Table,
)
from tabwitness.report.markdown import to_markdown

PARTS = [
    *"\\`*_[]()<>|~&#!$@:-+=/. \n\t\x00\x1baé1", "```", "<img src=x>", "</table>", "<!--", "&amp;",
    "[a](b)", "![a](b)", "http://a.example", "www.a.example", "a@b.example", "@ann", "#12", "GH-1",
    ":tada:", "1. ", "---", "[^1]", "[x] ", "    ", "\\|",
]  # fmt: skip


def document_of(*blocks, text="t"):
    return Document("audit", text, text, text, None, [Section(text, blocks, in_terminal=True)])


def rendered(document):
    page = cmarkgfm.github_flavored_markdown_to_html(to_markdown(document))
    return ElementTree.fromstring(f"<body>{page}</body>")


def shown(text):
    item = Item(Level.ERROR, "check", text, reasons=[text], command=text)
    blocks = Paragraph(text), Table([text, "b"], [[text, text]]), Facts([("a", text)])
    return rendered(document_of(*blocks, Items([item]), Command(text), text=text))


def outline(body):
    return [
        (element.tag, "".join(element.itertext()).strip())
        for element in body.iter()
        if element.tag not in ("code", "body", "table", "thead", "tbody", "tr", "ul")
    ]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS), min_size=1, max_size=6).map("".join).filter(str.strip))
@example("/close")
def test_any_text_shows_as_it_was_written(text):
    body = shown(text)
    expected = [(tag, said.replace("QQ", printable(text))) for tag, said in outline(shown("QQ"))]
    assert [(tag, said.split()) for tag, said in outline(body)] == [
        (tag, said.split()) for tag, said in expected
    ]
    # GitHub looks for these in the rendered text, outside code.
    for code in body.iter("code"):
        code.text = " "
    assert not re.search(r"@|\$|#\d|GH-\d|:tada:", "".join(body.itertext()))
    assert "\n/" not in to_markdown(document_of(Paragraph(text)))


def test_plain_words_are_left_readable():
    text = "unit_price: -999 in 3 rows (5.7%) from 2024-01-02 10:30:00."
    assert f"\n{text}\n" in to_markdown(document_of(Paragraph(text)))


@pytest.mark.parametrize("letter", ["a", "語", "*"])
def test_a_long_report_fits_a_comment_and_says_that_it_was_cut(letter):
    long = letter * 5000
    items = [Item(Level.ERROR, f"check{at}", long, command="x " * 400) for at in range(200)]
    document = document_of(Table(["a"], [["b"]] * 9000), Items(items), text=long)
    assert 50_000 < len(to_markdown(document).encode()) < 65_536
    body = rendered(document)
    assert body[-1][0].tag == "em" and "too long to show" in body[-1][0].text
    assert "And 8,950 more rows." in body.itertext() and "(check0)" in "".join(body.itertext())


def test_a_command_is_whole_or_absent():
    assert "declare" not in to_markdown(document_of(Command("declare " + "a " * 900)))
