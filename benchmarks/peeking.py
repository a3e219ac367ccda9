"""How often each stopping rule declares a false win over 30 looks, and how much sample it saves.

python benchmarks/peeking.py [--runs 2000] [--planned 3000] [--only NAME ...]
"""

import argparse

import numpy as np

from tabwitness.experiments.sequential.analysis import compare, look_at
from tabwitness.experiments.sequential.rules import Rule
from tabwitness.experiments.sequential.statistic import Stream
from tabwitness.experiments.units import Metric, Units

LOOKS = 30
# The effect, in standard errors at the planned size, that a fixed test finds 80% of the time.
POWERED = 2.8


def plain(draw):
    return lambda random, arms: Metric.of("y", draw(random, arms))


def visits(random, arms):
    """Several rows for each unit, which has a rate of its own. A fifth have no outcome."""
    seen = random.random(len(arms)) < 0.8
    counts = seen * random.geometric(0.2, len(arms))
    sums = random.binomial(counts, random.beta(1, 4, len(arms)))
    return Metric("y", "ratio", 1.0 * sums, 1.0 * counts, seen)


normal = plain(lambda random, arms: random.normal(size=len(arms)))
skewed = plain(lambda random, arms: random.lognormal(0, 2, len(arms)))
common = plain(lambda random, arms: 1.0 * (random.random(len(arms)) < 0.3))
rare = plain(lambda random, arms: 1.0 * (random.random(len(arms)) < 0.01))
uneven = plain(lambda random, arms: random.normal(0, 1 + 2 * arms))
shifted = plain(lambda random, arms: random.normal(2 * POWERED / len(arms) ** 0.5 * arms))
# The outcome, the test, and the treated arm's share.
CASES = {
    "normal": (normal, "t", 0.5),
    "effect": (shifted, "t", 0.5),
    "common": (common, "proportion", 0.5),
    "rank": (skewed, "rank", 0.5),
    "skewed": (skewed, "t", 0.5),
    "rare": (rare, "proportion", 0.5),
    "ratio": (visits, "t", 0.5),
    "skewed-unequal": (skewed, "t", 0.1),
    "rare-unequal": (rare, "proportion", 0.1),
    "spread-unequal": (uneven, "t", 0.1),
}


def first_stops(seed, case, rules):
    """The size at which each rule, and then naive peeking, first declares a win; else 0.

    These are `peek`'s own steps. No rule stops inside its bound, so completions are drawn only
    beyond it.
    """
    draw, test, share = case
    random, shares = np.random.default_rng(seed), np.array([1 - share, share])
    arms = (random.random(rules[0].planned) < share).astype(np.int64)
    metric = draw(random, arms)
    units = Units(("a", "b"), arms, (metric,))
    stream = Stream.of(arms, 1, metric, ranked=test == "rank")
    stops = [0] * (len(rules) + 1)
    for size in rules[-1].schedule:
        sample = stream.after(size)
        if abs(sample.z) < 1.96:
            continue
        stops[-1] = stops[-1] or size
        for at, rule in enumerate(rules):
            if not stops[at] and look_at(sample, size, rule).is_beyond:
                stops[at] = size * compare(units, 1, metric, rule, shares, test, [size], 0).decided
    return stops


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--planned", type=int, default=3000)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    given = parser.parse_args()
    named = (("predictive", None), ("obrien-fleming", None), ("obrien-fleming", LOOKS))
    rules = [Rule(name, given.planned, looks, 1) for name, looks in named]
    print("wins (sample saved): predictive, O'Brien-Fleming, the same with --looks, naive")
    for name in given.only:
        stops = np.array([first_stops(seed, CASES[name], rules) for seed in range(given.runs)])
        saved = np.where(stops > 0, 1 - stops / given.planned, 0).mean(axis=0)
        cells = (f"{a:.1%} ({b:.0%})" for a, b in zip((stops > 0).mean(axis=0), saved, strict=True))
        print(f"{name:15}", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main()
