"""How a written table differs from the table that it was made from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Protocol

from tabwitness.errors import InputError
from tabwitness.phrasing import counted, listing
from tabwitness.report.blocks import Block, Document, Section, Table
from tabwitness.results.base import Result

EXAMPLE_ROWS = 10
# The `check` and `basis` of a change that no finding asked for, such as 1,5 written as 1.5.
FORMAT = "format"


@dataclass(frozen=True)
class Changed:
    check: str
    columns: tuple[str, ...]
    action: str
    basis: str  # "proven", "declared", "accepted", "asked" or "format"
    count: int
    unit: str  # "cell", "row", "column" or "name"
    rows: tuple[int, ...] = ()  # examples, counted from 1 in the input


class ChangeLog:
    """Adds up the changes of a table's batches."""

    def __init__(self) -> None:
        self._changes: dict[Changed, Changed] = {}

    def add(self, changes: Iterable[Changed]) -> None:
        for change in changes:
            kind = replace(change, count=0, rows=())
            so_far = self._changes.get(kind, kind)
            rows = (*so_far.rows, *change.rows)[:EXAMPLE_ROWS]
            self._changes[kind] = replace(kind, count=so_far.count + change.count, rows=rows)

    @property
    def changes(self) -> tuple[Changed, ...]:
        """Repairs come before changes of format."""
        made = (change for change in self._changes.values() if change.count)
        return tuple(sorted(made, key=lambda change: change.basis == FORMAT))


class MadeTable(Protocol):
    """One of a job's tables. It is read or put together when it is first asked for."""

    @property
    def aside(self) -> bool: ...
    @property
    def frame(self) -> Any: ...
    @property
    def dataset(self) -> Any: ...


class _ByName(Mapping[str, Any]):
    """Makes only the values that are asked for, since each fold is a copy of the table."""

    def __init__(self, tables: Mapping[str, MadeTable], get: Callable[[MadeTable], Any]) -> None:
        self._tables, self._get = tables, get

    def __getitem__(self, name: str) -> Any:
        if name not in self._tables:
            raise KeyError(f"There is no table {name!r} among {self!r}.")
        return self._get(self._tables[name])

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name!r}: ..." for name in self) + "}"


@dataclass(frozen=True, repr=False, eq=False)
class Written(Result):
    """The result of a command that writes the input's rows again."""

    changes: tuple[Changed, ...] = field(default=(), kw_only=True)
    # By their part in the lineage. The table that `out` names has none.
    made: Mapping[str | None, MadeTable] = field(default_factory=dict, kw_only=True, compare=False)

    @property
    def frame(self) -> Any:
        """The table, in the kind of frame that was given, or as Polars for a file."""
        return self._main().frame

    @property
    def dataset(self) -> Any:
        """The table as a Dataset, with its inherited passport and its lineage."""
        return self._main().dataset

    @property
    def frames(self) -> Mapping[str, Any]:
        """Each set of a split, such as "train" or "test_2", or each draw, such as "draw-1"."""
        return _ByName(self._named(aside=False), lambda table: table.frame)

    @property
    def datasets(self) -> Mapping[str, Any]:
        """`frames` as Datasets."""
        return _ByName(self._named(aside=False), lambda table: table.dataset)

    @property
    def records(self) -> Mapping[str, Any]:
        """Frames that record the changes: clean's "removed" rows and impute's "filled" cells."""
        return _ByName(self._named(aside=True), lambda table: table.frame)

    def _named(self, aside: bool) -> dict[str, MadeTable]:
        return {part: table for part, table in self.made.items() if part and table.aside == aside}

    def _main(self) -> MadeTable:
        if None in self.made:
            return self.made[None]
        if not self.made:
            raise InputError("This result holds no table.")
        raise InputError(
            f"This result holds several tables: {listing(self.frames, 4)}. Select one by name "
            "from .frames or .datasets."
        )

    def __getstate__(self) -> dict[str, Any]:
        """A result that goes to another process leaves its rows here."""
        return vars(self) | {"made": {}}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"changes": [asdict(change) for change in self.changes]}

    def _report(self) -> Document:
        """The command's own sections already describe the changes that were asked for."""
        document = super()._report()
        automatic = [change for change in self.changes if change.basis != "asked"]
        if not automatic:
            return document
        sections = [
            Section("Cells that differ from the input", by_action(automatic), in_terminal=True),
            Section("Every change", by_column(self.changes)),
        ]
        return replace(document, sections=[*document.sections, *sections])


def by_action(changes: Sequence[Changed]) -> list[Block]:
    grouped: dict[tuple[str, str, str], list[Changed]] = {}
    for change in changes:
        grouped.setdefault((change.action, change.basis, change.unit), []).append(change)
    rows = [
        (
            counted(sum(change.count for change in group), unit),
            action,
            listing(dict.fromkeys(name for change in group for name in change.columns), 3),
            basis,
        )
        for (action, basis, unit), group in grouped.items()
    ]
    return [Table(("Changed", "How", "Columns", "Basis"), rows)] if rows else []


def by_column(changes: Sequence[Changed]) -> list[Block]:
    rows = [
        (
            ", ".join(change.columns),
            change.action,
            counted(change.count, change.unit),
            ", ".join(map(str, change.rows)),
        )
        for change in changes
    ]
    return [Table(("Column", "How", "Changed", "First rows"), rows, frozenset({2}))] if rows else []
