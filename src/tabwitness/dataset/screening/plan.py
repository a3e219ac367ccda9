"""Runs the screening rules in order, and turns what they suspect into a plan."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from tabwitness.dataset.roles.clock import find_clock, sample_times, without_codes
from tabwitness.dataset.roles.entities import find_entity
from tabwitness.dataset.roles.ids import find_ids
from tabwitness.dataset.screening.bins import plan_bins
from tabwitness.dataset.screening.declared import suspect_declared
from tabwitness.dataset.screening.sampling import plan_boosts, plan_unit
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column, View, by_column
from tabwitness.dataset.sentinels.date_codes import is_open_ended, suspect_date_codes
from tabwitness.dataset.sentinels.number_codes import suspect_number_codes
from tabwitness.dataset.sentinels.text_codes import suspect_text_codes
from tabwitness.dataset.sentinels.value_labels import in_light_of_labels, suspect_labelled_codes
from tabwitness.errors import InputError
from tabwitness.levels import Level
from tabwitness.passports.model import Dismissal, Resource
from tabwitness.scan.plan import Clock, ColumnPlan, Plan, Probe

# Each with its check's name. A rule sees the columns without the cells that earlier ones flagged.
Rules = tuple[tuple[str, Callable[[View], Iterable[Suspect | Probe]]], ...]
_SENTINELS: Rules = (
    ("missing-code", suspect_declared),
    ("missing-code", suspect_date_codes),
    ("missing-code", suspect_number_codes),
    ("missing-code", suspect_labelled_codes),
    ("missing-code", suspect_text_codes),
)


@dataclass(frozen=True)
class Search:
    """A rule that gives only probes, so that leaving it out changes nothing else in a scan."""

    discover: Callable[[View], Iterable[Probe]]

    def __call__(self, view: View) -> Iterable[Probe]:
        return self.discover(view)


def without_searches(rules: Rules) -> Rules:
    return tuple((check, rule) for check, rule in rules if not isinstance(rule, Search))


@dataclass(frozen=True)
class Screening:
    view: View  # after all the rules, with their suspects
    plan: Plan
    crashes: dict[str, str]  # by check
    rules: Rules  # those that the checks brought


def screen(view: View, rules: Rules, brief: bool = False) -> Screening:
    """A `brief` plan counts only what a passport records: missing codes, times and content."""
    crashes = {}
    with np.errstate(all="ignore"):  # a column may hold 1e308, whose square overflows harmlessly
        for check, rule in (*_SENTINELS, *rules):
            try:
                view = _applied(view, check, list(rule(view)))
            except InputError:
                raise
            except Exception as error:
                crashes[check] = f"{type(error).__name__}: {error}"
        clock = _plan_clock(view)
        grouped = by_column(view.suspects)
        columns = tuple(
            _plan_column(c, grouped.get(c.index, []), view.passport) for c in view.columns
        )
        if brief:
            columns = tuple(ColumnPlan(column.index, column.missing) for column in columns)
            plan = Plan(view.rows, columns, clock, _span(view, clock), brief=True)
            return Screening(replace(view, suspects=()), plan, crashes, rules)
        ids = find_ids(view, clock)
        try:
            dismissed = {
                column.index
                for column in view.columns
                if dismissal_of(view.passport, "repeated-entity", [column.name], None)
            }
            entity = find_entity(view, clock, ids, dismissed)
            varied = {suspect.column for suspect in view.suspects if suspect.shows_spellings}
            if entity and varied & set(entity.columns):
                entity = replace(entity, folded=True)
        except Exception as error:
            entity, crashes["repeated-entity"] = None, f"{type(error).__name__}: {error}"
        plan = Plan(
            view.rows,
            columns,
            clock,
            _span(view, clock),
            declared_keys(view),
            entity,
            ids,
            plan_unit(view, entity, ids),
            plan_boosts(view),
            tuple(
                (suspect.column, suspect.watch)
                for suspect in view.suspects
                if suspect.check == "outlier"
            ),
            tuple(probe for _, probe in view.probes),
        )
    return Screening(view, plan, crashes, rules)


def _applied(view: View, check: str, found: list[Suspect | Probe]) -> View:
    probes = tuple((check, probe) for probe in found if not isinstance(probe, Suspect))
    view = view.with_suspects(in_light_of_labels(s, view) for s in found if isinstance(s, Suspect))
    return replace(view, probes=view.probes + probes)


def dismissal_of(
    passport: Resource,
    check: str,
    columns: Iterable[str],
    value: float | str | None,
    span: tuple[float, float] | None = None,
) -> Dismissal | None:
    names = set(columns)
    for dismissal in passport.dismissed or []:
        about = dismissal.check == check and dismissal.column in (None, *names)
        if span and dismissal.within:
            about = about and dismissal.within[0] <= span[0] and span[1] <= dismissal.within[1]
        if about and (dismissal.value is None or _same_value(dismissal.value, value)):
            return dismissal
    return None


def _same_value(text: str, value: float | str | None) -> bool:
    try:
        return text == value or float(text) == value
    except ValueError:
        return False


def is_removed(suspect: Suspect, column: Column, passport: Resource) -> bool:
    """Only proven and declared codes leave the statistics, and never one that was dismissed."""
    if suspect.check != "missing-code":
        return False
    dismissed = dismissal_of(passport, suspect.check, [column.name], suspect.value)
    return suspect.declared or (suspect.level is Level.ERROR and not dismissed)


def _plan_column(column: Column, suspects: list[Suspect], passport: Resource) -> ColumnPlan:
    missing = dict.fromkeys(s.watch for s in suspects if is_removed(s, column, passport))
    watches = dict.fromkeys(s.watch for s in suspects if s.watch not in missing)
    has_variants = any(suspect.check == "spelling-variants" for suspect in suspects)
    unlisted = column.format.type == "string" and column.survey.levels is None
    bins = plan_bins(column.body)
    return ColumnPlan(column.index, tuple(missing), tuple(watches), bins, has_variants or unlisted)


def _plan_clock(view: View) -> Clock | None:
    if (clock := find_clock(view)) is None:
        return None
    column = view.by_index[clock.columns[0]]
    codes = tuple(
        suspect.watch
        for suspect in view.suspects
        if suspect.column == column.index
        and is_open_ended(suspect)
        and not dismissal_of(view.passport, suspect.check, [column.name], suspect.value)
    )
    return without_codes(clock, codes)


def _span(view: View, clock: Clock | None) -> tuple[float, float] | None:
    if clock is None:
        return None
    times = sample_times(view, clock)
    known = times[np.isfinite(times)]
    if len(known) < 0.9 * len(times) or not 0 < known.max() - known.min() < np.inf:
        return None
    return float(known.min()), float(known.max())


def declared_keys(view: View) -> tuple[tuple[int, ...], ...]:
    """The primary key and unique columns, where the table still has them."""
    index = {column.name: column.index for column in view.columns}
    keys = [view.passport.key] if view.passport.key else []
    keys += [
        [c.name] for c in view.columns if c.declared.constraints and c.declared.constraints.unique
    ]
    whole = (key for key in keys if all(name in index for name in key))
    return tuple(dict.fromkeys(tuple(index[name] for name in key) for key in whole))
