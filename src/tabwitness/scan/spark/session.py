"""The Spark session to run in."""

import os
import sys
from typing import TYPE_CHECKING, Any

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_NO_CONNECT = (
    "Spark Connect does not let a library keep data on the executors, which tabwitness needs. "
    "Use a classic session, as spark-submit gives."
)


def is_spark_frame(table: Any) -> bool:
    return "pyspark" in sys.modules and hasattr(type(table), "mapInArrow")


def session_of(spark: Any) -> "SparkSession":
    """`spark` is a session, or a master. One that is running for that master is used as it is."""
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise InputError(
            'Running on Spark needs PySpark. Install tabwitness with its extra "spark".'
        ) from None
    if isinstance(spark, SparkSession):
        return spark
    if not isinstance(spark, str) or spark.startswith("sc://"):
        connects = isinstance(spark, str) or hasattr(spark, "client")
        raise InputError(_NO_CONNECT if connects else "spark must be a session or a master's URL.")
    session = SparkSession.getActiveSession() or _start(spark)
    if (master := session_of(session).sparkContext.master) != spark:
        raise InputError(
            f"Spark is already running on {quoted(str(master), 80)}, and not on "
            f"{quoted(spark, 80)}. "
            "Name that master, or stop its session."
        )
    return session


def _start(master: str) -> "SparkSession":
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master(master).appName("tabwitness")
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    if master.startswith("local"):
        # Its workers need this Python's packages, and nothing need reach it from outside.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config("spark.ui.enabled", "false").config("spark.log.level", "ERROR")
    try:
        return builder.getOrCreate()
    except (Py4JError, PySparkException):
        raise InputError(
            f"Spark did not start on {quoted(master, 80)}. It needs Java 17 or newer, and a "
            'master such as "local[*]", "yarn" or "spark://HOST:7077".'
        ) from None
