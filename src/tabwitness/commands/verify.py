"""`verify`: is this still the table that the passport describes?"""

from dataclasses import asdict, dataclass
from typing import Any

from tabwitness.auditing.evidence import Evidence
from tabwitness.commands.loading import PathLike, Subject, examine
from tabwitness.errors import InputError
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing
from tabwitness.provenance.files import sha256_of
from tabwitness.provenance.lineage import check_lineage
from tabwitness.provenance.model import Resource
from tabwitness.report.blocks import Document, Section, Table
from tabwitness.report.result import Result
from tabwitness.scan.local import Progress


@dataclass(frozen=True)
class Comparison:
    subject: str
    same: bool
    detail: str


@dataclass(frozen=True, repr=False)
class Verification(Result):
    name: str
    comparisons: tuple[Comparison, ...]

    @property
    def ok(self) -> bool:
        return all(one.same for one in self.comparisons)

    def content(self) -> dict[str, Any]:
        return {"ok": self.ok, "comparisons": [asdict(one) for one in self.comparisons]}

    def document(self) -> Document:
        changed = listing(one.subject for one in self.comparisons if not one.same)
        verdict = "It matches its passport." if self.ok else f"It fails on: {changed}."
        rows = [(one.subject, _result(one), one.detail) for one in self.comparisons]
        section = Section(
            "Comparison", [Table(("What", "Result", "Detail"), rows)], in_terminal=True
        )
        return Document(
            "verification", self.name, "", verdict, None if self.ok else Level.ERROR, [section]
        )


def _result(one: Comparison) -> str:
    return "FAILS" if not one.same else "-" if one.detail.startswith("not checked") else "ok"


def verify(
    table: Any, *, passport: PathLike | None = None, progress: Progress | None = None
) -> Verification:
    """Compare a table's hash, rows, columns and types with its passport. `ok` tells if all match.

    For a derived table it also checks each file in the lineage, and that nothing was fitted on
    rows that were later, or had been, set aside for testing.
    A frame has no bytes, so only its rows, columns and types are compared.
    """
    subject = Subject.of(table, passport)
    if subject.file and not subject.file.is_file():
        raise InputError(f"{subject.file} is not a file. Check the path.")
    if subject.stored is None:
        raise InputError(
            "The table has no passport to verify it against. Make one with: tabwitness passport"
        )
    recorded = subject.stored.table
    comparisons = [_hash(recorded, sha256_of(subject.file))] if subject.file else []
    try:
        comparisons += _schema(recorded, examine(subject, {}, progress=progress))
    except InputError as error:
        if all(one.same for one in comparisons):
            raise
        comparisons.append(Comparison("schema", False, str(error)))
    if subject.passport_path:
        comparisons += [
            Comparison(*link) for link in check_lineage(recorded, subject.passport_path.parent)
        ]
    return Verification(subject.file.name if subject.file else "table", tuple(comparisons))


def _hash(recorded: Resource, sha256: str) -> Comparison:
    if not (recorded.hash or "").startswith("sha256:"):
        return Comparison("hash", False, "The passport records no SHA-256.")
    was = str(recorded.hash).removeprefix("sha256:").lower()
    detail = sha256 if was == sha256 else f"{was[:16]}… on record, {sha256[:16]}… now"
    return Comparison("hash", was == sha256, detail)


def _schema(recorded: Resource, evidence: Evidence) -> list[Comparison]:
    comparisons = []
    if seen := recorded.observed:
        detail = f"{seen.rows:,}" + f" on record, {evidence.rows:,} now" * (
            seen.rows != evidence.rows
        )
        comparisons.append(Comparison("rows", seen.rows == evidence.rows, detail))
    was = {field.name: field.type for field in recorded.table_schema.fields}
    now = {column.name: column.type for column in evidence.columns}
    lost, new = [n for n in was if n not in now], [n for n in now if n not in was]
    changes = [f"lost {listing(lost)}"] * bool(lost) + [f"gained {listing(new)}"] * bool(new)
    if not changes and list(was) != list(now):
        changes = ["in another order"]
    comparisons.append(
        Comparison("columns", not changes, "; ".join(changes) or counted(len(now), "column"))
    )
    retyped = [f"{n} from {was[n]} to {now[n]}" for n in now if was.get(n) not in (None, now[n])]
    return [*comparisons, Comparison("types", not retyped, listing(retyped) or "as recorded")]
