"""Results to standard output; progress and notices to standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit

from tabwitness.levels import Level
from tabwitness.phrasing import printable

if TYPE_CHECKING:
    from tabwitness.results.base import Result

# A bar that comes and goes within a second is only a flicker.
_QUIET_SECONDS = 1.0


def show(result: "Result", as_json: bool, report: Path | None = None) -> "Result":
    """`report` is a page that has already been written."""
    if as_json:
        print(result.to_json())
    else:
        from rich.console import Console

        from tabwitness.report.terminal import print_document

        print_document(result.document(), Console())
    if report:
        notify(f"Report: {report}", after_blank_line=not as_json)
    return result


def enforce(result: "Result", fail_on: Level | None) -> None:
    if result.crashed:
        notify("A check crashed, which is a bug in tabwitness. The other checks ran normally.")
        raise Exit(3)
    if fail_on and result.fails(fail_on):
        notify(f"Failed: there are findings at level {fail_on} or above.")
        raise Exit(1)


def notify(text: str, after_blank_line: bool = False) -> None:
    sys.stdout.flush()
    lines = map(printable, text.split("\n  "))  # a message may list its parts, indented
    if after_blank_line:
        print(file=sys.stderr)
    print("\n  ".join(lines), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    started = time.monotonic()
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1.0, visible=False)

        def update(stage: str, done: float) -> None:
            visible = time.monotonic() - started > _QUIET_SECONDS
            bar.update(task, description=stage, completed=done, visible=visible)

        yield update
