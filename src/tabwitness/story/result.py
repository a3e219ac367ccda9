"""The story of a score."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tabwitness.findings import Finding
from tabwitness.passports.model import Step
from tabwitness.story.matching import Match


@dataclass(frozen=True)
class Story:
    name: str  # of the table that the predictions were made from
    part: str | None  # which part of a split it is
    rows: int
    match: Match = field(compare=False)
    steps: tuple[Step, ...]  # that its rows came through, oldest first
    lineage: tuple[Step, ...]  # with those of the tables that a step learnt from
    examined: str  # the table that was audited for what is still open
    objections: tuple[Finding, ...]  # each forbids a recommendation
    cautions: tuple[Finding, ...]  # about the predictions, which the score must be read with
    trusted: tuple[str, ...]  # columns that someone declared to be known in time
    remaining: tuple[Finding, ...]  # the other findings that are still open
    passport: Path | None = None  # the predictions', if the tie was saved

    def to_dict(self) -> dict[str, Any]:
        told = {"command", "part", "account"}
        return {
            "name": self.name,
            "part": self.part,
            "matched_on": [self.match.truth, *self.match.columns],
            "truth_recoded": self.match.recoded,
            "steps": [step.model_dump(mode="json", include=told) for step in self.steps],
            "examined": self.examined,
            "objections": [finding.to_dict() for finding in self.objections],
            "open": [finding.to_dict() for finding in (*self.cautions, *self.remaining)],
            "passport": self.passport and str(self.passport),
        }
