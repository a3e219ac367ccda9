"""`impute`: compare methods, and fill the missing values with the winners."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from tabwitness.dataset.saving.staging import staging
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.imputation.combining import combined
from tabwitness.imputation.next_step import after_imputation
from tabwitness.imputation.options import ImputeOptions
from tabwitness.imputation.result import Imputation
from tabwitness.imputation.search import Settings
from tabwitness.imputation.selection import AIMS, Aim
from tabwitness.imputation.split_parts import output_folder, parts_of_split, training_part
from tabwitness.imputation.table import MOST_DRAWS, Fit, destinations, fill_table
from tabwitness.io.writing import extension_of
from tabwitness.jobs import job
from tabwitness.stats.resampling import require_seed


@job(ImputeOptions, then=after_imputation)
def impute(table: Any, options: ImputeOptions) -> Imputation:
    """Impute each column's missing values with the method that does best on held-out cells.

    `table` may be a split: its folder, or the result of `split`. Every set is then imputed with
    models fitted on the training set, and the sets are the result's `frames` and `datasets`. With
    `fit_on`, or for one set of a split, `target` is required unless a passport names it. Values
    are assumed to be missing at random (MAR).

    Examples
    --------
    >>> import polars as pl
    >>> cost = [None if at == 7 else 2.5 * (at % 10) for at in range(60)]
    >>> table = pl.DataFrame({"units": [at % 10 for at in range(60)], "cost": cost})
    >>> round(impute(table).frame["cost"][7], 1)
    17.5
    """
    settings = _rules(options.aim, options.draws, options.seed, options.use_target)
    if options.fit_on is None and options.fit_on_passport is not None:
        raise InputError("--fit-on-passport describes a training table, so pass --fit-on too.")
    if parts := parts_of_split(table):
        return _fill_split(parts, options, settings)
    sources = [TableSource.of(table, options.passport)]
    if options.fit_on is not None:
        sources.append(TableSource.of(options.fit_on, options.fit_on_passport))
    files = destinations(options.out, sources, options)
    return fill_table(sources, files, options, settings, Fit())


def _fill_split(
    parts: Mapping[str, TableSource], options: ImputeOptions, settings: Settings
) -> Imputation:
    """Each part's lineage is that of `impute PART --fit-on TRAIN`, so each replays on its own."""
    if options.fit_on is not None or options.passport is not None:
        raise InputError(
            "A split has its own training set and passports, so --fit-on and --passport do not "
            "apply. To use them, pass the file of one set instead."
        )
    sources = list(parts.values())
    files: dict[str, list[Path]] = defaultdict(list)
    drafts: dict[Path, Path] = {}
    filled = {}
    with ExitStack() as stack:
        if options.out is not None:
            names = [
                name + (extension_of(source.file) if source.file else ".parquet")
                for name, source in parts.items()
            ]
            folder = stack.enter_context(output_folder(options.out, names))
            for name, file in zip(parts, names, strict=True):
                files[name] = destinations(folder / file, sources, options)
            paths = [path for own in files.values() for path in own]
            drafts = dict(zip(paths, stack.enter_context(staging(paths, sources)), strict=True))
        for name, source in parts.items():
            if name == training_part(name):  # it comes first, and is scanned once for all it serves
                training, fit = replace(source, scans=source.scans or []), Fit()
            own = [drafts[path] for path in files[name]]
            filled[name] = fill_table([source, training], files[name], options, settings, fit, own)
    return combined(filled)


def _rules(aim: str | None, draws: int, seed: int, use_target: bool) -> Settings:
    aim = (aim or ("distribution" if draws > 1 else "accuracy")).lower()
    if aim not in AIMS:
        raise InputError('--aim must be "accuracy" or "distribution".')
    if not isinstance(draws, int | np.integer) or not 1 <= draws <= MOST_DRAWS:
        raise InputError(f"--draws must be a whole number from 1 to {MOST_DRAWS}.")
    require_seed(seed)
    if draws > 1 and aim == "accuracy":
        raise InputError(
            "--aim accuracy gives the same values every time, so it cannot make multiple "
            "imputations. With --draws, omit --aim."
        )
    if use_target and draws == 1:
        raise InputError(
            "--use-target would leak the target into a single imputed table. It is only for "
            "multiple imputation, so pass --draws too."
        )
    return Settings(cast(Aim, aim), draws, seed)
