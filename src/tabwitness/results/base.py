"""What every command's result can do."""

import html
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import polars as pl

from tabwitness.findings import CheckOutcome, Finding, Outcome, most_severe_first
from tabwitness.levels import Level
from tabwitness.report.blocks import NEXT, Command, Document, Paragraph, Section
from tabwitness.report.markdown import MOST_BYTES, to_markdown
from tabwitness.results.sections import with_findings
from tabwitness.stats.resampling import Estimate

JSON_FORMAT = 1
INTERVAL = {"value": float, "low": float, "high": float}


def frame_of(rows: Iterable[Iterable[Any]], /, **types: Any) -> pl.DataFrame:
    """The columns have these names and types even when there is no row."""
    return pl.DataFrame(list(map(tuple, rows)), schema=types, orient="row")


def attributes_frame(items: Iterable[object], /, **types: Any) -> pl.DataFrame:
    return frame_of(map(attrgetter(*types), items), **types)


def ends_of(estimate: Estimate | None) -> tuple[float | None, ...]:
    """The cells of the three `INTERVAL` columns."""
    return (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else asdict(value)


@dataclass(frozen=True)
class NextStep:
    reason: str
    command: str  # for a shell or for Python, whichever called the job


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result:
    """The base class of every command's result. Printing a result shows its summary.

    Attributes
    ----------
    notices
        The findings that came up while the table was read and analysed.
    next_step
        A suggested next command, with `reason` and `command`; or None.
    """

    # The job's function that writes the report.
    describe: Callable[[Any], Document] = field(compare=False)
    notices: tuple[Finding, ...] = ()
    next_step: NextStep | None = field(default=None, compare=False)

    def content(self) -> dict[str, Any]:
        """The JSON, less the keys that every result has. It may hold dataclasses and paths."""
        return self._plain_fields()

    def _conclusions(self) -> Iterable[Finding]:
        """The findings that follow from the result's own figures."""
        return ()

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """All the findings, with the most severe first."""
        return most_severe_first([*self._conclusions(), *self.notices])

    @property
    def level(self) -> Level | None:
        """The level of the most severe finding, or None if there are only notes."""
        return next((found.level for found in self.findings if found.level is not Level.NOTE), None)

    def fails(self, level: Level | str) -> bool:
        """Whether any finding is at this level or a more severe one."""
        wanted = Level(level)
        return any(finding.level.reaches(wanted) for finding in self.findings)

    def assert_passes(self, level: Level | str = "warning") -> None:
        """For a test: raises AssertionError if a finding reaches `level`, or a check crashed.

        The message lists those findings, each with example rows and what to do.
        """
        __tracebackhide__ = True  # pytest then ends the traceback at the caller's line
        if self.fails(level) or self.crashed:
            from tabwitness.results.gating import failure_message

            raise AssertionError(
                failure_message(self.document(), self.findings, self._outcomes(), Level(level))
            )

    def _outcomes(self) -> tuple[CheckOutcome, ...]:
        return ()

    @property
    def crashed(self) -> bool:
        """Whether a check failed to run because of a bug."""
        return any(check.outcome is Outcome.CRASHED for check in self._outcomes())

    def document(self) -> Document:
        """The result in blocks, from which the summary and the page are made."""
        document, step = self._report(), self.next_step
        if step is None:
            return document
        section = Section(NEXT, [Paragraph(step.reason), Command(step.command)], in_terminal=True)
        return replace(document, sections=[*document.sections, section])

    def _report(self) -> Document:
        return self.describe(self)

    def to_polars(self) -> pl.DataFrame:
        """The result's main table as a Polars DataFrame. By default, that is its findings."""
        return self.findings_to_polars()

    def findings_to_polars(self) -> pl.DataFrame:
        """A Polars DataFrame with a row for each finding, with the most severe first."""
        return attributes_frame(
            self.findings, check=str, level=str, columns=pl.List(str), count=int, message=str,
            fix=str, rows=pl.List(int),
        )  # fmt: skip

    def to_dict(self) -> dict[str, Any]:
        """The content of the JSON output, as plain Python values."""
        content = {"format": JSON_FORMAT, **self.content()}
        brief = [{"kind": n.check, "level": n.level, "message": n.message} for n in self.notices]
        content.setdefault("notices", brief)
        content["findings"] = [finding.to_dict() for finding in self.findings]
        # Strict JSON has no NaN or infinity, so they become None.
        return dict(json.loads(json.dumps(content, default=_plain), parse_constant=lambda _: None))

    def _attributes(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def _plain_fields(self, *omitted: str) -> dict[str, Any]:
        blank: dict[str, Any] = dict.fromkeys(("describe", "notices", "next_step", *omitted))
        content = asdict(replace(self, **blank))
        return {name: value for name, value in content.items() if name not in blank}

    def to_json(self) -> str:
        """The JSON that `--json` prints. It is strict JSON in ASCII, so any pipe can carry it."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_html(self) -> str:
        """The full report as a self-contained HTML page."""
        from tabwitness.report.page import to_html  # Jinja is slow to import, and --json needs none

        return to_html(self.document())

    def to_markdown(self, most_bytes: int = MOST_BYTES) -> str:
        """The summary and findings as Markdown. By default it fits a pull request comment."""
        return to_markdown(with_findings(self.document(), self._conclusions()), most_bytes)

    def to_junit(self, level: Level | str = "warning") -> str:
        """JUnit XML with a test case for each check, which fails on a finding at `level`."""
        from tabwitness.results.gating import junit_xml

        return junit_xml(self.document(), self.findings, self._outcomes(), Level(level))

    def __str__(self) -> str:
        from rich.console import Console

        from tabwitness.report.terminal import print_document

        screen = io.StringIO()
        print_document(
            self.document(),
            Console(file=screen, width=100, force_jupyter=False, force_terminal=False),
        )
        return screen.getvalue().removesuffix("\n")

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        """The summary, and below it the page, in a frame so that the two styles stay apart."""
        return (
            f'<pre style="white-space:pre-wrap">{html.escape(str(self))}</pre>'
            '<details><summary style="cursor:pointer;display:list-item">The full report</summary>'
            f'<iframe sandbox title="tabwitness report" srcdoc="{html.escape(self.to_html())}" '
            'style="width:100%;height:720px;border:0"></iframe></details>'
        )


class CheckedResult(Result):
    """For a result that holds checks and what they found."""

    found: tuple[Finding, ...]
    checks: tuple[CheckOutcome, ...]

    def _conclusions(self) -> Iterable[Finding]:
        return [*self.found, *super()._conclusions()]

    def _outcomes(self) -> tuple[CheckOutcome, ...]:
        return self.checks

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The most severe first. Notes on how the table was read are only in `notices`."""
        raised = [notice for notice in self.notices if notice.level is not Level.NOTE]
        return most_severe_first([*self._conclusions(), *raised])
