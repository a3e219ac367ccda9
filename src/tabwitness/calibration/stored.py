"""A fitted calibrator as a JSON file: plain numbers, a format number and a checksum."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from tabwitness.calibration.methods import Map
from tabwitness.calibration.scores import as_logs
from tabwitness.errors import InputError
from tabwitness.passports.files import require_folder_of, write_text
from tabwitness.stats.arrays import Floats

KIND, FORMAT = "tabwitness calibrator", 1
# A matrix for the most classes that are allowed takes a third of this.
_MOST_BYTES = 100_000_000
_REMEDY = "Restore it, or create it again with: tabwitness calibrate --save"

Label = str | bool | int | float


class Origin(BaseModel, frozen=True):
    """The rows that a calibrator learnt from."""

    rows: int
    name: str | None = None
    sha256: str | None = None
    part: str | None = None  # of a split


class _Content(BaseModel):
    method: str
    classes: list[Label] = Field(min_length=2)
    input: Literal["probabilities", "logits"]
    width: int
    columns: list[str] | None
    fitted_on: Origin
    floor: FiniteFloat
    parts: list[dict[str, list[FiniteFloat] | list[list[FiniteFloat]]]]


@dataclass(frozen=True)
class Stored:
    """A map, and what must be known to use it on other rows."""

    map: Map
    classes: tuple[Label, ...]  # in the order of the scores; a single score is the second's
    logits: bool
    width: int  # how many score columns it takes
    columns: tuple[str, ...] | None  # their names, if they had any
    origin: Origin

    def apply(self, scores: Floats) -> Floats:
        """A column for each class. A row with a missing score stays missing."""
        known = ~np.isnan(scores).any(axis=1)
        probabilities = np.full((len(scores), len(self.classes)), np.nan)
        probabilities[known] = self.map.apply(as_logs(scores[known], self.logits)).T
        return probabilities

    def to_dict(self) -> dict[str, Any]:
        content = _Content(
            method=self.map.method,
            classes=list(self.classes),
            input="logits" if self.logits else "probabilities",
            width=self.width,
            columns=list(self.columns) if self.columns else None,
            fitted_on=self.origin,
            floor=self.map.floor,
            parts=[
                {name: values.tolist() for name, values in part.items()} for part in self.map.parts
            ],
        )
        document = {"kind": KIND, "format": FORMAT, **content.model_dump(exclude_none=True)}
        return document | {"checksum": _checksum(document)}

    @classmethod
    def from_dict(cls, document: Any, name: str = "The calibrator") -> "Stored":
        if not isinstance(document, dict) or document.get("kind") != KIND:
            raise InputError(
                f"{name} is not a calibrator. Create one with: tabwitness calibrate --save"
            )
        version = document.get("format")
        if isinstance(version, int) and version > FORMAT:
            raise InputError(
                f"{name} has format {version} and this version reads up to {FORMAT}. "
                "Upgrade tabwitness."
            )
        if document.get("checksum") != _checksum(document):
            raise InputError(f"{name} was changed after it was saved. {_REMEDY}")
        try:
            return cls._of(_Content.model_validate({"columns": None, **document}))
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{name} contains invalid parameters. {_REMEDY}") from None

    @classmethod
    def _of(cls, content: _Content) -> "Stored":
        parts = tuple(
            {key: np.array(values) for key, values in part.items()} for part in content.parts
        )
        fitted, classes = Map(content.method, content.floor, parts), len(content.classes)
        fitted.apply(np.full((classes, 1), -np.log(classes)))  # fails if the shapes do not fit
        if content.width != classes and (content.width, classes) != (1, 2):
            raise ValueError("width")
        columns = tuple(content.columns) if content.columns else None
        logits = content.input == "logits"
        return cls(
            fitted, tuple(content.classes), logits, content.width, columns, content.fitted_on
        )

    def save(self, path: Path, sources: Sequence[Path] = ()) -> None:
        """The file is no more widely readable than the `sources` that it was learnt from."""
        require_replaceable(path)
        write_text(path, json.dumps(self.to_dict(), indent=1, ensure_ascii=False) + "\n", sources)

    @classmethod
    def load(cls, path: Path) -> "Stored":
        try:
            document = json.loads(path.read_bytes()) if path.stat().st_size < _MOST_BYTES else None
        except OSError as error:
            raise InputError(f"The calibrator {path} cannot be opened: {error.strerror}.") from None
        except (ValueError, RecursionError):
            raise InputError(
                f"{path} is truncated, damaged, or not a saved calibrator. {_REMEDY}"
            ) from None
        return cls.from_dict(document, str(path))


def require_replaceable(path: Path) -> None:
    """Only an earlier calibrator is written over, even a damaged one."""
    require_folder_of(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Pass a file name.")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if f'"{KIND}"'.encode() not in file.read(200):
                raise InputError(
                    f"{path} exists and is not a calibrator, so it was not overwritten. Choose "
                    "another file."
                )


def _checksum(document: dict[str, Any]) -> str:
    """Of the values, so that another layout, key order or spelling of 1.0 is no change."""
    rest = {key: value for key, value in document.items() if key != "checksum"}
    canonical = json.dumps(json.loads(json.dumps(rest), parse_int=float), sort_keys=True)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
