"""One table's imputation: what is learnt from the training table, and the files it makes."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tabwitness.checks.loading import RULES
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.roles.target import resolve_target
from tabwitness.dataset.rows import log_for
from tabwitness.dataset.saving.destinations import (
    optional_destination,
    require_destination,
    require_own_page,
)
from tabwitness.dataset.saving.siblings import require_replaceable, sibling
from tabwitness.dataset.saving.tables import Output
from tabwitness.dataset.source import TableSource
from tabwitness.dataset.training import examine_with_training
from tabwitness.errors import InputError
from tabwitness.imputation import findings
from tabwitness.imputation.applying import Fills, Tally
from tabwitness.imputation.fitting import fit_fillers
from tabwitness.imputation.grid import Grid
from tabwitness.imputation.missingness import InformativeColumn, informative_columns
from tabwitness.imputation.options import ImputeOptions
from tabwitness.imputation.reading import Plan
from tabwitness.imputation.report import describe_imputation
from tabwitness.imputation.result import FilledColumn, Filling, Imputation, LeftColumn
from tabwitness.imputation.search import Filler, Settings
from tabwitness.imputation.store import Store
from tabwitness.imputation.writing import Writer
from tabwitness.in_memory.derived import deliver
from tabwitness.options import PathLike
from tabwitness.passports.account import Account, Change
from tabwitness.passports.files import scratch_folder

# Each is a file, and a refit of every winner.
MOST_DRAWS = 100
# The names of the tables beside the output.
_DRAWS, _RECORD = [f"draw-{at}" for at in range(2, MOST_DRAWS + 1)], "filled"


@dataclass
class Fit:
    """What was learnt from one training table, which every table that it serves shares."""

    plan: Plan | None = None
    fillers: dict[int, Filler] = field(default_factory=dict)
    informative: list[InformativeColumn] = field(default_factory=list)

    def learn(
        self,
        plan: Plan,
        grid: Grid,
        wanted: Mapping[int, Collection[int]],
        target: str | None,
        settings: Settings,
        options: ImputeOptions,
    ) -> list[Filler]:
        """The fillers of the `wanted` columns. Only those that are new are fitted."""
        if plan != self.plan:  # as when one part's passport declares more than the others'
            self.plan, self.fillers = plan, {}
            self.informative = informative_columns(plan, grid, target)
        new = {at: kinds for at, kinds in wanted.items() if at not in self.fillers}
        for filler in fit_fillers(grid, plan.columns, new, settings, options.progress):
            self.fillers[filler.column] = filler
        return [self.fillers[at] for at in sorted(wanted)]


def _beside(options: ImputeOptions) -> list[str]:
    return _DRAWS[: options.draws - 1] + ([] if options.mark else [_RECORD])


def destinations(
    out: PathLike | None, sources: Sequence[TableSource], options: ImputeOptions
) -> list[Path]:
    """The filled table's file and those beside it, or none for a table that stays in memory."""
    path = optional_destination(out, sources)
    if path is None:
        return []
    beside = {part: require_destination(sibling(path, part), sources) for part in _beside(options)}
    require_own_page(options.html, [path, *beside.values()], *sources)
    for part, file in beside.items():
        require_replaceable("impute", part, file)
    return [path, *beside.values()]


def fill_table(
    sources: list[TableSource],
    files: Sequence[Path],
    options: ImputeOptions,
    settings: Settings,
    fit: Fit,
    drafts: Sequence[Path] = (),
) -> Imputation:
    """`sources` are the table and then, if it is another, the training table."""
    elsewhere, parts = len(sources) > 1, _beside(options)
    paths: Sequence[Path | None] = files or [None] * (1 + len(parts))
    path = paths[0]
    roles = options.roles
    named = roles | {"target": resolve_target(options.target, sources, options.reading)}
    dataset, training = examine_with_training(
        sources, named, options.reading, options.progress, RULES
    )
    if options.use_target and not training.passport.target:
        raise InputError("--use-target needs a target, so pass --target too.")
    plan = Plan.of(training, dataset.passport, options.use_target)
    # Beside the output, since the system's temporary folder may be held in memory.
    with scratch_folder(path.resolve().parent) if path else nullcontext() as folder:
        learnt = plan.store(training, folder and folder / "training")
        store = learnt if not elsewhere else plan.store(dataset, folder and folder / "table")
        grid = learnt.sample()
        plan = plan.judged(learnt, np.isfinite(grid.values).sum(axis=0) > 0, options.fill_sparse)
        incomplete = [
            at for at, column in enumerate(plan.columns) if store.missing[at] and not column.left
        ]
        # Which missingness patterns the table has must not shape what is learnt from another.
        wanted = (
            store.missing_kinds(incomplete)
            if not elsewhere
            else {at: set(range(len(plan.shape.kinds))) for at in incomplete}
        )
        fillers = fit.learn(plan, grid, wanted, training.passport.target, settings, options)
        fills = Fills(store, fillers, settings, folder and folder / "fills", options.progress)
        writer = Writer(dataset, plan.columns, fillers, fills, log_for(dataset, path))
        # Every table that is filled from one training table gets the same columns.
        fillable = [
            column.name
            for column in plan.columns
            if not column.left and column.name in dataset.by_name
        ]
        marked = fillable if elsewhere else [plan.columns[at].name for at in incomplete]
        tables = [
            writer.table(path, draw, marked if options.mark else ())
            for draw in range(options.draws)
        ]
        tables += [] if options.mark else [writer.record()]
        outputs = [
            Output(file, frames, part, aside=part == _RECORD)
            for file, frames, part in zip(paths, tables, [None, *parts], strict=True)
        ]
        made = deliver(
            outputs,
            inputs=sources, command="impute", options=options.record(aim=settings.aim),
            seed=options.seed, like=dataset, fitted_on=len(sources) - 1, drafts=drafts,
            account=lambda: _account(plan, fillers, fills.tallies),
        )  # fmt: skip
    columns = [_filled(plan, *pair) for pair in zip(fillers, fills.tallies, strict=True)]
    sides = [dataset] if not elsewhere else [dataset, training]
    read = dict.fromkeys(notice for side in sides for notice in findings.value_notices(side))
    unwritten = [part for part in (*_DRAWS, _RECORD) if part not in parts]
    warnings = (
        *findings.informative_warnings(fit.informative, options.mark),
        *findings.guess_warnings(columns),
        *findings.table_warnings(plan, learnt, incomplete, dataset),
        *(findings.stale_warnings(path, unwritten) if path else ()),
    )
    targeted = bool(options.target or training.passport.target or dataset.passport.target)
    return Imputation(
        name=dataset.name,
        rows=dataset.rows,
        aim=settings.aim,
        fitted_on=training.name,
        changes=writer.log.changes,
        fitted_rows=len(grid),
        columns=tuple(columns),
        left=tuple(_left(plan, store, dataset)),
        notices=(*warnings, *read, *findings.method_notices(plan, targeted)),
        files=tuple(files[: options.draws]),
        record=None if options.mark else paths[-1],
        informative=tuple(fit.informative),
        target=training.passport.target,
        learnt_elsewhere=elsewhere,
        made={"draw-1": made[None], **made},
        describe=describe_imputation,
    )


def _account(plan: Plan, fillers: list[Filler], tallies: list[Tally]) -> Account:
    counts = {
        plan.columns[filler.column].name: sum(tally.filled.values())
        for filler, tally in zip(fillers, tallies, strict=True)
    }
    names, cells = tuple(name for name in counts if counts[name]), sum(counts.values())
    filled = Change(action="missing values filled", count=cells, unit="cell", columns=names)
    return Account(changes=[filled] if cells else [])


def _filled(plan: Plan, filler: Filler, tally: Tally) -> FilledColumn:
    column = plan.columns[filler.column]
    fillings = tuple(
        Filling(
            plan.shape.kinds[kind],
            tally.filled[kind],
            chosen_method.candidate.name,
            chosen_method.league,
        )
        for kind, chosen_method in filler.chosen_methods.items()
    )
    return FilledColumn(
        column.name, "category" if column.levels else "number", sum(tally.filled.values()),
        fillings, tally.spread(0), tally.spread(1), tally.pooled_mean(),
    )  # fmt: skip


def _left(plan: Plan, store: Store, dataset: Dataset) -> list[LeftColumn]:
    left = [
        LeftColumn(column.name, int(missing), column.left, column.flagged)
        for column, missing in zip(plan.columns, store.missing, strict=True)
        if column.left and missing
    ]
    taught = {column.name for column in plan.columns}
    return left + [
        LeftColumn(
            column.name, column.count.missing.count, "The training table has no such column.", True
        )
        for column in dataset.columns
        if column.name not in taught and column.count.missing.count
    ]
