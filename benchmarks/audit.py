"""Times whole processes, from file to report, beside Polars alone and two profilers.

python benchmarks/audit.py [speed] [scale] [shapes] [spark] [--repeats N] [--rows N ...]
                           [--commands NAME ...] [--peers FOLDER]

Run it on an idle Linux or macOS machine. With no part named it runs all four, which takes about
an hour and 20 GB of temporary disk. Each profiler is installed in an environment of its own, which
`--peers` keeps for the next run.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from statistics import median

FLOOR = "import polars as pl; pl.read_csv('long.csv', try_parse_dates=True).describe()"
PEERS = {
    "skrub": "import polars as pl, skrub; table = pl.read_csv('long.csv', try_parse_dates=True); "
    "skrub.TableReport(table, verbose=0).write_html('skrub.html')",
    "fg-data-profiling": "import pandas as pd; from data_profiling import ProfileReport; "
    "table = pd.read_csv('long.csv', parse_dates=['at']); "
    "ProfileReport(table, progress_bar=False).to_file('profile.html')",
}
# It takes minutes, so it runs once.
SLOW = "fg-data-profiling"
TABWITNESS = [sys.executable, "-m", "tabwitness"]


def run(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment["YDATA_PROFILING_NO_ANALYTICS"] = "1"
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


def python_with(package: str, homes: Path) -> str:
    python = homes / package / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", homes / package], check=True)
    install = [python, "-m", "pip", "install", "--quiet", package, "polars", "pyarrow"]
    subprocess.run(install, check=True, stderr=subprocess.DEVNULL)
    return str(python)


def speed(folder: Path, options: argparse.Namespace) -> None:
    homes = (options.peers or folder).absolute()
    commands = {
        "floor": [sys.executable, "-c", FLOOR],
        "audit": [*TABWITNESS, "audit", "long.csv"],
        "audit --target": [*TABWITNESS, "audit", "long.csv", "--target", "target"],
        **{name: [python_with(name, homes), "-c", code] for name, code in PEERS.items()},
        "10,000 rows --target": [*TABWITNESS, "audit", "short.csv", "--target", "target"],
        "--help": [*TABWITNESS, "--help"],
    }
    make("write_long('long.csv', 1_000_000)", folder)
    make("write_long('short.csv', 10_000)", folder)
    # In turns, so that a slow spell hits all alike. The first turn only warms the caches.
    found = {label: [] for label in commands}
    for turn in range(options.repeats + 1):
        for label, command in commands.items():
            if label != SLOW or turn == 1:
                found[label] += [run(command, folder)][: turn > 0]
    seconds = {label: median(one[0] for one in runs) for label, runs in found.items()}
    print(f"1,000,000 x 20 CSV, median of {options.repeats}, {os.cpu_count()} cores")
    for label, own in seconds.items():
        floor, ours = own / seconds["floor"], own / seconds["audit --target"]
        peak = max(one[1] for one in found[label])
        print(f"{label:21} {own:7.2f} s {floor:6.2f} x floor {ours:6.2f} x ours {peak:6.0f} MB")


def scale(folder: Path, options: argparse.Namespace) -> None:
    commands = {
        "audit": ["audit", "long.csv"],
        "clean": ["clean", "long.csv", "--out", "out/clean.csv"],
        "split": ["split", "long.csv", "--out", "out", "--target", "target"],
    }
    grow("write_long('long.csv', {})", commands, options.rows or [10**6, 10**7, 3 * 10**7], folder)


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


def grow(maker: str, commands: dict[str, list[str]], sizes: list[int], folder: Path) -> None:
    firsts: dict[str, float] = {}
    for rows in sorted(sizes):
        make(maker.format(rows), folder)
        for label, command in commands.items():
            (folder / "out").mkdir()
            seconds, peak = run([*TABWITNESS, *command], folder)
            shutil.rmtree(folder / "out")
            times = seconds / firsts.setdefault(label, seconds)
            print(f"{label:7} {rows:12,} rows {seconds:7.1f} s {times:5.1f} x {peak:6.0f} MB")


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
    parts = {"speed": speed, "scale": scale, "shapes": shapes, "spark": spark}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--commands", nargs="+", help="for spark, only these")
    parser.add_argument("--peers", type=Path)
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for part in [parts[name] for name in options.parts or parts]:
        with tempfile.TemporaryDirectory() as name:
            part(Path(name), options)


if __name__ == "__main__":
    main()
