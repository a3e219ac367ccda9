"""The files that `--markdown` and `--junit` name. Every command has both."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabwitness.cli.output import notify
from tabwitness.dataset.saving.destinations import require_outside, require_own_folder
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.levels import Level
from tabwitness.passports.files import passport_of, require_file, write_text
from tabwitness.report.markdown import MARKER, MOST_BYTES
from tabwitness.results.base import Result

# GitHub drops a step's whole summary at 1 MiB.
_MOST_SUMMARY_BYTES = 1_000_000


@dataclass(frozen=True)
class Exports:
    markdown: Path | None
    junit: Path | None
    fail_on: Level | None
    others: Sequence[Path]  # the command's other paths, which are mostly inputs
    outs: list[Path]  # what `--out` names, if anything

    def require_room(self) -> None:
        """No table, passport or page that a job writes on its own has one of these endings."""
        taken = [*self.others, *self.outs]
        for path in filter(None, (self.markdown, self.junit)):
            if any(_is_same(path, other) for other in taken):
                raise InputError(
                    f"{path} is an input or another output, and is never overwritten. Give each "
                    "file a different name."
                )
            for other in self.others:
                require_outside(path, other)
            require_file(path)
            taken.append(path)
        if self.junit:
            if _ending(self.junit) != ".xml":
                raise InputError(f"--junit writes XML, so {self.junit} must end with .xml.")
            require_own_folder(self.junit, self.outs)
        if self.markdown and not _is_job_summary(self.markdown):
            _require_markdown(self.markdown)
            require_own_folder(self.markdown, self.outs)

    def save(self, result: Result) -> None:
        if self.junit:
            write_text(self.junit, result.to_junit(self.fail_on or Level.WARNING), self._sources())
        if self.markdown and _is_job_summary(self.markdown):
            _add_to_summary(self.markdown, result)
        elif self.markdown:
            write_text(self.markdown, result.to_markdown(), self._sources())

    def _sources(self) -> Iterable[Path]:
        sources = (TableSource(path, passport_of(path), None) for path in self.others)
        return [file for source in sources for file in source.files]


def _is_same(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.samefile(other)
    return path.resolve() == other.resolve()


def _ending(path: Path) -> str:
    return path.resolve().suffix.lower()


def _is_job_summary(path: Path) -> bool:
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    return bool(summary and _is_same(path, Path(summary)))


def _require_markdown(path: Path) -> None:
    if _ending(path) in (".md", ".markdown"):
        return
    if not path.exists():
        if _ending(path):
            raise InputError(f"--markdown writes Markdown, so {path} must end with .md.")
        return
    with path.open("rb") as file:
        if file.read(len(MARKER)) not in (b"", MARKER.encode()):
            raise InputError(
                f"{path} exists and is not Markdown, nor the file that GITHUB_STEP_SUMMARY names, "
                "so it was not overwritten. Pass another file name."
            )


def _add_to_summary(path: Path, result: Result) -> None:
    """Other commands of the same step write there too."""
    with path.open("a", encoding="utf-8") as file:
        room = _MOST_SUMMARY_BYTES - file.tell()
        if room <= 0:
            notify("The job summary is full, so nothing was added. Run this in a separate step.")
            return
        file.write("\n\n" + result.to_markdown(min(room, MOST_BYTES)))
