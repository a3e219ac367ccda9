"""Change-point detection in series whose neighbouring rows are not independent."""

from dataclasses import dataclass

import numpy as np

from tabwitness.stats.arrays import Floats, Ints
from tabwitness.stats.resampling import SEED, time_blocks

PERMUTATIONS = 999
_FINE_BLOCKS = 240
# Blocks this many autocorrelation times long are nearly independent of their neighbours.
_BLOCK_LENGTH = 5
_SHORTNESS = 15
# Fewer than the last of these have too few orders for any p-value to be small.
_BLOCK_COUNTS = (48, 24, 14, 10)


@dataclass(frozen=True)
class Change:
    at: int  # the first row after the break
    distance: float  # the largest difference in any indicator's share, before against after
    p_value: float | None  # adjusted for all the series; None if the series is too slow to judge


def find_changes(series: list[Floats], times: Floats, least: float) -> list[Change]:
    """Each series is a matrix of indicators, rows in time order, with NaN for missing values.

    With indicators "at or below each quantile", the distance is Kolmogorov and Smirnov's. Whole
    blocks of time are permuted, and the best break is sought again in every permutation. Series
    whose distance is under `least` get a p-value of 1.
    """
    centred = [_centred(indicators) for indicators in series]
    breaks = [
        _best_break(deviations, whole) for deviations, whole in zip(centred, series, strict=True)
    ]
    if all(distance < least for _, distance in breaks):
        return [Change(at, distance, 1.0) for at, distance in breaks]
    fine = time_blocks(times, min(len(times), _FINE_BLOCKS))
    counts = [_block_count(_block_sums(deviations, fine)) for deviations in centred]
    probabilities: dict[int, float] = {}
    used = sorted(set(counts) - {0})
    for count in used:
        members = [at for at, own in enumerate(counts) if own == count]
        if all(breaks[at][1] < least for at in members):
            continue
        blocks = time_blocks(times, count)
        found = _permutation_p([_block_sums(centred[at], blocks) for at in members])
        probabilities |= {at: min(1.0, p * len(used)) for at, p in zip(members, found, strict=True)}
    return [
        Change(row, distance, 1.0 if distance < least else probabilities.get(at))
        for at, (row, distance) in enumerate(breaks)
    ]


def _centred(indicators: Floats) -> Floats:
    """0 for a missing value. Each indicator lies in one piece, which is far faster to sum."""
    centred = np.array(indicators, np.float64, order="F")
    missing = np.isnan(centred)
    centred[missing] = 0
    centred -= centred.sum(axis=0) / (len(centred) - np.count_nonzero(missing, axis=0))
    centred[missing] = 0
    return centred


def _best_break(centred: Floats, whole: Floats) -> tuple[int, float]:
    known = np.cumsum(~np.isnan(whole[:, 0]))
    share = known / known[-1]
    sums = np.abs(np.cumsum(centred, axis=0)).max(axis=1)
    inside = (share >= 0.05) & (share <= 0.95)
    weight = np.where(inside, share * (1 - share), np.inf)
    at = int(np.argmax(sums / np.sqrt(weight)))
    return at + 1, float(sums[at] / weight[at] / known[-1])


def _block_sums(values: Floats, blocks: Ints) -> Floats:
    starts = np.flatnonzero(np.diff(blocks, prepend=-1))
    return np.add.reduceat(values, starts)


def _block_count(sums: Floats) -> int:
    """How many blocks the series allows, judged without the step or trend that is on trial."""
    rows = len(sums)
    if rows < _BLOCK_COUNTS[-1]:
        return 0
    share = np.arange(1, rows)[:, None] / rows
    steps = np.abs(np.cumsum(sums, axis=0)[:-1]) / np.sqrt(share * (1 - share))
    at, column = np.unravel_index(steps.argmax(), steps.shape)
    # Together, the indicators that move with that one follow the series more closely than it does.
    leaning = sums.T @ sums[:, column] / np.square(sums).sum(axis=0).clip(1e-300)
    values = sums @ np.where(leaning > 0.2, 1.0, 0.0)
    stepped = np.concatenate([part - part.mean() for part in np.split(values, [at + 1])])
    sloped = values - np.polyval(np.polyfit(np.arange(rows), values, 2), np.arange(rows))
    rest = min(stepped, sloped, key=lambda residual: float(np.square(residual).sum()))
    if rest.var() < 1e-9 * values.var():  # a clean step or ramp, such as a year or a counter
        return 0
    # A short, slow series looks quicker than it is, the more so once a step is taken out of it.
    memory = float((rest[1:] * rest[:-1]).sum() / np.square(rest).sum())
    memory = min(0.999, memory + (2 + 6 * max(memory, 0)) / rows)
    time = max(autocorrelation_time(rest), (1 + memory) / (1 - memory))
    length = _BLOCK_LENGTH * time * (1 + _SHORTNESS * time / rows) if time > 1.3 else 2
    return next((count for count in _BLOCK_COUNTS if count * length <= rows), 0)


def autocorrelation_time(values: Floats) -> float:
    """How many neighbouring values are worth one independent value: 1 + 2 Σρ, while ρ lasts."""
    centred = values - values.mean()
    power = np.square(np.abs(np.fft.rfft(centred, 2 * len(centred))))
    covariance = np.fft.irfft(power)[: len(centred) // 2 * 2]
    if not len(covariance) or covariance[0] <= 0:
        return 1.0
    pairs = covariance.reshape(-1, 2).sum(axis=1) / covariance[0]
    lasting = pairs[: int(np.argmax(np.append(pairs, 0) <= 0))]
    return max(1.0, 2 * float(np.minimum.accumulate(lasting).sum()) - 1)


def _permutations(blocks: int) -> Ints:
    """A line for each, below the blocks' own order."""
    own = np.arange(blocks)
    shuffled = np.random.default_rng(SEED).permuted(np.tile(own, (PERMUTATIONS, 1)), axis=1)
    return np.vstack([own, shuffled])


def _permutation_p(sums: list[Floats]) -> list[float]:
    """Each series against the largest statistic of any series, under the same permutations."""
    joined = np.hstack(sums).astype(np.float32)
    joined /= np.maximum(np.sqrt(np.square(joined).mean(axis=0)), 1e-20)
    blocks = len(joined)
    share = np.arange(1, blocks) / blocks
    # One odd block at either end would outscore any real break.
    inner = np.abs(share - 0.5) < 0.42
    scale = (inner / np.sqrt(share * (1 - share))).astype(np.float32)

    orders = _permutations(blocks)
    running, largest = np.zeros((2, len(orders), joined.shape[1]), np.float32)
    for place, weight in enumerate(scale):
        running += joined[orders[:, place]]
        np.maximum(largest, np.abs(running) * weight, out=largest)
    null = largest[1:].max(axis=1)
    parts = np.split(largest[0], np.cumsum([block.shape[1] for block in sums])[:-1])
    return [
        (1 + int((null >= part.max() * (1 - 1e-5)).sum())) / (PERMUTATIONS + 1) for part in parts
    ]
