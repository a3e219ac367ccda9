"""The main job."""

from typing import Any, Unpack

from tabwitness.auditing.result import Audit
from tabwitness.commands.destinations import save_report
from tabwitness.commands.loading import Reading, examine
from tabwitness.commands.subject import PathLike, Subject
from tabwitness.scan.running import Progress


def audit(
    table: Any,
    *,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
    passport: PathLike | None = None,
    spark: Any = None,
    html: PathLike | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Audit:
    """What is wrong with a table, and what each fault does to its figures.

    `table` is a file, a folder or pattern of parts, or a Polars, pandas, Arrow or Spark table.
    `spark` is a session or a master to read Parquet with. The passport beside the table is read if
    there is one. Nothing is written unless `html` names a file. Raises InputError on bad input.

    >>> import polars as pl
    >>> ages = pl.DataFrame({"age": [*range(20, 70), -999, -999, -999]})
    >>> audit(ages).findings[0].message
    'age: -999 in 3 rows (5.7%) is a missing-value code. Mean -14.6 with it, 44.5 without.'
    """
    subject = Subject.of(table, passport, spark=spark)
    roles = {"target": target, "group": group, "time": time}
    result = Audit.of(examine(subject, reading, roles, progress))
    if html is not None:
        save_report(result, html, subject)
    return result
