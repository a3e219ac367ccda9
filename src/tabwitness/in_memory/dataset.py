"""`load`, and the Dataset that it returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import polars as pl

from tabwitness.checks.broken_key.declaring import holding_parent
from tabwitness.checks.catalog import ALL_RULES
from tabwitness.checks.loading import RULES, load_dataset
from tabwitness.dataset import dataset as scanned
from tabwitness.dataset.locating import chosen
from tabwitness.dataset.rows import Rows, rows_for
from tabwitness.dataset.saving.destinations import require_destination
from tabwitness.dataset.saving.passport import content_hash
from tabwitness.dataset.saving.tables import Output, save_tables
from tabwitness.dataset.screening.plan import Rules
from tabwitness.dataset.source import Loaded, TableSource
from tabwitness.errors import InputError
from tabwitness.in_memory.declaring import columns_named, with_facts
from tabwitness.in_memory.frames import snapshot
from tabwitness.in_memory.from_dictionary import with_dictionary
from tabwitness.io.options import ReadOptions
from tabwitness.io.stored import as_text, is_stored
from tabwitness.keywords import naming_keywords, require_keywords
from tabwitness.options import PathLike, given_in
from tabwitness.passports.declarations import ROLES
from tabwitness.passports.options import Declaration, FromDictionary
from tabwitness.phrasing import counted, listing, printable
from tabwitness.scan.running import Progress

# Enough to recognise a table by, on one screen.
_SHOWN_COLUMNS = 20


class _Facts(Declaration, FromDictionary, ReadOptions):
    pass


@dataclass(frozen=True, repr=False, eq=False)
class Dataset(scanned.Dataset, Loaded):
    """A table that was read once, with its passport. Every function takes it as its table.

    Make one with `tabwitness.load`, or take a result's `dataset`. It never changes: `declare`
    returns a new one.

    Attributes
    ----------
    rows
        The number of rows.
    columns
        The columns in order, each with its `name` and the `type` that it is read as.
    passport
        What is declared about the table, and its lineage.
    """

    origin: TableSource = field(kw_only=True)

    __eq__, __hash__ = object.__eq__, object.__hash__

    @cached_property
    def frame(self) -> Any:
        """The rows, with no value changed: the frame that was loaded, or Polars for a file."""
        if self.origin.spark:
            raise InputError("These rows are on Spark's executors. Read them with Spark.")
        if self.origin.is_frame:
            return snapshot(self.origin.table)
        return joined(rows_for(self._scan(), None, computed=()).map(Rows.frame))

    def declare(self, *column: str | Sequence[str], **facts: Any) -> "Dataset":
        """Record facts about each `column` or, with none, about the table. Nothing is written.

        Parameters
        ----------
        column
            Names of columns, or lists of them.
        facts
            The keywords of `tabwitness.declare`, such as `missing=-999` or `target="left"`.

        Returns
        -------
        Dataset
            A new one, whose passport has these facts too.
        """
        require_keywords("declare", _Facts, [part.name for part in fields(_Facts)], facts)
        with naming_keywords(_Facts):
            source = replace(self.origin.again(), scans=[])
            source, facts["foreign_key"] = holding_parent(
                source, facts.get("foreign_key"), snapshot
            )
            columns, said = columns_named(column), _Facts(**facts)
            if said.dictionary is None:
                told, _ = with_facts(source, columns, said, None)
            else:
                told = with_dictionary(source, said.dictionary, columns, said, None).table
            return hold(replace(source, stored=source.passport.with_table(told)), rules=ALL_RULES)

    def save(self, out: PathLike) -> Path:
        """Write the table, and beside it the passport with its declarations and lineage.

        Parameters
        ----------
        out
            The file to write. Its extension sets the format.

        Returns
        -------
        Path
            The file's path.
        """
        path = require_destination(out, [self.origin], self.origin.spark is not None)
        scan = self._scan()
        output = Output(path, rows_for(scan, path, computed=()).map(Rows.frame))
        return save_tables([output], inputs=[self.origin], command="save", options={}, like=scan)[0]

    def _scan(self) -> scanned.Dataset:
        """As a job gets it: fit to go to Spark's executors, and refused if the file has changed."""
        return load_dataset(self.origin.again(), {})

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, as joblib makes for its workers, is scanned afresh."""
        return hold, (replace(self.origin, scans=None),)

    def __repr__(self) -> str:
        table = self.passport
        size = f"{counted(self.rows, 'row')}, {counted(len(self.columns), 'column')}"
        shown = self.columns[:_SHOWN_COLUMNS]
        width = max(len(column.name) for column in shown)
        lines = [f"Dataset {self.name}: {size}"]
        for column in shown:
            declared, missing = column.screened.declared, column.count.missing.count
            facts = [role for role in ROLES if getattr(table, role) == column.name]
            if missing:
                facts.append(f"{missing:,} missing")
            if codes := declared.declared_missing:
                facts.append(f"missing-value codes: {listing(codes, 3)}")
            if declared.known_at:
                facts.append(f"known {declared.known_at} the moment of prediction")
            if declared.unit:
                facts.append(f"in {declared.unit}")
            lines.append(f"  {column.name:{width}}  {column.type:8}  {', '.join(facts)}".rstrip())
        if more := len(self.columns) - len(shown):
            lines.append(f"  and {more:,} more")
        if steps := table.lineage:
            made = (
                f"{step.command} ({step.part})" if step.part else step.command for step in steps
            )
            lines.append(f"Lineage: {', '.join(made)}")
        return "\n".join(map(printable, lines))


def load(
    table: Any,
    *,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
    passport: PathLike | None = None,
    spark: Any = None,
    table_name: str | None = None,
    query: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Dataset:
    """Read a table once, for any number of jobs. Nothing is written.

    Parameters
    ----------
    table
        A file, a folder or pattern of parts, or a Polars, pandas, Arrow or Spark table.
    target, group, time
        The columns that have these roles. They are declared in the Dataset's passport.
    passport
        The passport to start from, if it is not beside the file.
    spark
        A session or a master to read Parquet with.
    table_name, query
        The table to read from a database, or a query to run there.
    progress
        Called with the name of each stage and the fraction of it that is done.
    reading
        Options such as `separator` and `sheet`, which are declared too.

    Returns
    -------
    Dataset
        Every function accepts it in place of a table.

    Examples
    --------
    >>> import polars as pl
    >>> load(pl.DataFrame({"age": [31, None, 58]})).declare("age", unit="years")
    Dataset table: 3 rows, 1 column
      age  integer   1 missing, in years
    """
    names = ["target", "group", "time", "passport", "spark", "progress", "table_name", "query"]
    require_keywords(
        "load", ReadOptions, names + [part.name for part in fields(ReadOptions)], reading
    )
    with naming_keywords(_Facts, [str(table)] if isinstance(table, str | Path) else []):
        [table] = chosen([table], table_name, query)
        source = TableSource.of(snapshot(table), passport, spark=spark)
        source = replace(source.absolute(), scans=list(source.scans or []))
        roles = {"target": target, "group": group, "time": time}
        named = {role: str(label) for role, label in roles.items() if label is not None}
        facts = _Facts(**cast(Any, reading | named))
        if given_in(facts):
            told, _ = with_facts(source, (), facts, progress)
            source = replace(source, stored=source.passport.with_table(told))
        return hold(source, progress=progress, rules=ALL_RULES)


def hold(
    source: TableSource, reading: Any = None, progress: Progress | None = None, rules: Rules = RULES
) -> Dataset:
    """Scan the table, and keep that scan for the jobs that it is given to."""
    source = replace(source, scans=source.scans or [])
    dataset = load_dataset(source, reading or {}, None, progress, rules)
    if source.is_frame and not source.identity:
        source = replace(source, identity=f"memory:{content_hash(dataset).partition(':')[2]}")
    return Dataset(*(getattr(dataset, part.name) for part in fields(dataset)), origin=source)


def joined(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A file's batches as one frame. Decimals too long for Polars stay text."""
    columns = pl.concat(batches).get_columns()
    return pl.DataFrame({c.name: as_text(c) if is_stored(c.dtype) else c for c in columns})
