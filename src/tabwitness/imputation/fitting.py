"""A method search for each column, and the filling of rows with the selected methods."""

import multiprocessing
import operator
import sys
import warnings
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import numpy as np

from tabwitness.imputation.grid import Grid, sampled_rows
from tabwitness.imputation.layout import Column
from tabwitness.imputation.predictors import Predictors, standardiser_of
from tabwitness.imputation.search import Filler, MethodSearch, Settings
from tabwitness.models.encoder import centre_and_scale
from tabwitness.models.quick import thread_pools
from tabwitness.stats.arrays import Floats, Mask

# A column is filled from no more than this many others.
MOST_INPUTS = 40
_RANKING_ROWS, _RANKED_AT_ONCE = 3000, 50
# A thread mostly waits for Python's lock beyond this many, and a process takes 200 MB.
_MOST_WORKERS = 4
# Fits on so few rows hold the lock nearly throughout, so only processes run them side by side.
_SMALL_ROWS = 10_000
# A process takes as long to start as about twenty such columns take to search.
_MANY_COLUMNS = 50
# The grid is sent to a process with each batch of columns, so their number is fixed.
_BATCHES = 40


def fit_fillers(
    grid: Grid,
    columns: Sequence[Column],
    wanted: Mapping[int, Collection[int]],
    settings: Settings,
    progress: Callable[[str, float], None] | None = None,
) -> list[Filler]:
    """`wanted` has each column's missingness patterns. No column's search depends on the others."""
    if not wanted:
        return []
    related = _most_related(grid, columns, sorted(wanted))
    apart = len(grid) <= _SMALL_ROWS and len(wanted) >= _MANY_COLUMNS and _can_start_processes()
    # An interrupted run waits for each thread's batch, so a thread takes one column at a time.
    batches = np.array_split(sorted(wanted), min(len(wanted), _BATCHES) if apart else len(wanted))
    searches = [
        partial(_search, grid, columns, {at: (related[at], wanted[at]) for at in batch}, settings)
        for batch in map(np.ndarray.tolist, batches)
    ]
    fillers: list[Filler] = []
    # Each thread's own limits are undone in no fixed order, so they are also set around them all.
    with _quiet_and_serial(), closing(_side_by_side(searches, apart)) as done:
        for found in done:
            fillers += found
            if progress:
                progress("Comparing imputation methods", len(fillers) / len(wanted))
    return fillers


def _can_start_processes() -> bool:
    """A daemon may have no children, and a frozen program would be started again in each."""
    return not (multiprocessing.current_process().daemon or getattr(sys, "frozen", False))


def _side_by_side(
    searches: Sequence[Callable[[], list[Filler]]], apart: bool
) -> Generator[list[Filler], None, None]:
    from joblib import Parallel, cpu_count, delayed

    workers = min(_MOST_WORKERS, cpu_count())
    if apart:
        # With a `max_nbytes`, the table would be copied to a temporary file.
        processes = Parallel(workers, "loky", return_as="generator", batch_size=1, max_nbytes=None)
        yield from processes(delayed(search)() for search in searches)
    else:
        # joblib's threads outlive an interruption, and would then leave warnings silenced.
        with ThreadPoolExecutor(workers) as threads:
            yield from threads.map(operator.call, searches)


@contextmanager
def _quiet_and_serial() -> Iterator[None]:
    """scikit-learn swaps Python's warning filters, and from several threads loses the user's."""
    with thread_pools().limit(limits=1), warnings.catch_warnings(record=True):
        yield


def _most_related(
    grid: Grid, columns: Sequence[Column], wanted: Sequence[int]
) -> dict[int, tuple[int, ...]]:
    """The columns that each may be filled from, by their squared correlation with it."""
    design = standardiser_of(grid, tuple(range(len(columns))))
    encoded = design(grid.values[sampled_rows(len(grid), _RANKING_ROWS, False)])
    centre, scale = centre_and_scale(encoded)
    scores = np.nan_to_num((encoded - centre) / scale)
    informs, inputs = np.array([column.informs for column in columns]), {}
    # One product for many columns reads the scores once, where one for each would read them all.
    for batch in np.array_split(wanted, len(wanted) // _RANKED_AT_ONCE + 1):
        own = np.isin(design.owners, batch)
        squares = np.square(scores[:, own].T @ scores)
        for at in batch.tolist():
            related = squares[design.owners[own] == at].max(axis=0)
            order = np.argsort(-np.bincount(design.owners, related), kind="stable")
            inputs[at] = tuple(order[informs[order] & (order != at)][:MOST_INPUTS].tolist())
    return inputs


def _search(
    grid: Grid,
    columns: Sequence[Column],
    batch: Mapping[int, tuple[tuple[int, ...], Collection[int]]],
    settings: Settings,
) -> list[Filler]:
    """`batch` has each column's inputs and missingness patterns."""
    fillers, drawn = [], settings.aim == "distribution"
    with _quiet_and_serial():
        for at, (inputs, kinds) in batch.items():
            settled = [k for k in inputs if drawn and k < at and not columns[k].left]
            predictors = Predictors(grid, at, inputs, grid.values)
            search = MethodSearch(predictors, columns[at].whole, settled, settings)
            fillers.append(search.hold(kinds))
    return fillers


def fill_grid(
    grid: Grid, fillers: Sequence[Filler], asked: Mask, settings: Settings, draw: int
) -> Floats:
    """The values, with the missing values of the `asked` rows filled.

    A draw sees the draws before it in its row, so that columns which vanish together still agree.
    """
    filled = grid.values.copy()
    seen = filled if settings.aim == "distribution" else grid.values
    with thread_pools().limit(limits=1):
        for filler in fillers:
            if len(rows := np.flatnonzero(grid.missing[:, filler.column] & asked)):
                filled[rows, filler.column] = filler.fill(grid, seen, rows, draw)
    return filled
