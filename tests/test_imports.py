"""A run imports only what it needs, and no module imports itself by way of others."""

import json
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter

import grimp
import numpy as np
import polars as pl
import pytest

# Each takes tens or hundreds of milliseconds, or brings dozens of our own modules.
SLOW = {
    *("babel", "chardet", "ftfy", "jinja2", "openpyxl", "pandas", "pyarrow", "pyarrow.compute"),
    *("rich", "scipy", "scipy.optimize", "scipy.sparse", "scipy.stats", "sklearn"),
    *("tabwitness.checks.catalog", "tabwitness.checks.honest_score", "tabwitness.planning"),
}
EVERY_CHECK = {"tabwitness.checks.catalog", "tabwitness.checks.honest_score"}
NEEDED = {
    "audit t.csv": {"jinja2", "rich", *EVERY_CHECK},
    "audit t.parquet --json": {"pyarrow", *EVERY_CHECK},
    "clean t.csv --out clean.csv": {"rich", *EVERY_CHECK},
    "experiment t.csv --arm arm --control a --metric spend": {"rich", "scipy"},
    "evaluate t.csv --truth bought --score score": {"rich", "scipy"},
    "passport t.csv": {"rich"},
    "split t.csv --target bought --out parts": {"rich", "tabwitness.checks.honest_score"},
}
RUN_AND_LIST = """
import json, pathlib, sys
from tabwitness.cli.app import main
try:
    main()
finally:
    pathlib.Path("modules.json").write_text(json.dumps(list(sys.modules)))
"""
LIBRARY_CALL = """
import gc, os, sys, numpy, polars
def settings():
    return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), sys.getswitchinterval()
before, environment = settings(), dict(os.environ)
import tabwitness
tabwitness.audit("t.csv").to_html()
assert (settings(), dict(os.environ)) == (before, environment)
"""


@pytest.fixture
def folder(tmp_path):
    random = np.random.default_rng(0)
    score = random.uniform(size=200).round(3)
    table = pl.DataFrame(
        {
            "arm": random.choice(["a", "b"], 200),
            "spend": random.normal(50, 10, 200).round(2),
            "score": score,
            "bought": random.binomial(1, score),
        }
    )
    table.write_csv(tmp_path / "t.csv")
    table.write_parquet(tmp_path / "t.parquet")
    return tmp_path


@pytest.mark.parametrize("command", NEEDED)
def test_a_command_imports_nothing_slow_that_it_does_not_need(command, folder):
    subprocess.run([sys.executable, "-c", RUN_AND_LIST, *command.split()], cwd=folder, check=True)
    imported = set(json.loads((folder / "modules.json").read_text()))
    assert "polars" in imported
    assert imported & SLOW <= NEEDED[command]


def test_the_library_leaves_the_settings_of_the_process_alone(folder):
    subprocess.run([sys.executable, "-c", LIBRARY_CALL], cwd=folder, check=True)


def in_import_order(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    return list(TopologicalSorter(imports).static_order())


def test_there_is_no_import_circle_and_a_planted_one_is_found():
    graph = grimp.build_graph("tabwitness", cache_dir=None)
    result, report = "tabwitness.cleaning.result", "tabwitness.cleaning.report"
    order = in_import_order(graph)
    assert order.index(result) < order.index(report)
    graph.add_import(importer=result, imported=report)
    with pytest.raises(CycleError):
        in_import_order(graph)
