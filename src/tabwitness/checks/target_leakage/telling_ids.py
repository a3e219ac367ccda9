"""Row numbers and ids that predict the target."""

from collections.abc import Iterator
from dataclasses import replace

from tabwitness.checks.honest_score.problem import Setup, Study
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.levels import Level
from tabwitness.phrasing import percent

# An id is asked about if it has some skill and the model leans on it, or if it has this much.
_ID_SKILL, _ID_LOSS, _SORTED = 0.3, 0.03, 0.85


def find_telling_ids(study: Study, setup: Setup, gone: set[str]) -> Iterator[Leak]:
    """A file sorted by dose or district has ids that predict, but tell the model nothing new."""
    if study.times is not None:  # ids then stand for time, and the split by time deals with that
        return
    for name in study.dataset.id_columns:
        skill = 0 if name in gone else study.skill_alone.get(name, 0)
        if skill >= _SORTED or (skill >= _ID_SKILL and _loss(study, setup, name) >= _ID_LOSS):
            headline = (
                f"{name} is only a row identifier, yet it predicts {study.name}. Was the file "
                "sorted by outcome?"
            )
            reasons = _reasons(study.skill_alone, [name])
            yield Leak(Level.QUESTION, (name,), headline, reasons, len(study.rows))


def _loss(study: Study, setup: Setup, name: str) -> float:
    full, without = study.run(setup), study.run(replace(setup, dropped=setup.dropped | {name}))
    return full.skill - without.skill if full and without else 0


def _reasons(skills: dict[str, float], names: list[str]) -> tuple[str, ...]:
    return tuple(
        f"By itself, {name} scores {percent(round(skills[name], 2))} of the way from the baseline "
        "to a perfect score."
        for name in names
    )
