"""A real PostgreSQL and a real MariaDB, on loopback, with their data in a temporary folder."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote

import pytest

# Every character that means something in a URL, around a word that is easy to look for.
PASSWORD = "hunter2@:/?#%&hunter2"


class Server(NamedTuple):
    scheme: str
    port: int
    connect: Callable

    def url(self, password=PASSWORD):
        secret = f":{quote(password, safe='')}" if password else ""
        return f"{self.scheme}://ana{secret}@127.0.0.1:{self.port}/shop"

    def run(self, *statements):
        """The rows of the last one."""
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else None


def _needed(module, program, folders):
    path = shutil.which(program, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if os.environ.get("TABWITNESS_SERVERS"):
        assert path, f"{program} is not installed"
        return __import__(module), Path(path)
    return pytest.importorskip(module), Path(path or pytest.skip(f"{program} is not installed"))


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _serving(command, connect, stop, **how):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **how) as process:
        try:
            for tries_left in reversed(range(600)):
                try:
                    connect().close()
                    break
                except Exception:
                    if not tries_left or process.poll() is not None:
                        raise
                    time.sleep(0.1)
            yield
        finally:
            process.send_signal(stop)


@contextmanager
def postgres():
    """Its user is a superuser, who could do the most harm."""
    psycopg, initdb = _needed("psycopg", "initdb", Path("/usr/lib/postgresql").glob("*/bin"))
    port = _free_port()

    def connect(dbname="shop"):
        login = {"host": "127.0.0.1", "port": port, "user": "ana", "password": PASSWORD}
        return psycopg.connect(dbname=dbname, autocommit=True, **login)

    with TemporaryDirectory() as folder:
        how = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.getuid() == 0:  # as whom it refuses to run
            how["user"] = "nobody"
            shutil.chown(folder, "nobody")
        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        setup = "-D data -U ana --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        subprocess.run([initdb, *setup.split()], check=True, **how)
        flags = ["-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        command = [initdb.with_name("postgres"), *flags]
        with _serving(command, lambda: connect("postgres"), 2, **how):
            with connect("postgres") as connection:
                connection.execute("CREATE DATABASE shop")
            yield Server("postgresql", port, connect)


@contextmanager
def mariadb():
    """Its user has every privilege."""
    pymysql, mariadbd = _needed("pymysql", "mariadbd", ["/usr/sbin"])
    port = _free_port()

    def connect():
        login = {"host": "127.0.0.1", "port": port, "user": "ana", "password": PASSWORD}
        return pymysql.connect(database="shop", autocommit=True, **login)

    with TemporaryDirectory() as folder:
        flags = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        flags += ["--user=root"] if os.getuid() == 0 else []
        subprocess.run(["mariadb-install-db", *flags], check=True, capture_output=True)
        Path(folder, "setup.sql").write_text(
            "CREATE DATABASE shop CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO ana@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        flags += [f"--socket={folder}/socket", f"--init-file={folder}/setup.sql", f"--port={port}"]
        flags += ["--bind-address=127.0.0.1", "--skip-name-resolve"]
        with _serving([mariadbd, *flags], connect, 15):
            yield Server("mysql", port, connect)
