"""Times the audit of a PostgreSQL table, beside exporting it with psql and auditing that file.

python benchmarks/databases.py [--rows N] [--repeats N]

It starts a server of its own on loopback, so it needs PostgreSQL's programs and the dev extra. Run
it on an idle Linux machine. The default of 10,000,000 rows takes about 6 GB of temporary disk.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

import polars as pl
from processes import TABWITNESS, make, run

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from database_servers import PASSWORD, postgres

TYPES = {
    pl.Int64: "bigint",
    pl.Float64: "float8",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Datetime: "timestamp",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ["PGPASSWORD"] = PASSWORD
    with tempfile.TemporaryDirectory() as name, postgres() as server:
        folder, url = Path(name), server.url(None)
        make(f"write_long('long.csv', {options.rows})", folder)
        with (folder / "long.csv").open("rb") as file:
            head = pl.read_csv(b"".join(file.readlines(1_000_000)), try_parse_dates=True)
        columns = (f'"{c.name}" {TYPES.get(c.dtype.base_type(), "text")}' for c in head)
        server.run(f"CREATE UNLOGGED TABLE long ({', '.join(columns)})")
        psql = ["psql", "--no-psqlrc", url, "--command"]
        run([*psql, r"\copy long FROM long.csv CSV HEADER"], folder)
        server.run("VACUUM long")  # or the first reader would pay for marking the new rows
        commands = {
            "export": [*psql, r"\copy long TO long.csv CSV HEADER"],
            "audit the file": [*TABWITNESS, "audit", "long.csv"],
            "audit the table": [*TABWITNESS, "audit", url, "--table", "long"],
        }
        turns = [
            [run(command, folder) for command in commands.values()] for _ in range(options.repeats)
        ]
    print(f"{options.rows:,} x {head.width}, median of {options.repeats}, {os.cpu_count()} cores")
    seconds = []
    for label, runs in zip(commands, zip(*turns, strict=True), strict=True):
        times, peaks = zip(*runs, strict=True)
        seconds.append(median(times))
        memory = "" if label == "export" else f" {max(peaks):6.0f} MB"
        print(f"{label:16} {seconds[-1]:7.2f} s{memory}")
    print(f"{seconds[2] / (seconds[0] + seconds[1]):.2f} x exporting and auditing the file")


if __name__ == "__main__":
    main()
