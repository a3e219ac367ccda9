"""A document as one HTML file that needs no script and no network."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tabwitness.phrasing import number, printable, shortened
from tabwitness.report import charts, diagram
from tabwitness.report.blocks import Document


def to_html(document: Document) -> str:
    return _environment().get_template("page.html").render(document=document)


def _finalize(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tabwitness.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["charts"] = charts
    environment.globals["diagrams"] = diagram
    environment.filters["shortened"] = shortened
    environment.filters["kind"] = lambda block: type(block).__name__.lower()
    environment.filters["figure"] = lambda count: f"{count:,}"
    environment.filters["quantity"] = number
    return environment
