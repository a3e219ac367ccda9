"""A scan of only the columns that a job needs. The others are seen in the sample alone.

The opening rows suggest which columns give the entity and the clock, and the sample of all the rows
decides. If it names a column that was passed over, the scan runs again with that one too.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl

from tabwitness.dataset.roles.ids import names_a_subject
from tabwitness.dataset.screening.plan import Screening
from tabwitness.dataset.screening.view import Column, View
from tabwitness.errors import InputError
from tabwitness.io.source import RawBatch, Source
from tabwitness.io.types.formats import NUMERIC
from tabwitness.levels import Level
from tabwitness.scan import sample
from tabwitness.scan.row_keys import RowKeys
from tabwitness.scan.running import Scan
from tabwitness.scan.sample import Sample
from tabwitness.scan.spread import Piece, Spread
from tabwitness.scan.survey import Reading, Survey, summarize
from tabwitness.stats.arrays import Hashes

# A smaller table is scanned whole, since passing over columns would save only a moment.
FEWEST_CELLS, _FEWEST_BYTES = 2_000_000, 100_000_000
# Enough to see what the columns are. A wrong guess costs time and changes no answer.
_GUESSING_ROWS = 2_000
# In these a column has one type in all batches. A table's parts are compared on every column.
_FORMATS = ("csv", "parquet", "frame")

Batches = Callable[[], Iterator[RawBatch]]


@dataclass(frozen=True)
class Needs:
    """The columns of which a job needs every row, beside the table's entity and time column."""

    named: Callable[[str], bool]
    doubted: tuple[str, ...] = ()  # and any that these checks warn of in the sample
    modelled: str | None = None  # and all, unless this column is complete


def survey_needed(
    source: Source,
    needs: Needs,
    start_scan: Callable[[Batches], Scan],
    screen: Callable[[Survey], Screening],
) -> tuple[Scan, Survey | None, Screening | None, set[int]]:
    """The first pass, its screening if that was made, and the columns that were passed over."""
    everything = set(range(len(source.names)))
    suits = source.dialect.format in _FORMATS and source.parts is None
    opening, batches = _peek(source) if suits else (None, source.batches)
    if opening is not None:
        needed = _guess(opening, start_scan(batches).reading, screen, source, needs)
        while unread := everything - needed:
            blanking = _Blanking(batches, unread)
            scan = start_scan(blanking.batches)
            survey = scan.run_survey()
            if not survey or not (survey := _with_sampled(survey, blanking, scan.reading)):
                break
            try:
                screening = screen(survey)
            except InputError:  # only all the cells can tell whether there is a fault
                break
            if not unread & (now_needed := _needed(screening, source, needs)):
                return scan, survey, screening, unread
            needed |= now_needed
    scan = start_scan(batches)
    return scan, scan.run_survey(), None, set()


def without_columns(screening: Screening, unread: set[int]) -> Screening:
    """They are then like a file's padding, which keeps its place and is no part of the table."""
    view, plan = screening.view, screening.plan
    view = replace(
        view,
        columns=tuple(column for column in view.columns if column.index not in unread),
        suspects=tuple(suspect for suspect in view.suspects if suspect.column not in unread),
    )
    plan = replace(
        plan,
        # Folded text and a draw by content serve the search for duplicates, which takes whole rows.
        columns=tuple(replace(own, fold=False) for own in plan.columns if own.index not in unread),
        draw_by="row" if plan.draw_by == "content" else plan.draw_by,
        ids=tuple(index for index in plan.ids if index not in unread),
        exhibits=tuple(pair for pair in plan.exhibits if pair[0] not in unread),
    )
    return replace(screening, view=view, plan=plan)


def with_whole_rows(keys: RowKeys, batches: Spread[RawBatch], unread: set[int]) -> RowKeys:
    """Keys by which two rows are alike only if their `unread` cells are too. It costs a pass."""

    def hashed(batch: RawBatch) -> Hashes:
        # These hashes are only compared, and draw no sample, so Polars' own will do.
        return batch.frame[:, sorted(unread)].hash_rows().to_numpy()

    rest = np.concatenate(batches.map_in_parallel(hashed).gathered())

    def widened(piece: Piece) -> Piece:
        own = rest[slice(*piece["span"])]
        whole = (name for name in ("exact", "folded", "content") if name in piece)
        return dict(piece) | {name: piece[name] + own for name in whole}

    return replace(keys, batches=keys.batches.map(widened))


def _peek(source: Source) -> tuple[pl.DataFrame | None, Batches]:
    """Some opening rows if the table is large, and its batches, which do not read those twice."""
    rest, opening, rows, size, is_large = source.batches(), list[RawBatch](), 0, 0.0, False
    fewest = max(sample.SAMPLE_ROWS, FEWEST_CELLS // len(source.names))
    while not is_large and (batch := next(rest, None)):
        opening.append(batch)
        rows, size = rows + batch.frame.height, size + batch.frame.estimated_size()
        is_large = rows > (sample.SAMPLE_ROWS if size > _FEWEST_BYTES else fewest)

    def resumed() -> Iterator[RawBatch]:
        return chain((opening.pop(0) for _ in range(len(opening))), rest)

    def batches() -> Iterator[RawBatch]:
        return resumed() if opening else source.batches()

    if not is_large:
        return None, batches
    frame = pl.concat([batch.frame for batch in opening], rechunk=False).head(fewest)
    return frame.gather_every(max(1, frame.height // _GUESSING_ROWS)), batches


def _guess(
    opening: pl.DataFrame,
    reading: Reading,
    screen: Callable[[Survey], Screening],
    source: Source,
    needs: Needs,
) -> set[int]:
    try:
        return _needed(screen(summarize(RawBatch(0, opening), reading)[0]), source, needs)
    except InputError:  # only all the cells can tell whether there is a fault
        return set(range(len(source.names)))


def _needed(screening: Screening, source: Source, needs: Needs) -> set[int]:
    view, plan, passport = screening.view, screening.plan, screening.view.passport
    own = {column.index for column in view.columns if needs.named(column.name)}
    # Whether a value is a missing-value code also rests on what the other columns hold.
    if any(
        suspect.column in own and suspect.check == "missing-code" and not suspect.declared
        for suspect in view.suspects
        if suspect.level.reaches(Level.QUESTION)
    ) or ((modelled := view.named(needs.modelled)) and not _is_complete(modelled, view)):
        return set(range(len(source.names)))
    declared = (passport.target, passport.group, passport.entity, passport.time)
    needed = own | source.unnamed | {index for key in plan.keys for index in key}
    # A subject that seldom repeats may not do so within a sample, so any subject's id is read.
    needed |= {c.index for c in view.columns if c.name in declared or names_a_subject(c.name)}
    needed |= {index for index in plan.ids if view.by_index[index].is_numeric}
    needed |= {
        suspect.column
        for suspect in view.suspects
        if suspect.check in needs.doubted and suspect.level.reaches(Level.WARNING)
    }
    if plan.entity:
        needed |= set(plan.entity.columns)
    if plan.clock:
        needed |= {index for index in (*plan.clock.columns, plan.clock.series) if index is not None}
    return needed or {view.columns[0].index}


def _is_complete(column: Column, view: View) -> bool:
    tails, levels = column.survey.tails, column.survey.levels
    values = tails.total if tails else levels.total() if levels else 0
    codes = (suspect for suspect in view.suspects if suspect.check == "missing-code")
    return values == view.rows and all(code.column != column.index for code in codes)


class _Blanking:
    """Empties some columns of each batch, and keeps their cells for the rows of the sample."""

    def __init__(self, batches: Batches, unread: set[int]) -> None:
        self._batches, self.unread = batches, sorted(unread)
        self.sample: Sample

    def batches(self) -> Iterator[RawBatch]:
        drawn = None
        for batch in self._batches():
            columns, rows = batch.frame.get_columns(), batch.frame.height
            numbers = np.arange(batch.offset, batch.offset + rows)
            own = Sample.by_lottery(numbers, [columns[index] for index in self.unread])
            self.sample = drawn = drawn.merge(own) if drawn else own
            nothing = pl.Series(dtype=pl.Null).clear(rows)
            for index in self.unread:
                columns[index] = nothing.alias(columns[index].name)
            yield replace(batch, frame=pl.DataFrame(columns))


def _with_sampled(survey: Survey, blanking: _Blanking, reading: Reading) -> Survey | None:
    """With the sample's survey of the unread columns. None if they may bear on reading others."""
    known = [reading.known[index] for index in blanking.unread]
    sampled, typed = summarize(
        RawBatch(0, blanking.sample.frame), Reading(known, reading.separator)
    )
    columns, formats = list(survey.columns), list(survey.formats)
    cells = survey.sample.frame.get_columns()
    for at, index in enumerate(blanking.unread):
        columns[index], formats[index] = sampled.columns[at], sampled.formats[at]
        cells[index] = typed.columns[at].alias(cells[index].name)
    # A column that leaves its decimal mark or its order of day and month open follows the table,
    # whose proof may lie in a few cells outside the sample.
    together = reading.decide([column.tally for column in columns])
    for index in set(range(len(columns))) - set(blanking.unread):
        numbers, own = columns[index].tally.numbers, formats[index]
        marked = own.type in NUMERIC and (numbers.point.either or numbers.comma.either)
        unproven = marked and not (numbers.proven_mark or reading.known[index].decimal)
        if unproven or own.doubt or together[index].doubt or together[index] != own:
            return None
    drawn = replace(survey.sample, frame=pl.DataFrame(cells))
    return replace(survey, columns=columns, formats=formats, sample=drawn)
