from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tabwitness.cli.app import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in the test's folder, and returns its exit code, output and notices."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return stop.value.code, printed.out, printed.err

    return run


@pytest.fixture
def public():
    """Public tables, which belong to their publishers and so are not in this repository."""
    folder = Path(__file__).parents[2] / "shared" / "corpus" / "tables"
    if not folder.is_dir():
        pytest.skip("the public tables are not beside this checkout")
    return folder
