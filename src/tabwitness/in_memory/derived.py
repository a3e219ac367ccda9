"""The tables that a job makes: saved if they have a path, and at hand as frames either way."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import polars as pl

from tabwitness.dataset import dataset as scanned
from tabwitness.dataset.rows import extension_for
from tabwitness.dataset.saving.addresses import Address
from tabwitness.dataset.saving.inheritance import inherit
from tabwitness.dataset.saving.passport import content_hash
from tabwitness.dataset.saving.tables import Output, lineage_after, save_tables, step_of
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.in_memory.frames import in_kind_of, restore, snapshot, take_rows
from tabwitness.io.frames import open_frame
from tabwitness.passports.model import Passport, Resource, Snapshot
from tabwitness.results.changes import MadeTable

if TYPE_CHECKING:  # it brings all the checks, which a command that only saves has no use for
    from tabwitness.in_memory.dataset import Dataset

# By the id of its frame. A table holds its frame, so the id is not reused while it is listed.
_BY_FRAME: WeakValueDictionary[int, MadeTable] = WeakValueDictionary()


def deliver(
    outputs: Sequence[Output],
    *,
    inputs: Sequence[TableSource],
    like: scanned.Dataset,
    drafts: Sequence[Path] = (),
    **step: Any,
) -> dict[str | None, MadeTable]:
    """Make the tables now, and save those that have paths. The keywords are `save_tables`'s."""
    if isinstance(outputs[0].path, Address):
        from tabwitness.dataset.saving.at_addresses import save_at_addresses

        passports = save_at_addresses(outputs, inputs=inputs, like=like, **step)
        return {
            output.part: AddressedTable(str(output.path), passport, inputs[0].spark, output.aside)
            for output, passport in zip(outputs, passports, strict=True)
        }
    saved = outputs[0].path is not None
    if inputs[0].is_frame or not saved:
        outputs = [replace(output, frames=list(output.frames)) for output in outputs]
    if saved:
        save_tables(outputs, inputs=inputs, like=like, drafts=drafts, **step)
    else:
        step_of(inputs=inputs, like=like, **step)  # refuses what would be refused for a file
    return on_demand(outputs, inputs=[*map(kept, inputs)], like=lambda: like, **step)


def on_demand(
    outputs: Sequence[Output],
    *,
    inputs: Sequence[TableSource],
    like: Callable[[], scanned.Dataset],
    **step: Any,
) -> dict[str | None, MadeTable]:
    """The tables by their part. Nothing is read or called until one is asked for.

    So the inputs must have been `kept`.
    """
    source = inputs[0]
    if outputs[0].path is not None and not source.is_frame:
        return {
            output.part: SavedTable(Path(str(output.path)).absolute(), source.spark, output.aside)
            for output in outputs
        }
    return {
        output.part: DerivedTable(output, inputs, like, step, output.aside) for output in outputs
    }


def source_of(table: Any) -> TableSource:
    """Like `TableSource.of`, but a frame that a job returned brings its passport and lineage."""
    made = _BY_FRAME.get(id(table))
    return TableSource.of(made.dataset if made else table, None)


def _listed(frame: Any, table: MadeTable) -> Any:
    _BY_FRAME[id(frame)] = table
    return frame


def kept(source: TableSource) -> TableSource:
    """For later, when the caller may have changed their frame or their working folder."""
    source = source.absolute()
    return source if source.scans else replace(source, table=snapshot(source.table))


@dataclass(frozen=True)
class SavedTable:
    path: Path
    spark: Any
    aside: bool

    @cached_property
    def dataset(self) -> "Dataset":
        from tabwitness.in_memory.dataset import hold

        spark = self.spark if self.path.is_dir() else None
        return hold(TableSource.of(self.path, None, spark=spark))

    @cached_property
    def frame(self) -> Any:
        if self.spark and self.path.is_dir():
            return self.spark.read.parquet(str(self.path))
        table = TableSource.of(self.path, None).passport.table
        if table.observed and not table.observed.rows:  # which no job would read
            return pl.DataFrame(schema=[field.name for field in table.table_schema.fields])
        return _listed(self.dataset.frame, self)


@dataclass(frozen=True)
class AddressedTable:
    address: str
    passport: Path
    spark: Any
    aside: bool

    @cached_property
    def dataset(self) -> "Dataset":
        from tabwitness.in_memory.dataset import hold

        return hold(TableSource.of(self.frame, self.passport))

    @cached_property
    def frame(self) -> Any:
        return self.spark.read.parquet(self.address)


@dataclass(frozen=True)
class DerivedTable:
    output: Output
    inputs: Sequence[TableSource]
    like: Callable[[], scanned.Dataset]
    step: Mapping[str, Any]
    aside: bool

    @cached_property
    def frame(self) -> Any:
        """The caller may change it, and `dataset` stays as it was made."""
        return _listed(snapshot(self._made), self)

    @cached_property
    def _made(self) -> Any:
        from tabwitness.in_memory.dataset import joined

        source, output = self.inputs[0], self.output
        rows = output.rows() if output.rows else None
        if source.spark:
            raise InputError("Rows on Spark are not returned in memory. Save them with out=.")
        if not source.is_frame:
            return joined(output.frames)
        if output.verbatim:
            return take_rows(source.table, rows)
        cells, like = pl.concat(output.frames), self.like()
        if self.aside and rows is None:
            return in_kind_of(source.table, cells)
        return restore(source.table, like.source, like.by_name, cells, rows)

    @cached_property
    def dataset(self) -> "Dataset":
        from tabwitness.in_memory.dataset import hold

        like, part = self.like(), self.output.part
        step = step_of(inputs=self.inputs, like=like, **self.step).model_copy(update={"part": part})
        made = f"{step.model_dump_json()}{content_hash(like)}".encode(errors="backslashreplace")
        source = TableSource(
            self._made,
            None,
            None,
            identity=f"memory:{hashlib.sha256(made).hexdigest()}",
            label=part if step.command == "split" else self.inputs[0].label,
            made_from=tuple(path for given in self.inputs for path in given.files),
        )
        names = list(open_frame(self._made).names)
        table = inherit(Resource(), like.passport, names, extension_for(like, None), like)
        output = Snapshot(
            hash=source.identity, rows=len(self._made), declarations=table.declarations()
        )
        lineage = lineage_after(step, output, self.inputs, None)
        passport = Passport(resources=[table.model_copy(update={"lineage": lineage})])
        return hold(replace(source, stored=passport))
