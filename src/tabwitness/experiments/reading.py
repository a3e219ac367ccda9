"""An experiment's table as units, with their arms, metrics, covariates and outside predictions."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from tabwitness.checks.reading_findings import reading_notices
from tabwitness.dataset.columns import numbers_of, read_columns, read_with_arm
from tabwitness.dataset.dataset import Dataset
from tabwitness.dataset.loading import require_column
from tabwitness.dataset.partial_scan import Needs
from tabwitness.dataset.roles.ids import looks_like_an_id
from tabwitness.errors import InputError
from tabwitness.experiments.allocation import absent_arms
from tabwitness.experiments.quantiles import parse_quantile, quantile_metric
from tabwitness.experiments.randomisation_unit import Grouping, group_rows
from tabwitness.experiments.study import Records, Study
from tabwitness.experiments.units import Metric, Units
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.models.classes import as_boolean, classes_in, places_among
from tabwitness.models.features import Features, encode
from tabwitness.models.labels import case_variants, label_keys
from tabwitness.phrasing import counted, listing, number, quoted, suggestion
from tabwitness.scan.hashing import fold
from tabwitness.stats.arrays import Floats, Ints, scramble

MOST_ARMS = 50
# Fourth powers of larger outcomes overflow.
_LARGEST_OUTCOME = 1e60


def needs_of(
    metrics: Sequence[str], others: Sequence[str | None], predictions: Sequence[str] = ()
) -> Needs:
    """Every column that these can name, and the ids, since any may be the unit."""
    named = {*others, *metrics}
    for metric in metrics:
        named |= {name for pair in _ratios(metric) for name in pair}
        with suppress(InputError):  # it may yet be a column's name
            named |= set((parse_quantile(metric) or ())[:1])
    prefixes = tuple(label_keys([f"{prefix}_" for prefix in predictions]))

    def is_named(name: str) -> bool:
        predicts = prefixes and (name in predictions or label_keys([name])[0].startswith(prefixes))
        return bool(name in named or predicts or looks_like_an_id(name))

    return Needs(is_named)


def read_experiment(
    dataset: Dataset,
    *,
    arm: str | None,
    control: str | None,
    metrics: Sequence[str],
    covariates: Sequence[str] = (),
    predictions: Sequence[str] = (),
    allocation: Sequence[str | float] = (),
) -> Study:
    """With no `arm`, all the units are in one. With no `control`, it is the first in order."""
    names = dataset.names
    if not metrics:
        raise InputError("Pass the outcome column with --metric.")
    parts = {metric: columns_of(metric, names) for metric in metrics}
    outcomes = list(dict.fromkeys(name for part in parts.values() for name in part))
    for name in covariates:
        require_column(name, names, "--covariate")
    rows, arms, arm_names, notices = _read_arms(dataset, arm, control, allocation)
    sources = {
        prediction: _prediction_columns(prediction, arm_names, names) for prediction in predictions
    }
    predictors = list(dict.fromkeys(name for source in sources.values() for name in source))
    roles = [*filter(None, [arm]), *outcomes, *dict.fromkeys(covariates), *predictors]
    if twice := [name for name in roles if roles.count(name) > 1]:
        raise InputError(f"{quoted(twice[0])} is named twice. Give each column one role.")
    if arm and arm == dataset.passport.group:
        raise InputError(
            f"{quoted(arm)} is the arm column. Pass the unit of randomisation, such as a user id, "
            "with --group."
        )
    known_at = {name: dataset.by_name[name].screened.declared.known_at for name in roles}
    late = {name for name in roles if known_at[name] == "after"}
    grouping, about_units = group_rows(dataset, rows, arms, roles)
    cells = read_columns(dataset, roles[bool(arm) :], verbatim=predictors)
    cells = {name: column.gather(rows) for name, column in cells.items()}
    by_row = tuple(_by_row(metric, part, cells) for metric, part in parts.items())
    found = (
        tuple(metric.by_unit(grouping.of_rows) for metric in by_row) if grouping.columns else by_row
    )
    usable = {name: cells[name] for name in covariates if name not in late}
    features = _by_unit(encode(_plain(usable), len(rows)), grouping)
    if unused := [name for name in usable if name not in features.sources]:
        text = (
            "These covariates were not used, because they are constant, ids or free text: "
            f"{listing(unused)}."
        )
        notices.append(Finding("unused-covariate", Level.NOTE, text))
    outside = {
        prefix: np.column_stack([_unit_means(_finite(cells[n], n), grouping) for n in columns])
        for prefix, columns in sources.items()
        if not late & set(columns)
    }
    notices += [*about_units, *reading_notices(dataset, roles[bool(arm) :], predictors)]
    return Study(
        name=dataset.name,
        arm=arm or "",
        units=Units(arm_names, arms[grouping.firsts], found),
        unit_columns=grouping.columns,
        roles=dataset.roles,
        rows=len(rows),
        first_rows=rows[grouping.firsts] + 1,
        mixed=grouping.mixed,
        metric_columns=parts,
        covariates=features,
        predictions=outside,
        late=tuple(name for name in (*covariates, *predictors) if name in late),
        vouched=tuple(name for name in covariates if known_at[name] == "before"),
        notices=tuple(notices),
        records=Records(rows, grouping.of_rows, by_row),
        times=_earliest(dataset, rows, grouping) if dataset.timeline else None,
    )


def columns_of(metric: str, names: tuple[str, ...], flag: str = "--metric") -> tuple[str, ...]:
    """One column, that of a quantile, or a numerator and a denominator."""
    if metric not in names:
        pairs = _ratios(metric)
        if pair := next((pair for pair in pairs if set(pair) <= set(names)), None):
            return pair
        if quantile := parse_quantile(metric):
            require_column(quantile[0], names, flag)
            return (quantile[0],)
        for name in pairs[0] if pairs else [metric]:
            require_column(name, names, flag)
    return (metric,)


def _ratios(metric: str) -> list[tuple[str, str]]:
    """Each way to read it as a numerator and a denominator, whose names may hold a slash."""
    cuts = [at for at, character in enumerate(metric) if character == "/"]
    return [(metric[:at].strip(), metric[at + 1 :].strip()) for at in cuts]


def _read_arms(
    dataset: Dataset, arm: str | None, control: str | None, allocation: Sequence[str | float]
) -> tuple[Ints, Ints, tuple[str, ...], list[Finding]]:
    """The rows that have an arm, in order of arrival, and their arms."""
    rows = np.arange(dataset.rows)
    if dataset.roles.follows_time:
        times = dataset.row_keys.whole("times")
        rows = np.argsort(times, kind="stable")
    if arm is None:
        return rows, np.zeros(len(rows), np.int64), ("all",), []
    require_column(arm, dataset.names, "--arm")
    column = dataset.by_name[arm]
    cells = read_with_arm(dataset, arm)[arm]
    many = column.distinct.count > 4 * MOST_ARMS or cells.dtype.is_nested()
    seen = () if many or not cells.count() else classes_in(cells)
    absent = list(absent_arms(allocation, seen)) if seen else []
    if absent and (len(seen) == 1 or label_keys([str(control)])[0] in label_keys(absent)):
        raise InputError(
            f"Sample ratio mismatch (sample-ratio): no row of {quoted(arm)} is in "
            f"{listing(map(quoted, absent))}, which the allocation names, so "
            f"{listing(map(quoted, seen))} cannot be compared with a control. Check whether those "
            "units were lost or put in another arm."
        )
    if many or not 2 <= len(seen) <= MOST_ARMS:
        held = "too many values" if many or len(seen) > 2 else counted(len(seen), "value")
        raise InputError(
            f"{quoted(arm)} has {held}, and an experiment has 2 to {MOST_ARMS} arms. Pass the "
            "column that holds each row's arm with --arm."
        )
    spellings = sorted(cells.drop_nulls().unique().cast(pl.String).str.strip_chars().unique())
    for key, spelt in zip(label_keys(spellings), spellings, strict=True):
        if "." in key and spelt != key == spelt.rstrip("0") and key in spellings:
            raise InputError(
                f"{quoted(arm)} holds {quoted(key)} and {quoted(spelt)}, which are the same "
                "number but may be two different arms. Write them the same way if they are one "
                "arm, or rename one of them."
            )
    keys = label_keys(seen)
    wanted = keys[0] if control is None else as_boolean(label_keys([control])[0], keys)
    if wanted not in keys:
        raise InputError(
            f"--control {quoted(str(control))} is not a value of {quoted(arm)}. "
            f"{suggestion(str(control), seen)}"
        )
    first = seen[keys.index(wanted)]
    names = (first, *(name for name in seen if name != first))
    places = places_among(cells, names)[0][rows]
    known = ~np.isnan(places)
    notices = [
        finding
        for finding in reading_notices(dataset, [arm], [arm])
        if finding.check == "missing-code"
    ]
    if variants := case_variants([cells]):
        spelt = listing(" / ".join(map(quoted, variant.spellings)) for variant in variants)
        unsure = any(variant.is_code and variant.is_common for variant in variants)
        text = f"These spellings were read as one arm: {spelt}." + (
            " If they are different arms, rename one." if unsure else ""
        )
        notices.append(Finding("label-case", Level.QUESTION if unsure else Level.NOTE, text))
    if not known.all():
        text = (
            f"The analysis excludes {counted(int((~known).sum()), 'row')} where {arm} is missing."
        )
        notices.append(Finding("no-arm", Level.WARNING, text))
    rows, arms = rows[known], places[known].astype(np.int64)
    if dataset.roles.follows_time:
        order = _mixing_ties(times[rows], arms)
        rows, arms = rows[order], arms[order]
    return rows, arms, names, notices


def _mixing_ties(times: Floats, arms: Ints) -> Ints:
    """Where a day's rows are sorted by arm, their order is not that of arrival, and is shuffled."""
    tied, places = times[1:] == times[:-1], np.arange(len(arms))
    by_chance = 1 - np.square(np.bincount(arms) / len(arms)).sum()
    if np.sum(tied & (arms[1:] != arms[:-1])) >= by_chance * tied.sum() / 2:
        return places
    return np.lexsort((scramble(places.astype(np.uint64)), times))


def _prediction_columns(prefix: str, arms: Sequence[str], names: tuple[str, ...]) -> list[str]:
    """PREFIX_ARM for each arm, or else one column that predicts them all alike."""
    spelt = dict(zip(label_keys(names), names, strict=True))
    wanted = [f"{prefix}_{arm}" for arm in arms]
    found = [
        name if name in names else spelt.get(key)
        for name, key in zip(wanted, label_keys(wanted), strict=True)
    ]
    if all(found):
        return [name for name in found if name]
    if prefix in names:
        return [prefix] * len(arms)
    raise InputError(
        f"--prediction {quoted(prefix)} needs the columns {listing(map(quoted, wanted))}, or one "
        f"named {quoted(prefix)}. {suggestion(wanted[found.index(None)], names)}"
    )


def _finite(cells: pl.Series, name: str) -> Floats:
    values = numbers_of(cells, name)
    values = np.where(np.isinf(values), np.nan, values)
    if (np.abs(values) > _LARGEST_OUTCOME).any():
        raise InputError(
            f"{quoted(name)} holds values beyond {number(_LARGEST_OUTCOME)}. Declare them if they "
            "are missing-value codes, or rescale the column."
        )
    slight = np.abs(values) < 1 / _LARGEST_OUTCOME
    if values[slight].any() and (slight | np.isnan(values)).all():
        raise InputError(
            f"The values of {quoted(name)} are too close to zero to compute a variance. Rescale "
            "them."
        )
    return np.where(slight, 0.0, values)


def _by_row(name: str, columns: Sequence[str], cells: Mapping[str, pl.Series]) -> Metric:
    values = _finite(cells[columns[0]], columns[0])
    if name not in cells and len(columns) == 1 and (quantile := parse_quantile(name)):
        return quantile_metric(name, values, quantile[1])
    by_row = Metric.of(name, values)
    if len(columns) == 1:
        return by_row
    counts = _finite(cells[columns[1]], columns[1])
    if (counts < 0).any():
        raise InputError(
            f"{quoted(columns[1])} has negative values, so it cannot be the denominator of a ratio."
        )
    both = by_row.observed & ~np.isnan(counts)
    return Metric(name, "ratio", by_row.sums * both, np.nan_to_num(counts) * both, both)


def _plain(cells: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """Spellings of one level become one, and lists are left out."""
    return {
        name: fold(column) if column.dtype == pl.String else column
        for name, column in cells.items()
        if not column.dtype.is_nested()
    }


def _earliest(dataset: Dataset, rows: Ints, grouping: Grouping) -> Floats:
    times = dataset.row_keys.whole("times")[rows]
    if not grouping.columns:
        return times
    earliest = np.full(len(grouping.firsts), np.nan)
    np.fmin.at(earliest, grouping.of_rows, times)
    return earliest


def _unit_means(values: Floats, grouping: Grouping) -> Floats:
    if not grouping.columns:
        return values
    counts = np.bincount(grouping.of_rows, ~np.isnan(values))
    return np.bincount(grouping.of_rows, np.nan_to_num(values)) / np.where(counts, counts, np.nan)


def _by_unit(features: Features, grouping: Grouping) -> Features:
    """A unit has the mean of its rows' numbers, and its first row's levels."""
    if not grouping.columns:
        return features
    matrix = features.matrix[grouping.firsts]
    for at in np.flatnonzero(~features.categorical):
        matrix[:, at] = _unit_means(features.matrix[:, at], grouping)
    return Features(features.sources, matrix, features.categorical)
