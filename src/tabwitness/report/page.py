"""A document as one HTML file that needs no script and no network."""

import sys
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from tabwitness.phrasing import number, printable, shortened
from tabwitness.report import charts, diagram
from tabwitness.report.blocks import Document


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes 0.1 s, so the code is kept as Python keeps a module's, and in its folder."""

    def __init__(self) -> None:
        compiled = Path(cache_from_source(__file__))
        super().__init__(str(compiled.parent), f"{compiled.stem}.%s.jinja")

    def get_source_checksum(self, source: str) -> str:
        """The code also depends on Jinja and on the settings in this file."""
        settings = f"{jinja2.__version__} {Path(__file__).stat().st_mtime_ns}"
        return super().get_source_checksum(settings + source)

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(OSError):  # the package may be installed read-only
                super().dump_bytecode(bucket)


def to_html(document: Document) -> str:
    return _environment().get_template("page.html").render(document=document)


def _finalize(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tabwitness.report"),
        bytecode_cache=_CompiledTemplates(),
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
