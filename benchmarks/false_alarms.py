"""How often a table with nothing wrong in it draws an error or a warning.

python benchmarks/false_alarms.py
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import tabwitness

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from made_up import clean_table
from problems import autoregressive, hours

# Far from the seeds of the tests, and from any that the rules were tuned on.
FIRST_SEED = 100_000


def slow_table(seed: int, memory: float) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    rows = int(random.choice([150, 400, 1000, 3000]))
    return pl.DataFrame(50 + 5 * autoregressive(random, rows, memory, 5)).with_columns(hours(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=400)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().tables)
    kinds = {
        "varied shapes": clean_table,
        "hourly, autocorrelation 0.5": lambda seed: slow_table(seed, 0.5),
        "hourly, autocorrelation 0.9": lambda seed: slow_table(seed, 0.9),
    }
    for name, make in kinds.items():
        most_severe = [next(iter(tabwitness.audit(make(seed)).findings), None) for seed in seeds]
        alarms = Counter(
            one.check for one in most_severe if one and one.level in ("error", "warning")
        )
        asked = sum(one is not None and one.level == "question" for one in most_severe)
        print(
            f"{name}: {alarms.total()} of {len(seeds)} alarmed {dict(alarms)}, {asked} only asked"
        )


if __name__ == "__main__":
    main()
