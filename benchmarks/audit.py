"""Times whole processes, from file to report. Run it on an idle Linux or macOS machine:

python benchmarks/audit.py
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

FLOOR = "import polars as pl; pl.read_csv('long.csv', try_parse_dates=True).describe()"
TABWITNESS = [sys.executable, "-m", "tabwitness"]


def run(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    scale = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return time.perf_counter() - start, usage.ru_maxrss / scale


def make(call: str, folder: Path) -> None:
    """In another process, because a child's peak memory starts from its parent's."""
    code = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import tables; "
        f"tables.{call}"
    )
    run([sys.executable, "-c", code], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    commands = {
        "floor": [sys.executable, "-c", FLOOR],
        "audit": [*TABWITNESS, "audit", "long.csv"],
        "10,000 + ladder": [*TABWITNESS, "audit", "short.csv", "--target", "target"],
        "--help": [*TABWITNESS, "--help"],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make(f"write_long('long.csv', {options.rows})", folder)
        make("write_long('short.csv', 10_000)", folder)
        # In turns, so that a slow spell hits all alike. The first turn only warms the caches.
        turns = [
            {label: run(command, folder) for label, command in commands.items()}
            for _ in range(options.repeats + 1)
        ][1:]
        floor = median(turn["floor"][0] for turn in turns)
        print(f"{options.rows:,} x 20 CSV, median of {options.repeats}, {os.cpu_count()} cores")
        for label in commands:
            seconds = median(turn[label][0] for turn in turns)
            peak = max(turn[label][1] for turn in turns)
            print(f"{label:16} {seconds:6.2f} s {seconds / floor:6.2f} x floor {peak:6.0f} MB")
        for rows in (1000, options.rows):
            make(f"write_wide('wide.csv', {rows}, 100)", folder)
            run([*TABWITNESS, "audit", "wide.csv"], folder)
            size = (folder / "wide.audit.html").stat().st_size
            print(f"report for {rows:,} x 100: {size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
