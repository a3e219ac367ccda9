"""Columns computed from other rows: a period's total, a window or a lead, a group's mean target."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabwitness.checks.honest_score.problem import Study
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.scan.hashing import hash_cells
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, Ints, Mask, labels_of, run_starts, without_huge

_MOST_COLUMNS = 40
_FEWEST_GROUPS = 4
_HOLDS = 0.9
_FURTHEST_LEAD, _WIDEST_WINDOW = 24, 15


def find_aggregates(study: Study, gone: set[str]) -> Iterator[Leak]:
    """Works on the table's first rows, because a sample would break up the periods."""
    dataset = study.dataset
    cells = dataset.cells_of(dataset.count.opening)
    measured = [c for c in dataset.columns if c.screened.is_numeric or c.type == "boolean"]
    measured.sort(
        key=lambda column: (column.name != study.name, -study.skill_alone.get(column.name, 0))
    )
    skipped = {*dataset.time_columns, *dataset.id_columns}
    values = {
        c.name: as_floats(cells[c.name]) for c in measured[:_MOST_COLUMNS] if c.name not in skipped
    }
    values = {name: without_huge(value) for name, value in values.items()}
    free = [name for name in values if name != study.name and name not in gone]
    if dataset.roles.follows_time:
        for leak in _over_time(study, values, free):
            free.remove(leak.columns[0])
            yield leak
    if study.target.kind != "multiclass":
        yield from _group_means(study, free)


def _over_time(study: Study, values: dict[str, Floats], free: list[str]) -> list[Leak]:
    dataset, rows = study.dataset, study.dataset.count.opening.rows
    keys = dataset.row_keys.at(rows, "times", "series")
    times, series = keys["times"], labels_of(keys["series"])
    order = np.lexsort((times, series))
    order = order[np.isfinite(times[order])]
    times, series = times[order], series[order]
    values = {name: value[order] for name, value in values.items()}
    periods = (
        _periods(times, series)
        if dataset.timeline and dataset.timeline.kind in ("date", "datetime")
        else []
    )
    one_row_a_time = not np.any((np.diff(times) == 0) & (np.diff(series) == 0))
    leaks = []
    for name in free:
        step = dataset.by_name[name].screened.body.step
        found = (_period_summary(name, values, word, groups, step) for word, groups in periods)
        how = next(filter(None, found), None)
        if how is None and study.name in values and one_row_a_time:
            how = _window(values[name], values[study.name], study.name, step)
        if how:
            headline = f"Temporal leakage: {name} is {how[0]}, so it uses future values."
            leak = Leak.holding(Level.WARNING, (name,), headline, how[1], how[2])
            leaks.append(replace(leak, check="time-leak"))
    return leaks


def _periods(times: Floats, series: Ints) -> list[tuple[str, Ints]]:
    stamps = np.clip(times, -6e10, 2e11).astype("datetime64[s]")
    months = stamps.astype("datetime64[M]").astype(np.int64)
    days = stamps.astype("datetime64[D]").astype(np.int64)
    ticks = {
        "hour": stamps.astype("datetime64[h]").astype(np.int64),
        "day": days,
        "week": (days + 3) // 7,
        "month": months,
        "quarter": months // 3,
        "year": months // 12,
    }
    periods, moments = [], len(np.unique(times))
    for word, tick in ticks.items():
        if len(np.unique(tick)) <= moments / 2:
            periods.append((word, labels_of(tick)))
            if series.any():
                periods.append((word, labels_of(labels_of(tick) * (series.max() + 1) + series)))
    return periods


def _summaries(source: Floats, starts: Ints) -> dict[str, Floats]:
    """`source` is sorted by group."""
    known = np.add.reduceat(~np.isnan(source) * 1.0, starts)
    total = np.add.reduceat(np.nan_to_num(source), starts)
    return {
        "mean": total / np.maximum(known, 1),
        "total": total,
        "maximum": np.fmax.reduceat(source, starts),
        "minimum": np.fmin.reduceat(source, starts),
    }


def _agree(values: Floats, other: Floats, step: float) -> Floats:
    """1 where they are equal to within rounding, 0 where not, and NaN where either is missing."""
    return np.where(
        np.isnan(values + other), np.nan, np.abs(values - other) <= _slack(values, step)
    )


def _rarer_values_agree(values: Floats, agree: Mask) -> bool:
    """A column that is nearly always 0 equals anything else that is nearly always about 0."""
    distinct, counts = np.unique(values, return_counts=True)
    rarer = (values != distinct[counts.argmax()]) & ~np.isnan(values)
    return bool(2 * agree[rarer].sum() > rarer.sum())


def _slack(values: Floats, step: float) -> float:
    rounding = min(0.51 * step, 0.02 * float(np.nanstd(values)))
    return rounding + 1e-6 * float(np.nanmax(np.abs(values)))


def _period_summary(
    name: str, values: dict[str, Floats], word: str, groups: Ints, step: float
) -> tuple[str, int, int] | None:
    own = values[name]
    if np.mean((own[1:] == own[:-1])[groups[1:] == groups[:-1]]) < 0.5:
        return None
    order = np.argsort(groups, kind="stable")
    starts = run_starts(groups[order])
    level = np.fmax.reduceat(own[order], starts)
    constant = level == np.fmin.reduceat(own[order], starts)
    if constant.mean() < _HOLDS or len(np.unique(level[constant])) < _FEWEST_GROUPS:
        return None
    sizes = np.diff(starts, append=len(own))
    for source, theirs in values.items():
        summaries = _summaries(theirs[order], starts)
        if source == name or np.mean(summaries["maximum"] > summaries["minimum"]) < 0.5:
            continue
        for kind, summary in summaries.items():
            agree = _agree(level, summary, step) == 1
            # The rows at hand may end in the middle of a period.
            enough = max(_FEWEST_GROUPS, min(_HOLDS * len(agree), len(agree) - 1))
            if agree.sum() >= enough and _rarer_values_agree(level, agree):
                return (
                    f"the {kind} of {source} over the whole {word}",
                    int(sizes[agree].sum()),
                    len(own),
                )
    return None


def _window(own: Floats, target: Floats, name: str, step: float) -> tuple[str, int, int] | None:
    if len(own) < 4 * _FURTHEST_LEAD or len(np.unique(own[~np.isnan(own)])) < 10:
        return None
    own, target = own[:2000], target[:2000]
    trials = {
        f"{name} {counted(lead, 'row')} later": (own[:-lead], target[lead:])
        for lead in range(1, _FURTHEST_LEAD + 1)
    }
    for width in range(2, _WIDEST_WINDOW + 1):
        means = np.convolve(target, np.ones(width) / width, "valid")
        for back in {(width - 1) // 2, min(width // 2, width - 2), 0}:
            words = f"the mean of {name} over {width} rows, of which {width - 1 - back} come later"
            trials[words] = own[back : back + len(means)], means
    slack = _slack(own, step)
    for words, (mine, theirs) in trials.items():
        misses = np.abs(mine - theirs)
        agree, known = int(np.count_nonzero(misses <= slack)), int(np.count_nonzero(misses >= 0))
        # A target that seldom moves equals its own past as well as its future.
        if agree >= max(50, _HOLDS * known) and np.mean(np.abs(own - target) <= slack) < 0.7:
            return words, agree, known
    return None


def _group_means(study: Study, free: list[str]) -> Iterator[Leak]:
    """Target encoding that was fitted on the whole table."""
    dataset = study.dataset
    keys = [
        c.name
        for c in dataset.columns[:_MOST_COLUMNS]
        if c.type in ("string", "integer")
        and _FEWEST_GROUPS <= c.distinct.count <= dataset.rows / 2
    ]
    rows = np.flatnonzero(~np.isnan(study.target.values))
    if not dataset.count.study.whole:
        return
    for name in (name for name in free if study.skill_alone.get(name, 0) > 0):
        own = without_huge(as_floats(study.cells[name])[rows])
        column = dataset.by_name[name]
        for key in keys:
            if (
                key in (name, study.name)
                or not _FEWEST_GROUPS
                <= column.distinct.count
                <= dataset.by_name[key].distinct.count + 1
            ):
                continue
            groups = labels_of(hash_cells(study.cells[key])[rows])
            means = (np.bincount(groups, study.target.values[rows]) / np.bincount(groups))[groups]
            flipped = [1 - means] if study.target.kind == "binary" else []
            step = column.screened.body.step
            agree = max((_agree(own, mean, step) == 1 for mean in [means, *flipped]), key=np.sum)
            if agree.sum() >= 0.98 * len(rows) and _rarer_values_agree(own, agree):
                headline = (
                    f"Target leakage: {name} is the mean of {study.name} for each {key}, "
                    "including the row's own value."
                )
                yield Leak.holding(Level.ERROR, (name,), headline, int(agree.sum()), len(rows))
                break
