from pathlib import Path

import database_servers
import pytest
from hypothesis import HealthCheck, settings

from tabwitness.checks.runner import CheckOutcome, Outcome
from tabwitness.cli.app import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def swallowed_warnings(monkeypatch):
    """A warning that is an error inside a check only makes that check crash, so look for those."""
    reasons, construct = [], CheckOutcome.__init__

    def noting(outcome, *arguments, **keywords):
        construct(outcome, *arguments, **keywords)
        if outcome.outcome is Outcome.CRASHED and outcome.reason.split(":")[0].endswith("Warning"):
            reasons.append(outcome.reason)

    monkeypatch.setattr(CheckOutcome, "__init__", noting)
    yield reasons
    assert not reasons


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


@pytest.fixture(scope="session")
def postgres():
    with database_servers.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with database_servers.mariadb() as server:
        yield server
