import os
import sys
import time

import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Real Spark, with two executor processes, on loopback."""
    pyspark = pytest.importorskip("pyspark")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.driver.host": "127.0.0.1",
        "spark.local.dir": str(tmp_path_factory.mktemp("spark")),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "4",
    }
    builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
    session = builder.config(map=settings).getOrCreate()
    # The driver is listed beside the executors.
    while len(session.sparkContext.statusTracker().getExecutorInfos()) < 3:
        time.sleep(0.5)
    yield session
    session.stop()
