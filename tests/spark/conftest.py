import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.driver.host": "127.0.0.1",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "4",
    # These JVMs live too briefly to gain from the optimising compiler.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    """Of the Spark Connect server, or None for a classic session.

    TABWITNESS_TEST_SPARK is "classic", "connect", or the address of a server that is running.
    """
    pytest.importorskip("pyspark")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    kind = os.environ.get("TABWITNESS_TEST_SPARK", "classic")
    if kind == "connect":
        with connect_server(tmp_path_factory.mktemp("server")) as started:
            yield started
    else:
        yield None if kind == "classic" else kind


@pytest.fixture(scope="session")
def spark(address, tmp_path_factory):
    """Real Spark on loopback. The classic session has two executor processes."""
    from pyspark.sql import SparkSession

    if address:
        session = SparkSession.builder.remote(address).create()
    else:
        settings = SETTINGS | {"spark.local.dir": str(tmp_path_factory.mktemp("spark"))}
        builder = SparkSession.builder.master("local-cluster[2,1,1024]")
        session = builder.config(map=settings).getOrCreate()
        # The driver is listed beside the executors.
        while len(session.sparkContext.statusTracker().getExecutorInfos()) < 3:
            time.sleep(0.5)
    yield session
    session.stop()


@pytest.fixture
def classic(address):
    if address:
        pytest.skip("it is long, and has nothing that Spark Connect does otherwise")


@contextmanager
def connect_server(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = SETTINGS | {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.local.dir": folder,
    }
    command = [Path(sys.executable).with_name("spark-submit"), "--master", "local[2]"]
    command += ["--driver-memory=6g"]  # one JVM serves every test, and the default 1 GB runs out
    command += [f"--conf={key}={value}" for key, value in settings.items()]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    environment = os.environ | {"PYSPARK_DRIVER_PYTHON": sys.executable}
    with subprocess.Popen([*command, "spark-internal"], cwd=folder, env=environment) as server:
        try:
            while not is_listening(port):
                assert server.poll() is None, "the Spark Connect server did not start"
                time.sleep(0.5)
            yield f"sc://127.0.0.1:{port}"
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
