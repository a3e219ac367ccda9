"""Runs and times whole processes for the benchmarks."""

import os
import subprocess
import sys
import time
from pathlib import Path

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


def python_with(package: str, homes: Path) -> str:
    python = homes / package / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", homes / package], check=True)
    install = [python, "-m", "pip", "install", "--quiet", package, "polars", "pyarrow"]
    subprocess.run(install, check=True, stderr=subprocess.DEVNULL)
    return str(python)
