"""`plan aa`: can the test be trusted on this metric, at this size?"""

from typing import Any, Unpack

from tabwitness.commands.destinations import save_report
from tabwitness.commands.loading import Reading, examine
from tabwitness.commands.planning.designing import (
    Allocation,
    allocation_of,
    question_of,
    require_enough,
)
from tabwitness.commands.planning.past import read_untreated
from tabwitness.commands.planning.problem import generator_of
from tabwitness.commands.subject import PathLike, Subject
from tabwitness.errors import InputError
from tabwitness.experiments.planning.aa import AATest, simulate
from tabwitness.experiments.planning.design import Comparison, Design
from tabwitness.experiments.planning.splits import Rehearsal
from tabwitness.levels import Level
from tabwitness.phrasing import counted
from tabwitness.report.notice import Notice
from tabwitness.scan.running import Progress
from tabwitness.stats.power import ALPHA, POWER
from tabwitness.stats.resampling import SEED

# These measure a rate of 5% to about 0.6 points, and the looks are two working weeks' mornings.
RUNS, LOOKS = 5000, 10
# Fewer runs settle nothing. More of anything takes minutes, or gigabytes.
_FEWEST_RUNS, _MOST_RUNS, _MOST_LOOKS, _MOST_DRAWN = 100, 100_000, 100, 5_000_000


def plan_aa(
    table: Any,
    *,
    metric: str | None = None,
    group: str | None = None,
    arm: str | None = None,
    control: str | None = None,
    units: int | None = None,
    allocation: Allocation | None = None,
    effect: float | None = None,
    lift: float | None = None,
    alpha: float = ALPHA,
    runs: int = RUNS,
    looks: int = LOOKS,
    seed: int = SEED,
    passport: PathLike | None = None,
    html: PathLike | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> AATest:
    question = question_of(effect, lift, units, None, alpha)
    if not isinstance(metric, str):
        raise InputError("Name one outcome with --metric.")
    if runs not in range(_FEWEST_RUNS, _MOST_RUNS + 1):
        raise InputError(f"--runs must be from {_FEWEST_RUNS} to {_MOST_RUNS:,}.")
    if looks not in range(1, _MOST_LOOKS + 1):
        raise InputError(f"--looks must be from 1 to {_MOST_LOOKS}.")
    design = Design(allocation_of(allocation, 2), alpha=alpha)
    random, subject = generator_of(seed), Subject.of(table, passport)
    evidence = examine(subject, reading, {"group": group}, progress)
    past = read_untreated(evidence, [metric], arm, control)
    baseline, held, notices = past.baselines[0], len(past.metrics[0].sums), list(past.notices)
    units = question.units or held
    require_enough(units, design)
    if units > (most := max(held, _MOST_DRAWN)):
        raise InputError(f"--units must be at most {most:,} for this table.")
    if units > held:
        text = (
            f"The table has {counted(held, 'unit')}, so they are drawn with replacement. A real "
            "test of this size may meet rarer values than any here."
        )
        notices.append(Notice("resampled", Level.NOTE, text))
    effect = question.effect_on(baseline) or Comparison(design, baseline).detectable(units, POWER)
    rehearsal = Rehearsal(
        past.metrics[0],
        units,
        design.allocation[0],
        int(runs),
        int(looks),
        effect,
        lift is not None,
    )
    result = simulate(
        rehearsal, baseline, design, random, name=evidence.name, notices=notices, progress=progress
    )
    if html is not None:
        save_report(result, html, subject)
    return result
