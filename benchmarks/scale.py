"""Time and peak memory of the commands that stream, on very long and very wide tables.

python benchmarks/scale.py [rows] [shapes] [spark] [--rows N ...] [--commands NAME ...]

Run it on an idle Linux or macOS machine. With no part named it runs all three, which takes about
half an hour and 20 GB of temporary disk.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from processes import TABWITNESS, make, run


def long_tables(folder: Path, options: argparse.Namespace) -> None:
    commands = {
        "audit": ["audit", "long.csv"],
        "compare": ["compare", "first.csv", "long.csv"],
        "clean": ["clean", "long.csv", "--out", "out/clean.csv"],
        "split": ["split", "long.csv", "--out", "out", "--target", "target"],
    }
    make("write_long('first.csv', 1_000_000)", folder)
    firsts: dict[str, float] = {}
    for count in sorted(options.rows or [10**6, 10**7, 3 * 10**7]):
        make(f"write_long('long.csv', {count})", folder)
        for label in options.commands or commands:
            (folder / "out").mkdir()
            seconds, peak = run([*TABWITNESS, *commands[label]], folder)
            shutil.rmtree(folder / "out")
            times = seconds / firsts.setdefault(label, seconds)
            print(f"{label:7} {count:12,} rows {seconds:7.1f} s {times:5.1f} x {peak:6.0f} MB")


def spark(folder: Path, options: argparse.Namespace) -> None:
    """Peak memory of the driver's Python, and of an executor's. It needs the extra and Java."""
    commands = {
        "audit": ["audit", "long"],
        "compare": ["compare", "long", "long/part-0.parquet"],
        "clean": ["clean", "long", "--out", "out/clean.parquet"],
        "split": ["split", "long", "--out", "out", "--target", "target"],
    }
    commands = {label: [*one, "--spark", "local[2]"] for label, one in commands.items()}
    commands = {label: commands[label] for label in options.commands or commands}
    firsts: dict[str, float] = {}
    for rows in sorted(options.rows or [2 * 10**6, 10**7]):
        make(f"write_long_parts('long', {rows})", folder)
        for label, command in commands.items():
            (folder / "out").mkdir()
            with ThreadPoolExecutor(1) as thread:
                running, worker = thread.submit(run, [*TABWITNESS, *command], folder), 0.0
                while wait([running], timeout=0.5).not_done:
                    worker = max(worker, largest_worker())
            shutil.rmtree(folder / "out")
            seconds, driver = running.result()
            print(
                f"{label:7} {rows:12,} rows {seconds:7.1f} s, driver {driver:5.0f} MB "
                f"({driver / firsts.setdefault(label, driver):.2f} x), executor {worker:5.0f} MB"
            )


def largest_worker() -> float:
    """Megabytes that the largest of Spark's Python workers below this process holds now."""
    listed = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,rss=,args="], text=True)
    processes = [line.split(None, 3) for line in listed.splitlines()]
    ours = {str(os.getpid())}
    while children := {pid for pid, parent, *_ in processes if parent in ours} - ours:
        ours |= children
    sizes = [rss for pid, _, rss, words in processes if pid in ours and "pyspark.daemon" in words]
    return max(map(int, sizes), default=0) * 1024 / 1e6


def shapes(folder: Path, options: argparse.Namespace) -> None:
    tables = {
        "1,000 x 100": "write_wide('odd.csv', 1000, 100)",
        "1,000,000 x 100": "write_wide('odd.csv', 1_000_000, 100)",
        "2,000 x 5,000": "write_wide('odd.csv', 2000, 5000)",
        "1,000,000 long texts": "write_texts('odd.csv', 1_000_000)",
    }
    for label, call in tables.items():
        make(call, folder)
        seconds, peak = run([*TABWITNESS, "audit", "odd.csv"], folder)
        size = (folder / "odd.audit.html").stat().st_size / 1000
        print(f"{label:21} {seconds:6.1f} s {peak:6.0f} MB, report {size:.0f} kB")


def main() -> None:
    parts = {"rows": long_tables, "shapes": shapes, "spark": spark}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--commands", nargs="+", help="only these")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for part in [parts[name] for name in options.parts or parts]:
        with tempfile.TemporaryDirectory() as name:
            part(Path(name), options)


if __name__ == "__main__":
    main()
