"""The table that `embed` writes."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.rows import log_for, logged, rows_for
from tabwitness.embedding.model import Model, take
from tabwitness.findings import Finding
from tabwitness.io.source import batch_rows, unique_names
from tabwitness.levels import Level
from tabwitness.phrasing import counted, listing
from tabwitness.scan.running import Progress

# Far finer than the trees' noise, and coarse enough to hide the last bits, which vary by machine.
_DECIMALS = 6


class Writer:
    """Embeds every row on its way to the file, and counts those that it knew little of."""

    def __init__(self, dataset: Dataset, model: Model, dimensions: int, out: Path | None) -> None:
        self.dataset, self.model, self.out = dataset, model, out
        self.wanted = tuple(f"z{at + 1}" for at in range(dimensions))
        self.added = unique_names([*dataset.by_name, *self.wanted])[-dimensions:]
        self.unseen: Counter[str] = Counter()
        self.blank = 0
        self.log = log_for(dataset, out)

    def table(self, progress: Progress | None) -> Iterator[pl.DataFrame]:
        step = batch_rows(len(self.added))
        for rows in logged(rows_for(self.dataset, self.out), self.log):
            codes, frame = self.model.coding.codes(rows.cells), rows.frame()
            self.blank += int(np.isnan(codes).all(axis=1).sum())
            for column, values in zip(self.model.coding.columns, codes.T, strict=True):
                if column.categorical:
                    self.unseen[column.name] += int((values >= column.width).sum())
            for start in range(0, len(rows), step):
                part = slice(start, start + step)
                points = self.model.encode(take(rows.cells, part)).round(_DECIMALS) + 0.0
                yield frame[part].hstack(pl.DataFrame(points, list(self.added), orient="row"))
            if progress:
                progress("Embedding", (rows.offset + len(rows)) / self.dataset.rows)

    def notices(self) -> Iterator[Finding]:
        if found := [f"{counted(n, 'cell')} of {name}" for name, n in (+self.unseen).items()]:
            text = (
                "Categories that do not occur in the fitted rows were treated as missing values: "
                f"{listing(found, 3)}."
            )
            yield Finding("unseen-levels", Level.NOTE, text)
        if self.blank:
            text = (
                f"{counted(self.blank, 'row')} had only missing values in the columns used. Such "
                "rows all get the same point."
            )
            yield Finding("blank-rows", Level.NOTE, text)
        if taken := [name for name in self.wanted if name not in self.added]:
            text = (
                f"The table has {listing(taken)} already, so the new columns are named "
                f"{listing(self.added)}."
            )
            yield Finding("renamed", Level.NOTE, text)
