"""The Spark session to run in."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# PySpark itself would try a wrong address for ten minutes.
_CONNECT_SECONDS = 10


def is_spark_frame(table: Any) -> bool:
    return "pyspark" in sys.modules and hasattr(type(table), "mapInArrow")


def session_of(spark: Any) -> "SparkSession":
    """`spark` is a session, a master, or the address of a Spark Connect server."""
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise InputError(
            'Running on Spark needs PySpark. Install tabwitness with its extra "spark".'
        ) from None
    if hasattr(spark, "createDataFrame"):  # Connect's session is no subclass of the classic one
        return cast(SparkSession, spark)
    if not isinstance(spark, str):
        raise InputError("spark must be a session, a master's URL, or sc://HOST:PORT.")
    if spark.startswith("sc://"):
        return _connect(spark)
    session = SparkSession.getActiveSession() or _start(spark)
    if (master := session.conf.get("spark.master", None)) != spark:
        raise InputError(
            f"Spark is already running on {quoted(str(master), 80)}, and not on "
            f"{quoted(spark, 80)}. "
            "Pass that master, or stop its session."
        )
    return session


@cache
def _connect(address: str) -> "SparkSession":
    """One session for each address, since tables that are compared must share theirs."""
    import grpc
    from pyspark.errors import PySparkException
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    server = quoted(address.partition(";")[0].rstrip("/"), 80)  # a token may follow
    try:
        with DefaultChannelBuilder(address).toChannel() as channel:
            grpc.channel_ready_future(channel).result(_CONNECT_SECONDS)
        session = ConnectSession.builder.remote(address).create()
        session.range(0).collect()
    except (grpc.FutureTimeoutError, PySparkException, ValueError):
        raise InputError(
            f"Could not connect to a Spark Connect server at {server}. Check that it is running, "
            "and check the address and token, as in sc://HOST:15002/;token=TOKEN."
        ) from None
    return cast("SparkSession", session)


def _start(master: str) -> "SparkSession":
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master(master).appName("tabwitness")
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    defaults = {}
    if master.startswith("local"):
        # Its workers need this Python's packages, and nothing need reach it from outside.
        defaults = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
        builder = builder.config("spark.ui.enabled", "false").config("spark.log.level", "ERROR")
    try:
        with _environment(defaults):
            return builder.getOrCreate()
    except (Py4JError, PySparkException):
        raise InputError(
            f"Spark did not start on {quoted(master, 80)}. It needs Java 17 or newer, and a "
            'master such as "local[*]", "yarn" or "spark://HOST:7077".'
        ) from None


@contextmanager
def _environment(defaults: dict[str, str]) -> Iterator[None]:
    """PySpark takes its workers' Python from no setting, so these are set just while it starts."""
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
