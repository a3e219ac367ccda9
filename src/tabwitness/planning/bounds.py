"""Refusing numbers that make no sense, by the name of their option."""

from tabwitness.errors import InputError
from tabwitness.phrasing import number, quoted
from tabwitness.stats.icc import design_effect_of

# Past these, a plan is of no use to anyone and its arithmetic loses digits.
SMALLEST_SHARE, LARGEST_COUNT = 1e-9, 10**12


def require_numbers(**values: object) -> None:
    for name, value in values.items():
        if isinstance(value, str):
            raise InputError(
                f"--{name.replace('_', '-')} must be a number, not the text {quoted(value)}. "
                "Write 0.1 for 10%."
            )


def require_shares(**shares: float | None) -> None:
    require_numbers(**shares)
    for name, share in shares.items():
        if share is None or (SMALLEST_SHARE <= share <= 1 - SMALLEST_SHARE):
            continue
        text = f"--{name.replace('_', '-')} must be a proportion above 0 and below 1."
        if 1 <= share < 100:
            text += f" Write {number(share / 100, 6)} for {number(share, 6)}%."
        raise InputError(text)


def require_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not (1 <= count <= LARGEST_COUNT and count % 1 == 0):
            raise InputError(
                f"--{name.replace('_', '-')} must be a whole number from 1 to {LARGEST_COUNT:,}."
            )


def design_effect_from(
    design_effect: float | None, group_size: float | None, correlation: float | None
) -> float:
    if design_effect is not None and (group_size is not None or correlation is not None):
        raise InputError("Pass --design-effect, or --group-size with --correlation, but not both.")
    for name, value in (("--design-effect", design_effect), ("--group-size", group_size)):
        if value is not None and not 1 <= value <= LARGEST_COUNT:
            raise InputError(f"{name} must be from 1 to {LARGEST_COUNT:,}.")
    if group_size is None and correlation is None:
        return design_effect or 1.0
    if group_size is None or correlation is None:
        raise InputError("--group-size and --correlation must be used together. Pass both.")
    if not 0 <= correlation <= 1:
        raise InputError("--correlation must be from 0 to 1.")
    return design_effect_of(group_size, correlation)
