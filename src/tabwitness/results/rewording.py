"""A result for a caller in Python, whose findings and report name keywords instead of flags."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

from tabwitness.findings import Finding
from tabwitness.keywords import with_keywords
from tabwitness.options import Options
from tabwitness.report.blocks import Block, Document, Facts, Item, Items, Paragraph, Table
from tabwitness.results.base import Result


def for_python(result: Result, declared: type[Options], paths: Sequence[str]) -> Result:
    """`paths` are the user's own texts, which stay as they are even if they look like flags."""
    changes: dict[str, Any] = {"describe": partial(_report, result.describe, declared, paths)}
    for field in fields(result):
        held = getattr(result, field.name)
        if field.init and isinstance(held, tuple) and held and isinstance(held[0], Finding):
            changes[field.name] = tuple(_finding(finding, declared) for finding in held)
    return replace(result, **changes)


def _users_texts(finding: Finding) -> tuple[str, ...]:
    return (*finding.columns, str(finding.value))


def _finding(finding: Finding, declared: type[Options]) -> Finding:
    reword = partial(with_keywords, group=declared, users_texts=_users_texts(finding))
    return replace(
        finding,
        headline=reword(finding.headline),
        price=reword(finding.price),
        advice=reword(finding.advice),
    )


def _report(
    describe: Callable[[Any], Document], declared: type[Options], paths: Sequence[str], result: Any
) -> Document:
    own = {*paths, *(text for finding in result.findings for text in _users_texts(finding))}
    reword = partial(with_keywords, group=declared, users_texts=own)
    document = describe(result)
    sections = [
        replace(section, blocks=[_block(block, reword) for block in section.blocks])
        for section in document.sections
    ]
    return replace(
        document,
        verdict=reword(document.verdict),
        detail=reword(document.detail),
        sections=sections,
    )


def _block(block: Block, reword: Callable[[str], str]) -> Block:
    def if_sentence(cell: str) -> str:
        """Any other cell may be a name or a value from the user's table."""
        return reword(cell) if cell.endswith(".") and " " in cell else cell

    def item(found: Item) -> Item:
        return replace(found, price=reword(found.price), advice=reword(found.advice))

    match block:
        case Paragraph():
            return replace(block, text=reword(block.text))
        case Items():
            return Items([item(found) for found in block.items])
        case Facts():
            return Facts([(name, if_sentence(text)) for name, text in block.pairs])
        case Table(verbatim=False):
            return replace(block, rows=[[if_sentence(cell) for cell in row] for row in block.rows])
    return block
