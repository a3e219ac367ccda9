"""A target that is an exact sum or product of other columns."""

from collections.abc import Iterator

import numpy as np

from tabwitness.checks.honest_score.problem import Study
from tabwitness.checks.target_leakage.leak import Leak
from tabwitness.levels import Level
from tabwitness.phrasing import number
from tabwitness.scan.typed import as_floats
from tabwitness.stats.arrays import Floats, without_huge

_MOST_TERMS, _MOST_CANDIDATES, _FIT_ROWS = 12, 60, 3000
# Real tables have a few mistyped rows, and those must not hide a formula.
_HOLDS = 0.98
# Rounding may explain a residual only if it is this small beside the target's spread.
_EXACT = 0.02
_ROWS_PER_TERM = 5


def find_formulas(study: Study, gone: set[str]) -> Iterator[Leak]:
    column = study.dataset.by_name[study.name].screened
    if not column.is_numeric or study.target.kind == "binary":
        return
    y = as_floats(study.cells[study.name])[study.rows]
    steps = {c.name: c.screened.body.step for c in study.dataset.columns if c.screened.is_numeric}
    names = [name for name in steps if name in study.skill_alone and name not in gone]
    names = sorted(names, key=lambda name: -study.skill_alone[name])
    names = names[: min(_MOST_CANDIDATES, len(y) // _ROWS_PER_TERM)]
    values = {name: as_floats(study.cells[name])[study.rows] for name in steps if name in names}
    for product in (False, True):
        if leak := _formula(study, y, values, steps, product):
            yield leak
            return


def _formula(
    study: Study, y: Floats, values: dict[str, Floats], steps: dict[str, float], product: bool
) -> Leak | None:
    def scaled(column: Floats) -> Floats:
        column = np.log(np.where(column > 0, column, np.nan)) if product else column
        return without_huge(column)

    target = scaled(y)
    usable, columns = ~np.isnan(target), {}
    for name, column in sorted(values.items(), key=lambda pair: np.isnan(scaled(pair[1])).sum()):
        if (left := usable & ~np.isnan(scaled(column))).mean() >= 0.5:
            usable, columns[name] = left, scaled(column)
    if not columns or usable.sum() < _ROWS_PER_TERM * (len(columns) + 1):
        return None
    names = [name for name in values if name in columns]
    design, target = np.column_stack([columns[name][usable] for name in names]), target[usable]
    every = max(1, len(target) // _FIT_ROWS)
    terms = _fewest_terms(design[::every], target[::every])
    if not terms:
        return None
    names, design = [names[at] for at in terms], design[:, terms]
    weights = _tidy(_robust_fit(design[::every], target[::every])[0][:-1], design, target)
    constant = float(np.median(target - design @ weights))
    predicted = design @ weights + constant
    # Each side may have been rounded after the sum was taken, except whole-number counts.
    slack = np.full(len(target), steps[study.name] * 0.51) / (y[usable] if product else 1)
    for name, weight in zip(names, weights, strict=True):
        if steps[name] < 1:
            slack += abs(weight) * steps[name] / 2 / (values[name][usable] if product else 1)
    slack = np.minimum(slack, _EXACT * target.std()) + 1e-9 * np.abs(target).max()
    holds = np.abs(target - predicted) <= slack
    # Beside one huge value all the others are zero to within rounding, and any formula fits.
    by_constant = np.abs(target - np.median(target)) <= slack
    if holds.mean() < _HOLDS or 2 * np.sum(~holds) > np.sum(~by_constant):
        return None
    negligible = abs(constant) <= np.median(slack)
    formula = f"{study.name} = {_spell(names, weights, 0 if negligible else constant, product)}"
    headline = f"The target is computed from other columns: {formula}."
    return Leak.holding(Level.ERROR, tuple(names), headline, int(holds.sum()), len(holds))


def _robust_fit(design: Floats, target: Floats) -> tuple[Floats, float]:
    """Least squares on the rows that fit best. The last weight is the constant."""
    centre, scale = design.mean(axis=0), np.maximum(design.std(axis=0), 1e-300)
    full = np.column_stack([(design - centre) / scale, np.ones(len(target))])
    kept = np.ones(len(target), bool)
    for _ in range(3):
        weights = np.linalg.lstsq(full[kept], target[kept], rcond=1e-10)[0]
        misses = np.abs(target - full @ weights)
        kept = misses <= (worst := float(np.quantile(misses, _HOLDS, method="higher")))
    slopes = weights[:-1] / scale
    return np.append(slopes, weights[-1] - slopes @ centre), worst


def _fewest_terms(design: Floats, target: Floats) -> list[int]:
    """Drops columns, least useful first, for as long as the fit stays as close as it was."""
    weights, worst = _robust_fit(design, target)
    if not target.std() or worst > _EXACT * target.std():
        return []
    allowed = 1.3 * worst + 1e-9 * target.std()
    terms = list(range(design.shape[1]))
    sizes = np.abs(weights[:-1]) * design.std(axis=0)
    needed = [at for at in terms if sizes[at] > worst / 10 + 1e-10 * target.std()]
    if needed and _robust_fit(design[:, needed], target)[1] <= allowed:
        terms = needed
    for at in sorted(terms, key=lambda term: sizes[term]):
        rest = [term for term in terms if term != at]
        if rest and _robust_fit(design[:, rest], target)[1] <= allowed:
            terms = rest
    return terms if len(terms) <= _MOST_TERMS else []


def _tidy(weights: Floats, design: Floats, target: Floats) -> Floats:
    """0.99998 was 1 before the cells were rounded."""

    def miss(trial: Floats) -> float:
        residual = target - design @ trial
        return float(np.quantile(np.abs(residual - np.median(residual)), 0.9))

    for digits in range(1, 7):
        rounded = np.array([float(f"{weight:.{digits}g}") for weight in weights])
        if miss(rounded) <= 1.1 * miss(weights) + 1e-12 * target.std():
            return rounded
    return weights


def _spell(names: list[str], weights: Floats, constant: float, product: bool) -> str:
    """Terms that add, or multiply, come first."""
    text = number(float(np.exp(constant)), 4) if product and constant else ""
    for name, weight in sorted(
        zip(names, weights.tolist(), strict=True), key=lambda pair: pair[1] < 0
    ):
        size = number(abs(weight), 4)
        if product:
            term, joint = name if size == "1" else f"{name}^{size}", " × " if weight > 0 else " / "
            text = text + joint + term if text else term if weight > 0 else f"1 / {term}"
        else:
            term, joint = (
                name if size == "1" else f"{size} × {name}",
                " + " if weight > 0 else " - ",
            )
            text = text + joint + term if text else term if weight > 0 else f"-{term}"
    if constant and not product:
        text += f" {'+' if constant > 0 else '-'} {number(abs(constant), 4)}"
    return text
