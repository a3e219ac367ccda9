"""Computes a DataFrame once, and keeps its rows for as long as something refers to them."""

import os
import shutil
import weakref
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.storagelevel import StorageLevel

from tabwitness.errors import InputError

SCRATCH = "TABWITNESS_SPARK_SCRATCH"


class Folder:
    """A place of our own under the scratch folder, which is emptied when this is let go."""

    def __init__(self, session: SparkSession, parent: str) -> None:
        self.path = f"{parent.rstrip('/')}/tabwitness-{uuid4().hex}"
        weakref.finalize(self, _remove, session, self.path)


class Kept(NamedTuple):
    frame: DataFrame
    folder: Folder | None  # without one, the partitions are as they were


def keep(frame: DataFrame) -> Kept:
    session = frame.sparkSession
    if scratch := os.environ.get(SCRATCH):
        folder = Folder(session, scratch)
        # A row is megabytes, so Parquet's writer must weigh its buffer after each.
        options = {"parquet.page.size.row.check.min": "1", "parquet.page.size.row.check.max": "1"}
        frame.write.options(**options).parquet(folder.path)
        return Kept(session.read.schema(frame.schema).parquet(folder.path), folder)
    try:
        return Kept(frame.localCheckpoint(storageLevel=StorageLevel.DISK_ONLY), None)
    except PySparkException as error:
        if "NOT_SUPPORTED" not in str(error).partition("\n")[0]:
            raise
        raise InputError(
            "This Spark refuses checkpoints, and tabwitness reads the rows several times. Set "
            f"{SCRATCH} to a private folder that Spark can write, such as one in a volume."
        ) from None


def _remove(session: SparkSession, path: str) -> None:
    """Spark has no call that deletes, but it can write nothing over a folder."""
    if not Path(path).is_dir():
        with suppress(Exception):  # the session may have stopped, and no caller is left to tell
            session.range(0).write.parquet(path, mode="overwrite")
    shutil.rmtree(path, ignore_errors=True)
