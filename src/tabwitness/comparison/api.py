"""Two tables held against each other."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwitness.checks.loading import load_dataset
from tabwitness.checks.redaction.guards import without_cells
from tabwitness.checks.redaction.result import Redacted
from tabwitness.comparison.analysis import compare_pair
from tabwitness.comparison.findings import notices_of
from tabwitness.comparison.joint import JointShift
from tabwitness.comparison.matching import Match, match_columns, reread_as
from tabwitness.comparison.options import CompareOptions
from tabwitness.comparison.pair import Cells, Pair, align
from tabwitness.comparison.redaction import redact_comparison
from tabwitness.comparison.report import NO_JOINT
from tabwitness.comparison.result import Comparison
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import read_options, require_column
from tabwitness.dataset.rows import Rows, log_for, rows_for
from tabwitness.dataset.saving.destinations import require_destination
from tabwitness.dataset.saving.tables import save_table
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.source import unique_names
from tabwitness.jobs import job, redactable
from tabwitness.options import PathLike
from tabwitness.passports.files import beside
from tabwitness.passports.model import Field
from tabwitness.phrasing import listing, quoted
from tabwitness.results.changes import Changed, ChangeLog
from tabwitness.scan.column_count import without_codes
from tabwitness.scan.spread import Spread
from tabwitness.stats.arrays import Mask
from tabwitness.stats.resampling import SEED

# Each row meets a hundred kernels, so a narrow table's batches are cut down to this.
_SCORED_ROWS = 20_000


@redactable
@job(CompareOptions)
def compare(reference: Any, current: Any, options: CompareOptions) -> Comparison | Redacted:
    """Find drift between two tables, and rows, entities or periods that are in both.

    Each table is a path, or a Polars, pandas, Arrow or Spark table. `spark` is a session or a
    master to read Parquet with. `passport` is the reference's. Nothing is written unless `weights`,
    `novel` or `html` names a file. Raises InputError on bad input. With `redact`, the result and
    its errors hold no cell's value.

    >>> import polars as pl
    >>> before = pl.DataFrame({"plan": ["basic", "full"] * 50})
    >>> after = pl.DataFrame({"plan": ["Basic", "full"] * 50})
    >>> compare(before, after).findings[0].headline
    'plan: the current table respells 1 value: "Basic" for "basic".'
    """
    if options.redact and (options.weights is not None or options.novel is not None):
        raise InputError(
            "--weights and --novel write cell values, so they cannot be used with --redact."
        )
    with without_cells(options.roles.values()) if options.redact else nullcontext():
        sources = (
            TableSource.of(reference, options.passport, spark=options.spark),
            TableSource.of(current, options.current_passport, spark=options.spark),
        )
        _check_outputs(sources, options)
        result = compare_pair(_read_alike(sources, options))
        safe = redact_comparison(result, options.reading) if options.redact else None
    if (options.weights is not None or options.novel is not None) and not result.crashed:
        if result.joint is None:
            raise InputError(f"{NO_JOINT} Compare these without --weights and --novel.")
        result = _with_tables(result, result.joint, sources, options)
    return safe or replace(result, notices=notices_of(result))


def _check_outputs(sources: Sequence[TableSource], options: CompareOptions) -> None:
    paths = [
        require_destination(path, sources, source.spark is not None)
        for path, source in zip((options.weights, options.novel), sources, strict=True)
        if path is not None
    ]
    paths += [beside(path) for path in paths]
    paths += [] if options.html is None else [Path(options.html).expanduser()]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("--weights, --novel and --html must name different files.")


def _read_alike(sources: Sequence[TableSource], options: CompareOptions) -> Pair:
    """A role in either passport holds for both, and a guess on one side yields to the other."""
    given, reading = options.roles, options.reading
    tables = [source.passport.table for source in sources]
    roles = {
        role: given.get(role) or getattr(tables[0], role) or getattr(tables[1], role)
        for role in (*given, "entity")
    }
    names = [
        source.open(read_options(table, reading)).source.names
        for source, table in zip(sources, tables, strict=True)
    ]
    for role, name in given.items():
        if name is not None:
            require_column(name, names[0], f"--{role}")

    def scan(side: int, source: TableSource) -> Dataset:
        own = {role: name for role, name in roles.items() if name in names[side]}
        return load_dataset(source, reading, own, options.progress)

    sides = [scan(side, source) for side, source in enumerate(sources)]
    matches = match_columns(*sides)
    if not matches:
        first, second = (listing(map(quoted, name), 3) for name in names)
        raise InputError(
            f"The tables share no column: one has {first}, and the other {second}. Give the "
            "columns the same names."
        )
    for role in ("group", "time"):
        if (name := given[role]) and name not in {match.name for match in matches}:
            raise InputError(f"The current table has no column {quoted(name)}. Leave out --{role}.")
    for side, source in enumerate(sources):
        if (told := _told(source, matches, side)) is not None:
            sides[side] = scan(side, told)
    return Pair((sides[0], sides[1]), match_columns(*sides))


def _told(source: TableSource, matches: list[Match], side: int) -> TableSource | None:
    """The subject with what the other table settles added to its passport, in memory only."""
    table = source.passport.table
    fields, changed = table.fields_by_name(), False
    for match in matches:
        if update := reread_as(match, side):
            name, changed = match.sides[side].name, True
            field = fields.get(name) or Field(name=name)
            declared = [*(field.declared or []), *update.get("declared", [])]
            fields[name] = field.model_copy(update=update | {"declared": declared})
    schema = table.table_schema.model_copy(update={"fields": list(fields.values())})
    passport = source.passport.with_table(table.model_copy(update={"table_schema": schema}))
    return replace(source, stored=passport) if changed else None


def _with_tables(
    result: Comparison, joint: JointShift, sources: Sequence[TableSource], options: CompareOptions
) -> Comparison:
    """Saves the reference with its weights, and the current table's novel rows, as asked."""
    pair, files = result.pair, {}
    log = log_for(pair.sides[options.weights is None], options.weights or options.novel)
    for side, (part, extend) in enumerate((("weights", _weighted), ("novel", _novel))):
        if (out := getattr(options, part)) is not None:
            files[part] = save_table(
                _batches(pair, side, out, log, partial(extend, joint)), out,
                inputs=(sources[side], sources[1 - side]), command="compare",
                options=options.record(), part=part, seed=SEED, like=pair.sides[side],
            )  # fmt: skip
    weights, novel = files.get("weights"), files.get("novel")
    return replace(result, weights_file=weights, novel_file=novel, changes=log.changes)


_Extend = Callable[[Rows, list[Cells]], tuple[Mask, dict[str, Any]]]


def _batches(
    pair: Pair, side: int, out: PathLike, log: ChangeLog, extend: _Extend
) -> Spread[pl.DataFrame]:
    """The side's rows without their codes, as `extend` picks and extends them."""
    shared, dataset = pair.shared, pair.sides[side]
    codes = {column.name: column.plan.missing for column in dataset.columns}
    codes |= {match.sides[side].name: match.codes for match in shared.values()}

    def written(rows: Rows) -> tuple[pl.DataFrame, list[Changed]]:
        for name, own in codes.items():
            rows = rows.without_codes(name, own) if own else rows
        cells = {name: without_codes(cell, codes[name]) for name, cell in rows.cells.items()}
        slices = (
            {name: cell.slice(start, _SCORED_ROWS) for name, cell in cells.items()}
            for start in range(0, len(rows), _SCORED_ROWS)
        )
        kept, added = extend(rows, [align(shared, side, batch) for batch in slices])
        names = unique_names([*cells, *added])[len(cells) :]
        frame = pl.DataFrame(rows.written | dict(zip(names, added.values(), strict=True)))
        return frame.filter(kept), rows.changes(kept)

    rows = rows_for(dataset, Path(out).expanduser(), emptied=True)
    return rows.through(partial(filter, len)).map(written).noting(log.add)


def _weighted(joint: JointShift, rows: Rows, aligned: list[Cells]) -> tuple[Mask, dict[str, Any]]:
    return np.ones(len(rows), bool), {"weight": np.concatenate([*map(joint.weights, aligned)])}


def _novel(joint: JointShift, rows: Rows, aligned: list[Cells]) -> tuple[Mask, dict[str, Any]]:
    ratio, is_novel = map(np.concatenate, zip(*map(joint.novelty, aligned), strict=True))
    return is_novel, {"row": rows.numbers + 1, "density_ratio": ratio}
