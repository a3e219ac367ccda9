"""Tables that a command writes beside its output, under names that the user did not choose."""

from pathlib import Path

from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.writing import extension_of
from tabwitness.passports.files import beside
from tabwitness.passports.model import Step


def sibling(out: Path, part: str) -> Path:
    """NAME.PART.EXT, for NAME.EXT."""
    cut = len(out.name) - len(extension_of(out))
    return out.with_name(f"{out.name[:cut]}.{part}{out.name[cut:]}")


def lineage_of(path: Path) -> list[Step]:
    """Empty for a file with no passport, or with one that cannot be read."""
    if not path.exists() or not beside(path).is_file():
        return []
    try:
        return TableSource.of(path, None).passport.table.lineage or []
    except InputError:
        return []


def was_written_by(command: str, part: str, path: Path) -> bool:
    return any((step.command, step.part) == (command, part) for step in lineage_of(path)[-1:])


def require_replaceable(command: str, part: str, path: Path) -> None:
    """Only an earlier run's file may be replaced."""
    if path.exists() and not was_written_by(command, part, path):
        raise InputError(
            f"{path} would be replaced, and {command} did not write it. Move it, or choose "
            "another --out."
        )
